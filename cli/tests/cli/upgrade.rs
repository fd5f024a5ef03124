//! A project as release 0.1.0 left it, in `tests/released/`. Never change those files.

use std::path::Path;

use crate::project::{assert_has, files_in, on_each_engine};

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn what_the_first_release_wrote_opens_and_plans_no_change() {
    on_each_engine(|project| {
        let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
        let mut written = Vec::new();
        for file in files_in(&released) {
            let name = file.strip_prefix(&released).unwrap().to_str().unwrap();
            let name = name.replace(&format!("state/{}/", project.engine.display()), "terrane.state/");
            let (name, text) =
                (name.replace("manifest", "terrane.out/manifest"), std::fs::read_to_string(&file).unwrap());
            project.write(&name, &text);
            written.extend((!name.starts_with("terrane.out")).then_some((name, text)));
        }
        assert_eq!(project.run("list --paths --no-synth").lines().count(), 3);
        assert_has(&project.exits(1, "plan --no-synth"), &["an earlier release of Terrane", "Run synth again"]);

        let unchanged = "network=unchanged old=unchanged acme/qa/app=unchanged";
        assert_eq!(project.statuses(0, "apply --yes --locked"), unchanged);
        written.iter().for_each(|(name, text)| assert_eq!(project.read(name), *text, "{name}"));

        // Without `--locked` the lock file takes the new format, and each state stays where it is.
        project.commit();
        assert_eq!(project.statuses(0, "promote --locked"), unchanged);
        let lock = project.read("stacks.lock");
        assert_has(&lock, &["version = 2", "policies = [\"no-forbidden-input\"]", "reads = [\"acme/dev/network\"]"]);
        for (name, text) in &written {
            match name.as_str() {
                "stacks.lock" => {
                    text.lines().skip(3).for_each(|line| assert_has(&lock, &[line.trim_end_matches(" }")]))
                }
                _ => assert_eq!(project.read(name), *text, "{name}"),
            }
        }
    });
}
