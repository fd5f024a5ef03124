//! An expression with one key and value in place of a loop's variables.

use super::node::{Binding, Field, For, Item, Kind, Node, Part};

impl Node {
    pub fn substitute(&self, binding: Binding, key: &Node, value: &Node) -> Node {
        let Some(kind) = self.kind() else { return self.clone() };
        let put = |node: &Node| node.substitute(binding, key, value);
        let put_all = |nodes: &[Node]| nodes.iter().map(put).collect();
        let kind = match kind {
            Kind::Bound(own, part, _) if *own == binding => {
                return if *part == Part::Key { key } else { value }.clone();
            }
            Kind::Invalid(_) | Kind::Bound(..) | Kind::Reference(_) | Kind::Secret(_) => return self.clone(),
            Kind::Template(parts) => return Node::template(put_all(parts)),
            Kind::Entries(entries) => return Node::map(entries.iter().map(|(a, b)| (put(a), put(b))).collect()),
            Kind::Attribute(object, name) => match put(object) {
                object if matches!(object.kind(), Some(Kind::Object(_))) => {
                    return object.attribute(name.clone(), None);
                }
                object => Kind::Attribute(object, name.clone()),
            },
            Kind::List(members) => Kind::List(put_all(members)),
            Kind::Raw(parts) => Kind::Raw(put_all(parts)),
            Kind::Call(function, arguments) => Kind::Call(function.clone(), put_all(arguments)),
            Kind::Object(fields) => {
                Kind::Object(fields.iter().map(|field| Field { value: put(&field.value), ..field.clone() }).collect())
            }
            Kind::Dynamic(items) => {
                let item = |item: &Item| Item {
                    key: item.key.as_ref().map(put),
                    body: put(&item.body),
                    each: item.each.as_ref().map(|(over, own)| (put(over), *own)),
                };
                Kind::Dynamic(items.iter().map(item).collect())
            }
            Kind::For(each) => Kind::For(For {
                over: put(&each.over),
                key: each.key.as_ref().map(put),
                value: put(&each.value),
                condition: each.condition.as_ref().map(put),
                ..*each
            }),
            Kind::Index(a, b) => Kind::Index(put(a), put(b)),
            Kind::Unary(operator, a) => Kind::Unary(operator, put(a)),
            Kind::Binary(operator, a, b) => Kind::Binary(operator, put(a), put(b)),
            Kind::Select(a, b, c) => Kind::Select(put(a), put(b), put(c)),
            Kind::Public(node) => Kind::Public(put(node)),
        };
        Node::marked(kind, |_| self.marks())
    }
}
