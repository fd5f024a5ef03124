terraform {
  required_version = ">= 1.11"
  required_providers {
    # The version that we tested.
    random = { source = "hashicorp/random", version = "~> 3.6" }
    local  = { source = "hashicorp/local" }
  }
}

provider "random" {
  alias = "other"
}

locals {
  // The start of every name.
  prefix   = "${var.name}-${var.enabled ? "on" : "off"}"
  is_large = var.replicas > 2 && !var.spare
  config   = { retries = 3, hosts = ["a", random_pet.this.id], nested = { deep = true } }
}

resource "random_pet" "this" {
  provider = random.other
  length   = "2" # a string that Terraform converts
  prefix   = local.prefix
  keepers = merge(var.tags, {
    /* a number
       among strings */
    count = var.replicas
  })

  lifecycle {
    create_before_destroy = true
    ignore_changes        = [keepers["count"], separator]
    precondition {
      condition     = var.replicas < 9
      error_message = "Too many."
    }
    postcondition {
      condition     = self.id != ""
      error_message = "No name."
    }
  }
}

resource "random_integer" "this" {
  count = var.enabled ? var.replicas : 0
  min   = count.index * 10 + 1
  max   = (count.index + 1) * 10
}

# With a literal, validation would fail although there is no instance.
resource "random_pet" "spare" {
  count  = var.spare ? 1 : 0
  prefix = var.spare_names[0]
}

resource "random_integer" "spare" {
  for_each = { for name in var.spare_names : name => name }
  min      = length(var.spare_names[0])
  max      = var.suffix
}

resource "random_id" "zone" {
  for_each    = var.zones
  byte_length = 2
  keepers     = { zone = each.key, same = each.value }
}

resource "terraform_data" "__odd_name" {
  for_each = var.listeners
  input = {
    name   = each.key
    port   = each.value.port + 1
    type   = each.value.type
    open   = each.value.is-open
    health = try(each.value.health.path, "none")
  }
  depends_on = [random_id.zone, module.label]

  lifecycle {
    replace_triggered_by = [random_pet.this.id]
  }
}

resource "terraform_data" "secret" {
  input = sha256("${var.token}${length(var.keys)}")

  provisioner "local-exec" {
    command     = "true ${self.id}"
    environment = { PORT = 80 }
    on_failure  = continue
  }
}

module "label" {
  source = "./modules/label"
  open   = var.tags
  parts  = [var.name, random_pet.this.id]
  rules  = [{ port = 1 }, { port = 2, open = true }]
  sizes  = { for name, listener in var.listeners : name => { port = listener.port } }
}

moved {
  from = random_pet.old
  to   = random_pet.older
}

moved {
  from = random_pet.older
  to   = random_pet.this
}

removed {
  from = random_pet.gone
  lifecycle {
    destroy = false
  }
}

import {
  for_each = { low = "1,1,5" }
  to       = random_integer.imported[each.key]
  id       = each.value
}

resource "random_integer" "imported" {
  for_each = toset(["low"])
  min      = 1
  max      = 5
}

check "name" {
  assert {
    condition     = var.name != ""
    error_message = "No name."
  }
}

# This file and the next refer to each other.
resource "terraform_data" "last" {
  input = data.local_file.template.content_md5
}
