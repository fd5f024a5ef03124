//! Checks the settings of the live tree that only a built stack can judge.

use crate::{Error, authoring::Draft, live::StackSettings};

pub(super) fn check(Draft { named, errors, .. }: &mut Draft, settings: &StackSettings) {
    let config = &settings.site.config;
    // Whoever adopts a resource by its old name would otherwise get a new, empty one.
    for kind in config.names.keys().filter(|kind| !config.retired && !named.contains(kind)) {
        let location = settings.location_of(&format!("terrane.names.{kind}"));
        let error = Error::at(location, format!("nothing in the stack is named `{kind}`"));
        errors.push(error.suggest(kind, named.iter().map(String::as_str)));
    }
    // A remote is checked even if nothing reads it, since `explain` would show a credential in it.
    for (name, remote) in &config.remotes {
        if let Err(problem) = remote.check_remote() {
            let location = settings.location_of(&format!("terrane.remotes.{name}.{}", problem.key));
            errors.push(Error::at(location, problem.message));
        }
    }
}
