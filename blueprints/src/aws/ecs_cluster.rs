//! ECS clusters.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

/// An ECS cluster that several Fargate services can share.
///
/// # Enforced
///
/// Container Insights is on. A queue worker needs its count of running tasks to scale.
///
/// # Testing
///
/// Applied on an emulator.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct EcsCluster {
    /// The last part of its name. Default: `cluster`.
    #[builder(default = "cluster".to_owned(), setter(into))]
    pub name: String,
}

/// An ECS cluster, in this stack or another.
#[derive(Clone, Debug, Contract)]
#[contract(name = "ecs_cluster")]
pub struct EcsClusterRef {
    /// Its name.
    pub name: Expr<String>,
    /// Its ARN.
    pub arn: Expr<String>,
}

impl Component for EcsCluster {
    type Handle = EcsClusterRef;

    fn add_to(self, scope: &Scope) -> EcsClusterRef {
        let cluster = aws::EcsCluster::builder().name(scope.name(&self.name));
        let cluster = scope.add("cluster", cluster.setting(|s| s.name("containerInsights").value("enabled")).build());
        EcsClusterRef { name: cluster.name(), arn: cluster.arn() }
    }
}
