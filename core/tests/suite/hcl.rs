//! Stacks that are folders of HCL, as far as synth alone can tell.

use serde_json::{Value, json};
use terrane::{BlockKind, prelude::*};

use crate::project::{Project, STACK, assert_says, data, small};

pub const OUT: &str = "terrane.out/acme/dev/app/infra";
const VARIABLES: &str = r#"variable "name" { type = string }
variable "sizes" {
  type    = map(object({ disk = number, spot = optional(bool, false) }))
  default = { small = { disk = 1 } }
}
variable "token" { sensitive = true }
"#;

/// A project whose stack is the folder `infra`, which has `main`.
pub fn adopting(main: &str, settings: &str) -> Project {
    let service = ("live/_services/app.toml", "[terrane.hcl]\nfolder = 'infra'\n");
    Project::of(&[("infra/main.tf", main), service, ("live/acme/dev/app.toml", settings)])
}

fn output(project: &Project, file: &str) -> Value {
    project.read(&format!("{OUT}/{file}")).parse().unwrap()
}

#[test]
fn variables_come_from_the_layers_and_then_from_tfvars() {
    let project = adopting(VARIABLES, "sizes.big.disk = 9007199254740993");
    project.write("live/_global.toml", "name = '${é}'");
    project.write("infra/terraform.tfvars", "name = \"beneath\"\nsizes = {}");
    project.write("live/acme/prod/app.toml", "terrane.unset = ['name']");
    project.synth(App::new());

    let expected = json!({ "name": "${é}", "sizes": { "big": { "disk": 9007199254740993_u64 } } });
    assert_eq!(output(&project, "terraform.tfvars.json"), expected);
    assert_eq!(project.read("terrane.out/acme/prod/app/infra/terraform.tfvars"), "name = \"beneath\"\nsizes = {}\n");
    let entry = &project.manifest().stacks[STACK];
    assert_eq!((&*entry.blueprint, entry.check_plan, &*entry.variables[0].name), ("hcl:infra", true, "token"));
}

#[test]
fn variables_are_checked_against_their_declarations() {
    let project =
        adopting(VARIABLES, "nmae = 'a'\ntoken = 'hunter2'\n[sizes]\na = { disk = 'big', spto = true }\nb = {}");
    let errors = project.errors(App::new());
    let expected = [
        "unknown setting `nmae`\n  --> live/acme/dev/app.toml:1\n  help: did you mean `name`?",
        "the variable `name` has no default, and no layer gives it",
        "`token` is a secret, and cannot be written in this file\n  --> live/acme/dev/app.toml:2",
        "`sizes.a.disk` is not valid: expected a number\n  --> live/acme/dev/app.toml:4\n  --> infra/main.tf:2: declared",
        "did you mean `spot`?",
        "`sizes.b.disk` is required",
    ];
    assert_says(&errors, &expected);
    assert!(!errors.contains("hunter2"));
}

#[test]
fn an_alias_gets_only_the_allowed_accounts_unless_it_inherits() {
    let aliases = [("bare", ""), ("checked", "allowed_account_ids = [2]"), ("denying", "forbidden_account_ids = [2]")];
    let main = aliases.map(|(alias, rest)| format!("provider \"aws\" {{\nalias = \"{alias}\"\n{rest}\n}}\n")).concat();
    let live = "[terrane.providers.aws]\nassume_role.role_arn = 'r'\nallowed_account_ids = ['1']";
    let project = adopting(&main, live);
    project.synth(App::new());
    let overrides = || output(&project, "terrane_override.tf.json")["provider"]["aws"].clone();
    assert_eq!(overrides(), json!([{ "alias": "bare", "allowed_account_ids": ["1"] }]));
    project.write("live/acme/dev/app.toml", format!("terrane.hcl.inheriting_aliases = ['aws.checked']\n{live}"));
    project.synth(App::new());
    assert_eq!(overrides()[1], json!({ "alias": "checked", "assume_role": { "role_arn": "r" } }));
    project.write("live/acme/dev/app.toml", "terrane.hcl.inheriting_aliases = ['aws.bar']");
    assert_says(&project.errors(App::new()), &["no alias `aws.bar`", "app.toml:1", "`aws.bare`"]);
}

