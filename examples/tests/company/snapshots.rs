//! Whole stacks, for review. The engines judge them in the other modules.

use crate::project::{Project, app};

#[test]
fn output_is_as_reviewed() {
    for stack in ["demo/local/hello", "staging/dev/uploads", "production/eu/uploads"] {
        insta::assert_snapshot!(stack.replace('/', "-"), app().preview(stack).unwrap(), stack);
    }
}

#[test]
fn every_stack_synthesises_with_no_waiver_and_the_lock_file_is_current() {
    let project = Project::company();
    let stacks = project.synth(app(), &["--locked"]);
    assert_eq!(stacks.len(), 34);
    let manifest = std::fs::read_to_string(project.path("out/manifest.json")).unwrap();
    assert!(!manifest.contains("\"reason\""), "{manifest}");
}
