provider "registry.terraform.io/hashicorp/null" {
  version = "3.3.0"
  hashes = [
    "h1:i6oZOXatQdMCqCJMYVQ/OZSPiiJ7vCYB9PF/BIEeXK8=",
  ]
}
