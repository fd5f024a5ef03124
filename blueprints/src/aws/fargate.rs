//! Fargate tasks. The HTTP service and the queue worker both use them.

use std::collections::BTreeMap;

use terrane::{ResourceType, prelude::*};
use terrane_aws as aws;

use super::{
    EcsCluster, EcsClusterRef, LogGroup, LogGroupRef, ManagedSecretRef, Network, Role, RoleRef, SecurityGroupRef,
    TaskSize, Trust, lookup, policy::allow, secret,
};
use crate::{
    names::id_of,
    replicas,
    variables::{check_variables, is_variable},
};

/// The container's name, which a deploy tool needs.
pub(super) const CONTAINER: &str = "app";

/// A container's settings, apart from its image. Set them with the builder's `env`, `secret`, `volume` and `command`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Container {
    /// Environment variables, by name.
    pub env: BTreeMap<String, Expr<String>>,
    /// Environment variables that ECS fills from Secrets Manager as a task starts, by name.
    pub secrets: BTreeMap<String, ManagedSecretRef>,
    /// Writable folders, which last as long as the task. They are owned by root unless the image has a `VOLUME` there.
    pub volumes: Vec<String>,
    /// The command, instead of the image's.
    pub command: Option<Expr<List<String>>>,
    pub(super) has_two_commands: bool,
}

/// Declares a building block with the common Fargate inputs, followed by its own. Its own must include `name`. The
/// types of the inputs must be in scope where it is called.
macro_rules! fargate_block {
    ($(#[$attribute:meta])* pub struct $block:ident { $($own:tt)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, typed_builder::TypedBuilder)]
        #[builder(mutators(
            /// Sets an environment variable.
            pub fn env(&mut self, name: &str, value: impl IntoExpr<String>) {
                self.container.env.insert(name.to_owned(), value.into_expr());
            }
            /// Sets an environment variable to a secret's value, as each task starts.
            pub fn secret(&mut self, name: &str, secret: &ManagedSecretRef) {
                self.container.secrets.insert(name.to_owned(), secret.clone());
            }
            /// Makes a folder writable.
            pub fn volume(&mut self, path: &str) {
                self.container.volumes.push(path.to_owned());
            }
            /// Replaces the image's command.
            pub fn command(&mut self, command: impl IntoExpr<List<String>>) {
                self.container.has_two_commands = self.container.command.replace(command.into_expr()).is_some();
            }
        ))]
        #[non_exhaustive]
        pub struct $block {
            /// The network to create it in.
            #[builder(setter(transform = |network: &Network| network.clone()))]
            pub network: Network,
            /// The image that a new service starts with. After that, your deploy tool sets the image.
            #[builder(setter(into))]
            pub image: Expr<String>,
            /// The container's settings. Set them with `env(name, value)`, `secret(name, &secret)`, `volume(path)` and
            /// `command([…])`.
            #[builder(via_mutators)]
            pub container: Container,
            /// The minimum number of tasks. Default: 2, or 1 in development. Set it to 0 to stop the service.
            #[builder(default, setter(into))]
            pub replicas: Option<u32>,
            /// The maximum number of tasks. Default: four times `replicas`.
            #[builder(default, setter(into))]
            pub max_replicas: Option<u32>,
            /// Each task's CPU and memory. Default: the smallest size.
            #[builder(default)]
            pub task_size: TaskSize,
            /// The cluster that it runs in. By default, it creates its own.
            #[builder(default, setter(transform = |cluster: &EcsClusterRef| Some(cluster.clone())))]
            pub cluster: Option<EcsClusterRef>,
            $($own)*
        }

        impl $block {
            fn tasks(&self, port: Option<u16>) -> Fargate<'_> {
                let Self { ref name, ref network, ref image, ref container, replicas, max_replicas, .. } = *self;
                let (cluster, size) = (self.cluster.as_ref(), self.task_size);
                Fargate { name, network, cluster, image, container, size, replicas, max_replicas, port }
            }
        }
    };
}
pub(super) use fargate_block;

