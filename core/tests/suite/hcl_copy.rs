//! What the copy of a folder of HCL holds, and what it leaves out.

use serde_json::json;
use terrane::prelude::*;

use crate::{
    hcl::{OUT, adopting},
    project::{Project, STACK, assert_says},
};

#[test]
fn the_copy_keeps_its_lines_and_leaves_out_state() {
    let main = "terraform {\r\n  required_version = \"~> 0.13\"\r\n  backend \"s3\" {\r\n  }\r\n  required_providers {\r\n    \
                dice = { source = \"hashicorp/random\", version = \"~> 3.0\" }\r\n  }\r\n}\r\nlocals { a = 1 }\r\n";
    let project = adopting(&format!("\u{feff}{main}"), "terrane.backend = { type = 's3', bucket = 'b' }");
    project.write(
        "infra/.terraform.lock.hcl",
        "provider \"registry.terraform.io/hashicorp/random\" { version = \"3.1.0\" }",
    );
    for file in [
        "terraform.tfstate",
        "terraform.tfstate.backup",
        ".terraform/x",
        "prod.tfvars",
        "tfplan",
        ".envrc",
        "files/kept.txt",
    ] {
        project.write(&format!("infra/{file}"), "");
    }
    project.write("infra/main.tf.json", "{}");
    project.synth(App::new());

    assert_eq!(project.manifest().stacks[STACK].files, ["files/kept.txt", "main.own.tf.json", "main.tf"]);
    let copy = project.read(&format!("{OUT}/main.tf"));
    assert!(
        copy.lines().nth(8) == Some("locals { a = 1 }") && !copy.contains("s3") && !copy.contains("0.13"),
        "{copy}"
    );
    let providers = json!({ "dice": { "source": "hashicorp/random", "version": "3.1.0, ~> 3.0" } });
    assert_eq!(project.json(STACK)["terraform"]["required_providers"], providers);
    project.write("live/_global.toml", "terrane.providers.random.version = '4.0.0'");
    project.synth(App::new());
    assert_eq!(project.json(STACK)["terraform"]["required_providers"]["dice"]["version"], "4.0.0");
}

#[test]
fn the_hash_follows_what_the_folder_reaches_and_not_the_checkout() {
    let hash = |policy: &str| {
        let project = adopting("module \"m\" { source = \"../modules/m\" }", "");
        project.write("modules/m/main.tf", "locals { a = file(\"${path.module}/../policy.json\") }");
        project.write("modules/policy.json", policy);
        project.synth(App::new());
        project.manifest().stacks[STACK].hash.clone()
    };
    assert_eq!(hash("1"), hash("1"));
    assert_ne!(hash("1"), hash("2"));
}

#[cfg(unix)]
#[test]
fn links_stay_links_and_can_become_folders() {
    let project = adopting("", "name = 'a'");
    project.write("common.tf", "variable \"name\" {}");
    std::os::unix::fs::symlink("../common.tf", project.path("infra/common.tf")).unwrap();
    project.synth(App::new());
    assert!(!project.path(&format!("{OUT}/common.tf")).is_symlink());
    project.write("shared/a.txt", "a");
    for is_link in [true, false, true] {
        _ = std::fs::remove_dir_all(project.path("infra/files"));
        match is_link {
            true => std::os::unix::fs::symlink("../shared", project.path("infra/files")).unwrap(),
            false => project.write("infra/files/a.txt", "a"),
        }
        project.synth(App::new());
        assert_eq!(project.path(&format!("{OUT}/files")).is_symlink(), is_link);
        assert_eq!(project.read(&format!("{OUT}/files/a.txt")), "a");
    }
}

#[test]
fn a_listing_of_a_file_that_is_left_out_is_refused() {
    let archive = "data \"archive_file\" \"a\" {\nsource_dir = \"site\"\n}";
    for main in ["\nlocals { a = fileset(\"${path.module}/site\", \"**\") }", archive] {
        for file in ["site/old.tfstate", "site/.git/HEAD", "site/deep/prod.tfvars"] {
            let project = adopting(main, "");
            project.write(&format!("infra/{file}"), "");
            assert_says(&project.errors(App::new()), &[&format!("this lists `infra/{file}`"), "infra/main.tf:2"]);
        }
    }
    let project = adopting("locals { a = fileset(path.module, \"site/*.{html,tfvars}\") }", "");
    project.write("infra/site/old.tfstate", "");
    project.synth(App::new());
    project.write("infra/site/a.tfvars", "");
    project.write("live/acme/dev/app.toml", "terrane.hcl.include = ['infra/site/a.tfvars']");
    project.synth(App::new());
    assert_eq!(project.manifest().stacks[STACK].files, ["main.tf", "site/a.tfvars"]);

    let project = adopting("\nlocals { a = fileexists(\"a.auto.tfvars\") }", "");
    project.write("infra/a.auto.tfvars", "");
    assert_says(&project.errors(App::new()), &["`a.auto.tfvars` cannot be copied", "infra/main.tf:2"]);
}

