//! Folders as new blueprints.

use std::fs;

use terrane_rig::{ENGINES, printed, succeed};

use crate::{
    project::assert_has,
    user::{BY_PATH, User},
};

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn applied_hcl_and_json_become_clean_rust_that_plans_empty() {
    let mut user = User::with_inputs();
    // A shared layer must not take over a setting that happens to have its name.
    user.write("live/_global.toml", "suffix = \"shared\"\n");
    user.write("live/acme/dev/language.secrets.toml", "token = \"hidden-text\"\n");
    for engine in ENGINES {
        user.engine = engine;
        for (folder, option) in [("synthesized", "-lock=true"), ("language", "-var-file=envs/dev.tfvars")] {
            let folder = user.path("terraform").join(folder);
            for file in ["terraform.tfstate", "names.tfstate", ".terraform.lock.hcl"] {
                _ = fs::remove_file(folder.join(file));
            }
            for arguments in [&["init"][..], &["apply", "-auto-approve", option]] {
                succeed(user.command(engine, arguments).current_dir(&folder).env("TF_VAR_token", "hidden-text"));
            }
        }
        if engine == ENGINES[0] {
            let report = user.exits(0, "convert terraform/language");
            assert!(
                report.contains("outputs.tf:") && report.contains("`max`: `...` expands its arguments"),
                "{report}"
            );
            assert!(
                report.contains("terraform/shared/note.txt") && report.contains("set `TF_VAR_NAME`: token."),
                "{report}"
            );
            // With `terraform.workspace`, the folder does not tell which workspace and state are meant.
            let file = user.read("live/acme/dev/language.toml").replace("# workspace =", "workspace = \"default\"");
            let key = "key = \"terraform/language/terraform.tfstate\"";
            user.write("live/acme/dev/language.toml", &file.replace("key = \"\"", key));
            user.exits(0, "convert terraform/synthesized --name names");
            user.assert_clean();
        }
        let output = user.terrane("plan acme/dev --detailed-exitcode --details").output().unwrap();
        assert_eq!(output.status.code(), Some(0), "{engine}: {}", printed(&output));
        assert!(printed(&output).contains("2 unchanged"), "{}", printed(&output));
    }

    let code = String::from_iter(user.files("src/language").into_iter().map(|(_, text)| text));
    let comments =
        ["About the name.", "The version that we tested.", "a string that", "among strings", "// one", "The end."];
    let plain = [
        "if settings.enabled {",
        "(1..=9).contains(&settings.replicas)",
        "pub token: Secret",
        ".ignore_live_tree()",
        "stack.run_in(\"terraform/language\");",
        "settings.units.iter().enumerate()",
        "/// What it is called.",
    ];
    for wanted in comments.into_iter().chain(plain) {
        assert!(code.contains(wanted), "`{wanted}` is not in:\n{code}");
    }
    assert!(!user.files("live").iter().any(|(path, text)| !path.contains("secrets") && text.contains("hidden-text")));

    // One validation is decided by synth, and the other by the plan.
    let settings = user.read("live/acme/dev/language.toml");
    assert!(settings.contains("# One for each zone.\nreplicas = 3") && !settings.contains("turned-off"), "{settings}");
    user.write("live/acme/dev/language.toml", &settings.replace("replicas = 3", "replicas = 30"));
    let refused = user.exits(1, "synth");
    assert!(refused.contains("Use 1 to 9.") && refused.contains("language.toml:5"), "{refused}");
    user.write("terraform/moved/given.txt", "");
    user.write("terraform/moved/note.txt", "");
    user.write("live/acme/dev/language.toml", &format!("site = \"../moved\"\n{settings}"));
    assert_has(&user.exits(0, "plan acme/dev/language"), &["1 unchanged"]);
    user.write("live/acme/dev/language.toml", &format!("token = \"Put this in a secrets file.\"\n{settings}"));
    assert_has(&user.exits(1, "synth"), &["`token`", "language.toml:1"]);
    user.write("live/acme/dev/language.toml", &format!("name = \"UPPER\"\n{settings}"));
    assert!(user.exits(1, "plan acme/dev/language").contains("Use lower-case letters."));
}

#[test]
fn variables_files_and_the_backend_go_into_the_live_tree() {
    let user = User::with_live_tree(BY_PATH);
    let settings = "terraform {\n  required_providers {\n    random = \"~> 2.0\"\n  }\n  backend \"s3\" {\n    bucket = \"states\"\n    key = \"orders.tfstate\"\n    secret_key = \"hidden-text\"\n  }\n}\n";
    let blocks = "variable \"size\" {}\nvariable \"word\" { sensitive = true }\nresource \"random_pet\" \"a\" { length = var.size }\noutput \"hash\" { value = filemd5(\"${path.module}/built.zip\") }\n";
    user.write("orders/main.tf", &format!("\u{feff}{settings}{blocks}").replace('\n', "\r\n"));
    user.write("orders/prod.tfvars", "size = 3\nword = \"hidden-text\"\n");
    let report = user.exits(0, "convert orders");
    assert!(report.contains("hashicorp/random stays at `~> 2.0`") && report.contains("secret_key"), "{report}");
    assert!(report.contains("main.tf:14: `built.zip` does not exist"), "{report}");
    let backend = "[terrane]\nunset = [\"terrane.backend\"]\n\n[terrane.backend]\ntype = \"s3\"\nbucket = \"states\"\nkey = \"orders.tfstate\"\n";
    assert_eq!(user.read("live/acme/prod/orders.toml"), format!("size = 3\n\n{backend}"));
    assert_eq!(user.read("live/acme/prod/_env.toml"), "[terrane]\nstacks = []\n");
    let service = "[terrane]\ntagging = false\n\n[terrane.providers.random]\nversion = \"~> 2.0\"\n";
    assert_eq!(user.read("live/_services/orders.toml"), service);

    // Two stacks cannot both have the one state, and neither may get a new one unasked.
    let report = user.exits(0, "convert orders --name both --env acme/dev --env acme/prod=orders/prod.tfvars");
    assert!(
        report.contains("Say where the state is") && report.contains("Set these in live/acme/dev/both.toml: size."),
        "{report}"
    );
    assert!(user.read("live/acme/dev/both.toml").contains("key = \"\""));
}

