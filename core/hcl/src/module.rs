//! Reads the files of one folder into a [`Module`].

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    path::{Path, PathBuf},
};

use crate::{
    Backend, Call, Configuration, Edit, File, Module, Output, Place, Resource, Result, Type, Variable,
    argument::{self, Argument},
    folder::{list, name_of},
    model::Instances,
    syntax::{Attribute, Block, Expression},
    value,
};

/// The source of the provider that is part of the engine.
pub const BUILT_IN_PROVIDER: &str = "terraform.io/builtin/terraform";
const EXTENSIONS: [&str; 4] = [".tf", ".tf.json", ".tofu", ".tofu.json"];

impl Module {
    /// Reads the module in `folder`, and none that it calls.
    pub fn read_alone(folder: &Path) -> Result<Self> {
        crate::with_room(folder, || Self::read(folder, &[]))
    }

    /// Reads `folder` as if it held the files `extra` too, each in place of any of its name.
    pub(crate) fn read(folder: &Path, extra: &[PathBuf]) -> Result<Self> {
        let mut files = list(folder)?;
        files.extend(extra.iter().map(|path| (name_of(path), path.clone())));
        let mut files: Vec<_> =
            files.into_iter().filter(|(name, _)| !name.starts_with('.') && stem(name).is_some()).collect();
        if files.is_empty() {
            return Err(Place::whole(folder).error("the folder holds no `.tf` file"));
        }
        files.sort_by_key(|(name, _)| stem(name).is_some_and(|stem| stem == "override" || stem.ends_with("_override")));
        let mut module = Self { folder: folder.to_owned(), ..Self::default() };
        for (_, path) in files {
            let (file, body) = File::read(&path)?;
            module.add(file, body)?;
        }
        let built_in = module.providers.iter().filter(|(_, known)| known.source == BUILT_IN_PROVIDER);
        module.built_in_providers = built_in.map(|(name, _)| name.clone()).collect();
        module.providers.retain(|name, known| {
            known.source != BUILT_IN_PROVIDER && (name != "terraform" || !known.source.is_empty())
        });
        for (name, requirement) in module.providers.iter_mut().filter(|(_, known)| known.source.is_empty()) {
            requirement.source = format!("hashicorp/{name}");
        }
        Ok(module)
    }

    /// A block that is declared again changes what it sets, as one in an override file does.
    pub(crate) fn add(&mut self, file: File, body: Block) -> Result<()> {
        let mut reader = Reader { index: self.files.len(), file: &file, module: self };
        for block in body.blocks {
            match (block.kind.as_str(), &block.labels[..]) {
                ("terraform", _) => reader.settings(&block),
                ("variable", [name]) => reader.variable(name, &block)?,
                ("output", [name]) => reader.output(name, &block)?,
                ("provider", [name]) => reader.configuration(name, &block),
                ("module", [name]) => reader.call(name, &block),
                ("resource" | "data" | "ephemeral", [type_name, name]) => reader.resource(type_name, name, &block),
                ("locals", _) if !file.is_json() => {
                    reader.module.locals.extend(block.attributes.into_iter().map(|local| (local.name, local.value)));
                }
                _ => {}
            }
        }
        self.files.push(file);
        Ok(())
    }
}

struct Reader<'a> {
    module: &'a mut Module,
    file: &'a File,
    index: usize,
}

