//! The `terrane` command: runs the engine (Terraform or OpenTofu) on the stacks that synth wrote.
//!
//! The folders are layers. From the bottom up they are [`support`], [`project`], [`engine`], [`report`], [`operations`]
//! and [`commands`]. A file imports only from its own layer and from lower ones, and no files import each other in a
//! circle.
//!
//! A command opens the [`project::Project`], runs synth, and reads the result as a [`project::Fleet`]: all the stacks
//! and their dependencies. It passes its work on each stack to [`engine::runner::each`], and prints the outcomes as a
//! [`report::Report`].

mod commands;
mod engine;
mod operations;
mod project;
mod report;
mod support;

use std::process::ExitCode;

use clap::Parser;

use crate::support::{console, exit::Exit};

fn main() -> ExitCode {
    let exit = commands::Cli::parse().run().unwrap_or_else(|error| {
        console::note(format!("error: {error:#}"));
        Exit::of_error(&error)
    });
    ExitCode::from(exit.code())
}
