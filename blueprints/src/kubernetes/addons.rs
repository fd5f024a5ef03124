//! A cluster's add-ons, the second of its two stacks.

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::{Resource, prelude::*};
use terrane_helm as helm;
use terrane_kubernetes as k8s;

use super::{Cluster, load_balancer_policy};
use crate::aws::{key, lookup, policy::allow, secret};

const SYSTEM: &str = "kube-system";

/// The standard add-ons of a cluster, as Helm releases with pinned versions. The computer that runs the apply needs the
/// AWS CLI.
///
/// | Setting | Charts |
/// |---|---|
/// | `enable_networking` | `aws-load-balancer-controller` 1.13.4 |
/// | `enable_storage` | `aws-ebs-csi-driver` 2.47.0, with an encrypted default storage class |
/// | `enable_monitoring` | `metrics-server` 3.13.0, and `kube-prometheus-stack` 77.12.0 without Grafana |
/// | `enable_secrets` | `external-secrets` 0.20.4 |
/// | `enable_autoscaling` | `cluster-autoscaler` 9.50.1, with the image for the cluster's version |
///
/// # Outputs
///
/// None.
///
/// # Enforced
///
/// - The providers are configured from the `Cluster` that `ClusterBase` exports, and fetch a token each time they run.
/// - Each controller has an IAM role of its own, through Pod Identity.
/// - A failed install or upgrade is rolled back.
///
/// # Testing
///
/// Applied to a real Kubernetes API with local stand-ins for the charts, and the roles on an emulator. The published
/// charts were not installed, and the Pod Identity associations are only checked with `terraform validate`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ClusterAddons {
    /// The stack that exports the cluster.
    pub cluster_from: String,
    /// Creates load balancers for ingresses and services.
    pub enable_networking: bool,
    /// Creates EBS volumes for persistent volume claims.
    pub enable_storage: bool,
    /// Collects metrics.
    pub enable_monitoring: bool,
    /// Copies secrets from Secrets Manager into the cluster.
    pub enable_secrets: bool,
    /// Adds and removes nodes.
    pub enable_autoscaling: bool,
    /// The names of the secrets that any namespace may copy. `*` matches any text. Default: `<cluster's name>/*`. A
    /// service's own secret matches that only if you rename it in `[terrane.names]`.
    pub readable_secrets: Vec<String>,
    /// Overrides for individual charts.
    pub charts: Charts,
}

/// Overrides for each chart.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Charts {
    /// `aws-load-balancer-controller`.
    pub load_balancers: Chart,
    /// `aws-ebs-csi-driver`.
    pub volumes: Chart,
    /// `metrics-server`.
    pub metrics: Chart,
    /// `kube-prometheus-stack`.
    pub prometheus: Chart,
    /// `external-secrets`.
    pub secrets: Chart,
    /// `cluster-autoscaler`.
    pub autoscaler: Chart,
}

/// Overrides for one chart.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Chart {
    /// An exact version instead of the pinned one.
    pub version: Option<String>,
    /// A mirror instead of the chart's own repository.
    pub repository: Option<String>,
    /// The path of a local chart to use instead of the published one, relative to the project's root.
    pub path: Option<String>,
    /// Helm values that override the blueprint's. They are written to the generated JSON, so do not put secrets here.
    pub values: serde_json::Map<String, serde_json::Value>,
}

/// A published chart. Its name is also that of its release and its service account.
struct Pin {
    name: &'static str,
    version: &'static str,
    repository: &'static str,
    namespace: &'static str,
}

const fn pin(name: &'static str, version: &'static str, repository: &'static str, namespace: &'static str) -> Pin {
    Pin { name, version, repository, namespace }
}

const LOAD_BALANCERS: Pin = pin("aws-load-balancer-controller", "1.13.4", "https://aws.github.io/eks-charts", SYSTEM);
const VOLUMES: Pin =
    pin("aws-ebs-csi-driver", "2.47.0", "https://kubernetes-sigs.github.io/aws-ebs-csi-driver", SYSTEM);
