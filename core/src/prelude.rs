//! What nearly every blueprint needs, for one `use` line.

pub use std::process::ExitCode;

pub use crate::{
    Any, App, Asset, Blueprint, Check, Component, Connection, Contract, Empty, Error, Expr, IntoExpr, Json, List,
    Local, Map, Null, Number, Output, Policy, Provisioner, RawArguments, Record, Removed, Result, Scope, Secret, Set,
    Stack, TerraformData, Tier, Untyped, Variable, count, for_each, format_expr, func, json_expr, list_expr, map_expr,
    not_secret, raw_expr, unchecked,
};
