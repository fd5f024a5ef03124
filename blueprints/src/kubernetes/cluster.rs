//! EKS clusters and their nodes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use crate::{
    Cidr, TierDefaults,
    aws::{EncryptionKeyRef, LogGroup, Network, Role, RoleRef, SecurityGroupRef, Trust, lookup},
    names::is_label,
};

/// An EKS cluster with managed nodes, and the VPC CNI, kube-proxy, CoreDNS and Pod Identity agent.
///
/// # Enforced
///
/// - The API is private, unless an allow-list opens it to some ranges. Only `admins` have access. Whoever creates the
///   cluster gets none.
/// - Secrets are encrypted with the network's key, and all control plane logs are kept.
/// - Nodes are in private subnets with encrypted disks, and pods cannot reach a node's credentials.
/// - In production it has deletion protection and `prevent_destroy`.
///
/// # Testing
///
/// Applied on an emulator, which runs no node. The four EKS add-ons and the access entries are only checked with
/// `terraform validate`.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Eks {
    /// The network to create it in.
    #[builder(setter(transform = |network: &Network| network.clone()))]
    pub network: Network,
    /// Its version, access and nodes.
    #[builder(setter(transform = |settings: &ClusterSettings| settings.clone()))]
    pub settings: ClusterSettings,
    /// The last part of its name. Default: `eks`.
    #[builder(default = "eks".to_owned(), setter(into))]
    pub name: String,
}

/// The settings of an EKS cluster.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ClusterSettings {
    /// The version of Kubernetes, such as `"1.34"`. Raising it by one upgrades the control plane, then the nodes.
    pub version: String,
    /// The ARNs of the IAM roles that administer it. Include the role that applies the add-ons.
    pub admins: Vec<String>,
    /// The ranges that may reach the API from the internet. By default, only its own network can.
    #[serde(default)]
    pub api_allow_list: Vec<Cidr>,
    /// Its groups of nodes, by name. Default: one group called `general`.
    #[serde(default)]
    pub nodes: BTreeMap<String, NodeGroup>,
}

/// A managed node group.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct NodeGroup {
    /// x86 instance types, in order of preference.
    pub instance_types: Vec<String>,
    /// The minimum number of nodes. EKS refuses to raise it above the number that are running.
    pub min: u32,
    /// The maximum number of nodes that the autoscaler may run.
    pub max: u32,
    /// Whether they are spot instances.
    pub spot: bool,
    /// The size of each node's disk, in gigabytes.
    pub disk_gb: u32,
}

/// An EKS cluster, in this stack or another. It holds no credentials.
#[derive(Clone, Debug, Contract)]
pub struct Cluster {
    /// Its name.
    pub name: Expr<String>,
    /// Its ARN.
    pub arn: Expr<String>,
    /// Its version of Kubernetes.
    pub version: Expr<String>,
    /// The URL of its API.
    pub endpoint: Expr<String>,
    /// The API's CA certificate, in base64.
    pub certificate_authority: Expr<String>,
    /// Its region.
    pub region: Expr<String>,
    /// The id of its VPC.
    pub vpc_id: Expr<String>,
    /// The security group of its nodes, and so of its pods.
    pub security_group_id: Expr<String>,
    /// Its network's key.
    pub key: EncryptionKeyRef,
}

impl Default for NodeGroup {
    fn default() -> Self {
        Self { instance_types: vec!["m7i.large".to_owned()], min: 2, max: 6, spot: false, disk_gb: 50 }
    }
}

impl Component for Eks {
    type Handle = Cluster;