#[test]
fn a_table_is_not_merged_with_several_blocks() {
    for blocks in ["assume_role {}\nassume_role {}", "dynamic \"assume_role\" {}"] {
        let project = adopting(
            &format!("\nprovider \"aws\" {{\n{blocks}\n}}"),
            "terrane.providers.aws.assume_role.role_arn = 'r'",
        );
        assert_says(&project.errors(App::new()), &["[[terrane.providers.aws.assume_role]]", "infra/main.tf:2"]);
        project.write("live/acme/dev/app.toml", "[[terrane.providers.aws.assume_role]]\nrole_arn = 'r'");
        project.synth(App::new());
    }
}

#[test]
fn a_cloud_workspace_that_no_stack_uses_is_not_left_behind() {
    let hcl = |block: &str, key: &str| {
        format!("terraform {{\n{block} {{\norganization = \"o\"\nworkspaces {{ {key} = \"old\" }}\n}}\n}}")
    };
    let json = json!({ "terraform": { "cloud": { "organization": "o", "workspaces": [{ "name": "old" }] } } });
    let record = json!({ "backend": { "type": "cloud", "config": { "workspaces": { "name": "old", "tags": null } } } });
    for (main, file, text) in [
        (hcl("cloud", "name"), "a", String::new()),
        (hcl("backend \"remote\"", "name"), "a", String::new()),
        (hcl("backend \"remote\"", "prefix"), "a", String::new()),
        (String::new(), "cdk.tf.json", json.to_string()),
        ("terraform {\ncloud {}\n}".to_owned(), ".terraform/terraform.tfstate", record.to_string()),
    ] {
        let backend = "[terrane.backend]\ntype = 'cloud'\norganization = 'o'";
        let project = adopting(&main, backend);
        project.write(&format!("infra/{file}"), text);
        assert_says(&project.errors(App::new()), &["`old`, which no stack uses"]);
        project.write("live/acme/dev/app.toml", format!("{backend}\nkey = 'old'"));
        project.synth(App::new());
    }
}

#[test]
fn the_live_tree_goes_over_a_default_provider_and_policies_see_an_alias() {
    let main = "provider \"aws\" {\n region = \"a\"\n profile = var.p\n}\nprovider \"aws\" {\n alias = \"far\"\n region = \"b\"\n}";
    let project = adopting(main, "[terrane.providers.aws]\nregion = 'live'\nallowed_account_ids = ['1']");
    project.synth(App::new());
    let expected =
        json!([{ "allowed_account_ids": ["1"], "region": "live" }, { "alias": "far", "allowed_account_ids": ["1"] }]);
    assert_eq!(output(&project, "terrane_override.tf.json")["provider"]["aws"], expected);
    assert_eq!(project.json(STACK)["provider"], Value::Null);

    let policy = Policy::new("here", |review| {
        for block in review.blocks().filter(|block| block.kind() == BlockKind::Provider) {
            review.require(block, block.get("region").cast::<String>().eq("live"), "it is elsewhere");
        }
    });
    let errors = project.errors(App::new().policy(policy));
    assert!(errors.contains("`provider.aws.far` breaks") && !errors.contains("`provider.aws` "), "{errors}");
}

