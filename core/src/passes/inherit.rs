//! Hands the provider aliases and dependencies of scopes down to their blocks. Module calls take their own aliases.

use crate::{
    authoring::{Rule, Scopes},
    blocks::Blocks,
    expr::node::Field,
    schema::flag::BARE,
};

pub(super) fn apply(blocks: &mut Blocks, scopes: &Scopes) {
    let has_rules = scopes.rules().any(|(rule, _)| matches!(rule, Rule::Provider(..) | Rule::DependsOn(_)));
    for id in blocks.ids() {
        let block = &blocks[id];
        if !has_rules && block.meta.same_provider_as.is_none() {
            continue;
        }
        let inherits = block.kind.has_type() && block.meta.field("provider").is_none();
        let alias =
            inherits.then(|| scopes.alias_of(block, blocks)).flatten().map(|(info, alias)| (info, alias.clone()));
        let block = &mut blocks[id];
        if let Some((info, alias)) = alias {
            block.provider = info;
            block.meta.fields.push(Field::new("provider", BARE, alias));
        }
        for rule in scopes.rules_for(block) {
            if let (Rule::DependsOn(other), true) = (rule, block.kind.has_state()) {
                block.meta.depend_on(other.clone());
            }
        }
    }
}
