//! States, as the engines' own files name them.

use serde_json::Value;
use terrane::prelude::*;
use terrane_common::state::StateId;
use terrane_rig::{ENGINES, Engine};

use crate::{
    hcl::adopting,
    project::{STACK, assert_says},
};

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_state_and_a_plan_name_the_state_that_was_read() {
    let main = r#"data "terraform_remote_state" "read" {
  backend = "local"
  config  = { path = "./a/../../terrane.state/acme/dev/base.tfstate" }
}"#;
    for program in ENGINES {
        let project = adopting(main, "");
        project.write("infra/a/kept", "");
        project.synth(App::new().stack("acme/dev/base", crate::project::small));
        project.engine(program, "acme/dev/base").apply();
        let reader = project.engine(program, STACK);
        reader.apply();
        reader.run(&["plan", "-out=plan"]);

        let own = StateId::of("local", &project.json("acme/dev/base")["terraform"]["backend"]["local"]);
        let state: Value = reader.run(&["state", "pull"]).parse().unwrap();
        let plan: Value = reader.run(&["show", "-json", "plan"]).parse().unwrap();
        let stored = &state["resources"][0]["instances"][0]["attributes"];
        for read in [stored, &plan["prior_state"]["values"]["root_module"]["resources"][0]["values"]] {
            for read in [StateId::read_by(read), StateId::of("local", &read["config"])] {
                assert_eq!(read.in_folder(&project.workdir(STACK)), own.in_folder(&project.workdir("acme/dev/base")));
            }
        }
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_state_that_only_init_or_a_workspace_named_is_not_left_behind() {
    let main = "terraform {\n backend \"local\" {}\n}\nresource \"terraform_data\" \"a\" {}";
    for program in ENGINES {
        let project = adopting(main, "terrane.hcl.workspace = 'qa'");
        let engine = Engine::new(program, project.path("infra"));
        engine.run(&["init", "-backend-config=path=given.json"]);
        engine.apply();
        assert_says(&project.errors(App::new()), &["in `infra/given.json`, which no stack uses"]);
        engine.run(&["workspace", "new", "qa"]);
        engine.apply();
        assert_says(&project.errors(App::new()), &["in `infra/terraform.tfstate.d/qa/terraform.tfstate`"]);
    }
}
