//! Prompts and live progress, on a terminal.

use std::{
    ffi::OsStr,
    fs,
    io::{Read, Write},
    os::unix::ffi::OsStrExt,
    process::Child,
};

use rustix::{
    process::{Pid, Signal, kill_process},
    pty, termios,
};

use crate::{
    interruption::slow_stacks,
    project::{Project, REFUSED, assert_has, on_each_engine},
};

const ROWS: u16 = 200;
const COLUMNS: u16 = 160;

/// A command that has a terminal to itself.
struct Terminal {
    child: Child,
    device: fs::File,
    parser: vt100::Parser,
}

impl Terminal {
    fn start(project: &Project, line: &str) -> Self {
        let device = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&device).and(pty::unlockpt(&device)).unwrap();
        let size = termios::Winsize { ws_row: ROWS, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 };
        termios::tcsetwinsize(&device, size).unwrap();
        let name = pty::ptsname(&device, Vec::new()).unwrap();
        let open = || fs::File::options().read(true).write(true).open(OsStr::from_bytes(name.as_bytes())).unwrap();
        let child = project.command(line).env("TERM", "xterm").stdin(open()).stdout(open()).stderr(open()).spawn();
        Self {
            child: child.unwrap(),
            device: device.into(),
            parser: vt100::Parser::new(ROWS.try_into().unwrap(), COLUMNS.try_into().unwrap(), 0),
        }
    }

    /// Shows what the command prints next. Reading fails once it has ended.
    fn advance(&mut self) -> bool {
        let mut bytes = [0; 256];
        let count = self.device.read(&mut bytes).unwrap_or(0);
        self.parser.process(&bytes[..count]);
        count > 0
    }

    /// Waits until one row of the screen has all of `parts`.
    #[track_caller]
    fn wait_for(&mut self, parts: &[&str]) {
        while !self.parser.screen().rows(0, COLUMNS).any(|row| parts.iter().all(|part| row.contains(part))) {
            assert!(self.advance(), "{parts:?} was never shown:\n{}", self.parser.screen().contents());
        }
    }

    fn interrupt(&self) {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    /// The exit code and the last screen, which must have no spinner left on it.
    #[track_caller]
    fn finish(mut self) -> (i32, String) {
        while self.advance() {}
        let screen = self.parser.screen().contents();
        assert!(!screen.contains(|character| ('\u{2800}'..='\u{28ff}').contains(&character)), "{screen}");
        (self.child.wait().unwrap().code().unwrap(), screen)
    }
}

/// Runs `line`, and types each answer once its question is shown.
fn answering(project: &Project, line: &str, answers: &[(&str, &str)]) -> i32 {
    let mut terminal = Terminal::start(project, line);
    for (question, answer) in answers {
        terminal.wait_for(&[question, "to agree: "]);
        writeln!(terminal.device, "{answer}").unwrap();
    }
    terminal.finish().0
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_person_approves_each_deletion_on_a_terminal() {
    on_each_engine(|project| {
        project.stack("app", "items.a = {}\nitems.b = {}");
        project.run("apply --yes");
        project.stack("app", "items.a = {}");
        let (delete, apply) = ("delete terraform_data.b, and lose its data?", "Apply 1 plan?");
        assert_eq!(answering(project, "apply", &[(delete, "yes")]), REFUSED);
        assert_eq!(answering(project, "apply", &[(delete, "delete"), (apply, "no")]), REFUSED);
        assert_eq!(project.resources("app").len(), 2);
        assert_eq!(answering(project, "apply", &[(delete, "delete"), (apply, "yes")]), 0);
        assert_eq!(project.resources("app").len(), 1);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn only_the_plan_that_was_shown_at_the_prompt_is_applied() {
    on_each_engine(|project| {
        project.share_state();
        project.stack("app", "items.a = {}");
        project.push();
        project.run("apply --yes");
        let colleague = project.cloned();
        colleague.stack("app", "items.a = {}\nitems.theirs = {}");
        project.stack("app", "items.a = {}\nitems.mine = {}");

        let mut terminal = Terminal::start(project, "apply");
        terminal.wait_for(&["Apply 1 plan?"]);
        colleague.run("apply --yes");
        assert_has(&project.exits(REFUSED, "plan --out look"), &["another run"]);
        // Nor does a plan count that gets there past the lock.
        colleague.stack("app", "items.a = {}\nitems.mine = {}");
        colleague.run("plan");
        for file in [".terrane/plans/acme/dev/app.tfplan", ".terrane/plans/acme/dev/app.json"] {
            fs::copy(colleague.path(file), project.path(file)).unwrap();
        }
        writeln!(terminal.device, "yes").unwrap();
        let (code, screen) = terminal.finish();
        assert!(code == REFUSED && screen.contains("the plan file was replaced"), "{screen}");
        assert_eq!(project.names("app"), "a theirs");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_interrupt_at_a_prompt_leaves_no_plan_behind() {
    on_each_engine(|project| {
        project.stack("app", "items.a = {}");
        let mut terminal = Terminal::start(project, "apply");
        terminal.wait_for(&["Apply 1 plan?"]);
        terminal.interrupt();
        assert_eq!(terminal.finish().0, 130);
        assert!(!project.path(".terrane/plans/acme/dev/app.tfplan").exists());
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn progress_is_live_and_leaves_only_results_on_the_screen() {
    on_each_engine(|project| {
        slow_stacks(project);
        // The engine takes its time to stop, and to show one of two plans.
        project.wrap_engine(
            "[[ $PWD != */reader || $1 != show ]] || sleep 0.5\n\
             if [[ $* == 'apply -json'* ]]; then\n\
             $engine \"$@\" & trap 'sleep 0.5; kill $!' INT; wait; wait $!; exit; fi",
        );
        let mut terminal = Terminal::start(project, "apply --yes");
        terminal.wait_for(&["acme/dev/app", "terraform_data.b", "Provisioning with"]);
        terminal.interrupt();
        terminal.wait_for(&["acme/dev/app", "stopping safely"]);
        let (code, screen) = terminal.finish();
        assert!(code == 130 && !screen.contains("stopping safely"), "{screen}");
        assert_has(&screen, &["[1/1] apply acme/dev/app: interrupted"]);

        // One stack's diff is ready while the other is still at work.
        project.stack("reader", "items.a = {}");
        let (code, screen) = Terminal::start(project, "drift --details").finish();
        assert_eq!(code, 3);
        assert_has(&screen, &["\nacme/dev/app\n", "\nacme/dev/reader\n", "terraform_data.c will be created"]);
    });
}
