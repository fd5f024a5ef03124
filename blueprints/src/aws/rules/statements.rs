//! Reads IAM policy documents.

use terrane::prelude::*;

use crate::baseline::values::members;

/// The statements of a policy document, if synth knows them.
pub fn statements(text: &Expr<Any>) -> Option<Vec<Expr<Any>>> {
    let list = Expr::<Any>::new(Json::decode(&text.cast())).attribute("Statement");
    if list.attribute("Effect").known().is_some() {
        return Some(vec![list]);
    }
    members(&list).filter(|found| found.iter().all(|statement| statement.attribute("Effect").known().is_some()))
}
