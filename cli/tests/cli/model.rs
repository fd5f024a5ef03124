//! Two clones of one project, with one shared state, go through random steps. After each, the states are compared with
//! what the step's command was allowed to do and what it showed.
//!
//! `TERRANE_MODEL_RUNS=40 scripts/e2e two_clones` makes a long run, and prints its totals with `--nocapture`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use fastrand::Rng;
use serde_json::Value;
use terrane_rig::{ENGINES, printed};

use crate::project::{Project, files_in};

const STEPS: usize = 40;

/// The id and input of each resource, by stack and name.
type World = BTreeMap<(String, String), (String, String)>;
type Totals = BTreeMap<String, usize>;

struct Model<'a> {
    clones: [Project; 2],
    rng: Rng,
    totals: &'a mut Totals,
    /// Makes each name and value a new one.
    counter: usize,
    /// The resources that a move has been approved for and has not finished with, and the clone that began it.
    moving: BTreeMap<String, usize>,
    /// The stacks that `retire` has finished with.
    retired: BTreeSet<String>,
    /// The steps so far, for the message of a failure.
    history: Vec<String>,
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn two_clones_lose_double_and_hide_nothing() {
    terrane_rig::tools();
    let runs = std::env::var("TERRANE_MODEL_RUNS").map_or(2, |runs| runs.parse().unwrap());
    let mut totals = Totals::new();
    for seed in 0..runs {
        let mut model = Model::new(ENGINES[seed % 2], seed as u64, &mut totals);
        (0..STEPS).for_each(|_| model.step());
    }
    println!("{runs} runs of {STEPS} steps: {totals:#?}");
    for kind in ["resources created", "resources deleted", "move: exit 0", "apply: exit 4"] {
        assert!(totals.contains_key(kind), "no run had `{kind}`: {totals:#?}");
    }
}

impl<'a> Model<'a> {
    fn new(engine: &str, seed: u64, totals: &'a mut Totals) -> Self {
        let mut first = Project::new();
        first.engine = engine.into();
        first.share_state();
        // The engine signals Terrane as it starts its nth command.
        first.write("bin/signal.out", "0 TERM");
        first.wrap_engine(
            "read -r nth signal <$root/bin/signal.out; echo >>$root/bin/count.out\n\
             if (($(wc -l <$root/bin/count.out) == nth)); then\n\
             [[ $signal == TERM ]] || { $engine \"$@\"; exec <&-; kill -KILL $PPID; exit; }; kill -TERM $PPID; fi",
        );
        for stack in ["a", "b", "c"] {
            first.stack(stack, &format!("items.{stack}0.input = '0'\nitems.{stack}1.input = '0'\nnull = '0'"));
        }
        first.run("apply --yes");
        first.push();
        let clones = [first.cloned(), first];
        let history = vec![format!("{engine}, seed {seed}")];
        let (moving, retired) = Default::default();
        Self { clones, rng: Rng::with_seed(seed), totals, counter: 1, moving, retired, history }
    }

    fn step(&mut self) {
        let who = self.rng.usize(..2);
        if self.moving.values().any(|mover| *mover == who) {
            return self.resume(who);
        }
        match self.rng.u8(..20) {
            0..=4 => self.edit(who),
            5..=7 => self.publish(who),
            8..=9 => self.pull(who),
            10..=11 => drop(self.run(who, "plan", "plan", &[])),
            12..=16 => self.apply(who),
            17..=18 => self.relocate(who),
            _ => self.retire(who),
        }
    }

    fn edit(&mut self, who: usize) {
        self.counter += 1;
        let (number, stack) = (self.counter, self.any_stack(who));
        let mut lines = self.lines(who, &stack);
        match (self.rng.u8(..8), self.any_item(&lines)) {
            (0, _) => return self.write(who, &format!("s{number}"), &[format!("items.r{number}.input = '0'")]),
            (1..=2, Some(at)) => drop(lines.remove(at)),
            (3..=5, Some(at)) => lines[at] = format!("items.{}.input = '{number}'", name_in(&lines[at])),
            _ => lines.push(format!("items.r{number}.input = '0'")),
        }
        self.write(who, &stack, &lines);
    }

    /// Commits and pushes, after a pull if the remote has moved.
    fn publish(&mut self, who: usize) {
        self.pull(who);
        self.clones[who].git("push -q");
        self.count("push");
    }

    /// Commits, and takes the remote's commits. On a conflict it gives up its own.
    fn pull(&mut self, who: usize) {
        let clone = &self.clones[who];
        clone.commit();
        let mut kind = "pull";
        if !clone.git_command("pull -q --rebase").output().unwrap().status.success() {
            clone.git("rebase --abort");
            clone.git("reset -q --hard origin/main");
            kind = "pull: conflict";
        }
        self.history.push(format!("{who}: {kind}"));
        self.count(kind);
    }

