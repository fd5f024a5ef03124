//! Every built-in function has a binding, and each binding has the engine's signature.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use terrane::{func::*, prelude::*};
use terrane_rig::{ENGINES, Engine};

use crate::project::{Project, STACK, assert_says, data, json_of};

/// Stands for a result that differs from run to run, or is too long to be worth reading.
const SOME_TEXT: &str = "…";
const TIME: &str = "2027-01-02T03:04:05Z";

/// Expressions, each with the value that the engines must give.
type Cases = Vec<(Expr<Any>, Value)>;

macro_rules! cases {
    ($($call:expr => $expected:tt),* $(,)?) => { vec![$((Expr::untyped(&$call), json!($expected))),*] };
}

fn cases(stack: &Stack, program: &str) -> Cases {
    let asset = stack.add("file", Asset::bytes("a.txt", "${x}")).path();
    let template = stack.add("template", Local::new("${x}!"));
    let key = stack.add("key", terrane_tls::PrivateKey::builder().algorithm("RSA").rsa_bits(1024).build());
    let (path, set) = (&asset, |members: [&str; 2]| toset(members));
    let mut cases = cases![
        abs(-1) => 1, abspath("/a/../b") => "/b", alltrue([true, false]) => false, anytrue([true, false]) => true,
        base64decode("YQ==") => "a", base64encode("a") => "YQ==", base64gzip("a") => SOME_TEXT, base64sha256("a") => SOME_TEXT,
        base64sha512("a") => SOME_TEXT, basename("a/b") => "b", bcrypt("a", 4) => SOME_TEXT, can(tonumber("x")) => false,
        ceil(1.5) => 2, chomp("a\n") => "a", chunklist([1, 2, 3], 2) => [[1, 2], [3]], cidrhost("10.0.0.0/8", 2) => "10.0.0.2",
        cidrnetmask("10.0.0.0/8") => "255.0.0.0", cidrsubnet("10.0.0.0/8", 8, 2) => "10.2.0.0/16",
        cidrsubnets("10.0.0.0/8", [8, 1]) => ["10.0.0.0/16", "10.128.0.0/9"], coalesce("", "a") => "a",
        coalescelist(Vec::<i32>::new(), [1]) => [1], compact(["", "a"]) => ["a"], concat([1], [2]) => [1, 2],
        contains(set(["a", "b"]), "a") => true, csvdecode("a\n1") => [{ "a": "1" }], dirname("a/b") => "a", distinct([1, 1]) => [1],
        element([1, 2], 3) => 2, endswith("ab", "b") => true, ephemeralasnull(1) => 1, file(path) => "${x}",
        filebase64(path) => "JHt4fQ==", filebase64sha256(path) => SOME_TEXT, filebase64sha512(path) => SOME_TEXT,
        fileexists(path) => true, filemd5(path).eq(md5("${x}")) => true, fileset(dirname(path), "*") => ["a.txt"],
        filesha1(path).eq(sha1("${x}")) => true, filesha256(path).eq(sha256("${x}")) => true,
        filesha512(path).eq(sha512("${x}")) => true, flatten([[1], [2]]) => [1, 2], floor(1.5) => 1, format("%03d", [7]) => "007",
        formatdate("YYYY", TIME) => "2027", formatlist("%s!", [["a", "b"]]) => ["a!", "b!"], indent(1, "a\nb") => "a\n b",
        index(["a", "b"], "b") => 1, issensitive(sensitive(1)) => true, join("-", ["a", "b"]) => "a-b", jsondecode("[1]") => [1],
        jsonencode([1]) => "[1]", keys([("a", 1)]) => ["a"], length("ab") => 2, log(4, 2) => 2, lookup([("a", 1)], "b", 2) => 2,
        lower("A") => "a", matchkeys([1, 2], ["a", "b"], ["b"]) => [2], max([1, 2]) => 2, min([1, 2]) => 1,
        merge([("a", 1)], [("a", 2)]) => { "a": 2 }, nonsensitive(sensitive(1)) => 1, distinct([1]).one() => 1, parseint("ff", 16) => 255,
        pathexpand("a") => "a", plantimestamp() => SOME_TEXT, pow(2, 3) => 8, range(1, 6, 2) => [1, 3, 5], regex("[0-9]", "a1") => "1",
        regexall("[0-9]", "1a2") => ["1", "2"], replace("ab", "a", "c") => "cb", reverse([1, 2]) => [2, 1],
        nonsensitive(can(rsadecrypt("YQ==", key.private_key_pem()))) => false,
        setintersection(set(["a", "b"]), ["b"]) => ["b"], setproduct([1], [2, 3]) => [[1, 2], [1, 3]],
        setsubtract(set(["a", "b"]), ["b"]) => ["a"], setunion(set(["a", "a"]), ["b"]) => ["a", "b"], signum(-3) => (-1),
        slice([1, 2, 3], 1, 2) => [2], sort(["b", "a"]) => ["a", "b"], split(",", "a,b") => ["a", "b"], startswith("ab", "a") => true,
        strcontains("abc", "b") => true, strrev("ab") => "ba", substr("abc", 1, 1) => "b", sum([1, 2]) => 3,
        templatefile(path, [("x", "a")]) => "a", templatestring(template, [("x", "a")]) => "a!",
        textdecodebase64("YQA=", "UTF-16LE") => "a", textencodebase64("a", "UTF-16LE") => "YQA=",
        timeadd(TIME, "1h") => "2027-01-02T04:04:05Z", timecmp(TIME, TIME) => 0, timestamp() => SOME_TEXT, title("a b") => "A B",
        tobool("true") => true, tolist(set(["b", "a"])) => ["a", "b"], tomap([("a", 1)]) => { "a": 1 }, tonumber("1") => 1,
        tostring(1) => "1", transpose([("a", ["b"])]) => { "b": ["a"] }, trim("?a?", "?") => "a", trimprefix("ab", "a") => "b",
        trimspace(" a ") => "a", trimsuffix("ab", "b") => "a", try_(tonumber("x"), 1) => 1, upper("a") => "A",
        urlencode("a b") => "a+b", uuid() => SOME_TEXT, uuidv5("dns", "a") => SOME_TEXT, values([("a", 1)]) => [1],
        yamldecode("a: 1") => { "a": 1 }, yamlencode([1]) => "- 1\n", zipmap(["a"], [1]) => { "a": 1 },
        workspace() => "default", path_module() => ".", path_cwd() => SOME_TEXT,
        terrane_local::func::direxists(".") => true,
    ];
    cases.extend(match program {
        "tofu" => cases![base64gunzip(base64gzip("a")) => "a", cidrcontains("10.0.0.0/8", "10.1.0.0") => true, urldecode("a+b") => "a b"],
        _ => cases![convert::<List<String>>([1]) => ["1"]],
    });
    cases
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn every_function_that_an_engine_lists_gives_its_result() {
    for (program, engines) in ENGINES.into_iter().zip(["terraform = \">= 1.15\"", "opentofu = \">= 1.11\""]) {
        let project = Project::of(&[("live/_global.toml", &format!("terrane.engines.{engines}"))]);
        project.with(move |stack| {
            let (calls, expected): (Vec<_>, Vec<_>) = cases(stack, program).into_iter().unzip();
            stack.output("results", calls);
            stack.output("expected", expected);
            Ok(())
        });
        let engine = project.engine(program, STACK);
        engine.apply();
        let (outputs, calls) = (engine.outputs(), project.json(STACK)["output"]["results"]["value"].take());
        for (index, expected) in outputs["expected"].as_array().unwrap().iter().enumerate() {
            let result = &outputs["results"][index];
            assert!(
                result == expected || (expected == SOME_TEXT && result.is_string()),
                "{program}: {} gave {result}",
                calls[index]
            );
        }

        let listed: Value =
            Engine::new(program, project.path("")).run(&["metadata", "functions", "-json"]).parse().unwrap();
        let calls = calls.to_string();
        let called: BTreeSet<_> =
            calls.split('(').filter_map(|before| before.rsplit(|c: char| !c.is_alphanumeric()).next()).collect();
        let names = listed["function_signatures"].as_object().unwrap().keys().filter(|name| !name.contains("::"));
        assert_eq!(names.filter(|name| !called.contains(name.as_str())).collect::<Vec<_>>(), [""; 0], "{program}");
    }
}

/// Applies a stack whose output holds `cases`, and compares each result on both engines.
fn assert_results(cases: fn(&Stack) -> Cases) {
    for program in ENGINES {
        let project = Project::new();
        project.with(move |stack| {
            let (results, expected): (Vec<_>, Vec<_>) = cases(stack).into_iter().unzip();
            stack.output("results", results);
            stack.output("expected", expected);
            Ok(())
        });
        let engine = project.engine(program, STACK);
        engine.apply();
        let outputs = engine.outputs();
        assert_eq!(outputs["results"], outputs["expected"], "{program}");
    }
}

/// A reference to `value`, which is unknown until it is applied.
fn applied<V: terrane::Value>(stack: &Stack, id: &str, value: V) -> Expr<V::Type> {
    stack.add(id, data(value)).output().cast()
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn variadic_functions_take_literals_and_references() {
    assert_results(|stack| {
        let (text, number) = (&applied(stack, "text", "r"), &applied(stack, "number", 4));
        let (list, map) = (&applied(stack, "list", ["r"]), &applied(stack, "map", [("b", "r")]));
        let lacking = Expr::<Any>::new([("a", "x")]).attribute("b").cast::<String>();
        cases![
            cidrsubnets!("10.0.0.0/8", 4, number) => ["10.0.0.0/12", "10.16.0.0/12"],
            coalesce!("", Null, text, "x") => "r",
            coalescelist!(Vec::<String>::new(), Empty, list, ["x"]) => ["r"],
            concat_!(["a"], list, toset(list), list_expr!["b", text]) => ["a", "r", "r", "b", "r"],
            concat_!(list) => ["r"],
            format_!("%s:%02d:%s", text, 7, "x") => "r:07:x",
            format_!("100%%") => "100%",
            formatlist!("%s-%s-%d", list, "x", number) => ["r-x-4"],
            join!("-", ["a"], list, ["b"]) => "a-r-b",
            max!(1, number, 2.5) => 4,
            min!(7, number, 5) => 4,
            merge!([("a", "x"), ("b", "x")], map, None::<BTreeMap<String, String>>, map_expr! { "c": text })
                => { "a": "x", "b": "r", "c": "r" },
            setintersection!(["a", "r"], list, ["r", "b"]) => ["r"],
            setproduct!(["a", "b"], list, ["c"]) => [["a", "r", "c"], ["b", "r", "c"]],
            setunion!(toset(list), ["a"], ["b", "a"]) => ["a", "b", "r"],
            try_!(list.get(1), &lacking, map.get("b"), "x") => "r",
            try_!(&lacking, &lacking, "x") => "x",
        ]
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn mixed_and_optional_collections_reach_the_provider() {
    assert_results(|stack| {
        let text = &applied(stack, "text", "r");
        let keepers = |id, keepers: Expr<Map<String>>| {
            stack.add(id, terrane_random::Pet::builder().keepers(keepers).build()).keepers()
        };
        let shuffle = terrane_random::Shuffle::builder();
        let mixed = stack.add("list", shuffle.clone().input(list_expr!["a", text]).build());
        let optional = stack.add("some", shuffle.input(Some(vec!["a", "b"])).build());
        cases![
            mixed.input() => ["a", "r"],
            optional.input() => ["a", "b"],
            keepers("map", map_expr! { "a": "x", text: text }) => { "a": "x", "r": "r" },
            keepers("none", Expr::new(None::<BTreeMap<String, String>>)) => null,
            applied(stack, "any", map_expr! { Any; "a": 1, "b": text, "c": list_expr![Any; true, text, Null] })
                => { "a": 1, "b": "r", "c": [true, "r", null] },
        ]
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_untyped_value_is_indexed_by_number_string_or_expression() {
    assert_results(|stack| {
        let value = applied(stack, "value", json_expr!({ "a b": ["x", { "k": "y" }], "key": "k" }));
        let (number, text) = (applied(stack, "number", 1), applied(stack, "text", "a b"));
        cases![value.get("a b").get(0) => "x", value.get(text).get(number).get(value.get("key")) => "y"]
    });
}

#[test]
fn a_providers_function_requires_its_provider() {
    let json = json_of(|stack| {
        stack.output("exists", terrane_local::func::direxists("."));
        Ok(())
    });
    assert_eq!(json["terraform"]["required_providers"]["local"]["source"], "hashicorp/local");
    let errors = crate::project::errors_of(|stack| {
        stack.output("text", urldecode("a"));
        Ok(())
    });
    assert_says(&errors, &["urldecode is outside the declared engine range, Terraform"]);
}
