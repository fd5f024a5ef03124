//! The one body behind every generated builder.

use std::borrow::Cow;

use crate::{
    Any, Expr, IntoExpr, Repeat,
    expr::node::{Field, Item, Kind, Name, Node},
    func,
    schema::flag,
};

/// Arguments and nested blocks in the order they were set.
#[derive(Clone, Default)]
pub struct Body {
    fields: Vec<Field>,
    groups: Vec<Group>,
}

/// The members of one nested block type, or of one list that grows call by call.
#[derive(Clone)]
struct Group {
    name: Name,
    flags: u16,
    items: Vec<Item>,
    /// Whether it is null if it has no member.
    is_optional: bool,
}

impl Body {
    /// An empty body.
    pub fn new() -> Self {
        Self::default()
    }

    /// The body of an object type, of which Terraform wants every attribute, if only as null.
    pub fn padded(names: &[&'static str]) -> Self {
        Self { fields: names.iter().map(|name| Field::new(*name, 0, Node::Null)).collect(), groups: Vec::new() }
    }

    /// Sets an argument.
    pub fn set<T>(self, name: &'static str, flags: u16, value: impl IntoExpr<T>) -> Self {
        self.with(name.into(), flags, value.into_expr().0)
    }

    /// Adds a nested block or object.
    pub fn nest(mut self, name: &'static str, flags: u16, key: Option<Expr<String>>, body: Body) -> Self {
        self.items(name.into(), flags).push(Item { key: key.map(|key| key.0), body: body.seal(), each: None });
        self
    }

    /// Adds a nested block or object for each of `items`.
    pub fn repeat<C: Repeat>(
        mut self,
        name: impl Into<Cow<'static, str>>,
        flags: u16,
        items: C,
        mut make: impl FnMut(C::Item) -> (Option<Expr<String>>, Body),
    ) -> Self {
        let made = self.items(name.into().into(), flags);
        items.repeat(&mut |item, each| {
            let (key, body) = make(item);
            made.push(Item { key: key.map(|key| key.0), body: body.seal(), each: each.map(|each| (each.0, each.1)) });
        });
        self
    }

    /// The body as an object.
    pub fn into_object<T>(self) -> Expr<T> {
        Expr::of(self.seal())
    }

    pub(crate) fn with(mut self, name: Name, flags: u16, value: Node) -> Self {
        self.put(name, flags, value);
        self
    }

    pub(crate) fn put(&mut self, name: impl Into<Name>, flags: u16, value: Node) {
        let value = if flags & flag::SEQUENCE == 0 { value } else { value.for_sequence(flags & flag::SET != 0) };
        self.fields.push(Field::new(name, flags, value));
    }

    /// Adds a member to the list, or a block of the type, `name`.
    pub(crate) fn push(&mut self, name: impl Into<Name>, flags: u16, member: Node) {
        self.items(name.into(), flags).push(Item { key: None, body: member, each: None });
    }

    /// Adds a block of type `name` that holds a condition and its message.
    pub(crate) fn assert(&mut self, name: &'static str, condition: Expr<bool>, message: Expr<String>) {
        let fields =
            vec![Field::new("condition", 0, with_reference(condition.0)), Field::new("error_message", 0, message.0)];
        self.push(name, flag::BLOCK | flag::TRANSIENT, Node::object(fields));
    }

    pub(crate) fn unset_if_empty(mut self, name: &str) -> Self {
        match self.groups.iter_mut().find(|group| group.name == name) {
            Some(group) => group.is_optional = group.flags & flag::BLOCK == 0,
            None => self.put(name.to_owned(), 0, Node::invalid(format!("`unset_if_empty` must follow `{name}_each`"))),
        }
        self
    }

    /// Takes over what `other` sets. Its lists are added to these.
    pub(crate) fn extend(&mut self, other: Body) {
        self.fields.extend(other.fields);
        for group in other.groups {
            self.items(group.name, group.flags).extend(group.items);
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Node> {
        self.fields.iter().rfind(|field| field.name == name).map(|field| &field.value)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field.name == name) || self.groups.iter().any(|group| group.name == name)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.fields.is_empty() && self.groups.is_empty()
    }

    pub(crate) fn into_fields(mut self) -> Vec<Field> {
        self.fields.extend(self.groups.into_iter().map(Group::seal));
        Field::normalize_with(&mut self.fields, refuse_lost_members);
        self.fields
    }

    pub(crate) fn seal(self) -> Node {
        Node::new(Kind::Object(self.into_fields()))
    }

    fn items(&mut self, name: Name, flags: u16) -> &mut Vec<Item> {
        let index = self.groups.iter().position(|group| group.name == name).unwrap_or_else(|| {
            self.groups.push(Group { name, flags, items: Vec::new(), is_optional: false });
            self.groups.len() - 1
        });
        &mut self.groups[index].items
    }
}

impl std::fmt::Debug for Body {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.clone().into_object::<Any>().fmt(f)
    }
}

impl Group {
    fn seal(self) -> Field {
        let Self { name, flags, mut items, is_optional } = self;
        let loops = items.iter().map(|item| Some(func::length(Expr::<Any>::of(item.each.as_ref()?.0.clone()))));
        let lengths = is_optional.then(|| loops.collect::<Option<Vec<_>>>()).flatten();
        let has_members =
            lengths.map(|all| all.into_iter().reduce(|sum, next| sum + next).map_or(false.into(), |sum| sum.gt(0)));
        let is = |flag| flags & flag != 0;
        let fixed = items.iter().filter(|item| item.each.is_none()).count();
        let value = if fixed > 1 && is(flag::SINGLE | flag::AT_MOST_ONE) {
            Node::invalid(format!(
                "`{name}` is given {fixed} times, but the provider allows one; join them in one call"
            ))
        } else if fixed < items.len() {
            let dynamic = Node::new(Kind::Dynamic(items));
            if is(flag::SINGLE) { Node::call("one", vec![dynamic]) } else { dynamic }
        } else if is(flag::SINGLE) {
            items.pop().map_or(Node::Null, |item| item.body)
        } else if is(flag::MAP) {
            let mut keys: Vec<_> = items.iter().filter_map(|item| item.key.as_ref()?.as_text()).collect();
            keys.sort();
            match keys.windows(2).find(|pair| pair[0] == pair[1]) {
                Some(pair) => Node::invalid(format!("`{name}` has the key `{}` twice; join the two calls", pair[0])),
                None => Node::map(items.into_iter().map(|item| (item.key.unwrap_or(Node::Null), item.body)).collect()),
            }
        } else {
            Node::list(items.into_iter().map(|item| item.body).collect())
        };
        let value = match has_members.map(|has: Expr<bool>| (has.known(), has)) {
            Some((Some(known), _)) if known == false => Node::Null,
            Some((None, has)) => Node::new(Kind::Select(has.0, value, Node::Null)),
            _ => value,
        };
        Field::new(name, flags, value)
    }
}

/// The engines refuse a condition that refers to nothing, as one on settings alone does.
fn with_reference(condition: Node) -> Node {
    let has = |test: fn(&Kind) -> bool| condition.contains(&test);
    let is_in_loop = has(|kind| matches!(kind, Kind::For(_)));
    if has(|kind| matches!(kind, Kind::Reference(_) | Kind::Secret(_)))
        || (has(|kind| matches!(kind, Kind::Bound(..))) && !is_in_loop)
    {
        return condition;
    }
    Expr::<bool>::of(condition).and(func::path_module().ne("")).0
}

/// A second call of a collection's setter may be meant to add or to replace, and either guess could do harm.
fn refuse_lost_members(earlier: &Field, later: &mut Field) {
    let is_collection = |field: &Field| {
        field.is(flag::SEQUENCE | flag::MAP | flag::BLOCK)
            || matches!(field.value.unconverted().kind(), Some(Kind::List(_) | Kind::Object(_) | Kind::Entries(_)))
    };
    let is_empty = match earlier.value.unconverted().kind() {
        Some(Kind::List(members)) => members.is_empty(),
        Some(Kind::Object(fields)) => fields.is_empty(),
        _ => earlier.value.is_null(),
    };
    if !is_empty && (is_collection(earlier) || is_collection(later)) {
        later.value = Node::invalid(format!(
            "`{}` is set twice, and the first value would be lost; give all of its members in one call, with \
             `func::merge` or `func::concat` if they are expressions",
            later.name
        ));
    }
}
