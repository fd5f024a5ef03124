//! Keeps the engine from validating the arguments of a block that settings turn off.
//!
//! The engine validates literals even in a block that has no instances. Such a block would then fail on the settings
//! that it lacks, where the same HCL would pass, since variables are unknown during validation. The key of an instance is
//! unknown then too, so each argument is made to depend on it.

use crate::{
    blocks::{Block, Blocks},
    expr::node::{Field, Kind, Node},
    schema::flag::{BARE, BLOCK, LITERAL, UNTYPED},
};

/// What an escape hatch can set among the arguments, and the engine reads whatever the instances are.
const META_ARGUMENTS: [&str; 7] =
    ["connection", "count", "depends_on", "for_each", "lifecycle", "provider", "provisioner"];

struct Cover {
    /// Unknown during validation, and an error after it.
    unknown: Node,
    /// If only the engine can tell whether there are instances, a condition that turns out false.
    never: Option<Node>,
}

pub(super) fn hide_arguments(blocks: &mut Blocks) {
    for (id, cover) in
        Vec::from_iter(blocks.iter().filter_map(|block| Some((block.block_id, Cover::of(block, blocks)?))))
    {
        let arguments = blocks[id].arguments.iter_mut();
        arguments.filter(|field| !META_ARGUMENTS.contains(&&*field.name)).for_each(|field| cover.hide(field));
    }
}

impl Cover {
    fn of(block: &Block, blocks: &Blocks) -> Option<Self> {
        let key = Some(block.instance_key().0).filter(|key| !key.is_null())?;
        let repetition = block.repetition()?;
        let unknown = Node::new(Kind::Index(Node::list(Vec::new()), key.clone()));
        match repetition.keys(blocks) {
            Some(keys) => keys.is_empty().then_some(Self { unknown, never: None }),
            None => repetition.may_be_empty_by_settings().then(|| {
                let other = Node::template(vec![key.clone(), Node::text("-")]);
                Self { unknown, never: Some(Node::new(Kind::Binary("==", Node::call("tostring", vec![key]), other))) }
            }),
        }
    }

    fn hide(&self, field: &mut Field) {
        if field.is(BARE | LITERAL) || field.value.contains(&|kind| matches!(kind, Kind::Invalid(_))) {
            return;
        }
        // An escape hatch does not say what is a block, and the members of a map of blocks have no flags.
        let is_structure = matches!(field.value.kind(), Some(Kind::Object(_) | Kind::List(_)));
        let has_blocks = field.is(BLOCK) || (is_structure && (field.flags == 0 || field.is(UNTYPED)));
        field.value = if has_blocks { self.within(&field.value) } else { self.over(&field.value) };
    }

    fn over(&self, value: &Node) -> Node {
        match &self.never {
            None => self.unknown.clone(),
            Some(_) if matches!(value.kind(), Some(Kind::Bound(..))) => value.clone(),
            Some(never) => Node::new(Kind::Select(never.clone(), self.unknown.clone(), value.clone())),
        }
    }

    fn within(&self, blocks: &Node) -> Node {
        let each = |members: &[Node]| members.iter().map(|member| self.within(member)).collect();
        match blocks.kind() {
            Some(Kind::Object(fields)) => {
                let mut fields = fields.clone();
                fields.iter_mut().for_each(|field| self.hide(field));
                Node::new(Kind::Object(fields))
            }
            Some(Kind::List(members)) => Node::list(each(members)),
            Some(Kind::Call(function, only)) if function.name == "one" => Node::call("one", each(only)),
            Some(Kind::Dynamic(items)) => {
                let mut items = items.clone();
                for item in &mut items {
                    item.body = self.within(&item.body);
                    item.each.iter_mut().for_each(|(over, _)| *over = self.over(over));
                }
                Node::new(Kind::Dynamic(items))
            }
            _ => blocks.clone(),
        }
    }
}
