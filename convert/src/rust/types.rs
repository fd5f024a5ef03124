//! The `T` of an `Expr<T>`, as rustc will infer it.

use std::{fmt, rc::Rc};

use terrane_gen::model::{self, Collection, Leaf};

use super::{
    library::Fields,
    plain::{Plain, Struct},
};

#[derive(Clone, PartialEq)]
pub enum Type {
    /// That of null, and of the members of an empty collection. It takes the type of whatever is beside it.
    Open,
    Any,
    String,
    Number,
    Bool,
    List(Rc<Type>),
    Set(Rc<Type>),
    Map(Rc<Type>),
    Object(Rc<Object>),
}

/// A type that has getters.
pub struct Object {
    pub rust: String,
    pub getters: Getters,
}

pub enum Getters {
    Generated(Fields),
    Derived(Rc<Struct>),
    /// It is the handle of a component. Each field has its Terraform name, its Rust name and its type.
    Fields(Vec<(String, String, Type)>),
    /// It is `Untyped`.
    None,
}

impl Type {
    pub fn list(member: Self) -> Self {
        Self::List(member.into())
    }

    pub fn set(member: Self) -> Self {
        Self::Set(member.into())
    }

    pub fn map(member: Self) -> Self {
        Self::Map(member.into())
    }

    pub fn object(rust: String, getters: Getters) -> Self {
        Self::Object(Object { rust, getters }.into())
    }

    /// The type of the field `name` of `owner`.
    pub fn of_field(owner: &Fields, name: &str, r#type: &model::Type) -> Self {
        let leaf = match r#type.leaf {
            Leaf::String => Self::String,
            Leaf::Number => Self::Number,
            Leaf::Bool => Self::Bool,
            Leaf::Any => Self::Any,
            Leaf::Object(index) => {
                let (rust, fields) = owner.nested(name, index);
                Self::object(rust, Getters::Generated(fields))
            }
        };
        r#type.collections.iter().rev().fold(leaf, |member, collection| match collection {
            Collection::List => Self::list(member),
            Collection::Set => Self::set(member),
            Collection::Map => Self::map(member),
        })
    }

    pub fn of_plain(plain: &Plain) -> Self {
        match plain {
            Plain::String | Plain::Str | Plain::Secret => Self::String,
            Plain::Integer | Plain::Length | Plain::Float => Self::Number,
            Plain::Bool => Self::Bool,
            Plain::Json => Self::Any,
            Plain::Option(inner) => Self::of_plain(inner),
            Plain::Vec(inner) | Plain::Unordered(inner) => Self::list(Self::of_plain(inner)),
            Plain::Set(inner) => Self::set(Self::of_plain(inner)),
            Plain::Map(inner) => Self::map(Self::of_plain(inner)),
            Plain::Struct(own) => Self::object(format!("{}Object", own.name), Getters::Derived(own.clone())),
        }
    }

    /// A type constraint of HCL. Objects and tuples are untyped.
    pub fn of_constraint(constraint: &terrane_hcl::Type) -> Self {
        use terrane_hcl::Type::{Bool, List, Map, Number, Set, String};
        match constraint {
            String => Self::String,
            Number => Self::Number,
            Bool => Self::Bool,
            List(member) => Self::list(Self::of_constraint(member)),
            Set(member) => Self::set(Self::of_constraint(member)),
            Map(member) => Self::map(Self::of_constraint(member)),
            _ => Self::Any,
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    /// The type of its members, if it is a collection.
    pub fn member(&self) -> Option<&Self> {
        if let Self::List(member) | Self::Set(member) | Self::Map(member) = self { Some(member) } else { None }
    }

    /// What is inside all its collections.
    pub fn leaf(&self) -> &Self {
        self.member().map_or(self, Self::leaf)
    }

    /// The type with `Any` in place of what is still open.
    pub fn closed(&self) -> Self {
        match self {
            Self::Open => Self::Any,
            Self::List(member) => Self::list(member.closed()),
            Self::Set(member) => Self::set(member.closed()),
            Self::Map(member) => Self::map(member.closed()),
            _ => self.clone(),
        }
    }

    /// The narrowest type of which both are values.
    pub fn join(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Open, known) | (known, Self::Open) => known.clone(),
            (Self::List(a), Self::List(b)) => Self::list(a.join(b)),
            (Self::Set(a), Self::Set(b)) => Self::set(a.join(b)),
            (Self::Map(a), Self::Map(b)) => Self::map(a.join(b)),
            (Self::Set(member), Self::List(none)) | (Self::List(none), Self::Set(member)) if **none == Self::Open => {
                Self::Set(member.clone())
            }
            _ if self == other => self.clone(),
            _ => Self::Any,
        }
    }

    pub fn join_all<'a>(types: impl IntoIterator<Item = &'a Self>) -> Self {
        types.into_iter().fold(Self::Open, |all, next| all.join(next))
    }

    /// Whether an expression of this type is accepted where one of `wanted` is expected.
    pub fn fits(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (_, Self::Any) => true,
            (Self::List(a), Self::List(b)) | (Self::Set(a), Self::Set(b)) | (Self::Map(a), Self::Map(b)) => a.fits(b),
            _ => self == wanted,
        }
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.rust == other.rust
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Open | Self::Any => f.write_str("Any"),
            Self::String => f.write_str("String"),
            Self::Number => f.write_str("Number"),
            Self::Bool => f.write_str("bool"),
            Self::List(member) => write!(f, "List<{member}>"),
            Self::Set(member) => write!(f, "Set<{member}>"),
            Self::Map(member) => write!(f, "Map<{member}>"),
            Self::Object(object) => f.write_str(&object.rust),
        }
    }
}