#[test]
fn a_path_in_a_data_file_is_followed_if_a_missing_file_could_go_unnoticed() {
    let project = |lookup: &str, sites: &str| {
        let read = "sites = yamldecode(file(\"sites.yaml\"))";
        let project = adopting(&format!("locals {{\n{read}\nfound = [for it in local.sites : {lookup}]\n}}"), "");
        project.write("infra/sites.yaml", sites);
        project.write("infra/package.json", "{\"parent\": \"..\"}");
        project.write("shared/web/index.html", "");
        project
    };
    let sites = "- folder: ../shared/web # The shop.\n- folder: ../missing\n- folder: cd ..";
    for (lookup, is_copied) in [
        ("fileset(it.folder, \"*\")", true),
        ("fileexists(\"${path.module}/${it.folder}/index.html\")", true),
        ("try(file(\"${it.folder}/index.html\"), \"\")", true),
        ("it.folder", false),
    ] {
        let project = project(lookup, sites);
        project.synth(App::new());
        let files = &project.manifest().stacks[STACK].files;
        assert_eq!(files.contains(&"../shared/web/index.html".to_owned()), is_copied, "{lookup}");
    }
    let errors = project("fileset(it.folder, \"*\")", "\n- folder: ..").errors(App::new());
    assert_says(&errors, &["infra/sites.yaml:2", "infra/main.tf:3", "terrane.hcl.include"]);
}

#[test]
fn a_listing_is_followed_through_variables_locals_and_excludes() {
    let archive = |rest: &str| format!("data \"archive_file\" \"a\" {{\nsource_dir = {rest}\n}}");
    let module = "variable \"from\" {}\nlocals { a = fileset(\"${var.from}/deep\", \"*\") }";
    let errors = |main: &str, settings: &str| {
        let project = adopting(main, settings);
        project.write("infra/site/deep/prod.tfvars", "");
        project.write("infra/web/index.html", "");
        project.write("infra/m/main.tf", module);
        project.try_synth(App::new(), &[]).err()
    };
    let by_variable = "variable \"a\" {}\nlocals { b = fileset(var.a.folder, \"**\") }";
    let refused = [
        (by_variable, "a = { folder = 'site' }"),
        ("variable \"a\" { default = \"site\" }\nlocals { b = fileset(var.a, \"**\") }", ""),
        ("locals { a = path.module }\nmodule \"m\" {\nsource = \"./m\"\nfrom = \"${local.a}/site\"\n}", ""),
        (&archive("each.value\nfor_each = toset([\"web\", \"site\"])"), ""),
        (&archive("\"site\"\nexcludes = [\"*.tfvars\"]"), ""),
    ];
    for (main, settings) in refused {
        assert_says(&errors(main, settings).unwrap(), &["this lists `infra/site/deep/prod.tfvars`", "main.tf:2"]);
    }
    let whole = archive("path.module\nexcludes = [\"*.tf\", \"site\"]");
    assert_says(&errors(&whole, "").unwrap(), &["would also list `main.tf.json`"]);
    let accepted = [
        (by_variable, "a = { folder = 'web', other = 'site', dot = '.' }"),
        (&archive("\"site\"\nexcludes = [\"**/*.tfvars\"]"), ""),
        (&archive("path.module\nexcludes = [\"*.tf*\", \"site\"]"), ""),
    ];
    for (main, settings) in accepted {
        assert_eq!(errors(main, settings), None, "{main}");
    }
}

#[test]
fn a_pattern_is_followed_through_variables_and_locals() {
    let project = |listing: &str, pattern: &str| {
        let locals = format!("locals {{\np = \"{pattern}\"\nall = [\"*.md\", local.p]\na = {listing}\n}}");
        let project = adopting(&format!("{locals}\nvariable \"p\" {{}}"), &format!("p = '{pattern}'"));
        project.write("shared/a.txt", "");
        project
    };
    for listing in [
        "fileset(path.module, local.p)",
        "fileset(path.module, var.p)",
        "fileset(\".\", \"${var.p}\")",
        "[for it in local.all : fileset(path.module, it)]",
    ] {
        project(listing, "*.txt").synth(App::new());
        assert_says(&project(listing, "*.json").errors(App::new()), &["would also list `main.tf.json`", "main.tf:4"]);
        let outside = project(listing, "../shared/*.txt");
        outside.synth(App::new());
        assert_eq!(outside.manifest().stacks[STACK].files[0], "../shared/a.txt", "{listing}");
    }
    for listing in ["fileset(path.module, \"*.${var.p}\")", "fileset(path.module, format(\"*.%s\", local.p))"] {
        project(listing, "txt").synth(App::new());
        assert_says(&project(listing, "json").errors(App::new()), &["would also list `main.tf.json`"]);
    }
    let computed = project("fileset(path.module, lower(var.p))", "*.JSON");
    assert_says(&computed.errors(App::new()), &["would also list `main.tf.json`"]);
}

