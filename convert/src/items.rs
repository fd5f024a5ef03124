//! The items of one module, prepared, named and translated in order.

use std::collections::{BTreeSet, HashMap};

use terrane_hcl::{
    Place,
    syntax::{Attribute, Block, Kind},
};

use crate::{
    files::Function,
    order::Order,
    rust::names::{self, Names},
    source::{Item, json, types, walk},
    translate::{Naming, Statement, Translator},
};

/// The most terms in a local that is written out at each of several uses, and in any that is.
const MAX_REPEATED_TERMS: usize = 40;
const MAX_TERMS: usize = 200;

/// The items that become statements, in the native syntax. A variable that `is_input` needs none.
pub fn prepare(translator: &mut Translator<'_>, is_input: &dyn Fn(&str) -> bool) -> Vec<Item> {
    let (source, job) = (translator.source, translator.job);
    let (mut items, mut places, mut moves) = (Vec::new(), HashMap::<_, Place>::new(), BTreeSet::new());
    for mut item in source.items.iter().filter(|item| item.block.kind != "terraform").cloned() {
        translator.file = item.file;
        let (at, block) = (item.block.bytes.start, &item.block);
        if let Some(address) = item.address() {
            if let Some(other) = places.insert(address.clone(), source.place(item.file, at)) {
                translator
                    .fail(at, format!("this is also declared at {}:{}; remove one", other.file.display(), other.line));
            }
            translator.declared.insert(address);
        }
        translator.ids.take(&[item.name().to_owned()], "_");
        if source.root().files[item.file].is_json() {
            let fields = match &*block.kind {
                "provider" => job.providers.get(item.name()).map(|library| library.configuration().1),
                _ if block.labels.len() == 2 => {
                    translator.library_of(block).and_then(|own| Some(own.block(&block.kind, &block.labels[0])?.1))
                }
                _ => None,
            };
            json::to_native(&mut item.block, fields.as_ref())
                .unwrap_or_else(|(at, problem)| _ = translator.fail(at, problem));
        }
        // The engine allows the same move twice.
        let ends = ["from", "to"].map(|name| walk::address(&item.block.attribute(name)?.value));
        if item.block.kind == "moved" && !moves.insert(ends) {
            continue;
        }
        if item.block.kind == "variable" {
            let blocks = std::mem::take(&mut item.block.blocks);
            let validations = Block {
                kind: "validations".to_owned(),
                labels: item.block.labels.clone(),
                bytes: at..at,
                blocks,
                attributes: Vec::new(),
            };
            let validations = Item { file: item.file, block: validations, comments: Vec::new() };
            items.extend((!is_input(item.name())).then_some(item));
            items.extend((!validations.block.blocks.is_empty()).then_some(validations));
        } else {
            items.push(item);
        }
    }
    let is_component = job.components.iter().any(|own| std::ptr::eq(&own.source, source));
    let exports = job.exports.iter().filter(|_| !is_component);
    let exports = Vec::from_iter(exports.filter_map(|(name, fields)| export(name, &mut fields.keys(), &items)));
    [items, exports].concat()
}

/// An item for a contract, with an attribute for the value of each of the outputs `fields`.
fn export(name: &str, fields: &mut dyn Iterator<Item = &String>, items: &[Item]) -> Option<Item> {
    let outputs = Vec::from_iter(
        fields.filter_map(|field| items.iter().find(|item| item.block.kind == "output" && item.name() == field)),
    );
    let value =
        |output: &&Item| Some(Attribute { name: output.name().to_owned(), ..output.block.attribute("value")?.clone() });
    let mut block = Block {
        kind: "export".to_owned(),
        labels: vec![name.to_owned()],
        attributes: outputs.iter().filter_map(value).collect(),
        ..Block::default()
    };
    walk::relocate_block(&mut block, outputs.first()?.block.bytes.start);
    Some(Item { file: outputs.first()?.file, block, comments: Vec::new() })
}

