//! What each cloud allows as a name. The engine would find out only halfway through an apply.

use std::collections::HashMap;

use terrane::{Any, Block, Expr, Review};

use super::values::{Identity, instances, literal, members, variants};

struct Rule {
    argument: &'static str,
    shortest: usize,
    longest: usize,
    form: Form,
    /// What it may hold besides ASCII letters and digits.
    punctuation: &'static str,
    /// The argument within whose value the name must be unique, if not the whole account or region.
    within: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Free,
    /// A letter or digit at each end.
    Trimmed,
    /// Trimmed, and in lower case.
    Lower,
    /// Lower, and a letter first.
    Label,
    /// A label with no `--`.
    Identifier,
    /// An identifier in either case.
    CaselessIdentifier,
}

fn rule(type_name: &str) -> Option<Rule> {
    use Form::{CaselessIdentifier, Free, Identifier, Label, Lower, Trimmed};
    const IAM: &str = "+=,.@_-";
    let (argument, shortest, longest, form, punctuation) = match type_name {
        "aws_cloudwatch_log_group" => ("name", 1, 512, Free, "_-/.#"),
        "aws_db_instance" | "aws_docdb_cluster_instance" | "aws_rds_cluster_instance" => {
            ("identifier", 1, 63, Identifier, "-")
        }
        "aws_db_subnet_group" | "aws_docdb_subnet_group" => ("name", 1, 255, Free, "._- "),
        "aws_docdb_cluster" | "aws_rds_cluster" => ("cluster_identifier", 1, 63, Identifier, "-"),
        "aws_dynamodb_table" => ("name", 3, 255, Free, "_-."),
        "aws_ecr_repository" => ("name", 2, 256, Lower, "._-/"),
        "aws_ecs_cluster" | "aws_ecs_service" => ("name", 1, 255, Free, "_-"),
        "aws_eks_cluster" => ("name", 1, 100, Free, "_-"),
        "aws_elasticache_cluster" => ("cluster_id", 1, 50, Identifier, "-"),
        "aws_elasticache_replication_group" => ("replication_group_id", 1, 40, CaselessIdentifier, "-"),
        "aws_elasticache_user" => ("user_id", 1, 40, Free, "-"),
        "aws_elasticache_user_group" => ("user_group_id", 1, 40, Free, "-"),
        "aws_iam_role" | "aws_iam_user" => ("name", 1, 64, Free, IAM),
        "aws_iam_group" | "aws_iam_instance_profile" | "aws_iam_policy" | "aws_iam_role_policy" => {
            ("name", 1, 128, Free, IAM)
        }
        "aws_kms_alias" => ("name", 7, 256, Free, "/_-"),
        "aws_lambda_function" => ("function_name", 1, 64, Free, "_-"),
        "aws_alb" | "aws_alb_target_group" | "aws_lb" | "aws_lb_target_group" => ("name", 1, 32, Trimmed, "-"),
        "aws_s3_bucket" => ("bucket", 3, 63, Lower, ".-"),
        "aws_secretsmanager_secret" => ("name", 1, 512, Free, "/_+=.@-"),
        "aws_security_group" => ("name", 1, 255, Free, " ._-:/()#,@[]+=&;{}!$*"),
        "aws_sns_topic" => ("name", 1, 256, Free, "_-"),
        "aws_sqs_queue" => ("name", 1, 80, Free, "_-"),
        "google_cloud_run_v2_service" => ("name", 1, 49, Label, "-"),
        "google_compute_address"
        | "google_compute_firewall"
        | "google_compute_global_address"
        | "google_compute_instance"
        | "google_compute_network"
        | "google_compute_router"
        | "google_compute_subnetwork" => ("name", 1, 63, Label, "-"),
        "google_container_cluster" => ("name", 1, 40, Label, "-"),
        "google_pubsub_subscription" | "google_pubsub_topic" => ("name", 3, 255, Free, "-_.~+%"),
        "google_service_account" => ("account_id", 6, 30, Label, "-"),
        // The project's id, of 6 characters or more, and a colon count towards a limit of 98.
        "google_sql_database_instance" => ("name", 1, 91, Label, "-"),
        "google_storage_bucket" => ("name", 3, 63, Lower, "._-"),
        "helm_release" => ("name", 1, 53, Lower, ".-"),
        "kubernetes_namespace" | "kubernetes_namespace_v1" => ("metadata.name", 1, 63, Lower, "-"),
        _ => return None,
    };
    let within = match type_name {
        "aws_ecs_service" => Some("cluster"),
        "aws_iam_role_policy" => Some("role"),
        "aws_security_group" => Some("vpc_id"),
        "google_compute_instance" => Some("zone"),
        "helm_release" => Some("namespace"),
        _ => None,
    };
    Some(Rule { argument, shortest, longest, form, punctuation, within })
}

