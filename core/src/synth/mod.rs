//! Synth: from an app and its live tree to the output folder.

mod broken;
pub(crate) mod build;
pub(crate) mod command;
mod explain;
mod fleet;
mod graph;
mod index;
mod lock;
mod names;
mod output;
pub(crate) mod paths;
mod slot;
mod states;
mod summary;
mod versions;
mod workers;

use std::sync::Arc;

use command::Options;
use graph::Ends;
use lock::Lock;
use output::Output;
use paths::Paths;
use workers::{Built, Workers};

use crate::{
    App, Error, Errors,
    manifest::{Manifest, STATE_FOLDER},
};

pub(crate) use fleet::Fleet;
pub(crate) use slot::Slot;
pub use summary::Summary;

pub(crate) fn synthesize(app: App, options: &Options) -> Result<Summary, Errors> {
    let mut found = Vec::new();
    let paths = Paths::new(&app, options)?;
    // What the last synth left takes about as long to read as the live tree does.
    let (mut fleet, last) = workers::both(
        || read(app, paths.clone(), options, &mut found),
        || Ok::<_, Error>((Output::open(&paths)?, Lock::read(&paths)?)),
    );
    let (output, lock) = last?;
    // A stack with a bad file is left out of the fleet, and must not be reported as gone as well.
    let is_whole = found.is_empty();
    let released = is_whole.then(|| states::check(&lock, &output.previous, &mut fleet, options, &mut found));
    if is_whole {
        found.extend(lock.lost_policies(&fleet));
        check_selectors(&fleet, options, !(lock.stacks.is_empty() && lock.forgotten.is_empty()), &mut found);
    }
    fleet.assume_producers = !is_whole;
    let fleet = Arc::new(fleet);
    let mut errors = Errors::of(None, found);

    let is_chosen =
        |path: &str| options.selectors.is_empty() || options.selectors.iter().any(|selector| selector.matches(path));
    let chosen = (0..fleet.slots.len()).filter(|&index| is_chosen(fleet.slots[index].site.path())).collect();
    let mut built = Workers::new(&fleet, &output).build(chosen, &mut errors);

    let ends = fleet.slots.iter().zip(&built).map(|(slot, stack)| {
        // The readers that were not built still have their JSON from the last synth.
        let earlier = || output.previous.stacks.get(slot.site.path()).filter(|_| !is_chosen(slot.site.path()));
        stack.as_ref().map(Built::ends).or_else(|| Some(Ends { entry: earlier()?, imports: &[], exports: &[] }))
    });
    graph::check(&fleet, &ends.collect::<Vec<_>>(), &output.previous, &mut errors);
    check_provider_names(&fleet, &built, &mut errors);
    names::refuse_repeated(&fleet, &built, &mut errors);
    let Some(released) = released else { return Err(errors) };
    let mut manifest = Manifest::default();
    match options.keep_going {
        true => manifest.broken = broken::take_out(&fleet, &lock, &mut built, errors)?,
        false => errors.into_result()?,
    }
    manifest.broken.keys().try_for_each(|path| output.unstage(path))?;

    let written: Vec<_> = built.into_iter().map(|stack| stack.filter(|stack| stack.is_written)).collect();
    let mut lock_text = lock.changed_text(&fleet, &written, &released.forgotten, options.locked)?;
    if options.pretend {
        (lock_text, manifest.lost) = (None, released.lost);
    }
    let mut summary = Summary::new(&fleet, &written, &output.previous);
    summary.lock_written = lock_text.as_ref().map(|_| fleet.paths.shown(&fleet.paths.lock).to_owned());
    summary.broken = manifest.broken.keys().map(ToString::to_string).collect();
    let manifest = index::stage(&fleet, written, manifest, &output)?;
    output.commit(&manifest, lock_text)?;
    create_state_folder(&fleet)?;
    if options.is_last {
        // Freeing these piece by piece is a twentieth of a large synth.
        std::mem::forget((manifest, lock, fleet));
    }
    Ok(summary)
}

/// The whole fleet, or its errors.
pub(crate) fn load(app: App, options: &Options) -> Result<Fleet, Errors> {
    let mut errors = Vec::new();
    let paths = Paths::new(&app, options)?;
    let fleet = read(app, paths, options, &mut errors);
    Errors::of(None, errors).into_result().map(|()| fleet)
}

