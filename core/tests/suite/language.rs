//! What synth makes of blocks and expressions, and what it refuses. `engine` has the same through Terraform.

use std::collections::{HashMap, HashSet};

use serde_json::json;
use terrane::{prelude::*, testing};
use terrane_aws as aws;
use terrane_local as local;
use terrane_random as random;

use crate::project::{assert_says, data, errors_of, json_of, line_above};

struct Pair;

impl Component for Pair {
    type Handle = TerraformData;

    fn add_to(self, scope: &Scope) -> TerraformData {
        scope.add("left", data(1));
        scope.add("right", data(2))
    }
}

#[test]
fn addresses_come_from_ids() {
    let stack = testing::preview(|stack: &Stack| {
        stack.scope("outer").add("pair", Pair);
        stack.add("old", data(0).pin_address("terraform_data.app_old_A1B2C3D4"));
        Ok(())
    });
    let expected =
        ["app_old_A1B2C3D4", "outer__pair__left", "outer__pair__right"].map(|name| format!("terraform_data.{name}"));
    assert_eq!(stack.unwrap().addresses(), expected);
}

#[test]
fn all_errors_come_at_once_each_at_its_line() {
    let lines = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = lines.clone();
    let errors = errors_of(move |stack| {
        let mut lines = seen.lock().unwrap();
        stack.add("twice", data(1));
        lines.push(line_above());
        stack.add("twice", Pair);
        lines.push(line_above());
        stack.add("nan", data(f64::NAN));
        lines.push(line_above());
        for id in ["../up", "a__b", "end_", "1st", "", "é"] {
            stack.add(id, data(1));
        }
        Ok(())
    });
    lines.lock().unwrap().iter().for_each(|line| assert_says(&errors, &[line]));
    assert_says(&errors, &["the id `twice` is used twice", "first used here", "cannot store the number NaN"]);
    assert_eq!(errors.matches("cannot be an id").count(), 6, "{errors}");
    assert_eq!(errors.matches("error:").count(), 8, "{errors}");
}

#[test]
fn a_pinned_address_must_be_valid_and_free() {
    let errors = errors_of(|stack| {
        stack.add("a", data(1));
        stack.add("b", data(2).pin_address("a"));
        stack.add("c", data(3).pin_address("aws_vpc.main"));
        Ok(())
    });
    assert_says(
        &errors,
        &["`terraform_data.a` is declared twice", "`terraform_data.aws_vpc.main` is not a valid address"],
    );
}

#[test]
fn setters_take_plain_rust_values() {
    let json = json_of(|stack| {
        let (name, absent) = (String::from("jobs"), None::<u32>);
        let tags = HashMap::from([("b".to_owned(), "2"), ("a".to_owned(), "1")]);
        let queue = aws::SqsQueue::builder().name(&name).delay_seconds(5_u8).max_message_size(absent).tags(&tags);
        let queue = stack.add("queue", queue.build());
        let zones = (1..3).map(|zone| format!("zone{zone}"));
        stack.add("list", random::Shuffle::builder().input(zones).keepers([("queue", queue.arn())]).build());
        let groups = HashSet::from(["c", "a", "b"]);
        stack.add("set", aws::DbInstance::builder().instance_class("x").vpc_security_group_ids(groups).build());
        Ok(())
    });
    let resources = &json["resource"];
    let queue = &resources["aws_sqs_queue"]["queue"];
    assert_eq!(
        [&queue["name"], &queue["delay_seconds"], &queue["tags"]["a"]],
        [&json!("jobs"), &json!(5), &json!("1")]
    );
    assert_eq!(queue.get("max_message_size"), Some(&json!(null)));
    assert_eq!(
        resources["random_shuffle"]["list"],
        json!({ "input": ["zone1", "zone2"], "keepers": { "queue": "${aws_sqs_queue.queue.arn}" } })
    );
    assert_eq!(resources["aws_db_instance"]["set"]["vpc_security_group_ids"], json!(["a", "b", "c"]));
}

#[test]
fn a_set_in_a_list_argument_is_sorted_and_has_no_repeats() {
    let json = json_of(|stack| {
        let names = stack.add("names", Variable::<List<String>>::new());
        stack.add("literal", random::Shuffle::builder().input(func::toset(["b", "a", "a"])).build());
        stack.add("computed", random::Shuffle::builder().input(func::toset(names)).build());
        Ok(())
    });
    assert_eq!(json["resource"]["random_shuffle"]["literal"]["input"], json!(["a", "b"]));
    assert_eq!(json["resource"]["random_shuffle"]["computed"]["input"], "${toset(var.names)}");
}

