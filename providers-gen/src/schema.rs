//! Lowers the output of `terraform providers schema -json` to the model.

use serde_json::Value;

use crate::{
    Error,
    model::{Block, Collection, Docs, Field, Function, Kind, Leaf, Schema, Shape, Type},
    shapes::Shapes,
};

/// The deepest that blocks, objects and collections may be nested. The aws provider reaches 14.
const MAX_DEPTH: usize = 32;

impl Schema {
    /// Every provider in the output of `providers schema -json`, without versions, which it does not give.
    ///
    /// Descriptions are dropped unless `with_docs` is true.
    pub fn from_schema(json: &str, with_docs: bool) -> Result<Vec<Self>, Error> {
        let mut deserializer = serde_json::Deserializer::from_str(json.trim_start_matches('\u{feff}'));
        let document: Value = serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
            let message = match error.inner().to_string() {
                message if message.starts_with("recursion limit") => too_deep(),
                message => format!("not valid JSON: {message}"),
            };
            Error { at: error.path().to_string(), message }
        })?;
        let Some(providers) = document["provider_schemas"].as_object().filter(|providers| !providers.is_empty()) else {
            let message = "expected at least one provider, as `terraform providers schema -json` prints after `init`";
            return Err(Error { at: "provider_schemas".to_owned(), message: message.to_owned() });
        };
        let lower = |(source, schema): (&String, &Value)| {
            let path = vec!["provider_schemas".to_owned(), source.clone()];
            Lowering { with_docs, path, ..Lowering::default() }.provider(source, schema)
        };
        providers.iter().map(lower).collect()
    }
}

fn too_deep() -> String {
    format!("blocks and types are nested more than {MAX_DEPTH} deep")
}

#[derive(Default)]
struct Lowering {
    with_docs: bool,
    path: Vec<String>,
    depth: usize,
    shapes: Shapes,
}

type Lowered<T> = Result<T, Error>;

