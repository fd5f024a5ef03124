//! Rust that is printed: for standard input, and for an object that exists.

use std::fs::File;

use terrane_rig::{ENGINES, printed};

use crate::user::{BY_PATH, User};

#[test]
fn a_sample_is_printed_with_what_it_needs() {
    let user = User::with_live_tree(BY_PATH);
    let convert = |hcl: &str| {
        user.write("sample", hcl);
        user.terrane("convert").stdin(File::open(user.path("sample")).unwrap()).output().unwrap()
    };
    let output =
        convert("resource \"aws_sqs_queue\" \"jobs\" {\n  delay_seconds = \"5\"\n  colour = aws_vpc.main.id\n}\n");
    let code = r#"use terrane::prelude::*;
use terrane_aws as aws;

fn add(stack: &Stack) {
    stack.add(
        "jobs",
        aws::SqsQueue::builder()
            .delay_seconds(5)
            .raw_argument("colour", raw_expr!("aws_vpc.main.id"))
            .build(),
    );
}
"#;
    assert_eq!(String::from_utf8_lossy(&output.stdout), code);
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(notes.contains("stdin:3: `raw_argument`") && notes.contains("with these features: sqs."), "{notes}");
    assert!(printed(&convert("output \"a\" { value = upper(var.name) }")).contains("pub name: String"));
    assert!(printed(&convert("output \"a\" { value = var.ports[0].from }")).contains("It needs `serde_json`"));
    let rules = "resource \"aws_security_group\" \"a\" {\n dynamic \"ingress\" {\n for_each = []\n content {}\n }\n}";
    assert!(printed(&convert(rules)).contains(".unset_if_empty(\"ingress\")"));
    let refused = convert("\nresource {");
    assert!(!refused.status.success() && printed(&refused).contains("stdin:2: "), "{}", printed(&refused));
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_existing_object_is_printed_and_then_imported_unchanged() {
    let random = r#"terrane-random = { path = "$CHECKOUT/providers-gen/bindings/random" }"#;
    let mut user = User::with_live_tree(&format!("{BY_PATH}\n{random}"));
    for engine in ENGINES {
        user.engine = engine;
        user.stack("", r#"stack.scope("db").add("size", terrane_random::Integer::builder().min(1).max(9).build())"#);
        // `number` and `numeric` conflict, and the engine writes both.
        let output = user.terrane("import acme/dev/app random_string abc1 --name word").output().unwrap();
        let code = String::from_utf8_lossy(&output.stdout);
        assert!(
            code.contains(".length(4)") && code.contains(r#"stack.import_resource(&word, "abc1");"#),
            "{}",
            printed(&output)
        );
        assert!(!printed(&output).contains("warning") && !code.contains("Null"), "{}", printed(&output));
        assert!(user.exits(1, "import acme/dev/app random_integer 1,1,9 --name db__size").contains("already has"));

        user.write(
            "src/bin/synth.rs",
            &user.read("src/bin/synth.rs").replace("Ok(())", "imported::add(stack); Ok(())"),
        );
        let module = format!("mod imported {{\n{}}}\n", code.replace("fn add", "pub fn add"));
        user.write("src/bin/synth.rs", &(user.read("src/bin/synth.rs") + &module));
        user.write("live/acme/dev/app.toml", "terrane.import_ids.\"random_integer.db__size\" = \"4,1,9\"\n");
        let planned = user.exits(0, "plan acme/dev/app");
        assert!(
            planned.contains("  acme/dev/app\n    import random_integer.db__size\n    import random_string.word\n\n"),
            "{planned}"
        );
        user.write("live/acme/dev/app.toml", "");
    }
}
