//! The values of variables: where they come from, and where they never go.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use terrane_rig::{printed, succeed};

use crate::project::{Project, REFUSED, SYNTH, assert_has, files_in, on_each_engine};

/// Variables, each with the secrets file that has it.
const IN_FILES: [(&str, &str); 9] = [
    ("kept_global", "_secrets.toml"),
    ("kept_organisation", "acme/_secrets.toml"),
    ("kept_environment", "acme/dev/_secrets.toml"),
    ("kept_stack", "acme/dev/vault.secrets.toml"),
    ("sensitive", "acme/dev/vault.secrets.toml"),
    ("ephemeral", "acme/dev/vault.secrets.toml"),
    ("stored", "acme/dev/parameters.secrets.toml"),
    ("write_only", "acme/dev/parameters.secrets.toml"),
    ("hcl", "acme/dev/old.secrets.toml"),
];
const IN_ENVIRONMENT: &str = "kept_shell";
const EPHEMERAL: [&str; 2] = ["ephemeral", "write_only"];

fn value(variable: &str) -> String {
    format!("planted-{variable}-secret")
}

/// The text of a file. A saved plan is a zip archive.
fn contents(file: &Path) -> String {
    if file.extension().is_none_or(|extension| extension != "tfplan") {
        return String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
    }
    let unzip = "import sys, zipfile\nz = zipfile.ZipFile(sys.argv[1])\nprint([z.read(name) for name in z.namelist()])";
    succeed(Command::new(terrane_rig::tools().join("python/bin/python")).args(["-Sc", unzip]).arg(file))
}

