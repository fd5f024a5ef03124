//! Which kind of thing an id or an ARN is of. Only kinds that are certain are listed.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Kind, Schema};

/// Types of block, each with one of its attributes.
type Attributes = &'static [(&'static str, &'static str)];

/// The ending of a name, the kind that it stands for, and the types and attributes that are of that kind.
const AWS: [(&str, &str, Attributes); 8] = [
    ("vpc_id", "a VPC's id", &[("aws_default_vpc", "id"), ("aws_vpc", "id")]),
    ("subnet_id", "a subnet's id", &[("aws_default_subnet", "id"), ("aws_subnet", "id"), ("aws_subnets", "ids")]),
    ("security_group_id", "a security group's id", &[("aws_security_group", "id")]),
    ("route_table_id", "a route table's id", &[("aws_route_table", "id")]),
    ("topic_arn", "a topic's ARN", &[("aws_sns_topic", "arn"), ("aws_sns_topic", "id")]),
    ("queue_arn", "a queue's ARN", &[("aws_sqs_queue", "arn")]),
    ("role_arn", "a role's ARN", &[("aws_iam_role", "arn")]),
    ("policy_arn", "a policy's ARN", &[("aws_iam_policy", "arn"), ("aws_iam_policy", "id")]),
];
/// Other names of those kinds. A plural ends as its singular does.
const AWS_NAMES: [(&str, &str); 2] = [("vpc_zone_identifier", "a subnet's id"), ("subnet", "a subnet's id")];
/// Attributes that are none of those kinds.
const AWS_OTHERS: [(&str, &str); 7] = [
    ("aws_iam_role", "id"),
    ("aws_lambda_function", "arn"),
    ("aws_s3_bucket", "arn"),
    ("aws_security_group", "arn"),
    ("aws_sqs_queue", "id"),
    ("aws_subnet", "arn"),
    ("aws_vpc", "arn"),
];

type Named = Vec<(&'static str, &'static str)>;

/// The kinds of the endings of names, and of single attributes of types.
pub(crate) fn of(schema: &Schema) -> (Named, Vec<(&str, &str, &str)>) {
    if schema.source != "hashicorp/aws" {
        return (Vec::new(), azure(schema));
    }
    let own = AWS.iter().flat_map(|(_, kind, all)| all.iter().map(|(name, attribute)| (*name, *attribute, *kind)));
    let attributes = BTreeSet::from_iter(own.chain(AWS_OTHERS.map(|(name, attribute)| (name, attribute, "other"))));
    (AWS.iter().map(|(ending, kind, _)| (*ending, *kind)).chain(AWS_NAMES).collect(), attributes.into_iter().collect())
}

/// The id of `azurerm_subnet` is of the kind that the arguments called `subnet_id` take, if they all take the same one.
fn azure(schema: &Schema) -> Vec<(&str, &str, &str)> {
    let mut taken = BTreeMap::<String, BTreeSet<&str>>::new();
    for rule in schema.rules.0.values().flatten().filter(|rule| rule.kind == "azure-id") {
        if let Some(stem) = rule.path.rsplit('.').next().and_then(|name| name.strip_suffix("_id")) {
            taken
                .entry(format!("{}_{stem}", schema.prefix()))
                .or_default()
                .extend(rule.details.iter().map(String::as_str));
        }
    }
    let resources = schema.blocks.iter().filter(|block| block.kind == Kind::Resource);
    let kinds =
        resources.filter_map(|block| Some((block.name.as_str(), taken.get(&block.name).filter(|all| all.len() == 1)?)));
    kinds.filter_map(|(name, all)| Some((name, "id", *all.first()?))).collect()
}
