//! `terrane get`, in Cargo projects that are really built.

mod modules;
mod providers;
mod takeover;

use std::{path::Path, process::Command};

use terrane_rig::succeed;

use crate::user::{BY_PATH, STACK, User, package};

/// Makes `folder` a repository of one commit, tagged `v1`, whose hash depends on the files alone.
fn commit(folder: &Path) {
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
    for args in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Start"], &["tag", "v1"]] {
        let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2020-01-01T00:00:00Z"));
        succeed(Command::new("git").current_dir(folder).envs(dates).args(identity).args(args));
    }
}
