//! The Rust for a value, in each kind of place that it can go.
//!
//! Only [`Value::argument`] and [`Value::converted`] change what Terraform computes, and only as it would itself. The
//! others cast, which the engine never sees.

use serde_json::Value as Json;

use super::{
    plain::Plain,
    text,
    types::{Getters, Type},
    value::{Form, Member, Place, Value},
};

impl Value {
    /// Code for a parameter that Terraform converts to `wanted`.
    pub fn argument(&self, wanted: &Type) -> String {
        let value = self.converted(wanted);
        value.accepted_as(&match (&value.r#type, wanted) {
            (Type::List(own), Type::Set(member)) if own.fits(member) || value.is_collection() => {
                Type::List(member.clone())
            }
            (Type::Set(own), Type::List(member)) if own.fits(member) => Type::Set(member.clone()),
            _ => wanted.clone(),
        })
    }

    /// The value with its strings, numbers and booleans converted as `wanted` asks.
    pub fn converted(&self, wanted: &Type) -> Self {
        let members = |members: &[Member], wanted| {
            let member = |member: &Member| Member { value: member.value.converted(wanted), ..member.clone() };
            members.iter().map(member).collect()
        };
        let (plain, function) = match (&self.form, wanted) {
            (Form::List(all), Type::List(member) | Type::Set(member)) => return Self::list(members(all, member)),
            (Form::Object(all), Type::Map(member)) => return Self::object(members(all, member)),
            (Form::Choice(parts), _) => {
                return Self::choice(parts[0].clone(), parts[1].converted(wanted), parts[2].converted(wanted));
            }
            _ if !self.r#type.is_primitive() || self.r#type == *wanted => return self.clone(),
            (_, Type::String) => (Plain::String, "func::tostring"),
            (_, Type::Number) => (Plain::Integer, "func::tonumber"),
            (_, Type::Bool) => (Plain::Bool, "func::tobool"),
            _ => return self.clone(),
        };
        match self.as_literal().and_then(|literal| plain.convert(literal)) {
            Some(literal) => Self::literal(literal),
            None => Self::computed(text::call(function, &[self.typed()]), wanted.clone(), [self]),
        }
    }

