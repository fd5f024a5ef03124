//! HCL output means what the JSON means. The tests that use [`outputs`](super::outputs) check both formats too.

use serde_json::{Value, json};
use terrane::prelude::*;
use terrane_aws as aws;
use terrane_rig::{ENGINES, Engine, assert_same_plans};

use super::outputs;
use crate::project::{Project, STACK, assert_says, data};

/// What the engine makes of a stack in `format`: its plan, with its configuration.
fn planned(program: &'static str, project: &Project, app: App, format: &str) -> Value {
    project.try_synth(app, &["--format", format]).unwrap();
    let engine = project.engine(program, STACK);
    if format == "hcl" {
        engine.assert_formatted();
    }
    engine.run(&["plan", "-out=plan"]);
    engine.run(&["show", "-json", "plan"]).parse().unwrap()
}

fn every_kind_of_block(stack: &Stack) -> Result<()> {
    let far = stack.add("far", aws::Provider::builder().region("us-west-2").build());
    let variable = Variable::<Map<List<Number>>>::new().default([("web", [80, -1])]).description("Two\nlines ${a}\n");
    let ports = stack.add("ports", variable.validation(|ports| func::length(ports).gt(0), "Give one."));
    let names = stack.add("names", Local::new(ports.map(|(name, ports)| format_expr!("{name}-{}", ports.get(0)))));
    let first = data("a").provisioner(|own| {
        Provisioner::local_exec("true").environment([("ID", own.id())]).when_destroyed().continue_on_failure()
    });
    let first = first.provisioner(|_| Provisioner::local_exec("echo one\necho two\n"));
    let first = stack.add("first", first.moved_from("old").ignore_changes(|own| own.input()));
    let queue = |name| aws::SqsQueue::builder().name(name).build().provider(&far).depends_on(&first);
    stack.add("queues", for_each(&names, |name| queue(name).ignore_changes(|own| own.tags().get("name"))));
    stack.add("counted", count(2, |index| data(index).replace_triggered_by(first.output()).ignore_all_changes()));
    let document = aws::data::IamPolicyDocument::builder()
        .statement_each(&names, |statement, name| {
            statement.actions(["s3:GetObject"]).resources([&name]).condition_each(&names, |condition, other| {
                condition.test("StringEquals").variable(other).values([&name])
            })
        })
        .build();
    stack.output("document", stack.add("document", document).json());
    stack.add("gone", Removed::forget("terraform_data.gone"));
    let owned = stack.add("owned", aws::data::IamPolicyDocument::builder().build());
    stack.add("check", Check::new().owns(&owned).assert(owned.json().ne(""), "It is empty."));
    stack.add("nothing", Output::new(Null).description("None.").depends_on(&first));

    // Without a schema, these could be nested blocks or attributes.
    let timeouts =
        aws::Vpc::builder().cidr_block("10.0.0.0/16").build().raw_argument("lifecycle.prevent_destroy", true);
    stack.add("raw", timeouts.ignore_changes(|vpc| vpc.tags()).precondition(first.id().ne(""), "It has an id."));
    stack.add("by_hand", Untyped::resource("terraform_data", |own| own.set("depends_on", ["terraform_data.first"])));
    Ok(())
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn every_kind_of_block_gives_the_same_plan_and_configuration() {
    let providers = "[terrane.providers.aws]\nregion = 'us-east-1'\nmax_retries = 2\ndefault_tags.tags.owner = 'me'\n\
                     ignore_tags = [{ keys = ['a'] }]";
    for program in ENGINES {
        let project = Project::of(&[("live/_global.toml", providers)]);
        let [json, hcl] = ["json", "hcl"]
            .map(|format| planned(program, &project, App::new().stack(STACK, every_kind_of_block), format));
        assert_same_plans(&json, &hcl, program);
        assert_eq!(json["resource_changes"].as_array().unwrap().len(), 7, "{program}");
        let untyped = project.read(&format!("terrane.out/{STACK}/untyped.tf.json"));
        assert!(untyped.contains("\"raw\"") && untyped.contains("\"by_hand\"") && !untyped.contains("provider"));
        assert_says(&project.read(&format!("terrane.out/{STACK}/main.tf")), &["  default_tags {\n    tags = {\n"]);
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_loop_variable_hides_nothing_that_its_body_uses() {
    let blueprint = |stack: &Stack| {
        let list = |id: &str| stack.add(id, Local::new(["a", "b"]));
        let (locals, datas, items) = (list("locals"), list("terraform_datas"), list("items"));
        let other = stack.add("other", data("x")).input().cast::<String>();
        stack.output("local", locals.map(|one| format_expr!("{one}{}", items.get(0))));
        stack.output("type", datas.map(|one| format_expr!("{one}{other}")));
        stack.output("nested", items.map(|outer| items.map(|inner| format_expr!("{outer}{inner}"))));
        stack.output("raw", items.map(|one| raw_expr!(r#"[for item in ["z"] : "${{item}}${{{one}}}"]"#)));
        stack.output("grouped", items.group_by(|_| ("all", -1)));
        Ok(())
    };
    let expected = json!({
        "local": ["aa", "ba"],
        "type": ["ax", "bx"],
        "nested": [["aa", "ab"], ["ba", "bb"]],
        "raw": [["za"], ["zb"]],
        "grouped": { "all": [-1, -1] },
    });
    assert_eq!(outputs(blueprint), [expected.clone(), expected]);
}

/// `init` reads a backend's block before it connects. An argument that does not exist stops it there.
#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn each_backend_has_its_blocks_and_attributes_where_the_engines_want_them() {
    let backends = [
        "type = 's3', bucket = 'b', assume_role.role_arn = 'a', assume_role_with_web_identity.role_arn = 'a', endpoints.s3 = 'a'",
        "type = 'cloud', organization = 'o'",
        "type = 'remote', organization = 'o', workspaces.name = 'a'",
        "type = 'kubernetes', secret_suffix = 'a', labels.a = 'b', exec = { api_version = 'a', command = 'b', env.A = 'b' }",
        "type = 'oss', bucket = 'b', assume_role.role_arn = 'a'",
        "type = 'cos', bucket = 'b', region = 'r', assume_role = { role_arn = 'a', session_name = 'b' }",
    ];
    for backend in backends {
        let project =
            Project::of(&[("live/_global.toml", &format!("[terrane]\nformat = 'hcl'\nbackend = {{ {backend} }}"))]);
        project.with(|_: &Stack| Ok(()));
        let file = format!("terrane.out/{STACK}/main.tf");
        let text = project.read(&file);
        project.write(&file, text.replace("\n  }\n}\n", "\n    stop_here = 1\n  }\n}\n"));
        assert_ne!(project.read(&file), text);
        for program in ENGINES {
            let said = Engine::new(program, project.path(&format!("terrane.out/{STACK}"))).fail(&["init"]);
            let unsupported = said.matches("Error: Unsupported").count();
            assert!(unsupported == 1 && said.contains("\"stop_here\" is not expected"), "{program}:\n{text}\n{said}");
        }
    }
}
