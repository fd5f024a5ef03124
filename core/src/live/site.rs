//! Where a stack runs.

use std::sync::Arc;

use terrane_common::StackPath;

use super::Config;
use crate::Tier;

/// Where a stack runs and who owns it. A [`Stack`](crate::Stack) and each [`Scope`](crate::Scope) have these methods.
#[derive(Clone)]
pub struct Site {
    pub(crate) path: StackPath,
    pub(crate) config: Arc<Config>,
    pub(crate) has_live_tree: bool,
}

impl Site {
    /// `org/env/stack`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The organisation.
    pub fn org(&self) -> &str {
        self.path.org()
    }

    /// The environment.
    pub fn env(&self) -> &str {
        self.path.env()
    }

    /// The stack's own name, which it has in every environment.
    pub fn service(&self) -> &str {
        self.path.name()
    }

    /// `terrane.tier`, or production if no layer states one.
    pub fn tier(&self) -> Tier {
        self.config.tier
    }

    /// `terrane.team`.
    pub fn team(&self) -> Option<&str> {
        self.config.team.as_deref()
    }

    /// False only in a [preview](crate::testing::preview) that reads no live tree, where nothing can be expected to
    /// give a provider its settings.
    pub fn has_live_tree(&self) -> bool {
        self.has_live_tree
    }

    /// What the live tree gives one argument of a provider, such as `("aws", "region")`.
    pub fn provider_setting(&self, provider: &str, argument: &str) -> Option<&serde_json::Value> {
        self.config.providers.get(provider)?.arguments.get(argument)
    }

    /// The naming convention that [`App::naming`](crate::App::naming) replaces: `<env>-<service>-<kind>`.
    pub fn default_name(&self, kind: &str) -> String {
        [self.env(), self.service(), kind].join("-")
    }

    /// The tags that [`App::tagging`](crate::App::tagging) replaces: name, provisioner, team, app, env and org.
    pub fn default_tags(&self) -> Vec<(String, String)> {
        let name = [self.env(), self.service()].join("-");
        let tags = [
            ("name", &*name),
            ("provisioner", "terraform"),
            ("app", self.service()),
            ("env", self.env()),
            ("org", self.org()),
        ];
        let team = self.team().map(|team| ("team", team));
        tags.into_iter().chain(team).map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }
}
