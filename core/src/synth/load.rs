//! Reads the live tree into a fleet.

use super::{fleet::Fleet, options::Options, program::Program};
use crate::{
    Error, Errors,
    files::{GivenPaths, Paths},
};

/// The whole fleet, or its errors.
pub(super) fn load(program: Program, options: &Options) -> Result<Fleet, Errors> {
    let mut errors = Vec::new();
    let paths = Paths::new(&program.paths, &options.paths)?;
    let fleet = read(program, paths, options, &mut errors);
    Errors::of(None, errors).into_result().map(|()| fleet)
}

/// Like [`load`], with only the settings that are given in Rust.
pub(super) fn without_live_tree(program: Program) -> Result<Fleet, Errors> {
    let (paths, mut errors) = (Paths::new(&program.paths, &GivenPaths::default())?, Vec::new());
    let fleet = Fleet::new(program, paths, None, false, &mut errors);
    Errors::of(None, errors).into_result().map(|()| fleet)
}

pub(super) fn read(mut program: Program, paths: Paths, options: &Options, errors: &mut Vec<Error>) -> Fleet {
    let mut unreadable = Vec::new();
    if paths.live.is_dir() {
        program.tree.read(&paths.live, paths.shown(&paths.live), &mut unreadable);
    }
    if options.keep_going && unreadable.iter().all(|(target, _)| !target.is_empty()) {
        let unreadable = unreadable.into_iter().map(|(target, error)| (target, vec![error])).collect();
        return Fleet::new(program, paths, Some(unreadable), true, errors);
    }
    let mut found = Vec::new();
    let mut fleet = Fleet::new(program, paths, None, true, &mut found);
    // Without the file that could not be read, stacks would be built from settings that nobody meant.
    if !unreadable.is_empty() {
        found = unreadable.into_iter().map(|(_, error)| error).collect();
        fleet.stacks.clear();
    }
    errors.append(&mut found);
    fleet
}
