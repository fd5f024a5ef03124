# The first plan cannot show that the statement leaves most objects out.
variable "objects" { default = "private/*" }

module "bucket" {
  source  = "./bucket"
  objects = var.objects
}
