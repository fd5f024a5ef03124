//! IPv4 CIDR blocks.

use std::{borrow::Cow, fmt, str::FromStr};

use ipnet::Ipv4Net;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use terrane::{Value, prelude::*};

/// A range of IPv4 addresses, such as `10.0.0.0/16`. In settings it is a string. In Rust, use `parse()?`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Cidr(Ipv4Net);

#[cfg(any(feature = "aws", feature = "google"))]
impl Cidr {
    /// The address before the slash.
    #[cfg(feature = "google")]
    pub(crate) fn address(self) -> String {
        self.0.addr().to_string()
    }

    /// The number after the slash.
    pub(crate) fn prefix_length(self) -> u8 {
        self.0.prefix_len()
    }

    /// The range at `index` among those that are `bits` longer, as Terraform's `cidrsubnet` gives it.
    pub(crate) fn subnet(self, bits: u8, index: usize) -> Option<Self> {
        self.0.subnets(self.prefix_length().checked_add(bits)?).ok()?.nth(index).map(Self)
    }
}

impl FromStr for Cidr {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let problem = match text.parse::<Ipv4Net>() {
            Ok(range) if range == range.trunc() => return Ok(Self(range)),
            Ok(range) => {
                format!("`{text}` is not the first address of its CIDR block; did you mean `{}`?", range.trunc())
            }
            Err(_) => format!("`{text}` is not an IPv4 CIDR block, such as `10.0.0.0/16` or `192.0.2.7/32`"),
        };
        Err(serde::de::Error::custom(problem))
    }
}

impl TryFrom<String> for Cidr {
    type Error = <Self as FromStr>::Err;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Value for Cidr {
    type Type = String;

    fn into_value(self) -> Expr<String> {
        Expr::new(self.to_string())
    }
}

impl JsonSchema for Cidr {
    fn schema_name() -> Cow<'static, str> {
        "Cidr".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": r"^(\d{1,3}\.){3}\d{1,3}/\d{1,2}$" })
    }
}
