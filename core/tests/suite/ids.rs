//! Ids that several blocks share, and addresses in raw text.

use serde_json::json;
use terrane::{Component, prelude::*, testing};
use terrane_aws as aws;

use crate::project::{assert_says, data, errors_of, json_of};

fn vpc() -> terrane::Resource<aws::Vpc> {
    aws::Vpc::builder().cidr_block("10.0.0.0/16").build()
}

#[test]
fn blocks_of_different_types_can_have_one_id() {
    let json = json_of(|stack: &Stack| {
        let network = stack.add("this", vpc());
        stack.add("this", aws::data::Vpc::builder().id(network.id()).build());
        stack.add("this", Untyped::resource("aws_subnet", |subnet| subnet.set("vpc_id", network.id())));
        stack.add("this", data(1));
        stack.edit::<TerraformData>("this", |data| data.input(2).build());
        stack.output("this", [stack.find::<aws::Vpc>("this").id(), stack.find::<aws::data::Vpc>("this").id()]);
        Ok(())
    });
    assert_eq!(json["resource"]["aws_subnet"]["this"]["vpc_id"], "${aws_vpc.this.id}");
    assert_eq!(json["resource"]["terraform_data"]["this"]["input"], 2);
    assert_eq!(json["output"]["this"]["value"], json!(["${aws_vpc.this.id}", "${data.aws_vpc.this.id}"]));
}

#[test]
fn one_type_or_a_scope_cannot_share_an_id() {
    let errors = errors_of(|stack: &Stack| {
        for id in ["a", "a", "b"] {
            stack.add(id, vpc());
            stack.add(id, data(1));
        }
        stack.scope("b");
        stack.add("c", Untyped::resource("a_b", |own| own));
        stack.add("c", Untyped::resource("a_c", |own| own));
        stack.find::<Untyped>("c");
        Ok(())
    });
    assert_says(
        &errors,
        &["the id `a` is used twice", "the id `b` is used twice", "several `Untyped` blocks are at `c`"],
    );
}

#[test]
fn what_is_said_of_one_block_does_not_reach_another_with_its_id() {
    let blueprint = |stack: &Stack| {
        let (far, first) = (stack.add("far", aws::Provider::builder().build()), stack.add("first", data(1)));
        let special = vpc().waive("nothing", "It is special.").provider(&far).depends_on(&first).moved_from("old");
        stack.add("this", special);
        stack.add("this", aws::SqsQueue::builder().build());
        Ok(())
    };
    let app = |denied: &'static str| {
        let deny =
            move |review: &mut terrane::Review<'_>| review.named(denied).for_each(|block| review.deny(block, "no"));
        App::new().policy(Policy::new("nothing", deny)).stack(testing::STACK, blueprint).preview(testing::STACK)
    };
    let stack = app("aws_vpc").unwrap();
    assert_eq!(Vec::from_iter(stack.resource("aws_sqs_queue.this").as_object().unwrap().keys()), ["tags"]);
    assert_eq!(stack.json()["moved"], json!([{ "from": "aws_vpc.old", "to": "aws_vpc.this" }]));
    assert_says(&app("aws_sqs_queue").unwrap_err().to_string(), &["`aws_sqs_queue.this` breaks policy `nothing`"]);
}

#[test]
fn an_attribute_of_a_repeated_block_needs_an_instance() {
    let errors = errors_of(|stack: &Stack| {
        stack.add("counted", count(2, data));
        let keyed = stack.add("keyed", for_each(["a"], data));
        stack.output("ids", ["counted", "keyed"].map(|id| stack.find::<TerraformData>(id).id()));
        stack.output("fine", keyed.untyped().attribute("a"));
        Ok(())
    });
    assert_says(&errors, &["reads `id` of `terraform_data.counted`, which has `count`", "`terraform_data.keyed`"]);
    assert!(!errors.contains("output.fine"), "{errors}");
}

#[test]
fn a_misspelt_address_in_raw_text_is_an_error_at_its_line() {
    let errors = errors_of(|stack: &Stack| {
        stack.add("main", vpc());
        stack.add("size", Variable::<Number>::new());
        stack.add("a", data(json_expr!({ "id": raw_expr!("upper(aws_vpc.mian.id)") })));
        stack.output("b", raw_expr!(r#""${{var.sise}} ${{local.none}} ${{data.aws_vpc.main.id}} ${{module.m.x}}""#));
        Ok(())
    });
    let first = format!("in `terraform_data.a` refers to `aws_vpc.mian`, which is not declared\n  --> {}:", file!());
    assert_says(&errors, &[&first, "did you mean `aws_vpc.main`?", "did you mean `var.size`?"]);
    assert_says(&errors, &["`local.none`", "`data.aws_vpc.main`", "`module.m`"]);
}

#[test]
fn raw_text_may_use_whatever_is_declared_or_built_in() {
    let json = json_of(|stack: &Stack| {
        let inner = raw_expr!("zone.name");
        let text = raw_expr!(r#"[for zone in local.zones : "not.one ${{{inner}}} ${{path.module}} ${{var.token}}"]"#);
        stack.add("a", count(1, |_| data([text, raw_expr!("[count.index, aws_vpc.pinned.tags.a, 1.5]")])));
        stack.output("b", raw_expr!("[for resource in local.zones : resource.tags.name]"));
        stack.output("c", raw_expr!("resource.aws_vpc.pinned.id"));
        stack.add("zones", Local::new(Secret::named("token")));
        stack.add("main", vpc().pin_address("pinned"));
        Ok(())
    });
    assert_eq!(json["resource"]["terraform_data"]["a"]["input"].as_array().unwrap().len(), 2);
}
