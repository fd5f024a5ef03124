//! `terrane move`.

use std::fs;

use crate::project::{Project, REFUSED, assert_has, files_in, on_each_engine};

const SPLIT: &str = "move --file moves.toml --yes";

/// Applies one big stack, then changes the code to three, of which the rest of the big one reads another.
fn split_in_code(project: &Project) {
    project.stack("big", "items.vpc = {}\nitems.'db/main' = {}\nitems.'db/key' = {}\nitems.dbx = {}\npassword = true");
    project.run("apply --yes");
    project.stack("big", "items.dbx = {}\nreads = 'network'");
    project.stack("network", "items.vpc = {}\nexports = 'vpc'");
    project.stack("data", "items.'store/main' = {}\nitems.'store/key' = {}\npassword = true");
    project.write(
        "moves.toml",
        "\u{feff}'acme/dev/big:vpc' = 'acme/dev/network'\r\n'acme/dev/big:db' = 'acme/dev/data:store'\r\n\
         'acme/dev/big:random_password.password' = 'acme/dev/data'\r\n",
    );
}

/// The ids in all three local states.
fn ids(project: &Project) -> Vec<String> {
    let resources = ["big", "network", "data"].into_iter().flat_map(|stack| project.resources(stack));
    let mut ids: Vec<_> = resources.map(|resource| resource.split_once('=').unwrap().1.to_owned()).collect();
    ids.sort();
    ids
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn one_state_is_split_on_s3_and_keeps_its_generated_password() {
    on_each_engine(|project| {
        project.use_s3();
        split_in_code(project);
        let password = |stack| project.run(&format!("output acme/dev/{stack} --raw password_value --show-sensitive"));
        let before = password("big");
        assert_has(&project.run(SPLIT), &["acme/dev/big:terraform_data.db__key", "data:terraform_data.store__key"]);
        let text = project.run("apply --yes");
        assert!(!text.contains("terraform_data") && !text.contains("random_password"), "{text}");
        assert_eq!(password("data"), before);
        assert!(files_in(&project.path(".terrane/moves")).any(|file| file.ends_with("before/acme/dev/big.tfstate")));
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_move_goes_on_only_if_nothing_is_lost_or_made_and_no_state_changed() {
    on_each_engine(|project| {
        project.stack("app", "items.old = {}\nitems.other = {}");
        project.run("apply --yes");
        project.stack("app", "items.new = {}\nitems.other = {}");
        let file = project.path("terrane.state/acme/dev/app.tfstate");
        let state = || fs::read_to_string(&file).unwrap();
        let (before, rename) = (state(), "move acme/dev/app:old acme/dev/app:new");

        assert_has(&project.exits(1, "move acme/dev/app:olt acme/dev/app:new"), &["Did you mean `old`?"]);
        let text = project.exits(REFUSED, "move acme/dev/app:old acme/dev/app:wrong --yes");
        assert_has(&text, &["after the move it would delete terraform_data.wrong"]);
        assert_has(&project.run(&format!("{rename} --rehearse --yes")), &["1 unchanged", "No state was changed"]);
        project.exits(REFUSED, rename);
        assert_eq!(state(), before);

        // Somebody writes the state during the rehearsal, and then between the last look and the push.
        let meddle = "(cd $root/terrane.out/acme/dev/app; TF_DATA_DIR=$root/.terrane/data/$engine/acme/dev/app \
                      $engine taint terraform_data.other >/dev/null)";
        for (moment, code, message) in [("plan", REFUSED, "changed during the rehearsal"), ("state push", 1, "serial")]
        {
            project.write("terrane.state/acme/dev/app.tfstate", &before);
            project.wrap_engine(&format!("[[ $* != '{moment}'* ]] || {meddle}"));
            assert_has(&project.exits(code, &format!("{rename} --yes")), &[message]);
            assert_has(&state(), &["tainted", "\"old\""]);
        }
        assert_has(&project.exits(REFUSED, "move --resume"), &["changed while the move was unfinished"]);
        project.run("move --abandon");
        project.wrap_engine("");
        project.write("terrane.state/acme/dev/app.tfstate", &before);
        project.run(&format!("{rename} --yes"));
        assert_eq!(project.statuses(0, "plan"), "app=unchanged");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_move_that_is_killed_at_any_step_loses_nothing_and_can_be_finished() {
    on_each_engine(|project| {
        split_in_code(project);
        let (before, big) = (ids(project), project.read("terrane.state/acme/dev/big.tfstate"));
        // Kills Terrane at the nth command of a kind, either before that command or after it.
        project.wrap_engine(
            "IFS=, read -r kind nth when <$root/kill.out\n\
             if [[ $* == \"$kind\"* ]] && echo >>$root/count.out && (($(wc -l <$root/count.out) == nth)); then\n\
             [[ $when == before ]] || $engine \"$@\"; exec <&-; kill -KILL $PPID; exit; fi",
        );
        let early = ["state pull,1,after", "state mv,2,after", "plan,1,after"];
        for step in early.into_iter().chain([
            "state push,1,before",
            "state push,1,after",
            "state push,2,after",
            "state push,3,after",
            "state push,4,after",
        ]) {
            // Each round starts from before the move, so Terrane must also forget which states had resources.
            _ = fs::remove_dir_all(project.path(".terrane/states"));
            fs::remove_dir_all(project.path("terrane.state")).unwrap();
            project.write("terrane.state/acme/dev/big.tfstate", &big);
            project.write("count.out", "");
            project.write("kill.out", step);
            assert_eq!(project.command(SPLIT).args(["--jobs", "1"]).output().unwrap().status.code(), None, "{step}");
            project.write("kill.out", "never");
            let mut now = ids(project);
            now.dedup();
            assert_eq!(now, before, "{step}");

            if !early.contains(&step) {
                assert_has(&project.exits(REFUSED, "apply --yes --allow-destroy *"), &["move --resume"]);
                project.run("move --resume");
                assert!(files_in(&project.path("terrane.out")).all(|file| !file.ends_with("rehearsal.tfstate")));
                assert_eq!((ids(project), project.resources("big").len()), (before.clone(), 1), "{step}");
            }
        }
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn other_checkouts_learn_of_a_move_from_the_states() {
    on_each_engine(|project| {
        project.share_state();
        project.stack("big", "items.db = {}\nitems.rest = {}");
        project.push();
        project.run("apply --yes");
        let other = project.cloned();
        project.stack("big", "items.rest.input = 'new'");
        project.stack("data", "items.db = {}");

        // The source has its note, the destination has the resource, and then the backend fails.
        let engine = project.engine.clone();
        project.wrap_engine("[[ $* != 'state push'*after/acme/dev/big* ]] || exit 1");
        project.exits(1, "move acme/dev/big:db acme/dev/data --yes");
        assert_has(&other.exits(REFUSED, "apply --yes --allow-behind"), &["a move of terraform_data.db", "unfinished"]);
        project.engine = engine;
        project.run("move --resume");

        // The new code is applied, and not pushed yet.
        for _ in 0..2 {
            assert_has(&other.exits(REFUSED, "apply --yes"), &["terraform_data.db has been moved to acme/dev/data"]);
            project.run("apply --yes");
        }
        assert_eq!([project.names("big"), project.names("data")], ["rest", "db"]);
        other.stack("data", "");
        let text = other.exits(REFUSED, "apply --yes acme/dev/data --allow-destroy *");
        assert_has(&text, &["terraform_data.db has been moved from acme/dev/big"]);
        let text = other.exits(REFUSED, "destroy --yes acme/dev/data --allow-destroy-stack acme/dev/data");
        assert_has(&text, &["terraform_data.db has been moved from acme/dev/big"]);
        other.remove("live/acme/dev/data.toml");
        other.git("checkout -q stacks.lock");

        // The engine alone keeps the record, in the folder of the move and in one that synth writes afresh.
        let is_stopped = || {
            let text = other.exits(REFUSED, "apply --yes acme/dev/big");
            assert_has(&text, &["terraform_data.db has been moved to acme/dev/data"]);
        };
        project.apply_alone("big");
        fs::remove_dir_all(project.path("terrane.out")).unwrap();
        fs::remove_dir_all(project.path(".terrane")).unwrap();
        project.synth(0, "");
        assert_has(&project.apply_alone("big"), &["No changes"]);
        is_stopped();

        // So does a destroy, with either code, and even one that is interrupted.
        let (destroy, engine) = ("destroy acme/dev/big --allow-destroy-stack acme/dev/big", project.engine.clone());
        other.run(destroy);
        is_stopped();
        project.run("apply --yes acme/dev/big");
        project.wrap_engine("[[ $* != 'apply -json'* ]] || { $engine \"$@\"; kill -TERM $PPID; sleep 0.1; exit; }");
        project.command(destroy).output().unwrap();
        assert_eq!(project.names("big"), "");
        is_stopped();

        project.engine = engine;
        project.push();
        let lock = project.read("stacks.lock");
        project.write("stacks.lock", lock.split_once("[moved]").unwrap().0);
        project.push();
        project.run("apply --yes");
        for stack in ["big", "data"] {
            assert!(!project.read(&format!("terrane.state/acme/dev/{stack}.tfstate")).contains("terrane_moved"));
        }
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn after_a_move_is_squashed_its_stacks_and_names_are_free() {
    on_each_engine(|project| {
        project.share_state();
        project.stack("big", "items.db = {}\nitems.rest = {}");
        project.run("apply --yes");
        project.push();
        let branch = project.cloned();
        branch.git("checkout -qb split");
        branch.stack("big", "items.rest = {}");
        branch.stack("data", "items.db = {}");
        branch.run("move acme/dev/big:db acme/dev/data --yes");
        branch.apply_alone("big");
        assert_has(&project.exits(REFUSED, "apply --yes"), &["has been moved to acme/dev/data"]);
        branch.push();
        project.write("README.md", "Main has gone on.");
        project.commit();
        project.git("fetch -q");
        project.git("merge -q --squash origin/split");
        project.push();

        // On the branch, which lacks main's commit.
        branch.stack("data", "terrane.retired = true");
        let delete = "apply --yes acme/dev/data --allow-destroy-stack acme/dev/data";
        assert_eq!(branch.statuses(0, delete), "data=destroyed");

        project.stack("big", "items.db = {}\nitems.rest = {}");
        assert_eq!(project.statuses(0, "apply --yes acme/dev/big"), "big=applied");
        assert_eq!(project.statuses(0, "plan acme/dev/big"), "big=unchanged");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn only_code_that_has_a_move_within_a_stack_can_delete_what_was_moved() {
    on_each_engine(|project| {
        project.share_state();
        project.stack("app", "items.old = {}");
        project.push();
        project.run("apply --yes");
        let other = project.cloned();
        project.stack("app", "items.new = {}");
        project.run("move acme/dev/app:old acme/dev/app:new --yes");
        let destroy = "destroy --yes acme/dev/app --allow-destroy-stack acme/dev/app";
        for line in ["apply --yes --allow-destroy *", destroy] {
            assert_has(&other.exits(REFUSED, line), &["terraform_data.new has been moved from terraform_data.old"]);
        }
        project.run(destroy);
        assert_eq!(project.names("app"), "");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_deletion_here_and_a_creation_there_is_called_a_move() {
    on_each_engine(|project| {
        project.stack("big", "items.db = {}");
        project.run("apply --yes");
        project.stack("big", "");
        project.stack("data", "items.db = {}");
        let command = "terrane move acme/dev/big:terraform_data.db acme/dev/data";
        assert_has(&project.run("plan"), &["This looks like a move", command]);
        assert_eq!(project.statuses(REFUSED, "apply --yes"), "big=refused data=refused");
        project.run(&format!("{} --yes", command.trim_start_matches("terrane")));
        assert_eq!(project.statuses(0, "plan"), "big=unchanged data=unchanged");

        // And back.
        project.stack("big", "items.db = {}");
        project.stack("data", "");
        project.run("move acme/dev/data:db acme/dev/big --yes");
        assert_eq!(project.statuses(0, "apply --yes"), "big=unchanged data=unchanged");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_split_that_skips_the_move_makes_no_copy() {
    on_each_engine(|project| {
        project.stack("big", "items.vpc = {}\nitems.rest = {}");
        project.run("apply --yes");
        project.stack("network", "items.vpc = {}\nexports = 'vpc'");
        project.stack("acme/qa/other", "items.vpc = {}");
        for (big, selector) in [
            ("items.rest = {}\nreads = 'network'", ""),
            ("items.rest = {}\nreads = 'network'", "**/network"),
            ("terrane.retired = true", ""),
        ] {
            project.stack("big", big);
            let text = project.exits(REFUSED, &format!("apply --yes {selector}"));
            assert_has(&text, &["terrane move acme/dev/big:terraform_data.vpc acme/dev/network"]);
        }
        assert_eq!([project.names("network"), project.names("acme/qa/other")], ["", "vpc"]);

        // Another resource takes the name of the one that has left, before any apply.
        project.stack("big", "items.rest = {}");
        project.run("move acme/dev/big:vpc acme/dev/network --yes");
        project.stack("big", "items.vpc.moved_from = 'rest'");
        project.run("apply --yes");
    });
}

#[test]
fn mistakes_in_a_mapping_file_are_placed() {
    let project = Project::new();
    project.pair();
    for (line, message) in [
        ("'acme/dev/app:a' = 'acme/dev/netwrk'", "Did you mean `acme/dev/network`?"),
        ("'acme/dev/app' = 'acme/dev/network'", "must be STACK:ADDRESS"),
        ("'acme/dev/app:a' = 'acme/dev/app:t.a'", "must both be scopes or addresses"),
        ("'acme/dev/app:a' = 1", "this is not a move"),
        ("acme/dev/app:a -> b", "Each line is"),
    ] {
        project.write("moves.toml", &format!("# A comment.\n{line}"));
        assert_has(&project.exits(1, "move --file moves.toml"), &["moves.toml:2", message]);
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_record_of_a_move_stays_until_a_commit_deletes_it() {
    on_each_engine(|project| {
        let place = |big: &str, data: &str| (project.stack("big", big), project.stack("data", data));
        project.share_state();
        place("items.db = {}", "");
        project.run("apply --yes");
        project.push();
        let other = project.cloned();
        project.git("checkout -qb abandoned");
        place("", "items.db = {}");
        project.run("move acme/dev/big:db acme/dev/data --yes");
        project.commit();
        project.git("checkout -q main");
        project.run("move acme/dev/data:db acme/dev/big --yes");
        project.commit();
        other.run("apply --yes");
        project.git("checkout -q abandoned");
        assert_has(&project.exits(REFUSED, "apply --yes acme/dev/data"), &["has been moved to acme/dev/big"]);

        project.git("checkout -q main");
        project.write("stacks.lock", project.read("stacks.lock").split("[moved]").next().unwrap());
        project.push();
        project.run("apply --yes");
        assert!(!project.read("terrane.state/acme/dev/data.tfstate").contains("terrane_moved"));
    });
}
