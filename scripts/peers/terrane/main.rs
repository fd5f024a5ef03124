//! The benchmark's project: the `live` template with the fleet's blueprints.

mod blueprints;

use terrane::prelude::*;
// Linking the library turns its baseline policies on.
use terrane_blueprints as _;

/// One very large stack, in which each resource refers to the one before it.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Queues {
    resources: u32,
}

impl Blueprint for Queues {
    fn build(&self, stack: &Stack) -> Result<()> {
        let mut last = Expr::<String>::new(Null);
        for id in (0..self.resources).map(|index| format!("queue{index}")) {
            let redrive = json_expr!({ "deadLetterTargetArn": last, "maxReceiveCount": 5 });
            let queue = terrane_aws::SqsQueue::builder().name(stack.name(&id)).redrive_policy(redrive);
            last = stack.add(&id, queue.build()).arn();
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    App::new()
        .blueprint::<blueprints::NetworkStack>("network")
        .blueprint::<blueprints::Service>("service")
        .blueprint::<Queues>("queues")
        .run()
}
