//! The steps of one synth.

use super::{
    broken,
    fleet::Fleet,
    graph::{self, Contracts},
    index,
    load::read,
    lock::Lock,
    names,
    options::Options,
    output::Output,
    program::Program,
    states,
    summary::Summary,
    workers::{self, Built, Workers},
};
use crate::{
    Error, Errors,
    files::Paths,
    manifest::{Manifest, STATE_FOLDER},
};

pub(super) fn synthesize(program: Program, options: &Options) -> Result<Summary, Errors> {
    let mut found = Vec::new();
    let paths = Paths::new(&program.paths, &options.paths)?;
    // What the last synth left takes about as long to read as the live tree does.
    let (mut fleet, last) = workers::both(
        || read(program, paths.clone(), options, &mut found),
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
    let mut errors = Errors::of(None, found);

    let chosen = (0..fleet.stacks.len()).filter(|&index| options.chooses(fleet.stacks[index].site.path())).collect();
    let mut built = Workers::new(&fleet, fleet.context(!is_whole), &output, options.format).build(chosen, &mut errors);

    let contracts = fleet.stacks.iter().zip(&built).map(|(spec, stack)| {
        // The readers that were not built still have their JSON from the last synth.
        let earlier = || output.previous.stacks.get(spec.site.path()).filter(|_| !options.chooses(spec.site.path()));
        stack
            .as_ref()
            .map(Built::contracts)
            .or_else(|| Some(Contracts { entry: earlier()?, imports: &[], exports: &[] }))
    });
    graph::check(&fleet, &contracts.collect::<Vec<_>>(), &output.previous, &mut errors);
    names::check_providers(&fleet, &built, &mut errors);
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

/// Engines let anybody read a state and the folders that they make for it, so the outermost is made for them.
fn create_state_folder(fleet: &Fleet) -> Result<(), Error> {
    let (folder, prefix) = (fleet.paths.home.join(STATE_FOLDER), format!("{STATE_FOLDER}/"));
    if !fleet.stacks.iter().any(|spec| spec.state.location.local_path().is_some_and(|path| path.starts_with(&prefix))) {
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
            .stacks
            .iter()
            .map(|spec| spec.site.path())
            .chain(fleet.left_out.iter().map(|path| path.as_str()))
            .chain(options.retired.iter().map(String::as_str))
    };
    let given = options.selectors.iter().map(|selector| (selector, None));
    // Another tree need not have the stacks that the program's own has.
    let extensions = fleet.program.extensions.iter().filter(|_| options.paths.live.is_none());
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
        errors.push(Error::at(fleet.program.call, "there is no stack to synthesise").help(help));
    }
}
