//! The baseline on the plans of HCL and modules, where some values are not known until apply.
//!
//! In the folder `plans`, the name of a resource or module call starts with its result: `good`, `bad` or `unknown`.

use std::{fs, path::Path};

use tempfile::TempDir;
use terrane::prelude::*;
use terrane_rig::{ENGINES, Engine};

const STACK: &str = "acme/dev/app";
const MODULES: [&str; 6] = [
    "bucket/main.tf",
    "database/main.tf",
    "group/main.tf",
    "overridden/main.tf",
    "overridden/override.tf",
    "policy/main.tf",
];
const SETTINGS: &str = r#"
terrane.tier = "development"
terrane.providers.aws = { region = "us-east-1", s3_use_path_style = true, allowed_account_ids = ["123456789012"] }
"#;

/// A project whose stack is `file` and the modules in the folder `plans`.
struct Project {
    folder: TempDir,
    engine: Engine,
}

impl Project {
    fn new(program: &'static str, file: &str) -> Self {
        let (folder, from) =
            (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library/plans"));
        let write = |name: &str, text: &str| {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        for name in MODULES.iter().chain([&file]) {
            write(&format!("infra/{name}"), &fs::read_to_string(from.join(name)).unwrap());
        }
        write("live/_services/app.toml", "terrane.hcl.folder = 'infra'");
        write("live/acme/dev/app.toml", SETTINGS);
        App::new().root(folder.path()).synth([""; 0]).unwrap_or_else(|errors| panic!("{errors}"));
        let engine = Engine::init(program, folder.path().join("terrane.out").join(STACK).join("infra"));
        Self { folder, engine }
    }

    /// The first line of each finding in a plan with these `options`.
    fn findings(&self, options: &[&str]) -> Vec<String> {
        self.engine.run(&[&["plan", "-out=plan"], options].concat());
        let file = self.folder.path().join("plan.json");
        fs::write(&file, self.engine.run(&["show", "-json", "plan"])).unwrap();
        let errors = App::new().root(self.folder.path()).check_plan(STACK, file).err();
        let errors = errors.map(|errors| errors.to_string()).unwrap_or_default();
        errors.lines().filter_map(|line| line.strip_prefix("error: ")).map(str::to_owned).collect()
    }
}

/// Checks that each of `bad` breaks a policy, that each of `unknown` needs the given argument, and that all else passes.
#[track_caller]
fn assert_findings(file: &str, bad: &[(&str, &str)], unknown: &[(&str, &str, &str)]) {
    let bad = bad.iter().map(|(address, policy)| format!("`{address}` breaks policy `{policy}`"));
    let unknown = unknown.iter().map(|(address, policy, value)| {
        format!(
            "`{address}` cannot be shown to meet policy `{policy}`: {value} is not known until apply. The policy's rule"
        )
    });
    let starts: Vec<_> = bad.chain(unknown).collect();
    for program in ENGINES {
        let found = Project::new(program, file).findings(&[]);
        let all = found.join("\n");
        for start in &starts {
            assert!(found.iter().any(|finding| finding.starts_with(start)), "{program} lacks {start}:\n{all}");
        }
        assert_eq!(found.len(), starts.len(), "{program}:\n{all}");
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_empty_variable_leaves_an_argument_or_dynamic_block_unset() {
    let (network, ingress) = ("private-network", "the value of `ingress`");
    assert_findings(
        "empty_variables.tf",
        &[
            ("module.bad_group.aws_security_group.this", network),
            ("module.bad_database.aws_db_instance.this", "encrypted-storage"),
            ("module.bad_version.aws_db_instance.this", "database-tls"),
        ],
        &[
            ("module.unknown_rules.aws_security_group.this", network, ingress),
            ("module.unknown_source.aws_security_group.this", network, ingress),
            ("module.unknown_override.aws_security_group.this", network, ingress),
            ("aws_security_group.unknown_second_block", network, ingress),
            ("aws_security_group.unknown_expression", network, ingress),
            ("module.unknown_snapshot.aws_db_instance.this", "encrypted-storage", "the value of `snapshot_identifier`"),
            ("module.unknown_version.aws_db_instance.this", "database-tls", "the value of `engine_version`"),
        ],
    );
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_iam_policy_is_judged_by_the_statements_of_its_document() {
    let (admin, policy) = ("no-admin-policies", "the value of `policy`");
    assert_findings(
        "iam_policies.tf",
        &[
            ("module.bad_action.aws_iam_policy.this", admin),
            ("aws_iam_policy.bad_not_action", admin),
            ("aws_iam_policy.bad_merged", admin),
        ],
        &[
            ("aws_iam_policy.unknown_action", admin, "a value"),
            ("aws_iam_policy.unknown_merged", admin, policy),
            ("aws_iam_policy.unknown_overridden", admin, policy),
            ("module.unknown_edited.aws_iam_policy.this", admin, policy),
            ("aws_iam_policy.unknown_encoded", admin, policy),
        ],
    );
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_new_bucket_needs_a_document_that_denies_plain_http() {
    let (https, policy) = ("https-only", "the value of `policy`");
    assert_findings(
        "bucket_policies.tf",
        &[("aws_s3_bucket_policy.bad_known", https)],
        &[
            ("module.unknown_without_denial.aws_s3_bucket_policy.this", https, policy),
            ("module.unknown_one_action.aws_s3_bucket_policy.this", https, policy),
            ("aws_s3_bucket_policy.unknown_other_bucket", https, policy),
            ("aws_s3_bucket_policy.unknown_old_bucket", https, policy),
            ("aws_s3_bucket_policy.unknown_left_out", https, policy),
            ("aws_s3_bucket_policy.unknown_replaced", https, policy),
            ("aws_s3_bucket_policy.unknown_no_objects", https, policy),
            ("aws_s3_bucket.unknown_guard", "private-buckets", "a value"),
        ],
    );
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_next_plan_checks_the_real_policy_of_a_bucket_and_lets_it_be_corrected() {
    for program in ENGINES {
        let project = Project::new(program, "next_plan.tf");
        assert_eq!(project.findings(&[]), [""; 0]);
        project.engine.apply();
        let found = project.findings(&[]);
        let start = "`module.bucket.aws_s3_bucket_policy.this` breaks policy `https-only`";
        assert!(matches!(&found[..], [only] if only.starts_with(start)), "{found:?}");
        assert_eq!(project.findings(&["-var=objects=*"]), [""; 0]);

        let inline = r#"resource "aws_s3_bucket" "this" { policy = jsonencode({ Statement = [] }) }"#;
        let copy = project.folder.path().join("terrane.out").join(STACK).join("infra/bucket/inline_override.tf");
        fs::write(copy, inline).unwrap();
        let found = project.findings(&["-var=objects=*"]);
        let start = "`module.bucket.aws_s3_bucket.this` breaks policy `https-only`";
        assert!(found.iter().any(|finding| finding.starts_with(start)), "{found:?}");
    }
}
