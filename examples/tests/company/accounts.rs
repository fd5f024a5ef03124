//! Grants between two of the emulator's accounts.

use serde_json::{Value, json};
use terrane::prelude::*;
use terrane_aws as aws;
use terrane_blueprints::aws::{Bucket, EncryptionKey, ManagedSecret, Role, Trust};
use terrane_rig::ENGINES;

use crate::{
    emulator::{self, assert_has, policies_of},
    project::{Project, app},
};

const OTHER: &str = "222222222222";

fn across(stack: &Stack) -> Result<()> {
    let other = aws::Provider::builder().allowed_account_ids([OTHER]);
    let other = other.assume_role(|role| role.role_arn(format!("arn:aws:iam::{OTHER}:role/deploy")));
    let other = stack.add("other", other.build());
    let role = stack.add("role", Role::builder().trust(Trust::lambda()).build());
    let key = stack.add("key", EncryptionKey::builder().build().provider(&other));
    stack.add("files", Bucket::builder().build().provider(&other)).grant_read(&role);
    stack
        .add("token", ManagedSecret::builder().key(&key).filled_elsewhere(true).build().provider(&other))
        .grant_read(&role);

    stack.output("role", role.arn());
    stack.output("key", key.arn);
    let policies =
        [stack.find::<aws::S3BucketPolicy>("files/policy").policy(), stack.find::<aws::KmsKey>("key/key").policy()];
    stack.output("policies", policies);
    Ok(())
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_role_is_granted_what_another_account_holds() {
    for program in ENGINES {
        let (project, stack) = (Project::company(), format!("staging/dev/across-{program}"));
        let local = json!({ "terrane": { "unset": ["terrane.backend"] } });
        project.synth(emulator::on_moto(app()).stack(&stack, across).settings(&stack, local), &[&stack]);
        let engine = emulator::engine(program, &project, &stack);
        engine.apply();

        let outputs = engine.outputs();
        assert_has(outputs["key"].as_str().unwrap(), &[OTHER]);
        let role = format!("dev-across-{program}-role");
        assert_eq!(outputs["role"], format!("arn:aws:iam::123456789012:role/{role}"));
        assert_has(&policies_of(&role), &["s3:GetObject", "secretsmanager:GetSecretValue", "kms:Decrypt"]);
        for policy in outputs["policies"].as_array().unwrap() {
            let policy: Value = policy.as_str().unwrap().parse().unwrap();
            assert_eq!(policy["Statement"].as_array().unwrap().last().unwrap()["Principal"]["AWS"], outputs["role"]);
        }
        let secret = engine.run(&["state", "show", "aws_secretsmanager_secret_policy.token__policy"]);
        assert_has(&secret, &[OTHER, &role]);
    }
}
