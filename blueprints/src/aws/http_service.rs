//! Containers that answer HTTPS requests.

use terrane::prelude::*;
use terrane_aws as aws;

use super::{
    Container, Domain, EcsClusterRef, Grantee, ManagedSecretRef, Network, Peer, RoleRef, SecurityGroupRef, TaskSize,
    domain::required,
    fargate::{CONTAINER, Fargate, fargate_block},
};
use crate::{Cidr, Exposure, TierDefaults};

fargate_block! {
    /// Containers on ECS Fargate behind a load balancer, at `https://<stack>.<domain>`.
    ///
    /// Terraform manages the task definition, and your deploy tool sets the running image. The deploy tool reads the
    /// outputs `<id>__task_definition_arn`, `<id>__cluster` and `<id>__service` (see `docs/blueprints.md`).
    ///
    /// # Enforced
    ///
    /// - The load balancer accepts only TLS 1.2 or later, drops invalid headers and logs to the network's bucket. In
    ///   production it has deletion protection and `prevent_destroy`.
    /// - Tasks have no public address and a read-only root file system. Only the load balancer can connect to them.
    ///   They can connect only to HTTPS, and to what `allow_from` opens.
    /// - The task role starts with no permissions. The execution role, which only ECS uses, pulls images and reads the
    ///   stack's secrets. The task definition holds only the secrets' ARNs.
    /// - Tasks scale to keep CPU at 60%, and a deploy that fails its health check is rolled back.
    ///
    /// # Testing
    ///
    /// Applied on an emulator, which runs no task. After a deploy from outside Terraform, the plan is empty. The
    /// scaling target and the web ACL are only checked with `terraform validate`.
    pub struct HttpService {
        /// The port that the container serves plain HTTP on. Default: 8080.
        #[builder(default = 8080)]
        pub port: u16,
        /// The health check path, which must return 200. Default: `/health`.
        #[builder(default = "/health".to_owned(), setter(into))]
        pub health_path: String,
        /// Who can reach it. Default: its own network.
        #[builder(default, setter(transform = |exposure: &Exposure| exposure.clone()))]
        pub exposure: Exposure,
        /// The domain of its host name. Default: the network's domain.
        #[builder(default, setter(transform = |domain: &Domain| Some(domain.clone())))]
        pub domain: Option<Domain>,
        /// The first part of its host name, before the domain. Default: the stack's name.
        #[builder(default, setter(strip_option, into))]
        pub subdomain: Option<String>,
        /// The ARN of a regional WAF web ACL.
        #[builder(default = Expr::new(Null), setter(transform = |arn: impl IntoExpr<String>| arn.into_expr()))]
        pub web_acl_arn: Expr<String>,
        /// The last part of its name. Default: `api`.
        #[builder(default = "api".to_owned(), setter(into))]
        pub name: String,
    }
}

/// An HTTP service in a stack. You can pass it to `grant_…` and `allow_from` methods.
#[derive(Clone, Debug)]
pub struct HttpServiceRef {
    url: Expr<String>,
    role: RoleRef,
    security_group: SecurityGroupRef,
}

impl Component for HttpService {
    type Handle = HttpServiceRef;

    fn add_to(self, scope: &Scope) -> HttpServiceRef {
        if self.port == 0 || !self.health_path.starts_with('/') {
            scope.fail("`port` must not be 0, and `health_path` must start with `/`");
        }
        let domain = self.domain.as_ref().unwrap_or(&self.network.domain);
        let host = domain.host(scope, self.subdomain.as_deref());
        let front = scope.scope("front");
        let (balancer, front_group) = self.add_load_balancer(&front);
        let (targets, listener) = self.add_listener(&front, &balancer, domain);
        let record = domain.alias(&host, "A", (balancer.dns_name(), balancer.zone_id()));
        front.add("record", record.depends_on(&listener));

        let port = self.port;
        let running = self.tasks(Some(port)).add(scope, |service| {
            service
                .load_balancer(|to| to.target_group_arn(targets.arn()).container_name(CONTAINER).container_port(port))
                .health_check_grace_period_seconds(60)
                .build()
                // ECS refuses a target group that no load balancer uses yet.
                .depends_on(&listener)
        });
        running.security_group.port(self.port).allow_from(scope, &front_group);
        let by_cpu = running.scaling_policy("cpu").target_tracking_scaling_policy_configuration(|track| {
            let track = track.target_value(60).scale_out_cooldown(60).scale_in_cooldown(300);
            track.predefined_metric_specification(|metric| {
                metric.predefined_metric_type("ECSServiceAverageCPUUtilization")
            })
        });
        scope.add("scale_by_cpu", by_cpu.build());
        HttpServiceRef {
            url: format_expr!("https://{host}"),
            role: running.role,
            security_group: running.security_group,
        }
    }
}

