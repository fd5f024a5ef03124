//! Order, failures, initialisation and the smaller commands.

use std::{fs, process::Command};

use terrane_rig::succeed;

use crate::project::{Project, REFUSED, assert_has, files_in, on_each_engine};

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_reader_waits_for_its_producer_and_an_ordered_apply_works() {
    on_each_engine(|project| {
        project.pair();
        assert_eq!(project.statuses(5, "apply acme/dev/app --yes"), "app=waiting");
        assert_eq!(project.statuses(3, "plan --detailed-exitcode"), "app=waiting network=planned");
        assert!(!project.path(".terrane/plans/acme/dev/app.tfplan").exists());
        assert_eq!(project.statuses(0, "apply --yes"), "app=applied network=applied");
        assert_eq!(project.run("output acme/dev/app --raw seen"), "vpc-1");
        assert_eq!(project.run("output acme/dev/network --raw network.id"), "vpc-1");

        // A reader is not called unchanged while what it reads is about to change, even from another shard.
        project.stack("network", "items.vpc.input = 'vpc-2'\nexports = 'vpc'");
        assert_eq!(project.statuses(0, "plan --shard 2/2"), "network=planned");
        assert_eq!(project.statuses(0, "plan --shard 1/2"), "app=waiting");
        assert!(project.path(".terrane/plans/acme/dev/network.tfplan").exists());
        assert_eq!(project.statuses(0, "plan"), "app=waiting network=planned");
        assert_eq!(project.statuses(5, "apply --yes --saved-only"), "app=waiting network=applied");
        assert_eq!(project.statuses(0, "apply --yes"), "app=applied network=unchanged");
        assert_has(&project.run("output"), &["acme/dev/app\n  seen = \"vpc-2\""]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_failure_stops_only_its_dependents_and_a_rerun_continues() {
    on_each_engine(|project| {
        project.pair();
        project.stack("network", "items.vpc.run = 'test -e ../../../../ready'\nexports = 'vpc'");
        project.stack("other", "items.a = {}");
        assert_eq!(project.statuses(1, "apply --yes"), "app=skipped network=failed other=applied");
        assert_has(&project.read(".terrane/logs/acme/dev/network/apply.log"), &["local-exec provisioner error"]);
        project.write("ready", "");
        let rerun = "apply --yes --allow-destroy terraform_data.vpc";
        assert_eq!(project.statuses(0, rerun), "app=applied network=applied other=unchanged");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn engine_errors_are_shown_at_the_rust_line() {
    let line = include_str!("../fixture/synth.rs").lines().position(|line| line.contains("add(\"broken\"")).unwrap();
    let place = format!("tests/fixture/synth.rs:{} (terraform_data.broken)", line + 1);
    on_each_engine(|project| {
        project.stack("app", "items.a = {}\nbroken = true");
        assert_has(&project.exits(1, "validate"), &["no_such_argument", &place]);
        assert_has(&project.exits(1, "plan"), &[&place, "log: .terrane/logs/acme/dev/app/plan.log"]);
        project.stack("app", "items.a = {}");
        assert_eq!(project.statuses(0, "validate"), "app=ok");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn no_engine_command_is_needless_and_locks_survive_the_output_folder() {
    on_each_engine(|project| {
        project.wrap_engine("echo $1 >>$root/commands.out");
        let commands_of = |line: &str| {
            project.write("commands.out", "");
            project.run(line);
            let mut commands: Vec<_> = project.read("commands.out").lines().map(str::to_owned).collect();
            commands.sort();
            commands.join(" ")
        };
        ["a", "b", "c"].into_iter().for_each(|name| project.stack(name, "null = '1'"));
        assert_eq!(commands_of("plan"), "init init init plan plan plan");
        let locks: Vec<_> = files_in(&project.path("provider-locks")).collect();
        let lock = fs::read_to_string(&locks[0]).unwrap();
        assert!(locks.len() == 1 && lock.contains("\"h1:"), "{locks:?}");

        fs::remove_dir_all(project.path("terrane.out")).unwrap();
        assert_eq!(commands_of("apply --yes"), "apply apply apply");
        for name in ["a", "b", "c"] {
            assert_eq!(project.read(&format!("terrane.out/acme/dev/{name}/.terraform.lock.hcl")), lock);
        }
        fs::remove_dir_all(project.path(".terrane/providers")).unwrap();
        assert_eq!(commands_of("plan acme/dev/a"), "init plan");

        // The last resource of a provider can go, although the code no longer uses that provider.
        project.stack("a", "password = true");
        project.run("apply acme/dev/a --yes --replan");
        project.stack("a", "null = '1'");
        project.run("apply acme/dev/a --yes --allow-destroy random_password.*");

        // A provider that does not match the committed checksum is never started.
        let hash = lock.split('"').find(|part| part.starts_with("h1:")).unwrap();
        fs::write(&locks[0], lock.replace(hash, &format!("h1:{}=", "A".repeat(43)))).unwrap();
        assert_has(&project.exits(1, "plan"), &["checksum", "3 failed"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn lock_records_a_checksum_for_each_platform() {
    on_each_engine(|project| {
        project.stack("app", "null = '1'");
        project.run("validate");
        let file = files_in(&project.path("provider-locks")).next().unwrap();
        let lock = fs::read_to_string(&file).unwrap();
        let [address, version] = [1, 3].map(|index| lock.split('"').nth(index).unwrap());
        for platform in ["linux_riscv64", "darwin_arm64"] {
            project.write(&format!("mirror/{address}/{version}/{platform}/terraform-provider-null"), platform);
        }
        project.run("lock --upgrade --mirror mirror --platform linux_riscv64,darwin_arm64");
        assert_eq!(fs::read_to_string(&file).unwrap().matches("\"h1:").count(), 3);
        assert_eq!(project.statuses(0, "plan"), "app=planned");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn drift_is_found_even_when_the_environment_turns_refresh_off() {
    on_each_engine(|project| {
        project.stack("app", "items.a = {}");
        project.stack("other", "items.b = {}");
        project.run("apply --yes");
        assert_eq!(project.statuses(0, "drift"), "app=unchanged other=unchanged");
        succeed(project.command("drift").env("TF_CLI_ARGS_plan", "-refresh=false"));
        assert_has(&project.read(".terrane/logs/acme/dev/app/drift.log"), &["terraform_data.a: Refreshing state"]);

        assert_has(&project.run("exec -- state list"), &["acme/dev/other\n  terraform_data.b"]);
        project.run("exec acme/dev/app -- state rm terraform_data.a");
        assert_eq!(project.statuses(3, "drift"), "app=drifted other=unchanged");
        project.exits(2, "exec acme/dev/app -- plan -detailed-exitcode");
        assert_has(&project.exits(REFUSED, "exec -- apply -auto-approve"), &["Use `terrane apply`"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn contracts_and_state_locks_work_on_s3() {
    on_each_engine(|project| {
        let bucket = project.use_s3();
        project.pair();
        assert_eq!(project.statuses(0, "apply --yes"), "app=applied network=applied");

        let lock = r#"{"ID": "held-by-the-test", "Operation": "OperationTypeApply"}"#;
        let url = format!("{bucket}/acme/dev/app.tfstate.tflock");
        let put = ["-sSf", "-X", "PUT", "-H", "Content-Type: application/json", "-H", "x-amz-acl: public-read-write"];
        succeed(Command::new("curl").args(put).args(["--data-binary", lock, &url]));
        let text = project.exits(1, "plan acme/dev/app --lock-timeout 0");
        assert_has(&text, &["Error acquiring the state lock", "held-by-the-test"]);
        // Neither needs to write to the bucket.
        project.run("drift acme/dev/app --lock-timeout 0");
        project.run("plan acme/dev/app --lock-timeout 0 --no-state-lock");
        project.run("exec acme/dev/app -- force-unlock -force held-by-the-test");
        assert_eq!(project.statuses(0, "plan acme/dev/app"), "app=unchanged");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn parallel_stacks_unpack_a_provider_once_and_never_start_an_altered_one() {
    on_each_engine(|project| {
        // From a mirror of archives the engines install as they do from a registry, and do not just link.
        let (tools, is_tofu) = (terrane_rig::tools(), project.engine.ends_with("tofu"));
        let host = if is_tofu { "registry.opentofu.org" } else { "registry.terraform.io" };
        let program = files_in(&tools.join(format!("conda/plugins/{host}/hashicorp/null"))).next().unwrap();
        let [platform, version] = [1, 2].map(|up| program.ancestors().nth(up).unwrap().file_name().unwrap().display());
        let archive = format!("mirror/{host}/hashicorp/null/terraform-provider-null_{version}_{platform}.zip");
        project.write(&archive, "");
        let mut zip = Command::new(tools.join("python/bin/python"));
        succeed(zip.args(["-m", "zipfile", "-c"]).arg(project.path(&archive)).arg(&program));
        let mirror = project.path("mirror");
        project.write("terraformrc", &format!("provider_installation {{ filesystem_mirror {{ path = {mirror:?} }} }}"));
        project.wrap_engine("export TF_CLI_CONFIG_FILE=$root/terraformrc");

        (0..5).for_each(|n| project.stack(&format!("s{n}"), "null = '1'"));
        let cached = || {
            let is_program = |file: &std::path::PathBuf| file.file_name() == program.file_name();
            Vec::from_iter(files_in(&project.path(".terrane")).filter(is_program))
        };
        project.run("plan acme/dev/s[0-3] --jobs 4");
        let log = |n| project.read(&format!(".terrane/logs/acme/dev/s{n}/plan.log"));
        assert_eq!(
            (0..4).filter(|n| log(*n).contains("Installing") && !log(*n).contains("stand-ins")).count(),
            1,
            "{}",
            log(1)
        );
        assert_eq!(cached().len(), 1);

        fs::write(&cached()[0], format!("#!/bin/sh\ntouch {:?}\n", project.path("started"))).unwrap();
        assert_has(&project.exits(1, "plan acme/dev/s4"), &["does not match any of the checksums"]);
        assert!(!project.path("started").exists());
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn outputs_are_printed_as_they_are_or_not_at_all() {
    on_each_engine(|project| {
        project.stack("app", "items.key.input = \"line\\n\\n\"\nexports = 'key'");
        project.stack("vault", "password = true");
        project.run("apply --yes");
        let raw = || assert_eq!(project.run("output acme/dev/app --raw network.id"), "line\n\n");
        std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(raw))));
        assert_has(&project.run("output --json"), &["\"password_value\": null"]);
        assert_has(&project.run("output"), &["password_value = (sensitive)"]);
        assert_has(&project.exits(REFUSED, "output acme/dev/vault --raw password_value"), &["--show-sensitive"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_unattended_apply_shows_the_warnings_of_its_plan() {
    on_each_engine(|project| {
        project.stack("app", "items.a = {}");
        // The plan warns of this in other words than the apply.
        let text = succeed(project.command("apply --yes").env("TF_CLI_ARGS_plan", "-target=terraform_data.a"));
        assert_has(&text, &["Resource targeting is in effect", "1 applied"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_deep_chain_is_applied_with_work_and_output_that_grow_with_its_length() {
    let [short, long] = [3, 9].map(|length| {
        let mut project = Project::new();
        project.engine = "terraform".into();
        project.wrap_engine("echo $1 >>$root/commands.out");
        project.stack("s0", "items.a = {}\nexports = 'a'");
        (1..length).for_each(|n| {
            project.stack(&format!("s{n}"), &format!("items.a = {{}}\nexports = 'a'\nreads = 's{}'", n - 1))
        });
        let printed = project.exits(0, "apply --yes");
        assert_has(&printed, &[&format!("{length} applied"), "Still waiting: 1."]);
        [project.read("commands.out"), printed].map(|text| text.lines().count() / (length - 1))
    });
    assert!(long[0] <= short[0] && long[1] <= short[1], "{short:?} {long:?}");
}