    fn add_to(mut self, scope: &Scope) -> Cluster {
        if self.settings.nodes.is_empty() {
            self.settings.nodes.insert("general".to_owned(), NodeGroup::default());
        }
        self.settings.check(scope);
        let cluster = self.add_control_plane(scope);
        self.add_admins(scope, &cluster);
        let addon = |id: &str, name: &str| {
            let version = aws::data::EksAddonVersion::builder().addon_name(name).kubernetes_version(cluster.version());
            let version = scope.add(&format!("{id}_version"), version.build()).version();
            let addon = aws::EksAddon::builder().cluster_name(cluster.name()).addon_name(name).addon_version(version);
            addon.resolve_conflicts_on_create("OVERWRITE").resolve_conflicts_on_update("PRESERVE")
        };
        // Nodes are not ready without the first three, and CoreDNS is not ready without nodes.
        let cni = addon("cni", "vpc-cni").configuration_values(json_expr!({ "enableNetworkPolicy": "true" }));
        let before_nodes = [
            scope.add("cni", cni.build()),
            scope.add("proxy", addon("proxy", "kube-proxy").build()),
            scope.add("pod_identity", addon("pod_identity", "eks-pod-identity-agent").build()),
        ];
        let groups = self.add_nodes(&scope.scope("nodes"), &cluster, &before_nodes);
        scope.add("dns", groups.iter().fold(addon("dns", "coredns").build(), terrane::Resource::depends_on));
        Cluster {
            name: cluster.name(),
            arn: cluster.arn(),
            version: cluster.version(),
            endpoint: cluster.endpoint(),
            certificate_authority: cluster.certificate_authority().get(0).data(),
            region: cluster.region(),
            vpc_id: self.network.vpc_id,
            security_group_id: cluster.vpc_config().get(0).cluster_security_group_id(),
            key: self.network.key,
        }
    }
}

impl ClusterSettings {
    /// A cluster with a private API and the default node group.
    pub fn new(version: &str, admins: &[&str]) -> Self {
        let admins = admins.iter().map(|arn| (*arn).to_owned()).collect();
        Self { version: version.to_owned(), admins, api_allow_list: Vec::new(), nodes: BTreeMap::new() }
    }

    fn check(&self, scope: &Scope) {
        if self.version.strip_prefix("1.").is_none_or(|minor| minor.parse::<u8>().is_err()) {
            scope.fail(format!("`{}` is not a version of Kubernetes, such as \"1.34\"", self.version));
        }
        if self.admins.is_empty() || self.admins.iter().any(|arn| !arn.starts_with("arn:")) {
            scope.fail("`admins` must list the ARNs of IAM roles, or nobody could use the cluster");
        }
        if self.api_allow_list.iter().any(|range| range.prefix_length() == 0) {
            scope.fail("`api_allow_list` allows the whole internet; list only your own CIDR blocks");
        }
        for (name, group) in &self.nodes {
            if !is_label(name) || name.len() > 36 || name.starts_with(|c: char| c.is_ascii_digit()) {
                scope.fail(format!(
                    "`{name}` is not a valid node group name; use a letter, then up to 35 lower-case letters, \
                     digits and `-`"
                ));
            }
            if group.max < group.min.max(1) || group.instance_types.is_empty() || group.disk_gb < 20 {
                scope.fail(format!(
                    "the node group `{name}` needs an instance type, `disk_gb` >= 20, `max` >= 1 and `max` >= `min`"
                ));
            }
        }
    }
}

impl Eks {
    fn add_control_plane(&self, scope: &Scope) -> aws::EksCluster {
        let (network, name) = (&self.network, scope.name(&self.name));
        let role =
            scope.add("control", Role::builder().name(&self.name).trust(Trust::service("eks.amazonaws.com")).build());
        let permissions = role.attach_aws_policy("eks", "AmazonEKSClusterPolicy");
        let logs = LogGroup::for_service(scope, "logs", &format!("/aws/eks/{name}/cluster"), &network.key);
        let (public, is_protected) = (&self.settings.api_allow_list, TierDefaults::of(scope.tier()).protected);
        let cluster = aws::EksCluster::builder()
            .name(name)
            .version(&self.settings.version)
            .role_arn(role.arn())
            .bootstrap_self_managed_addons(false)
            .deletion_protection(is_protected)
            .enabled_cluster_log_types(["api", "audit", "authenticator", "controllerManager", "scheduler"])
            .access_config(|access| {
                access.authentication_mode("API").bootstrap_cluster_creator_admin_permissions(false)
            })
            .encryption_config(|secrets| secrets.resources(["secrets"]).provider(|key| key.key_arn(&network.key.arn)))
            .vpc_config(|vpc| {
                let vpc = vpc.subnet_ids(&network.private_subnets.ids).endpoint_private_access(true);
                let vpc = vpc.endpoint_public_access(!public.is_empty());
                if public.is_empty() { vpc } else { vpc.public_access_cidrs(public) }
            })
            .build()
            .prevent_destroy(is_protected)
            // EKS refuses to move a control plane into a zone that the network gains. The nodes do spread there.
            .ignore_changes(|cluster| cluster.vpc_config().get(0).subnet_ids());
        let cluster = scope.add("cluster", cluster.depends_on(&permissions).depends_on(&logs));
        // The private endpoint is in this group, which would otherwise let in only the nodes.
        let group = SecurityGroupRef::existing("cluster", cluster.vpc_config().get(0).cluster_security_group_id());
        let api = group.port(443).ingress().description("The Kubernetes API");
        scope.add("api_from_network", api.cidr_ipv4(&network.cidr).build());
        cluster
    }

