//! The untyped tree behind every [`Expr`](super::Expr).

use std::{
    panic::Location,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use terrane_common::StackPath;

use crate::schema::{BlockKind, ProviderInfo, flag};

pub(crate) use super::string::Str;

pub(crate) type Name = Str;

/// The deepest that an expression or nested block may be. It bounds every recursion over the tree.
pub(crate) const MAX_DEPTH: u16 = 400;
/// The most terms that one expression may have once shared parts are written out.
pub(crate) const MAX_TERMS: u32 = 5_000_000;

/// What is known of a value without evaluating it. A node has the marks of its children.
pub(crate) mod mark {
    pub const SENSITIVE: u8 = 1;
    /// An object with some sensitive attribute. Reading another of its attributes drops the mark.
    pub const HOLDS_SENSITIVE: u8 = 2;
    pub const EPHEMERAL: u8 = 4;
    /// Something that is not written in the JSON goes into the value, or the user vouches for its text.
    pub const OUTSIDE: u8 = 8;
    /// A provider's function is called, so the stack needs that provider.
    pub const PROVIDER_CALL: u8 = 16;
    /// HCL source text is part of it.
    pub const RAW: u8 = 32;
    /// The user has turned off the provider's rules for it.
    pub const UNCHECKED: u8 = 64;
    pub const SECRET: u8 = SENSITIVE | HOLDS_SENSITIVE;
}

#[derive(Clone)]
pub(crate) enum Node {
    Null,
    /// An attribute that a literal lacks. It reads as null, but is an error to `try` and `can`, as in the engine.
    Absent,
    Bool(bool),
    Int(i64),
    /// Any other number, as decimal text, so that no digit is lost.
    Decimal(Arc<str>),
    Text(Str),
    Branch(Arc<Branch>),
}

pub(crate) struct Branch {
    pub kind: Kind,
    marks: u8,
    depth: u16,
    terms: u32,
}

pub(crate) enum Kind {
    /// A mistake, reported with the place of the block that uses it.
    Invalid(String),
    List(Vec<Node>),
    /// A map with literal keys, or a block's body. Sorted by name.
    Object(Vec<Field>),
    /// A map with computed keys.
    Entries(Vec<(Node, Node)>),
    /// Nested blocks of one type, some of them dynamic.
    Dynamic(Vec<Item>),
    /// At least two parts, with no two literals side by side.
    Template(Vec<Node>),
    /// HCL source text, with expressions between its pieces.
    Raw(Vec<Node>),
    Call(Function, Vec<Node>),
    Attribute(Node, Name),
    Index(Node, Node),
    Unary(&'static str, Node),
    Binary(&'static str, Node, Node),
    Select(Node, Node, Node),
    For(For),
    /// The key or value of an enclosing loop, `count`, `for_each` or condition.
    Bound(Binding, Part, Option<Arc<Target>>),
    Reference(Arc<Target>),
    /// A secret setting, by the name of its variable.
    Secret(Arc<str>),
    /// A value that the user vouches for. Its marks say whether it is no secret, or is not to be checked.
    Public(Node),
}

#[derive(Clone)]
pub(crate) struct Field {
    pub name: Name,
    pub flags: u16,
    pub value: Node,
}

/// One nested block, or one for each member of a collection.
#[derive(Clone)]
pub(crate) struct Item {
    pub key: Option<Node>,
    pub body: Node,
    pub each: Option<(Node, Binding)>,
}

pub(crate) struct For {
    pub over: Node,
    pub binding: Binding,
    pub key: Option<Node>,
    pub value: Node,
    pub condition: Option<Node>,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Plain,
    Grouped,
    Splat,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub provider: Option<&'static ProviderInfo>,
    pub name: &'static str,
}

/// The identity of a loop's variables. Their names come from nesting depth, so it never reaches the output.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Binding(u64);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Key,
    Value,
}

/// Tells the blocks of one stack apart, whatever their addresses become.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct BlockId(pub usize);

/// The block that a reference points at. Its address is looked up when it is written, since an edit may pin another.
pub(crate) struct Target {
    pub stack: StackPath,
    pub block: BlockId,
    pub kind: BlockKind,
    pub type_name: Name,
    /// The ids that lead to the block, joined with `/`.
    pub id: Arc<str>,
    pub location: &'static Location<'static>,
    /// The attributes that hold an argument which was given a sensitive value.
    pub sensitive: Vec<Name>,
    /// The value, if the block is a local and synth can tell.
    pub value: Option<serde_json::Value>,
}

impl For {
    /// The parts that can use the loop's variables.
    pub fn body(&self) -> impl Iterator<Item = &Node> {
        [&self.value].into_iter().chain(&self.key).chain(&self.condition)
    }

    /// The attributes that a splat reads, if that is all its body does.
    pub fn splat_names(&self) -> Option<Vec<&str>> {
        let (mut names, mut node) = (Vec::new(), &self.value);
        loop {
            match node.kind().filter(|_| self.style == Style::Splat)? {
                Kind::Attribute(object, name) => {
                    names.insert(0, name.as_ref());
                    node = object;
                }
                Kind::Bound(binding, Part::Value, _) if *binding == self.binding => return Some(names),
                _ => return None,
            }
        }
    }
}

impl Binding {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    pub fn key(self) -> Node {
        Node::marked(Kind::Bound(self, Part::Key, None), |_| mark::OUTSIDE)
    }

    /// One member of `collection`.
    pub fn value(self, collection: &Node) -> Node {
        let kind = Kind::Bound(self, Part::Value, collection.instance_of().cloned());
        Node::marked(kind, |_| collection.marks() | mark::OUTSIDE)
    }
}

impl Field {
    pub fn new(name: impl Into<Name>, flags: u16, value: Node) -> Self {
        Self { name: name.into(), flags, value }
    }

    pub fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    /// Sorts `fields` by name and keeps the last of each.
    pub fn normalize(fields: &mut Vec<Field>) {
        Self::normalize_with(fields, |_, _| {});
    }

    /// The same, but `check` sees each field that is dropped, and may change the one that replaces it.
    pub fn normalize_with(fields: &mut Vec<Field>, check: fn(&Field, &mut Field)) {
        fields.sort_by(|a, b| a.name.cmp(&*b.name));
        fields.dedup_by(|later, earlier| {
            let same = later.name == earlier.name;
            if same {
                check(earlier, later);
                std::mem::swap(later, earlier);
            }
            same
        });
    }

    pub fn find<'a>(fields: &'a [Field], name: &str) -> Option<&'a Field> {
        // Most bodies are short, and most names that are asked for differ from theirs in length.
        if fields.len() <= 16 {
            return fields.iter().find(|field| field.name == name);
        }
        fields.binary_search_by(|field| (*field.name).cmp(name)).ok().map(|index| &fields[index])
    }
}

