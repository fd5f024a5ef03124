//! Contracts between stacks, and the errors that show both ends.

use std::sync::OnceLock;

use serde_json::json;
use terrane::prelude::*;
use terrane_random as random;

use crate::project::{Project, assert_says, data, small};

#[derive(Contract)]
struct Network {
    vpc_id: Expr<String>,
    zones: Expr<List<String>>,
}

fn producer(stack: &Stack) -> Result<()> {
    stack.export(&Network { vpc_id: Expr::new("vpc-1"), zones: Expr::new(["a"]) });
    Ok(())
}

fn reader<C: Contract>(from: &'static str) -> impl Fn(&Stack) -> Result<()> {
    move |stack| stack.import::<C>(from).map(drop)
}

fn pair(producer: impl Blueprint + Send + Sync + 'static, reader: impl Blueprint + Send + Sync + 'static) -> App {
    App::new().stack("acme/dev/network", producer).stack("acme/dev/app", reader)
}

#[track_caller]
fn assert_both_ends(errors: &str, message: &str) {
    assert_says(errors, &[message]);
    assert_eq!(errors.matches("-->").count(), 2, "{errors}");
}

#[test]
fn a_contract_is_one_output_and_the_manifest_has_the_graph() {
    let project = Project::new();
    project.synth(pair(producer, |stack: &Stack| {
        let (first, again): (Network, Network) = (stack.import("network")?, stack.import("acme/dev/network")?);
        stack.add("both", data([first.vpc_id, again.zones.get(0)]));
        Ok(())
    }));
    assert_eq!(
        project.json("acme/dev/network")["output"],
        json!({ "network": { "value": { "vpc_id": "vpc-1", "zones": ["a"] } } })
    );
    assert_eq!(project.json("acme/dev/app")["data"]["terraform_remote_state"].as_object().unwrap().len(), 1);
    let stacks = project.manifest().stacks;
    assert_eq!(stacks["acme/dev/app"].imports[0].stack, "acme/dev/network");
    assert_eq!(stacks["acme/dev/network"].exports["network"]["zones"], "list(string)");
}

#[test]
fn a_missing_stack_or_export_is_refused() {
    assert_both_ends(
        &Project::new().errors(pair(producer, reader::<Network>("netwrok"))),
        "did you mean `acme/dev/network`?",
    );
    assert_both_ends(&Project::new().errors(pair(small, reader::<Network>("network"))), "does not export `network`");
    assert_both_ends(
        &Project::new().errors(pair(producer, reader::<Network>("network#other"))),
        "it exports `network`",
    );
}

#[test]
fn a_reader_may_want_less_but_nothing_different() {
    #[derive(Contract)]
    #[contract(name = "network")]
    struct Less {
        vpc_id: Expr<String>,
    }
    #[derive(Contract)]
    #[contract(name = "network")]
    struct Different {
        vpc_id: Expr<Number>,
    }
    #[derive(Contract)]
    #[contract(name = "network")]
    struct More {
        cidr: Expr<String>,
    }
    Project::new().synth(pair(producer, reader::<Less>("network")));
    assert_both_ends(
        &Project::new().errors(pair(producer, reader::<Different>("network"))),
        "`vpc_id` is read as `number`",
    );
    assert_both_ends(&Project::new().errors(pair(producer, reader::<More>("network"))), "has no field `cidr`");
}

#[test]
fn a_selector_does_not_hide_either_end() {
    let project = Project::new();
    project.synth(pair(producer, reader::<Network>("network")));
    for selector in ["acme/dev/network", "acme/dev/app"] {
        let errors = project.try_synth(pair(small, reader::<Network>("network")), &[selector]).unwrap_err();
        assert_says(&errors, &["does not export `network`", "stack: acme/dev/app"]);
    }
}

#[test]
fn a_cycle_is_refused() {
    let both = |from| move |stack: &Stack| producer(stack).and_then(|()| reader::<Network>(from)(stack));
    let errors = Project::new().errors(pair(both("app"), both("network")));
    assert_both_ends(&errors, "cycle: acme/dev/app → acme/dev/network → acme/dev/app");
}

#[test]
fn a_reference_cannot_cross_stacks_without_a_contract() {
    static SMUGGLED: OnceLock<Expr<String>> = OnceLock::new();
    let smuggle = |stack: &Stack| {
        let own = stack.add("value", data(1)).id();
        stack.output("id", SMUGGLED.get_or_init(|| own));
        Ok(())
    };
    assert_both_ends(&Project::new().errors(pair(smuggle, smuggle)), "refers to `value` of another stack");
}

#[test]
fn a_stack_that_others_read_has_no_secret_output() {
    let leaky = |stack: &Stack| {
        stack.output("password", stack.add("password", random::Password::builder().length(8).build()).result());
        producer(stack)
    };
    assert_both_ends(&Project::new().errors(pair(leaky, small)), "`output.password` is sensitive");
}

#[test]
fn production_reads_only_production() {
    let project = Project::of(&[("live/acme/dev/_env.toml", "terrane.tier = \"development\"")]);
    let app = |env: &str| pair(producer, small).stack(&format!("acme/{env}/app"), reader::<Network>("dev/network"));
    assert_both_ends(&project.errors(app("prod")), "a production stack cannot read `acme/dev/network`");
    project.write("live/acme/qa/_env.toml", "terrane.tier = \"staging\"");
    project.synth(app("qa"));
}

#[test]
fn other_projects_and_foreign_states_are_read_through_their_backends() {
    let remotes = "[terrane.remotes]\nplatform = { type = 's3', bucket = 'p' }\nold = { type = 'gcs', bucket = 'o', key = 'net' }";
    let project = Project::of(&[("live/_global.toml", remotes)]);
    project.with(|stack| {
        stack.output(
            "ids",
            [stack.import::<Network>("platform:network")?.vpc_id, stack.import_foreign::<Network>("old")?.vpc_id],
        );
        Ok(())
    });
    let json = project.json("acme/dev/app");
    let states = &json["data"]["terraform_remote_state"];
    assert_eq!(
        states["platform__network"],
        json!({ "backend": "s3", "config": { "bucket": "p", "key": "acme/dev/network.tfstate" } })
    );
    assert_eq!(json["output"]["ids"]["value"][1], "${data.terraform_remote_state.old.outputs.vpc_id}");
    assert_says(
        &project.errors(App::new().stack("acme/dev/app", reader::<Network>("platfrom:network"))),
        &["did you mean `platform`?"],
    );
}
