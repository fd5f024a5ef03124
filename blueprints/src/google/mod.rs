//! Building blocks and whole stacks for Google Cloud. `use terrane_blueprints::google::*` imports everything that a
//! service needs.
//!
//! Enable the Google Cloud API of each building block that you use in your project.

mod bucket;
mod gke;
mod http_service;
mod network;
mod postgres;
pub(crate) mod protection;
mod queue;
mod service_account;
mod state;

pub use bucket::{Bucket, BucketRef};
pub use gke::{Gke, GkeRef};
pub use http_service::{HttpService, HttpServiceRef};
pub use network::{Network, NetworkStack, Vpc};
pub use postgres::{Postgres, PostgresRef};
pub use queue::{Queue, QueueRef};
pub use service_account::{Grantee, ServiceAccount, ServiceAccountRef};
pub use state::StateStack;
use terrane::Scope;

pub use crate::{Cidr, Exposure, PostgresSettings, PostgresVersion, Sharing, Size};

/// The region from the live tree. The provider's data source for the region would put an access token in state.
fn region(scope: &Scope) -> String {
    let region = scope.provider_setting("google", "region").and_then(|region| region.as_str());
    if region.is_none() && scope.has_live_tree() {
        scope.fail("this block needs `region` in `[terrane.providers.google]`");
    }
    region.unwrap_or("no-region").to_owned()
}
