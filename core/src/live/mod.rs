//! The live tree: layers of settings that say where each blueprint runs and what differs there.

mod backend;
mod config;
mod editors;
mod engines;
mod layer;
mod parse;
pub(crate) mod reference;
pub(crate) mod schema;
pub(crate) mod settings;
mod site;
mod stack;
mod tree;

pub(crate) use backend::State;
pub(crate) use config::{Config, HclSettings};
pub(crate) use editors::Editors;
pub(crate) use engines::Feature;
pub(crate) use layer::{Layer, Level, Setting, Shape, TERRANE};
pub(crate) use parse::{parse_toml, read_text};
pub use site::Site;
pub(crate) use stack::{StackSettings, location_in};
pub(crate) use tree::Tree;