impl Reader<'_> {
    fn settings(&mut self, settings: &Block) {
        if let Some(version) = settings.attribute("required_version") {
            let any = Edit { file: self.index, bytes: version.value.bytes.clone(), text: "\">= 0\"".to_owned() };
            self.module.without_settings.push(self.as_comment("required_version", &version.value.bytes).unwrap_or(any));
        }
        let is_generated = |block: &&Block| ["backend", "cloud", "required_providers"].contains(&block.kind.as_str());
        for block in settings.blocks.iter().filter(is_generated) {
            self.module.without_settings.push(self.removal(block));
            if block.kind != "required_providers" {
                let mut arguments = BTreeMap::new();
                for (name, argument) in argument::read(block, self.file, self.index) {
                    add_texts(name, &argument, &mut arguments);
                }
                self.module.backend = Some(Backend {
                    place: self.file.place(block.bytes.start),
                    kind: block.labels.first().unwrap_or(&block.kind).clone(),
                    arguments,
                });
                continue;
            }
            for given in &block.attributes {
                let member = |name| value::member(&given.value, name);
                let source = member("source").and_then(value::text).unwrap_or_default().to_lowercase();
                let aliases = member("configuration_aliases").and_then(Expression::as_array);
                let requirement = self.module.providers.entry(given.name.clone()).or_default();
                requirement.source =
                    if source.is_empty() || source.contains('/') { source } else { format!("hashicorp/{source}") };
                requirement.version = value::text(member("version").unwrap_or(&given.value)).unwrap_or_default();
                requirement.aliases = aliases.iter().flat_map(|all| all.iter()).filter_map(value::dotted).collect();
            }
        }
    }

    fn variable(&mut self, name: &str, block: &Block) -> Result<()> {
        let (r#type, removal, file) = (self.r#type(block)?, self.removal(block), self.file);
        let in_json = block.attributes.iter().filter(|own| own.name == "validation").map(|own| &own.value.bytes);
        let validations =
            block.blocks.iter().filter(|own| own.kind == "validation").map(|own| &own.bytes).chain(in_json);
        let validations = validations.map(|bytes| (self.index, bytes.clone())).collect();
        let variable = self.module.variables.entry(name.to_owned()).or_insert_with(|| Variable {
            place: file.place(block.bytes.start),
            r#type: Type::Any,
            description: String::new(),
            deprecated: None,
            default: None,
            default_value: None,
            default_source: None,
            type_text: "any".to_owned(),
            nullable: true,
            validations,
            sensitive: false,
            ephemeral: false,
            removal: Vec::new(),
        });
        variable.removal.push(removal);
        set(&mut variable.r#type, r#type);
        set(&mut variable.description, block.text("description"));
        set(&mut variable.deprecated, block.text("deprecated").map(Some));
        set(&mut variable.sensitive, flag(block, "sensitive"));
        set(&mut variable.nullable, flag(block, "nullable"));
        let type_text = |own: &Attribute| own.value.as_str().unwrap_or(&file.text[own.value.bytes.clone()]).to_owned();
        set(&mut variable.type_text, block.attribute("type").map(type_text));
        set(&mut variable.ephemeral, flag(block, "ephemeral"));
        if let Some(default) = block.attribute("default") {
            variable.default = Some(file.text[default.value.bytes.clone()].replace("\r\n", "\n"));
            variable.default_source = Some((self.index, default.value.bytes.clone()));
            variable.default_value = value::literal(&default.value);
        }
        Ok(())
    }

    fn output(&mut self, name: &str, block: &Block) -> Result<()> {
        let r#type = self.r#type(block)?;
        let output = self.module.outputs.entry(name.to_owned()).or_insert_with(|| Output {
            place: self.file.place(block.bytes.start),
            description: String::new(),
            deprecated: None,
            sensitive: false,
            value: (self.index, 0..0),
            declared_type: None,
            expression: None,
        });
        set(&mut output.declared_type, r#type.map(Some));
        set(&mut output.description, block.text("description"));
        set(&mut output.deprecated, block.text("deprecated").map(Some));
        set(&mut output.sensitive, flag(block, "sensitive"));
        if let Some(value) = block.attribute("value") {
            output.value = (self.index, value.value.bytes.clone());
            output.expression = (!self.file.is_json()).then(|| value.value.clone());
        }
        Ok(())
    }

    fn configuration(&mut self, name: &str, block: &Block) {
        self.module.providers.entry(name.to_owned()).or_default();
        let key = (name.to_owned(), block.text("alias").unwrap_or_default());
        let new = Configuration { place: self.file.place(block.bytes.start), arguments: BTreeMap::new(), last_file: 0 };
        let configuration = self.module.configurations.entry(key).or_insert(new);
        configuration.arguments.extend(argument::read(block, self.file, self.index));
        configuration.arguments.remove("alias");
        configuration.last_file = self.index;
    }

    fn call(&mut self, name: &str, block: &Block) {
        let earlier = self.module.calls.get(name).map(|call| call.instances);
        let instances = instances(block).or(earlier).unwrap_or(Instances::One);
        if let Some(source) = block.attribute("source") {
            let call = Call {
                place: self.file.place(source.value.bytes.start),
                source: value::text(&source.value).unwrap_or_default(),
                version: block.text("version").unwrap_or_default(),
                module: None,
                instances,
            };
            self.module.calls.insert(name.to_owned(), call);
        }
        self.module.calls.entry(name.to_owned()).and_modify(|call| call.instances = instances);
    }

    fn resource(&mut self, type_name: &str, name: &str, block: &Block) {
        let prefix = if block.kind == "resource" { String::new() } else { format!("{}.", block.kind) };
        let first_word = |name: &str, separator| name.split(separator).next().unwrap_or_default().to_owned();
        let resource = self.module.resources.entry(format!("{prefix}{type_name}.{name}")).or_insert_with(|| Resource {
            place: self.file.place(block.bytes.start),
            kind: block.kind.clone(),
            type_name: type_name.to_owned(),
            prevent_destroy: false,
            provider: first_word(type_name, '_'),
            dynamic_blocks: BTreeSet::new(),
            instances: Instances::One,
        });
        let named = block.attribute("provider").and_then(|provider| value::dotted(&provider.value));
        set(&mut resource.provider, named.map(|name| first_word(&name, '.')));
        set(&mut resource.instances, instances(block));
        set(&mut resource.prevent_destroy, prevent_destroy(block));
        dynamic_blocks(block, &mut resource.dynamic_blocks);
        self.module.providers.entry(resource.provider.clone()).or_default();
    }

    fn r#type(&self, block: &Block) -> Result<Option<Type>> {
        let Some(given) = block.attribute("type") else { return Ok(None) };
        Type::read(&given.value, &self.file.text)
            .map(Some)
            .map_err(|problem| self.file.place(given.value.bytes.start).error(problem))
    }

    /// In JSON, what is left must be something that scanners can read too.
    fn removal(&self, block: &Block) -> Edit {
        let text = match block.kind.as_str() {
            _ if !self.file.is_json() => "",
            "variable" => r#"{ "default": null }"#,
            _ => "[]",
        };
        let edit = Edit { file: self.index, bytes: block.bytes.clone(), text: text.to_owned() };
        self.as_comment(&block.kind, &block.bytes).filter(|_| block.labels.is_empty()).unwrap_or(edit)
    }

    /// In JSON, the edit that makes a comment of the member `name`, whose value has the bytes `value`.
    fn as_comment(&self, name: &str, value: &Range<usize>) -> Option<Edit> {
        let before = self.file.text.get(..value.start).filter(|_| self.file.is_json())?;
        let start = before.trim_end().strip_suffix(':')?.trim_end().strip_suffix(&format!("\"{name}\""))?.len();
        Some(Edit { file: self.index, bytes: start..value.end, text: r#""//": """#.to_owned() })
    }
}

/// Adds the literal text in a backend's `argument` by its dotted name.
fn add_texts(name: String, argument: &Argument, texts: &mut BTreeMap<String, String>) {
    let blocks = match argument {
        Argument::Value { literal, .. } => {
            return texts.extend(literal.iter().filter_map(|text| Some((name.clone(), text.as_str()?.to_owned()))));
        }
        Argument::Block(block) => std::slice::from_ref(block),
        Argument::Blocks(blocks) => blocks,
        Argument::Computed => &[],
    };
    blocks.iter().flatten().for_each(|(inner, argument)| add_texts(format!("{name}.{inner}"), argument, texts));
}

fn dynamic_blocks(block: &Block, found: &mut BTreeSet<String>) {
    fn in_json(name: &str, given: &Expression, found: &mut BTreeSet<String>) {
        given.as_array().iter().flat_map(|members| members.iter()).for_each(|member| in_json(name, member, found));
        for (key, member) in given.as_object().iter().flat_map(|members| members.iter()) {
            let key = value::key(key).unwrap_or_default();
            in_json(&key, member, found);
            found.extend((name == "dynamic").then_some(key));
        }
    }
    block.attributes.iter().for_each(|attribute| in_json(&attribute.name, &attribute.value, found));
    for nested in &block.blocks {
        found.extend(nested.labels.first().filter(|_| nested.kind == "dynamic").cloned());
        dynamic_blocks(nested, found);
    }
}

fn prevent_destroy(block: &Block) -> Option<bool> {
    // In JSON it is an object, or a list of one.
    let in_json = || {
        let given = &block.attribute("lifecycle")?.value;
        let lifecycle = given.as_array().and_then(|list| list.first()).unwrap_or(given);
        value::literal(value::member(lifecycle, "prevent_destroy")?).map(|value| value == true || value == "true")
    };
    let lifecycle = block.blocks.iter().find(|nested| nested.kind == "lifecycle");
    lifecycle.and_then(|lifecycle| flag(lifecycle, "prevent_destroy")).or_else(in_json)
}

fn instances(block: &Block) -> Option<Instances> {
    let count = block.attribute("count").map(|_| Instances::Count);
    count.or(block.attribute("for_each").map(|_| Instances::ForEach))
}

fn set<T>(slot: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *slot = given;
    }
}

/// The engine converts `"true"`.
fn flag(block: &Block, name: &str) -> Option<bool> {
    value::literal(&block.attribute(name)?.value).map(|value| value == true || value == "true")
}

pub(crate) fn stem(name: &str) -> Option<&str> {
    EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension))
}
