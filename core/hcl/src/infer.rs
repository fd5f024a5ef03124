//! The types of outputs, where they are certain. `None` always means "only the engine can tell".

use std::collections::{BTreeMap, HashMap};

use crate::{
    Module, Resource, Tree, Type,
    model::Instances,
    syntax::{Call, Expression, Kind, Part, Step},
};

/// How many expressions are followed, one inside another. It bounds the recursion through locals and modules.
const MAX_DEPTH: usize = 100;

const STRING_FUNCTIONS: &str = "abspath base64decode base64encode base64sha256 basename chomp cidrhost cidrnetmask \
    cidrsubnet dirname file filebase64 format formatdate join jsonencode lower md5 replace sha1 sha256 sha512 substr \
    title tostring trim trimprefix trimspace trimsuffix upper urlencode yamlencode";

/// Gives the type of one attribute of a resource, from the source of its provider.
type Attributes<'a> = &'a dyn Fn(&str, &Resource, &str) -> Option<Type>;

impl Tree {
    /// The type of each output of the root module, which is [`Type::Any`] unless it is certain.
    ///
    /// `attributes` takes a provider's source, a resource and the name of an attribute, and gives its type.
    pub fn output_types(&self, attributes: Attributes<'_>) -> BTreeMap<&str, Type> {
        let mut inference = Inference { tree: self, attributes, module: 0, depth: 0, known: HashMap::new() };
        self.root().outputs.keys().map(|name| (name.as_str(), inference.output(0, name).unwrap_or_default())).collect()
    }
}

struct Inference<'a> {
    tree: &'a Tree,
    attributes: Attributes<'a>,
    module: usize,
    depth: usize,
    /// The types of locals and outputs, by the address of their expression.
    known: HashMap<*const Expression, Option<Type>>,
}

impl<'a> Inference<'a> {
    fn output(&mut self, module: usize, name: &str) -> Option<Type> {
        let output = self.tree.modules[module].outputs.get(name)?;
        output.declared_type.clone().or_else(|| self.named(module, output.expression.as_ref()?))
    }

    fn named(&mut self, module: usize, expression: &Expression) -> Option<Type> {
        if let Some(known) = self.known.get(&std::ptr::from_ref(expression)) {
            return known.clone();
        }
        // A cycle finds this.
        self.known.insert(expression, None);
        let outer = std::mem::replace(&mut self.module, module);
        let found = self.of(expression);
        self.module = outer;
        self.known.insert(expression, found.clone());
        found
    }

    fn of(&mut self, expression: &Expression) -> Option<Type> {
        self.depth += 1;
        let found = if self.depth > MAX_DEPTH { None } else { self.expression(expression) };
        self.depth -= 1;
        found
    }

    fn expression(&mut self, expression: &Expression) -> Option<Type> {
        match &expression.kind {
            Kind::Bool(_) | Kind::Not(_) | Kind::Operation { is_arithmetic: false, .. } => Some(Type::Bool),
            Kind::Number(_) | Kind::Negative(_) | Kind::Operation { is_arithmetic: true, .. } => Some(Type::Number),
            Kind::Text(_) => Some(Type::String),
            // A lone interpolation keeps its own type.
            Kind::Template(parts) => match &parts[..] {
                [Part::Interpolation(only)] => self.of(only),
                _ => Some(Type::String),
            },
            Kind::Array(members) => Some(Type::List(self.common(members)?.into())),
            Kind::Parenthesis(inner) => self.of(inner),
            Kind::Conditional(parts) => self.common(&parts[1..]),
            Kind::For { is_object: true, .. } => Some(Type::Map(Box::default())),
            Kind::For { is_object: false, .. } => Some(Type::List(Box::default())),
            Kind::Call(call) if !call.expands => self.call(call),
            Kind::Traversal(start, steps) => self.traversal(start, steps),
            _ => None,
        }
    }

