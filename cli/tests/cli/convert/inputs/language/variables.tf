# About the name.
variable "name" {
  description = <<-EOT
    What it is called.
    - a list item
    that runs on
  EOT
  type        = string
  validation {
    condition     = length(var.name) > 2 && can(regex("^[a-z-]+$", var.name))
    error_message = "Use lower-case letters."
  }
}

variable "replicas" {
  type    = number
  default = 2 * 1
  validation {
    condition     = var.replicas >= 1 && var.replicas <= 9
    error_message = "Use 1 to 9."
  }
}

variable "ratio" {
  type    = number
  default = 0.25
}

variable "enabled" {
  type    = bool
  default = true
}

variable "spare" {
  type    = bool
  default = false
}

variable "spare_names" {
  type    = list(string)
  default = []
}

variable "suffix" {
  type    = string
  default = null
}

variable "tags" {
  type    = map(string)
  default = { team = "core", tier = 1 }
}

variable "zones" {
  type    = set(string)
  default = ["b", "a"]
}

variable "ports" {
  type    = list(number)
  default = [80, 443]
}

variable "listeners" {
  type = map(object({
    port      = number
    type      = optional(string, "tcp")
    is-open   = optional(bool)
    health    = optional(object({ path = string }))
  }))
  default = {
    web = { port = 443, health = { path = "/up" } }
    dns = { port = "53", type = "udp" }
  }
}

variable "options" {
  type    = any
  default = { size = 3, names = ["x", "y"] }
}

variable "mixed" {
  type    = map(any)
  default = { a = 1, b = "two" }
}

variable "untyped" {}

variable "unused" { default = "nothing" }

variable "token" {
  type      = string
  sensitive = true
}

variable "keys" {
  type      = map(string)
  sensitive = true
  default   = {}
}

variable "no_labels" {
  type    = map(number)
  default = {}
}

variable "no_zones" {
  type    = set(string)
  default = []
}

variable "units" {
  type    = list(object({ name = string }))
  default = [{ name = "first" }]
}

variable "groups" {
  type    = map(list(string))
  default = { none = [], some = ["a"] }
}

variable "absent" {
  type    = list(string)
  default = null
}

variable "shapes" {
  type    = object({ names = list(string), tables = map(map(number)), rules = set(object({ port = optional(number) })) })
  default = { names = [], tables = {}, rules = [{}, { port = 1 }] }
}

variable "open" {
  type    = object({ lists = map(list(any)), pair = tuple([string, list(number)]) })
  default = { lists = { a = [1, "b"], none = [] }, pair = [1, []] }
}

variable "no_units" {
  type    = list(object({ name = string }))
  default = []
}

variable "shared" { default = "../shared/given.txt" }

variable "pair" {
  type    = tuple([string, set(string)])
  default = ["a", ["z", "y", "z"]]
}

variable "site" { default = "../shared" }

variable "state" { default = "../synthesized/names.tfstate" }

variable "rules" {
  type    = map(any)
  default = { web = { protocol = "tcp" }, all = { protocol = -1 } }
}
