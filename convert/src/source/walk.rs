//! Walks over blocks and expressions.

use terrane_hcl::{
    syntax::{Block, Expression, Kind, Step},
    value,
};

/// The type of the blocks that `block` declares, which for a dynamic one is its label.
pub fn block_type(block: &Block) -> &str {
    block.labels.first().filter(|_| block.kind == "dynamic").unwrap_or(&block.kind)
}

/// Visits `expression` and all that is in it.
pub fn each_part<'a>(expression: &'a Expression, visit: &mut dyn FnMut(&'a Expression)) {
    visit(expression);
    expression.for_each_child(&mut |child| each_part(child, visit));
}

/// Visits each argument of `block` at any depth, with its name.
pub fn each_argument<'a>(block: &'a Block, visit: &mut dyn FnMut(&'a str, &'a Expression)) {
    block.attributes.iter().for_each(|attribute| visit(&attribute.name, &attribute.value));
    block.blocks.iter().for_each(|nested| each_argument(nested, visit));
}

/// Whether `name` is used in `expression`, and if there is an `attribute`, for anything but reading another one.
pub fn mentions(expression: &Expression, name: &str, attribute: Option<&str>) -> bool {
    if let (Kind::Traversal(start, steps), Some(attribute)) = (&expression.kind, attribute)
        && start.as_name() == Some(name)
        && steps[0].name().is_some_and(|own| own != attribute)
    {
        return steps.iter().any(|step| matches!(step, Step::Index(key) if mentions(key, name, Some(attribute))));
    }
    let mut found = expression.as_name() == Some(name);
    expression.for_each_child(&mut |child| found = found || mentions(child, name, attribute));
    found
}

/// The address that a reference starts with, and the steps after that.
pub fn split_address<'a>(name: &str, steps: &'a [Step]) -> Option<(String, &'a [Step])> {
    let length = if ["data", "ephemeral", "action", "resource"].contains(&name) { 2 } else { 1 };
    let (own, rest) = steps.split_at_checked(length)?;
    let own = own.iter().map(step_name).collect::<Option<Vec<_>>>()?.join(".");
    Some((if name == "resource" { own } else { format!("{name}.{own}") }, rest))
}

/// The attribute that `.name` or `["name"]` reads.
pub fn step_name(step: &Step) -> Option<&str> {
    if let Step::Index(key) = step { key.as_str() } else { step.name() }
}

/// The text of an address, such as the `from` of a `moved` block.
pub fn address(expression: &Expression) -> Option<String> {
    let Kind::Traversal(start, steps) = &expression.kind else { return None };
    steps.iter().try_fold(start.as_name()?.to_owned(), |text, step| match step {
        Step::Attribute(name, _) => Some(format!("{text}.{name}")),
        Step::Index(key) => Some(format!("{text}[{}]", value::literal(key)?).replace("${", "$${").replace("%{", "%%{")),
        Step::Splat(_) => None,
    })
}

/// Puts an expression that was read from other text at one byte of its item's file.
pub fn relocate(expression: &mut Expression, at: usize) {
    expression.bytes = at..at;
    expression.for_each_child_mut(&mut |child| relocate(child, at));
}

pub fn relocate_block(block: &mut Block, at: usize) {
    block.bytes = at..at;
    for attribute in &mut block.attributes {
        attribute.start = at;
        relocate(&mut attribute.value, at);
    }
    block.blocks.iter_mut().for_each(|nested| relocate_block(nested, at));
}
