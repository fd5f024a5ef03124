//! The layers of docs/architecture.md are those of the code.

mod imports;

use std::{fs, path::Path};

use imports::layering_problems;

/// `Expr` takes any `IntoExpr`, whose result is an `Expr`, so the files that define the two need each other.
const EXPR: [&str; 3] = ["expr", "expr::convert", "expr::iterators"];

/// The modules in the table that follows `heading` in docs/architecture.md, from the bottom up.
fn layers(heading: &str) -> Vec<&'static str> {
    let (_, section) = include_str!("../../../../docs/architecture.md").split_once(heading).unwrap();
    let rows = section.lines().skip_while(|line| !line.starts_with("| `")).take_while(|line| line.starts_with("| `"));
    let names = rows.flat_map(|row| row.split('|').nth(1).unwrap().split(','));
    names.map(|name| name.trim_matches([' ', '`', '/']).trim_end_matches(".rs")).collect()
}

fn assert_layered(source: &str, layers: &[&str], intertwined: &[&str]) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(source);
    for name in layers {
        assert!(source.join(name).is_dir() || source.join(format!("{name}.rs")).is_file(), "there is no {name}");
    }
    assert_eq!(layering_problems(&source, layers, intertwined), [""; 0]);
}

#[test]
fn core_imports_only_from_below() {
    assert_layered("core/src", &layers("### The layers of `core`"), &EXPR);
}

#[test]
fn the_command_imports_only_from_below() {
    assert_layered("cli/src", &layers("### The layers of `cli`"), &[]);
}

#[test]
fn the_converter_imports_only_from_below() {
    assert_layered("convert/src", &layers("### The layers of `convert`"), &[]);
}

#[test]
fn each_way_round_the_layers_is_found() {
    let source = tempfile::tempdir().unwrap();
    for (file, text) in [
        ("lib.rs", "mod high; mod low; mod stray; pub use high::High;"),
        ("stray.rs", ""),
        ("high.rs", "use crate::low::a::Low; pub struct High; impl Low {}"),
        ("low/mod.rs", "pub mod a; mod b; mod c; use b::B;"),
        ("low/a.rs", "use super::B; pub struct Low; mod tests { use crate::High; }"),
        ("low/b.rs", "pub struct B(super::a::Low); macro_rules! m { () => { $crate::High } }"),
        ("low/c.rs", "fn f() { vec![crate::High]; }"),
    ] {
        fs::create_dir_all(source.path().join("low")).unwrap();
        fs::write(source.path().join(file), text).unwrap();
    }
    let expected = [
        "high adds methods to Low, which is in another layer",
        "low::c imports from high, which is in a higher layer",
        "stray is in no layer",
        r#"{"low::a", "low::b"} import each other in a circle"#,
    ];
    assert_eq!(layering_problems(source.path(), &["low", "high"], &[]), expected);
}
