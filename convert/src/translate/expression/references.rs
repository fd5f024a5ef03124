//! References, and the attributes, indices and splats after them.

use terrane_gen::names;
use terrane_hcl::{syntax::Step, value};

use crate::{
    rust::{
        plain::Plain,
        text,
        types::{Getters, Type},
        value::{Form, Origin, Value},
    },
    settings::WORKSPACE,
    source::{types, walk},
    translate::Translator,
};

impl Translator<'_> {
    pub(super) fn reference(&mut self, name: &str, steps: &[Step], at: usize) -> Value {
        let split = walk::split_address(name, steps);
        let with_step = steps.first().and_then(walk::step_name).map(|step| format!("{name}.{step}"));
        let bound = self.scope.iter().rfind(|(own, _)| own == name || Some(own) == with_step.as_ref());
        if let Some((own, value)) = bound.cloned() {
            return self.steps(value, &steps[usize::from(own != name)..]);
        }
        let Some((address, rest)) = split else {
            return self.fail(at, format!("`{name}` is not declared here; correct the reference"));
        };
        let start = match &*address {
            "path.module" | "path.root" => Value::reference(Form::Expr("func::path_module()".to_owned()), Type::String),
            "path.cwd" => {
                self.note(at, "`path.cwd` is now the stack's folder");
                Value::reference(Form::Expr("func::path_cwd()".to_owned()), Type::String)
            }
            "terraform.workspace" if self.declared.contains(&format!("var.{WORKSPACE}")) => {
                self.fail(at, format!("this would become the setting `{WORKSPACE}`; rename the variable of that name"))
            }
            "terraform.workspace" => self.look_up(&format!("var.{WORKSPACE}")).unwrap_or_else(Value::null),
            _ => match self.look_up(&address) {
                Some(value) => value,
                None => return self.unknown_reference(address, rest, at),
            },
        };
        start.origin.setting.iter().for_each(|name| _ = self.uses.types.entry(name.clone()).or_default());
        let variable = address.strip_prefix("var.").and_then(|name| self.source.root().variables.get(name));
        let Some(declared) = variable.filter(|_| start.origin.is_declared).map(|variable| &variable.r#type) else {
            return self.steps(start, rest);
        };
        // The longest start of the reference that is still a part of the setting in Rust.
        let (mut part, mut constraint, mut done) = (start, declared, 0);
        while let Some(inner) = rest.get(done).and_then(|_| types::at(constraint, &rest[done..=done]))
            && part.as_place().is_some_and(|place| matches!(place.plain, Plain::Struct(_)))
        {
            (part, constraint, done) = (self.steps(part, &rest[done..=done]), inner, done + 1);
        }
        part.origin.constraint = (!types::is_primitive(constraint)).then(|| constraint.to_string());
        let is_converted = types::has_open_conversion(constraint, false) && !part.is_flat_setting();
        let value = self.steps(part.clone(), &rest[done..]);
        match (self.stores_types && !value.r#type.is_primitive()) || is_converted {
            true => self.steps(part.with_its_type(), &rest[done..]),
            false => value,
        }
    }

    fn unknown_reference(&mut self, address: String, steps: &[Step], at: usize) -> Value {
        let reason = if self.declared.contains(&address) {
            format!("`{address}` and this block refer to each other")
        } else if self.job.is_sample || address == "terraform.applying" {
            format!("`{address}` is not declared")
        } else {
            return self.fail(at, format!("`{address}` is not declared here; correct the reference"));
        };
        // A reference to a whole module would make a circle that one to an output does not.
        let written = steps.iter().map_while(|step| match step {
            Step::Attribute(name, _) => Some(format!(".{name}")),
            Step::Index(key) => {
                Some(format!("[{}]", value::literal(key).filter(|key| !key.to_string().contains(['{', '}']))?))
            }
            Step::Splat(_) => None,
        });
        let written = Vec::from_iter(written);
        let start = self.raw(&(address + &written.concat()), &[], at, reason);
        self.steps(start, &steps[written.len()..])
    }

    pub fn steps(&mut self, mut value: Value, mut steps: &[Step]) -> Value {
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            value = match step {
                Step::Attribute(name, at) => self.attribute(&value, name, *at),
                Step::Index(key) => match (key.as_str(), &value.r#type) {
                    (Some(name), Type::Object(_)) => self.attribute(&value, name, key.bytes.start),
                    _ => {
                        let key = self.expression(key);
                        self.index(&value, &key)
                    }
                },
                Step::Splat(length) => {
                    let each;
                    (each, steps) = rest.split_at(rest.len().min(*length));
                    self.splat(&value, each)
                }
            };
        }
        value
    }

    fn attribute(&mut self, value: &Value, name: &str, at: usize) -> Value {
        let Type::Object(object) = &value.r#type else {
            return match value.origin.is_reference && !matches!(value.r#type, Type::Map(_)) {
                true => untyped_attribute(value, name),
                // `attribute` would give null for what a literal lacks, where Terraform fails.
                false => self.index(value, &Value::literal(name)),
            };
        };
        let receiver = || if let Form::Handle(handle) = &value.form { handle.clone() } else { value.receiver() };
        match &object.getters {
            Getters::Generated(fields) => {
                let Some(field) = fields.shape().field(name).filter(|field| !field.write_only) else {
                    return untyped_attribute(value, name);
                };
                if field.docs.deprecated.is_some() {
                    self.use_deprecated(name, at);
                }
                part_of(
                    value,
                    format!("{}.{}()", receiver(), names::method(name)),
                    Type::of_field(fields, name, &field.r#type),
                )
            }
            Getters::Derived(own) => match (own.fields.iter().find(|field| field.key == name), value.as_place()) {
                (Some(field), Some(place)) if !matches!(place.plain, Plain::Option(_)) => {
                    let mut read = of_place(format!("{}.{}", place.code, field.name), &field.plain, false);
                    read.origin.is_declared = true;
                    read
                }
                (Some(field), _) => {
                    let mut read =
                        part_of(value, format!("{}.{}()", receiver(), field.name), Type::of_plain(&field.plain));
                    read.origin.is_optional = matches!(field.plain, Plain::Option(_));
                    if matches!(field.plain, Plain::Unordered(_)) { as_set(&read) } else { read }
                }
                (None, _) => self.index(value, &Value::literal(name)),
            },
            Getters::Fields(fields) => match fields.iter().find(|(key, ..)| key == name) {
                // It may be a literal.
                Some((_, field, r#type)) => {
                    let origin = Origin { is_computed: true, ..Origin::default() };
                    Value { form: Form::Variable(format!("{}.{field}", receiver())), r#type: r#type.clone(), origin }
                }
                None => self.fail(at, format!("the module has no output `{name}`; correct the reference")),
            },
            Getters::None => part_of(value, format!("{}.attribute({})", receiver(), text::string(name)), Type::Any),
        }
    }

    pub fn use_deprecated(&mut self, name: &str, at: usize) {
        self.deprecated.insert(self.part);
        self.note(at, format!("`{name}` is deprecated"));
    }

    pub(super) fn index(&mut self, value: &Value, key: &Value) -> Value {
        let (receiver, key_code, member) = match value.r#type.closed() {
            Type::List(member) => (value.receiver(), self.argument(key, &Type::Number), (*member).clone()),
            Type::Map(member) => (value.receiver(), self.argument(key, &Type::String), (*member).clone()),
            _ if matches!(key.r#type, Type::String | Type::Number) => {
                (value.receiver_as(&Type::Any), key.typed(), Type::Any)
            }
            _ => (value.receiver_as(&Type::Any), key.typed_as(&Type::Any), Type::Any),
        };
        let mut member = part_of(value, receiver + &text::call(".get", &[key_code]), member);
        member.origin.is_computed |= key.origin.is_computed;
        member.origin.is_exposed &= !key.origin.is_computed;
        member
    }

    fn splat(&mut self, value: &Value, steps: &[Step]) -> Value {
        let (receiver, member) = match value.r#type.closed() {
            Type::List(_) if steps.is_empty() => return value.clone(),
            Type::List(member) => (value.receiver(), (*member).clone()),
            Type::Set(member) => (text::call("func::tolist", &[value.typed()]), (*member).clone()),
            Type::Object(_) if matches!(value.form, Form::Handle(_)) => {
                return Value::list(vec![self.steps(value.clone(), steps).into()]);
            }
            _ => (value.receiver_as(&Type::Any), Type::Any),
        };
        let name = self.names.take(&["item".to_owned()], "_");
        let each = self.steps(Value::reference(Form::Variable(name.clone()), member), steps);
        self.names.release(&name);
        let body = if steps.is_empty() { name.clone() } else { each.expr() };
        part_of(value, format!("{receiver}.splat({})", text::closure(&name, &body)), Type::list(each.r#type))
    }

    /// A plain value, as HCL sees it.
    pub fn place(code: String, plain: &Plain, is_reference: bool) -> Value {
        of_place(code, plain, is_reference)
    }
}

fn of_place(code: String, plain: &Plain, is_reference: bool) -> Value {
    let value = Value::plain(code, plain.clone(), is_reference);
    if matches!(plain, Plain::Unordered(_)) { as_set(&value) } else { value }
}

fn as_set(list: &Value) -> Value {
    let member = list.r#type.member().cloned().unwrap_or(Type::Any);
    Value::computed(text::call("func::toset", &[list.typed()]), Type::set(member), [list])
}

fn untyped_attribute(value: &Value, name: &str) -> Value {
    part_of(value, format!("{}.attribute({})", value.receiver_as(&Type::Any), text::string(name)), Type::Any)
}

fn part_of(whole: &Value, code: String, r#type: Type) -> Value {
    let origin = Origin { is_reference: whole.origin.is_reference, ..Origin::computed_from([whole]) };
    Value { form: Form::Expr(code), r#type: r#type.closed(), origin }
}