#[test]
fn what_cannot_work_is_refused_at_its_line() {
    let cases = [
        ("\nresource {", "", "the file cannot be read as HCL", "infra/main.tf:2"),
        ("\nlocals { a = terraform.workspace }", "", "`terrane.hcl.workspace`", "infra/main.tf:2"),
        ("\nlocals { a = file(\"../${local.b}\") }", "", "`terrane.hcl.include`", "infra/main.tf:2"),
        ("\nlocals { a = fileset(path.module, \"*.json\") }", "", "also list `main.tf.json`", "infra/main.tf:2"),
        (
            "\nlocals { a = fileset(\"${local.b}/c\", \"*\") }\nlocals { b = \"..\" }",
            "",
            "hcl.include`",
            "infra/main.tf:3",
        ),
        ("\nresource \"terraform_data\" \"rust\" {}", "", "`terraform_data.rust` is declared twice", "infra/main.tf:2"),
        ("\nprovider \"aws\" { region = \"a\" }", "terrane.retired = true", "cannot be retired", "infra/main.tf:2"),
        ("", "\nterrane.hcl.folder = 'gone'", "`gone`: cannot read the folder", "app.toml:2"),
        ("", "terrane.retired = true\nterrane.hcl.folder = 'gone'", "until the stack is destroyed", "app.toml:2"),
        ("", "\nterrane.hcl.files = ['gone.txt']", "cannot copy `gone.txt`", "app.toml:2"),
        ("", "terrane.blueprint = 'x'", "both a blueprint and a folder", "_services/app.toml:2"),
        ("", "\nterrane.hcl.imports.a = 'b#c.d'", "the folder has no variable `a`", "app.toml:2"),
        ("variable \"a\" {}", "\nterrane.hcl.imports.a = 'b'", "`STACK#CONTRACT.FIELD`", "app.toml:2"),
        ("variable \"a\" {}", "\nterrane.hcl.imports.a = 'b#c.d'", "there is no stack `acme/dev/b`", "app.toml:2"),
        ("variable \"a\" {}", "\nterrane.hcl.imports.a = 'other#c.d'", "does not export `c`", "app.toml:2"),
        ("", "\nterrane.hcl.exports.c.a = 'string'", "the folder has no output `a`", "app.toml:2"),
        ("\noutput \"a\" {}", "terrane.hcl.exports.c.a = 'any'", "`a` has no `value`", "main.tf:2"),
        ("\noutput \"a\" {\nvalue = 1\nsensitive = true\n}", "terrane.hcl.exports.c = {}", "is sensitive", "main.tf:2"),
    ];
    for (main, settings, message, place) in cases {
        let app = App::new().stack("acme/dev/other", small).extend(STACK, |stack| {
            stack.add("rust", data(1));
            Ok(())
        });
        assert_says(&adopting(main, settings).errors(app), &[message, place]);
    }
}

#[test]
fn a_retired_folder_leaves_an_empty_configuration() {
    let project = adopting("resource \"random_pet\" \"a\" {}", "");
    project.synth(App::new());
    project.write("live/acme/dev/app.toml", "terrane.retired = true");
    project.write("infra/src/index.js", "");
    project.synth(App::new());
    assert!(!project.path(&format!("{OUT}/main.tf")).exists());
    assert_eq!(project.manifest().stacks[STACK].files, ["src/index.js", "terrane_marks.tf.json"]);
    assert_eq!(project.manifest().stacks[STACK].providers.keys().collect::<Vec<_>>(), ["hashicorp/random"]);
}

