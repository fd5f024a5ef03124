variable "strict" { default = false }

module "good" {
  source = "./bucket"
}

module "unknown_without_denial" {
  source     = "./bucket"
  https_only = false
}

module "unknown_one_action" {
  source = "./bucket"
  denied = "s3:GetObject"
}

data "aws_iam_policy_document" "https" {
  statement {
    sid       = "Https"
    effect    = "Deny"
    actions   = ["s3:*"]
    resources = [module.good.arn, "${module.good.arn}/*"]
    principals {
      type        = "AWS"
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
    resources = [module.good.arn]
  }
}

resource "aws_s3_bucket_policy" "good_direct" {
  bucket = module.good.id
  policy = data.aws_iam_policy_document.https.json
}

resource "aws_s3_bucket_policy" "unknown_other_bucket" {
  bucket = module.unknown_one_action.id
  policy = data.aws_iam_policy_document.https.json
}

resource "aws_s3_bucket_policy" "unknown_old_bucket" {
  bucket = "old"
  policy = data.aws_iam_policy_document.https.json
}

data "aws_iam_policy_document" "good_merged" {
  source_policy_documents = [data.aws_iam_policy_document.https.json, data.aws_iam_policy_document.listing.json]
}
resource "aws_s3_bucket_policy" "good_merged" {
  bucket = module.good.id
  policy = data.aws_iam_policy_document.good_merged.json
}

data "aws_iam_policy_document" "unknown_left_out" {
  source_policy_documents = [
    var.strict ? data.aws_iam_policy_document.https.json : "{}",
    data.aws_iam_policy_document.listing.json,
  ]
}
resource "aws_s3_bucket_policy" "unknown_left_out" {
  bucket = module.good.id
  policy = data.aws_iam_policy_document.unknown_left_out.json
}

data "aws_iam_policy_document" "unknown_replaced" {
  source_policy_documents = [data.aws_iam_policy_document.https.json]
  statement {
    sid     = "Https"
    actions = ["s3:ListBucket"]
  }
}
resource "aws_s3_bucket_policy" "unknown_replaced" {
  bucket = module.good.id
  policy = data.aws_iam_policy_document.unknown_replaced.json
}

data "aws_iam_policy_document" "unknown_no_objects" {
  statement {
    sid       = "Https"
    effect    = "Deny"
    actions   = ["s3:*"]
    resources = [module.good.arn]
    principals {
      type        = "AWS"
      identifiers = ["*"]
    }
    condition {
      test     = "Bool"
      variable = "aws:SecureTransport"
      values   = ["false"]
    }
  }
}
resource "aws_s3_bucket_policy" "unknown_no_objects" {
  bucket = module.good.id
  policy = data.aws_iam_policy_document.unknown_no_objects.json
}

data "aws_iam_policy_document" "good_old_bucket" {
  statement {
    sid       = "Https"
    effect    = "Deny"
    actions   = ["s3:*"]
    resources = ["arn:aws:s3:::old/*"]
    principals {
      type        = "AWS"
      identifiers = ["*"]
    }
    condition {
      test     = "Bool"
      variable = "aws:SecureTransport"
      values   = ["false"]
    }
  }
  statement {
    actions   = ["s3:ListBucket"]
    resources = [module.good.arn]
  }
}
resource "aws_s3_bucket_policy" "good_old_bucket" {
  bucket = "old"
  policy = data.aws_iam_policy_document.good_old_bucket.json
}

data "aws_iam_policy_document" "bad_known" {
  statement {
    actions   = ["s3:ListBucket"]
    resources = ["arn:aws:s3:::old"]
  }
}
resource "aws_s3_bucket_policy" "bad_known" {
  bucket = "old"
  policy = data.aws_iam_policy_document.bad_known.json
}

resource "aws_s3_bucket" "unknown_guard" {}
resource "aws_s3_bucket_public_access_block" "of_either" {
  bucket                  = var.strict ? module.good.id : aws_s3_bucket.unknown_guard.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

data "aws_iam_policy_document" "good_own" {
  statement {
    sid       = "Https"
    effect    = "Deny"
    actions   = ["s3:*"]
    resources = [aws_s3_bucket.unknown_guard.arn, "${aws_s3_bucket.unknown_guard.arn}/*"]
    principals {
      type        = "AWS"
      identifiers = ["*"]
    }
    condition {
      test     = "Bool"
      variable = "aws:SecureTransport"
      values   = ["false"]
    }
  }
}
resource "aws_s3_bucket_policy" "good_own" {
  bucket = aws_s3_bucket.unknown_guard.id
  policy = data.aws_iam_policy_document.good_own.json
}
