variable "rules" { default = [] }
variable "other_rules" {}

resource "aws_security_group" "this" {
  dynamic "ingress" {
    for_each = var.rules
    content {
      from_port   = 22
      to_port     = 22
      protocol    = "tcp"
      cidr_blocks = [ingress.value]
    }
  }
}