    /// The value for a place where Terraform tells a list from a tuple, a map from an object, and one type's null from
    /// another's. A setting is written as a literal, which has no such type.
    pub fn with_its_type(&self) -> Self {
        let members = |all: &[Member]| {
            all.iter().map(|member| Member { value: member.value.with_its_null(), ..member.clone() }).collect()
        };
        match &self.form {
            Form::List(all) => Self::list(members(all)).with_type_of(self),
            Form::Object(all) => Self::object(members(all)).with_type_of(self),
            _ if self.is_flat_setting() => {
                Self::computed(text::call("func::typed", &[self.typed()]), self.r#type.clone(), [self])
            }
            _ if let Some(constraint) = &self.origin.constraint => {
                let code = text::call("stack.with_type", &[text::string(constraint), self.typed()]);
                let mut exact = Self::computed(code, self.r#type.clone(), [self]);
                exact.origin.is_reference = true;
                exact
            }
            _ => self.clone(),
        }
    }

    /// Whether it is declared as a collection of strings, numbers or booleans, and is never null.
    pub fn is_flat_setting(&self) -> bool {
        let plain = self.as_place().filter(|_| self.origin.is_declared).map(|place| &place.plain);
        matches!(plain, Some(Plain::Vec(member) | Plain::Set(member) | Plain::Map(member)) if member.is_primitive())
    }

    fn with_type_of(self, other: &Self) -> Self {
        Self { r#type: other.r#type.clone(), ..self }
    }

    /// The same for a member, whose null is stored too.
    fn with_its_null(&self) -> Self {
        let may_be_null = match &self.form {
            Form::Plain(place) => {
                matches!(place.plain, Plain::Option(_)) && (self.origin.is_declared || self.origin.setting.is_none())
            }
            Form::Choice(parts) => parts[1..].iter().any(Self::is_empty) && parts[0].as_condition().is_some(),
            _ => self.origin.is_optional,
        };
        match may_be_null && self.r#type.is_primitive() {
            true => {
                let function = format!("func::to{}", self.r#type.to_string().to_lowercase());
                Self::computed(text::call(&function, &[self.typed()]), self.r#type.clone(), [self])
            }
            false => self.with_its_type(),
        }
    }

    /// Code that is `IntoExpr<wanted>`.
    pub fn accepted_as(&self, wanted: &Type) -> String {
        match (&self.form, wanted) {
            (Form::Null, _) => "Null".to_owned(),
            (Form::List(members), Type::Any) if array(members).is_none() => self.json_macro(),
            (Form::Object(_), Type::Any) => self.json_macro(),
            (_, Type::Any) => self.typed(),
            (Form::List(none), Type::List(_)) | (Form::Object(none), Type::Map(_)) if none.is_empty() => {
                "Empty".to_owned()
            }
            (Form::Encoded(document), Type::String) => document.json_macro(),
            (Form::Plain(place), _) if !is_accepted_directly(&place.plain) => self.receiver_as(wanted),
            (Form::Expr(_) | Form::Variable(_), _) if self.r#type.fits(wanted) => self.typed(),
            _ => self.typed_as(wanted),
        }
    }

    /// Code that is a `Value` of its own type.
    pub fn typed(&self) -> String {
        self.typed_as(&self.r#type.closed())
    }

    /// Code that is a `Value` of the type `wanted`.
    pub fn typed_as(&self, wanted: &Type) -> String {
        let is_same = self.r#type == *wanted;
        match (&self.form, wanted) {
            (Form::Literal(literal), _) if is_same => text::scalar(literal),
            (Form::List(members), Type::List(member)) if self.r#type == *wanted && member.is_primitive() => {
                array(members).unwrap_or_else(|| self.expr_as(wanted))
            }
            (Form::List(_) | Form::Object(_), Type::Any) => self.json_macro(),
            (Form::Variable(name) | Form::Handle(name), _) if is_same => format!("&{name}"),
            (Form::Plain(place), _) if is_same && place.plain.is_copy() => place.code.clone(),
            (Form::Plain(place), _) if is_same => place.borrowed(),
            (Form::Condition(condition), _) if is_same => condition.code.clone(),
            (Form::Choice(_), _) if is_same => self
                .plain_choice()
                .map(|(code, _)| code)
                .or_else(|| self.option())
                .unwrap_or_else(|| self.expr_as(wanted)),
            _ => self.expr_as(wanted),
        }
    }

    /// Code that is a `Value`, and that borrows no parameter of a closure.
    pub fn returned(&self) -> String {
        match &self.form {
            Form::Variable(_) | Form::Choice(_) if self.plain_choice().is_none() => self.expr(),
            _ => self.typed(),
        }
    }

    /// The value with the type that its code is best given. A literal of mixed types becomes a document.
    pub fn settled(&self) -> Self {
        match self.is_collection() && !self.is_empty() && matches!(self.r#type.leaf(), Type::Any | Type::Open) {
            true => Self { r#type: Type::Any, ..self.clone() },
            false => self.clone(),
        }
    }

    /// Code that makes an `Expr<wanted>` of a variable's value. Terraform converts that between a list and a set.
    pub fn input(&self, wanted: &Type) -> String {
        match (&self.r#type, wanted) {
            _ if matches!(self.form, Form::Null) => self.expr_as(wanted),
            (Type::List(_), Type::Set(_)) | (Type::Set(_), Type::List(_)) => {
                format!("Expr::<{wanted}>::new({})", self.argument(wanted))
            }
            (_, Type::Set(member)) if self.r#type != *wanted => {
                text::call("func::toset", &[self.typed_as(&Type::List(member.clone()))])
            }
            _ => self.expr_as(wanted),
        }
    }

    pub fn expr(&self) -> String {
        self.expr_as(&self.r#type.closed())
    }

    /// Code that makes an `Expr<wanted>`.
    pub fn expr_as(&self, wanted: &Type) -> String {
        let is_same = self.r#type == *wanted;
        match (&self.form, wanted) {
            (Form::Null, _) => format!("Expr::<{wanted}>::new(Null)"),
            (Form::List(members), Type::List(member)) => collection("list_expr![", members, member, "]"),
            (Form::Object(members), Type::Map(member)) => collection("map_expr! {", members, member, "}"),
            (Form::List(none), Type::Set(_)) if none.is_empty() => format!("Expr::<{wanted}>::new(Empty)"),
            (Form::List(_) | Form::Object(_), _) => cast(format!("Expr::<Any>::new({})", self.json_macro()), wanted),
            (Form::Choice(parts), _) => self.choice_as(parts, wanted),
            (Form::Variable(name), _) if is_same => format!("{name}.clone()"),
            (Form::Expr(code) | Form::Operation(code), _) if is_same => code.clone(),
            (Form::Encoded(document), _) if is_same => document.json_macro() + ".encode()",
            (Form::Plain(place), _) if is_same && self.r#type != Type::Number && place.plain != Plain::Str => {
                format!("Expr::from({})", if place.plain == Plain::Bool { place.copied() } else { place.borrowed() })
            }
            (Form::Handle(name), _) if is_same => format!("Expr::from(&{name})"),
            (Form::Literal(_) | Form::Plain(_) | Form::Condition(_) | Form::Handle(_), _)
                if is_same || *wanted == Type::Any =>
            {
                format!("Expr::<{wanted}>::new({})", self.typed())
            }
            _ if self.r#type == Type::Any => cast(self.receiver(), wanted),
            _ => cast(self.receiver_as(&self.r#type.closed()) + ".untyped()", wanted),
        }
    }

    pub fn receiver(&self) -> String {
        self.receiver_as(&self.r#type.closed())
    }

    /// Code before a method of `Expr<wanted>`.
    pub fn receiver_as(&self, wanted: &Type) -> String {
        match &self.form {
            Form::Variable(name) if self.r#type == *wanted => name.clone(),
            Form::Operation(code) if self.r#type == *wanted => format!("({code})"),
            _ => parenthesized_if(self.expr_as(wanted)),
        }
    }

    /// Its place in a `json_expr!` or a `format_expr!`, which borrow what they are given.
    pub fn borrowed_by_macro(&self) -> String {
        match &self.form {
            Form::Variable(code) | Form::Handle(code) | Form::Plain(Place { code, .. }) => code.clone(),
            _ => self.typed(),
        }
    }

    /// The code and type of an `if` on plain values of one type.
    pub fn plain_choice(&self) -> Option<(String, Plain)> {
        let Form::Choice(parts) = &self.form else { return None };
        let condition = parts[0].as_condition()?;
        let [(then, first), (otherwise, second)] = [parts[1].plain_result()?, parts[2].plain_result()?];
        let is_count = |value: &Self| value.as_literal().is_some_and(Json::is_u64);
        let plain = match (first, second) {
            (first, second) if first == second => first,
            (Plain::Length, _) if is_count(&parts[2]) => Plain::Length,
            (_, Plain::Length) if is_count(&parts[1]) => Plain::Length,
            _ => return None,
        };
        let code = match (&*then, &*otherwise) {
            ("true", "false") => condition.code,
            ("false", "true") => condition.negation,
            _ => if_else(&condition.code, &then, &otherwise),
        };
        Some((code, plain))
    }

    fn plain_result(&self) -> Option<(String, Plain)> {
        match &self.form {
            Form::Literal(literal) => {
                let plain = match literal {
                    Json::String(_) => Plain::Str,
                    Json::Bool(_) => Plain::Bool,
                    _ => text::is_small(literal).then_some(Plain::Integer)?,
                };
                Some((text::scalar(literal), plain))
            }
            Form::Plain(Place { code, plain: Plain::String, .. }) => Some((format!("{code}.as_str()"), Plain::Str)),
            Form::Plain(place) if place.plain.is_primitive() => Some((place.copied(), place.plain.clone())),
            Form::Condition(condition) => Some((condition.code.clone(), Plain::Bool)),
            _ => self.plain_choice(),
        }
    }

    /// A choice between a string, number or boolean and null, as an `Option`.
    fn option(&self) -> Option<String> {
        let Form::Choice(parts) = &self.form else { return None };
        let (condition, value) = match (parts[0].as_condition()?, &parts[1], &parts[2]) {
            (condition, value, Self { form: Form::Null, .. }) => (condition, value),
            (condition, Self { form: Form::Null, .. }, value) => (condition.negated(), value),
            _ => return None,
        };
        let code = || text::call(&format!("{}.then_some", condition.receiver()), &[value.typed()]);
        value.r#type.is_primitive().then(code)
    }

    fn choice_as(&self, [condition, then, otherwise]: &[Self; 3], wanted: &Type) -> String {
        if self.r#type == *wanted
            && let Some(code) = self.plain_choice().map(|(code, _)| code).or_else(|| self.option())
        {
            return format!("Expr::<{wanted}>::new({code})");
        }
        // Terraform gives both results one type, which an `if` does not. A generated getter does not fail on null.
        let is_exact = match self.r#type.leaf() {
            Type::Object(object) => matches!(object.getters, Getters::Derived(_)),
            leaf => *leaf != Type::Any || then.is_empty() || otherwise.is_empty(),
        };
        match condition.as_condition().filter(|_| is_exact) {
            Some(condition) => if_else(&condition.code, &then.expr_as(wanted), &otherwise.expr_as(wanted)),
            None => {
                let select = condition.converted(&Type::Bool).receiver_as(&Type::Bool) + ".select";
                // Rust would not yet know the type of a bare number when a method is called on the result.
                let is_bare = *wanted == Type::Number && matches!(then.form, Form::Literal(_) | Form::Choice(_));
                let then = if is_bare { then.expr_as(wanted) } else { then.typed_as(wanted) };
                text::call(&select, &[then, otherwise.accepted_as(wanted)])
            }
        }
    }

    fn is_collection(&self) -> bool {
        matches!(self.form, Form::List(_) | Form::Object(_))
    }

    fn json_macro(&self) -> String {
        format!("json_expr!({})", self.json())
    }

    fn json(&self) -> String {
        let member = |member: &Member| {
            let key = member.key.as_ref().map(|key| key.converted(&Type::String).key_in_document() + ": ");
            text::comments(&member.comments) + &key.unwrap_or_default() + &member.value.json()
        };
        match &self.form {
            Form::Null => "null".to_owned(),
            Form::List(members) => text::sequence("[", &Vec::from_iter(members.iter().map(member)), "]"),
            Form::Object(members) => text::sequence("{", &Vec::from_iter(members.iter().map(member)), "}"),
            _ => self.settled().borrowed_by_macro(),
        }
    }

    fn key_in_document(&self) -> String {
        if self.r#type == Type::String { self.borrowed_by_macro() } else { self.expr_as(&Type::String) }
    }
}

/// A Rust array, if the members have one Rust type.
fn array(members: &[Member]) -> Option<String> {
    let first = &members.first()?.value;
    let is_like_first = |Member { value, .. }: &Member| {
        value.r#type == first.r#type
            && match (&value.form, &first.form) {
                (Form::Literal(literal), Form::Literal(_)) => !literal.is_number() || text::is_small(literal),
                (Form::Expr(_), Form::Expr(_)) => value.r#type.is_primitive(),
                _ => false,
            }
    };
    let member = |member: &Member| text::comments(&member.comments) + &member.value.typed();
    members.iter().all(is_like_first).then(|| text::sequence("[", &Vec::from_iter(members.iter().map(member)), "]"))
}

/// A `list_expr!` or `map_expr!` whose members have the type `wanted`.
fn collection(open: &str, members: &[Member], wanted: &Type, close: &str) -> String {
    // The first member gives the type, unless it is stated. That of a bare number is inferred too late for a method call.
    let is_stated = members.first().is_none_or(|first| first.value.r#type != *wanted || *wanted == Type::Any);
    let member = |(index, member): (usize, &Member)| {
        let key = member.key.as_ref().map(|key| key.argument(&Type::String) + ": ").unwrap_or_default();
        let value = if index == 0 && !is_stated { member.value.typed() } else { member.value.accepted_as(wanted) };
        text::comments(&member.comments) + &key + &value
    };
    let space = if open.ends_with('{') { " " } else { "" };
    let open = if is_stated { format!("{open}{space}{wanted};") } else { open.to_owned() };
    text::sequence(&open, &Vec::from_iter(members.iter().enumerate().map(member)), close)
}

/// Whether setters take a reference to the type as it is.
fn is_accepted_directly(plain: &Plain) -> bool {
    match plain.required() {
        Plain::Vec(member) | Plain::Unordered(member) | Plain::Set(member) | Plain::Map(member) => {
            member.is_primitive()
        }
        _ => true,
    }
}

fn cast(untyped: String, wanted: &Type) -> String {
    if *wanted == Type::Any { untyped } else { format!("{untyped}.cast::<{wanted}>()") }
}

fn parenthesized_if(code: String) -> String {
    if code.starts_with("if ") || code.starts_with("map_expr!") { format!("({code})") } else { code }
}

fn if_else(condition: &str, then: &str, otherwise: &str) -> String {
    let block = |code: &str| match code.contains('\n') {
        true => format!("{{\n{}\n}}", text::indented(code)),
        false => format!("{{ {code} }}"),
    };
    let otherwise = if otherwise.starts_with("if ") { otherwise.to_owned() } else { block(otherwise) };
    format!("if {condition} {} else {otherwise}", block(then))
}
