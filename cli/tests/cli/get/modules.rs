use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use serde_json::{Value, json};
use terrane_rig::ENGINES;

use super::{BY_PATH, STACK, User, commit};
use crate::project::assert_has;

const SERVICE: &str = r#"
terraform {
  required_providers {
    dice = { source = "hashicorp/random", configuration_aliases = [dice.spare] }
  }
}
variable "name" {
  type        = string
  description = "What it is called."
  nullable    = false
  validation {
    condition     = length(var.name) > 0
    error_message = "Give a name."
  }
}
variable "listeners" {
  type = map(object({ # By name.
    port   = number
    health = optional(object({ path = optional(string, "/") }), {})
  }))
  default = {}
}
variable "anything" { default = null }
variable "token" {
  sensitive = true
  default   = "hunter2"
}
resource "random_pet" "own" { provider = dice }
locals { prefix = random_pet.own.id }
resource "random_pet" "spare" {
  provider = dice.spare
  prefix   = local.prefix
}
module "label" {
  source = "../label"
  name   = var.name
}
output "name" { value = module.label.text }
output "listeners" { value = var.listeners }
output "anything" { value = var.anything }
output "words" { value = random_pet.own.length }
output "token" {
  value     = var.token
  sensitive = true
}
"#;
const LABEL: &str =
    "variable \"name\" {}\noutput \"text\" { value = \"${file(\"${path.module}/../prefix.txt\")}${var.name}\" }";
const RANDOM: &str = r#"terrane-random.path = "$CHECKOUT/providers-gen/bindings/random""#;

fn with_modules(folder: &str) -> User {
    let user = User::new(&format!("{BY_PATH}\n{RANDOM}"));
    for (file, text) in [("service/main.tf", SERVICE), ("label/main.tf", LABEL), ("prefix.txt", "the-")] {
        user.write(&format!("{folder}/{file}"), text);
    }
    user
}

/// The Rust of the manual's one block that uses a module.
fn documented() -> &'static str {
    let page = include_str!("../../../../docs/existing-terraform.md");
    let blocks = page.split("```rust,ignore\n").skip(1).filter_map(|rest| rest.split("```").next());
    blocks.into_iter().find(|block| block.contains("module_service")).expect("the page has the example")
}

#[test]
fn a_local_module_gets_a_typed_builder() {
    let user = with_modules("modules");
    let printed = user.exits(0, "get --module modules/service");
    assert_has(&printed, &["4 variables and 5 outputs", "`module_service::Service::builder()`", "left untyped"]);
    let snapshot = user.read("bindings/module-service/schema.tsv");
    assert_has(&snapshot, &["What it is called.", "The default is `\"/\"`.", "\twords\tany\t", "\tanything\tany\t"]);
    assert!(!snapshot.contains("hunter2"));

    user.stack("", documented());
    let json = user.synth();
    let expected = json!({
        "source": "./_modules/service/service", "name": "api",
        "listeners": { "web": { "port": 443, "health": { "path": "/up" } } },
        "providers": { "dice": "random", "dice.spare": "random.spare" },
    });
    assert_eq!(json["module"]["api"], expected);

    // Synth cannot parse the module, so it has the state record that the module may protect something.
    let marks = format!("terrane.out/{STACK}/terrane_marks.tf.json");
    assert!(!user.path(&marks).exists());
    user.write("modules/label/db.tf", "resource \"terraform_data\" \"db\" {\n lifecycle { prevent_destroy = true }\n}");
    user.synth();
    assert_has(&user.read(&marks), &["terrane_protected", "module.api.* "]);

    let mistakes = r#"
        let service = || module_service::Service::builder().name("a");
        let alias = stack.add("alias", terrane_random::Provider::builder().build());
        stack.add("a", service().token("text").build().pass_provider("dice.spaer", &alias));
        stack.add("b", service().build().pass_default_provider("dice.spare").precondition(true, "m"))"#;
    user.stack("", mistakes);
    let expected = [
        "`token` of `module.a` is sensitive",
        "did you mean `dice.spare`?",
        "`module.a` needs the provider",
        "cannot have a condition",
    ];
    assert_has(&user.exits(1, "list"), &expected);

    user.write("modules/service/more.tf", "variable \"size\" {}");
    assert_has(&user.exits(0, "get --module ./modules/service"), &["Newly required (1):\n  var.size"]);
    user.stack("", documented());
    assert_has(&user.exits(1, "list"), &["required argument `size` is not set"]);
}

