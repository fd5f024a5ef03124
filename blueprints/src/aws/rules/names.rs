//! The names that AWS allows.

use crate::baseline::names::{
    Form::{AlphanumericEnds, Identifier, LowerCase, MixedCaseIdentifier, Unrestricted},
    NameRule,
};

/// The punctuation that IAM allows in a name.
const IAM: &str = "+=,.@_-";

pub fn rule(type_name: &str) -> Option<NameRule> {
    let (argument, shortest, longest, form, punctuation) = match type_name {
        "aws_cloudwatch_log_group" => ("name", 1, 512, Unrestricted, "_-/.#"),
        "aws_db_instance" | "aws_docdb_cluster_instance" | "aws_rds_cluster_instance" => {
            ("identifier", 1, 63, Identifier, "-")
        }
        "aws_db_subnet_group" | "aws_docdb_subnet_group" => ("name", 1, 255, Unrestricted, "._- "),
        "aws_docdb_cluster" | "aws_rds_cluster" => ("cluster_identifier", 1, 63, Identifier, "-"),
        "aws_dynamodb_table" => ("name", 3, 255, Unrestricted, "_-."),
        "aws_ecr_repository" => ("name", 2, 256, LowerCase, "._-/"),
        "aws_ecs_cluster" | "aws_ecs_service" => ("name", 1, 255, Unrestricted, "_-"),
        "aws_eks_cluster" => ("name", 1, 100, Unrestricted, "_-"),
        "aws_elasticache_cluster" => ("cluster_id", 1, 50, Identifier, "-"),
        "aws_elasticache_replication_group" => ("replication_group_id", 1, 40, MixedCaseIdentifier, "-"),
        "aws_elasticache_user" => ("user_id", 1, 40, Unrestricted, "-"),
        "aws_elasticache_user_group" => ("user_group_id", 1, 40, Unrestricted, "-"),
        "aws_iam_role" | "aws_iam_user" => ("name", 1, 64, Unrestricted, IAM),
        "aws_iam_group" | "aws_iam_instance_profile" | "aws_iam_policy" | "aws_iam_role_policy" => {
            ("name", 1, 128, Unrestricted, IAM)
        }
        "aws_kms_alias" => ("name", 7, 256, Unrestricted, "/_-"),
        "aws_lambda_function" => ("function_name", 1, 64, Unrestricted, "_-"),
        "aws_alb" | "aws_alb_target_group" | "aws_lb" | "aws_lb_target_group" => ("name", 1, 32, AlphanumericEnds, "-"),
        "aws_s3_bucket" => ("bucket", 3, 63, LowerCase, ".-"),
        "aws_secretsmanager_secret" => ("name", 1, 512, Unrestricted, "/_+=.@-"),
        "aws_security_group" => ("name", 1, 255, Unrestricted, " ._-:/()#,@[]+=&;{}!$*"),
        "aws_sns_topic" => ("name", 1, 256, Unrestricted, "_-"),
        "aws_sqs_queue" => ("name", 1, 80, Unrestricted, "_-"),
        _ => return None,
    };
    let mut rule = NameRule::new(argument, shortest, longest, form, punctuation);
    rule.unique_within = match type_name {
        "aws_ecs_service" => &["region", "cluster"],
        "aws_iam_role_policy" => &["region", "role"],
        "aws_security_group" => &["region", "vpc_id"],
        _ => &["region"],
    };
    if matches!(type_name, "aws_sns_topic" | "aws_sqs_queue") {
        rule.allowed_suffix = Some(".fifo");
    }
    if matches!(type_name, "aws_alb" | "aws_lb") {
        rule.reserved_prefix = Some("internal-");
    }
    Some(rule)
}
