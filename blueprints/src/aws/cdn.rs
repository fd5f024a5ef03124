//! CloudFront in front of a bucket.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{
    Bucket, BucketRef, Domain, Grantee, LogBucketRef, bucket::DELETE, cross_account, domain, hardened::Encryption,
    policy::allow,
};
use crate::{TierDefaults, debug::debug_with_getters, unique_name};

/// CloudFront accepts certificates only from this region, and its log deliveries are set up there.
const CLOUDFRONT_REGION: &str = "us-east-1";
/// The ids of the policies that AWS manages as `CachingOptimized` and `SecurityHeadersPolicy`.
const CACHING_OPTIMIZED: &str = "658327ea-f89d-4fab-a63d-7e88639e58f6";
const SECURITY_HEADERS: &str = "67f7725c-6f97-4210-82d7-5512b31e9d03";

/// A CloudFront distribution with its own bucket, certificate and DNS name. The distribution serves everything in the
/// bucket to the public.
///
/// # Enforced
///
/// - The bucket is a private [`Bucket`], encrypted with S3 managed keys (SSE-S3). Only this distribution may read it.
/// - Viewers use TLS 1.2 or later, and get HSTS and the other usual security headers.
/// - Requests are logged to CloudWatch in `us-east-1`.
///
/// # Testing
///
/// Applied on an emulator, which serves nothing.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Cdn {
    /// The domain of its host name.
    #[builder(setter(transform = |domain: &Domain| domain.clone()))]
    pub domain: Domain,
    /// The first part of its host name, before the domain. Default: the stack's name.
    #[builder(default, setter(strip_option, into))]
    pub subdomain: Option<String>,
    /// The last part of its name and of its bucket's name. Default: `cdn`.
    #[builder(default = "cdn".to_owned(), setter(into))]
    pub name: String,
    /// The bucket for the origin bucket's access logs. By default, those requests are not logged.
    #[builder(default, setter(transform = |logs: &LogBucketRef| Some(logs.clone())))]
    pub access_logs: Option<LogBucketRef>,
    /// The ARN of a WAF web ACL with the scope `CLOUDFRONT`.
    #[builder(default = Expr::new(Null), setter(transform = |arn: impl IntoExpr<String>| arn.into_expr()))]
    pub web_acl_arn: Expr<String>,
}

/// A distribution in a stack.
#[derive(Clone)]
pub struct CdnRef {
    scope: Scope,
    url: Expr<String>,
    distribution: aws::CloudfrontDistribution,
    bucket: BucketRef,
}

debug_with_getters!(CdnRef: url, distribution_id, bucket);

impl Component for Cdn {
    type Handle = CdnRef;

