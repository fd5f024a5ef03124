//! The `terrane` command: runs Terraform or OpenTofu over the stacks that synth wrote.
//!
//! A command opens the [`project::Project`], which runs synth, and reads the result as a [`fleet::Fleet`]. Commands
//! that need an engine hand their work on each stack to [`engine::Engine::each`] and show the outcomes as a
//! [`report::Report`].

mod base;
mod ci;
mod commands;
mod console;
mod difference;
mod engine;
mod exit;
mod files;
mod fleet;
mod get;
mod git;
mod guard;
mod interrupt;
mod key;
mod lost;
mod moves;
mod outcome;
mod plan;
mod project;
mod promotion;
mod report;
mod rescue;
mod secrets;
mod selection;
mod text;

use std::process::ExitCode;

use clap::Parser;

use crate::exit::Exit;

fn main() -> ExitCode {
    let exit = commands::Cli::parse().run().unwrap_or_else(|error| {
        console::note(format!("error: {error:#}"));
        Exit::of_error(&error)
    });
    ExitCode::from(exit.code())
}
