//! The two halves of `scripts/sweep` that are not shell.
//!
//! - `sweep write CHECKOUT PROJECT COUNT SEED VARIATIONS` writes a Cargo project with a valid configuration of COUNT types of
//!   each bundled provider, and VARIATIONS of each. It has synth judge each one, and writes each to a file.
//! - `sweep judge PROJECT` compares synth's verdicts with the engine's.

mod cases;
mod code;

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    error::Error,
    fmt::Write,
    fs, io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use terrane_gen::{
    Schema,
    model::{Block, Kind},
    names,
};

use self::cases::Maker;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Configurations in one generated function. The compiler's time grows faster than a function's length.
const FUNCTION: usize = 20;
/// Configurations in one folder.
const FOLDER: usize = 600;
/// What the provider SDKs say of a wrong structure. The engine's own errors are told by having no address.
const STRUCTURAL: [&str; 3] =
    ["Invalid or unknown key", "Value for unconfigurable attribute", "Invalid Configuration for Read-Only Attribute"];
/// Replaces the file of each configuration that synth accepts with what synth wrote, and keeps its errors otherwise.
const RUN: &str = r#"
fn run(file: &str, id: &'static str, add: fn(&Stack, &str)) {
    match terrane::testing::preview(move |stack: &Stack| Ok(add(stack, id))) {
        Ok(preview) => {
            let mut json = preview.json().clone();
            json.as_object_mut().unwrap().retain(|key, _| key == "resource" || key == "data");
            std::fs::write(format!("{file}.tf.json"), json.to_string()).unwrap();
        }
        Err(errors) => std::fs::write(format!("{file}.refused"), errors.to_string()).unwrap(),
    }
}
"#;

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["write", checkout, project, count, seed, variations] => {
            write(checkout.as_ref(), project.as_ref(), count.parse()?, seed.parse()?, variations.parse()?)
        }
        ["judge", project] => judge(project.as_ref()),
        _ => Err("run this through scripts/sweep".into()),
    }
}

fn write(checkout: &Path, project: &Path, count: usize, seed: u64, variations: usize) -> Result<()> {
    let mut manifest = format!(
        "[package]\nname = \"sweep\"\nedition = \"2024\"\n\n[workspace]\n\n[profile.dev]\ndebug = false\n\n\
         [dependencies]\nterrane.path = {:?}\n",
        checkout.join("core")
    );
    let (mut statements, mut rng) = (Vec::new(), fastrand::Rng::with_seed(seed));
    for bindings in entries(&checkout.join("providers-gen/bindings"))? {
        let provider = Schema::read(&bindings)?;
        let (name, blocks) = (provider.name(), sample(&provider, count, seed));
        let features =
            BTreeSet::from_iter(blocks.iter().filter_map(|block| names::feature(&block.name, provider.prefix())));
        writeln!(manifest, "terrane-{name} = {{ path = {bindings:?}, features = {:?} }}", Vec::from_iter(features))?;
        for (index, block) in blocks.into_iter().enumerate() {
            let folder = format!("cases/{name}/{}", index * (variations + 1) / FOLDER);
            fs::create_dir_all(project.join(&folder))?;
            let settings = json!({ "terraform": { "required_providers": { name: { "source": provider.source } } } });
            fs::write(project.join(&folder).join("main.tf.json"), settings.to_string())?;
            let (maker, keyword) = (Maker { provider: &provider, block }, block.kind.keyword());
            for number in 0..=variations {
                let (id, body) =
                    (format!("v{number}"), if number == 0 { maker.valid() } else { maker.varied(&mut rng) });
                let (file, builder) =
                    (format!("{folder}/{keyword}-{}-{id}", block.name), code::builder(&provider, block, &body));
                statements.push(format!("run({file:?}, {id:?}, |stack, id| _ = stack.add(id, {builder}));\n"));
                let json = json!({ keyword: { &block.name: { id: code::padded(&provider, &block.shape, &body) } } });
                fs::write(project.join(file + ".tf.json"), json.to_string())?;
            }
        }
    }
    let (mut code, mut calls) = (format!("#![allow(deprecated)]\nuse terrane::prelude::*;\n{RUN}"), String::new());
    for (index, chunk) in statements.chunks(FUNCTION).enumerate() {
        writeln!(code, "fn part_{index}() {{\n{}}}", chunk.concat())?;
        write!(calls, "part_{index}(); ")?;
    }
    writeln!(code, "fn main() {{ {calls} }}")?;
    fs::create_dir_all(project.join("src"))?;
    fs::write(project.join("Cargo.toml"), manifest)?;
    Ok(fs::write(project.join("src/main.rs"), code)?)
}