    fn apply(&mut self, who: usize) {
        let selector = if self.rng.bool() { format!("acme/dev/{}", self.any_stack(who)) } else { String::new() };
        let replan = if self.rng.u8(..3) == 0 { "--replan" } else { "" };
        // Whoever deletes a resource from the code approves that, and nothing that somebody else has added.
        let declared: String = self.stacks(who).iter().flat_map(|stack| self.lines(who, stack)).collect();
        let mut allowed: Vec<_> = self.world().into_keys().collect();
        allowed.retain(|(_, name)| !declared.contains(&format!("items.{name}.")) && self.rng.bool());
        let flags =
            allowed.iter().map(|(stack, name)| format!(" --allow-destroy acme/dev/{stack}:terraform_data.{name}"));
        self.maybe_interrupt();
        self.run(who, "apply", &format!("apply --yes {replan} {selector}{}", String::from_iter(flags)), &allowed);
    }

    fn relocate(&mut self, who: usize) {
        let (from, to) = (self.any_stack(who), self.any_stack(who));
        let (before, mut source, mut target) =
            ([&from, &to].map(|it| self.lines(who, it)), self.lines(who, &from), self.lines(who, &to));
        let Some(at) = self.any_item(&source).filter(|_| from != to) else { return };
        let name = name_in(&source[at]).to_owned();
        target.push(source.remove(at));
        self.write(who, &from, &source);
        self.write(who, &to, &target);
        self.moving.insert(name.clone(), who);
        self.maybe_interrupt();
        let code = self.run(who, "move", &format!("move acme/dev/{from}:{name} acme/dev/{to} --yes"), &[]);
        if !self.clones[who].path(".terrane/moves/unfinished.json").exists() {
            self.moving.retain(|_, mover| *mover != who);
            if code != Some(0) && !self.world().contains_key(&(to.clone(), name)) {
                self.write(who, &from, &before[0]);
                self.write(who, &to, &before[1]);
            }
        }
    }

    fn resume(&mut self, who: usize) {
        if self.run(who, "resume", "move --resume", &[]) == Some(0) {
            self.moving.retain(|_, mover| *mover != who);
        }
    }

    fn retire(&mut self, who: usize) {
        if self.stacks(who).len() < 3 {
            return;
        }
        let (stack, is_approved) = (self.any_stack(who), self.rng.u8(..4) > 0);
        let allowed: Vec<_> = self.world().into_keys().filter(|(holder, _)| is_approved && *holder == stack).collect();
        let flag = if is_approved { format!("--allow-destroy-stack acme/dev/{stack}") } else { String::new() };
        self.maybe_interrupt();
        if self.run(who, "retire", &format!("retire acme/dev/{stack} --yes {flag}"), &allowed) == Some(0) {
            assert!(self.world().keys().all(|(holder, _)| *holder != stack), "{:#?}", self.history);
            self.clones[who].remove(&format!("live/acme/dev/{stack}.toml"));
            self.retired.insert(stack);
        }
    }

    fn maybe_interrupt(&mut self) {
        if self.rng.u8(..3) == 0 {
            let signal = format!("{} {}", self.rng.usize(1..12), if self.rng.bool() { "TERM" } else { "KILL" });
            self.history.push(format!("signal {signal}"));
            self.clones[1].write("bin/signal.out", &signal);
        }
    }

    /// Runs a command that may delete the `allowed` resources, and checks all that it did.
    fn run(&mut self, who: usize, kind: &str, line: &str, allowed: &[(String, String)]) -> Option<i32> {
        let (before, behind) = (self.world(), self.stacks_behind(who));
        self.clones[1].write("bin/count.out", "");
        let output = self.clones[who].command(line).args(["--jobs", "1"]).output().unwrap();
        self.clones[1].write("bin/signal.out", "0 TERM");
        let (after, code, text) = (self.world(), output.status.code(), printed(&output));
        self.history.push(format!("{who}: terrane {line} -> {code:?}"));
        self.count(&format!("{kind}: {}", code.map_or("killed".to_owned(), |code| format!("exit {code}"))));
        let context = format!("{:#?}\n{text}\nbefore: {before:#?}\nafter: {after:#?}", self.history);
        assert!(!text.contains("panicked") && code != Some(2), "{context}");
        assert!(after.keys().all(|(stack, _)| !self.retired.contains(stack)), "a retired stack is back: {context}");

        let shown = shown(&String::from_utf8_lossy(&output.stdout));
        let ids = |world: &World| BTreeSet::from_iter(world.values().map(|(id, _)| id.clone()));
        for place in BTreeSet::from_iter(before.keys().chain(after.keys())) {
            let (stack, name) = place;
            let action = match (before.get(place), after.get(place)) {
                (old, new) if old == new => continue,
                (None, Some((id, _))) | (Some((id, _)), None)
                    if ids(&before).contains(id) && ids(&after).contains(id) =>
                {
                    assert!(self.moving.contains_key(name), "{name} changed states with no move: {context}");
                    self.count("state writes of moves");
                    continue;
                }
                (None, _) => "create",
                (_, None) => "delete",
                (Some((old, _)), Some((new, _))) => {
                    if old == new {
                        "update"
                    } else {
                        "replace"
                    }
                }
            };
            assert!(
                shown.contains(&format!("{stack} {action} {name}")),
                "{action} of {place:?} was not shown: {context}"
            );
            assert!(matches!(action, "create" | "update") || allowed.contains(place), "{place:?} is gone: {context}");
            assert!(!behind.contains(stack), "{stack} was changed from code that is behind: {context}");
            self.count(&format!("resources {action}d"));
        }
        for name in BTreeSet::from_iter(after.keys().map(|(_, name)| name)) {
            let copies: Vec<_> = after.iter().filter(|((_, other), _)| other == name).map(|(_, (id, _))| id).collect();
            let is_in_transit = self.moving.contains_key(name) && copies.iter().all(|id| *id == copies[0]);
            assert!(copies.len() == 1 || is_in_transit, "{name} is doubled: {context}");
        }
        code
    }