#[test]
fn the_engine_runs_in_the_copy_with_its_version_files_and_assets() {
    let project = adopting("", "terrane.hcl.folder = 'envs/eu/app'");
    for file in ["envs/eu/app/main.tf", "envs/.terraform-version", "envs/eu/.tool-versions", "envs/other", "site/a"] {
        project.write(file, "");
    }
    for (format, config) in [("json", "main.tf.json"), ("hcl", "terrane.tf")] {
        let app = App::new().extend(STACK, |stack| {
            stack.add("files", Asset::path("site"));
            Ok(())
        });
        let summary = project.try_synth(app, &["--format", format]).unwrap().to_string();
        assert_says(&summary, &["terrane.out/acme/dev/app/envs/eu/app && terraform init"]);
        let files = ["../../.terraform-version", "../.tool-versions", "assets/files/a", "main.tf"];
        assert_eq!(project.manifest().stacks[STACK].files, files);
        assert!(files.iter().all(|file| project.workdir(STACK).join(file).is_file()));
        let config = std::fs::read_to_string(project.workdir(STACK).join(config)).unwrap();
        assert_says(&config, &["\"../../../../../../../terrane.state/acme/dev/app.tfstate\""]);
    }
}

#[test]
fn what_holds_secrets_is_not_copied_or_opened_up() {
    let project = adopting("\nlocals { state = file(\"../net/terraform.tfstate\") }", "");
    project.write("net/terraform.tfstate", "hunter2");
    assert_says(&project.errors(App::new()), &["`net/terraform.tfstate` may hold secrets", "infra/main.tf:2"]);

    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let project = adopting("", "");
        project.write("infra/key.pem", "hunter2");
        std::fs::set_permissions(project.path("infra/key.pem"), PermissionsExt::from_mode(0o600)).unwrap();
        project.synth(App::new());
        assert_eq!(project.path(&format!("{OUT}/key.pem")).metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[cfg(unix)]
#[test]
fn what_is_private_is_left_out_of_a_folder_and_refused_where_it_is_named() {
    let settings = "terrane.hcl.folder = '.'\nterrane.backend.key = 'pinned'";
    let project = Project::of(&[("main.tf", ""), ("live/acme/dev/app.toml", settings), ("kept.txt", "")]);
    for file in ["pinned", "pinned.backup", "live/notes.md", ".terrane/logs/a", "prod.tfbackend"] {
        project.write(file, "hunter2");
    }
    project.write("old.json", crate::assets::STATE);
    project.synth(App::new());
    assert_eq!(project.manifest().stacks[STACK].files, ["kept.txt", "main.tf"]);

    for named in ["pinned", "live/acme", ".terrane/logs/a", "old.json", "terrane.out/manifest.json"] {
        project.write("live/acme/dev/app.toml", format!("{settings}\nterrane.hcl.include = ['{named}']"));
        assert_says(&project.errors(App::new()), &[&format!("`{named}` may hold secrets"), "app.toml:3"]);
        project.write("live/acme/dev/app.toml", settings);
        std::os::unix::fs::symlink(named, project.path("link")).unwrap();
        assert_says(&project.errors(App::new()), &["`link` may hold secrets"]);
        std::fs::remove_file(project.path("link")).unwrap();
    }
}

#[test]
fn a_file_that_a_plan_rebuilt_stays_until_the_stack_changes() {
    let project = adopting("", "");
    project.write("infra/code.zip", "left by an earlier run");
    project.synth(App::new());
    for file in ["code.zip", "main.tf"] {
        project.write(&format!("{OUT}/{file}"), "rebuilt");
    }
    project.synth(App::new());
    assert_eq!([project.read(&format!("{OUT}/code.zip")), project.read(&format!("{OUT}/main.tf"))], ["rebuilt", ""]);
    project.write("infra/main.tf", "# Changed.");
    project.synth(App::new());
    assert_eq!(project.read(&format!("{OUT}/code.zip")), "left by an earlier run");
}
