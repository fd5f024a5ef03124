//! Policies on the planned values of HCL.

use terrane::prelude::*;
use terrane_aws as aws;
use terrane_rig::ENGINES;

use crate::{hcl::adopting, project::STACK};

const MAIN: &str = r#"
resource "terraform_data" "later" { input = ["10.0.0.0/8"] }

resource "aws_security_group" "good_without_rules" {}
resource "aws_security_group" "good_with_rule" {
  ingress {
    from_port   = 1
    to_port     = 1
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}
resource "aws_security_group" "unknown_value" {
  ingress {
    from_port   = 1
    to_port     = 1
    protocol    = "tcp"
    cidr_blocks = terraform_data.later.output
  }
}
resource "aws_s3_bucket" "good_each" { for_each = toset(["a", "b.]"]) }
resource "aws_s3_bucket_public_access_block" "by_value" {
  for_each = aws_s3_bucket.good_each
  bucket   = each.value.id
}
resource "aws_s3_bucket" "partly" { count = 2 }
resource "aws_s3_bucket_public_access_block" "by_index" {
  count  = 1
  bucket = aws_s3_bucket.partly[count.index].id
}
module "bucket" {
  source   = "./bucket"
  for_each = toset(["good", "bad", "waived"])
}
module "remote" { source = "REMOTE" }
module "guard" {
  source = "./guard"
  bucket = module.bucket["good"].id
}
resource "aws_lb_target_group" "unknown_blocks" {
  target_type = "lambda"
  dynamic "health_check" {
    for_each = terraform_data.later.output
    content { path = "/" }
  }
}
"#;

const SETTINGS: &str = r#"
terrane.providers.aws = { region = "us-east-1", s3_use_path_style = true }
terrane.waivers.guarded = { reason = "A test.", addresses = ['module.bucket["waived"].*'] }
"#;

fn app() -> App {
    let closed = Policy::new("closed", |review| {
        for (block, group) in review.all::<aws::SecurityGroup>() {
            let closed = group.ingress().all(|rule| rule.cidr_blocks().all(|cidr| cidr.ne("0.0.0.0/0")));
            review.require(block, closed, "it is open");
        }
        for block in review.named("aws_lb_target_group") {
            review.require(block, block.get("health_check").is_null(), "it has a check");
        }
    });
    let guarded = Policy::new("guarded", |review| {
        let guards = review.named("aws_s3_bucket_public_access_block");
        let guarded: Vec<_> =
            guards.filter_map(|guard| Some(review.referent(&guard.get("bucket"))?.address())).collect();
        for bucket in review.named("aws_s3_bucket") {
            review.require(bucket, guarded.contains(&bucket.address()), "nothing guards it");
        }
    });
    App::new().policy(closed).policy(guarded).extend(STACK, |stack| {
        // Its precondition is the engine's to decide.
        let cidrs =
            stack.add("cidrs", TerraformData::builder().input(["10.0.0.0/8"]).build()).output().cast::<List<String>>();
        let group = aws::SecurityGroup::builder()
            .ingress(|rule| rule.from_port(1).to_port(1).protocol("tcp").cidr_blocks(cidrs));
        stack.add("good_in_rust", group.build());
        Ok(())
    })
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn planned_values_meet_the_policies_that_rust_does() {
    for program in ENGINES {
        let project = adopting("", SETTINGS);
        // An absolute path is installed as a remote module is.
        let main = MAIN.replace("REMOTE", &project.path("remote").to_string_lossy());
        project.write("infra/main.tf", &main);
        project.write("remote/main.tf", "resource \"aws_security_group\" \"good_and_remote\" {}");
        let bucket = "resource \"aws_s3_bucket\" \"this\" {}\nlocals { id = aws_s3_bucket.this.id }\noutput \"id\" { value = local.id }";
        project.write("infra/bucket/main.tf", bucket);
        let guard =
            "variable \"bucket\" {}\nresource \"aws_s3_bucket_public_access_block\" \"this\" { bucket = var.bucket }";
        project.write("infra/guard/main.tf", guard);
        project.synth(app());
        let engine = project.engine(program, STACK);
        let findings = || {
            engine.run(&["plan", "-out=plan"]);
            project.write("plan.json", engine.run(&["show", "-json", "plan"]));
            let errors =
                app().root(project.path("")).check_plan(STACK, project.path("plan.json")).unwrap_err().to_string();
            assert!(errors.contains("infra/bucket/main.tf:1"), "{errors}");
            let heads = errors.lines().filter_map(|line| line.strip_prefix("error: ")?.split(" policy").next());
            heads.map(str::to_owned).collect::<Vec<_>>()
        };
        let (partly, bad) = ("`aws_s3_bucket.partly[1]` breaks", "`module.bucket[\"bad\"].aws_s3_bucket.this` breaks");
        let unknown = ["aws_security_group.unknown_value", "aws_lb_target_group.unknown_blocks"];
        let [value, blocks] = unknown.map(|address| format!("`{address}` cannot be shown to meet"));
        assert_eq!(findings(), [bad, &value, partly, &blocks]);

        // Once they are known, values are judged, and still lead to what they refer to.
        if program == ENGINES[0] {
            project.write("infra/main.tf", main.split("resource \"aws_lb_target_group\"").next().unwrap());
            project.synth(app());
            engine.apply();
            project.write("infra/z_override.tf", "resource \"aws_security_group\" \"good_with_rule\" {\n ingress {\n from_port = 1\n to_port = 1\n protocol = \"tcp\"\n cidr_blocks = [\"0.0.0.0/0\"]\n }\n}");
            project.synth(app());
            assert_eq!(findings(), [bad, "`aws_security_group.good_with_rule` breaks", partly]);
        }
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn text_that_is_made_from_a_reference_is_not_that_resource() {
    let main = r#"
resource "terraform_data" "target" {}
locals {
  joined = "${terraform_data.target.id}-logs"
}
resource "terraform_data" "good" { input = "${terraform_data.target.id}" }
resource "terraform_data" "bad_itself" { input = "${terraform_data.target.id}-logs" }
resource "terraform_data" "bad_by_local" { input = local.joined }
resource "terraform_data" "bad_by_output" { input = module.inner.joined }
module "inner" {
  source = "./inner"
  plain  = terraform_data.target.id
  joined = format("%s-logs", terraform_data.target.id)
}"#;
    let inner = r#"
variable "plain" {}
variable "joined" {}
resource "terraform_data" "good" { input = var.plain }
resource "terraform_data" "bad_by_variable" { input = var.joined }
output "joined" { value = "logs-${var.plain}" }"#;
    let app = || {
        App::new().policy(Policy::new("refers", |review| {
            for block in review.named("terraform_data") {
                let refers = review.referent(&block.get("input")).is_some();
                review.require(block, refers == block.address().ends_with("good"), format!("it is {refers}"));
            }
        }))
    };
    for program in ENGINES {
        let project = adopting(main, "");
        project.write("infra/inner/main.tf", inner);
        project.synth(app());
        let engine = project.engine(program, STACK);
        engine.run(&["plan", "-out=plan"]);
        project.write("plan.json", engine.run(&["show", "-json", "plan"]));
        app().root(project.path("")).check_plan(STACK, project.path("plan.json")).unwrap();
    }
}

#[test]
fn what_is_no_plan_never_passes() {
    let project = adopting("", "");
    let failed = r#"{ "errored": true, "planned_values": {}, "configuration": { "root_module": {} } }"#;
    for text in ["", "{}", failed, r#"{"values": {}}"#, &"[".repeat(100_000)] {
        project.write("plan.json", text);
        let errors = App::new().root(project.path("")).check_plan(STACK, project.path("plan.json")).unwrap_err();
        assert!(errors.to_string().contains("plan.json"), "{errors}");
    }
}
