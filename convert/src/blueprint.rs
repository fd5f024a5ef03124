//! The steps of one conversion.

use std::collections::BTreeSet;

use terrane_hcl::Error;

use crate::{
    assets, component,
    files::{self, Function},
    items,
    job::{Conversion, Job, Note},
    order::Order,
    rust::{
        names::{self, Names},
        plain::Plain,
        text,
    },
    settings::{Settings, Uses, WORKSPACE},
    source::Source,
    translate::{Known, Translator},
};

/// Translates `source`, or gives all that is wrong with it.
pub fn convert(source: &Source, job: &Job) -> Result<Conversion, Vec<Error>> {
    let converted = terrane_hcl::with_room(&source.root().folder, || {
        // The first pass shows how the variables are used, which gives a type to those that declare none.
        Ok(pass(source, job, &Uses::default())
            .and_then(|(_, uses)| pass(source, job, &uses))
            .map(|(conversion, _)| conversion))
    });
    converted.map_err(|error| vec![error])?
}

fn pass(source: &Source, job: &Job, uses: &Uses) -> Result<(Conversion, Uses), Vec<Error>> {
    let mut type_names = Names::of_types();
    let type_name = type_names.take(&[names::of_type(&job.name), names::of_type(&job.name) + "Blueprint"], "");
    let settings = Settings::of(source, job, uses, type_names).map_err(|error| vec![error])?;
    let mut translator = Translator::new(source, job, settings.type_names.clone());
    let keys = BTreeSet::from_iter(settings.fields.iter().map(|setting| setting.field.key.as_str()));
    let items = items::prepare(&mut translator, &|name| keys.contains(name));
    let order = Order::of(&items);
    let mut modules = Names::default();
    modules.take(&["settings".to_owned()], "");
    let is_split = order.parts.len() > 1 || !job.components.is_empty();
    let mut functions = name_functions(&order, is_split, &mut modules, &mut translator);
    let mut components = Vec::new();
    for own in &job.components {
        let name = names::variable(&own.source.root().folder.file_name().unwrap_or_default().to_string_lossy());
        let module = modules.take(&[name.clone(), name + "_component"], "_");
        let (interface, code) = component::convert(&own.source, job, &module, &mut translator.result)?;
        translator.components.extend(own.calls.iter().map(|call| (call.clone(), interface.clone())));
        components.push((module, code));
    }
    let receiver = if is_split { "settings" } else { "self" };
    for setting in &settings.fields {
        let field = &setting.field;
        let mut value = Translator::place(format!("{receiver}.{}", field.name), &field.plain, false);
        value.origin.setting = Some(field.key.clone());
        value.origin.is_declared = source.root().variables.get(&field.key).is_some_and(|own| own.type_text != "any");
        translator
            .known
            .insert(format!("var.{}", field.key), Known { part: None, inside: value.clone(), outside: value });
    }

    let found = if job.is_sample {
        Default::default()
    } else {
        assets::find(source, job, &|name| settings.is_plain(name)).map_err(|error| vec![error])?
    };
    let mut assets =
        Vec::from_iter(found.folder.iter().map(|folder| text::call("stack.run_in", &[text::string(folder)])));
    assets.extend(found.assets.iter().map(|(at, path)| translator.asset(path, at)));
    assets.extend(found.optional.iter().map(|name| text::call("stack.copy_paths_in", &[text::string(name)])));
    let with_paths = settings.fields.iter().filter(|setting| found.settings.contains(&setting.field.key));
    assets.extend(with_paths.map(|setting| format!("stack.copy_paths_in(&self.{})", setting.field.name)));
    let unknown = "this path may name anything around the folder. Add what it names with `Asset::path(…).at(\"../…\")`";
    translator.result.notes.extend(found.unknown.into_iter().map(|place| Note { place, message: unknown.to_owned() }));
    for module in &source.tree.modules[1..] {
        for file in &module.files {
            let problem =
                "a module that Rust calls cannot read a local state by a relative path; read it in the root module";
            let paths = file.state_paths(module, source.root());
            translator.errors.extend(paths.iter().map(|(bytes, _)| file.place(bytes.start).error(problem)));
        }
    }
    items::translate(&mut translator, &items, &order, &mut functions);

    let Translator { mut result, mut errors, uses, deprecated, .. } = translator;
    deprecated.into_iter().for_each(|part| functions[part].uses_deprecated = true);
    for values in &job.values {
        result.values.extend(settings.values(values, source).map_err(|error| errors.push(error)));
        result.withheld.push(settings.withheld(values, source, job));
    }
    if !errors.is_empty() {
        errors.sort_by_key(|error| (error.place.file.clone(), error.place.line));
        return Err(errors);
    }
    for field in settings.fields.iter().map(|setting| &setting.field) {
        result.settings.push(field.key.clone());
        match (field.plain.required(), &field.default) {
            (Plain::Secret, default) => result.secrets.extend(default.is_none().then(|| field.key.clone())),
            (_, None) => result.required.push(field.key.clone()),
            _ => {}
        }
    }
    result.uses_workspace = keys.contains(WORKSPACE) && !source.root().variables.contains_key(WORKSPACE);
    result.type_name = type_name;
    files::write(
        &files::Blueprint {
            source,
            job,
            settings: &settings,
            functions: &functions,
            assets: &assets,
            components: &components,
            is_split,
        },
        &mut result,
    );
    Ok((result, uses))
}

fn name_functions(
    order: &Order,
    is_split: bool,
    modules: &mut Names,
    translator: &mut Translator<'_>,
) -> Vec<Function> {
    let mut functions = Vec::<Function>::new();
    for part in &order.parts {
        let name = translator.source.root().files[part.file].path.file_name().unwrap_or_default().to_string_lossy();
        let stem = names::variable(name.trim_end_matches(".json").rsplit_once('.').map_or(&name, |(stem, _)| stem));
        let earlier = Vec::from_iter(functions.iter().filter(|function| function.file == part.file));
        let module = earlier.first().map_or_else(|| modules.take(&[stem], "_"), |first| first.module.clone());
        let holder = if is_split { translator.names.take(std::slice::from_ref(&module), "_") } else { String::new() };
        functions.push(Function {
            file: part.file,
            number: earlier.len() + 1,
            module,
            holder,
            statements: Vec::new(),
            uses_deprecated: false,
        });
    }
    functions
}
