//! `terrane convert` and `terrane import`.

mod folders;
mod samples;
mod stacks;

use terrane_rig::{checkout, succeed};
use walkdir::WalkDir;

use crate::user::{BY_PATH, User};

impl User {
    /// A project with one environment, `acme/dev`, and no blueprint.
    fn with_live_tree(dependencies: &str) -> Self {
        let user = Self::new(dependencies);
        user.write(
            "src/bin/synth.rs",
            "use terrane::prelude::*;\n\nfn main() -> ExitCode {\n    App::new().run()\n}\n",
        );
        user.write("live/acme/dev/_env.toml", "terrane.tier = \"development\"\n");
        user
    }

    /// One that has the folders of `inputs/` under `terraform/`.
    fn with_inputs() -> Self {
        let (user, inputs) = (Self::with_live_tree(BY_PATH), checkout().join("cli/tests/cli/convert/inputs"));
        for file in WalkDir::new(&inputs).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let name = file.path().strip_prefix(&inputs).unwrap().to_str().unwrap();
            user.write(&format!("terraform/{name}"), &std::fs::read_to_string(file.path()).unwrap());
        }
        user
    }

    #[track_caller]
    fn assert_clean(&self) {
        succeed(&mut self.command("cargo", &["fmt", "--package", "user", "--check"]));
        succeed(&mut self.command("cargo", &["clippy", "--locked", "--no-deps", "--", "-D", "warnings"]));
    }

    /// The path and text of each file below `folder`.
    fn files(&self, folder: &str) -> Vec<(String, String)> {
        let entries = WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
        let read = |entry: walkdir::DirEntry| {
            (entry.path().display().to_string(), std::fs::read_to_string(entry.path()).unwrap())
        };
        entries.filter(|entry| entry.file_type().is_file()).map(read).collect()
    }
}
