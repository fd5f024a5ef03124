variable "none" { default = [] }
locals { none = var.none }

resource "terraform_data" "later" {}
resource "terraform_data" "anywhere" { input = ["0.0.0.0/0"] }

module "good_by_default" {
  source = "./group"
}

module "good_by_constant" {
  source = "./group"
  rules  = []
}

module "good_by_local" {
  source = "./group"
  rules  = local.none
}

module "bad_group" {
  source = "./group"
  rules  = ["0.0.0.0/0"]
}

module "unknown_rules" {
  source = "./group"
  rules  = terraform_data.anywhere.output
}

module "unknown_source" {
  source = "./group"
  rules  = [terraform_data.later.id]
}

module "unknown_override" {
  source      = "./overridden"
  other_rules = terraform_data.anywhere.output
}

resource "aws_security_group" "unknown_second_block" {
  dynamic "ingress" {
    for_each = var.none
    content {
      from_port   = 22
      to_port     = 22
      protocol    = "tcp"
      cidr_blocks = [ingress.value]
    }
  }
  dynamic "ingress" {
    for_each = terraform_data.anywhere.output
    content {
      from_port   = 22
      to_port     = 22
      protocol    = "tcp"
      cidr_blocks = [ingress.value]
    }
  }
}

resource "aws_security_group" "unknown_expression" {
  dynamic "ingress" {
    for_each = var.none == null ? [] : split(",", uuid())
    content {
      from_port   = 22
      to_port     = 22
      protocol    = "tcp"
      cidr_blocks = [ingress.value]
    }
  }
}

module "good_database" {
  source = "./database"
}

module "good_copy" {
  source    = "./database"
  encrypted = false
  snapshot  = "last"
}

module "bad_database" {
  source    = "./database"
  encrypted = false
}

module "unknown_snapshot" {
  source    = "./database"
  encrypted = false
  snapshot  = uuid() == "" ? "last" : null
}

module "bad_version" {
  source         = "./database"
  engine_version = "14"
}

module "unknown_version" {
  source         = "./database"
  engine_version = terraform_data.later.id
}