const METRICS: Pin = pin("metrics-server", "3.13.0", "https://kubernetes-sigs.github.io/metrics-server", SYSTEM);
const PROMETHEUS: Pin =
    pin("kube-prometheus-stack", "77.12.0", "https://prometheus-community.github.io/helm-charts", "monitoring");
const SECRETS: Pin = pin("external-secrets", "0.20.4", "https://charts.external-secrets.io", "external-secrets");
const AUTOSCALER: Pin = pin("cluster-autoscaler", "9.50.1", "https://kubernetes.github.io/autoscaler", SYSTEM);

impl Default for ClusterAddons {
    fn default() -> Self {
        Self {
            cluster_from: "cluster".to_owned(),
            enable_networking: true,
            enable_storage: true,
            enable_monitoring: true,
            enable_secrets: true,
            enable_autoscaling: true,
            readable_secrets: Vec::new(),
            charts: Charts::default(),
        }
    }
}

impl Blueprint for ClusterAddons {
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    fn build(&self, stack: &Stack) -> Result<()> {
        let cluster: Cluster = stack.import(&self.cluster_from)?;
        cluster.connect(stack);
        cluster.connect_helm(stack);
        let mut installer = Installer { cluster, first: None };
        if self.enable_networking {
            installer.first = Some(installer.networking(&stack.scope("load_balancers"), &self.charts.load_balancers));
        }
        if self.enable_storage {
            installer.storage(&stack.scope("volumes"), &self.charts.volumes);
        }
        if self.enable_monitoring {
            let metrics = stack.scope("metrics");
            metrics.add("release", installer.release(&metrics, &METRICS, &self.charts.metrics, json_expr!({})));
            installer.prometheus(&stack.scope("prometheus"), &self.charts.prometheus);
        }
        if self.enable_secrets {
            installer.secrets(&stack.scope("secrets"), &self.charts.secrets, &self.readable_secrets);
        }
        if self.enable_autoscaling {
            installer.autoscaling(&stack.scope("autoscaler"), &self.charts.autoscaler);
        }
        Ok(())
    }
}

struct Installer {
    cluster: Cluster,
    /// The load balancer controller. While it starts, its webhook refuses every new service.
    first: Option<helm::Release>,
}

impl Installer {
    fn networking(&self, scope: &Scope, chart: &Chart) -> helm::Release {
        let cluster = &self.cluster;
        let values = json_expr!({
            "clusterName": cluster.name,
            "region": cluster.region,
            "vpcId": cluster.vpc_id,
            "enableShield": false,
            "enableWaf": false,
            "serviceAccount": { "name": LOAD_BALANCERS.name },
        });
        let statements = Expr::new(load_balancer_policy::statements(scope, cluster));
        self.controller(scope, "load-balancers", &LOAD_BALANCERS, chart, values, statements)
    }

    fn storage(&self, scope: &Scope, chart: &Chart) {
        let role = self.cluster.pod_role(scope, "volumes", VOLUMES.namespace, VOLUMES.name);
        let permissions = role.attach_aws_policy("ebs", "service-role/AmazonEBSCSIDriverPolicy");
        let values =
            json_expr!({ "controller": { "region": self.cluster.region, "serviceAccount": { "name": VOLUMES.name } } });
        let release = self.release(scope, &VOLUMES, chart, values).depends_on(&permissions);
        scope.add("release", release.depends_on(&identity(scope)));
        let class = k8s::StorageClassV1::builder()
            .metadata(|m| m.name("gp3").annotations([("storageclass.kubernetes.io/is-default-class", "true")]))
            .storage_provisioner("ebs.csi.aws.com")
            .parameters([("type", "gp3"), ("encrypted", "true")])
            .volume_binding_mode("WaitForFirstConsumer")
            .allow_volume_expansion(true)
            .reclaim_policy(if crate::TierDefaults::of(scope.tier()).protected { "Retain" } else { "Delete" });
        scope.add("class", class.build());
    }

    fn prometheus(&self, scope: &Scope, chart: &Chart) {
        // This Grafana has a well-known password, and EKS does not expose these three control plane components.
        let off = json_expr!({ "enabled": false });
        let values =
            json_expr!({ "grafana": off, "kubeControllerManager": off, "kubeEtcd": off, "kubeScheduler": off });
        scope.add("release", self.release(scope, &PROMETHEUS, chart, values));
    }

