//! Reads IAM policy documents.

use terrane::{Review, prelude::*};

use crate::baseline::values::{literal, members};

/// The statements of a policy document, if synth knows them.
pub fn statements(text: &Expr<Any>) -> Option<Vec<Expr<Any>>> {
    let list = Expr::<Any>::new(Json::decode(&text.cast())).attribute("Statement");
    if list.attribute("Effect").known().is_some() {
        return Some(vec![list]);
    }
    members(&list).filter(|found| found.iter().all(|statement| statement.attribute("Effect").known().is_some()))
}

/// The same, for a policy under review. In a plan, known text may be a reference to the data source that wrote it.
pub fn reviewed(review: &Review<'_>, text: &Expr<Any>) -> Option<Vec<Expr<Any>>> {
    statements(&literal(text).filter(|_| review.is_plan()).map_or_else(|| text.clone(), Expr::new))
}
