//! A user's code against the bindings of `schema.json`.
#![cfg(test)]

use terrane::{
    Errors,
    prelude::*,
    testing::{Preview, preview},
};

fn build(add: fn(&Stack)) -> Result<Preview, Errors> {
    preview(move |stack: &Stack| {
        add(stack);
        Ok(())
    })
}

#[test]
fn every_type_and_nesting_mode_is_written_as_terraform_wants_it() {
    let stack = build(|stack| {
        let shapes = acme::Shapes::builder()
            .grid([[1, 2], [3, 4]])
            .deep([("a", [("b", [("c", "d")])])])
            .rows([[acme::shapes::rows::Object::builder().a("x").build()]])
            .pair(json_expr!(["a", 1]))
            .anything(true)
            .nothing(|o| o)
            .hollow(|o| o)
            .one(|o| o.v("1"))
            .many_each(["1", "2"], |o, v| o.v(v))
            .unordered(|o| o.v("1"))
            .keyed("k", |o| o.v("1"))
            .single(|b| b.v("1"))
            .group(|b| b.v("1"))
            .list(|b| b.v("1"))
            .set(|b| b.v("1"))
            .map("k", |b| b.v("1"))
            .empty(|b| b);
        let shapes = stack.add("x", shapes.build());
        let read = [shapes.single().v(), shapes.set().one().v(), shapes.map().get("k").v(), shapes.rows().get(0).get(1).a()];
        stack.output("read", read);
    });
    let stack = stack.unwrap();
    let expected = json_expr!({
        "grid": [[1, 2], [3, 4]], "deep": { "a": { "b": { "c": "d" } } }, "rows": [[{ "a": "x", "b": null }]],
        "pair": ["a", 1], "anything": true, "nothing": {}, "hollow": {}, "one": { "v": "1" },
        "many": [{ "v": "1" }, { "v": "2" }], "unordered": [{ "v": "1" }], "keyed": { "k": { "v": "1" } },
        "single": { "v": "1" }, "group": { "v": "1" }, "list": [{ "v": "1" }], "set": [{ "v": "1" }],
        "map": { "k": { "v": "1" } }, "empty": [{}]
    });
    assert_eq!(Some(stack.resource("odd_shapes.x")), Expr::<Any>::new(expected).known().as_ref());
    let read = r#"["${odd_shapes.x.single.v}","${one(odd_shapes.x.set).v}","${odd_shapes.x.map[\"k\"].v}","${odd_shapes.x.rows[0][1].a}"]"#;
    assert_eq!(stack.json()["output"]["read"]["value"].to_string(), read);
}

#[test]
fn every_argument_is_reachable_and_keeps_its_name() {
    let stack = build(|stack| {
        let required = acme::Names::builder().r#type("type").self_("self").build_("build").t("t").T("T").bool("bool");
        let taken = required.crate_("crate").r#gen("gen").builder_("builder").clone_("clone").into_("into");
        let clashing = taken.known_("known").None("None").Some("Some").dry_run_("dry-run").dry_run("dry_run");
        let odd = clashing.dryRun("dryRun").n1x__53eb826c("1x").n__1e9de8c1("é").rule_each__96064ca5("rule_each");
        let names = stack.add("x", odd.rule_each(["1"], |rule, v| rule.v(v)).build());
        stack.output("read", [names.known_(), names.dry_run_(), names.n1x__53eb826c()]);
    });
    let stack = stack.unwrap();
    let written = stack.resource("odd_names.x").as_object().unwrap();
    assert_eq!(written.iter().filter(|(name, value)| value == name).count(), 20, "{stack}");
    let read = r#"["${odd_names.x.known}","${odd_names.x.dry-run}","${odd_names.x[\"1x\"]}"]"#;
    assert_eq!(stack.json()["output"]["read"]["value"].to_string(), read);
}