/// Serves one module, in version 1.2.0, from the git address `source`. Returns the address of the service.
fn registry(source: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let (status, body) = match request.first().is_some_and(|line| line.contains("/versions")) {
                true => ("200 OK", r#"{"modules": [{"versions": [{"version": "1.2.0"}]}]}"#),
                false => ("204 No Content", ""),
            };
            let headers = format!("X-Terraform-Get: {source}\r\nContent-Length: {}\r\nConnection: close", body.len());
            _ = write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}");
        }
    });
    address
}

const CALLS: &str = r#"
    let alias = stack.add("alias", terrane_random::Provider::builder().build());
    let local = module_local::Local::builder().name("local").listeners("web", |web| web.port(80)).anything([1, 2]);
    let local = stack.add("local", local.build().pass_default_provider("dice.spare").MOVED);
    let git = stack.add("git", for_each(["a", "b"], |key| {
        module_service::Service::builder().name(key).build().provider(&alias).pass_provider("dice.spare", &alias)
    }));
    let counted = count(2, |index| {
        let call = module_listed::Listed::builder().name(format_expr!("{}{index}", local.name()));
        call.build().pass_default_provider("dice.spare").depends_on(&git)
    });
    let counted = stack.add("counted", counted.provider(&alias));
    let words: Expr<Number> = local.words() + git.get("a").words();
    let path: Expr<String> = local.listeners().get("web").health().path();
    stack.output("all", json_expr!([words, path, local.anything(), git.get("b").name(), counted.splat(|call| call.name())]));
    stack.output("token", local.token())
"#;

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn local_git_and_registry_modules_are_applied_and_moved() {
    let mut user = with_modules("repository");
    commit(&user.path("repository"));
    let git = format!("git::file://{}//service?ref=v1", user.path("repository").display());
    user.use_mirrors(&format!(
        "host \"example.com\" {{ services = {{ \"modules.v1\" = {:?} }} }}",
        registry(git.clone())
    ));
    for engine in ENGINES {
        user.engine = engine;
        user.exits(0, "get --module ./repository/service --name local");
        user.exits(0, &format!("get --module {git}"));
        assert_has(&user.exits(0, "get --module 'example.com/acme/listed/random@~> 1.0'"), &["random 1.2.0"]);

        _ = std::fs::remove_dir_all(user.path("terrane.state"));
        user.stack("", &CALLS.replace("add(\"local\"", "add(\"before\"").replace(".MOVED", ""));
        user.exits(0, &format!("apply --yes --replan --allow-missing {STACK}"));
        user.stack("", &CALLS.replace("MOVED", "moved_from(\"before\")"));
        let json = user.synth();
        assert_eq!(json["module"]["counted"]["providers"], json!({ "dice": "random.alias", "dice.spare": "random" }));
        assert_eq!(
            (&json["module"]["counted"]["version"], &json["output"]["token"]["sensitive"]),
            (&json!("1.2.0"), &json!(true))
        );
        user.exits(0, "plan");
        assert_has(&user.exits(0, "show"), &["has moved to module.local.", "0 to add, 0 to change, 0 to destroy"]);
        let state: Value = user.read(&format!("terrane.state/{STACK}.tfstate")).parse().unwrap();
        assert_eq!(
            state["outputs"]["all"]["value"],
            json!([4, "/", [1, 2], "the-b", ["the-the-local0", "the-the-local1"]])
        );
    }

    std::fs::remove_dir_all(user.path("terrane.state")).unwrap();
    let policy = r#"Policy::new("named", |review| for (block, pet) in review.all::<terrane_random::Pet>() {
        review.require(block, review.referent(&pet.prefix()).is_some(), "name it after another");
    })"#;
    let call = r#"module_service::Service::builder().name("a").build().pass_default_provider("dice.spare")"#;
    let stack = format!(
        "|stack: &Stack| {{ stack.add(\"a\", {call}); stack.add(\"b\", {call}.waive(\"named\", \"A test.\")); Ok(()) }}"
    );
    user.synth_program("", &format!("App::new().policy({policy}).stack({STACK:?}, {stack})"));
    let findings = user.exits(1, "plan");
    assert_has(
        &findings,
        &["`module.a.random_pet.own` breaks policy `named`: name it after another", "src/bin/synth.rs:6"],
    );
    assert!(!findings.contains("module.b") && !findings.contains("spare"), "{findings}");
}

#[cfg(unix)]
#[test]
fn a_module_behind_a_link_cannot_reach_outside_itself() {
    let user = with_modules("modules");
    user.write("outer/main.tf", "module \"a\" { source = \"./linked\" }");
    std::os::unix::fs::symlink("../modules/label", user.path("outer/linked")).unwrap();
    let printed = user.exits(1, "get --module ./outer");
    assert_has(&printed, &["modules/label/main.tf:2", "Call it by its real path"]);
}
