//! What the parser gives. Each part has its bytes in the text, where its comments are too.

#![allow(missing_docs, reason = "each is the part of HCL of its name")]

use std::ops::Range;

#[derive(Clone, Default)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    /// The whole block; in JSON, its body.
    pub bytes: Range<usize>,
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Attribute {
    pub name: String,
    /// The first byte of its name; in JSON, of its value.
    pub start: usize,
    pub value: Expression,
}

#[derive(Clone)]
pub struct Expression {
    pub kind: Kind,
    /// In JSON, those of the attribute's whole value.
    pub bytes: Range<usize>,
}

#[derive(Clone)]
pub enum Kind {
    Null,
    Bool(bool),
    /// It is `None` if JSON cannot hold it.
    Number(Option<serde_json::Number>),
    /// A string or heredoc with nothing computed. In JSON, any string.
    Text(String),
    Template(Vec<Part>),
    /// A bare name, such as the `var` of `var.size`.
    Name(String),
    Array(Vec<Expression>),
    /// Keys and values in order. A key may be repeated.
    Object(Vec<(Expression, Expression)>),
    Call(Box<Call>),
    Traversal(Box<Expression>, Box<[Step]>),
    Parenthesis(Box<Expression>),
    Not(Box<Expression>),
    Negative(Box<Expression>),
    /// Operands with binary operators between them, not yet grouped by precedence. If the operators are not all
    /// arithmetic, the result is a bool.
    Operation {
        is_arithmetic: bool,
        operators: Box<[&'static str]>,
        operands: Box<[Expression]>,
    },
    /// The condition and its two results.
    Conditional(Box<[Expression; 3]>),
    /// `parts` are the collection, any key, the value and any condition.
    For {
        is_object: bool,
        /// Whether `...` follows the value.
        is_grouped: bool,
        names: Box<LoopNames>,
        parts: Box<[Expression]>,
    },
}

/// The variables of a `for`.
#[derive(Clone)]
pub struct LoopNames {
    pub key: Option<String>,
    pub value: String,
}

#[derive(Clone)]
pub struct Call {
    /// With any namespace, as in `provider::aws::arn_parse`.
    pub name: String,
    pub arguments: Vec<Expression>,
    /// Whether `...` follows the last argument.
    pub expands: bool,
}

#[derive(Clone)]
pub enum Part {
    Literal(String),
    Interpolation(Expression),
    /// One `%{ … }`, with the expression of an `if` or a `for`.
    Directive(Option<Expression>, Directive),
}

#[derive(Clone)]
pub enum Directive {
    If,
    Else,
    For(LoopNames),
    End,
}

#[derive(Clone)]
pub enum Step {
    /// `.name`, and the byte after it.
    Attribute(String, usize),
    Index(Expression),
    /// `[*]` or `.*`, and how many of the steps after it apply to each member.
    Splat(usize),
}

impl Block {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// If it has `for_each`, the name of its loop's variable, and the collection.
    pub fn repetition(&self) -> Option<(String, &Expression)> {
        let collection = &self.attribute("for_each")?.value;
        let iterator =
            || self.attribute("iterator").and_then(|it| it.value.as_name()).or(self.labels.first().map(String::as_str));
        Some((if self.kind == "dynamic" { iterator()? } else { "each" }.to_owned(), collection))
    }

    /// The attribute `name`, if it is literal text.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.attribute(name)?.value.as_str()?.replace("\r\n", "\n"))
    }
}

impl Expression {
    pub fn as_str(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.kind { Some(text) } else { None }
    }

    pub fn as_name(&self) -> Option<&str> {
        if let Kind::Name(name) = &self.kind { Some(name) } else { None }
    }

    pub fn as_array(&self) -> Option<&[Expression]> {
        if let Kind::Array(members) = &self.kind { Some(members) } else { None }
    }

    pub fn as_object(&self) -> Option<&[(Expression, Expression)]> {
        if let Kind::Object(members) = &self.kind { Some(members) } else { None }
    }

    /// Calls `visit` with each expression that is directly inside this one.
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expression)) {
        match &self.kind {
            Kind::Null | Kind::Bool(_) | Kind::Number(_) | Kind::Text(_) | Kind::Name(_) => {}
            Kind::Template(parts) => parts.iter().filter_map(Part::expression).for_each(visit),
            Kind::Array(members) => members.iter().for_each(visit),
            Kind::Object(members) => members.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
            Kind::Call(call) => call.arguments.iter().for_each(visit),
            Kind::Traversal(start, steps) => {
                visit(start);
                steps
                    .iter()
                    .filter_map(|step| if let Step::Index(key) = step { Some(key) } else { None })
                    .for_each(visit);
            }
            Kind::Parenthesis(inner) | Kind::Not(inner) | Kind::Negative(inner) => visit(inner),
            Kind::Operation { operands: parts, .. } | Kind::For { parts, .. } => parts.iter().for_each(visit),
            Kind::Conditional(parts) => parts.iter().for_each(visit),
        }
    }

    /// The same, to change them.
    pub fn for_each_child_mut(&mut self, visit: &mut dyn FnMut(&mut Expression)) {
        match &mut self.kind {
            Kind::Null | Kind::Bool(_) | Kind::Number(_) | Kind::Text(_) | Kind::Name(_) => {}
            Kind::Template(parts) => {
                for part in parts {
                    if let Part::Interpolation(inner) | Part::Directive(Some(inner), _) = part {
                        visit(inner);
                    }
                }
            }
            Kind::Array(members) => members.iter_mut().for_each(visit),
            Kind::Object(members) => members.iter_mut().flat_map(|(key, value)| [key, value]).for_each(visit),
            Kind::Call(call) => call.arguments.iter_mut().for_each(visit),
            Kind::Traversal(start, steps) => {
                visit(start);
                steps
                    .iter_mut()
                    .filter_map(|step| if let Step::Index(key) = step { Some(key) } else { None })
                    .for_each(visit);
            }
            Kind::Parenthesis(inner) | Kind::Not(inner) | Kind::Negative(inner) => visit(inner),
            Kind::Operation { operands: parts, .. } | Kind::For { parts, .. } => parts.iter_mut().for_each(visit),
            Kind::Conditional(parts) => parts.iter_mut().for_each(visit),
        }
    }

    /// Calls `visit` with the first name and the steps of each reference in this expression, and its first byte.
    pub fn for_each_reference(&self, visit: &mut dyn FnMut(&str, &[Step], usize)) {
        if let Kind::Traversal(start, steps) = &self.kind
            && let Some(name) = start.as_name()
        {
            visit(name, steps, self.bytes.start);
        }
        self.for_each_child(&mut |child| child.for_each_reference(visit));
    }
}

impl Part {
    fn expression(&self) -> Option<&Expression> {
        match self {
            Self::Interpolation(inner) | Self::Directive(Some(inner), _) => Some(inner),
            Self::Literal(_) | Self::Directive(None, _) => None,
        }
    }
}

impl Step {
    pub fn name(&self) -> Option<&str> {
        if let Self::Attribute(name, _) = self { Some(name) } else { None }
    }
}
