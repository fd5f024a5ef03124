resource "terraform_data" "later" {}

data "aws_iam_policy_document" "logs" {
  statement {
    actions   = ["logs:PutLogEvents"]
    resources = [terraform_data.later.id]
  }
}

data "aws_iam_policy_document" "all" {
  statement {
    actions   = ["*"]
    resources = [terraform_data.later.id]
  }
}

data "aws_iam_policy_document" "known_logs" {
  statement {
    actions   = ["logs:PutLogEvents"]
    resources = ["*"]
  }
}

data "aws_iam_policy_document" "known_all" {
  statement {
    actions   = ["*"]
    resources = ["*"]
  }
}

module "good_action" {
  source = "./policy"
  text   = data.aws_iam_policy_document.logs.json
}

module "bad_action" {
  source = "./policy"
  text   = data.aws_iam_policy_document.all.json
}

module "unknown_edited" {
  source = "./policy"
  text   = replace(data.aws_iam_policy_document.logs.json, "logs:PutLogEvents", "*")
}

resource "aws_iam_policy" "good_known" { policy = data.aws_iam_policy_document.known_logs.json }

data "aws_iam_policy_document" "bad_not_action" {
  statement {
    not_actions = ["iam:*"]
    resources   = [terraform_data.later.id]
  }
}
resource "aws_iam_policy" "bad_not_action" { policy = data.aws_iam_policy_document.bad_not_action.json }

data "aws_iam_policy_document" "unknown_action" {
  statement {
    actions   = [terraform_data.later.id]
    resources = [terraform_data.later.id]
  }
}
resource "aws_iam_policy" "unknown_action" { policy = data.aws_iam_policy_document.unknown_action.json }

data "aws_iam_policy_document" "good_merged" {
  source_policy_documents = [data.aws_iam_policy_document.known_logs.json]
  statement {
    actions   = ["logs:PutLogEvents"]
    resources = [terraform_data.later.id]
  }
}
resource "aws_iam_policy" "good_merged" { policy = data.aws_iam_policy_document.good_merged.json }

data "aws_iam_policy_document" "bad_merged" {
  source_policy_documents = [data.aws_iam_policy_document.known_all.json]
  statement {
    actions   = ["logs:PutLogEvents"]
    resources = [terraform_data.later.id]
  }
}
resource "aws_iam_policy" "bad_merged" { policy = data.aws_iam_policy_document.bad_merged.json }

data "aws_iam_policy_document" "unknown_merged" {
  source_policy_documents = [data.aws_iam_policy_document.all.json]
  statement {
    actions   = ["logs:PutLogEvents"]
    resources = [terraform_data.later.id]
  }
}
resource "aws_iam_policy" "unknown_merged" { policy = data.aws_iam_policy_document.unknown_merged.json }

data "aws_iam_policy_document" "unknown_overridden" {
  override_policy_documents = [data.aws_iam_policy_document.all.json]
  statement {
    actions   = ["logs:PutLogEvents"]
    resources = [terraform_data.later.id]
  }
}
resource "aws_iam_policy" "unknown_overridden" { policy = data.aws_iam_policy_document.unknown_overridden.json }

resource "aws_iam_policy" "unknown_encoded" {
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "*", Resource = terraform_data.later.id }] })
}