    fn add_admins(&self, scope: &Scope, cluster: &aws::EksCluster) {
        let entry = |arn| aws::EksAccessEntry::builder().cluster_name(cluster.name()).principal_arn(arn).build();
        let entries = scope.add("admins", for_each(&self.settings.admins, entry));
        let policy =
            format_expr!("arn:{}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy", lookup::partition(scope));
        let association = for_each(&self.settings.admins, |arn| {
            aws::EksAccessPolicyAssociation::builder()
                .cluster_name(cluster.name())
                .principal_arn(entries.get(arn).principal_arn())
                .policy_arn(policy)
                .access_scope(|whole| whole.r#type("cluster"))
                .build()
        });
        scope.add("admin_access", association);
    }

    fn add_nodes(&self, scope: &Scope, cluster: &aws::EksCluster, addons: &[aws::EksAddon]) -> Vec<aws::EksNodeGroup> {
        let role: RoleRef =
            scope.add("node", Role::builder().name(format!("{}-node", self.name)).trust(Trust::ec2()).build());
        let permissions = [
            role.attach_aws_policy("eks", "AmazonEKSWorkerNodePolicy"),
            role.attach_aws_policy("cni", "AmazonEKS_CNI_Policy"),
            role.attach_aws_policy("images", "AmazonEC2ContainerRegistryPullOnly"),
        ];
        let groups = scope.scope("group");
        let add = |(name, group): (&String, &NodeGroup)| {
            let scope = groups.scope(name);
            let template = scope.add("template", group.launch_template(&scope, &format!("{}-{name}", self.name)));
            // A change that replaces the group starts the new nodes first, which needs another name.
            let nodes = aws::EksNodeGroup::builder()
                .cluster_name(cluster.name())
                .node_group_name_prefix(format!("{name}-"))
                .version(cluster.version())
                .node_role_arn(role.arn())
                .subnet_ids(&self.network.private_subnets.ids)
                .ami_type("AL2023_x86_64_STANDARD")
                .instance_types(&group.instance_types)
                .capacity_type(if group.spot { "SPOT" } else { "ON_DEMAND" })
                .labels([("group", name)])
                .launch_template(|from| from.id(template.id()).version(func::tostring(template.latest_version())))
                .scaling_config(|scaling| scaling.min_size(group.min).desired_size(group.min).max_size(group.max))
                .update_config(|update| update.max_unavailable(1))
                .build()
                .create_before_destroy(true)
                .ignore_changes(|nodes| nodes.scaling_config().get(0).desired_size());
            let nodes = permissions.iter().fold(nodes, terrane::Resource::depends_on);
            scope.add("nodes", addons.iter().fold(nodes, terrane::Resource::depends_on))
        };
        self.settings.nodes.iter().map(add).collect()
    }
}

impl NodeGroup {
    fn launch_template(&self, scope: &Scope, name: &str) -> terrane::Resource<aws::LaunchTemplate> {
        aws::LaunchTemplate::builder()
            .name_prefix(format!("{}-", scope.name(name)))
            // With one hop, only the node itself and pods on its network reach the metadata service.
            .metadata_options(|metadata| {
                metadata.http_endpoint("enabled").http_tokens("required").http_put_response_hop_limit(1)
            })
            .block_device_mappings(|disk| {
                disk.device_name("/dev/xvda")
                    .ebs(|ebs| ebs.volume_type("gp3").volume_size(self.disk_gb).encrypted("true"))
            })
            .build()
    }
}