    /// The stacks that the remote has changed in commits that the clone lacks, and that the clone has never had so.
    fn stacks_behind(&self, who: usize) -> Vec<String> {
        let (clone, in_remote) =
            (&self.clones[who], |line: &str| self.clones[1].git_command(&format!("-C bin/origin {line}")));
        let fork = clone.git("merge-base HEAD origin/main");
        let files = terrane_rig::succeed(&mut in_remote(&format!(
            "diff --name-only --no-renames {} main -- live/acme/dev",
            fork.trim()
        )));
        let differs = |file: &&str| {
            let newest = in_remote(&format!("show main:{file}")).output().unwrap().stdout;
            let had = |commit: &str| clone.git_command(&format!("show {commit}:{file}")).output().unwrap().stdout;
            newest != fs::read(clone.path(file)).unwrap_or_default()
                && (newest.is_empty() || clone.git("rev-list origin/main..HEAD").lines().all(|it| had(it) != newest))
        };
        files
            .lines()
            .filter(differs)
            .map(|file| file.trim_start_matches("live/acme/dev/").replace(".toml", ""))
            .collect()
    }

    fn world(&self) -> World {
        let mut world = World::new();
        let states =
            files_in(&self.clones[1].path("terrane.state")).filter(|file| file.extension().unwrap() == "tfstate");
        for file in states {
            let (stack, text) = (file.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&file).unwrap());
            let state: Value = if text.is_empty() { Value::Null } else { text.parse().unwrap() };
            for resource in
                state["resources"].as_array().into_iter().flatten().filter(|it| it["type"] == "terraform_data")
            {
                let (name, values) = (resource["name"].as_str().unwrap(), &resource["instances"][0]["attributes"]);
                world.insert(
                    (stack.to_owned(), name.to_owned()),
                    (values["id"].to_string(), values["input"].to_string()),
                );
            }
        }
        world
    }

    fn stacks(&self, who: usize) -> Vec<String> {
        let names = files_in(&self.clones[who].path("live/acme/dev"))
            .map(|file| file.file_stem().unwrap().display().to_string());
        BTreeSet::from_iter(names.filter(|name| name != "_env")).into_iter().collect()
    }

    fn any_stack(&mut self, who: usize) -> String {
        let stacks = self.stacks(who);
        self.rng.choice(stacks).unwrap()
    }

    fn any_item(&mut self, lines: &[String]) -> Option<usize> {
        self.rng.choice(Vec::from_iter((0..lines.len()).filter(|at| lines[*at].starts_with("items."))))
    }

    fn lines(&self, who: usize, stack: &str) -> Vec<String> {
        let text = self.clones[who].read(&format!("live/acme/dev/{stack}.toml"));
        text.lines().skip(1).filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }

    fn write(&mut self, who: usize, stack: &str, lines: &[String]) {
        self.history.push(format!("{who}: {stack} = {lines:?}"));
        self.count("edit");
        self.clones[who].stack(stack, &lines.join("\n"));
    }

    fn count(&mut self, kind: &str) {
        *self.totals.entry(kind.to_owned()).or_default() += 1;
    }
}

fn name_in(line: &str) -> &str {
    line.split('.').nth(1).unwrap()
}

/// `stack action name` for each change in a command's summaries.
fn shown(output: &str) -> BTreeSet<String> {
    let (mut stack, mut shown) = ("", BTreeSet::new());
    for line in output.lines() {
        stack = line.strip_prefix("  acme/dev/").unwrap_or(stack);
        if let Some((action, rest)) = line.strip_prefix("    ").and_then(|line| line.split_once(" terraform_data.")) {
            shown.insert(format!("{stack} {action} {}", rest.split(' ').next().unwrap()));
        }
    }
    shown
}
