//! Settings whose values synth never sees.

use std::{borrow::Cow, sync::Arc};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};
use terrane_common::address;

use crate::{
    Expr, Value,
    expr::node::{Kind, Node, mark},
};

/// The keyword that marks a [`Secret`] in a JSON Schema.
pub(crate) const KEYWORD: &str = "x-terrane-secret";

/// A secret setting. It holds only a name: the value is given when Terraform runs.
///
/// A blueprint's field `api_key: Secret` needs nothing in the live tree. Where a stack uses it, it becomes the sensitive
/// variable `api_key`, read from `TF_VAR_api_key` or a secrets file. The variable is ephemeral too if every use allows
/// that, as a write-only argument does. An `Option<Secret>` is turned on with `api_key = true`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret(Arc<str>);

impl Secret {
    /// The secret in the variable `name`, for a blueprint that is made in Rust.
    pub fn named(name: &str) -> Self {
        Self(name.into())
    }
}

impl Value for Secret {
    type Type = String;

    fn into_value(self) -> Expr<String> {
        Expr::of(match address::is_name(&self.0) {
            true => Node::marked(Kind::Secret(self.0), |_| mark::SENSITIVE | mark::OUTSIDE),
            false => Node::invalid("a secret's name must be letters, digits, `_` and `-`, as a variable's is"),
        })
    }
}

impl<'de> Deserialize<'de> for Secret {
    /// Reads the name that synth puts in the setting's place.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = serde_json::Value::deserialize(deserializer)?;
        let name = name.get(KEYWORD).and_then(serde_json::Value::as_str);
        name.map(Self::named).ok_or_else(|| serde::de::Error::custom("a secret cannot be written in the live tree"))
    }
}

impl JsonSchema for Secret {
    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "boolean", KEYWORD: true })
    }
}