    fn secrets(&self, scope: &Scope, chart: &Chart, readable: &[String]) {
        let Cluster { name, region, key, .. } = &self.cluster;
        let prefix =
            format_expr!("arn:{}:secretsmanager:{region}:{}:secret", lookup::partition(scope), lookup::account(scope));
        // An ARN ends in a hyphen and six random characters.
        let mut arns: Vec<_> = readable.iter().map(|pattern| format_expr!("{prefix}:{pattern}-??????")).collect();
        if arns.is_empty() {
            arns.push(format_expr!("{prefix}:{name}/*"));
        }
        let statements = secret::read(arns, &key::arns(Some(key)));
        let values = json_expr!({ "serviceAccount": { "name": SECRETS.name } });
        self.controller(scope, "secrets", &SECRETS, chart, values, statements);
    }

    fn autoscaling(&self, scope: &Scope, chart: &Chart) {
        let Cluster { name, region, version, .. } = &self.cluster;
        let read = [
            "autoscaling:Describe*",
            "ec2:DescribeImages",
            "ec2:DescribeInstanceTypes",
            "ec2:DescribeLaunchTemplateVersions",
            "ec2:GetInstanceTypesFromInstanceRequirements",
            "eks:DescribeNodegroup",
        ];
        let resize = json_expr!({
            "Effect": "Allow",
            "Action": ["autoscaling:SetDesiredCapacity", "autoscaling:TerminateInstanceInAutoScalingGroup"],
            "Resource": "*",
            "Condition": { "StringEquals": { "aws:ResourceTag/eks:cluster-name": name } },
        });
        let values = json_expr!({
            "autoDiscovery": { "clusterName": name },
            "awsRegion": region,
            "image": { "tag": format_expr!("v{version}.0") },
            "rbac": { "serviceAccount": { "name": AUTOSCALER.name } },
        });
        self.controller(scope, "autoscaler", &AUTOSCALER, chart, values, Expr::new([allow(read, ["*"]), resize]));
    }

    /// A release whose pods get a role with `statements`.
    fn controller(
        &self,
        scope: &Scope,
        role: &str,
        pin: &Pin,
        chart: &Chart,
        values: Json,
        statements: Expr<Any>,
    ) -> helm::Release {
        let permissions =
            self.cluster.pod_role(scope, role, pin.namespace, pin.name).add_policy("controller", statements);
        scope.add(
            "release",
            self.release(scope, pin, chart, values).depends_on(&permissions).depends_on(&identity(scope)),
        )
    }

    fn release(&self, scope: &Scope, pin: &Pin, chart: &Chart, values: Json) -> Resource<helm::Release> {
        let version = chart.version.as_deref().unwrap_or(pin.version);
        let numbers: Vec<_> =
            version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default().split('.').collect();
        if numbers.len() != 3 || numbers.iter().any(|number| number.parse::<u32>().is_err()) {
            scope.fail(format!("`{version}` is not an exact version of `{}`, such as \"{}\"", pin.name, pin.version));
        }
        // JSON is YAML, and its quoting keeps any text as text.
        let values = [values.encode(), Json::new(serde_json::Value::Object(chart.values.clone())).encode()];
        let release = helm::Release::builder()
            .name(pin.name)
            .namespace(pin.namespace)
            .create_namespace(pin.namespace != SYSTEM)
            .values(values)
            .atomic(true)
            .cleanup_on_fail(true)
            .max_history(10)
            .timeout(600);
        let release = match &chart.path {
            Some(path) => {
                let files = scope.add("chart", Asset::path(path));
                // The provider sees no change in a local chart's templates.
                release.chart(files.path()).description(format!("Local chart {}", files.hash()))
            }
            None => release
                .chart(pin.name)
                .version(version)
                .repository(chart.repository.as_deref().unwrap_or(pin.repository)),
        };
        self.first.iter().fold(release.build(), Resource::depends_on)
    }
}

/// Pods get credentials only if this exists when they start.
fn identity(scope: &Scope) -> terrane_aws::EksPodIdentityAssociation {
    scope.find("identity")
}
