variable "parts" { type = list(string) }
variable "rules" { type = list(object({ port = number, open = optional(bool, false) })) }
variable "sizes" { type = map(object({ port = number })) }

resource "terraform_data" "all" { input = [var.parts, var.rules, var.sizes] }

output "text" { value = join("-", var.parts) }
output "folder" { value = path.module }

variable "open" {}
variable "pages" { default = "pages" }

resource "terraform_data" "page" {
  for_each         = fileset(var.pages, "*")
  triggers_replace = var.open
}
