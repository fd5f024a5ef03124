//! What synth knows of a provider's own rules.

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;
use terrane_aws::{self as aws, ssm_parameter};

use crate::project::{Project, STACK, assert_says, errors_of, json_of};

fn parameter() -> ssm_parameter::Complete {
    aws::SsmParameter::builder().name("size").r#type(ssm_parameter::Type::String_).insecure_value("1")
}

fn vpc() -> aws::vpc::Complete {
    aws::Vpc::builder().cidr_block("10.0.0.0/16")
}

#[test]
fn a_wrong_value_or_combination_is_refused_at_its_block() {
    let errors = errors_of(|stack| {
        stack.add("a", parameter().tier("Standart").build());
        stack.add("b", aws::SqsQueue::builder().name("a").name_prefix("a").delay_seconds(901).build());
        stack.add("c", aws::SsmParameter::builder().name("empty").r#type("String").build());
        let cidr = stack.add("cidr", Local::new("10.0.0.0"));
        stack.add("d", aws::Vpc::builder().cidr_block(cidr).build());
        stack.add("e", aws::SecurityGroup::builder().ingress(|rule| rule.cidr_blocks(["10.0.0.0/8", "all"])).build());
        Ok(())
    });
    let expected = [
        "`tier` of `aws_ssm_parameter.a` is `Standart`, but must be `Advanced`, `Intelligent-Tiering` or `Standard`",
        "did you mean `Standard`?",
        "`aws_sqs_queue.b` cannot have both `name` and `name_prefix`",
        "`delay_seconds` of `aws_sqs_queue.b` is `901`, but must be at most 900",
        "`aws_ssm_parameter.c` needs one of `insecure_value`, `value`, `value_wo`",
        "`cidr_block` of `aws_vpc.d` is `10.0.0.0`, but must be a CIDR block",
        "`ingress.cidr_blocks` of `aws_security_group.e` is `all`",
        "provider_rules.rs:",
    ];
    assert_says(&errors, &expected);
}

#[test]
fn what_may_be_right_is_not_refused() {
    let json = json_of(|stack| {
        let given = stack.add("given", Variable::<String>::new());
        stack.add("a", parameter().tier(unchecked("Newer")).build());
        stack.add("b", aws::SqsQueue::builder().name(&given).name_prefix("a").build());
        stack.add("c", count(0, |_| parameter().tier("").build()));
        stack.add("d", parameter().tier(None::<&str>).build());
        Ok(())
    });
    assert_eq!(json["resource"]["aws_ssm_parameter"]["a"]["tier"], "Newer");

    let project = Project::of(&[("live/_global.toml", "terrane.providers.aws.version = '~> 6.0'")]);
    project.with(|stack| {
        stack.add("a", parameter().tier("Newer").build());
        Ok(())
    });
}

#[test]
fn a_reference_to_the_wrong_kind_of_thing_is_refused() {
    let errors = errors_of(|stack| {
        let (network, queue) = (stack.add("main", vpc().build()), stack.add("jobs", aws::SqsQueue::builder().build()));
        let ids = stack.add("ids", Local::new([network.id()]));
        stack.add("a", aws::DbSubnetGroup::builder().subnet_ids(ids).build());
        stack.add("b", aws::IamRolePolicyAttachment::builder().role("a").policy_arn(queue.name()).build());
        let imported = stack.add("imported", Variable::<Any>::new()).attribute("vpc_id").cast::<String>();
        stack.add("c", aws::DbSubnetGroup::builder().subnet_ids([imported]).build());
        stack.add("right", aws::SecurityGroup::builder().vpc_id(network.id()).build());
        Ok(())
    });
    let expected = [
        "`subnet_ids` of `aws_db_subnet_group.a` must be a subnet's id, but is given `aws_vpc.main.id`",
        "`policy_arn` of `aws_iam_role_policy_attachment.b` must be an ARN, but is given `aws_sqs_queue.jobs.name`",
        "`aws_db_subnet_group.c` must be a subnet's id, but is given `vpc_id`",
    ];
    assert_says(&errors, &expected);
    assert!(!errors.contains("right"), "{errors}");
}

#[derive(Deserialize, JsonSchema)]
struct Stored {
    tier: ssm_parameter::Tier,
}

impl Blueprint for Stored {
    fn build(&self, stack: &Stack) -> Result<()> {
        stack.add("a", parameter().tier(self.tier).build());
        Ok(())
    }
}

#[test]
fn an_enum_is_a_setting_and_the_live_trees_provider_settings_are_checked() {
    let (file, app) = ("live/acme/dev/app.toml", || App::new().blueprint::<Stored>("app"));
    let project = Project::of(&[(file, "tier = 'Intelligent-Tiering'")]);
    project.synth(app());
    assert_eq!(project.json(STACK)["resource"]["aws_ssm_parameter"]["a"]["tier"], "Intelligent-Tiering");
    project.write(file, "\ntier = 'Advancd'");
    assert_says(&project.errors(app()), &["app.toml:2", "did you mean `Advanced`?"]);
    project.write(file, "tier = 'Advanced'\nterrane.providers.aws.assume_role.role_arn = 'deploy'");
    assert_says(
        &project.errors(app()),
        &["app.toml:2", "`assume_role.role_arn` of `provider.aws` is `deploy`, but must be an ARN"],
    );
}