#[test]
fn a_state_that_no_stack_uses_is_not_left_behind() {
    let main = "terraform {\n  backend \"s3\" {\n    bucket = \"old\"\n    key = \"app.tfstate\"\n  }\n}";
    let backend = |rest: &str| format!("\n[terrane.backend]\ntype = 's3'\n{rest}");
    for wrong in [String::new(), backend("bucket = 'old'"), backend("bucket = 'new'\nkey = 'app.tfstate'")] {
        let errors = adopting(main, &wrong).errors(App::new());
        assert_says(
            &errors,
            &["backend `s3`, bucket `old`, key `app.tfstate`, which no stack uses", "infra/main.tf:2"],
        );
    }
    for key in ["app.tfstate", "env:/dev/app.tfstate"] {
        let project = adopting(main, &backend(&format!("bucket = 'old'\nkey = '{key}'")));
        // Another environment has a state of its own.
        project.write("live/acme/qa/app.toml", "");
        project.synth(App::new());
    }

    let project = adopting("", "");
    project.write("infra/terraform.tfstate", "{}");
    assert_says(&project.errors(App::new()), &["set `terrane.backend.key = \"infra/terraform.tfstate\"`"]);
    project.write("live/acme/dev/app.toml", "terrane.backend.key = 'infra/terraform.tfstate'");
    project.synth(App::new());

    // One environment has been given a copy, and another starts empty.
    let project = adopting("", "");
    for file in ["infra/terraform.tfstate", "terrane.state/acme/dev/app.tfstate"] {
        project.write(file, "{}");
    }
    project.write("live/acme/qa/app.toml", "");
    project.synth(App::new());
}

#[test]
fn the_state_of_any_backend_workspace_or_partial_configuration_is_not_left_behind() {
    let main = "terraform {\n backend \"consul\" {\n path = \"old\"\n http_auth = \"me:hunter2\"\n }\n}";
    let consul = "[terrane.backend]\ntype = 'consul'\nkey_argument = 'path'\n";
    assert_says(&adopting(main, consul).errors(App::new()), &["backend `consul`, path `old`, which no stack uses"]);
    for key in ["old", "old-env:qa"] {
        let project = adopting(main, &format!("{consul}key = '{key}'"));
        project.synth(App::new());
        assert!(!project.read(&format!("{OUT}/main.tf")).contains("hunter2"));
    }

    let main = "terraform {\n backend \"http\" {\n address = \"https://me:hunter2@example.com/a\"\n }\n}";
    assert!(!adopting(main, "").errors(App::new()).contains("hunter2"));

    let project = adopting("", "terrane.hcl.workspace = 'qa'");
    project.write("infra/terraform.tfstate.d/qa/terraform.tfstate", "{}");
    assert_says(&project.errors(App::new()), &["key = \"infra/terraform.tfstate.d/qa/terraform.tfstate\""]);

    let project = adopting("terraform {\n backend \"s3\" {}\n}", "terrane.backend = { type = 's3', bucket = 'b' }");
    let record = json!({ "backend": { "type": "s3", "config": { "bucket": "b", "key": "given", "acl": null } } });
    project.write("infra/.terraform/terraform.tfstate", record.to_string());
    assert_says(&project.errors(App::new()), &["bucket `b`, key `given`, which no stack uses"]);
    project.write("live/acme/dev/app.toml", "terrane.backend = { type = 's3', bucket = 'b', key = 'given' }");
    project.synth(App::new());
}

#[test]
fn a_provider_that_only_a_remote_module_uses_is_configured_and_locked() {
    let settings = "terrane.providers.aws.region = 'eu-west-1'";
    let project = adopting("module \"vpc\" { source = \"acme/vpc/aws\" }", settings);
    project
        .write("infra/.terraform.lock.hcl", "provider \"registry.terraform.io/hashicorp/tls\" { version = \"4.0.1\" }");
    project.synth(App::new());
    assert_eq!(project.json(STACK)["provider"], json!({ "aws": [{ "region": "eu-west-1" }] }));
    assert_eq!(project.json(STACK)["terraform"]["required_providers"]["tls"]["version"], "4.0.1");

    let project = adopting("", settings);
    project.synth(App::new());
    assert_eq!(project.json(STACK)["provider"], Value::Null);
}

#[test]
fn a_provider_is_the_same_with_its_default_host() {
    let main =
        "terraform {\n required_providers {\n random = { source = \"registry.terraform.io/hashicorp/random\" }\n }\n}";
    let project = adopting(main, "");
    project.synth(App::new().extend(STACK, |stack| {
        stack.add("pet", terrane_random::Pet::builder().build());
        Ok(())
    }));
    assert_eq!(project.manifest().stacks[STACK].providers.keys().collect::<Vec<_>>(), ["hashicorp/random"]);
    assert_eq!(project.json(STACK)["terraform"]["required_providers"].as_object().unwrap().len(), 1);
}

