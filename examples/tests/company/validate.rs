//! Every stack of the company on both engines.

use serde_json::{Map, Value, json};
use terrane_rig::{ENGINES, Engine};

use crate::project::{Project, app};

/// The stacks are child modules of one configuration, so that each engine loads the providers' schemas once.
#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn every_stack_validates_without_a_warning() {
    let project = Project::company();
    let stacks = project.synth(app(), &[]);
    let mut modules = Map::new();
    for stack in &stacks {
        let mut json = project.json(stack);
        // A child module can have no backend. The tests on moto use the real one.
        json["terraform"].as_object_mut().unwrap().remove("backend");
        project.write(&format!("out/{stack}/main.tf.json"), &json.to_string());
        let mut module = json!({ "source": format!("../out/{stack}") });
        for variable in json["variable"].as_object().into_iter().flat_map(Map::keys) {
            module[variable] = "given at plan".into();
        }
        modules.insert(stack.replace('/', "_"), module);
    }
    for program in ENGINES {
        project.write(&format!("{program}/main.tf.json"), &json!({ "module": modules }).to_string());
        let report = Engine::init(program, project.path(program)).command(&["validate", "-json"]).output().unwrap();
        let report: Value = serde_json::from_slice(&report.stdout).unwrap();
        assert_eq!(report["diagnostics"], json!([]), "{program}: {:#}", report["diagnostics"]);
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn hello_applies_with_no_account() {
    for program in ENGINES {
        let project = Project::company();
        project.synth(app(), &["demo"]);
        let engine = Engine::init(program, project.stack("demo/local/hello"));
        engine.apply();
        engine.assert_no_changes();
        let written = std::fs::read_to_string(project.stack("demo/local/hello").join("hello.txt")).unwrap();
        assert!(written.starts_with("Hello, "), "{written}");
        assert_eq!(engine.outputs()["greeting"], written);
    }
}