/// Fails if any file of the project has one of `secrets` that it may not have.
fn search_files(project: &Project, secrets: &[String], line: &str) {
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    for file in files_in(&project.path("")) {
        let is_plan = file.starts_with(project.path(".terrane/plans")) && file.extension().unwrap() == "tfplan";
        assert!(!is_plan || [mode(&project.path(".terrane")), mode(&file)] == [0o700, 0o600], "{file:?}");
        if !IN_FILES.iter().any(|(_, own)| file == project.path("live").join(own)) {
            let is_store = is_plan || file.starts_with(project.path("terrane.state"));
            let (text, forbidden) = (contents(&file), if is_store { &EPHEMERAL.map(value) } else { secrets });
            forbidden
                .iter()
                .for_each(|secret| assert!(!text.contains(secret), "after `{line}`, {file:?} has {secret}"));
        }
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn no_secret_gets_into_any_stream_report_or_file() {
    on_each_engine(|project| {
        // Any user of the machine can see a command line.
        project.wrap_engine("echo \"$*\" >>$root/arguments.out");
        project.write("live/acme/dev/_env.toml", "[terrane]\ntier = 'development'\npromote.stage = 1");
        project.write("live/acme/qa/_env.toml", "");
        let kept = "kept = { shell = true, global = true, organisation = true, environment = true, stack = true }";
        let vault = |more: &str| project.write("live/acme/dev/vault.toml", &format!("{kept}\n{more}"));
        vault("");
        project.write("live/acme/dev/parameters.toml", "terrane.providers.aws.region = 'us-east-1'");
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        let hcl = |input: &str| {
            let resource = format!("resource \"terraform_data\" \"a\" {{ input = {input} }}");
            project.write("hcl/main.tf", &format!("variable \"hcl\" {{ sensitive = true }}\n{resource}"));
        };
        hcl("var.hcl");
        ["app", "acme/qa/app"].into_iter().for_each(|name| project.stack(name, "password = true"));
        assert_has(&project.exits(1, "plan acme/dev/old"), &["Set TF_VAR_hcl"]);
        for (variable, file) in IN_FILES {
            let present = fs::read_to_string(project.path("live").join(file)).unwrap_or_default();
            project.write(&format!("live/{file}"), &format!("{present}{variable} = '{}'\n", value(variable)));
        }
        project.commit();

        let variables = IN_FILES.map(|(variable, _)| variable).into_iter().chain([IN_ENVIRONMENT]);
        let mut secrets: Vec<_> = variables.map(value).collect();
        let run = |secrets: &[String], code: i32, line: &str| {
            let line = line.replace("REPORTS", "--json --markdown report.out");
            let mut command = project.command(&line);
            let output = command.env(format!("TF_VAR_{IN_ENVIRONMENT}"), value(IN_ENVIRONMENT)).output().unwrap();
            let text = printed(&output);
            assert_eq!(output.status.code(), Some(code), "terrane {line}\n{text}");
            secrets.iter().for_each(|secret| assert!(!text.contains(secret), "`{line}` printed {secret}:\n{text}"));
            search_files(project, secrets, &line);
            text
        };

        run(&secrets, 0, "plan acme/dev REPORTS --record reviewed.out");
        assert_has(&contents(&project.path(".terrane/plans/acme/dev/parameters.tfplan")), &[&value("stored")]);
        assert_has(&run(&secrets, 0, "show"), &["value_wo", "(sensitive value)"]);
        run(&secrets, 0, "apply acme/dev --yes REPORTS");
        assert_has(&project.read(".terrane/logs/acme/dev/vault/apply.log"), &["TF_VAR_ephemeral=(sensitive)"]);
        let states: String = files_in(&project.path("terrane.state")).map(|file| contents(&file)).collect();
        assert!(secrets.iter().all(|secret| states.contains(secret) != EPHEMERAL.map(value).contains(secret)));
        secrets.push(project.run("output acme/dev/app --raw password_value --show-sensitive"));

        let synth = printed(&Command::new(&*SYNTH).current_dir(project.path("")).output().unwrap());
        assert!(synth.contains("stacks") && secrets.iter().all(|secret| !synth.contains(secret)), "{synth}");
        for line in ["list", "explain acme/dev/vault", "explain acme/dev/old", "diff dev qa", "diff --base HEAD"] {
            ["", " --json"].into_iter().for_each(|json| drop(run(&secrets, 0, &format!("{line}{json}"))));
        }
        run(&secrets, 0, "graph");
        assert_has(&run(&secrets, 0, "output acme/dev/[aov]*"), &["echo = (sensitive)", "password_value = (sens"]);
        run(&secrets, 0, "output acme/dev --json");
        run(&secrets, REFUSED, "output acme/dev/vault --raw echo");

        // These have something to make again, and the engine's diff of it to show.
        project.run("exec acme/dev/vault -- taint terraform_data.stack");
        assert_has(&run(&secrets, 3, "drift acme/dev --details REPORTS"), &["terraform_data.stack is tainted"]);
        run(&secrets, 0, "promote --details --allow-dirty --allow-destroy terraform_data.stack REPORTS");

        vault("failing = true");
        hcl("tonumber(nonsensitive(var.hcl))");
        let text = run(&secrets, 1, "plan acme/dev/[ov]* REPORTS");
        assert_has(&text, &["2 failed", "cannot convert \"(sensitive)\""]);
        project.commit();
        let tracked = succeed(Command::new("git").arg("ls-files").current_dir(project.path("")));
        assert!(!tracked.contains(".terrane"), "{tracked}");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_plan_is_stale_once_a_value_that_it_holds_has_changed() {
    on_each_engine(|project| {
        project.stack("app", "token = true\nsize = 'small'");
        project.write("live/_secrets.toml", "token = 'first'");
        project.run("apply --yes");
        assert_eq!(project.statuses(0, "plan"), "app=unchanged");
        let resized = project.command("apply --yes").env("TF_VAR_size", "large").output().unwrap();
        assert_has(&printed(&resized), &["stale: the value of `size` changed"]);
        project.write("live/_secrets.toml", "token = 'second'");
        assert_has(&project.exits(REFUSED, "apply --yes"), &["stale: the value of `token` changed"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_empty_environment_variable_is_no_secret() {
    on_each_engine(|project| {
        project.stack("app", "token = true");
        let output = project.command("apply --yes").env("TF_VAR_token", "").output().unwrap();
        assert_has(&printed(&output), &["the variable `token` has no value"]);
        project.write("live/_secrets.toml", "token = 'from-the-file'");
        succeed(project.command("apply --yes").env("TF_VAR_token", ""));
        assert_has(&project.read("terrane.state/acme/dev/app.tfstate"), &["from-the-file"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_key_or_a_file_that_no_stack_takes_is_an_error() {
    on_each_engine(|project| {
        project.stack("pay", "token = true");
        project.write("live/_secrets.toml", "token = 'shared'");
        project.write("live/acme/dev/pay.secrets.toml", "\ntokn = 'its own'");
        for environment in [&[][..], &[("TF_VAR_token", "given")]] {
            let text = project.exits_with(environment, 1, "apply --yes");
            assert_has(&text, &["pay.secrets.toml:2", "`tokn`. Did you mean `token`?"]);
        }
        project.remove("live/acme/dev/pay.secrets.toml");
        for name in ["pya.secrets.toml", "pay.secrets", ".secrets.toml", "secrets.toml", "pay_secrets.toml"] {
            project.write(&format!("live/acme/dev/{name}"), "token = 'its own'");
            let text = project.exits(1, "apply --yes acme/dev/pay");
            assert!(text.contains(&format!("{name} applies to no stack")) && !text.contains("its own"), "{text}");
            project.remove(&format!("live/acme/dev/{name}"));
            project.remove("stacks.lock");
        }
        assert_eq!(project.names("pay"), "");
    });
}

#[test]
fn a_key_of_a_tfvars_file_that_no_folder_declares_is_an_error() {
    let project = Project::new();
    for (folder, variable) in [("a", "size"), ("b", "name")] {
        project.write(&format!("{folder}/main.tf"), &format!("variable \"{variable}\" {{ default = 1 }}"));
        let hcl = format!("terrane.hcl = {{ folder = '{folder}', files = ['shared.tfvars'] }}");
        project.write(&format!("live/acme/dev/{folder}.toml"), &hcl);
    }
    project.write("shared.tfvars", "size = 2\nname = 2");
    project.run("list");
    project.write("shared.tfvars", "size = 2");
    project.write("a/terraform.tfvars", "\nname = 2");
    assert_has(&project.exits(1, "list"), &["no variable `name`", "a/terraform.tfvars:2"]);
    project.write("a/terraform.tfvars", "");
    project.write("shared.tfvars", "sise = 2");
    assert_has(&project.exits(1, "list"), &["did you mean `size`?", "shared.tfvars:1"]);
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_secret_with_a_default_is_a_secret_like_any_other() {
    on_each_engine(|project| {
        let variables =
            "variable \"key\" {\n sensitive = true\n default = \"fallback\"\n}\nvariable \"size\" { default = 1 }";
        let print = "provisioner \"local-exec\" { command = \"env | grep ^TF_VAR_\" }";
        let resource = format!("resource \"terraform_data\" \"a\" {{\n input = var.key\n {print}\n}}");
        project.write("hcl/main.tf", &format!("{variables}\n{resource}"));
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        let state = || project.read("terrane.state/acme/dev/old.tfstate");

        project.exits_with(&[("TF_VAR_key", "from-the-shell")], 0, "plan");
        let text = project.exits_with(&[("TF_VAR_key", "another")], REFUSED, "apply --yes");
        assert_has(&text, &["the value of `key` changed"]);
        let text =
            project.exits_with(&[("TF_VAR_key", "from-the-shell"), ("TF_VAR_size", "2")], REFUSED, "apply --yes");
        assert_has(&text, &["the value of `size` changed"]);
        project.exits_with(&[("TF_VAR_key", "from-the-shell")], 0, "apply --yes");
        assert_has(&project.read(".terrane/logs/acme/dev/old/apply.log"), &["TF_VAR_key=(sensitive)"]);

        // The provider has copied the earlier value to an attribute that is not marked.
        project.write("live/_secrets.toml", "key = 'from-the-file'");
        let text = project.run("apply --yes --details");
        assert!(text.contains("output = \"(sensitive)\"") && !text.contains("from-the-"), "{text}");
        assert_has(&state(), &["from-the-file"]);
        project.remove("live/_secrets.toml");
        project.exits_with(&[("TF_VAR_key", "")], 0, "apply --yes");
        assert_has(&state(), &["fallback"]);
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'\nterrane.retired = true");
        let text = project.run("plan --details");
        assert!(text.contains("will be destroyed") && !text.contains("fallback"), "{text}");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn only_its_owner_can_read_a_local_state() {
    on_each_engine(|project| {
        for input in ["first", "second"] {
            project.stack("app", &format!("items.a.input = '{input}'"));
            project.stack("pinned", &format!("items.a.input = '{input}'\nterrane.backend.key = 'states/own.tfstate'"));
            project.run("apply --yes");
        }
        project.run("exec acme/dev/app -- taint terraform_data.a");
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        for folder in ["terrane.state", "states"].map(|folder| project.path(folder)) {
            assert_eq!(mode(&folder), 0o700);
            assert_eq!(Vec::from_iter(files_in(&folder).map(|file| mode(&file))), [0o600; 2]);
        }
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_password_that_an_apply_makes_or_cuts_out_of_a_url_stays_hidden() {
    let code = r#"
resource "random_password" "made" {
  length  = 20
  special = false
}
resource "random_pet" "named" { prefix = random_password.made.result }
resource "terraform_data" "url" { input = "pg://app:${random_password.made.result}@db/x" }
resource "terraform_data" "run" {
  provisioner "local-exec" { command = "echo Connecting to ${terraform_data.url.output}" }
}
output "cut" { value = regex(":([^:@]+)@", terraform_data.url.output)[0] }
"#;
    on_each_engine(|project| {
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        project.write("hcl/main.tf", code);
        let printed = project.exits(0, "apply --yes") + &project.exits(0, "output");
        let password = project.run("output --raw cut --show-sensitive acme/dev/old");
        let logs = String::from_iter(files_in(&project.path(".terrane/logs")).map(|file| contents(&file)));
        assert!(password.len() == 20 && logs.contains("(local-exec): Connecting to"), "{logs}");
        assert!(!printed.contains(&password) && !logs.contains(&password), "{printed}{logs}");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_id_shows_neither_a_member_of_a_secret_nor_its_previous_value() {
    on_each_engine(|project| {
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        let variable = "variable \"login\" {\n  type = object({ password = string })\n  sensitive = true\n}";
        let pet = "resource \"random_pet\" \"a\" { prefix = var.login.password }";
        project.write("hcl/main.tf", &format!("{variable}\n{pet}"));
        for secret in ["first", "second"].map(value) {
            project.write("live/acme/dev/old.secrets.toml", &format!("login = '{{ password = \"{secret}\" }}'"));
            let printed = project.exits(0, "apply --yes acme/dev/old --allow-destroy *");
            assert!(printed.contains("Creation complete") && !printed.contains("[id="), "{printed}");
            let logs = String::from_iter(files_in(&project.path(".terrane/logs")).map(|file| contents(&file)));
            assert!(logs.contains("random_pet.a") && !(printed + &logs).contains("planted"), "{logs}");
        }
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn no_error_or_output_shows_a_previous_value_a_default_or_a_copy() {
    on_each_engine(|project| {
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        let write = |more: &str| {
            let hcl = r#"
                variable "key" { sensitive = true }
                variable "spare" {
                  sensitive = true
                  default   = "planted-default"
                }
                resource "terraform_data" "a" {
                  input            = { user = "admin", key = var.key }
                  triggers_replace = var.key
                  provisioner "local-exec" {
                    when    = destroy
                    command = "echo ${self.output.key}; exit 1"
                  }
                }
                output "url" { value = "db://${terraform_data.a.output.key}@host" }
                output "user" { value = terraform_data.a.output.user }
            "#;
            project.write("hcl/main.tf", &format!("{hcl}\n{more}"));
        };
        let run = |key: &str, code: i32, line: &str| {
            let text = project.exits_with(&[("TF_VAR_key", key)], code, line);
            let logs = String::from_iter(files_in(&project.path(".terrane/logs")).map(|file| contents(&file)));
            assert!(!text.contains("planted") && !logs.contains("planted"), "{line}\n{text}\n{logs}");
            text
        };
        write("");
        run("planted-first", 0, "apply --yes");
        assert_has(&run("", 0, "output"), &["url = (sensitive)", "user = \"admin\""]);
        run("", REFUSED, "output --raw url");
        assert_eq!(project.run("output --raw url --show-sensitive"), "db://planted-first@host");

        // The old object's provisioner prints the value that it was made with.
        assert_has(&run("planted-second", 1, "apply --yes --allow-destroy *"), &["provisioner error"]);
        write("locals { a = tonumber(\"planted-first ${nonsensitive(var.spare)}\") }");
        assert_has(&run("planted-second", 1, "plan"), &["cannot convert \"(sensitive) (sensitive)\""]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_secret_is_hidden_in_any_form_and_a_harmless_member_is_not() {
    on_each_engine(|project| {
        project.write("live/acme/dev/orders.toml", "terrane.hcl.folder = 'hcl'");
        let secrets = r#"
            document = '{"inner": "{\"key\": \"planted-member\"}", "pin": 918273}'
            short = 'zq'
            odd = 'planted a/b&c'
            login = '{ user = "orders", password = "planted-login" }'
        "#;
        project.write("live/_secrets.toml", secrets);
        let hcl = r#"
            variable "document" { sensitive = true }
            variable "short" { sensitive = true }
            variable "odd" { sensitive = true }
            variable "login" {
              type      = object({ user = string, password = string })
              sensitive = true
            }
            resource "terraform_data" "all" { input = [var.document, var.short, var.odd, var.login] }
            resource "terraform_data" "orders" { input = var.login.user }
            locals {
              copy = terraform_data.all.output
              forms = {
                member = jsondecode(jsondecode(local.copy[0]).inner).key
                number = jsondecode(local.copy[0]).pin
                short  = local.copy[1]
                url    = urlencode(local.copy[2])
                base64 = base64encode(local.copy[2])
                header = base64encode("user:${local.copy[2]}")
              }
            }
            output "queue" { value = "orders-queue" }
        "#;
        let names = ["member", "number", "short", "url", "base64", "header"];
        let outputs = names.map(|name| format!("output \"{name}\" {{ value = local.forms.{name} }}\n")).concat();
        let write = |more: &str| project.write("hcl/main.tf", &format!("{hcl}\n{outputs}{more}"));
        let run = |code: i32, line: &str| {
            let text = project.exits(code, line);
            for form in ["planted", "918273", "zq\"", "cGxhbnRlZCBh", "YW50ZWQgYS9i"] {
                assert!(!text.contains(form), "`{line}` printed {form}:\n{text}");
            }
            text
        };
        write("");
        run(0, "apply --yes");
        assert_has(&run(0, "output"), &["queue = \"orders-queue\"", "short = (sensitive)"]);
        write("resource \"terraform_data\" \"orders_copy\" { input = local.forms }");
        assert_has(&run(0, "plan --details"), &["terraform_data.orders_copy will be created"]);
        write("locals { a = [for form in local.forms : tobool(tostring(form))] }");
        assert_has(&run(1, "plan"), &["cannot convert \"(sensitive)\""]);
    });
}