pub fn translate(translator: &mut Translator<'_>, items: &[Item], order: &Order, functions: &mut [Function]) {
    let variables = name_variables(items, &mut translator.names);
    let parts =
        order.parts.iter().enumerate().flat_map(|(number, part)| part.items.iter().map(move |index| (*index, number)));
    let (part_of, must_stay) = (HashMap::<_, _>::from_iter(parts.clone()), locals_that_must_stay(items));
    let (mut terms, stored) = (HashMap::new(), types::stored_locals(items, &translator.source.tree));
    for (index, part) in parts {
        let (item, users) = (&items[index], &order.users[index]);
        let mut stays_local = order.in_circle.contains(&index) || must_stay.contains(item.name());
        if item.block.kind == "local" {
            let own = count_terms(&item.block, &terms);
            stays_local |= own > if users.len() > 1 { MAX_REPEATED_TERMS } else { MAX_TERMS };
            terms.insert(item.name(), if stays_local { 1 } else { own });
        }
        let holder = functions[part].holder.clone();
        let holder = users.iter().any(|user| part_of[user] != part).then_some(holder.as_str());
        (translator.file, translator.part) = (item.file, part);
        translator.stores_types = types::is_stored_by(&item.block, &translator.source.tree)
            || item.address().is_some_and(|own| stored.contains(&own));
        let statement: Statement = translator.item(item, &Naming { variable: &variables[index], holder, stays_local });
        let comments =
            [item.comments.clone(), translator.comments().missing_from(&statement.code, item.block.bytes.clone())];
        functions[part].statements.push((comments.concat(), statement));
    }
}

/// The Rust variable of each item: its name if that says enough, and otherwise its type as well.
fn name_variables(items: &[Item], taken: &mut Names) -> Vec<String> {
    let wishes = |item: &Item| {
        let (block, name) = (&item.block, item.name());
        match (&*block.kind, &block.labels[..]) {
            ("local" | "variable" | "module", _) => vec![name.to_owned(), format!("{name}_{}", block.kind)],
            ("provider", _) => Vec::from_iter(block.text("alias").map(|alias| format!("{name}_{alias}"))),
            (_, [type_name, _]) => {
                let short = type_name.split_once('_').map_or(&**type_name, |(_, short)| short);
                let is_vague = ["this", "main", "default", "example", "current", "test"].contains(&name);
                let last = short.rsplit('_').next().unwrap_or(short);
                if is_vague {
                    vec![short.to_owned(), format!("{name}_{short}")]
                } else {
                    vec![name.to_owned(), format!("{name}_{last}"), format!("{name}_{short}")]
                }
            }
            _ => Vec::new(),
        }
    };
    let wishes =
        Vec::from_iter(items.iter().map(|item| Vec::from_iter(wishes(item).iter().map(|wish| names::variable(wish)))));
    let mut wanted_by = HashMap::<&str, usize>::new();
    wishes.iter().flat_map(BTreeSet::from_iter).for_each(|wish| *wanted_by.entry(wish).or_default() += 1);
    let name = |(item, own): (&Item, &Vec<String>)| {
        let is_fit = |(index, wish): &(usize, &String)| {
            wanted_by[wish.as_str()] == 1 || index + 1 == own.len() || item.block.kind == "local"
        };
        if own.is_empty() {
            String::new()
        } else {
            taken.take(&Vec::from_iter(own.iter().enumerate().filter(is_fit).map(|(_, wish)| wish.clone())), "_")
        }
    };
    items.iter().zip(&wishes).map(name).collect()
}

/// The locals that would mean something else if their values were written where they are used.
fn locals_that_must_stay(items: &[Item]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for item in items {
        walk::each_argument(&item.block, &mut |argument, value| {
            let mut named = Vec::from_iter((argument == "depends_on").then_some(value));
            walk::each_part(value, &mut |part| match &part.kind {
                Kind::Call(call) if call.name == "templatestring" => named.extend(call.arguments.first()),
                Kind::Call(call)
                    if ["bcrypt", "timestamp", "uuid"].contains(&&*call.name) && item.block.kind == "local" =>
                {
                    names.insert(item.name().to_owned());
                }
                _ => {}
            });
            for value in named {
                value.for_each_reference(&mut |name, steps, _| {
                    names.extend(steps[0].name().filter(|_| name == "local").map(str::to_owned))
                });
            }
        });
    }
    names
}

/// How many terms a local has, with those of the `locals` that are written out in it.
fn count_terms(local: &Block, locals: &HashMap<&str, usize>) -> usize {
    let (value, mut terms) = (&local.attributes[0].value, 0);
    walk::each_part(value, &mut |part| terms += usize::from(!matches!(part.kind, Kind::Name(_) | Kind::Text(_))));
    value.for_each_reference(&mut |name, steps, _| {
        terms += steps[0].name().filter(|_| name == "local").and_then(|name| locals.get(name)).unwrap_or(&0);
    });
    terms
}
