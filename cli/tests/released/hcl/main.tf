variable "size" {}

resource "random_pet" "name" {
  length = var.size
}