#[test]
fn a_file_for_each_engine_is_refused() {
    let project = adopting("", "");
    project.write("infra/main.tofu", "");
    assert_says(&project.errors(App::new()), &["and Terraform `main.tf` in its place", "infra/main.tofu:1"]);
}

#[test]
fn a_remote_module_cannot_read_the_workspace() {
    let project = adopting("module \"db\" { source = \"acme/db/aws\" }", "terrane.hcl.workspace = 'production'");
    project.synth(App::new());
    let list = json!({ "Modules": [{ "Key": "db", "Dir": ".terraform/modules/db" }] });
    project.write(&format!("{OUT}/.terraform/modules/modules.json"), list.to_string());
    project.write(&format!("{OUT}/.terraform/modules/db/main.tf"), "\nlocals { name = terraform.workspace }");
    project.write("plan.json", r#"{ "planned_values": {}, "configuration": { "root_module": {} } }"#);
    let errors = App::new().root(project.path("")).check_plan(STACK, project.path("plan.json")).unwrap_err();
    assert_says(&errors.to_string(), &["`default` there and not `production`", "modules/db/main.tf:2"]);
}

#[test]
fn a_remote_module_that_cannot_be_read_fails_the_plan() {
    let project = adopting("module \"db\" { source = \"acme/db/aws\" }", "terrane.hcl.workspace = 'production'");
    project.synth(App::new());
    project.write("plan.json", r#"{ "planned_values": {}, "configuration": { "root_module": {} } }"#);
    let check = || App::new().root(project.path("")).check_plan(STACK, project.path("plan.json"));
    assert_says(&check().unwrap_err().to_string(), &["is not installed", "infra/main.tf:1", "--data-dir"]);

    let (list, module) = (format!("{OUT}/.terraform/modules/modules.json"), format!("{OUT}/.terraform/db/main.tf"));
    project.write(&list, "{");
    assert_says(&check().unwrap_err().to_string(), &["cannot read", "modules.json"]);
    project.write(&list, json!({ "Modules": [{ "Key": "db", "Dir": ".terraform/db" }] }).to_string());
    for text in ["resource \"a_b\" \"c\" {\n= }", "locals {\n= terraform.workspace }"] {
        project.write(&module, text);
        assert_says(&check().unwrap_err().to_string(), &["policies cannot see into a remote module", "db/main.tf:2"]);
    }
    project.write(&module, "locals {\n}");
    check().unwrap();
}

#[test]
fn no_file_of_a_folder_is_dropped_in_silence() {
    let project = adopting("", "\nterrane.hcl.files = ['a/alarms.tf', 'b/alarms.tf']");
    ["a/alarms.tf", "b/alarms.tf"].iter().for_each(|file| project.write(file, ""));
    assert_says(&project.errors(App::new()), &["two of `terrane.hcl.files` are called `alarms.tf`", "app.toml:2"]);

    let project = adopting("", "terrane.hcl.include = ['build']");
    ["build/CACHEDIR.TAG", "build/code.zip"].iter().for_each(|file| project.write(file, ""));
    project.synth(App::new());
    assert!(project.path(&format!("{OUT}/../build/code.zip")).exists());

    #[cfg(unix)]
    for link in ["common.tf", "common.auto.tfvars"] {
        let project = adopting("", "");
        std::os::unix::fs::symlink("gone", project.path("infra/.#main.tf")).unwrap();
        project.synth(App::new());
        std::os::unix::fs::symlink("gone", project.path(&format!("infra/{link}"))).unwrap();
        assert_says(&project.errors(App::new()), &[&format!("`infra/{link}`: cannot read it")]);
    }
}