impl HttpService {
    fn add_load_balancer(&self, scope: &Scope) -> (aws::Lb, SecurityGroupRef) {
        let network = &self.network;
        let security_group = SecurityGroupRef::add(scope, network, &format!("{}-front", self.name));
        let allow = |id: &str, range: Expr<String>| {
            scope.add(id, security_group.port(443).ingress().description("HTTPS").cidr_ipv4(range).build());
        };
        match &self.exposure {
            Exposure::Network => allow("from_network", network.cidr.clone()),
            Exposure::Internet => allow("from_internet", Expr::new("0.0.0.0/0")),
            Exposure::AllowList(ranges) if ranges.is_empty() => scope.fail("the allow-list is empty; add a CIDR block"),
            Exposure::AllowList(ranges) => {
                let ranges: std::collections::BTreeSet<_> = ranges.iter().map(Cidr::to_string).collect();
                ranges
                    .iter()
                    .for_each(|range| allow(&format!("from_{}", range.replace(['.', '/'], "_")), range.into()));
            }
        }
        let is_internal = matches!(self.exposure, Exposure::Network);
        let is_protected = TierDefaults::of(scope.tier()).protected;
        let balancer = aws::Lb::builder()
            .name(scope.name(&self.name))
            .load_balancer_type("application")
            .internal(is_internal)
            .subnets(if is_internal { &network.private_subnets.ids } else { &network.public_subnets.ids })
            .security_groups([security_group.id()])
            .drop_invalid_header_fields(true)
            .enable_deletion_protection(is_protected)
            .access_logs(|logs| logs.enabled(true).bucket(&network.logs.name).prefix("load-balancers"));
        let balancer = scope.add("load_balancer", balancer.build().prevent_destroy(is_protected));
        if self.web_acl_arn.known().is_none_or(|arn| !arn.is_null()) {
            // The typed form would make every user compile all of WAF's rules.
            let association = Untyped::resource("aws_wafv2_web_acl_association", |association| {
                association.set("resource_arn", balancer.arn()).set("web_acl_arn", &self.web_acl_arn)
            });
            scope.add("web_acl", association);
        }
        (balancer, security_group)
    }

    fn add_listener(
        &self,
        scope: &Scope,
        balancer: &aws::Lb,
        domain: &Domain,
    ) -> (aws::LbTargetGroup, aws::LbListener) {
        // A listener's target group cannot be deleted, so its replacement comes first, under another name.
        let targets = aws::LbTargetGroup::builder()
            .name_prefix("tasks-")
            .vpc_id(&self.network.vpc_id)
            .target_type("ip")
            .protocol("HTTP")
            .port(self.port)
            .deregistration_delay("30")
            .health_check(|check| {
                let check = check.path(&self.health_path).matcher("200").interval(15).timeout(5);
                check.healthy_threshold(2).unhealthy_threshold(3)
            });
        let targets = scope.add("targets", targets.build().create_before_destroy(true));
        let listener = aws::LbListener::builder()
            .load_balancer_arn(balancer.arn())
            .port(443)
            .protocol("HTTPS")
            .ssl_policy("ELBSecurityPolicy-TLS13-1-2-Res-2021-06")
            .certificate_arn(&domain.certificate_arn)
            .default_action(|action| action.r#type("forward").target_group_arn(targets.arn()))
            .build();
        (targets, scope.add("https", required(listener, &domain.certificate_arn)))
    }
}

impl HttpServiceRef {
    /// Its `https://` URL.
    pub fn url(&self) -> Expr<String> {
        self.url.clone()
    }
}

impl Grantee for HttpServiceRef {
    fn role(&self) -> &RoleRef {
        &self.role
    }
}

impl Peer for HttpServiceRef {
    fn security_group(&self) -> &SecurityGroupRef {
        &self.security_group
    }
}
