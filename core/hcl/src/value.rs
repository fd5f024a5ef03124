//! The few expressions that can be read without evaluating anything.

use hcl_edit::{
    expr::{Expression, ObjectKey, TraversalOperator},
    template::Element,
};
use serde_json::Value;

/// The value of an expression that is made of literals alone.
pub(crate) fn literal(expression: &Expression) -> Option<Value> {
    Some(match expression {
        Expression::Null(_) => Value::Null,
        Expression::Bool(value) => (**value).into(),
        Expression::Number(number) => number.value().to_string().parse().ok()?,
        Expression::Array(members) => members.iter().map(literal).collect::<Option<_>>()?,
        Expression::Object(members) => {
            members.iter().map(|(name, value)| Some((key(name)?, literal(value.expr())?))).collect::<Option<_>>()?
        }
        Expression::Parenthesis(inner) => literal(inner.inner())?,
        _ => text(expression)?.into(),
    })
}

/// A string or heredoc with nothing interpolated.
pub(crate) fn text(expression: &Expression) -> Option<String> {
    let piece = |element: &Element| element.as_literal().map(|literal| literal.to_string());
    match expression {
        Expression::String(text) => Some(text.to_string()),
        Expression::StringTemplate(template) => template.iter().map(piece).collect(),
        Expression::HeredocTemplate(heredoc) => heredoc.template.iter().map(piece).collect(),
        _ => None,
    }
}

pub(crate) fn key(key: &ObjectKey) -> Option<String> {
    match key {
        ObjectKey::Ident(name) => Some(name.as_str().to_owned()),
        ObjectKey::Expression(expression) => match literal(expression)? {
            Value::String(text) => Some(text),
            other => Some(other.to_string()),
        },
    }
}

/// The member `name` of an object.
pub(crate) fn member<'a>(object: &'a Expression, name: &str) -> Option<&'a Expression> {
    object.as_object()?.iter().find(|(own, _)| key(own).as_deref() == Some(name)).map(|(_, value)| value.expr())
}

/// The names at the start of a reference such as `aws.replica`, which JSON writes as a string.
pub(crate) fn dotted(expression: &Expression) -> Option<String> {
    match expression {
        Expression::Variable(name) => Some(name.as_str().to_owned()),
        Expression::Traversal(traversal) => {
            let names = traversal.operators.iter().map_while(|step| match step.value() {
                TraversalOperator::GetAttr(name) => Some(name.as_str()),
                _ => None,
            });
            Some([traversal.expr.as_variable()?.as_str()].into_iter().chain(names).collect::<Vec<_>>().join("."))
        }
        _ => text(expression),
    }
}