fn read(mut app: App, paths: Paths, options: &Options, errors: &mut Vec<Error>) -> Fleet {
    let mut unreadable = Vec::new();
    if paths.live.is_dir() {
        app.tree.read(&paths.live, paths.shown(&paths.live), &mut unreadable);
    }
    if options.keep_going && unreadable.iter().all(|(target, _)| !target.is_empty()) {
        let unreadable = unreadable.into_iter().map(|(target, error)| (target, vec![error])).collect();
        return Fleet::with(app, paths, Some(unreadable), errors);
    }
    let mut found = Vec::new();
    let mut fleet = Fleet::new(app, paths, &mut found);
    // Without the file that could not be read, stacks would be built from settings that nobody meant.
    if !unreadable.is_empty() {
        found = unreadable.into_iter().map(|(_, error)| error).collect();
        fleet.slots.clear();
    }
    errors.append(&mut found);
    fleet
}

/// Engines let anybody read a state and the folders that they make for it, so the outermost is made for them.
fn create_state_folder(fleet: &Fleet) -> Result<(), Error> {
    let (folder, prefix) = (fleet.paths.home.join(STATE_FOLDER), format!("{STATE_FOLDER}/"));
    if !fleet.slots.iter().any(|slot| slot.state.location.local_path().is_some_and(|path| path.starts_with(&prefix))) {
        return Ok(());
    }
    let created = std::fs::create_dir_all(&folder);
    #[cfg(unix)]
    let created =
        created.and_then(|()| std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)));
    created.map_err(|error| Error::io("create", fleet.paths.shown(&folder), &error))
}

fn check_selectors(fleet: &Fleet, options: &Options, lock_had_stacks: bool, errors: &mut Vec<Error>) {
    let paths = || {
        fleet
            .slots
            .iter()
            .map(|slot| slot.site.path())
            .chain(fleet.unread.iter().map(|path| path.as_str()))
            .chain(options.retired.iter().map(String::as_str))
    };
    let given = options.selectors.iter().map(|selector| (selector, None));
    // Another tree need not have the stacks that the program's own has.
    let extensions = fleet.app.extensions.iter().filter(|_| options.live.is_none());
    for (selector, call) in given.chain(extensions.map(|(selector, _, call)| (selector, Some(*call)))) {
        if !paths().any(|path| selector.matches(path)) {
            let message = format!("no stack matches `{selector}`");
            let error = call.map_or_else(|| Error::without_location(&message), |call| Error::at(call, &message));
            let meant = selector.correction(&mut paths()).map(|meant| format!("did you mean `{meant}`?"));
            errors.push(error.help(meant.as_deref().unwrap_or("`terrane list` shows them all")));
        }
    }
    if paths().next().is_none() && errors.is_empty() && !lock_had_stacks {
        let help = format!(
            "add {}/<org>/<env>/<stack>.toml, or call `App::stack`",
            fleet.paths.shown(&fleet.paths.live).display()
        );
        errors.push(Error::at(fleet.app.call, "there is no stack to synthesise").help(help));
    }
}

/// Settings under a misspelt provider name would pin nothing, and say nothing.
fn check_provider_names(fleet: &Fleet, built: &[Option<Built>], errors: &mut Errors) {
    for (slot, stack) in fleet.slots.iter().zip(built) {
        let Some(stack) = stack else { continue };
        let bare = stack.entry.providers.keys().filter(|source| !stack.configured_providers.contains(source));
        let bare: Vec<_> = bare.filter_map(|source| source.rsplit('/').next()).collect();
        for (name, _) in slot.site.config.providers.iter().filter(|(_, settings)| settings.source.is_none()) {
            let is_used = stack.entry.providers.keys().any(|source| source.rsplit('/').next() == Some(name));
            let is_slip = |meant: &&&str| strsim::osa_distance(&name.to_lowercase(), meant) <= 1;
            if let Some(meant) = bare.iter().find(is_slip).filter(|_| !is_used) {
                let error = Error::at(
                    slot.place_of(&format!("terrane.providers.{name}")),
                    format!("there is no provider `{name}` here"),
                );
                errors.add(
                    Some(&slot.site.path),
                    vec![error.help(format!("did you mean `{meant}`? If not, give this one its `source`"))],
                );
            }
        }
    }
}
