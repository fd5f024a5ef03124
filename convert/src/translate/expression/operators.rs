//! Operators. Those on settings alone become Rust's own.

use serde_json::Value as Json;
use terrane_hcl::syntax::Expression;

use crate::{
    rust::{
        plain::Plain,
        text,
        types::Type,
        value::{Condition, Form, Place, Value},
    },
    translate::Translator,
};

/// From those that bind least. Those of one level are grouped from the left.
const LEVELS: [&[&str]; 6] = [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

impl Translator<'_> {
    pub(super) fn operation(&mut self, operators: &[&'static str], operands: &[Expression]) -> Value {
        let Some(at) = LEVELS.iter().find_map(|level| operators.iter().rposition(|operator| level.contains(operator)))
        else {
            return self.expression(&operands[0]);
        };
        let left = self.operation(&operators[..at], &operands[..=at]);
        let right = self.operation(&operators[at + 1..], &operands[at + 1..]);
        match operators[at] {
            operator @ ("&&" | "||") => self.logic(operator, &left, &right),
            "==" => self.equality(&left, &right, true),
            "!=" => self.equality(&left, &right, false),
            operator @ ("<" | "<=" | ">" | ">=") => self.comparison(operator, &left, &right),
            operator => {
                let right_code = self.argument(&right, &Type::Number);
                let is_term = !matches!(right.form, Form::Operation(_)) && !right_code.starts_with("if ");
                let right_code = if is_term { right_code } else { format!("({right_code})") };
                operation(
                    format!("{} {operator} {right_code}", self.operand(&left, &Type::Number)),
                    Type::Number,
                    &[&left, &right],
                )
            }
        }
    }

    pub(super) fn not(&mut self, operand: &Expression) -> Value {
        let operand = self.expression(operand);
        match operand.as_condition() {
            Some(condition) => condition.negated().into(),
            None => operation(format!("!{}", self.operand(&operand, &Type::Bool)), Type::Bool, &[&operand]),
        }
    }

    pub(super) fn negative(&mut self, operand: &Expression) -> Value {
        let operand = self.expression(operand);
        operation(format!("-{}", self.operand(&operand, &Type::Number)), Type::Number, &[&operand])
    }

    /// Code before a method of `Expr<wanted>`, for an operand that Terraform converts to that.
    fn method_operand(&mut self, value: &Value, wanted: &Type) -> String {
        self.used_as(value, wanted);
        value.converted(wanted).receiver_as(wanted)
    }

    /// The same, for one of Rust's operators, which would move a variable.
    fn operand(&mut self, value: &Value, wanted: &Type) -> String {
        let lent = if matches!(value.form, Form::Variable(_)) && value.r#type == *wanted { "&" } else { "" };
        format!("{lent}{}", self.method_operand(value, wanted))
    }

    fn method(&mut self, left: &Value, name: &str, right: &Value, operands: &Type) -> Value {
        let code =
            self.method_operand(left, operands) + &text::call(&format!(".{name}"), &[self.argument(right, operands)]);
        Value::computed(code, Type::Bool, [left, right])
    }

    fn logic(&mut self, operator: &'static str, left: &Value, right: &Value) -> Value {
        let plain =
            left.as_condition().zip(right.as_condition()).and_then(|(left, right)| joined(operator, &left, &right));
        plain.map_or_else(
            || self.method(left, if operator == "&&" { "and" } else { "or" }, right, &Type::Bool),
            Value::from,
        )
    }

    fn comparison(&mut self, operator: &'static str, left: &Value, right: &Value) -> Value {
        let name = match operator {
            "<" => "lt",
            "<=" => "le",
            ">" => "gt",
            _ => "ge",
        };
        compared(operator, left, right).map_or_else(|| self.method(left, name, right, &Type::Number), Value::from)
    }

    fn equality(&mut self, left: &Value, right: &Value, is_equal: bool) -> Value {
        if matches!(left.form, Form::Null | Form::Literal(_)) && !matches!(right.form, Form::Null | Form::Literal(_)) {
            return self.equality(right, left, is_equal);
        }
        if right.r#type.is_primitive() {
            self.used_as(left, &right.r#type);
        }
        if let Some(condition) = plain_equality(left, right) {
            return if is_equal { condition } else { condition.negated() }.into();
        }
        if left.r#type == right.r#type && left.r#type.is_primitive() {
            return self.method(left, if is_equal { "eq" } else { "ne" }, right, &left.r#type);
        }
        let code = match right.form {
            Form::Null => left.settled().receiver() + ".is_null()",
            _ => {
                left.with_its_type().receiver_as(&Type::Any)
                    + &text::call(".equals", &[right.with_its_type().accepted_as(&Type::Any)])
            }
        };
        if is_equal {
            Value::computed(code, Type::Bool, [left, right])
        } else {
            operation(format!("!{code}"), Type::Bool, &[left, right])
        }
    }
}

fn operation(code: String, r#type: Type, operands: &[&Value]) -> Value {
    Value { form: Form::Operation(code), ..Value::computed(String::new(), r#type, operands.iter().copied()) }
}

fn binary(left: &str, operator: &'static str, right: &str) -> Condition {
    let opposite = match operator {
        "==" => "!=",
        "<" => ">=",
        "<=" => ">",
        ">" => "<=",
        _ => "<",
    };
    Condition {
        code: format!("{left} {operator} {right}"),
        negation: format!("{left} {opposite} {right}"),
        operator: "==",
        bound: None,
    }
}

fn joined(operator: &'static str, left: &Condition, right: &Condition) -> Option<Condition> {
    // Clippy wants a range for two bounds on one number.
    if let (Some((number, low)), Some((same, high))) = (&left.bound, &right.bound)
        && number == same
    {
        let (low, high) = (low.strip_prefix(">= ").filter(|_| operator == "&&")?, high.strip_prefix('<')?);
        return Some(Condition::of(format!("({low}..{}).contains(&{number})", high.replace(' ', ""))));
    }
    let join = |operator, sides: [Condition; 2]| {
        let side = |side: Condition| match side.operator {
            "&&" | "||" if side.operator != operator => format!("({})", side.code),
            _ => side.code,
        };
        sides.map(side).join(&format!(" {operator} "))
    };
    // Clippy refuses a `!` around one that has a `!` inside, so the negation goes into each side.
    let sides = [left.clone(), right.clone()];
    let negation = join(if operator == "&&" { "||" } else { "&&" }, sides.clone().map(Condition::negated));
    Some(Condition { code: join(operator, sides), negation, operator, bound: None })
}

/// A comparison of plain numbers.
fn compared(operator: &'static str, left: &Value, right: &Value) -> Option<Condition> {
    let number = left.as_place().filter(|place| matches!(place.plain, Plain::Integer | Plain::Length))?;
    if let Some(other) = right.as_place() {
        return (other.plain == number.plain).then(|| binary(&number.copied(), operator, &other.copied()));
    }
    let limit = right.as_literal().filter(|limit| text::is_small(limit))?.as_i64()?;
    if let Some(collection) = number.code.strip_suffix(".len()") {
        let is_empty = Condition::of(format!("{collection}.is_empty()"));
        match (operator, limit) {
            ("==" | "<=", 0) | ("<", 1) => return Some(is_empty),
            (">", 0) | (">=", 1) => return Some(is_empty.negated()),
            _ => {}
        }
    }
    let bound = (operator != "==").then(|| (number.copied(), format!("{operator} {limit}")));
    (number.plain == Plain::Integer || limit > 0)
        .then(|| Condition { bound, ..binary(&number.copied(), operator, &limit.to_string()) })
}

fn plain_equality(left: &Value, right: &Value) -> Option<Condition> {
    if let (Some(condition), Some(Json::Bool(wanted))) = (left.as_condition(), right.as_literal()) {
        return Some(if *wanted { condition } else { condition.negated() });
    }
    let Place { code, plain, .. } = left.as_place()?;
    match (plain, &right.form) {
        (Plain::Option(_), Form::Null) => {
            Some(Condition { negation: format!("{code}.is_some()"), ..Condition::of(format!("{code}.is_none()")) })
        }
        (Plain::String | Plain::Str, Form::Literal(Json::String(text))) if text.is_empty() => {
            Some(Condition::of(format!("{code}.is_empty()")))
        }
        // Terraform normalises other text before it compares.
        (Plain::String | Plain::Str, Form::Literal(Json::String(text))) if text.is_ascii() => {
            Some(binary(code, "==", &text::string(text)))
        }
        (Plain::Option(inner), Form::Literal(Json::String(text))) if **inner == Plain::String && text.is_ascii() => {
            Some(binary(&format!("{code}.as_deref()"), "==", &format!("Some({})", text::string(text))))
        }
        _ => compared("==", left, right),
    }
}
