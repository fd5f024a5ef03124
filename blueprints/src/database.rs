//! PostgreSQL settings, for any cloud.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use terrane::Scope;

use crate::Size;

/// Parameters through which TLS could be turned off or weakened.
const TLS_PARAMETERS: [&str; 4] = ["rds.force_ssl", "ssl", "ssl_max_protocol_version", "ssl_min_protocol_version"];

/// The settings of a PostgreSQL server. They work for both RDS and Cloud SQL.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct PostgresSettings {
    /// The major version, as a string. The cloud applies minor upgrades in the maintenance window.
    pub version: PostgresVersion,
    /// The size of the machine.
    pub size: Size,
    /// The minimum storage, in gigabytes. Storage grows automatically, up to five times this. It cannot shrink, so
    /// never lower this value.
    pub storage_gb: u32,
    /// Server parameters. They override the defaults, which log connections, schema changes and slow statements. TLS
    /// parameters are not allowed.
    pub parameters: BTreeMap<String, String>,
}

/// A major version of PostgreSQL, such as `"17"`.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct PostgresVersion(String);

impl Default for PostgresSettings {
    fn default() -> Self {
        Self { version: "17".into(), size: Size::Small, storage_gb: 20, parameters: BTreeMap::new() }
    }
}

impl PostgresSettings {
    /// Reports what is wrong with the settings, and returns every parameter to set.
    pub(crate) fn checked_parameters(&self, scope: &Scope) -> BTreeMap<&str, &str> {
        if let Err(problem) = PostgresVersion::try_from(self.version.0.clone()) {
            scope.fail(problem);
        }
        if !(20..=13_000).contains(&self.storage_gb) {
            scope.fail(format!("`storage_gb` is {}, but must be from 20 to 13000", self.storage_gb));
        }
        // From version 18, `log_connections` lists the stages to log.
        let connections = if self.version.0.as_str() < "18" { "on" } else { "all" };
        let mut parameters = BTreeMap::from([
            ("log_connections", connections),
            ("log_disconnections", "on"),
            ("log_lock_waits", "on"),
            ("log_min_duration_statement", "1000"),
            ("log_statement", "ddl"),
        ]);
        for (name, value) in &self.parameters {
            if TLS_PARAMETERS.iter().any(|fixed| fixed.eq_ignore_ascii_case(name.trim())) {
                scope.fail(format!("the parameter `{name}` cannot be set, since TLS is always required; remove it"));
            } else {
                parameters.insert(name, value);
            }
        }
        parameters
    }

    pub(crate) fn storage_limit_gb(&self) -> u32 {
        self.storage_gb.saturating_mul(5)
    }
}

/// The version is checked when its building block is added to a stack.
impl From<&str> for PostgresVersion {
    fn from(version: &str) -> Self {
        Self(version.to_owned())
    }
}

impl TryFrom<String> for PostgresVersion {
    type Error = String;

    fn try_from(version: String) -> Result<Self, String> {
        match version.parse::<u8>() {
            Ok(14..=99) if version.len() == 2 => Ok(Self(version)),
            _ => Err(format!("`{version}` is not a major version of PostgreSQL; use 14 or later, such as \"17\"")),
        }
    }
}

impl fmt::Display for PostgresVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