impl Lowering {
    fn provider(mut self, source: &str, schema: &Value) -> Lowered<Schema> {
        let source = terrane_hcl::without_default_host(source);
        let is_part = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
        };
        if !source.split('/').all(is_part) || !schema.is_object() {
            return Err(self.error("expected a source address such as `hashicorp/aws`, holding an object"));
        }
        let configuration = match &schema["provider"]["block"] {
            Value::Null => Shape::default(),
            block => self.within("provider.block", |lowering| lowering.block(block))?,
        };
        let mut blocks = Vec::new();
        let sections = ["resource_schemas", "data_source_schemas", "ephemeral_resource_schemas", "action_schemas"];
        for (kind, section) in Kind::ALL.into_iter().zip(sections) {
            blocks.extend(self.each(schema, section, |lowering, name, entry| {
                let mut shape = lowering.within("block", |lowering| lowering.block(&entry["block"]))?;
                // SDKv2 lists `id` as optional in every resource, yet refuses it.
                let is_own_id = |field: &&mut Field| kind == Kind::Resource && field.name == "id" && field.computed;
                shape.fields.iter_mut().filter(is_own_id).for_each(|id| id.optional = false);
                Ok(Block { kind, name: name.to_owned(), shape })
            })?);
        }
        let functions = self.each(schema, "functions", Self::function)?;
        Ok(Schema {
            source: source.to_owned(),
            version: String::new(),
            shapes: self.shapes.all,
            configuration,
            blocks,
            functions,
            ..Schema::default()
        })
    }

    fn block(&mut self, block: &Value) -> Lowered<Shape> {
        if !block.is_object() {
            return Err(self.error("expected an object"));
        }
        let mut fields = self.each(block, "attributes", Self::attribute)?;
        fields.extend(self.each(block, "block_types", Self::nested_block)?);
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        match fields.windows(2).find(|pair| pair[0].name == pair[1].name) {
            Some(pair) => Err(self.error(format!("`{}` is both an attribute and a block", pair[0].name))),
            None => Ok(Shape { fields, padded: false, docs: self.docs(block) }),
        }
    }

    fn attribute(&mut self, name: &str, attribute: &Value) -> Lowered<Field> {
        let r#type = match (&attribute["nested_type"], &attribute["type"]) {
            (Value::Null, r#type) => self.within("type", |lowering| lowering.r#type(name, r#type))?,
            (nested, _) => self.within("nested_type", |lowering| lowering.nested(name, nested, nested))?,
        };
        let flag = |name: &str| match &attribute[name] {
            Value::Null => Ok(false),
            value => value.as_bool().ok_or_else(|| self.error(format!("`{name}` must be true or false"))),
        };
        Ok(Field {
            name: name.to_owned(),
            r#type,
            required: flag("required")?,
            optional: flag("optional")?,
            computed: flag("computed")?,
            sensitive: flag("sensitive")?,
            write_only: flag("write_only")?,
            docs: self.docs(attribute),
            ..Field::default()
        })
    }

    fn nested_block(&mut self, name: &str, nesting: &Value) -> Lowered<Field> {
        let required = nesting["min_items"].as_u64().is_some_and(|least| least > 0);
        Ok(Field {
            name: name.to_owned(),
            r#type: self.nested(name, nesting, &nesting["block"])?,
            required,
            optional: !required,
            block: true,
            at_most_one: nesting["max_items"] == 1,
            at_least: nesting["min_items"].as_u64().filter(|least| *least > 1).map_or(0, |least| least.min(9) as u8),
            docs: self.docs(&nesting["block"]),
            ..Field::default()
        })
    }

    fn nested(&mut self, name: &str, nesting: &Value, body: &Value) -> Lowered<Type> {
        let collections = match nesting["nesting_mode"].as_str().map(|mode| (mode, Collection::named(mode))) {
            Some(("single" | "group", _)) => Vec::new(),
            Some((_, Some(collection))) => vec![collection],
            _ => return Err(self.error("`nesting_mode` must be single, group, list, set or map")),
        };
        let shape = self.deeper(|lowering| match std::ptr::eq(nesting, body) {
            true => lowering.block(body),
            false => lowering.within("block", |lowering| lowering.block(body)),
        })?;
        // The description goes on the field, so that blocks which differ only in their descriptions share a shape.
        Ok(Type { collections, leaf: self.intern(name, Shape { docs: Docs::default(), ..shape }) })
    }

    fn r#type(&mut self, name: &str, r#type: &Value) -> Lowered<Type> {
        let word = r#type.as_str().or(r#type[0].as_str()).unwrap_or_default();
        if let (Some(collection), Some(inner)) = (Collection::named(word), r#type.get(1)) {
            let mut inner = self.deeper(|lowering| lowering.r#type(name, inner))?;
            inner.collections.insert(0, collection);
            return Ok(inner);
        }
        let leaf = match (word, &r#type[1]) {
            ("dynamic", Value::Null) | ("tuple", Value::Array(_)) => Some(Leaf::Any),
            ("object", Value::Object(attributes)) => {
                let attribute = |(name, r#type): (&String, &Value)| {
                    let r#type =
                        self.within(name, |lowering| lowering.deeper(|lowering| lowering.r#type(name, r#type)))?;
                    Ok(Field { name: name.clone(), r#type, optional: true, ..Field::default() })
                };
                let mut fields = attributes.iter().map(attribute).collect::<Lowered<Vec<_>>>()?;
                fields.sort_by(|a, b| a.name.cmp(&b.name));
                Some(self.intern(name, Shape { fields, padded: true, docs: Docs::default() }))
            }
            _ => Leaf::named(word).filter(|_| r#type.is_string()),
        };
        leaf.map(|leaf| Type { collections: Vec::new(), leaf })
            .ok_or_else(|| self.error("expected a type such as \"string\" or [\"list\", \"number\"]"))
    }

    fn function(&mut self, name: &str, function: &Value) -> Lowered<Function> {
        let fixed = function["parameters"].as_array().into_iter().flatten().map(|parameter| (parameter, false));
        let mut parameters = Vec::new();
        for (parameter, optional) in fixed.chain(function.get("variadic_parameter").map(|parameter| (parameter, true)))
        {
            let name = parameter["name"].as_str().unwrap_or_default();
            parameters.push(Field { optional, ..self.within(name, |lowering| lowering.attribute(name, parameter))? });
        }
        let returns = self.within("return_type", |lowering| lowering.r#type(name, &function["return_type"]))?;
        Ok(Function { name: name.to_owned(), parameters, returns, docs: self.docs(function) })
    }

    fn docs(&self, item: &Value) -> Docs {
        let text = |key: &str| item[key].as_str().filter(|_| self.with_docs).unwrap_or_default().to_owned();
        let is_deprecated =
            item["deprecated"] == true || item["deprecation_message"].as_str().is_some_and(|text| !text.is_empty());
        Docs { description: text("description"), deprecated: is_deprecated.then(|| text("deprecation_message")) }
    }

    fn intern(&mut self, field: &str, shape: Shape) -> Leaf {
        // The path is `provider_schemas`, the source, a section, and then a name in any section but `provider`.
        let owner = self.path.get(3).filter(|_| self.path[2] != "provider.block");
        self.shapes.intern(owner.map_or("provider", String::as_str), field, shape)
    }

    /// Lowers each entry of the object at `key`, which may be absent, in the order of their names.
    fn each<T>(
        &mut self,
        parent: &Value,
        key: &str,
        lower: impl Fn(&mut Self, &str, &Value) -> Lowered<T>,
    ) -> Lowered<Vec<T>> {
        self.within(key, |lowering| {
            let mut entries: Vec<_> = match &parent[key] {
                Value::Null => Vec::new(),
                Value::Object(entries) => entries.iter().collect(),
                _ => return Err(lowering.error("expected an object")),
            };
            entries.sort_by_key(|(name, _)| *name);
            entries
                .into_iter()
                .map(|(name, entry)| lowering.within(name, |lowering| lower(lowering, name, entry)))
                .collect()
        })
    }

    fn within<T>(&mut self, step: &str, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.path.push(step.to_owned());
        let lowered = lower(self);
        self.path.pop();
        lowered
    }

    fn deeper<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.depth += 1;
        let lowered = if self.depth > MAX_DEPTH { Err(self.error(too_deep())) } else { lower(self) };
        self.depth -= 1;
        lowered
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error { at: self.path.join("."), message: message.into() }
    }
}
