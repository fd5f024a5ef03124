//! Typed builders for the Terraform provider `hashicorp/azurerm`.
//!
//! Resources are at the root and data sources in `data`. Each is behind the Cargo feature that is named after
//! the second word of its Terraform name; the feature `all` turns on every one.

#![allow(non_camel_case_types, non_snake_case)]
#![allow(dead_code, clippy::all, rustdoc::all)]

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