pub fn limits(review: &mut Review<'_>) {
    for &block in review.resources() {
        let Some(rule) = rule(block.type_name()) else { continue };
        let names = variants(review, block, block.get(rule.argument));
        let mut names = names.iter().filter_map(|value| literal(value).or_else(|| with_random_suffix(review, value)));
        if let Some((problem, name)) = names.find_map(|name| Some((rule.problem(block.type_name(), &name)?, name))) {
            let remedy =
                "A conventional name, `<env>-<service>-<name>`, is replaced by `<name> = \"…\"` in `[terrane.names]`";
            review.deny(block, format!("its name, `{name}`, {problem}. {remedy}"));
        }
    }
}

pub fn unique(review: &mut Review<'_>) {
    let mut named = Vec::new();
    for &block in review.resources() {
        let Some(rule) = rule(block.type_name()) else { continue };
        // Two blocks whose instances synth cannot count are often alternatives, of which only one exists.
        for (index, name) in instances(review, block, block.get(rule.argument)).into_iter().flatten().enumerate() {
            named.extend(literal(&name).map(|name| ((name, block.type_name()), block, index, rule.within)));
        }
    }
    named.sort_by(|a, b| a.0.cmp(&b.0));
    for alike in named.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        let mut seen = HashMap::new();
        for of_block in alike.chunk_by(|a, b| std::ptr::eq(a.1, b.1)) {
            let ((name, _), block, _, within) = &of_block[0];
            let places = places(review, block, *within);
            let mut places = of_block.iter().filter_map(|(_, _, index, _)| places.get(*index)?.clone());
            let Some(other) = places.find_map(|place| seen.insert(place, *block)) else { continue };
            let message = match std::ptr::eq(other, *block) {
                true => format!("two of its instances are called `{name}`; put the instance's key in the name"),
                false => format!("`{}` is also called `{name}`; give one of them another `name`", other.address()),
            };
            review.deny(block, message);
        }
    }
}

/// For each instance, all that says where its name must be unique, if synth can tell.
fn places(review: &Review<'_>, block: &Block, within: Option<&str>) -> Vec<Option<Vec<(Identity, String)>>> {
    let arguments = ["location", "project", "region"].into_iter().chain(within).map(|name| block.get(name));
    let arguments: Vec<_> = arguments.chain([block.meta_argument("provider")]).collect();
    let identity = |value: &Expr<Any>| {
        let (identity, key) = Identity::of(review, value)?;
        Some((identity, key.known()?.to_string()))
    };
    let place = |arguments: Expr<Any>| members(&arguments)?.iter().map(identity).collect();
    instances(review, block, arguments).into_iter().flatten().map(place).collect()
}

/// A name that is a `random_id` with a prefix, with zeros for its digits.
fn with_random_suffix(review: &Review<'_>, value: &Expr<Any>) -> Option<String> {
    let id = review.reference(value).filter(|id| id.block.type_name() == "random_id")?;
    let bytes = id.get("byte_length").known()?.as_u64()?.min(512);
    Some(literal(&id.get("prefix"))? + &"00".repeat(bytes as usize))
}

impl Rule {
    fn problem(&self, type_name: &str, name: &str) -> Option<String> {
        let longest = if type_name == "google_storage_bucket" && name.contains('.') { 222 } else { self.longest };
        let length = name.chars().count();
        if !(self.shortest..=longest).contains(&length) {
            return Some(format!("has {length} characters, but must have from {} to {longest}", self.shortest));
        }
        let name = if type_name.starts_with("aws_s") { name.strip_suffix(".fifo").unwrap_or(name) } else { name };
        let is_lower = matches!(self.form, Form::Lower | Form::Label | Form::Identifier);
        let is_allowed = |c: &char| {
            (c.is_ascii_alphanumeric() && !(is_lower && c.is_ascii_uppercase())) || self.punctuation.contains(*c)
        };
        if let Some(refused) = name.chars().find(|c| !is_allowed(c)) {
            let case = if is_lower { "lower-case " } else { "" };
            return Some(format!(
                "holds {refused:?}, but may hold only {case}letters, digits and `{}`",
                self.punctuation
            ));
        }
        let is_identifier = matches!(self.form, Form::Identifier | Form::CaselessIdentifier);
        let problem = if self.form != Form::Free && name.trim_matches(|c: char| !c.is_ascii_alphanumeric()) != name {
            "must start and end with a letter or digit"
        } else if (is_identifier || self.form == Form::Label) && name.starts_with(|c: char| c.is_ascii_digit()) {
            "must start with a letter"
        } else if is_identifier && name.contains("--") {
            "must not hold `--`"
        } else if matches!(type_name, "aws_lb" | "aws_alb") && name.starts_with("internal-") {
            "must not start with `internal-`"
        } else {
            return None;
        };
        Some(problem.to_owned())
    }
}