#[test]
fn templates_take_what_format_takes() {
    let json = json_of(|stack| {
        let (host, port) = (stack.add("host", Variable::<String>::new()), 80);
        stack.output("text", format_expr!("{{{host}}}:{port:04}/{}/{0}/{path}", 'x', path = host));
        stack.output("number", format_expr!("{}", Expr::<Number>::new(1) + 1));
        stack.output(
            "document",
            json_expr!({ "a": [null, port, { host: -1 }], format!("k{port}"): HashMap::<String, bool>::new() }),
        );
        Ok(())
    });
    assert_eq!(json["output"]["text"]["value"], "{${var.host}}:0080/x/x/${var.host}");
    assert_eq!(json["output"]["number"]["value"], "${tostring(1 + 1)}");
    assert_eq!(json["output"]["document"]["value"], json!({ "a": [null, 80, "${{(var.host) = -1}}"], "k80": {} }));
}

#[test]
fn unset_null_empty_list_and_empty_block_are_four_things() {
    let json = json_of(|stack| {
        let group = aws::SecurityGroup::builder().description(Null).egress_each(None, |rule, ()| rule).timeouts(|t| t);
        stack.add("group", group.build());
        Ok(())
    });
    let group = &json["resource"]["aws_security_group"]["group"];
    let values = ["name", "description", "egress", "timeouts"].map(|name| group.get(name).cloned());
    assert_eq!(values, [None, Some(json!(null)), Some(json!([])), Some(json!({}))]);
}

#[test]
fn mistakes_that_types_cannot_catch_are_refused() {
    let errors = errors_of(|stack| {
        stack.add("null", aws::IamRole::builder().assume_role_policy(None::<&str>).build());
        let twice = aws::S3BucketVersioning::builder().bucket("b");
        let twice =
            twice.versioning_configuration(|c| c.status("Enabled")).versioning_configuration(|c| c.status("Enabled"));
        stack.add("twice", twice.build());
        let mut escaped = None;
        stack.add("many", count(2, |index| data(escaped.insert(index).clone())));
        stack.add("escaped", data(escaped));
        let size = stack.add("size", Variable::<Number>::new().default(func::abs(1)));
        stack.add("trigger", data(1).replace_triggered_by(size).ignore_changes(|own| func::upper(own.id())));
        stack.add("hidden", Untyped::resource("aws_vpc", |vpc| vpc.block("dynamic", |block| block)));
        stack.add("count", Variable::<bool>::new());
        stack.add("keys", data(json_expr!({ "StringEquals": { "a": 1 }, "StringEquals": { "b": 2 } })));
        stack.edit::<aws::IamRole>("nul", |role| role.build());
        Ok(())
    });
    assert_says(
        &errors,
        &[
            "`assume_role_policy` of `aws_iam_role.null` is required, but is null",
            "`versioning_configuration` is given 2 times",
            "`input` of `terraform_data.escaped` uses a closure's parameter outside",
            "`default` of `var.size` must be a literal",
            "put any other value in a `TerraformData`",
            "`ignore_changes` of `terraform_data.trigger`",
            "a variable named `count`",
            "has the key `StringEquals` twice",
            "policies could not see into a `dynamic` block",
            "there is no `aws_iam_role` at `nul`",
            "did you mean `null`?",
        ],
    );
}

#[test]
fn a_second_call_never_drops_the_members_of_the_first() {
    let errors = errors_of(|stack| {
        let (map, list) = (stack.add("map", Variable::<Map<String>>::new()), ["10.0.0.0/8"]);
        stack.add("literal", aws::Vpc::builder().tags([("a", "1")]).tags([("b", "2")]).build());
        stack.add("computed", aws::Vpc::builder().tags(&map).tags(&map).tags(Null).build());
        let group = aws::SecurityGroup::builder().ingress(|rule| rule.cidr_blocks(list).cidr_blocks(list));
        stack.add("nested", group.build());
        stack.add("untyped", Untyped::resource("aws_vpc", |vpc| vpc.set("tags", [("a", "1")]).set("tags", &map)));
        stack.add("run", data(1).provisioner(|_| Provisioner::local_exec("true").environment(&map).environment(&map)));
        let [a, b] = ["a", "b"].map(|id| stack.add(id, aws::data::Vpc::builder().build()));
        stack.add("check", Check::new().assert(true, "").owns(&a).owns(&b));
        Ok(())
    });
    assert_eq!(errors.matches("is set twice").count(), 5, "{errors}");
    assert_says(
        &errors,
        &["`tags` of `aws_vpc.literal`", "`cidr_blocks` is set twice", "only one data source", file!()],
    );

    let json = json_of(|stack| {
        let queue = aws::SqsQueue::builder().name("first").name("last").tags(Empty).tags([("a", "1")]);
        stack.add("queue", queue.build());
        Ok(())
    });
    let queue = &json["resource"]["aws_sqs_queue"]["queue"];
    assert_eq!([&queue["name"], &queue["tags"]["a"]], ["last", "1"]);
}

