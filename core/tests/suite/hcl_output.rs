//! `--format hcl` and `terrane.format`, as far as synth alone can tell.

use terrane::{manifest::Format, prelude::*, testing};
use terrane_aws as aws;

use crate::project::{Project, STACK, assert_says, data, small};

const OUT: &str = "terrane.out/acme/dev/app";

#[test]
fn hcl_reads_as_a_person_would_write_it() {
    let blueprint = |stack: &Stack| {
        let queues = stack.add("queue_arns", Variable::<List<String>>::new().description("Queues to read."));
        let role = stack.add("setup", data("#!/bin/sh\necho \"${HOME}\"\n"));
        let statements =
            queues.map(|arn| json_expr!({ "Effect": "Allow", "Action": ["sqs:ReceiveMessage"], "Resource": arn }));
        let policy = json_expr!({ "Version": "2012-10-17", "Statement": statements });
        let read =
            |team| aws::IamRolePolicy::builder().role(team).policy(&policy).name("läsa").build().depends_on(&role);
        stack.add("read", for_each(["a", "b"], |team| read(team).prevent_destroy(true)));
        Ok(())
    };
    let expected = r#"
variable "queue_arns" {
  type        = list(string)
  description = "Queues to read."
}

resource "aws_iam_role_policy" "read" {
  for_each   = toset(["a", "b"])
  depends_on = [terraform_data.setup]

  name = "läsa"
  role = each.value

  policy = jsonencode({
    Statement = [
      for queue_arn in var.queue_arns : {
        Action   = ["sqs:ReceiveMessage"]
        Effect   = "Allow"
        Resource = queue_arn
      }
    ]
    Version = "2012-10-17"
  })

  lifecycle {
    prevent_destroy = true
  }
}

resource "terraform_data" "setup" {
  input = <<-EOT
    #!/bin/sh
    echo "$${HOME}"
  EOT
}
"#;
    let hcl = testing::preview(blueprint).unwrap().hcl();
    assert_eq!(hcl.split_once("\n}\n").unwrap().1, expected);
}

#[test]
fn a_change_of_format_replaces_the_files_and_leaves_the_state_where_it_is() {
    let project = Project::of(&[("live/acme/dev/_env.toml", "terrane.format = 'hcl'")]);
    let app = || App::new().stack(STACK, small).stack("acme/qa/app", small);
    let exists = |name: &str| project.path(&format!("{OUT}/{name}")).exists();
    project.synth(app());
    let lock = project.read("stacks.lock");
    assert!(exists("main.tf") && !exists("main.tf.json"));
    assert_eq!(
        Vec::from_iter(project.manifest().stacks.values().map(|entry| entry.format)),
        [Format::Hcl, Format::Json]
    );

    assert_eq!(project.try_synth(app(), &["--format", "json"]).unwrap().changed, [STACK]);
    assert!(!exists("main.tf") && exists("main.tf.json"));
    assert_eq!(project.read("stacks.lock"), lock);
    assert_says(&project.try_synth(app(), &["--format", "yaml"]).unwrap_err(), &["`json` or `hcl`"]);
}

#[test]
fn a_file_that_someone_else_wrote_is_never_replaced() {
    let project = Project::of(&[("live/_global.toml", "terrane.format = 'hcl'")]);
    for _ in ["before the first synth", "after it"] {
        project.write(&format!("{OUT}/main.tf"), "# Mine.");
        assert_says(&project.errors(App::new().stack(STACK, small)), &["main.tf is in the way"]);
        std::fs::remove_file(project.path(&format!("{OUT}/main.tf"))).unwrap();
        project.with(small);
    }
}

#[test]
fn only_a_block_whose_syntax_synth_cannot_tell_stays_json() {
    let project = Project::of(&[("live/_global.toml", "terrane.format = 'hcl'")]);
    project.with(|stack: &Stack| {
        stack.add("plain", data(1).raw_argument("triggers_replace", ["a"]));
        stack.add("unclear", data(1).raw_argument("timeouts.create", "1m"));
        stack.add("empty", Untyped::resource("terraform_data", |own| own.block_each("input", [0; 0], |one, _| one)));
        Ok(())
    });
    let [hcl, json] = ["main.tf", "untyped.tf.json"].map(|name| project.read(&format!("{OUT}/{name}")));
    assert!(hcl.contains("triggers_replace = [\"a\"]") && !hcl.contains("unclear"), "{hcl}");
    assert!(json.contains("\"unclear\"") && json.contains("\"empty\"") && !json.contains("plain"), "{json}");
}
