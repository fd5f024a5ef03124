//! One company's blueprints. `live/` says where each runs, and `README.md` walks through both.

mod bastion;
mod catalog;
mod hello;
mod house;
mod orders;
mod reports;
mod website;

use terrane::prelude::*;
use terrane_blueprints::{aws, google, kubernetes};

/// The company's whole project.
pub fn app() -> App {
    App::new()
        .live("examples/live")
        // Whole stacks from the library.
        .blueprint::<aws::StateStack>("state")
        .blueprint::<aws::NetworkStack>("network")
        .blueprint::<aws::Inbox>("uploads")
        .blueprint::<kubernetes::ClusterBase>("cluster")
        .blueprint::<kubernetes::ClusterAddons>("addons")
        .blueprint::<google::NetworkStack>("google-network")
        // The company's own, made of the library's blocks.
        .blueprint::<hello::Hello>("hello")
        .blueprint::<orders::Orders>("orders")
        .blueprint::<catalog::Catalog>("catalog")
        .blueprint::<website::Website>("website")
        .blueprint::<reports::Reports>("reports")
        .blueprint::<bastion::Bastion>("bastion")
        // One stack has a resource that the others do not.
        .extend("production/eu/orders", orders::add_audit_table)
}

/// Compiles the code in the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/blocks.md")]
    struct Blocks;
    #[doc = include_str!("../../docs/blueprints.md")]
    struct Blueprints;
    #[doc = include_str!("../../docs/contracts.md")]
    struct Contracts;
    #[doc = include_str!("../../docs/existing-terraform.md")]
    struct ExistingTerraform;
    #[doc = include_str!("../../docs/expressions.md")]
    struct Expressions;
    #[doc = include_str!("../../docs/hcl-to-rust.md")]
    struct HclToRust;
    #[doc = include_str!("../../docs/live-tree.md")]
    struct LiveTree;
    #[doc = include_str!("../../docs/migrating.md")]
    struct Migrating;
    #[doc = include_str!("../../docs/policies.md")]
    struct Policies;
    #[doc = include_str!("../../docs/provider-rules.md")]
    struct ProviderRules;
    #[doc = include_str!("../../docs/providers.md")]
    struct Providers;
    #[doc = include_str!("../../docs/secrets.md")]
    struct Secrets;
    #[doc = include_str!("../../docs/synth.md")]
    struct Synth;
    #[doc = include_str!("../../docs/tutorial.md")]
    struct Tutorial;
}
