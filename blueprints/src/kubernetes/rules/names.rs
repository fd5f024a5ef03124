//! The names that Kubernetes and Helm allow.

use crate::baseline::names::{Form::LowerCase, NameRule};

pub fn rule(type_name: &str) -> Option<NameRule> {
    let (argument, shortest, longest, form, punctuation) = match type_name {
        "helm_release" => ("name", 1, 53, LowerCase, ".-"),
        "kubernetes_namespace" | "kubernetes_namespace_v1" => ("metadata.name", 1, 63, LowerCase, "-"),
        _ => return None,
    };
    let mut rule = NameRule::new(argument, shortest, longest, form, punctuation);
    if type_name == "helm_release" {
        rule.unique_within = &["namespace"];
    }
    Some(rule)
}
