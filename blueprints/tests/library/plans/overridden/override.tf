resource "aws_security_group" "this" {
  dynamic "ingress" {
    for_each = var.other_rules
    content {
      from_port   = 22
      to_port     = 22
      protocol    = "tcp"
      cidr_blocks = [ingress.value]
    }
  }
}