    fn call(&mut self, call: &Call) -> Option<Type> {
        let (name, first) = (call.name.as_str(), call.arguments.first()?);
        Some(match name {
            _ if STRING_FUNCTIONS.split(' ').any(|known| known == name) => Type::String,
            "length" | "tonumber" | "max" | "min" | "sum" | "ceil" | "floor" => Type::Number,
            "can" | "contains" | "tobool" | "alltrue" | "anytrue" | "startswith" | "endswith" => Type::Bool,
            "compact" | "keys" | "split" | "sort" | "formatlist" | "cidrsubnets" => Type::List(Type::String.into()),
            "try" | "coalesce" | "coalescelist" | "concat" => self.common(&call.arguments)?,
            "merge" => self.common(&call.arguments).filter(|merged| matches!(merged, Type::Map(_)))?,
            "sensitive" | "nonsensitive" => self.of(first)?,
            "one" | "element" => member(self.of(first)?)?,
            "tolist" | "distinct" | "slice" | "values" => Type::List(member(self.of(first)?)?.into()),
            "toset" => Type::Set(member(self.of(first)?)?.into()),
            _ => return None,
        })
    }

    /// The type that all of `choices` have. Null fits any, and `[]` and `{}` fit any list and map.
    fn common<'e>(&mut self, choices: impl IntoIterator<Item = &'e Expression>) -> Option<Type> {
        let is_empty_list = |choice: &Expression| choice.as_array().is_some_and(|members| members.is_empty());
        let is_empty_map = |choice: &Expression| choice.as_object().is_some_and(|members| members.is_empty());
        let (blank, full): (Vec<_>, Vec<_>) = choices
            .into_iter()
            .partition(|choice| matches!(choice.kind, Kind::Null) || is_empty_list(choice) || is_empty_map(choice));
        let first = self.of(full.first()?)?;
        let fits = |choice: &&Expression| match first {
            Type::List(_) => !is_empty_map(choice),
            Type::Map(_) => !is_empty_list(choice),
            _ => matches!(choice.kind, Kind::Null),
        };
        (blank.iter().all(fits) && full[1..].iter().all(|choice| self.of(choice).as_ref() == Some(&first)))
            .then_some(first)
    }

    fn traversal(&mut self, start: &Expression, steps: &[Step]) -> Option<Type> {
        let Some(root) = start.as_name() else { return follow(self.of(start)?, steps) };
        let (module, first): (&'a Module, _) = (&self.tree.modules[self.module], steps.first()?.name()?);
        match root {
            "var" => follow(module.variables.get(first)?.r#type.clone(), &steps[1..]),
            "local" => follow(self.named(self.module, module.locals.get(first)?)?, &steps[1..]),
            "path" | "terraform" => (first != "applying").then_some(Type::String),
            "module" => {
                let call = module.calls.get(first)?;
                of_instances(call.instances, &steps[1..], |output| self.output(call.module?, output))
            }
            _ => {
                let count = if root == "data" { 2 } else { 1 };
                let names = steps.get(..count)?.iter().map(Step::name).collect::<Option<Vec<_>>>()?;
                let resource = module.resources.get(&format!("{root}.{}", names.join(".")))?;
                let source = &module.providers.get(&resource.provider)?.source;
                of_instances(resource.instances, &steps[count..], |name| (self.attributes)(source, resource, name))
            }
        }
    }
}

/// What `steps` lead to from a resource or module whose attributes have the types that `attribute` gives.
fn of_instances(instances: Instances, steps: &[Step], attribute: impl FnOnce(&str) -> Option<Type>) -> Option<Type> {
    match (instances, steps) {
        (Instances::One, [first, rest @ ..]) if first.name().is_some() => follow(attribute(first.name()?)?, rest),
        (Instances::Count | Instances::ForEach, [Step::Index(_), first, rest @ ..]) => {
            follow(attribute(first.name()?)?, rest)
        }
        (Instances::One | Instances::Count, [Step::Splat(_), only]) => {
            Some(Type::List(attribute(only.name()?)?.into()))
        }
        _ => None,
    }
}

fn follow(start: Type, steps: &[Step]) -> Option<Type> {
    steps.iter().try_fold(start, |from, step| match (from, step) {
        (Type::Object(members), _) => Some(members.into_iter().find(|own| Some(&*own.name) == step.name())?.r#type),
        (Type::Map(member), Step::Attribute(..)) => Some(*member),
        (from, Step::Index(_)) => member(from),
        _ => None,
    })
}

fn member(collection: Type) -> Option<Type> {
    match collection {
        Type::List(member) | Type::Set(member) | Type::Map(member) => Some(*member),
        _ => None,
    }
}
