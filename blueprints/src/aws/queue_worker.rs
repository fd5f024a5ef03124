//! Containers that consume a queue.

use terrane::prelude::*;

use super::{
    Container, EcsClusterRef, Grantee, ManagedSecretRef, Network, Peer, QueueRef, RoleRef, SecurityGroupRef, TaskSize,
    fargate::{Fargate, Running, fargate_block},
};

fargate_block! {
    /// Containers on ECS Fargate that consume a queue, whose URL is in `QUEUE_URL`.
    ///
    /// It has the same outputs as an `HttpService`, and is deployed in the same way.
    ///
    /// # Enforced
    ///
    /// - Tasks have no public address and a read-only root file system. Nothing can connect to them. They can connect
    ///   only to HTTPS, and to what `allow_from` opens.
    /// - The task role may consume the queue. The execution role, which only ECS uses, pulls images and reads the
    ///   stack's secrets.
    /// - Tasks scale on the number of waiting messages per task, and a deploy that cannot start is rolled back.
    ///
    /// # Testing
    ///
    /// Applied on an emulator, which runs no task. The scaling target is only checked with `terraform validate`.
    pub struct QueueWorker {
        /// The queue that it consumes.
        #[builder(setter(transform = |queue: &QueueRef| queue.clone()))]
        pub queue: QueueRef,
        /// The number of waiting messages per task above which more tasks are started. Default: 100.
        #[builder(default = 100)]
        pub backlog_per_task: u32,
        /// The last part of its name. Default: `worker`.
        #[builder(default = "worker".to_owned(), setter(into))]
        pub name: String,
    }
}

/// A queue worker in a stack. You can pass it to `grant_…` and `allow_from` methods.
#[derive(Clone, Debug)]
pub struct QueueWorkerRef {
    role: RoleRef,
    security_group: SecurityGroupRef,
}

impl Component for QueueWorker {
    type Handle = QueueWorkerRef;

    fn add_to(mut self, scope: &Scope) -> QueueWorkerRef {
        if self.backlog_per_task == 0 {
            scope.fail("`backlog_per_task` must be at least 1");
        }
        if self.replicas == Some(0) && self.max_replicas.is_some_and(|max| max > 0) {
            scope.fail("a queue worker cannot scale up from 0 tasks; set `replicas` to at least 1");
        }
        self.container.env.entry("QUEUE_URL".to_owned()).or_insert(self.queue.url());
        let running = self.tasks(None).add(scope, |service| service.build());
        self.queue.grant_consume(&running.role);
        self.add_scaling(scope, &running);
        QueueWorkerRef { role: running.role, security_group: running.security_group }
    }
}

impl QueueWorker {
    fn add_scaling(&self, scope: &Scope, running: &Running) {
        let service = vec![("ClusterName", running.cluster.name.clone()), ("ServiceName", running.service.name())];
        let inputs = [
            ("waiting", "AWS/SQS", "ApproximateNumberOfMessagesVisible", vec![("QueueName", self.queue.name())]),
            ("tasks", "ECS/ContainerInsights", "RunningTaskCount", service),
        ];
        let policy = running.scaling_policy("backlog").target_tracking_scaling_policy_configuration(|track| {
            track.target_value(self.backlog_per_task).scale_in_cooldown(300).customized_metric_specification(|custom| {
                let custom = custom.metrics_each(inputs, |input, (id, namespace, name, dimensions)| {
                    input.id(id).return_data(false).metric_stat(|stat| {
                        stat.stat("Average").metric(|metric| {
                            let metric = metric.namespace(namespace).metric_name(name);
                            metric.dimensions_each(dimensions, |each, (name, value)| each.name(name).value(value))
                        })
                    })
                });
                custom.metrics(|result| result.id("backlog").expression("waiting / tasks").return_data(true))
            })
        });
        scope.add("scale_by_backlog", policy.build());
    }
}

impl Grantee for QueueWorkerRef {
    fn role(&self) -> &RoleRef {
        &self.role
    }
}

impl Peer for QueueWorkerRef {
    fn security_group(&self) -> &SecurityGroupRef {
        &self.security_group
    }
}
