//! Each provider is pinned to one account and region, so that wrong credentials fail before any change.

use terrane::{BlockKind, Review};

use super::values::is_set;

/// How one cloud's providers are pinned.
pub struct Pinning {
    pub providers: &'static [&'static str],
    /// What is pinned, for the error message, such as "AWS account or region".
    pub what: &'static str,
    /// The arguments that must be set, each with an example value in TOML.
    pub arguments: &'static [(&'static str, &'static str)],
}

pub fn check(review: &mut Review<'_>, clouds: &[Pinning]) {
    let site = review.site();
    for block in review.blocks().filter(|block| site.has_live_tree() && block.kind() == BlockKind::Provider) {
        let provider = block.type_name();
        let Some(cloud) = clouds.iter().find(|cloud| cloud.providers.contains(&provider)) else { continue };
        let missing = cloud.arguments.iter().filter(|(name, _)| !is_set(&block.get(name)));
        let lines: Vec<_> = missing.map(|(name, example)| format!("\n    {name} = {example}")).collect();
        if !lines.is_empty() {
            let (org, env, what) = (site.org(), site.env(), cloud.what);
            let message = format!(
                "the {what} is not pinned. Add this, with your own values, to `{org}/{env}/_env.toml` or \
                 `{org}/_org.toml`:\n    [terrane.providers.{provider}]{}",
                lines.concat()
            );
            review.deny(block, message);
        }
    }
}
