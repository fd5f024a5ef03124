use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;
use terrane_blueprints::{aws::*, kubernetes::*};

use crate::house;

/// Lists the products. It runs on Kubernetes, where a deploy tool adds its pods.
#[derive(Deserialize, JsonSchema)]
pub struct Catalog {
    /// Whether it has a cache.
    enable_cache: bool,
}

impl Blueprint for Catalog {
    fn build(&self, stack: &Stack) -> Result<()> {
        let network: Network = stack.import("cluster")?;
        let cluster = stack.import::<Cluster>("cluster")?.connect(stack);

        let products = stack.add("products", DocumentDb::builder().network(&network).build());
        let photos = stack.add("photos", house::bucket(&network, Bucket::builder().name("photos").build()));
        let cache = self.enable_cache.then(|| stack.add("cache", Redis::builder().network(&network).build()));

        let mut pods = Workload::builder()
            .cluster(&cluster)
            .env("PRODUCTS_URL", products.url())
            .env("PRODUCTS_SECRET", products.credentials().arn())
            .env("PHOTOS", photos.name());
        if let Some(cache) = &cache {
            pods = pods.env("CACHE_URL", cache.url());
        }
        let pods = stack.add("workload", pods.build());
        products.allow_from(&pods);
        products.credentials().grant_read(&pods);
        photos.grant_read(&pods);
        if let Some(cache) = &cache {
            cache.allow_from(&pods);
            cache.grant_login(&pods);
        }
        Ok(())
    }
}
