//! Containers on Cloud Run.

use std::collections::BTreeMap;

use terrane::prelude::*;
use terrane_google as google;
use typed_builder::TypedBuilder;

use super::{Grantee, Network, ServiceAccount, ServiceAccountRef};
use crate::{Exposure, TierDefaults, debug::debug_with_getters, replicas, variables::check_variables};

/// A container on Cloud Run, with a service account of its own.
///
/// Your deploy tool sets the running image: `gcloud run deploy --image` causes no drift.
///
/// # Enforced
///
/// - It is served over TLS. Unless it is exposed to the internet, a caller must be in one of the project's networks and
///   have `grant_call`.
/// - Its service account starts with no role.
/// - In production it has deletion protection and `prevent_destroy`.
///
/// # Testing
///
/// Applied with a mock provider.
#[derive(Clone, Debug, TypedBuilder)]
#[builder(mutators(
    /// Sets an environment variable.
    pub fn env(&mut self, name: &str, value: impl IntoExpr<String>) {
        self.env.insert(name.to_owned(), value.into_expr());
    }
))]
#[non_exhaustive]
pub struct HttpService {
    /// The network that all its outbound traffic goes through.
    #[builder(setter(transform = |network: &Network| network.clone()))]
    pub network: Network,
    /// The image that a new service starts with. After that, your deploy tool sets the image.
    #[builder(setter(into))]
    pub image: Expr<String>,
    /// Environment variables. Set them with `env(name, value)`.
    #[builder(via_mutators)]
    pub env: BTreeMap<String, Expr<String>>,
    /// Who can reach it: its network, or the internet. Default: its network.
    #[builder(default, setter(transform = |exposure: &Exposure| exposure.clone()))]
    pub exposure: Exposure,
    /// The port that the container serves plain HTTP on. Default: 8080.
    #[builder(default = 8080)]
    pub port: u16,
    /// The minimum number of instances. Default: 1, or 0 in development.
    #[builder(default, setter(into))]
    pub replicas: Option<u32>,
    /// The maximum number of instances. Default: four times `replicas`, and at least 4.
    #[builder(default, setter(into))]
    pub max_replicas: Option<u32>,
    /// The last part of its name. Default: `api`.
    #[builder(default = "api".to_owned(), setter(into))]
    pub name: String,
}

/// A Cloud Run service in a stack. You can pass it to `grant_…` methods.
#[derive(Clone)]
pub struct HttpServiceRef {
    scope: Scope,
    service: google::CloudRunV2Service,
    account: ServiceAccountRef,
}

debug_with_getters!(HttpServiceRef: url, service_account);

impl Component for HttpService {
    type Handle = HttpServiceRef;

    fn add_to(self, scope: &Scope) -> HttpServiceRef {
        check_variables(scope, &self.env, "keep it in Secret Manager, and let the service read it");
        let (network, tier) = (&self.network, TierDefaults::of(scope.tier()));
        let (min, max) = replicas::bounds(scope, self.replicas, self.max_replicas, true);
        if matches!(self.exposure, Exposure::AllowList(_)) {
            scope.fail("Cloud Run has no allow-list; set `exposure` to \"network\" or \"internet\"");
        }
        let is_public = matches!(self.exposure, Exposure::Internet);
        let account = scope.add("identity", ServiceAccount::builder().name(&self.name).build());
        let service = google::CloudRunV2Service::builder()
            .name(scope.name(&self.name))
            .location(&network.region)
            .deletion_protection(tier.protected)
            .ingress(if is_public { "INGRESS_TRAFFIC_ALL" } else { "INGRESS_TRAFFIC_INTERNAL_ONLY" })
            .invoker_iam_disabled(is_public)
            .scaling(|scaling| scaling.min_instance_count(min))
            .template(|revision| {
                revision
                    .service_account(account.email())
                    .scaling(|scaling| scaling.max_instance_count(max))
                    .vpc_access(|access| {
                        // Another service has a public address, and treats a call as internal only if it comes through
                        // the network.
                        let access = access.egress("ALL_TRAFFIC");
                        access.network_interfaces(|link| link.network(&network.id).subnetwork(&network.subnet_id))
                    })
                    .containers(|container| {
                        let container = container.image(&self.image).ports(|port| port.container_port(self.port));
                        container.env_each(&self.env, |variable, (name, value)| variable.name(name).value(value))
                    })
            })
            .build()
            .prevent_destroy(tier.protected)
            // A deploy sets the image, and records the name and version of the deploy tool.
            .ignore_changes(|service| service.template().get(0).containers().get(0).image())
            .ignore_changes(|service| service.client())
            .ignore_changes(|service| service.client_version());
        HttpServiceRef { scope: scope.clone(), service: scope.add("service", service), account }
    }
}

impl HttpServiceRef {
    /// Its `https://` URL.
    pub fn url(&self) -> Expr<String> {
        self.service.uri()
    }

    /// Lets `grantee` call it.
    #[track_caller]
    pub fn grant_call(&self, grantee: &impl Grantee) {
        let (caller, service) = (grantee.service_account(), &self.service);
        let grant = google::CloudRunV2ServiceIamMember::builder().name(service.name()).location(service.location());
        self.scope.add(&caller.grant_id("call"), grant.role("roles/run.invoker").member(caller.member()).build());
    }
}

impl Grantee for HttpServiceRef {
    fn service_account(&self) -> &ServiceAccountRef {
        &self.account
    }
}
