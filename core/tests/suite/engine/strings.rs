//! Text survives synth and apply in every position.

use serde_json::{Value, json};
use terrane::prelude::*;

use super::outputs;
use crate::project::data;

/// The listed strings, and seeded ones over every character that the writer treats specially.
pub fn strings() -> Vec<String> {
    let alphabet: Vec<char> = "$$$%%{{}}~\"\\\n\r\0 anu\u{feff}\u{600}é😀".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut strings: Vec<String> = serde_json::from_str(include_str!("strings.json")).unwrap();
    strings.extend(
        (0..600).map(|_| (0..random.usize(1..8)).map(|_| alphabet[random.usize(..alphabet.len())]).collect::<String>()),
    );
    // Lines of plain text become heredocs in HCL.
    let pieces =
        ["a", "b c", " ", "  ", "\t", "\n", "\n", "\n\n", "$", "%", "${", "%{", "}", "\\", "\"", "EOT", "~", "#"];
    strings.extend((0..300).map(|_| {
        format!("a{}\nb\n", (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>())
    }));
    strings.extend(["user/${aws:username}", "a:b", "for", "1x", "ClusterName", "all"].map(str::to_owned));
    strings
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn every_string_survives_in_every_position() {
    let blueprint = |stack: &Stack| {
        let x = stack.add("x", data("x")).output().cast::<String>();
        let cases = strings().into_iter().map(|text| {
            let (near, keyed) = (format_expr!("{text}{x}{text}{x}{text}"), json_expr!({ text: x }));
            let document = json_expr!({ "text": text, "near": near, "keyed": keyed });
            let picked = Expr::<Map<String>>::new([(&text, &x)]).get(&text);
            json_expr!({ "plain": document, "encoded": document.encode(), "argument": func::join("", [&text]), "picked": picked })
        });
        stack.output("cases", stack.add("cases", data(cases.collect::<Vec<_>>())).output());
        let pairs: Vec<_> = strings().into_iter().map(|text| (text.clone(), text)).collect();
        stack
            .output("default", stack.add("default", Variable::<Map<String>>::new().default(pairs).description("${%{")));
        Ok(())
    };
    for outputs in outputs(blueprint) {
        for (index, text) in strings().iter().enumerate() {
            let case = &outputs["cases"][index];
            let document = json!({ "text": text, "near": format!("{text}x{text}x{text}"), "keyed": { text: "x" } });
            assert_eq!(case["plain"], document, "{text:?}");
            assert_eq!(case["encoded"].as_str().unwrap().parse::<Value>().unwrap(), document, "{text:?}");
            assert_eq!([&case["argument"], &case["picked"], &outputs["default"][text]], [text, "x", text], "{text:?}");
        }
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn references_of_other_types_keep_their_values_in_text() {
    let blueprint = |stack: &Stack| {
        let port = stack.add("port", data(5432)).output().cast::<Number>();
        let list = stack.add("list", data(["a\"", "b"])).output();
        let map = stack.add("map", Variable::<Map<String>>::new().default([("k", "say \"hi\"")]));
        stack.output("address", format_expr!("host:{port}"));
        stack.output("alone", format_expr!("{port}"));
        stack.output("document", json_expr!({ "quoted": map.get("k"), "list": list }).encode());
        stack.output(
            "numbers",
            stack.add("numbers", data(json_expr!([9007199254740993_u64, 0.1 + 0.2, 0.1_f32, -7]))).output(),
        );
        stack.output("huge", format_expr!("{}", stack.add("huge", data(i128::MAX)).output()));
        Ok(())
    };
    let expected = json!({
        "address": "host:5432",
        "alone": "5432",
        "document": r#"{"list":["a\"","b"],"quoted":"say \"hi\""}"#,
        "numbers": [9007199254740993_u64, 0.1 + 0.2, 0.1, -7],
        "huge": i128::MAX.to_string(),
    });
    assert_eq!(outputs(blueprint), [expected.clone(), expected]);
}
