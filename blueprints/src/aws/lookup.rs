//! Looks up the account, partition and region. These are data sources, not settings, so that they follow provider
//! aliases.

use terrane::prelude::*;
use terrane_aws as aws;

pub fn account(scope: &Scope) -> Expr<String> {
    scope.add("account", aws::data::CallerIdentity::builder().build()).account_id()
}

pub fn partition(scope: &Scope) -> Expr<String> {
    scope.add("partition", aws::data::Partition::builder().build()).partition()
}

pub fn region(scope: &Scope) -> Expr<String> {
    scope.add("region", aws::data::Region::builder().build()).region()
}