impl Kind {
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Node)) {
        match self {
            Self::Invalid(_) | Self::Bound(..) | Self::Reference(_) | Self::Secret(_) => {}
            Self::List(nodes) | Self::Template(nodes) | Self::Raw(nodes) | Self::Call(_, nodes) => {
                nodes.iter().for_each(visit);
            }
            Self::Object(fields) => fields.iter().for_each(|field| visit(&field.value)),
            Self::Entries(entries) => entries.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
            Self::Dynamic(items) => {
                for item in items {
                    item.each.iter().map(|(over, _)| over).chain(&item.key).chain([&item.body]).for_each(&mut *visit);
                }
            }
            Self::Attribute(node, _) | Self::Unary(_, node) | Self::Public(node) => visit(node),
            Self::Index(a, b) | Self::Binary(_, a, b) => [a, b].into_iter().for_each(visit),
            Self::Select(a, b, c) => [a, b, c].into_iter().for_each(visit),
            Self::For(each) => {
                [&each.over, &each.value].into_iter().chain(&each.key).chain(&each.condition).for_each(visit)
            }
        }
    }
}

impl Node {
    pub fn new(kind: Kind) -> Self {
        Self::marked(kind, |marks| marks)
    }

    /// A node whose marks are `adjust` of its children's.
    pub fn marked(kind: Kind, adjust: impl FnOnce(u8) -> u8) -> Self {
        let mut branch = Branch::measure(kind);
        branch.marks = adjust(branch.marks);
        Self::Branch(Arc::new(branch))
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Kind::Invalid(message.into()))
    }

    pub fn text(text: &str) -> Self {
        Self::Text(Str::copy_of(text))
    }

    pub fn list(items: Vec<Node>) -> Self {
        Self::new(Kind::List(items))
    }

    pub fn object(mut fields: Vec<Field>) -> Self {
        Field::normalize(&mut fields);
        Self::new(Kind::Object(fields))
    }

    pub fn map(entries: Vec<(Node, Node)>) -> Self {
        if entries.iter().any(|(key, _)| key.as_text().is_none()) {
            return Self::new(Kind::Entries(entries));
        }
        let mut fields = Vec::with_capacity(entries.len());
        for (key, value) in entries {
            if let Self::Text(name) = key {
                fields.push(Field::new(name, 0, value));
            }
        }
        Self::object(fields)
    }

    pub fn call(name: &'static str, arguments: Vec<Node>) -> Self {
        Self::new(Kind::Call(Function { provider: None, name }, arguments))
    }

    pub fn raw(parts: Vec<Node>) -> Self {
        Self::marked(Kind::Raw(parts), |marks| marks | mark::OUTSIDE | mark::RAW)
    }

    /// A list as a set. Literal strings are sorted, so that the order of a Rust `HashSet` does not reach the output.
    pub fn set(mut items: Vec<Node>) -> Self {
        if items.iter().all(|item| item.as_text().is_some()) {
            items.sort_by(|a, b| a.as_text().cmp(&b.as_text()));
        }
        Self::call("toset", vec![Self::list(items)])
    }

    pub fn template(parts: Vec<Node>) -> Self {
        let mut merged = Vec::with_capacity(parts.len());
        for part in &parts {
            let pieces = match part.kind() {
                Some(Kind::Template(pieces)) => pieces.as_slice(),
                _ => std::slice::from_ref(part),
            };
            for piece in pieces.iter().filter(|piece| piece.as_text() != Some("")) {
                merged.push(piece.clone());
            }
        }
        if merged.windows(2).any(|pair| pair[0].as_text().is_some() && pair[1].as_text().is_some()) {
            let joined = |run: &[Node]| match run {
                [only] => only.clone(),
                _ => Self::text(&String::from_iter(run.iter().filter_map(Self::as_text))),
            };
            merged = merged.chunk_by(|a, b| a.as_text().is_some() && b.as_text().is_some()).map(joined).collect();
        }
        match merged.as_slice() {
            [] => Self::Text("".into()),
            [only @ Self::Text(_)] => only.clone(),
            // A lone interpolation would keep its own type.
            [_] => Self::call("tostring", merged),
            _ => Self::new(Kind::Template(merged)),
        }
    }

    pub fn from_json(value: &serde_json::Value) -> Self {
        Self::from_json_within(value, MAX_DEPTH)
    }

    fn from_json_within(value: &serde_json::Value, depth: u16) -> Self {
        use serde_json::Value;
        let child = |value| Self::from_json_within(value, depth - 1);
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => {
                number.as_i64().map_or_else(|| Self::Decimal(number.to_string().into()), Self::Int)
            }
            Value::String(text) => Self::text(text),
            _ if depth == 0 => Self::new(Kind::too_deep()),
            Value::Array(items) => Self::list(items.iter().map(child).collect()),
            Value::Object(fields) => Self::object(
                fields.iter().map(|(name, value)| Field::new(Str::copy_of(name), 0, child(value))).collect(),
            ),
        }
    }

    /// The attribute `name`. `flags` are the schema's for it, or `None` where there is no schema.
    pub fn attribute(&self, name: Name, flags: Option<u16>) -> Self {
        if let Some(value) = self.literal_attribute(&name, flags) {
            return value;
        }
        let given_secret = self.instance_of().is_some_and(|target| target.sensitive.contains(&name));
        Self::marked(Kind::Attribute(self.clone(), name), |marks| match flags {
            _ if given_secret || flags.is_some_and(|flags| flags & flag::SENSITIVE != 0) => {
                (marks & !mark::HOLDS_SENSITIVE) | mark::SENSITIVE
            }
            Some(flags) if flags & flag::HOLDS_SENSITIVE != 0 => marks | mark::HOLDS_SENSITIVE,
            Some(_) => marks & !mark::HOLDS_SENSITIVE,
            None => marks,
        })
    }

    /// Like [`attribute`](Self::attribute). It copies `name` only if the result must keep it.
    pub fn attribute_named(&self, name: &str, flags: Option<u16>) -> Self {
        self.literal_attribute(name, flags).unwrap_or_else(|| self.attribute(Str::copy_of(name), flags))
    }

    fn literal_attribute(&self, name: &str, flags: Option<u16>) -> Option<Self> {
        let unset = if flags.is_some() { Self::Null } else { Self::Absent };
        match self.kind() {
            Some(Kind::Object(fields)) => Some(Field::find(fields, name).map_or(unset, |field| field.value.clone())),
            _ => self.is_null().then_some(unset),
        }
    }

    /// The block, if this is a reference to it or to one of its instances.
    pub fn instance_of(&self) -> Option<&Arc<Target>> {
        match self.kind()? {
            Kind::Reference(target) | Kind::Bound(_, _, Some(target)) => Some(target),
            Kind::Index(node, _) => node.instance_of(),
            _ => None,
        }
    }

    /// Whether `test` holds for this node or any beneath it.
    pub fn contains(&self, test: &dyn Fn(&Kind) -> bool) -> bool {
        let Some(kind) = self.kind() else { return false };
        let mut found = test(kind);
        kind.for_each_child(&mut |child| found = found || child.contains(test));
        found
    }

    /// Visits this and every part of it, leaving out those that have none of `marks`. `u8::MAX` leaves out nothing.
    pub fn for_each_node(&self, marks: u8, visit: &mut dyn FnMut(&Kind)) {
        if let Some(kind) = self.kind().filter(|_| marks == u8::MAX || self.has(marks)) {
            visit(kind);
            kind.for_each_child(&mut |child| child.for_each_node(marks, visit));
        }
    }

    pub fn kind(&self) -> Option<&Kind> {
        match self {
            Self::Branch(branch) => Some(&branch.kind),
            _ => None,
        }
    }

    pub fn marks(&self) -> u8 {
        match self {
            Self::Branch(branch) => branch.marks,
            _ => 0,
        }
    }

    /// How many terms it has once shared parts are written out.
    pub fn terms(&self) -> u32 {
        match self {
            Self::Branch(branch) => branch.terms,
            _ => 1,
        }
    }

    pub fn has(&self, mark: u8) -> bool {
        self.marks() & mark != 0
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null | Self::Absent)
    }
}

impl Kind {
    fn too_deep() -> Self {
        Self::Invalid(format!("an expression is nested more than {MAX_DEPTH} deep; keep a part of it in a `Local`"))
    }
}

impl Branch {
    fn measure(kind: Kind) -> Self {
        let (mut marks, mut depth, mut terms) = (0, 0, 1_u32);
        kind.for_each_child(&mut |child| match child {
            Node::Branch(child) => {
                marks |= child.marks;
                depth = depth.max(child.depth);
                terms = terms.saturating_add(child.terms);
            }
            _ => terms = terms.saturating_add(1),
        });
        if let Kind::For(each) = &kind {
            // What the members hold matters only where the loop's body reads it.
            marks = each.body().fold(each.over.marks() & !mark::HOLDS_SENSITIVE, |marks, node| marks | node.marks());
        }
        let refused = |kind| Self { kind, marks, depth: 0, terms: 1 };
        if depth >= MAX_DEPTH {
            return refused(Kind::too_deep());
        }
        if terms > MAX_TERMS {
            let message = format!("an expression has more than {MAX_TERMS} terms; keep a repeated part in a `Local`");
            return refused(Kind::Invalid(message));
        }
        Self { kind, marks, depth: depth + 1, terms }
    }
}