#[test]
fn a_feature_outside_the_engine_range_is_an_error() {
    let blueprint = |stack: &Stack| {
        stack.add("password", random::ephemeral::Password::builder().length(8).build());
        stack.add("run", local::action::Command::builder().command("true").build());
        Ok(())
    };
    let with = |engines: Json| {
        let app = App::new().stack(testing::STACK, blueprint);
        app.settings("", json_expr!({ "terrane": { "engines": engines } })).preview(testing::STACK)
    };
    assert_says(
        &errors_of(blueprint),
        &["an action is outside the declared engine range", r#"{ terraform = ">= 1.14" }"#],
    );
    assert_says(
        &with(json_expr!({ "terraform": "~> 1.9" })).unwrap_err().to_string(),
        &["an ephemeral value is outside"],
    );
    assert_says(&with(json_expr!({ "terraform": "new" })).unwrap_err().to_string(), &["not a version constraint"]);
    let allowed = with(json_expr!({ "terraform": ">= 1.14, < 2.0" })).unwrap();
    assert_eq!(allowed.json()["terraform"]["required_version"], ">= 1.14, < 2.0");
}

#[test]
fn a_move_must_not_start_at_a_declared_address() {
    let errors = errors_of(|stack| {
        stack.add("old", Pair);
        stack.add("new", Pair.moved_from("old"));
        stack.add("one", data(1).moved_from("gone"));
        stack.add("two", data(1).moved_from("gone"));
        stack.add("kept", Removed::forget("terraform_data.one"));
        stack.add("scope", Pair.moved_from("terraform_data.old"));
        Ok(())
    });
    let expected = [
        "`terraform_data.old__left` cannot be moved away",
        "moved to two places",
        "cannot be removed",
        "only a single resource",
    ];
    assert_says(&errors, &expected);
}

#[test]
fn tags_go_on_everything_that_takes_them_in_a_legal_form() {
    let app = App::new().stack("acme/dev/app", |stack: &Stack| {
        let extra = stack.add("extra", Variable::<Map<String>>::new());
        stack.add("plain", aws::Vpc::builder().build());
        stack.add("own", aws::Vpc::builder().tags([("Name", "mine"), ("env", "other")]).build());
        stack.add("computed", aws::Vpc::builder().tags(extra).build());
        stack.add("lookup", aws::data::Vpc::builder().build());
        Ok(())
    });
    let stack = app.settings("acme", json_expr!({ "terrane": { "team": "R&D", "tags": { "cost": "42" } } }));
    let stack = stack.preview("acme/dev/app").unwrap();
    let all = json!({ "name": "dev-app", "provisioner": "terraform", "team": "R-D", "app": "app", "env": "dev", "org": "acme", "cost": "42" });
    assert_eq!(stack.resource("aws_vpc.plain")["tags"], all);
    let own = &stack.resource("aws_vpc.own")["tags"];
    assert_eq!([own.get("name"), own.get("Name"), own.get("env")], [None, Some(&json!("mine")), Some(&json!("other"))]);
    assert_says(
        stack.resource("aws_vpc.computed")["tags"].as_str().unwrap(),
        &["${merge(", "{\"app\" = \"app\"", "var.extra)}"],
    );
    assert_eq!(stack.json()["data"]["aws_vpc"]["lookup"], json!({}));
}

#[test]
fn the_users_tag_wins_whatever_its_case_or_source() {
    let preview = |terrane: Json| {
        let app = App::new().stack("acme/dev/app", |stack: &Stack| {
            let other = aws::Provider::builder().default_tags(|defaults| defaults.tags([("ENV", "aliased")]));
            let other = stack.add("other", other.build());
            stack.add("plain", aws::Vpc::builder().build());
            stack.add("aliased", aws::Vpc::builder().build().provider(&other));
            stack.add("local", aws::Vpc::builder().tags(stack.add("tags", Local::new([("Name", "mine")]))).build());
            Ok(())
        });
        app.settings("acme", json_expr!({ "terrane": terrane })).preview("acme/dev/app")
    };
    let aws = json_expr!({ "default_tags": { "tags": { "org": "mine", "cost": "42" } } });
    let stack = preview(json_expr!({ "tags": { "App": "shop" }, "providers": { "aws": aws } })).unwrap();
    let tags = |id: &str| &stack.resource(&format!("aws_vpc.{id}"))["tags"];
    let plain = json!({ "App": "shop", "env": "dev", "name": "dev-app", "org": "mine", "provisioner": "terraform" });
    assert_eq!(tags("plain"), &plain);
    let aliased =
        json!({ "App": "shop", "ENV": "aliased", "name": "dev-app", "org": "acme", "provisioner": "terraform" });
    assert_eq!(tags("aliased"), &aliased);
    let local = r#"${merge({"App" = "shop", "env" = "dev", "org" = "mine", "provisioner" = "terraform"}, local.tags)}"#;
    assert_eq!(tags("local"), local);

    let errors = preview(json_expr!({ "tags": { "r&d": "1", "r-d": "2" } })).unwrap_err().to_string();
    assert_says(&errors, &["the tag `r-d` becomes `r-d`", "give it another key"]);
}

#[test]
fn a_tag_from_a_transform_wins_too() {
    let app = App::new().transform(|block, _| {
        if block.type_name() == "aws_vpc" {
            block.raw_argument("tags.Name", "mine");
        }
    });
    let app = app.stack("acme/dev/app", |stack: &Stack| {
        stack.add("vpc", aws::Vpc::builder().build());
        Ok(())
    });
    let expected = json!({ "Name": "mine", "app": "app", "env": "dev", "org": "acme", "provisioner": "terraform" });
    assert_eq!(app.preview("acme/dev/app").unwrap().resource("aws_vpc.vpc")["tags"], expected);
}

#[test]
fn an_alias_and_a_dependency_reach_every_block_of_a_component() {
    struct Mixed(aws::Provider);

    impl Component for Mixed {
        type Handle = ();

        fn add_to(self, scope: &Scope) {
            scope.add("vpc", aws::Vpc::builder().build());
            scope.add("own", aws::Vpc::builder().build().provider(&self.0));
            scope.add("untyped", Untyped::resource("aws_vpc", |vpc| vpc));
            scope.add("pet", random::Pet::builder().build());
        }
    }

    let json = json_of(|stack| {
        let [us, eu] = ["us", "eu"].map(|id| stack.add(id, aws::Provider::builder().build()));
        let first = stack.add("first", data(1));
        stack.add("all", Mixed(eu).provider(&us).depends_on(&first));
        stack.add("lookups", count(2, |_| aws::data::Vpc::builder().build()).depends_on(&first));
        Ok(())
    });
    let (vpcs, pet) = (&json["resource"]["aws_vpc"], &json["resource"]["random_pet"]["all__pet"]);
    assert_eq!([&vpcs["all__vpc"]["provider"], &vpcs["all__own"]["provider"]], ["aws.us", "aws.eu"]);
    assert_eq!(vpcs["all__untyped"]["provider"], "aws.us");
    assert_eq!(pet, &json!({ "depends_on": ["terraform_data.first"] }));
    assert_eq!(json["data"]["aws_vpc"]["lookups"]["depends_on"], pet["depends_on"]);
}

#[test]
fn a_call_that_would_have_no_effect_is_refused() {
    let errors = errors_of(|stack| {
        let [us, eu] = ["us", "eu"].map(|id| stack.add(id, aws::Provider::builder().build()));
        let first = stack.add("first", data(1));
        stack.add("pair", Pair.provider(&us));
        stack.add("twice", count(2, |_| aws::Vpc::builder().build()).provider(&us).provider(&eu));
        stack.add("local", Local::new(1).depends_on(&first));
        stack.add("output", Output::new(1).moved_from("old"));
        stack.add("lookup", aws::data::Vpc::builder().build().moved_from("old"));
        stack.add("adopted", Untyped::data("aws_vpc", |vpc| vpc).import_id("vpc-1"));
        stack.add("same", Pair.moved_from("same"));
        Ok(())
    });
    let expected = [
        "nothing in `pair` uses the provider `aws`",
        "`twice` has an alias of `aws` already",
        "`local.local` cannot wait",
        "`output.output` is not a resource",
        "`data.aws_vpc.lookup` is not a resource",
        "`data.aws_vpc.adopted` is not a resource",
        "`same` is where it is now",
    ];
    assert_says(&errors, &expected);
    assert_eq!(errors.matches(file!()).count(), expected.len(), "{errors}");
}

#[test]
fn conventions_are_replaced_in_one_place() {
    let app = App::new()
        .naming(|site, kind| format!("{}_{kind}", site.org()))
        .tagging(|site| vec![("at".into(), site.path().into())]);
    let app = app.settings("*/*/app", json_expr!({ "terrane": { "names": { "old": "legacy" } } })).stack(
        "acme/dev/app",
        |stack: &Stack| {
            stack.add("new", aws::SqsQueue::builder().name(stack.scope("inner").name("jobs")).build());
            stack.add("old", aws::SqsQueue::builder().name(stack.name("old")).build());
            Ok(())
        },
    );
    let stack = app.preview("acme/dev/app").unwrap();
    assert_eq!(stack.resource("aws_sqs_queue.new"), &json!({ "name": "acme_jobs", "tags": { "at": "acme/dev/app" } }));
    assert_eq!(stack.resource("aws_sqs_queue.old")["name"], "legacy");
}

#[test]
fn a_name_that_would_override_nothing_is_refused() {
    let errors = |target: &str| {
        let app = App::new().settings(target, json_expr!({ "terrane": { "names": { "job": "legacy" } } }));
        let app = app.stack("acme/dev/app", |stack: &Stack| {
            stack.add("job", aws::SqsQueue::builder().name(stack.name("jobs")).build());
            Ok(())
        });
        app.preview("acme/dev/app").unwrap_err().to_string()
    };
    assert_says(&errors("acme/dev/app"), &["nothing in the stack is named `job`", "did you mean `jobs`?"]);
    assert_says(&errors("acme/dev"), &["`terrane.names` belongs in a stack's or service's file"]);
}

#[test]
fn a_variadic_macro_writes_one_call() {
    let json = json_of(|stack| {
        let names = stack.add("names", Variable::<List<String>>::new());
        stack.output("all", func::concat_!(["a"], &names, ["b"],));
        stack.output("first", func::try_!(names.get(0), names.get(1), "none"));
        Ok(())
    });
    assert_eq!(json["output"]["all"]["value"], r#"${concat(["a"], var.names, ["b"])}"#);
    assert_eq!(json["output"]["first"]["value"], r#"${try(var.names[0], var.names[1], "none")}"#);
}

#[test]
fn a_list_or_map_mixes_literals_and_references() {
    let json = json_of(|stack| {
        let url = stack.add("queue", aws::SqsQueue::builder().build()).url();
        let group = aws::SecurityGroup::builder()
            .tags(map_expr! { "A": "x", "URL": &url, format!("{}", 1): Null })
            .ingress(|rule| rule.security_groups(list_expr!["a", &url]).cidr_blocks(list_expr![]));
        stack.add("group", group.build());
        stack.output("text", map_expr! { String; "policy": json_expr!([1]), "url": &url });
        stack.output("numbers", list_expr![1, 2.5, func::length(&url)]);
        Ok(())
    });
    let (group, url) = (&json["resource"]["aws_security_group"]["group"], "${aws_sqs_queue.queue.url}");
    assert_eq!([&group["tags"]["A"], &group["tags"]["URL"]], ["x", url]);
    assert_eq!(group["ingress"][0]["security_groups"], json!(["a", url]));
    assert_eq!(group["ingress"][0]["cidr_blocks"], json!([]));
    assert_eq!(json["output"]["text"]["value"], json!({ "policy": "${jsonencode([1])}", "url": url }));
    assert_eq!(json["output"]["numbers"]["value"], json!([1, 2.5, "${length(aws_sqs_queue.queue.url)}"]));

    let errors = errors_of(|stack| {
        stack.output("twice", map_expr! { "A": "x", "A": "y" });
        Ok(())
    });
    assert_says(&errors, &["a `map_expr!` has the key `A` twice"]);
}

#[test]
fn an_option_of_a_collection_is_the_collection_or_null() {
    fn known<T>(value: impl IntoExpr<T>) -> serde_json::Value {
        value.into_expr().known().unwrap()
    }
    macro_rules! assert_optional {
        ($type:ty: $($value:expr),* => $expected:tt) => {$(
            let (some, none) = (Some($value), Some($value).filter(|_| false));
            assert_eq!([known::<$type>(&some), known::<$type>(some.as_ref())], [json!($expected), json!($expected)]);
            assert_eq!([known::<$type>(&none), known::<$type>(none)], [json!(null), json!(null)]);
            assert_eq!(known::<$type>(some), json!($expected));
        )*};
    }
    let (list, set) = (Expr::<List<String>>::new(["a"]), Expr::<Set<String>>::new(["a"]));
    assert_optional!(List<String>: vec!["a".to_owned()], ["a"], list.clone(), set.clone() => ["a"]);
    assert_optional!(Set<String>: vec!["a"], HashSet::from(["a"]), list.clone(), set.clone() => ["a"]);
    assert_optional!(List<Number>: vec![1_u16], [1] => [1]);
    assert_optional!(Map<String>: HashMap::from([("a", "b")]), vec![("a", "b")], map_expr! { "a": "b" } => { "a": "b" });
    assert_eq!(known::<List<String>>(Some(vec!["a"]).as_deref()), json!(["a"]));
    assert_eq!(known::<List<List<Number>>>(Expr::from(&Some(vec![[1]]))), json!([[1]]));

    // An `Option` of one member is an iterator, like any other.
    assert_eq!([known::<List<String>>(Some("a")), known::<List<String>>(None::<&str>)], [json!(["a"]), json!([])]);
    assert_eq!(known::<Map<String>>(Some(("a", "b"))), json!({ "a": "b" }));
}

#[test]
fn helpers_name_builders_by_their_terraform_path() {
    use aws::{builders::Given, security_group::ingress};

    fn https(rule: ingress::Builder) -> ingress::Complete {
        rule.from_port(443).to_port(443).protocol("tcp")
    }
    fn port(rule: Expr<ingress::Object>) -> Expr<Number> {
        rule.from_port()
    }
    fn under_apps<S>(role: aws::iam_role::Builder<S>) -> aws::iam_role::Builder<S> {
        role.path("/apps/")
    }
    fn trusting(role: aws::iam_role::Builder) -> aws::iam_role::Builder<Given> {
        role.assume_role_policy("{}")
    }

    let json = json_of(|stack| {
        let group = stack.add("group", aws::SecurityGroup::builder().ingress(https).build());
        stack.output("port", port(group.ingress().one()));
        let role: aws::iam_role::Complete = trusting(under_apps(aws::IamRole::builder()));
        assert!(!format!("{role:?}").is_empty());
        stack.add("copy", role.clone().description("copy").build());
        stack.add("original", role.build());
        Ok(())
    });
    assert_eq!(json["resource"]["aws_security_group"]["group"]["ingress"][0]["to_port"], 443);
    assert_eq!(json["output"]["port"]["value"], "${one(aws_security_group.group.ingress).from_port}");
    let roles = &json["resource"]["aws_iam_role"];
    assert_eq!([&roles["copy"]["path"], &roles["original"]["path"]], ["/apps/"; 2]);
    assert_eq!([&roles["copy"]["description"], &roles["original"]["description"]], [&json!("copy"), &json!(null)]);
}

#[test]
fn a_meta_argument_that_is_set_by_name_is_never_dropped() {
    let json = json_of(|stack: &Stack| {
        let own = json_expr!({ "condition": true, "error_message": "Raw." });
        let raw = data(1).raw_argument("lifecycle.prevent_destroy", true).raw_argument("lifecycle.precondition", own);
        stack.add("a", raw.create_before_destroy(true).precondition(false, "Typed."));
        Ok(())
    });
    let conditions = [(json!(true), "Raw."), (json!("${false && path.module != \"\"}"), "Typed.")]
        .map(|(condition, message)| serde_json::json!({ "condition": condition, "error_message": message }));
    let expected =
        serde_json::json!({ "create_before_destroy": true, "precondition": conditions, "prevent_destroy": true });
    assert_eq!(json["resource"]["terraform_data"]["a"]["lifecycle"], expected);

    let errors = errors_of(|stack: &Stack| {
        let first = stack.add("first", data(1).raw_argument("lifecycle.prevent_destroy", true).prevent_destroy(false));
        stack.add("second", data(1).raw_argument("depends_on", ["module.a"]).depends_on(&first));
        Ok(())
    });
    assert_says(&errors, &["`prevent_destroy` is set by name and also", "`depends_on` is set by name and also"]);
}
