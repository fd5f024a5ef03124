//! The two blueprints of the benchmark's workload, on raw resources as the peers' are.

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;
use terrane_aws as aws;

#[derive(Contract)]
struct Network {
    vpc_id: Expr<String>,
    subnet_id: Expr<String>,
    cluster_arn: Expr<String>,
}

/// A VPC, a subnet and an ECS cluster.
#[derive(Deserialize, JsonSchema)]
pub struct NetworkStack {}

impl Blueprint for NetworkStack {
    fn build(&self, stack: &Stack) -> Result<()> {
        let vpc = stack.add("main", aws::Vpc::builder().cidr_block("10.0.0.0/16").build());
        let subnet = stack.add("private", aws::Subnet::builder().vpc_id(vpc.id()).cidr_block("10.0.1.0/24").build());
        let cluster = stack.add("cluster", aws::EcsCluster::builder().name(stack.env()).build());
        stack.export(&Network { vpc_id: vpc.id(), subnet_id: subnet.id(), cluster_arn: cluster.arn() });
        Ok(())
    }
}

/// A container with a bucket and a queue.
#[derive(Deserialize, JsonSchema)]
pub struct Service {
    /// The container's image.
    image: String,
}

impl Blueprint for Service {
    fn build(&self, stack: &Stack) -> Result<()> {
        let network: Network = stack.import("network")?;
        let name = &format!("{}-{}", stack.env(), stack.service());

        let key = stack.add("key", aws::KmsKey::builder().enable_key_rotation(true).build());
        let bucket = aws::S3Bucket::builder().bucket(stack.name("files")).build();
        let bucket = stack.add("files", bucket.waive("https-only", "the peers' workload has no bucket policy"));
        let private = aws::S3BucketPublicAccessBlock::builder()
            .bucket(bucket.id())
            .block_public_acls(true)
            .block_public_policy(true)
            .ignore_public_acls(true)
            .restrict_public_buckets(true);
        stack.add("files_private", private.build());
        let encrypted = aws::S3BucketServerSideEncryptionConfiguration::builder().bucket(bucket.id()).rule(|rule| {
            rule.apply_server_side_encryption_by_default(|by| by.sse_algorithm("aws:kms").kms_master_key_id(key.arn()))
        });
        stack.add("files_encrypted", encrypted.build());

        let dead = stack.add("dead", aws::SqsQueue::builder().name(stack.name("dead")).build());
        let redrive = json_expr!({ "deadLetterTargetArn": dead.arn(), "maxReceiveCount": 5 });
        let jobs = stack.add("jobs", aws::SqsQueue::builder().name(stack.name("jobs")).redrive_policy(redrive).build());

        let trust = json_expr!({
            "Version": "2012-10-17",
            "Statement": [
                { "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": { "Service": "ecs-tasks.amazonaws.com" } },
            ],
        });
        let role = stack.add("task", aws::IamRole::builder().name(name).assume_role_policy(trust).build());
        let access = json_expr!({
            "Version": "2012-10-17",
            "Statement": [
                { "Effect": "Allow", "Action": ["s3:GetObject", "s3:PutObject"], "Resource": format_expr!("{}/*", bucket.arn()) },
                { "Effect": "Allow", "Action": ["sqs:SendMessage", "sqs:ReceiveMessage"], "Resource": jobs.arn() },
            ],
        });
        stack.add("access", aws::IamRolePolicy::builder().role(role.id()).policy(access).build());

        let logs = aws::CloudwatchLogGroup::builder().name(format!("/ecs/{name}")).retention_in_days(30);
        let logs = stack.add("logs", logs.build());
        let group = stack.add("firewall", aws::SecurityGroup::builder().name(name).vpc_id(&network.vpc_id).build());
        let containers = json_expr!([{
            "name": "app",
            "image": self.image,
            "environment": [{ "name": "BUCKET", "value": bucket.bucket() }, { "name": "QUEUE", "value": jobs.url() }],
            "logConfiguration": { "logDriver": "awslogs", "options": { "awslogs-group": logs.name() } },
        }]);
        let task = aws::EcsTaskDefinition::builder()
            .family(name)
            .cpu("256")
            .memory("512")
            .network_mode("awsvpc")
            .requires_compatibilities(["FARGATE"])
            .task_role_arn(role.arn())
            .container_definitions(containers);
        let task = stack.add("definition", task.build());
        let service = aws::EcsService::builder()
            .name(name)
            .cluster(&network.cluster_arn)
            .task_definition(task.arn())
            .desired_count(2)
            .launch_type("FARGATE")
            .network_configuration(|n| n.subnets([&network.subnet_id]).security_groups([group.id()]));
        stack.add("service", service.build());
        stack.output("task_definition_arn", task.arn());
        Ok(())
    }
}