pub(super) struct Fargate<'a> {
    pub name: &'a str,
    pub network: &'a Network,
    pub cluster: Option<&'a EcsClusterRef>,
    pub image: &'a Expr<String>,
    pub container: &'a Container,
    pub size: TaskSize,
    pub replicas: Option<u32>,
    pub max_replicas: Option<u32>,
    pub port: Option<u16>,
}

pub(super) struct Running {
    pub role: RoleRef,
    pub security_group: SecurityGroupRef,
    pub cluster: EcsClusterRef,
    pub service: aws::EcsService,
    scaling: aws::AppautoscalingTarget,
}

type ServiceBuilder = <aws::EcsService as ResourceType>::Builder;

impl Fargate<'_> {
    /// Adds the tasks and their service, which `finish` may attach to a load balancer.
    pub fn add(
        &self,
        scope: &Scope,
        finish: impl FnOnce(ServiceBuilder) -> terrane::Resource<aws::EcsService>,
    ) -> Running {
        let (min, max) = replicas::bounds(scope, self.replicas, self.max_replicas, false);
        let cluster = self.cluster.cloned();
        let cluster = cluster.unwrap_or_else(|| scope.add("ecs", EcsCluster::builder().name(self.name).build()));
        let role = scope.add("task", Role::builder().name(self.name).trust(Trust::ecs_tasks()).build());
        let security_group = SecurityGroupRef::add(scope, self.network, self.name);
        security_group.allow_outbound_https(scope);
        let definition = self.add_definition(scope, &role);

        let service = aws::EcsService::builder()
            .name(scope.name(self.name))
            .cluster(&cluster.arn)
            .task_definition(definition.arn())
            .desired_count(min)
            .launch_type("FARGATE")
            .platform_version("LATEST")
            .propagate_tags("SERVICE")
            .deployment_circuit_breaker(|breaker| breaker.enable(true).rollback(true))
            .network_configuration(|network| {
                let network = network.subnets(&self.network.private_subnets.ids);
                network.security_groups([security_group.id()]).assign_public_ip(false)
            });
        // The deploy tool owns the running revision, and autoscaling owns the number of tasks.
        let service = finish(service).ignore_changes(|s| s.task_definition()).ignore_changes(|s| s.desired_count());
        let service = scope.add("service", service);
        let scaling = aws::AppautoscalingTarget::builder()
            .service_namespace("ecs")
            .scalable_dimension("ecs:service:DesiredCount")
            .resource_id(format_expr!("service/{}/{}", cluster.name, service.name()))
            .min_capacity(min)
            .max_capacity(max);
        let scaling = scope.add("scaling", scaling.build());

        scope.output("task_definition_arn", definition.arn());
        scope.output("cluster", &cluster.name);
        scope.output("service", service.name());
        Running { role, security_group, cluster, service, scaling }
    }

    fn add_definition(&self, scope: &Scope, role: &RoleRef) -> aws::EcsTaskDefinition {
        let Container { env, secrets, volumes, command, .. } = self.container;
        self.check(scope);
        let logs = scope.add("logs", LogGroup::builder().name(self.name).key(&self.network.key).build());
        let region = lookup::region(scope);
        let (execution_role, permissions) = self.add_execution_role(scope, &logs, &region);

        let volumes: Vec<_> =
            volumes.iter().enumerate().map(|(index, path)| (format!("volume{index}"), path)).collect();
        let mounts = volumes.iter().map(|(name, path)| json_expr!({ "sourceVolume": name, "containerPath": path }));
        let env = env.iter().map(|(name, value)| json_expr!({ "name": name, "value": value }));
        let secrets = secrets.iter().map(|(name, secret)| json_expr!({ "name": name, "valueFrom": secret.arn() }));
        let ports = self.port.iter().map(|port| json_expr!({ "containerPort": port, "protocol": "tcp" }));
        let [env, secrets, mounts, ports]: [Vec<_>; 4] =
            [env.collect(), secrets.collect(), mounts.collect(), ports.collect()];
        let containers = json_expr!([{
            "name": CONTAINER,
            "image": self.image,
            "command": command,
            "essential": true,
            "readonlyRootFilesystem": true,
            "linuxParameters": { "initProcessEnabled": true },
            "environment": env,
            "secrets": secrets,
            "mountPoints": mounts,
            "portMappings": ports,
            "logConfiguration": {
                "logDriver": "awslogs",
                "options": { "awslogs-group": logs.name(), "awslogs-region": region, "awslogs-stream-prefix": CONTAINER },
            },
        }]);
        let definition = aws::EcsTaskDefinition::builder()
            .family(scope.name(self.name))
            .requires_compatibilities(["FARGATE"])
            .network_mode("awsvpc")
            .cpu(self.size.cpu.to_string())
            .memory(self.size.memory_mib.to_string())
            .task_role_arn(role.arn())
            .execution_role_arn(execution_role.arn())
            .container_definitions(containers)
            .volume_each(&volumes, |volume, (name, _)| volume.name(name))
            // The service may still run, or roll back to, the revision that this one replaces.
            .skip_destroy(true);
        scope.add("definition", permissions.iter().fold(definition.build(), terrane::Resource::depends_on))
    }

    /// The task execution role, which ECS uses to start tasks. No container can use it.
    ///
    /// The service runs its old revision until the next deploy, so this role depends on the current task definition as
    /// little as possible.
    fn add_execution_role(
        &self,
        scope: &Scope,
        logs: &LogGroupRef,
        region: &Expr<String>,
    ) -> (RoleRef, Vec<aws::IamRolePolicy>) {
        let execution_role = Role::builder().name(format!("{}-start", self.name)).trust(Trust::ecs_tasks());
        let execution_role = scope.add("start", execution_role.build());
        let (partition, account) = (lookup::partition(scope), lookup::account(scope));
        // The deploy tool chooses the image. Another account's repository must also allow the pull itself.
        let pull = ["ecr:BatchCheckLayerAvailability", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"];
        let pull = allow(pull, [format_expr!("arn:{partition}:ecr:*:*:repository/*")]);
        let arn =
            |service: &str, resource: &str| format_expr!("arn:{partition}:{service}:{region}:{account}:{resource}");
        let image_and_logs = logs.with_writing(vec![allow(["ecr:GetAuthorizationToken"], ["*"]), pull]);
        let own_secrets = secret::read_own(scope, arn("secretsmanager", "secret:*"), arn("kms", "key/*"));
        let mut permissions = vec![
            execution_role.add_policy("image_and_logs", image_and_logs),
            execution_role.add_policy("own_secrets", own_secrets),
        ];
        for (name, secret) in self.container.secrets.iter().filter(|(name, _)| is_variable(name)) {
            permissions.push(execution_role.add_policy(&id_of(&["secret", name]), secret.read_statements()));
            secret.allow_in_resource_policy(&execution_role);
        }
        (execution_role, permissions)
    }

    fn check(&self, scope: &Scope) {
        let Container { env, secrets, volumes, .. } = self.container;
        self.size.problem().into_iter().for_each(|problem| scope.fail(problem));
        if self.container.has_two_commands {
            scope.fail("`command` is set twice; pass the command and all its arguments in one call");
        }
        check_variables(scope, env, "give it to `secret` as a `ManagedSecret`");
        for name in secrets.keys().filter(|name| !is_variable(name) || env.contains_key(*name)) {
            scope.fail(format!(
                "`{name}` is not a valid variable name for a secret; use letters, digits and `_`, and do not \
                 also set it with `env`"
            ));
        }
        for path in volumes.iter().filter(|path| !path.starts_with('/')) {
            scope.fail(format!("the volume `{path}` must be an absolute path, such as `/tmp`"));
        }
    }
}

impl Running {
    /// A target-tracking policy, still without its metric.
    pub fn scaling_policy(&self, name: &str) -> <aws::AppautoscalingPolicy as ResourceType>::Builder {
        aws::AppautoscalingPolicy::builder()
            .name(name)
            .policy_type("TargetTrackingScaling")
            .service_namespace(self.scaling.service_namespace())
            .scalable_dimension(self.scaling.scalable_dimension())
            .resource_id(self.scaling.resource_id())
    }
}
