//! Keeps `docs/blueprints/` the same as the doc comments. `UPDATE_DOCS=1 cargo test reference` rewrites it.

use std::{collections::BTreeMap, fmt::Write, fs, path::Path};

use quote::ToTokens;
use syn::{Attribute, Item, ItemStruct, Visibility};
use terrane::testing::reference_page;
use terrane_blueprints::{aws, google, kubernetes};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const INTRODUCTION: &str = "\
The inputs, outputs and enforced settings of each building block and whole stack. To get started, read
[the manual's page](../blueprints.md). The Testing column says how each one was tested. None has been applied to a real
cloud account.
";

#[test]
fn reference_pages_are_current() {
    let docs = Path::new(CRATE).join("../docs/blueprints");
    let pages = pages();
    let is_updating = std::env::var_os("UPDATE_DOCS").is_some();
    for (name, text) in &pages {
        if is_updating {
            fs::create_dir_all(&docs).unwrap();
            fs::write(docs.join(name), text).unwrap();
        }
        let found = fs::read_to_string(docs.join(name)).unwrap_or_default();
        assert!(found == *text, "docs/blueprints/{name} is out of date; run this test with UPDATE_DOCS=1");
    }
    for entry in fs::read_dir(docs).unwrap().map(Result::unwrap) {
        assert!(pages.contains_key(entry.file_name().to_str().unwrap()), "{:?} describes nothing", entry.path());
    }
}

/// A page for each source file that has public types, and their index.
fn pages() -> BTreeMap<String, String> {
    let mut pages = BTreeMap::new();
    let mut index =
        format!("# Blueprint reference\n\n{INTRODUCTION}\n| Module | Blueprint | Testing |\n|---|---|---|\n");
    for module in ["", "aws", "google", "kubernetes"] {
        let folder = fs::read_dir(Path::new(CRATE).join("src").join(module)).unwrap();
        let mut files: Vec<_> = folder.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
        files.sort();
        for path in files {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let stem = if stem == "policies" { "baseline" } else { stem };
            let name = format!("{module}-{stem}.md").replace('_', "-").trim_start_matches('-').to_owned();
            let mut file = syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap();
            file.items.iter_mut().for_each(expand);
            let mut page = String::new();
            for item in &file.items {
                if let Some((title, testing)) = describe(&mut page, module, item, &file.items) {
                    _ = writeln!(index, "| {module} | [`{title}`]({name}) | {testing} |");
                }
            }
            if !page.is_empty() {
                let title = one_line(&file.attrs);
                pages.insert(name, format!("# {}\n{page}", title.split(". ").next().unwrap().trim_end_matches('.')));
            }
        }
    }
    index.push_str("\nOther pages:\n\n");
    for (name, page) in &pages {
        if !index.contains(&format!("({name})")) {
            _ = writeln!(index, "- [{}]({name})", &page.lines().next().unwrap()[2..]);
        }
    }
    pages.insert("README.md".to_owned(), index);
    pages
}

/// Turns a call of `fargate_block!` into its struct, with the fields that the macro puts first.
fn expand(item: &mut Item) {
    let Item::Macro(call) = item else { return };
    if call.mac.path.is_ident("fargate_block") {
        let source = fs::read_to_string(Path::new(CRATE).join("src/aws/fargate.rs")).unwrap();
        let shared = source.split_once("pub struct $block {").unwrap().1.split_once("$($own)*").unwrap().0;
        let mut fields: syn::FieldsNamed = syn::parse_str(&format!("{{{shared}}}")).unwrap();
        let block: ItemStruct = call.mac.parse_body().unwrap();
        fields.named.extend(block.fields);
        *item = Item::Struct(ItemStruct { fields: syn::Fields::Named(fields), ..block });
    }
}

/// Adds a public item to `page`. For a block or a stack, returns its name and how it was tested.
fn describe(page: &mut String, module: &str, item: &Item, items: &[Item]) -> Option<(String, String)> {
    let (name, attributes, body) = match item {
        Item::Struct(item) if is_public(&item.vis) => (&item.ident, &item.attrs, members(module, item, items)),
        Item::Enum(item) if is_public(&item.vis) => {
            let rows =
                item.variants.iter().map(|variant| format!("`{}` | {}", variant.ident, one_line(&variant.attrs)));
            (&item.ident, &item.attrs, table("Variant | Meaning", rows))
        }
        Item::Fn(item) if item.sig.ident == "baseline" => (&item.sig.ident, &item.attrs, String::new()),
        _ => return None,
    };
    let text = comment(attributes);
    let (summary, sections) = text.split_at(text.find("\n# ").unwrap_or(text.len()));
    _ = write!(page, "\n## `{name}`\n\n{summary}{body}{}", sections.replace("\n# ", "\n### "));
    if !implements(items, name, "Component") && !implements(items, name, "Blueprint") {
        return None;
    }
    let testing = sections.split_once("# Testing").filter(|_| sections.contains("# Enforced"));
    let (_, testing) = testing.unwrap_or_else(|| panic!("`{name}` needs the sections `# Enforced` and `# Testing`"));
    Some((name.to_string(), testing.trim().replace('\n', " ")))
}

fn members(module: &str, item: &ItemStruct, items: &[Item]) -> String {
    if implements(items, &item.ident, "Blueprint") {
        let page = match (module, item.ident.to_string().as_str()) {
            ("aws", "Inbox") => reference_page::<aws::Inbox>(""),
            ("aws", "NetworkStack") => reference_page::<aws::NetworkStack>(""),
            ("aws", "StateStack") => reference_page::<aws::StateStack>(""),
            ("google", "NetworkStack") => reference_page::<google::NetworkStack>(""),
            ("google", "StateStack") => reference_page::<google::StateStack>(""),
            ("kubernetes", "ClusterAddons") => reference_page::<kubernetes::ClusterAddons>(""),
            ("kubernetes", "ClusterBase") => reference_page::<kubernetes::ClusterBase>(""),
            unknown => panic!("add {unknown:?} here"),
        };
        return format!("\n{}", &page[page.find("| Setting |").unwrap()..]);
    }
    let is_block = implements(items, &item.ident, "Component");
    let fields = item.fields.iter().filter(|field| is_public(&field.vis)).map(|field| {
        let options: String = field.attrs.iter().filter(|a| a.path().is_ident("builder")).map(code).collect();
        let is_optional = ["default", "via_mutators"].iter().any(|word| options.contains(word));
        let required = if is_block && !is_optional { "Required. " } else { "" };
        format!("`{}` | `{}` | {required}{}", code(&field.ident), code(&field.ty), one_line(&field.attrs))
    });
    let own = impls(items, &item.ident).filter(|block| block.trait_.is_none()).flat_map(|block| &block.items);
    let methods = own.filter_map(|member| match member {
        syn::ImplItem::Fn(method) if is_public(&method.vis) => {
            let signature = code(&method.sig).replace("&self, ", "").replace("&self", "").replace(",)", ")");
            Some(format!("`{}` | {}", &signature["fn ".len()..], one_line(&method.attrs)))
        }
        _ => None,
    });
    table(if is_block { "Input | Type | Meaning" } else { "Field | Type | Meaning" }, fields)
        + &table("Method | Meaning", methods)
}

fn table(head: &str, rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.map(|row| format!("| {row} |\n")).collect();
    if rows.is_empty() { rows } else { format!("\n| {head} |\n|{}\n{rows}", "---|".repeat(head.split('|').count())) }
}

fn impls<'a>(items: &'a [Item], name: &'a syn::Ident) -> impl Iterator<Item = &'a syn::ItemImpl> {
    items.iter().filter_map(move |item| match item {
        Item::Impl(block) if *name == code(&block.self_ty) => Some(block),
        _ => None,
    })
}

fn implements(items: &[Item], name: &syn::Ident, wanted: &str) -> bool {
    impls(items, name).any(|block| block.trait_.as_ref().is_some_and(|implemented| code(&implemented.0) == wanted))
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn comment(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(line), .. }) => Some(line.value()),
        _ => None,
    });
    let text: String = lines.map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(&line))).collect();
    // A link to an item means nothing outside rustdoc.
    text.replace("[`", "`").replace("`]", "`")
}

fn one_line(attributes: &[Attribute]) -> String {
    comment(attributes).trim().replace('\n', " ")
}

fn code(tokens: &impl ToTokens) -> String {
    let tight =
        [(" <", "<"), ("< ", "<"), (" >", ">"), (" :", ":"), (":: ", "::"), ("& ", "&"), (" (", "("), (" ,", ",")];
    tight.iter().fold(tokens.to_token_stream().to_string(), |text, (from, to)| text.replace(from, to))
}
