//! Policies, waivers and transforms.

use terrane::{prelude::*, testing::Preview};
use terrane_aws as aws;

use crate::project::{STACK, assert_says};

fn no_open_ingress() -> Policy {
    Policy::new("closed", |review| {
        for (block, group) in review.all::<aws::SecurityGroup>() {
            let closed = group.ingress().all(|rule| rule.cidr_blocks().all(|cidr| cidr.ne("0.0.0.0/0")));
            review.require(block, closed, "ingress must not be open to the world");
        }
    })
}

fn short_names() -> Policy {
    Policy::new("short", |review| {
        for block in review.named("aws_security_group") {
            review.require_known(
                block,
                block.get("name"),
                |name| name.as_str().is_none_or(|name| name.len() < 9),
                "too long",
            );
        }
    })
}

fn group(cidr: impl IntoExpr<String>) -> terrane::Resource<aws::SecurityGroup> {
    aws::SecurityGroup::builder().ingress(|rule| rule.cidr_blocks([cidr])).build()
}

fn review(app: App, build: fn(&Stack)) -> std::result::Result<Preview, String> {
    let app = app.policy(no_open_ingress()).policy(short_names()).stack(STACK, move |stack: &Stack| {
        build(stack);
        Ok(())
    });
    app.preview(STACK).map_err(|errors| errors.to_string())
}

#[test]
fn no_escape_hatch_slips_past() {
    let errors = review(App::new(), |stack| {
        let open = json_expr!([{ "cidr_blocks": ["0.0.0.0/0"] }]);
        stack.add("fine", group("10.0.0.0/8"));
        stack.add("bare", aws::SecurityGroup::builder().build());
        stack.add("typed", group("0.0.0.0/0"));
        stack.add("local", group(stack.add("local", Local::new("0.0.0.0/0"))));
        stack.add("raw", group("10.0.0.0/8").raw_argument("ingress", &open));
        stack.add("untyped", Untyped::resource("aws_security_group", |group| group.set("ingress", &open)));
        stack.add("edited", group("10.0.0.0/8"));
        stack.edit::<aws::SecurityGroup>("edited", |group| {
            group.ingress(|rule| rule.cidr_blocks(["0.0.0.0/0"])).build()
        });
    });
    let errors = errors.unwrap_err();
    for id in ["typed", "local", "raw", "untyped", "edited"] {
        assert_says(&errors, &[&format!("`aws_security_group.{id}` breaks policy `closed`"), file!()]);
    }
    assert_eq!(errors.matches("error:").count(), 5, "{errors}");
}

#[test]
fn an_unknown_value_becomes_a_precondition_or_is_reported() {
    let stack =
        review(App::new(), |stack| drop(stack.add("group", group(stack.add("cidr", Variable::<String>::new())))));
    let precondition = stack.unwrap().resource("aws_security_group.group")["lifecycle"]["precondition"][0].to_string();
    assert_says(&precondition, &["var.cidr != ", "Policy closed: ingress must not be open"]);

    let errors = review(App::new(), |stack| {
        stack.add("raw", group(Expr::<String>::raw("local.cidr")));
        stack.add("named", aws::SecurityGroup::builder().name(stack.add("name", Variable::<String>::new())).build());
    });
    let errors = errors.unwrap_err();
    assert_eq!(errors.matches("cannot be shown to meet policy").count(), 2);
    assert_says(&errors, &["a value is not known until plan or apply. The policy's rule is: ingress must not be open"]);
}

