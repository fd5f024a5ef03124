//! What the pattern of a `fileset` may be, if it is put together from variables and locals.
//!
//! A value goes by its last name alone, as the path of a folder does.

use std::collections::HashMap;

use crate::{
    syntax::{Call, Expression, Kind, Part, Step},
    value,
};

/// The functions whose result is one of their arguments, or is made of their members.
pub(crate) const CHOOSING: [&str; 10] =
    ["abspath", "coalesce", "concat", "distinct", "flatten", "lookup", "merge", "tolist", "toset", "try"];
/// The most names that are followed for one pattern. The rest count as unknown.
const MAX_NAMES: usize = 200;
/// The most texts that one pattern may be. With more, it counts as unknown.
const MAX_TEXTS: usize = 1000;

/// A part of some text.
#[derive(Clone)]
pub(crate) enum Piece {
    Text(String),
    /// The last name of a reference.
    Named {
        name: String,
        is_variable: bool,
    },
    Joined(Vec<Piece>),
    /// Any one of these.
    Either(Vec<Piece>),
    Unknown,
}

/// The variables of the loops around an expression, the innermost last, each with its collection.
pub(crate) type Loops = [(String, Piece)];

impl Piece {
    /// What `value` may be. Of a collection, that is what its members may be.
    pub fn of(value: &Expression, loops: &Loops) -> Self {
        let either =
            |all: &mut dyn Iterator<Item = &Expression>| Self::Either(all.map(|it| Self::of(it, loops)).collect());
        let collection =
            |name: Option<&str>| loops.iter().rfind(|(own, _)| Some(&**own) == name).map(|it| it.1.clone());
        match &value.kind {
            Kind::Null => Self::Either(Vec::new()),
            Kind::Text(text) => Self::Text(text.clone()),
            Kind::Name(name) => collection(Some(name)).unwrap_or(Self::Unknown),
            Kind::Traversal(start, steps) => {
                let name = steps.iter().rev().find_map(Step::name);
                let named = |name: &str| Self::Named { name: name.into(), is_variable: start.as_name() == Some("var") };
                let member = collection(start.as_name()).filter(|_| matches!(name, None | Some("key" | "value")));
                member.or(name.map(named)).unwrap_or(Self::Unknown)
            }
            Kind::Template(parts) => {
                let piece = |part: &Part| match part {
                    Part::Literal(text) => Self::Text(text.clone()),
                    Part::Interpolation(inner) => Self::of(inner, loops),
                    Part::Directive(..) => Self::Unknown,
                };
                Self::Joined(parts.iter().map(piece).collect())
            }
            Kind::Parenthesis(inner) => Self::of(inner, loops),
            Kind::Conditional(parts) => either(&mut parts[1..].iter()),
            Kind::Array(members) => either(&mut members.iter()),
            Kind::Object(members) => either(&mut members.iter().map(|it| &it.1).filter(|it| it.as_object().is_none())),
            Kind::Call(call) if CHOOSING.contains(&call.name.as_str()) => either(&mut call.arguments.iter()),
            Kind::Call(call) if call.name == "format" => Self::formatted(call, loops).unwrap_or(Self::Unknown),
            _ => Self::Unknown,
        }
    }

    fn formatted(Call { arguments, .. }: &Call, loops: &Loops) -> Option<Self> {
        let (format, mut pieces) = (value::text(arguments.first()?)?, Vec::new());
        for (index, text) in format.split("%s").enumerate() {
            if text.contains('%') {
                return None;
            } else if index > 0 {
                pieces.push(Self::of(arguments.get(index)?, loops));
            }
            pieces.push(Self::Text(text.to_owned()));
        }
        Some(Self::Joined(pieces))
    }

    /// Each pattern that it may be, with a wildcard for what is unknown. `values` has what each name may be.
    pub fn patterns(&self, values: &HashMap<&str, Vec<&Self>>) -> Vec<String> {
        Expander { values, open: Vec::new(), followed: 0 }.expand(self, true)
    }
}

struct Expander<'a> {
    values: &'a HashMap<&'a str, Vec<&'a Piece>>,
    /// The names that are being followed.
    open: Vec<&'a str>,
    followed: usize,
}

impl<'a> Expander<'a> {
    /// `is_whole` says that `piece` is all of the pattern.
    fn expand(&mut self, piece: &'a Piece, is_whole: bool) -> Vec<String> {
        let unknown = || vec![if is_whole { "**" } else { "*" }.to_owned()];
        let mut all = match piece {
            Piece::Text(text) => vec![text.clone()],
            Piece::Unknown => unknown(),
            Piece::Either(pieces) => pieces.iter().flat_map(|piece| self.expand(piece, is_whole)).collect(),
            Piece::Joined(pieces) => {
                let mut starts = vec![String::new()];
                for piece in pieces {
                    let mut ends = self.expand(piece, is_whole && pieces.len() == 1);
                    ends.extend((ends.is_empty() && pieces.len() > 1).then(String::new));
                    if starts.len() * ends.len() > MAX_TEXTS {
                        return unknown();
                    }
                    starts =
                        starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect();
                }
                starts
            }
            // A module's argument often has the name of the variable that it passes on.
            Piece::Named { name, .. } if self.open.contains(&name.as_str()) => Vec::new(),
            Piece::Named { name, is_variable } => match self.values.get(name.as_str()) {
                // The plan has its value, and is checked too.
                None if *is_variable => Vec::new(),
                Some(values) if self.followed < MAX_NAMES => {
                    self.followed += 1;
                    self.open.push(name);
                    let all = values.iter().flat_map(|piece| self.expand(piece, is_whole)).collect();
                    self.open.pop();
                    all
                }
                _ => unknown(),
            },
        };
        all.sort();
        all.dedup();
        if all.len() > MAX_TEXTS { unknown() } else { all }
    }
}
