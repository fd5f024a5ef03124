//! The engine versions that a stack declares, and the features that each has.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::expr::node::Function;

type Version = (u32, u32);

const DEFAULT: &str = ">= 1.11";
/// The oldest release with `check`, `import` and `terraform_data`.
const OLDEST: Version = (1, 5);

/// Version constraints. If only one engine is named, the output need not work on the other.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Engines {
    /// A constraint on Terraform, such as `>= 1.14, < 2.0`.
    #[schemars(with = "Option<String>")]
    terraform: Option<Constraint>,
    /// A constraint on OpenTofu.
    #[schemars(with = "Option<String>")]
    opentofu: Option<Constraint>,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct Constraint {
    text: String,
    lowest: Version,
}

/// Something that older engines lack: its name, and the first Terraform and OpenTofu that have it.
#[derive(Clone, Copy)]
pub(crate) struct Feature(&'static str, Option<Version>, Option<Version>);

impl Feature {
    pub const EPHEMERAL: Self = Self("an ephemeral value", Some((1, 10)), Some((1, 11)));
    pub const WRITE_ONLY: Self = Self("a write-only argument", Some((1, 11)), Some((1, 11)));
    pub const REMOVED: Self = Self("a `removed` block", Some((1, 7)), Some((1, 10)));
    pub const IMPORT_EACH: Self = Self("importing several instances", Some((1, 7)), Some((1, 7)));
    pub const IDENTITY: Self = Self("importing by identity", Some((1, 12)), None);
    pub const ACTIONS: Self = Self("an action", Some((1, 14)), None);
    pub const ENABLED: Self = Self("`enabled`", None, Some((1, 11)));
    pub const LOCK_FILE: Self = Self("locking S3 state with `use_lockfile`", Some((1, 10)), Some((1, 10)));

    pub fn of_function(function: &Function) -> Option<Self> {
        let (terraform, opentofu) = match function.name {
            _ if function.provider.is_some() => return Some(Self("a provider's function", Some((1, 8)), Some((1, 7)))),
            "base64gunzip" | "cidrcontains" | "urldecode" => (None, Some((1, 7))),
            "convert" => (Some((1, 15)), None),
            "ephemeralasnull" => (Some((1, 10)), Some((1, 11))),
            "issensitive" => (Some((1, 8)), Some((1, 7))),
            "templatestring" => (Some((1, 9)), Some((1, 7))),
            _ => return None,
        };
        Some(Self(function.name, terraform, opentofu))
    }
}

impl Engines {
    /// Whether every declared engine has `feature`. If not, a message and a remedy.
    pub fn support(&self, Feature(name, terraform, opentofu): Feature) -> Result<(), (String, String)> {
        let engines = [("Terraform", &self.terraform, terraform), ("OpenTofu", &self.opentofu, opentofu)];
        for (engine, constraint, since) in engines {
            let Some(Constraint { text, lowest }) = constraint else { continue };
            if since.is_none_or(|since| *lowest < since) {
                let needed = engines.iter().filter_map(|(engine, _, since)| {
                    since.map(|(major, minor)| format!("{} = \">= {major}.{minor}\"", engine.to_lowercase()))
                });
                let help = format!("set `terrane.engines = {{ {} }}`", needed.collect::<Vec<_>>().join(", "));
                return Err((format!("{name} is outside the declared engine range, {engine} `{text}`"), help));
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.terraform.is_none() && self.opentofu.is_none()
    }

    pub fn required_version(&self) -> &str {
        self.terraform.as_ref().or(self.opentofu.as_ref()).map_or(DEFAULT, |constraint| &constraint.text)
    }

    /// Each engine checks `required_version` against its own number. This is OpenTofu's constraint, if it differs.
    pub fn opentofu_version(&self) -> Option<&str> {
        self.opentofu.as_ref().map(|own| own.text.as_str()).filter(|own| *own != self.required_version())
    }
}

impl Default for Engines {
    fn default() -> Self {
        let constraint = Constraint::try_from(DEFAULT.to_owned()).ok();
        Self { terraform: constraint.clone(), opentofu: constraint }
    }
}

impl TryFrom<String> for Constraint {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut lowest = (0, 0);
        for clause in text.split(',').map(str::trim) {
            let (operator, version) = clause.split_at(clause.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
            let numbers: Option<Vec<u32>> = version.split('.').map(|number| number.parse().ok()).collect();
            match (operator.trim(), numbers) {
                ("" | "=" | ">=" | ">" | "~>", Some(numbers)) => {
                    lowest = lowest.max((numbers[0], numbers.get(1).copied().unwrap_or(0)));
                }
                ("<" | "<=" | "!=", Some(_)) => {}
                _ => return Err(format!("`{clause}` is not a version constraint such as `>= 1.11`")),
            }
        }
        if lowest < OLDEST {
            return Err(format!("`{text}` must have a lower bound of {}.{} or later", OLDEST.0, OLDEST.1));
        }
        Ok(Self { text, lowest })
    }
}