    fn add_to(self, scope: &Scope) -> CdnRef {
        let (name, host) = (scope.name(&self.name), self.domain.host(scope, self.subdomain.as_deref()));
        let files = scope.scope("files");
        let mut bucket = Bucket::builder().build();
        bucket.access_logs = self.access_logs;
        let origin = bucket.harden(&files, unique_name(&files, &self.name), Encryption::S3);
        let access = aws::CloudfrontOriginAccessControl::builder()
            .name(&name)
            .origin_access_control_origin_type("s3")
            .signing_behavior("always")
            .signing_protocol("sigv4");
        let access = scope.add("access", access.build());
        let certificate = domain::certificate(scope, host.clone(), &self.domain.zone_id, Some(CLOUDFRONT_REGION));

        let distribution = aws::CloudfrontDistribution::builder()
            .enabled(true)
            .comment(&name)
            .aliases([&host])
            .default_root_object("index.html")
            .http_version("http2and3")
            .is_ipv6_enabled(true)
            .web_acl_id(self.web_acl_arn)
            .origin(|from| {
                let from = from.origin_id("files").domain_name(origin.bucket.bucket_regional_domain_name());
                from.origin_access_control_id(access.id())
            })
            .default_cache_behavior(|behavior| {
                behavior
                    .target_origin_id("files")
                    .allowed_methods(["GET", "HEAD"])
                    .cached_methods(["GET", "HEAD"])
                    .viewer_protocol_policy("redirect-to-https")
                    .compress(true)
                    .cache_policy_id(CACHING_OPTIMIZED)
                    .response_headers_policy_id(SECURITY_HEADERS)
            })
            .restrictions(|restrictions| restrictions.geo_restriction(|geo| geo.restriction_type("none")))
            .viewer_certificate(|tls| {
                tls.acm_certificate_arn(certificate)
                    .ssl_support_method("sni-only")
                    .minimum_protocol_version("TLSv1.2_2021")
            });
        let distribution = scope.add("distribution", distribution.build());
        let read = json_expr!({
            "Sid": "ReadByCloudFront",
            "Effect": "Allow",
            "Principal": { "Service": "cloudfront.amazonaws.com" },
            "Action": "s3:GetObject",
            "Resource": format_expr!("{}/*", origin.bucket.arn()),
            "Condition": { "StringEquals": { "aws:SourceArn": distribution.arn() } },
        });
        origin.add_policy(&files, vec![read]);
        for (id, kind) in [("ipv4_record", "A"), ("ipv6_record", "AAAA")] {
            scope.add(id, self.domain.alias(&host, kind, (distribution.domain_name(), distribution.hosted_zone_id())));
        }
        add_logs(&scope.scope("logs"), &name, &distribution);
        let bucket = BucketRef::of(&files, &origin.bucket, None);
        CdnRef { scope: scope.clone(), url: format_expr!("https://{host}"), distribution, bucket }
    }
}

impl CdnRef {
    /// Its `https://` URL.
    pub fn url(&self) -> Expr<String> {
        self.url.clone()
    }

    /// Its id, for invalidations.
    pub fn distribution_id(&self) -> Expr<String> {
        self.distribution.id()
    }

    /// Its bucket.
    pub fn bucket(&self) -> &BucketRef {
        &self.bucket
    }

    /// Lets `grantee` run `aws s3 sync --delete` on the bucket, and invalidate the pages, which are cached for a day.
    #[track_caller]
    pub fn grant_publish(&self, grantee: &impl Grantee) {
        self.bucket.grant_read(grantee);
        self.bucket.grant_write(grantee);
        let invalidate =
            allow(["cloudfront:CreateInvalidation", "cloudfront:GetInvalidation"], [self.distribution.arn()]);
        grantee.role().grant(&self.scope, "publish", [self.bucket.on_objects(&[DELETE]), invalidate]);
        cross_account::refuse(&self.scope, grantee.role(), self.distribution.arn(), "publishing to a CDN");
    }
}

fn add_logs(scope: &Scope, name: &str, distribution: &aws::CloudfrontDistribution) {
    let group =
        aws::CloudwatchLogGroup::builder().name(format!("/aws/vendedlogs/cloudfront/{name}")).region(CLOUDFRONT_REGION);
    let group = scope.add("group", group.retention_in_days(TierDefaults::of(scope.tier()).log_days).build());
    let source =
        aws::CloudwatchLogDeliverySource::builder().name(name).region(CLOUDFRONT_REGION).log_type("ACCESS_LOGS");
    let source = scope.add("source", source.resource_arn(distribution.arn()).build());
    let destination = aws::CloudwatchLogDeliveryDestination::builder()
        .name(name)
        .region(CLOUDFRONT_REGION)
        .output_format("json")
        .delivery_destination_configuration(|to| to.destination_resource_arn(group.arn()));
    let destination = scope.add("destination", destination.build());
    let delivery = aws::CloudwatchLogDelivery::builder().region(CLOUDFRONT_REGION).delivery_source_name(source.name());
    scope.add("delivery", delivery.delivery_destination_arn(destination.arn()).build());
}
