use std::{collections::BTreeMap, fs};

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::json;
use tempfile::TempDir;

use super::*;

/// Reads the folder `root` among `files`.
fn read(files: &[(&str, &str)]) -> (Result<Tree>, TempDir) {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join("root").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    (Tree::read(&folder.path().join("root"), &[], &BTreeMap::new()), folder)
}

fn problem(name: &str, text: &str) -> String {
    let error = read(&[(name, text)]).0.err().expect("an error");
    format!("{}: {}", error.place.line, error.message)
}

const VARIABLES: &str = r#"
variable "rules" {
  description = <<-TEXT
    Two
    lines.
  TEXT
  type = map(object({ # A comment.
    port = number // Another.
    /* And one more. */ note = optional(string, "none")
    "tags" = optional(list(string))
  }))
  default = { web = { port = 9007199254740993 } }
}
variable "untyped" {}
variable "old" { type = "list" }
"#;

#[test]
fn variables_read_the_same_with_a_byte_order_mark_and_crlf() {
    for text in [VARIABLES.to_owned(), format!("\u{feff}{}", VARIABLES.replace('\n', "\r\n"))] {
        let tree = read(&[("main.tf", &text), ("a_override.tf", "variable \"old\" { sensitive = true }")]).0.unwrap();
        let variables = &tree.root().variables;
        let expected = "map(object({port = number, note = optional(string, \"none\"), tags = optional(list(string))}))";
        assert_eq!(variables["rules"].r#type, expected.parse().unwrap());
        assert_eq!(variables["rules"].description, "Two\nlines.\n");
        assert_eq!(variables["rules"].default_value, Some(json!({ "web": { "port": 9007199254740993_u64 } })));
        assert_eq!((&variables["untyped"].r#type, variables["untyped"].place.line), (&Type::Any, 14));
        assert_eq!((&variables["old"].r#type, variables["old"].sensitive), (&Type::List(Box::default()), true));
    }
}

#[test]
fn json_is_read_like_hcl() {
    let text = r#"{
      "terraform": [{ "backend": { "s3": { "key": "k" } }, "required_providers": { "a": { "source": "X/y" } } }],
      "variable": { "v": [{ "type": "set(string)", "default": ["${x}"] }] },
      "provider": { "a": [{ "//": "", "region": "r" }, { "alias": "b" }] },
      "resource": { "c_d": { "e": { "rule": [{ "dynamic": { "port": {} } }] } } }
    }"#;
    let tree = read(&[("main.tf.json", text)]).0.unwrap();
    let root = tree.root();
    assert_eq!(tree.providers(), [("a", "x/y"), ("c", "hashicorp/c")]);
    assert_eq!((root.variables["v"].place.line, &root.variables["v"].default_value), (3, &Some(json!(["${x}"]))));
    assert_eq!(root.configurations.len(), 2);
    assert_eq!(Vec::from_iter(tree.dynamic_blocks()), ["c_d.e.port"]);
    let edited: serde_json::Value = root.files[0].edited(0..text.len(), &root.without_settings).parse().unwrap();
    assert_eq!(edited["terraform"], json!([{ "backend": { "s3": [] }, "//": "" }]));
}

#[test]
fn references_and_paths_are_found_wherever_they_are() {
    let text = r#"
module "m" { source = "../common" }
locals {
  a = "var.x ${var.x} ${var.xy}" # var.x
  b = <<-TEXT
    é ${var.x[0]}
      %{ if var.x == 1 }sh ${path.module}/../run.sh now%{ endif }
  TEXT
  e = "${path.module}/../run.sh ${local.a}"
  c = [file("../missing.txt"), "../missing.txt", "../run.sh", "..", templatefile("${path.module}/../t/${var.x}.tpl", {})]
  d = { (var.x) = -var.x, b = !var.x ? var.x.y : [for v in var.x : v] }
}"#;
    let (tree, _folder) = read(&[("main.tf", text), ("../common/main.tf", ""), ("../run.sh", "")]);
    let tree = tree.unwrap();
    let found: Vec<_> = tree.root().files[0].references("var.x").into_iter().map(|bytes| &text[bytes]).collect();
    assert_eq!(found, ["var.x"; 9]);
    let (reaches, around) = (tree.reaches(), tree.root().folder.parent().unwrap());
    let paths =
        reaches.iter().map(|reach| (reach.target.strip_prefix(around).unwrap().to_str().unwrap(), reach.is_doubtful));
    let expected = [("", true), ("common", false), ("missing.txt", false), ("run.sh", false), ("t", false)];
    assert_eq!(std::collections::BTreeSet::from_iter(paths), expected.into());
}

#[test]
fn repeated_keys_keep_their_references_and_the_last_value() {
    let text = "locals {\n a = { k = 1, k = var.x, k = 3, \"/p\" = 1, \"/p\" = var.x }\n b = (!\r\n var.x)\n}";
    let tree = read(&[("main.tf", text)]).0.unwrap();
    let file = &tree.root().files[0];
    assert_eq!((&*file.text, file.references("var.x").len()), (text, 3));
    let (_, body) = File::parse(Path::new("a.tfvars"), "a = { k = 1, k = -2.5 }").unwrap();
    assert_eq!(value::literal(&body.attributes[0].value), Some(json!({ "k": -2.5 })));
}

#[test]
fn an_output_has_a_type_only_if_that_is_certain() {
    let cases = [
        ("\"a${var.n}\"", "string"),
        ("\"${var.n}\"", "number"),
        ("try(a_b.many[0].id, null)", "string"),
        ("a_b.many[*].id", "list(string)"),
        ("element(concat(a_b.many.*.id, [\"\"]), 0)", "string"),
        ("local.l", "list(string)"),
        ("module.m.o", "bool"),
        ("var.n > 1 ? a_b.many[*].id : []", "list(string)"),
        ("try(a_b.many[0].id, [])", "any"),
        ("try(a_b.many[0].other, \"\")", "any"),
        ("try(var.n, \"\")", "any"),
        ("a_b.many", "any"),
        ("local.cycle", "any"),
        ("jsondecode(\"1\")", "any"),
    ];
    let outputs: String =
        cases.iter().enumerate().map(|(n, (value, _))| format!("output \"o{n}\" {{ value = {value} }}\n")).collect();
    let rest = "variable \"n\" { type = number }\nresource \"a_b\" \"many\" { count = 1 }\n\
                module \"m\" { source = \"./m\" }\nlocals {\nl = split(\",\", \"a\")\ncycle = local.cycle\n}";
    let tree = read(&[("a.tf", &outputs), ("b.tf", rest), ("m/main.tf", "output \"o\" { value = true }")]).0.unwrap();
    let types = tree.output_types(&|source, _, name| (source == "hashicorp/a" && name == "id").then_some(Type::String));
    for (n, (value, expected)) in cases.iter().enumerate() {
        assert_eq!(types[&*format!("o{n}")], expected.parse().unwrap(), "{value}");
    }
}

#[test]
fn what_is_past_a_limit_is_an_error_with_its_line() {
    let nested = |open: &str, close: &str| format!("\n{}1{}\n", open.repeat(20_000), close.repeat(20_000));
    for (open, close) in [("[", "]"), ("(", ")"), ("{a=", "}"), ("f(", ")"), ("\"${", "}\""), ("!", ""), ("a?1:", "")] {
        let found = problem("main.tf", &format!("\nx = {}", nested(open, close).trim_start()));
        assert!(found.starts_with("2: ") && found.contains("64 nested"), "{open}: {found}");
    }
    assert!(problem("main.tf", &"a {\n".repeat(20_000)).contains("64 nested"));
    assert!(problem("main.tf", &format!("x = {}1", "1 + ".repeat(20_000))).contains("128 chained"));
    assert!(problem("main.tf.json", &nested("{\"a\":", "}")).starts_with("2: the file is not valid JSON: recursion"));
    let deep = format!("variable \"v\" {{\ntype = {}string{}\n}}", "list(".repeat(33), ")".repeat(33));
    assert_eq!(problem("main.tf", &deep), "2: the type is nested more than 32 deep");
    assert!(problem("main.tf", &"\n".repeat((8 << 20) + 1)).contains("limit of 8 MiB"));
    assert_eq!(problem("main.tf", "\nmodule \"m\" { source = \"./gone\" }"), "2: there is no folder `./gone`");
}

#[test]
fn the_largest_files_are_read() {
    for (open, piece, close) in [("\"", "a", "\""), ("<<-E\n", " a\n", "E"), ("[", "1234,", "]"), ("[", "#\n", "]")] {
        let text = format!("x = {open}{}{close}\n", piece.repeat(((8 << 20) - 20) / piece.len()));
        assert!(read(&[("main.tf", &text)]).0.is_ok(), "{open}{piece}");
    }
}

#[test]
fn long_chains_and_modules_that_call_themselves_end() {
    let locals: String = (0..5000).map(|n| format!("l{n} = try(local.l{0}, local.l{0})\n", n + 1)).collect();
    let text =
        format!("locals {{\n{locals}}}\noutput \"o\" {{ value = local.l0 }}\nmodule \"m\" {{ source = \"./\" }}");
    let tree = read(&[("main.tf", &text)]).0.unwrap();
    assert_eq!((tree.modules.len(), &tree.output_types(&|_, _, _| None)["o"]), (1, &Type::Any));
}

#[cfg(target_os = "linux")]
#[test]
fn refusals_take_little_memory_and_time() {
    terrane_rig::assert_passes_under_caps(&["what_is_past_a_limit", "long_chains_and_modules", "the_largest_files"]);
}

const PIECES: [&str; 24] = [
    "var.x",
    "\"",
    "${",
    "}",
    "../é",
    "path.module",
    "/",
    "\\n",
    "\\u00e9",
    "$${",
    "[",
    "]",
    "(",
    ")",
    "file(",
    ",",
    " ",
    "\n",
    "\r\n",
    "<<-E\n  ",
    "\nE\n",
    "1",
    "{",
    "\"${path.module}/../",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 5000, ..ProptestConfig::default() })]

    #[test]
    fn every_position_that_is_found_holds_what_it_should(pieces in vec(select(&PIECES[..]), 0..7), form in 0..4_usize) {
        let (open, close) = [("", ""), ("\"", "\""), ("<<-E\n  ", "\n  E"), ("\"${path.module}/../", "\"")][form];
        let text = format!("variable \"v\" {{\ndefault = {open}{}{close}\n}}\n", pieces.concat());
        if let Ok((file, body)) = File::parse(Path::new("main.tf"), &text) {
            for bytes in file.references("var.x") {
                prop_assert_eq!(&text[bytes], "var.x");
            }
            for path in &file.paths.found {
                prop_assert!(path.at < text.len());
            }
            prop_assert!(Module::default().add(file, body).is_ok());
        }
    }
}

#[test]
fn a_lookup_is_followed_back_to_its_data_source() {
    let sources = |main: &str| {
        let locals = "locals {\n read = data.a.b\n sites = { one = { own = \"x\", far = data.a.b.c } }\n}";
        let (tree, _folder) = read(&[("main.tf", &format!("{locals}\n{main}"))]);
        let sources = tree.unwrap().lookups().unwrap().into_iter().flat_map(|lookup| lookup.sources);
        String::from_iter(sources.map(|(address, attribute)| format!("{address}.{}", attribute.unwrap_or_default())))
    };
    let output = |value: &str| format!("output \"o\" {{ value = {value} }}");
    let repeated =
        |path: &str| format!("resource \"t\" \"r\" {{\n for_each = local.sites\n a = fileexists({path})\n}}");
    for main in [
        output("fileset(\"${path.module}/${local.read.c}\", \"*\")"),
        output("try(file(jsondecode(data.a.b[0].c).path), \"\")"),
        output("[for site in local.sites : fileexists(site.far)]"),
        output("fileexists(terraform_data.t.output)") + "\nresource \"terraform_data\" \"t\" { input = data.a.b.c }",
        repeated("each.value.far"),
    ] {
        assert!(sources(&main).starts_with("data.a.b."), "{main}");
    }
    for main in [
        output("fileset(\"sites/${data.a.b.c}\", \"*\")"),
        output("[file(data.a.b.c), fileexists(data.a.b.c ? local.sites.one.own : \"y\")]"),
        repeated("each.value.own"),
        repeated("each.key"),
    ] {
        assert_eq!(sources(&main), "", "{main}");
    }
}

#[test]
fn a_copy_is_followed_to_the_member_that_is_used() {
    let code = r#"
        resource "terraform_data" "a" { input = { key = 1, zone = 2 } }
        resource "terraform_data" "again" { input = [terraform_data.a.output.zone, terraform_data.a.output.key] }
        resource "other" "many" {
          for_each = { one = terraform_data.a.output }
          name     = each.value.key
          zone     = each.value.zone
        }
        module "inner" {
          source = "./inner"
          count  = 1
          given  = local.both
        }
        locals {
          both   = merge(terraform_data.a.output, { more = 1 })
          circle = [local.circle[0]]
        }
    "#;
    let inner = r#"{"output": {"key": {"value": "x${var.given.key}"}, "zone": {"value": "${var.given.zone}"}}}"#;
    for (value, uses_key) in [
        ("terraform_data.a", true),
        ("terraform_data.a.id", false),
        ("upper(local.both.key)", true),
        ("local.both[\"zone\"]", false),
        ("local.both[var.name]", true),
        ("lookup(local.both, \"zone\", 0)", false),
        ("keys(local.both)", false),
        ("values(local.both)[0]", true),
        ("nonsensitive(local.both.key)", false),
        ("[for name, own in local.both : name]", false),
        ("{ for name, own in local.both : own => name }", true),
        ("terraform_data.again.output[0]", false),
        ("terraform_data.again.output[1]", true),
        ("[for own in other.many : own.name]", true),
        ("other.many[\"one\"].zone", false),
        ("one(module.inner[*].key)", true),
        ("module.inner[0].zone", false),
        ("\"%{for own in local.both}${own}%{endfor}\"", true),
        ("local.circle", false),
    ] {
        let root = format!("{code}\noutput \"it\" {{ value = {value} }}");
        let (tree, _folder) = read(&[("main.tf", &root), ("inner/main.tf.json", inner)]);
        let uses =
            tree.unwrap().copy_uses(|name| (name == "terraform_data").then_some(("input", &["output"]))).unwrap();
        let is_key =
            |own: &CopyUse| own.resource == "terraform_data.a" && own.overlaps(&["input".into(), "key".into()]);
        assert_eq!(uses.iter().any(is_key), uses_key, "{value}");
    }
}