/// `count` of the resources and data sources, the same ones for the same seed.
fn sample(provider: &Schema, count: usize, seed: u64) -> Vec<&Block> {
    let mut blocks: Vec<_> = provider.blocks.iter().filter(|block| block.kind <= Kind::Data).collect();
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    blocks.sort_by_key(|block| block.name.bytes().chain(block.kind.keyword().bytes()).fold(seed, mix));
    blocks.truncate(count);
    blocks
}

fn entries(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

#[derive(Default)]
struct Counts {
    types: usize,
    valid_types: usize,
    structural: usize,
    /// The rest are of the variations of valid types.
    accepted: usize,
    refused: usize,
    caught: usize,
    /// Of all configurations.
    wrongly_refused: usize,
}

fn judge(project: &Path) -> Result<()> {
    let (mut is_right, mut missed) = (true, String::new());
    for provider in entries(&project.join("cases"))? {
        let mut counts = Counts::default();
        entries(&provider)?.iter().try_for_each(|folder| count(folder, &mut counts, &mut missed))?;
        let Counts { types, valid_types, structural, accepted, refused, caught, wrongly_refused } = counts;
        println!(
            "{}: {types} types, {structural} structural errors, {valid_types} valid. Of their variations, the engine accepts \
             {accepted} and refuses {refused}, of which synth refuses {caught}. Synth wrongly refuses {wrongly_refused}",
            provider.file_name().unwrap_or_default().display()
        );
        is_right &= structural + wrongly_refused == 0;
    }
    fs::write(project.join("missed.txt"), missed)?;
    if is_right { Ok(()) } else { Err("the bindings wrote a wrong structure, or synth refused what is valid".into()) }
}

/// Adds a line to `missed` for each configuration that only the engine refuses.
fn count(folder: &Path, counts: &mut Counts, missed: &mut String) -> Result<()> {
    let result: Value = fs::read_to_string(folder.join("validate.json"))?.parse()?;
    let mut errors = BTreeMap::new();
    for error in result["diagnostics"].as_array().ok_or("the engine printed no diagnostics")? {
        let (file, text) = (error["range"]["filename"].as_str(), format!("{}: {}", error["summary"], error["detail"]));
        if error["severity"] == "error" {
            let is_structural = error["address"].is_null() || STRUCTURAL.iter().any(|words| text.contains(words));
            let name = file.and_then(|file| file.strip_suffix(".tf.json")).ok_or_else(|| text.clone())?;
            if is_structural && name.ends_with("-v0") {
                counts.structural += 1;
                eprintln!("{name}: {text}");
            }
            errors.insert(name, text);
        }
    }
    for file in entries(folder)? {
        let name = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".tf.json"));
        let Some((name, (stem, number))) = name.and_then(|name| Some((name, name.rsplit_once("-v")?))) else {
            continue;
        };
        let (refusal, error) = (fs::read_to_string(folder.join(format!("{name}.refused"))).ok(), errors.get(name));
        let is_variation = number != "0" && !errors.contains_key(&*format!("{stem}-v0"));
        match (&refusal, error) {
            (Some(refusal), None) => {
                counts.wrongly_refused += 1;
                eprintln!("{name}: {refusal}");
            }
            (None, Some(error)) if is_variation || number == "0" => writeln!(missed, "{name}: {error}")?,
            _ => {}
        }
        counts.types += usize::from(number == "0");
        counts.valid_types += usize::from(number == "0" && error.is_none());
        counts.accepted += usize::from(is_variation && error.is_none());
        counts.refused += usize::from(is_variation && error.is_some());
        counts.caught += usize::from(is_variation && error.is_some() && refusal.is_some());
    }
    Ok(())
}
