//! What is approved is what runs.

use crate::project::{KEY, Project, REFUSED, assert_has, on_each_engine};

const PROMOTE: &str = "promote --confirm dev --reviewed reviewed.out";

fn staged(project: &Project) {
    project.write("live/acme/dev/_env.toml", "terrane.promote.stage = 1");
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_record_binds_the_code_and_the_values() {
    on_each_engine(|project| {
        staged(project);
        let review = |settings: &str| {
            project.stack("app", settings);
            project.commit();
            project.run("plan --record reviewed.out");
        };
        review("items.a.input = 'reviewed'\nsize = 'small'");
        project.stack("app", "items.a.input = 'later'\nsize = 'small'");
        project.commit();
        assert_has(&project.exits(REFUSED, PROMOTE), &["its code or providers are not the ones that were reviewed"]);

        review("items.a.input = 'reviewed'\nsize = 'small'");
        assert_has(&project.exits_with(&[("TF_VAR_size", "large")], REFUSED, PROMOTE), &["a variable"]);
        project.run(PROMOTE);

        // A hotfix comes between the review and the promotion.
        review("items.a.input = 'next'\nsize = 'small'");
        project.stack("app", "items.a.input = 'hotfix'\nsize = 'small'");
        project.run("apply --yes --replan");
        project.git("checkout .");
        assert_has(&project.exits(REFUSED, PROMOTE), &["the values of terraform_data.a are not the ones"]);
        assert_has(&project.read("terrane.state/acme/dev/app.tfstate"), &["hotfix"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_record_binds_a_secret_and_gives_nothing_to_test_a_guess_against() {
    on_each_engine(|project| {
        staged(project);
        project.share_state();
        project.stack("app", "token = true");
        project.push();
        let runner = project.cloned();
        let record = |from: &Project, environment: &[(&str, &str)]| {
            from.exits_with(&[environment, &[("TF_VAR_token", "1234")]].concat(), 0, "plan --record reviewed.out");
            from.read("reviewed.out/acme/dev/app.json")
        };
        // Somebody with the code and the right guess gets no digest that the record has.
        let digests = |text: &str| Vec::from_iter(text.split('"').filter(|word| word.len() == 32).map(str::to_owned));
        let (real, guessed) = (record(project, &[]), record(&runner, &[]));
        assert!(digests(&real).len() > 3 && digests(&real).iter().all(|digest| !guessed.contains(digest)), "{real}");
        assert!(!real.contains("\"1234"), "{real}");

        runner.write("reviewed.out/acme/dev/app.json", &real);
        assert_has(&runner.exits_with(&[("TF_VAR_token", "1234")], REFUSED, PROMOTE), &["Set TERRANE_KEY"]);
        runner.write("reviewed.out/acme/dev/app.json", &record(project, KEY));
        assert_has(&runner.exits_with(&[KEY[0], ("TF_VAR_token", "4321")], REFUSED, PROMOTE), &["a variable"]);
        runner.exits_with(&[KEY[0], ("TF_VAR_token", "1234")], 0, PROMOTE);
        assert_has(&runner.exits_with(&[("TERRANE_KEY", "short")], 1, "plan --record x.out"), &["32 or more"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_producers_change_does_not_get_an_edit_past_a_saved_plan() {
    on_each_engine(|project| {
        project.pair();
        project.run("apply --yes");
        // The plan has changes, is empty, or is put off since the stack is waiting.
        for (round, planned) in ["items.new = {}", "", "waiting"].into_iter().enumerate() {
            let export = || project.stack("network", &format!("items.vpc.input = 'vpc-{round}-b'\nexports = 'vpc'"));
            project.stack("app", &format!("items.db = {{}}\nreads = 'network'\n{}", planned.replace("waiting", "")));
            if planned == "waiting" {
                export();
                assert_eq!(project.statuses(0, "plan"), "app=waiting network=planned");
            } else {
                project.run("plan acme/dev/app");
                export();
            }
            project.stack("app", "items.db = {}\nitems.unseen = {}\nreads = 'network'");
            assert_has(&project.exits(REFUSED, "apply --yes"), &["stale: the stack's code", "1 applied, 1 refused"]);
            assert_eq!(project.names("app"), "db");
            project.pair();
            project.run("apply --yes --replan");
        }
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_empty_saved_plan_hides_no_drift_and_any_other_is_told_with_its_age() {
    on_each_engine(|project| {
        project.stack("app", "file = 'managed.out'");
        project.run("plan");
        let text = project.run("apply --yes --markdown report.out");
        assert_has(&text, &["this is the saved plan, made ", " ago"]);
        assert_has(&project.read("report.out"), &["this is the saved plan"]);

        assert_eq!(project.statuses(0, "plan"), "app=unchanged");
        project.remove("managed.out");
        let text = project.run("apply --yes");
        assert!(project.path("managed.out").exists() && !text.contains("saved plan"), "{text}");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_import_that_also_updates_is_named_as_an_import() {
    on_each_engine(|project| {
        let import = "import {\n to = terraform_data.a\n id = \"old\"\n}";
        project.write("hcl/main.tf", &format!("{import}\nresource \"terraform_data\" \"a\" {{ input = 1 }}"));
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        assert_has(&project.run("plan --record reviewed.out"), &["import and update terraform_data.a"]);
        assert_has(&project.read("reviewed.out/acme/dev/old.json"), &["import and update"]);
        assert_has(&project.run("plan --json"), &["\"imported\": true"]);
    });
}

/// OpenTofu has no actions.
#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_action_is_shown_recorded_and_compared() {
    let mut project = Project::new();
    project.engine = "terraform".into();
    staged(&project);
    let hcl = r#"
action "local_command" "notify" {
  config {
    command   = "touch"
    arguments = ["/ROOT/${trimspace(file("/ROOT/target.out"))}"]
  }
}
resource "terraform_data" "a" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.notify]
    }
  }
}
terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}"#;
    project.write("hcl/main.tf", &hcl.replace("/ROOT/", &project.path("").to_string_lossy()));
    project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
    project.write("target.out", "reviewed-target.out");
    project.commit();
    let step = "invoke action.local_command.notify (AfterCreate of terraform_data.a)";
    assert_has(&project.run("plan --record reviewed.out"), &[step]);
    assert_has(&project.read("reviewed.out/acme/dev/old.json"), &[step]);
    project.write("target.out", "other-target.out");
    assert_has(&project.exits(REFUSED, PROMOTE), &["the values of action.local_command.notify"]);
    project.write("target.out", "reviewed-target.out");
    assert_has(&project.run(PROMOTE), &[step]);
    assert!(project.path("reviewed-target.out").exists());
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_plan_whose_messages_disagree_with_its_totals_is_an_error() {
    on_each_engine(|project| {
        project.stack("app", "items.a = {}");
        // As an engine does that has no word for one of its actions.
        project.wrap_engine(
            "[[ $1 != plan ]] || { $engine \"$@\" | sed 's/\"action\":\"create\"/\"action\":\"noop\"/'; exit 2; }",
        );
        assert_has(&project.exits(1, "apply --yes"), &["counts 1 to `add` in its plan and lists 0"]);
        assert_eq!(project.names("app"), "");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_state_that_a_module_reads_makes_the_plan_stale_when_it_changes() {
    on_each_engine(|project| {
        let export = |value: &str| {
            project.stack("network", &format!("items.vpc.input = '{value}'\nexports = 'vpc'"));
            project.run("apply acme/dev/network --yes");
        };
        export("vpc-${1}");
        let read = "variable \"path\" {}\ndata \"terraform_remote_state\" \"it\" {\n backend = \"local\"\n \
                    config = { path = var.path }\n}\n\
                    resource \"terraform_data\" \"a\" { input = data.terraform_remote_state.it.outputs.network }";
        project.write("hcl/inner/main.tf", read);
        let path = project.path("terrane.state/acme/dev/network.tfstate");
        project.write("hcl/main.tf", &format!("module \"m\" {{\n source = \"./inner\"\n path = {path:?}\n}}"));
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");

        project.run("plan acme/dev/old");
        export("vpc-2");
        let stale = "stale: what module.m.data.terraform_remote_state.it reads changed";
        assert_has(&project.exits(REFUSED, "apply acme/dev/old --yes"), &[stale]);
        project.run("plan acme/dev/old");
        assert_eq!(project.statuses(0, "apply acme/dev/old --yes"), "old=applied");

        let destroy = "destroy acme/dev/network --allow-destroy-stack acme/dev/network";
        assert_has(&project.exits(REFUSED, destroy), &["acme/dev/old reads it"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn recording_a_plan_and_showing_it_read_its_json_once() {
    on_each_engine(|project| {
        project.stack("app", "items.a.input = 'old'");
        project.run("apply --yes");
        project.stack("app", "items.a.input = 'new'");
        project.wrap_engine("echo $1 $2 >>$root/commands.out");
        assert_has(&project.run("plan --details --record reviewed.out"), &["\"old\" -> \"new\""]);
        assert_has(&project.read("reviewed.out/acme/dev/app.json"), &["update terraform_data.a"]);
        assert_eq!(project.read("commands.out").matches("show -json").count(), 1);
    });
}
