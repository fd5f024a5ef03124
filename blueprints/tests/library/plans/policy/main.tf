variable "text" {}

resource "aws_iam_policy" "this" {
  policy = var.text
}
