//! Where an expression needs parentheses.

use terrane_common::address;

use crate::expr::node::{For, Kind, Node, Style};

/// How tightly an expression binds. An operand that binds less tightly than its place needs gets parentheses.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Binds {
    Conditional,
    Or,
    And,
    Equality,
    Comparison,
    Sum,
    Product,
    Unary,
    /// `a[*].b`, which would take a following step into the splat.
    Splat,
    Term,
}

/// How tightly an operator binds, and how tightly its right operand must.
pub(super) fn binary(operator: &str) -> (Binds, Binds) {
    match operator {
        "||" => (Binds::Or, Binds::And),
        "&&" => (Binds::And, Binds::Equality),
        "==" | "!=" => (Binds::Equality, Binds::Comparison),
        "+" | "-" => (Binds::Sum, Binds::Product),
        "*" | "/" | "%" => (Binds::Product, Binds::Unary),
        _ => (Binds::Comparison, Binds::Sum),
    }
}

pub(super) fn binds(node: &Node) -> Binds {
    match (node, node.kind()) {
        (Node::Int(..0), _) | (_, Some(Kind::Unary(..))) => Binds::Unary,
        (Node::Decimal(digits), _) if digits.starts_with('-') => Binds::Unary,
        (_, Some(Kind::Raw(parts))) if matches!(parts.as_slice(), [Node::Text(path)] if address::is_address(path)) => {
            Binds::Term
        }
        (_, Some(Kind::Select(..) | Kind::Raw(_))) => Binds::Conditional,
        (_, Some(Kind::Binary(operator, ..))) => binary(operator).0,
        (_, Some(Kind::For(For { style: Style::Splat, .. }))) => Binds::Splat,
        _ => Binds::Term,
    }
}
