//! ECS clusters.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

/// An ECS cluster, for Fargate services that are to be listed together.
///
/// # Enforced
///
/// Container Insights is on. A queue worker scales by its count of running tasks.
///
/// # Proof
///
/// Applied on an emulator.
#[derive(TypedBuilder)]
#[non_exhaustive]
pub struct EcsCluster {
    /// The last part of its name. Unset, `cluster`.
    #[builder(default = "cluster".to_owned(), setter(into))]
    pub name: String,
}

/// An ECS cluster, in this stack or another.
#[derive(Clone, Contract)]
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
