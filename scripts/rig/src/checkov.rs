//! A security scanner.

use std::{collections::BTreeSet, path::Path, process::Command};

use serde_json::Value;

/// Runs Checkov on the output folder `out`, and returns the files in which it judged something, as `/org/env/…`.
/// Panics if it could not read one.
#[track_caller]
pub fn judged_by_checkov(out: &Path) -> BTreeSet<String> {
    let mut checkov = Command::new(crate::tools().join("checkov/bin/checkov"));
    checkov.args(["--skip-download", "--framework", "terraform_json", "--output", "json", "--compact", "--soft-fail"]);
    checkov.arg("--directory").arg(out).current_dir(out);
    // It would otherwise ask for its newest version.
    let report: Value = crate::succeed(checkov.env("CKV_SKIP_PACKAGE_UPDATE_CHECK", "true")).parse().expect("JSON");
    assert_eq!(report["summary"]["parsing_errors"], 0, "{}", report["results"]["parsing_errors"]);
    let checks = ["passed_checks", "failed_checks"].iter().flat_map(|list| report["results"][list].as_array().unwrap());
    checks.map(|check| check["file_path"].as_str().unwrap().to_owned()).collect()
}