#[test]
fn no_value_from_a_file_of_variables_is_leaked_or_lost_unnoticed() {
    let user = User::with_live_tree(BY_PATH);
    let blocks = [
        "variable \"hook\" {\n  sensitive = true\n  default = \"\"\n}",
        "variable \"text\" {}\nvariable \"db_password\" { default = \"unset\" }",
        "resource \"local_sensitive_file\" \"a\" {\n  filename = \"made/a\"\n  content = var.text\n}",
    ];
    user.write("orders/main.tf", &blocks.join("\n"));
    user.write("orders/made/a", "");
    user.write("orders/dev.tfstate", "");
    user.write(
        "orders/terraform.tfvars",
        &["hook", "text", "db_password"].map(|name| format!("{name} = \"hidden\"\n")).concat(),
    );
    let report = user.exits(0, "convert orders");
    assert_has(
        &report,
        &["Put `hook` in a secrets", "Put `db_password` in", "`TF_VAR_NAME`: text.", "Say where the state"],
    );
    let written = String::from_iter(user.files("live").into_iter().chain(user.files("src")).map(|(_, text)| text));
    assert!(!written.contains("hidden") && !written.contains("Asset"), "{written}");
    assert_has(&written, &["hook = \"Put this in orders.secrets.toml", "key = \"\""]);

    user.write("kept/main.tf", "variable \"api\" {}\nvariable \"size\" {}");
    user.write(
        "kept/terraform.tfvars",
        "api = { key = \"hidden\" }\n# admin / unseen\nsize = 1\nenv = { GITHUB_TOKEN = \"unseen\" }",
    );
    user.write("kept/override.tf", "variable \"size\" { default = 2 }");
    user.write("kept/more.tf", "variable \"env\" {}");
    user.write("kept/.gitignore", "*.tfvars\noverride.tf");
    succeed(&mut user.command("git", &["init", "-q"]));
    assert_has(
        &user.exits(4, "convert kept"),
        &["kept/terraform.tfvars: api\n", "kept/override.tf: all", "--copy-ignored"],
    );
    assert!(!user.path("live/_services/kept.toml").exists());
    user.write(
        "live/_global.toml",
        "terrane.providers.random.version = '3'\nterrane.providers.tls.proxy.from_env = true",
    );
    user.write("kept/key.tf", "resource \"tls_private_key\" \"a\" { algorithm = \"RSA\" }");
    assert_has(
        &user.exits(0, "convert kept --copy-ignored"),
        &["gives `tls` these, which the folder did not set: proxy."],
    );
    assert!(!user.read("live/_services/kept.toml").contains("unseen"));

    let written = "resource \"local_file\" \"a\" {\n filename = \"${local.build}/a\"\n content = 1\n}";
    user.write("built/main.tf", &format!("locals {{ build = \"${{path.module}}/build\" }}\n{written}"));
    user.write("built/build/a", "");
    assert!(!user.exits(0, "convert built").contains("so keep them"));
    assert_has(&user.read("src/built.rs"), &["stack.copy_paths_in(\"build\");"]);

    user.write("great/main.tf", "variable \"id\" { default = 12345678901234567890 }");
    assert_has(&user.exits(1, "convert great"), &["make it a string"]);

    user.write("nulls/main.tf", "variable \"owner\" { default = \"platform\" }");
    user.write("nulls/terraform.tfvars", "owner = null");
    assert_has(&user.exits(1, "convert nulls"), &["make null the default"]);
}

#[test]
fn what_cannot_be_converted_is_listed_and_nothing_is_written() {
    let user = User::with_live_tree(BY_PATH);
    user.write("src/taken.rs", "");
    user.write("good/main.tf", "resource \"terraform_data\" \"a\" {}\n");
    let blocks = [
        "output \"a\" { value = var.absent }",
        "output \"b\" { colour = 1 }",
        "removed { from = terraform_data.a }",
        "resource \"terraform_data\" \"a\" { provider = terraform.absent }",
        "resource \"terraform_data\" \"a\" {}",
    ];
    user.write("bad/main.tf", &blocks.join("\n"));
    let before = (user.files("src"), user.files("live"), user.read("Cargo.toml"));
    let refused = user.exits(1, "convert bad");
    for wanted in [
        "1: `var.absent` is not",
        "2: Terrane has no `colour`",
        "3: Terraform destroys",
        "4: there is no `provider`",
        "5: this is also",
    ] {
        assert!(refused.contains(&format!("bad/main.tf:{wanted}")), "{refused}");
    }
    assert!(user.exits(1, "convert good --name taken").contains("Choose another --name"));
    assert!(user.exits(2, "convert good/main.tf").contains("name the file's folder"));
    assert_eq!((user.files("src"), user.files("live"), user.read("Cargo.toml")), before);
}
