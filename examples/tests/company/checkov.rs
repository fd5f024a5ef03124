//! A security scanner on the output, as it is written.

use crate::project::{Project, app};

#[test]
#[ignore = "needs Checkov: run scripts/e2e"]
fn checkov_reads_every_stack() {
    let project = Project::company();
    project.synth(app(), &[]);
    let judged = terrane_rig::judged_by_checkov(&project.path("out"));
    assert!(judged.contains("/production/eu/orders/main.tf.json"), "{judged:#?}");
}