#[test]
fn every_type_is_reachable() {
    let stack = build(|stack| {
        stack.add("a", acme::A1::builder().build());
        stack.add("b", acme::A_1::builder().build());
        stack.add("c", acme::DefaultVpc::builder().build());
        stack.add("d", acme::Odd::builder().build());
        stack.add("e", acme::Option::builder().build());
        stack.add("f", acme::Provider_::builder().build());
        stack.add("g", acme::Result::builder().build());
        stack.add("h", acme::Self_::builder().build());
        let _: acme::provider_::Builder = acme::Provider_::builder();
        let _: acme::provider::Builder = acme::Provider::builder();
        let _: acme::self_::Builder = acme::Self_::builder();
        let _: acme::other_thing__76d3609e::Builder = acme::OtherThing__76d3609e::builder();
        let _: acme::ephemeral::token::Builder = acme::ephemeral::Token::builder();
        stack.add("i", acme::OtherThing__76d3609e::builder().build());
    });
    let stack = stack.unwrap();
    let expected = "odd.d odd_a1.a odd_a_1.b odd_default_vpc.c odd_option.e odd_provider.f odd_result.g odd_self.h other_thing.i";
    assert_eq!(stack.addresses().join(" "), expected);
    assert_eq!(stack.resource("other_thing.i")["provider"], "odd");
}

#[test]
fn a_function_takes_parameters_of_any_name() {
    let stack = build(|stack| stack.output("x", acme::func::r#match("a", "b", "c", [1, 2]))).unwrap();
    assert_eq!(stack.json()["output"]["x"]["value"], r#"${provider::odd::match("a", "b", "c", 1, 2)}"#);

    let stack = build(|stack| {
        let number = stack.add("n", Variable::<Number>::new());
        stack.output("x", acme::func::r#match("a", "b", "c", list_expr![1, number]));
    });
    assert_eq!(stack.unwrap().json()["output"]["x"]["value"], r#"${provider::odd::match("a", "b", "c", 1, var.n)}"#);
    let error = build(|stack| stack.output("x", acme::func::r#match("a", "b", "c", func::range(0, 2, 1))));
    assert!(error.unwrap_err().to_string().contains("how many values the function `match` gets"));
}

#[test]
fn only_a_write_only_argument_takes_an_ephemeral_value() {
    let error = build(|stack| {
        let token = stack.add("token", acme::ephemeral::Token::builder().build());
        stack.add("x", acme::Vault::builder().password_wo(token.value()).note(token.value()).build());
    });
    let error = error.unwrap_err().to_string();
    assert!(error.contains("`note` of `odd_vault.x` is stored in state") && !error.contains("`password_wo`"), "{error}");
}

#[test]
fn two_providers_of_one_name_each_get_their_own_blocks() {
    let stack = build(|stack| {
        let far = stack.add("far", acme::Provider::builder().region("far").build());
        stack.add("a", acme::String::builder().build());
        stack.add("b", acme::String::builder().build().provider(&far));
        stack.add("c", rival::String::builder().build());
    });
    let stack = stack.unwrap();
    let providers: Vec<_> = stack.resources("odd_string").iter().map(|block| &block["provider"]).collect();
    assert_eq!(providers, ["acme-odd", "acme-odd.far", "rival-odd"]);
    assert_eq!(stack.json()["terraform"]["required_providers"]["rival-odd"]["source"], "rival/odd");
}

#[test]
fn what_is_deprecated_still_works() {
    let stack = build(|stack| stack.output("x", stack.add("x", acme::Aged::builder().old("a").build()).old()));
    assert_eq!(stack.unwrap().resource("odd_aged.x")["old"], "a");
}

#[test]
fn a_modules_builders_have_names_and_can_be_cloned() {
    fn one(object: module::web_app::one::Builder) -> module::web_app::one::Complete {
        object.v("1")
    }
    let stack = build(|stack| {
        let call: module::web_app::Builder = module::WebApp::builder().one(one);
        assert!(!format!("{call:?}").is_empty());
        stack.add("a", call.clone().build());
        stack.add("b", call.build());
    });
    let stack = stack.unwrap();
    assert_eq!(["a", "b"].map(|id| &stack.json()["module"][id]["one"]["v"]), ["1"; 2]);
}
