data "local_file" "template" {
  filename   = "${path.module}/templates/greeting.tftpl"
  depends_on = [random_pet.this]
}

resource "tls_private_key" "this" {
  algorithm = "ED25519"
}

resource "tls_cert_request" "this" {
  private_key_pem = tls_private_key.this.private_key_pem
  dns_names       = var.zones

  dynamic "subject" {
    for_each = var.enabled ? [1] : []
    content {
      common_name = var.name
    }
  }
}

resource "tls_cert_request" "each" {
  private_key_pem = tls_private_key.this.private_key_pem

  dynamic "subject" {
    for_each = slice(random_integer.this, 0, 1)
    iterator = number
    content {
      common_name = "${number.key}-${number.value.min}"
    }
  }
}

resource "tls_cert_request" "indexed" {
  private_key_pem = tls_private_key.this.private_key_pem

  dynamic "subject" {
    for_each = var.units
    content {
      common_name = "${subject.value.name}-${subject.key + 1}"
    }
  }
}

resource "terraform_data" "empty" {
  triggers_replace = [var.spare_names, var.no_labels, var.no_zones, var.zones, concat(var.spare_names, var.spare_names), merge(var.no_labels, var.no_labels)]
}

locals {
  stored = [var.groups, var.spare_names]
}

resource "terraform_data" "nested" {
  input            = var.units
  triggers_replace = [local.stored, var.groups["none"], var.absent, var.shapes, var.shapes.names, var.listeners, var.open, var.open.pair]
}

resource "terraform_data" "paths" {
  triggers_replace = ["${path.module}/../shared/note.txt", module.label.folder, file(var.shared), var.no_units == []]
}

locals {
  names = try(var.shapes.names, [])
}

resource "terraform_data" "compared" {
  count = local.names != [] && var.groups["none"] != [] && !contains([[]], var.spare_names) ? 1 : 0
  input = join(",", var.pair[1])
}

resource "terraform_data" "unified" {
  for_each = { for name, rule in var.rules : name => jsonencode(rule) if rule.protocol == "-1" }
  input    = each.value
}

resource "terraform_data" "listed" {
  for_each = fileset(var.site, "*.txt")
}

data "terraform_remote_state" "given" {
  backend = "local"
  config  = { path = var.state }
}

output "nested" {
  value = { all = var.units, merged = merge(var.groups, var.groups), stored = local.stored, one = var.open.lists["a"] }
}

data "terraform_remote_state" "names" {
  backend = "local"
  config  = { path = "${path.module}/../synthesized/names.tfstate" }
}

output "chosen" {
  value = (random_pet.this.id == "" ? 0 : length(random_pet.this.id)) == 0
}

output "names" {
  value = keys(data.terraform_remote_state.names.outputs)
}

output "greeting" {
  value = templatefile("templates/greeting.tftpl", { name = var.name, ports = var.ports })
}

output "outside" {
  value = file("${path.module}/../shared/note.txt")
}

# The end.
