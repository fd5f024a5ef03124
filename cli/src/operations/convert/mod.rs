//! Turning Terraform code into a blueprint of the project.

pub mod folder;
mod ignored;
mod libraries;
mod live;
mod package;
mod plans;
pub mod report;
pub mod sample;
pub mod stack;
mod versions;
