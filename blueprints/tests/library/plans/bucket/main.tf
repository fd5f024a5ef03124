variable "https_only" { default = true }
variable "objects" { default = "*" }
variable "denied" { default = "s3:*" }

resource "aws_s3_bucket" "this" {}

resource "aws_s3_bucket_public_access_block" "this" {
  bucket                  = aws_s3_bucket.this.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

data "aws_iam_policy_document" "https" {
  count = var.https_only ? 1 : 0
  statement {
    effect    = "Deny"
    actions   = [var.denied]
    resources = [aws_s3_bucket.this.arn, "${aws_s3_bucket.this.arn}/${var.objects}"]
    principals {
      type        = "*"
      identifiers = ["*"]
    }
    condition {
      test     = "Bool"
      variable = "aws:SecureTransport"
      values   = ["false"]
    }
  }
}

data "aws_iam_policy_document" "listing" {
  statement {
    actions   = ["s3:ListBucket"]
    resources = [aws_s3_bucket.this.arn]
  }
}

data "aws_iam_policy_document" "all" {
  count                   = 1
  source_policy_documents = concat(data.aws_iam_policy_document.https[*].json, [data.aws_iam_policy_document.listing.json])
}

locals {
  policy = replace(data.aws_iam_policy_document.all[0].json, "BUCKET", aws_s3_bucket.this.id)
}

resource "aws_s3_bucket_policy" "this" {
  bucket = aws_s3_bucket.this.id
  policy = local.policy
}

output "id" { value = aws_s3_bucket.this.id }
output "arn" { value = aws_s3_bucket.this.arn }
