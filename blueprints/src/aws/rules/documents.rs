//! Reads an `aws_iam_policy_document` in a plan. One unknown ARN makes its whole `json` unknown, but the plan still has
//! the rest of its statements.

use serde_json::{Value, json};
use terrane::{Block, Review, prelude::*};

use super::statements;
use crate::baseline::values::{is_set, literal, members};

/// The most documents that are followed, one merged into another.
const MAX_DEPTH: usize = 8;

/// The document whose text `policy` is, unchanged.
pub fn exact<'a>(review: &Review<'a>, policy: &Expr<Any>) -> Option<&'a Block> {
    let reference = review.reference(policy).filter(|_| review.is_plan())?;
    (is_document(reference.block) && matches!(&*reference.attribute, "json" | "minified_json"))
        .then_some(reference.block)
}

/// The statements of `document` and of those that it merges, if the plan shows them all.
pub fn all_statements(review: &Review<'_>, document: &Block) -> Option<Vec<Expr<Any>>> {
    let own = own_statements(document)?;
    let mut all = own.clone();
    for text in list(&document.get("source_policy_documents"))?.iter().filter(|text| is_set(text)) {
        for statement in statements::reviewed(review, text)? {
            if !is_replaced(&statement, &own)? {
                all.push(statement);
            }
        }
    }
    Some(all)
}

/// Whether each document that `policy` mentions has a statement that passes `test`, or merges one that has.
pub fn is_made_with(review: &Review<'_>, policy: &Expr<Any>, test: &dyn Fn(&Expr<Any>) -> bool) -> bool {
    let used = used_in(review, policy);
    let mentioned = review.sources(policy).into_iter().filter(|block| is_document(block)).count();
    let passes = |document: &&Block| seen_statements(review, document, MAX_DEPTH).iter().any(test);
    mentioned > 0 && used.len() == mentioned && used.iter().all(passes)
}

/// The statements that the plan shows of `document`. It may have more.
fn seen_statements(review: &Review<'_>, document: &Block, depth: usize) -> Vec<Expr<Any>> {
    let Some(own) = own_statements(document).filter(|_| depth > 0) else { return Vec::new() };
    let sources = used_in(review, &document.get("source_policy_documents"));
    let merged = sources.into_iter().flat_map(|source| seen_statements(review, source, depth - 1));
    merged.filter(|statement| is_replaced(statement, &own) == Some(false)).chain(own.iter().cloned()).collect()
}

/// The documents that go into `value`, an unknown text or a list of texts.
///
/// Unless it mentions just one document for each unknown text, a condition may leave one out. Then only a document
/// with `count` or `for_each` is taken to be used, since modules create such a document only where they need it.
fn used_in<'a>(review: &Review<'a>, value: &Expr<Any>) -> Vec<&'a Block> {
    let texts = members(value).unwrap_or_else(|| vec![value.clone()]);
    let unknown: Vec<_> = texts.into_iter().filter(|text| text.known().is_none()).collect();
    let sources = unknown.first().map(|text| review.sources(text)).unwrap_or_default();
    let are_all_used = sources.len() == unknown.len() && sources.iter().all(|block| is_document(block));
    sources.into_iter().filter(|block| is_document(block) && (are_all_used || block.address().ends_with(']'))).collect()
}

/// The `statement` blocks of `document`, as JSON has them. `None` if another document may override them.
fn own_statements(document: &Block) -> Option<Vec<Expr<Any>>> {
    if is_set(&document.get("override_policy_documents")) {
        return None;
    }
    list(&document.get("statement"))?.iter().map(as_json).collect()
}

/// Principals and conditions that are not wholly known are left out.
fn as_json(statement: &Expr<Any>) -> Option<Expr<Any>> {
    let get = |name: &str| statement.attribute(name);
    let known = |name| get(name).known().and_then(|blocks| blocks.as_array().cloned()).unwrap_or_default();
    list(&get("not_actions"))?;
    let effect = get("effect").known()?;
    let is_aws = |principals: &&Value| principals["type"] == "*" || principals["type"] == "AWS";
    let principals = known("principals");
    let identifiers = principals.iter().filter(is_aws).filter_map(|own| own["identifiers"].as_array()).flatten();
    let mut conditions = json!({});
    for condition in known("condition") {
        conditions[condition["test"].as_str()?][condition["variable"].as_str()?] = condition["values"].clone();
    }
    Some(Expr::new([
        ("Sid", get("sid")),
        ("Effect", Expr::new(effect.as_str().unwrap_or("Allow"))),
        ("Action", get("actions")),
        ("NotAction", get("not_actions")),
        ("Resource", get("resources")),
        ("Principal", Expr::new(Value::from_iter(identifiers.cloned()))),
        ("Condition", Expr::new(conditions)),
    ]))
}

/// Whether one of a document's `own` statements takes the place of a merged one, by having its `Sid`.
fn is_replaced(merged: &Expr<Any>, own: &[Expr<Any>]) -> Option<bool> {
    let sid = merged.attribute("Sid");
    if !is_set(&sid) {
        return Some(false);
    }
    let sid = literal(&sid)?;
    own.iter().try_fold(false, |so_far, own| Some(so_far || own.attribute("Sid").known()? == sid))
}

/// Like [`members`], but an argument that is not set has none.
fn list(value: &Expr<Any>) -> Option<Vec<Expr<Any>>> {
    if is_set(value) { members(value) } else { Some(Vec::new()) }
}

fn is_document(block: &Block) -> bool {
    block.type_name() == "aws_iam_policy_document"
}
