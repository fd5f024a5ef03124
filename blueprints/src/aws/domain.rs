//! DNS names and their certificates.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

/// A certificate for every name directly under a domain, validated through a Route 53 zone that already exists.
///
/// # Enforced
///
/// AWS holds the private key and renews the certificate. A replacement is issued before the old one is deleted.
///
/// # Testing
///
/// Applied on an emulator, which checks no DNS record.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct WildcardDomain {
    /// The domain, such as `dev.example.com`.
    #[builder(setter(into))]
    pub domain: String,
    /// The public zone that holds it, such as `example.com`. Default: the domain itself.
    #[builder(default, setter(strip_option, into))]
    pub dns_zone: Option<String>,
}

/// A domain for the host names of services, in this stack or another.
#[derive(Clone, Debug, Contract)]
pub struct Domain {
    /// The domain itself.
    pub name: Expr<String>,
    /// The id of its Route 53 zone.
    pub zone_id: Expr<String>,
    /// The ARN of the wildcard certificate. It works only in the region where it was created.
    pub certificate_arn: Expr<String>,
}

impl Component for WildcardDomain {
    type Handle = Domain;

    fn add_to(self, scope: &Scope) -> Domain {
        let (domain, zone) = (&self.domain, self.dns_zone.as_ref().unwrap_or(&self.domain));
        if !domain.contains('.') || !domain.split('.').all(crate::names::is_label) {
            scope.fail(format!("`{domain}` is not a domain in lower case, such as `dev.example.com`"));
        } else if !format!(".{domain}").ends_with(&format!(".{zone}")) {
            scope.fail(format!("`{domain}` is not within the zone `{zone}`"));
        }
        let zone_id =
            scope.add("zone", aws::data::Route53Zone::builder().name(zone).private_zone(false).build()).zone_id();
        let certificate_arn = certificate(scope, Expr::new(format!("*.{domain}")), &zone_id, None);
        Domain { name: Expr::new(domain), zone_id, certificate_arn }
    }
}

impl Domain {
    /// `<label>.<domain>`. The default label is the stack's name.
    pub(super) fn host(&self, scope: &Scope, label: Option<&str>) -> Expr<String> {
        let label = label.unwrap_or(scope.service());
        if !crate::names::is_label(label) {
            scope.fail(format!(
                "`{label}` is not a valid subdomain; set `subdomain` to lower-case letters, digits and `-`"
            ));
        }
        if self.name.is_null().known().is_some_and(|is_null| is_null == true) {
            scope.fail(NO_DOMAIN);
            return Expr::new(label);
        }
        format_expr!("{label}.{}", self.name)
    }

    /// A record that points `host` at an AWS endpoint.
    pub(super) fn alias(
        &self,
        host: &Expr<String>,
        kind: &str,
        (target, zone): (Expr<String>, Expr<String>),
    ) -> terrane::Resource<aws::Route53Record> {
        let record = aws::Route53Record::builder().zone_id(&self.zone_id).name(host).r#type(kind);
        record.alias(|alias| alias.name(target).zone_id(zone).evaluate_target_health(false)).build()
    }
}

const NO_DOMAIN: &str = "TLS needs a domain: set `domain` for the network, or give this block one";

/// Stops the plan at `resource` if `part` of a domain is null, as it is when another stack's network has no domain.
pub(super) fn required<T: terrane::ResourceType>(
    resource: terrane::Resource<T>,
    part: &Expr<String>,
) -> terrane::Resource<T> {
    if part.known().is_some() { resource } else { resource.precondition(!part.is_null(), NO_DOMAIN) }
}

/// The ARN of a certificate for `host`, known once it is issued.
pub(super) fn certificate(
    scope: &Scope,
    host: Expr<String>,
    zone: &Expr<String>,
    region: Option<&str>,
) -> Expr<String> {
    let request = aws::AcmCertificate::builder().domain_name(host).validation_method("DNS").region(region);
    let request = scope.add("certificate", required(request.build().create_before_destroy(true), zone));
    let validation = func::tolist(request.domain_validation_options()).get(0);
    // Every certificate of one account for one name is validated by the same record.
    let record = aws::Route53Record::builder()
        .zone_id(zone)
        .name(validation.resource_record_name())
        .r#type(validation.resource_record_type())
        .records([validation.resource_record_value()])
        .ttl(300)
        .allow_overwrite(true);
    let record = scope.add("validation_record", record.build());
    let issued = aws::AcmCertificateValidation::builder().certificate_arn(request.arn()).region(region);
    scope.add("issued", issued.validation_record_fqdns([record.fqdn()]).build()).certificate_arn()
}
