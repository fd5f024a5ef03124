//! Which generated files a stack has, and what goes in each.

use super::{
    hcl, json,
    parts::{Contents, NOTICE, Span, Text},
};
use crate::{
    blocks::Block,
    expr::node::Field,
    manifest::{Format, UNTYPED_FILE},
    passes::FinishedStack,
};

/// One generated file.
pub(crate) struct File {
    pub name: String,
    pub text: String,
    pub spans: Vec<Span>,
}

/// The stack's configuration in `format`. The first file is called `main`.
pub(crate) fn files(stack: &FinishedStack, format: Format, main: &str) -> Vec<File> {
    let mut files = Vec::with_capacity(1);
    let mut add = |name: String, format, contents: Contents<'_>| {
        let Text { text, spans } = match format {
            Format::Json => json::file(stack, &contents),
            Format::Hcl => hcl::file(stack, &contents),
        };
        files.push(File { name, text, spans });
    };
    let all = Contents { terraform: stack.terraform(), blocks: stack.blocks().collect() };
    if format == Format::Json {
        add(main.to_owned(), format, all);
    } else {
        let (typed, untyped) = split(all);
        add(main.to_owned(), format, typed);
        if !untyped.terraform.is_empty() || !untyped.blocks.is_empty() {
            add(UNTYPED_FILE.to_owned(), Format::Json, untyped);
        }
    }
    let blocks: Vec<_> = stack.overrides().collect();
    if !blocks.is_empty() {
        let format = if blocks.iter().any(|block| hcl::block_needs_json(block)) { Format::Json } else { format };
        add(format!("terrane_override.{}", format.extension()), format, Contents { terraform: &[], blocks });
    }
    // Terraform does not read this one.
    if let terraform @ [_, ..] = stack.opentofu_terraform() {
        let name = format!("version_override.{}", format.extension().replace("tf", "tofu"));
        add(name, format, Contents { terraform, blocks: Vec::new() });
    }
    files
}

/// The body of one block of the stack, in Terraform's JSON syntax.
pub(crate) fn body_as_json(stack: &FinishedStack, block: &Block) -> String {
    json::body(stack, &Contents { terraform: &[], blocks: vec![block] })
}

/// The body of a block in JSON, and the whole block in HCL. With no `block`, they are those of the `terraform` block.
///
/// The HCL is only for reading: it has an attribute wherever synth cannot tell one from a nested block.
pub(crate) fn in_both_formats(stack: &FinishedStack, block: Option<&Block>) -> (String, String) {
    let blocks = Vec::from_iter(block);
    let contents = Contents { terraform: if block.is_none() { stack.terraform() } else { &[] }, blocks };
    let hcl = hcl::file(stack, &contents).text;
    (json::body(stack, &contents), hcl.split_once("\n\n").unwrap_or_default().1.to_owned())
}

/// Whether a file is one of those that [`files`] gives.
pub(crate) fn is_generated(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(&bytes[..bytes.len().min(2 * NOTICE.len())]).contains(NOTICE)
}

/// What HCL can hold, and the rest.
fn split(all: Contents<'_>) -> (Contents<'_>, Contents<'_>) {
    // A check and its data source go in one file.
    let outermost = |block: &Block| block.meta.check.unwrap_or(block.block_id);
    let needing = all.blocks.iter().filter(|block| hcl::block_needs_json(block));
    let untyped: std::collections::HashSet<_> = needing.map(|block| outermost(block)).collect();
    let (json_blocks, blocks) = all.blocks.iter().partition(|block| untyped.contains(&outermost(block)));
    let none: &[Field] = &[];
    let (terraform, json_terraform) =
        if hcl::needs_json(all.terraform) { (none, all.terraform) } else { (all.terraform, none) };
    (Contents { terraform, blocks }, Contents { terraform: json_terraform, blocks: json_blocks })
}
