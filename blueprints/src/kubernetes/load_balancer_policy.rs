//! What version 2.13 of the AWS Load Balancer Controller needs, without WAF Classic and Shield.

use terrane::prelude::*;

use super::Cluster;
use crate::aws::{lookup, policy::allow};

/// The controller puts its cluster's name in this tag on everything that it creates.
const OWNER: &str = "elbv2.k8s.aws/cluster";

const READ: [&str; 9] = [
    "acm:DescribeCertificate",
    "acm:ListCertificates",
    "cognito-idp:DescribeUserPoolClient",
    "ec2:Describe*",
    "ec2:GetCoipPoolUsage",
    "ec2:GetSecurityGroupsForVpc",
    "elasticloadbalancing:Describe*",
    "wafv2:GetWebACL",
    "wafv2:GetWebACLForResource",
];
const CREATE: [&str; 2] = ["elasticloadbalancing:CreateLoadBalancer", "elasticloadbalancing:CreateTargetGroup"];
const CHANGE: [&str; 17] = [
    "ec2:CreateTags",
    "ec2:DeleteSecurityGroup",
    "ec2:DeleteTags",
    "elasticloadbalancing:AddListenerCertificates",
    "elasticloadbalancing:AddTags",
    "elasticloadbalancing:CreateListener",
    "elasticloadbalancing:CreateRule",
    "elasticloadbalancing:DeleteListener",
    "elasticloadbalancing:DeleteLoadBalancer",
    "elasticloadbalancing:DeleteRule",
    "elasticloadbalancing:DeleteTargetGroup",
    "elasticloadbalancing:DeregisterTargets",
    "elasticloadbalancing:Modify*",
    "elasticloadbalancing:RegisterTargets",
    "elasticloadbalancing:RemoveListenerCertificates",
    "elasticloadbalancing:RemoveTags",
    "elasticloadbalancing:Set*",
];
const PROTECT: [&str; 2] = ["wafv2:AssociateWebACL", "wafv2:DisassociateWebACL"];

pub(super) fn statements(scope: &Scope, cluster: &Cluster) -> Vec<Json> {
    let (partition, account) = (lookup::partition(scope), lookup::account(scope));
    let arn = |service: &str, resource: &str| {
        format_expr!("arn:{partition}:{service}:{}:{account}:{resource}", cluster.region)
    };
    let vpc = format_expr!("{}/{}", arn("ec2", "vpc"), cluster.vpc_id);
    let when = |actions: &[&str], condition: Json| json_expr!({ "Effect": "Allow", "Action": actions, "Resource": "*", "Condition": { "StringEquals": condition } });
    let (requested, owned) = (format!("aws:RequestTag/{OWNER}"), format!("aws:ResourceTag/{OWNER}"));
    let creations = ["CreateListener", "CreateLoadBalancer", "CreateRule", "CreateTargetGroup"];
    vec![
        allow(READ, ["*"]),
        when(
            &["iam:CreateServiceLinkedRole"],
            json_expr!({ "iam:AWSServiceName": "elasticloadbalancing.amazonaws.com" }),
        ),
        when(&CREATE, json_expr!({ requested: cluster.name })),
        when(&["elasticloadbalancing:AddTags"], json_expr!({ "elasticloadbalancing:CreateAction": creations })),
        when(&CHANGE, json_expr!({ owned: cluster.name })),
        // A web ACL is not the controller's, so it has no such tag.
        allow(PROTECT, [arn("wafv2", "regional/webacl/*"), arn("elasticloadbalancing", "loadbalancer/app/*")]),
        allow(["ec2:CreateSecurityGroup"], [&vpc, &arn("ec2", "security-group/*")]),
        when(&["ec2:CreateTags"], json_expr!({ "ec2:CreateAction": "CreateSecurityGroup" })),
        // It opens the nodes' group to its load balancers, so this goes by the VPC and not by the tag.
        json_expr!({
            "Effect": "Allow",
            "Action": ["ec2:AuthorizeSecurityGroupIngress", "ec2:RevokeSecurityGroupIngress"],
            "Resource": "*",
            "Condition": { "ArnEqualsIfExists": { "ec2:Vpc": vpc } },
        }),
    ]
}
