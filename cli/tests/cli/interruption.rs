//! Signals, kills and second runs in the middle of an apply.

use std::{
    fs,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::project::{Project, REFUSED, SYNTH, assert_has, on_each_engine, wait_until};

/// Stacks whose apply makes `a`, writes the file `started`, and has `b` wait for the file `go`.
pub fn slow_stacks(project: &Project) {
    let run = "cd ../../../..; touch started; for i in $(seq 600); do test -e go && break; sleep 0.1; done";
    project.stack("app", &format!("items.a = {{}}\nitems.b.run = '{run}'\nitems.c.run = 'true'\nexports = 'c'"));
    project.stack("reader", "reads = 'app'");
}

/// Starts an apply, and returns once it is waiting.
fn start_slow_apply(project: &Project) -> Child {
    slow_stacks(project);
    let child = project.command("apply --yes").process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    wait_until(|| project.path("started").exists());
    child.unwrap()
}

/// As a terminal does, to every process in the foreground.
fn signal(child: &Child, signal: Signal) {
    kill_process_group(Pid::from_child(child), signal).unwrap();
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn ctrl_c_twice_still_saves_state_and_releases_the_lock() {
    on_each_engine(|project| {
        project.use_s3();
        let child = start_slow_apply(project);
        signal(&child, Signal::INT);
        std::thread::sleep(std::time::Duration::from_millis(20));
        signal(&child, Signal::INT);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(130), "{}", terrane_rig::printed(&output));
        let log = project.read(".terrane/logs/acme/dev/app/apply.log");
        assert!(log.contains("Interrupt received") && !log.contains("Two interrupts"), "{log}");

        project.write("go", "");
        let text = project.exits(0, "apply --yes --lock-timeout 0 --allow-destroy terraform_data.b");
        assert_has(&text, &["replace terraform_data.b (tainted", "2 applied"]);
        assert!(!text.contains("terraform_data.a"), "{text}");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn nothing_gets_under_a_running_apply_even_once_terrane_is_killed() {
    on_each_engine(|project| {
        let mut child = start_slow_apply(project);
        let synth = || Command::new(&*SYNTH).current_dir(project.path("")).output().unwrap().status.success();
        assert_has(&project.exits(REFUSED, "plan"), &["another run"]);
        assert!(!synth());

        signal(&child, Signal::KILL);
        child.wait().unwrap();
        drop(child);
        project.exits(REFUSED, "apply --yes");
        assert_has(&project.exits(REFUSED, "plan --out look"), &["another run"]);
        project.write("go", "");
        wait_until(synth);
        assert_eq!(project.resources("app").len(), 3);
        assert_eq!(project.statuses(0, "apply --yes"), "app=unchanged reader=applied");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_interrupt_at_any_engine_command_of_an_apply_loses_nothing() {
    on_each_engine(|project| {
        project.pair();
        project.stack("app", "items.db.run = 'echo >>../../../../made.out'\nreads = 'network'");
        project.wrap_engine(
            "echo >>$root/count.out; (($(wc -l <$root/count.out) != $(<$root/limit.out))) || kill -TERM $PPID",
        );
        let mut interruptions = 0;
        for limit in 1.. {
            for dir in ["terrane.state", ".terrane"] {
                let _ = fs::remove_dir_all(project.path(dir));
            }
            ["count.out", "made.out"].into_iter().for_each(|file| project.write(file, ""));
            project.write("limit.out", &limit.to_string());
            let output = project.command("apply --yes --jobs 1").output().unwrap();
            if output.status.success() {
                break;
            }
            assert_eq!(output.status.code(), Some(130), "{}", terrane_rig::printed(&output));
            interruptions += 1;
            assert!(project.read("made.out").len() <= project.resources("app").len());
            let kept = project.resources("network");
            project.write("limit.out", "0");
            project.run("apply --yes --allow-destroy terraform_data.db");
            assert!(project.resources("network").starts_with(&kept) && project.resources("app").len() == 1);
        }
        assert!(interruptions >= 8, "{interruptions}");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_state_that_lost_track_of_resources_is_never_planned_against() {
    on_each_engine(|project| {
        project.stack("app", "items.a = {}");
        project.run("apply --yes");
        let file = "terrane.state/acme/dev/app.tfstate";
        let state = project.read(file);
        project.write(&format!("{file}.backup"), &state);
        project.write(file, "");
        assert_has(&project.exits(REFUSED, "apply --yes"), &["app.tfstate.backup over it"]);

        project.write(file, &state);
        project.write("terrane.out/acme/dev/app/errored.tfstate", &state);
        assert_has(&project.exits(REFUSED, "plan"), &["terrane restore acme/dev/app"]);
        assert_eq!(project.read(".terrane/unsaved/acme/dev/app.tfstate"), state);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn waiting_for_another_projects_use_of_the_provider_cache_is_told_and_can_be_interrupted() {
    on_each_engine(|project| {
        project.stack("app", "null = '1'");
        project.write("cache/.terrane.lock", "");
        let other = fs::File::open(project.path("cache/.terrane.lock")).unwrap();
        other.lock_shared().unwrap();
        let mut command = project.command("plan");
        command.env("TF_PLUGIN_CACHE_DIR", project.path("cache")).process_group(0).stdout(Stdio::null());
        let mut child = command.stderr(fs::File::create(project.path("printed.out")).unwrap()).spawn().unwrap();
        wait_until(|| project.read("printed.out").contains("waiting for the provider cache"));
        signal(&child, Signal::INT);
        assert_eq!(child.wait().unwrap().code(), Some(130));
    });
}
