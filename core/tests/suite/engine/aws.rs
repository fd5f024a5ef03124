//! What needs the real aws provider, or the S3 backend, against the emulator.

use std::fs;

use serde_json::{Value, json};
use terrane::prelude::*;
use terrane_aws as aws;
use terrane_rig::{ENGINES, Engine};

use crate::project::{Project, STACK, data};

fn shapes(stack: &Stack) -> Result<()> {
    let rules = stack.add("rules", Variable::<Map<Number>>::new().default([("https", 443)]));
    let group = aws::SecurityGroup::builder()
        .ingress(|rule| rule.from_port(22).to_port(22).protocol("tcp").cidr_blocks(["10.0.0.0/8"]))
        .ingress_each(&rules, |rule, (name, port)| {
            rule.description(name).from_port(&port).to_port(port).protocol("tcp").self_(true)
        })
        .egress_each(None, |rule, ()| rule);
    stack.add("group", group.build());

    let actions = stack.add("actions", Variable::<List<String>>::new().default(["s3:GetObject", "s3:PutObject"]));
    let document = aws::data::IamPolicyDocument::builder()
        .statement(|statement| statement.sid("First").actions(["s3:ListBucket"]).resources(["user/${aws:username}"]))
        .statement_each(actions, |statement, action| {
            statement.actions([&action]).condition_each(&rules, |condition, (name, port)| {
                condition.test("StringEquals").variable(name).values([format_expr!("{action}/{port}")])
            })
        })
        .statement(|statement| statement.sid("Last").actions(["s3:ListBucket"]));
    stack.output("document", stack.add("document", document.build()).json());

    let us = stack.add("us", aws::Provider::builder().region("us-west-2").build());
    let certificate = aws::AcmCertificate::builder().domain_name("example.com").validation_method("DNS");
    let certificate = stack.add("certificate", certificate.build().provider(&us));
    stack.output("region", certificate.region());
    let options = certificate.domain_validation_options().to_map(|option| (option.domain_name(), option));
    stack.add("records", for_each(options, |(_, option)| data(option.resource_record_name())));

    let password = stack.add("password", terrane_random::ephemeral::Password::builder().length(9).build());
    let parameter =
        aws::SsmParameter::builder().name("p").r#type("SecureString").value_wo(password.result()).value_wo_version(1);
    stack.add("parameter", parameter.build());
    stack.output("service", aws::func::arn_parse("arn:aws:iam::444455556666:role/example").service());
    Ok(())
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn nested_blocks_and_objects_plan_as_written() {
    for program in ENGINES {
        let project = Project::of(&[("live/_global.toml", "terrane.providers.aws.region = \"us-east-1\"")]);
        let engine = project.with(shapes).engine(program, STACK);
        engine.run(&["plan", "-out=plan"]);
        let plan: Value = engine.run(&["show", "-json", "plan"]).parse().unwrap();
        let planned = |address: &str| {
            let changes = plan["resource_changes"].as_array().unwrap();
            changes.iter().find(|change| change["address"] == address).unwrap_or_else(|| panic!("{address}"))["change"]
                ["after"]
                .clone()
        };
        let group = planned("aws_security_group.group");
        let mut ports: Vec<_> =
            group["ingress"].as_array().unwrap().iter().map(|rule| rule["from_port"].as_u64()).collect();
        ports.sort();
        assert_eq!(
            (ports, &group["egress"], &group["tags"]["app"]),
            (vec![Some(22), Some(443)], &json!([]), &json!("app"))
        );
        planned("terraform_data.records[\"example.com\"]");
        assert_eq!(planned("aws_ssm_parameter.parameter")["value_wo"], Value::Null);

        let output = |name: &str| plan["planned_values"]["outputs"][name]["value"].as_str().unwrap();
        assert_eq!([output("region"), output("service")], ["us-west-2", "iam"]);
        let statements = output("document").parse::<Value>().unwrap()["Statement"].take();
        assert_eq!([&statements[0]["Resource"], &statements[3]["Sid"]], ["user/${aws:username}", "Last"]);
        assert_eq!(statements[2]["Condition"], json!({ "StringEquals": { "https": "s3:PutObject/443" } }));
    }
}

fn tagged(stack: &Stack) -> Result<()> {
    let map = |id: &str, value: Expr<Map<String>>| stack.add(id, Variable::<Map<String>>::new().default(value));
    let (own, unset) = (map("own", Expr::new([("Name", "mine")])), map("unset", Expr::new(Null)));
    let defaults = map("defaults", Expr::new([("Org", "theirs"), ("cost", "42")]));
    let other = stack.add("other", aws::Provider::builder().default_tags(|tags| tags.tags(defaults)).build());
    stack.add("variable", aws::Vpc::builder().cidr_block("10.0.0.0/16").tags(&own).build().provider(&other));
    stack.add("null", aws::Vpc::builder().cidr_block("10.0.0.0/16").tags(unset).build());

    let group = || aws::AutoscalingGroup::builder().min_size(0).max_size(1).launch_configuration("old");
    stack.add("bare", group().build());
    stack.add("fixed", group().tag(|tag| tag.key("Name").value("mine").propagate_at_launch(true)).build());
    let repeated = group().tag_each(own, |tag, (key, value)| tag.key(key).value(value).propagate_at_launch(true));
    stack.add("repeated", repeated.build().provider(&other));
    Ok(())
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn tags_are_planned_in_each_form_and_the_users_win() {
    let settings = "terrane.providers.aws = { region = \"us-east-1\", default_tags.tags.org = \"ours\" }";
    for program in ENGINES {
        let project = Project::of(&[("live/_global.toml", settings)]);
        let engine = project.with(tagged).engine(program, STACK);
        engine.run(&["plan", "-out=plan"]);
        let plan: Value = engine.run(&["show", "-json", "plan"]).parse().unwrap();
        let tags = |name: &str| {
            let all = plan["planned_values"]["root_module"]["resources"].as_array().unwrap();
            let values = &all.iter().find(|resource| resource["name"] == name).unwrap()["values"];
            let Some(blocks) = values["tag"].as_array() else { return values["tags_all"].clone() };
            assert!(blocks.iter().all(|tag| tag["propagate_at_launch"] == true), "{blocks:?}");
            let tags = Value::from_iter(blocks.iter().map(|tag| (tag["key"].as_str().unwrap(), tag["value"].clone())));
            assert_eq!(tags.as_object().unwrap().len(), blocks.len(), "{blocks:?}");
            tags
        };
        let with = |more: &[(&str, &str)]| {
            let common = [("app", "app"), ("env", "dev"), ("provisioner", "terraform")];
            Value::from_iter(common.iter().chain(more).copied())
        };
        assert_eq!(tags("variable"), with(&[("Name", "mine"), ("Org", "theirs"), ("cost", "42")]));
        assert_eq!(tags("null"), with(&[("name", "dev-app"), ("org", "ours")]));
        assert_eq!(tags("bare"), tags("null"));
        assert_eq!(tags("fixed"), with(&[("Name", "mine"), ("org", "ours")]));
        assert_eq!(tags("repeated"), with(&[("Name", "mine"), ("Org", "theirs")]));
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn nested_attributes_validate() {
    let blueprint = |stack: &Stack| {
        let values = stack.add("values", Variable::<Map<String>>::new().default([("a", "1")]));
        let release = terrane_helm::Release::builder().name("app").chart("chart");
        let release = release
            .set(|set| set.name("b").value("2"))
            .set_each(values, |set, (name, value)| set.name(name).value(value));
        stack.add(
            "release",
            release.set_wo(|set| set.name("token").value(Secret::named("token"))).set_wo_revision(1).build(),
        );
        stack.configure(
            terrane_helm::Provider::builder().kubernetes(|cluster| cluster.host("https://127.0.0.1:1")).build(),
        );
        Ok(())
    };
    for program in ENGINES {
        Project::new().with(blueprint).engine(program, STACK).run(&["validate"]);
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_object_is_imported_by_its_identity() {
    terrane_rig::create_bucket("by-identity");
    let settings = "[terrane]\nengines.terraform = \">= 1.12\"\nproviders.aws = { region = \"us-east-1\", s3_use_path_style = true }";
    let project = Project::of(&[("live/_global.toml", settings)]);
    project.with(|stack| {
        stack.add(
            "old",
            aws::S3Bucket::builder().bucket("by-identity").build().import_identity([("bucket", "by-identity")]),
        );
        Ok(())
    });
    let plan = project.engine("terraform", STACK).run(&["plan"]);
    assert!(plan.contains("1 to import, 0 to add"), "{plan}");
}

#[derive(Contract)]
struct Everything {
    list: Expr<List<String>>,
    map: Expr<Map<Number>>,
    nothing: Expr<String>,
    large: Expr<Number>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Producer {
    large: u64,
}

impl Blueprint for Producer {
    fn build(&self, stack: &Stack) -> Result<()> {
        let large = stack.add("large", data(self.large)).output().cast();
        stack.export(&Everything {
            list: Expr::new(["a", "${b}"]),
            map: Expr::new([("k", 1)]),
            nothing: Expr::new(Null),
            large,
        });
        Ok(())
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_contract_passes_through_the_s3_backend() {
    for program in ENGINES {
        let bucket = format!("contract-{program}");
        terrane_rig::create_bucket(&bucket);
        let backend =
            format!("{{ type = \"s3\", bucket = \"{bucket}\", region = \"us-east-1\", use_path_style = true }}");
        let reading = |from: &'static str| {
            move |stack: &Stack| {
                stack.output("all", stack.import::<Everything>(from)?);
                Ok(())
            }
        };
        let platform = Project::of(&[("live/_global.toml", &format!("terrane.backend = {backend}"))]);
        platform.write("live/acme/dev/producer.toml", "large = 9007199254740993");
        platform.synth(App::new().blueprint::<Producer>("producer").stack("acme/qa/reader", reading("dev/producer")));
        platform.engine(program, "acme/dev/producer").apply();
        // Another repository has only the contract's type and the backend's settings.
        let team = Project::of(&[("live/_global.toml", &format!("terrane.remotes.platform = {backend}"))]);
        team.with(reading("platform:producer"));

        let expected =
            json!({ "list": ["a", "${b}"], "map": { "k": 1 }, "nothing": null, "large": 9007199254740993_u64 });
        for reader in [platform.engine(program, "acme/qa/reader"), team.engine(program, STACK)] {
            reader.apply();
            assert_eq!(reader.outputs()["all"], expected);
        }
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_foreign_state_is_read_with_a_declared_type() {
    #[derive(Contract)]
    struct Legacy {
        ports: Expr<List<Number>>,
    }
    for program in ENGINES {
        let project = Project::of(&[("live/_global.toml", "terrane.remotes.old.key = \"old/terraform.tfstate\"")]);
        fs::create_dir(project.path("old")).unwrap();
        project.write("old/main.tf", "output \"ports\" { value = [80, 443] }");
        Engine::init(program, project.path("old")).apply();
        let engine = project
            .with(|stack| stack.import_foreign::<Legacy>("old").map(|old| stack.output("port", old.ports.get(1))));
        let engine = engine.engine(program, STACK);
        engine.apply();
        assert_eq!(engine.outputs()["port"], 443);
    }
}
