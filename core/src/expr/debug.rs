//! `Debug` of an expression: its HCL, without secrets.

use std::fmt;

use terrane_common::address::ID_SEPARATOR;

use super::{
    Expr,
    node::{Node, Target},
    print::{Mode, Names, Printer, attribute_value},
};
use crate::schema::ProviderInfo;

/// Names a block by its ids. Its stack, which may pin another address, is not at hand.
struct ByIds;

/// Shows the expression as HCL. Text that is marked sensitive, or that has the name or form of a credential, is left out.
impl<T> fmt::Debug for Expr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text(&self.0, f.alternate()))
    }
}

fn text(node: &Node, has_lines: bool) -> String {
    let mut printer = Printer::new(Mode::Debug, &ByIds);
    if has_lines {
        return attribute_value(&mut printer, "", node, 0);
    }
    printer.expression(node);
    printer.out
}

impl Names for ByIds {
    fn write_reference(&self, out: &mut String, target: &Target) {
        target.kind.write_address(out, &target.type_name, &target.id.replace('/', ID_SEPARATOR));
    }

    fn provider_name<'a>(&'a self, provider: &'a ProviderInfo) -> &'a str {
        provider.name()
    }
}
