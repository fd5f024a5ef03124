variable "encrypted" { default = true }
variable "engine_version" { default = null }
variable "snapshot" { default = null }

resource "aws_db_instance" "this" {
  engine              = "postgres"
  engine_version      = var.engine_version
  instance_class      = "db.t4g.micro"
  snapshot_identifier = var.snapshot
  storage_encrypted   = var.encrypted
}