#[test]
fn a_policy_finds_every_block_that_a_value_refers_to() {
    let sources = Policy::new("sources", |review| {
        for block in review.resources() {
            let names: Vec<_> = review.sources(&block.get("input")).iter().map(|source| source.address()).collect();
            review.require(block, names.is_empty(), format!("{names:?}, in a plan: {}", review.is_plan()));
        }
    });
    let app = App::new().policy(sources).stack("acme/dev/app", |stack: &Stack| {
        let [a, _, c] = ["a", "b", "c"].map(|id| stack.add(id, crate::project::data(id)).id());
        stack.add("all", crate::project::data([func::upper(c), a]));
        Ok(())
    });
    let errors = app.preview("acme/dev/app").unwrap_err().to_string();
    assert_says(&errors, &[r#"["terraform_data.a", "terraform_data.c"], in a plan: false"#]);
}

#[test]
fn a_waiver_needs_a_reason_and_is_listed() {
    let waiver = json_expr!({ "closed": { "reason": "public site", "addresses": ["*.web*"] } });
    let app = || App::new().settings("", json_expr!({ "terrane": { "waivers": waiver } }));
    let stack = review(app(), |stack| {
        stack.add("web1", group("0.0.0.0/0"));
        stack.add("bastion", group("0.0.0.0/0").waive("closed", "guarded by keys"));
    });
    let reasons: Vec<_> = stack.unwrap().waived().iter().map(|waived| waived.reason.clone()).collect();
    assert_eq!(reasons, ["public site", "guarded by keys"]);

    let errors = review(app(), |stack| {
        stack.add("db", group("0.0.0.0/0"));
        stack.add("blank", group("10.0.0.0/8").waive("closed", " "));
        stack.add("typo", group("10.0.0.0/8").waive("close", "x"));
    });
    assert_says(&errors.unwrap_err(), &["`aws_security_group.db` breaks", "needs a reason", "did you mean `closed`?"]);
}

#[test]
fn a_transform_changes_every_matching_resource_before_policies_run() {
    let app = App::new().transform(|block, site| {
        block.edit::<aws::SecurityGroup>(|group| group.name(site.env()).build().prevent_destroy(true))
    });
    let stack = review(app, |stack| {
        stack.add("group", aws::SecurityGroup::builder().name("far too long").build());
        stack.add("vpc", aws::Vpc::builder().build());
    });
    let stack = stack.unwrap();
    assert_eq!(stack.resource("aws_security_group.group")["name"], "dev");
    assert_eq!(stack.resource("aws_security_group.group")["lifecycle"]["prevent_destroy"], true);
    assert_eq!(stack.resource("aws_vpc.vpc").get("lifecycle"), None);
}

#[test]
fn untyped_blocks_are_found_edited_and_reviewed() {
    let note = || Untyped::resource("null_resource", |note| note.set("triggers", [("a", "1")]));
    let app = App::new().transform(|block, _| {
        block.edit::<Untyped>(|_| Untyped::resource("null_resource", |note| note).prevent_destroy(true));
    });
    let stack = app.stack(STACK, move |stack: &Stack| {
        stack.add("note", note());
        stack.add("other", Untyped::data("null_data_source", |data| data));
        stack.edit::<Untyped>("note", |note| note.set("triggers", [("b", "2")]).build());
        stack.output("id", stack.find::<Untyped>("other").attribute("id"));
        Ok(())
    });
    let stack = stack.preview(STACK).unwrap();
    let expected = serde_json::json!({ "triggers": { "b": "2" }, "lifecycle": { "prevent_destroy": true } });
    assert_eq!(stack.resource("null_resource.note"), &expected);
    assert_eq!(stack.json()["data"]["null_data_source"]["other"].get("lifecycle"), None);
    assert_eq!(stack.json()["output"]["id"]["value"], "${data.null_data_source.other.id}");

    let no_triggers = Policy::new("no-triggers", |review| {
        for (block, arguments) in review.all::<Untyped>() {
            review.require(block, arguments.attribute("triggers").is_null(), "remove `triggers`");
        }
    });
    let app = App::new().policy(no_triggers).stack(STACK, move |stack: &Stack| {
        stack.add("note", note());
        stack.edit::<Untyped>("note", |_| Untyped::resource("aws_vpc", |vpc| vpc));
        stack.find::<Untyped>("nose");
        Ok(())
    });
    let expected =
        ["`null_resource.note` breaks", "is not a `aws_vpc`", "no `Untyped` at `nose`", "did you mean `note`?"];
    assert_says(&app.preview(STACK).unwrap_err().to_string(), &expected);
}

#[test]
fn a_raw_argument_in_an_edit_leaves_the_rest_of_its_block() {
    let stack = review(App::new(), |stack| {
        stack.add("group", group("10.0.0.0/8"));
        stack.edit::<aws::SecurityGroup>("group", |group| group.build().raw_argument("ingress.description", "office"));
    });
    let stack = stack.unwrap();
    let rule = &stack.resource("aws_security_group.group")["ingress"][0];
    assert_eq!([&rule["description"], &rule["cidr_blocks"][0]], ["office", "10.0.0.0/8"]);
}
