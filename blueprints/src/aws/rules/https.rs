//! Nothing on AWS is served over plain HTTP.

use terrane::{Block, Review, prelude::*};

use super::{coverage, documents, statements};
use crate::baseline::values::{each, has_any, is_any, is_given, is_set, literal, members, variants};

const ALL_ACTIONS: [&str; 2] = ["*", "s3:*"];

pub fn https_only<'a>(review: &mut Review<'a>, block: &'a Block) {
    match block.type_name() {
        // A computed one is what an `aws_s3_bucket_policy` last wrote, even if the plan changes that resource.
        "aws_s3_bucket" if is_set(&block.get("policy")) && !block.is_computed("policy") => {
            require_denial(review, block)
        }
        "aws_s3_bucket_policy" => require_denial(review, block),
        "aws_alb_listener" | "aws_lb_listener" => {
            require_no_forwarding(review, block, &|name| block.get(name), "default_action")
        }
        "aws_alb_listener_rule" | "aws_lb_listener_rule" => {
            if let Some(listener) = review.reference(&block.get("listener_arn")) {
                require_no_forwarding(review, block, &|name| listener.get(name), "action");
            }
        }
        "aws_cloudfront_distribution" => {
            let is_safe = |behavior: &Expr<Any>| !is_any(&behavior.attribute("viewer_protocol_policy"), &["allow-all"]);
            let behaviors = ["default_cache_behavior", "ordered_cache_behavior"];
            let are_safe = func::alltrue(behaviors.map(|name| each(&block.get(name), is_safe)));
            review.require(block, are_safe, "set each `viewer_protocol_policy` to \"redirect-to-https\"");
        }
        _ => {}
    }
}

pub fn require_bucket_policies(review: &mut Review<'_>) {
    let buckets = review.named("aws_s3_bucket").filter(|bucket| !is_set(&bucket.get("policy"))).collect();
    let message = "it needs an `aws_s3_bucket_policy` to deny plain HTTP; add one, or use the `Bucket` block";
    coverage::require(review, buckets, "aws_s3_bucket_policy", message);
}

/// If a listener accepts plain HTTP, the `actions` of `block` must not forward it. `listener` reads its arguments.
fn require_no_forwarding<'a>(
    review: &mut Review<'a>,
    block: &'a Block,
    listener: &dyn Fn(&str) -> Expr<Any>,
    actions: &str,
) {
    // The default protocol is HTTPS if there is a certificate. A gateway's listener has no port and no protocol.
    let [has_port, has_certificate] = ["port", "certificate_arn"].map(|name| is_given(review, block, &listener(name)));
    let default = has_port.and(!has_certificate).select("http", "other");
    let default = literal(&default.untyped()).map_or(default, Expr::new);
    let protocol = Some(listener("protocol")).filter(is_set);
    let protocol = protocol.map_or(default.clone(), |protocol| protocol.cast::<String>().or_if_null(default));
    let refuses = |action: &Expr<Any>| is_any(&action.attribute("type"), &["fixed-response", "redirect"]);
    let is_safe = func::lower(protocol).ne("http").or(each(&block.get(actions), refuses));
    review.require(block, is_safe, "it must not serve plain HTTP; use HTTPS, or make its action a redirect");
}

fn require_denial<'a>(review: &mut Review<'a>, block: &'a Block) {
    let policy = block.get("policy");
    let denies =
        |statements: Vec<Expr<Any>>| func::anytrue(statements.iter().map(|one| denies_plain_http(review, one)));
    let policies = variants(review, block, policy.clone());
    let denies = match policies.iter().map(|text| statements::reviewed(review, text)).collect::<Option<Vec<_>>>() {
        Some(policies) => func::alltrue(policies.into_iter().map(denies)),
        None if review.is_plan() && plans_denial(review, block, &policy) => return,
        None => raw_expr!(
            r#"anytrue([for s in flatten([jsondecode({policy}).Statement]) : alltrue([s.Effect == "Deny", can(regex("(?i)aws:SecureTransport\\W+false", jsonencode(s))), contains(flatten([try(s.Principal.AWS, s.Principal, "")]), "*"), length(setintersection(flatten([try(s.Action, [])]), ["*", "s3:*"])) > 0, anytrue([for r in flatten([try(s.Resource, [])]) : can(regex("^[^/]*/?[*]$", r))])])])"#
        )
        .cast(),
    };
    let message = "add a statement that denies `s3:*` to `*`, on every object, where `aws:SecureTransport` is false";
    review.require(block, denies, message);
}

/// Whether `policy`, which the plan does not know, is made from an `aws_iam_policy_document` that denies plain HTTP.
///
/// A plan shows neither the text around an unknown ARN, nor what an expression does with a document. Both are taken on
/// trust only for a bucket that the plan creates: it has no objects yet, and the next plan checks its real policy.
fn plans_denial(review: &Review<'_>, block: &Block, policy: &Expr<Any>) -> bool {
    let denies = |statement: &Expr<Any>| denies_plain_http(review, statement).known().is_some_and(|is| is == true);
    let bucket = review.referent(&block.get("bucket")).filter(|bucket| bucket.type_name() == "aws_s3_bucket");
    let is_for_new_bucket = |statement: &Expr<Any>| {
        let arns = statement.attribute("Resource");
        let is_own =
            matches!((&review.sources(&arns)[..], bucket), ([only], Some(own)) if only.address() == own.address());
        is_own && members(&arns).is_some_and(|arns| arns.iter().all(|arn| arn.known().is_none()))
    };
    let exact = documents::exact(review, policy).and_then(|document| documents::all_statements(review, document));
    exact.is_some_and(|all| all.iter().any(|one| denies(one) && one.attribute("Resource").known().is_some()))
        || documents::is_made_with(review, policy, &|one| denies(one) && is_for_new_bucket(one))
}

fn denies_plain_http(review: &Review<'_>, statement: &Expr<Any>) -> Expr<bool> {
    let is_plain = ["Bool", "BoolIfExists"].into_iter().any(|operator| {
        let value = statement.attribute("Condition").attribute(operator).attribute("aws:SecureTransport");
        value.known().is_some_and(|value| value.to_string().contains("false"))
    });
    let is_everyone = statement.attribute("Principal").known().is_some_and(|principal| {
        let named = principal.get("AWS").unwrap_or(&principal);
        named == "*" || named.as_array().is_some_and(|all| all.iter().any(|one| one == "*"))
    });
    if !is_plain || !is_everyone || !covers_objects(review, &statement.attribute("Resource")) {
        return Expr::new(false);
    }
    is_any(&statement.attribute("Effect"), &["Deny"]).and(has_any(&statement.attribute("Action"), &ALL_ACTIONS))
}

/// Whether some ARN may stand for every object. A bucket's own ARN does not. Synth cannot read a template.
fn covers_objects(review: &Review<'_>, arns: &Expr<Any>) -> bool {
    let covers = |arn: &Expr<Any>| match literal(arn) {
        Some(arn) => arn.split_once('/').map_or(arn.ends_with('*'), |(_, key)| key == "*"),
        None => is_set(arn) && review.referent(arn).is_none_or(|block| block.type_name() != "aws_s3_bucket"),
    };
    members(arns).filter(|_| literal(arns).is_none()).map_or_else(|| covers(arns), |all| all.iter().any(covers))
}
