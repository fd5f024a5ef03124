//! Terraform's own arguments of a resource or a module call.

use heck::ToUpperCamelCase;
use terrane_hcl::{
    syntax::{self, Attribute, Block, Expression, Kind, Step},
    value,
};

use crate::{
    rust::{
        text,
        types::Type,
        value::{Form, Value},
    },
    source::walk,
    translate::Translator,
};

impl Translator<'_> {
    /// The calls after `build`, for a block of the type `own`.
    pub(super) fn meta_arguments(&mut self, meta: &Block, own: &Type) -> Vec<String> {
        let mut calls = Vec::new();
        for Attribute { name, start, value } in &meta.attributes {
            match &**name {
                "provider" => calls.extend(self.alias(value).map(|alias| format!(".provider({alias})"))),
                "providers" => calls.extend(self.passed_providers(value)),
                "depends_on" => calls.extend(self.dependencies(value)),
                "lifecycle" | "connection" | "provisioner" => {
                    _ = self.fail(*start, format!("`{name}` is a block; remove the `=`"))
                }
                _ => {}
            }
        }
        if meta.attribute("count").is_some() && meta.attribute("for_each").is_some() {
            self.fail(meta.bytes.start, "a block cannot have both `count` and `for_each`; remove one");
        }
        for block in &meta.blocks {
            match &*block.kind {
                "lifecycle" => calls.extend(self.lifecycle(block, own)),
                "connection" => {
                    calls.push(format!(".connection({})", self.with_own(own, |this| this.connection(block))))
                }
                "provisioner" => {
                    calls.push(format!(".provisioner({})", self.with_own(own, |this| this.provisioner(block))))
                }
                name => _ = self.fail(block.bytes.start, format!("`{name}` is an argument; add an `=`")),
            }
        }
        calls
    }

    pub(super) fn dependencies(&mut self, list: &Expression) -> Vec<String> {
        let dependency = |this: &mut Self, member: &Expression| {
            // The engine waits for the whole block, whichever instance or output is named.
            let whole = match &member.kind {
                Kind::Traversal(start, steps) => {
                    start.as_name().and_then(|name| Some(walk::split_address(name, steps)?.0))
                }
                _ => None,
            };
            let value = whole.and_then(|whole| this.look_up(&whole)).unwrap_or_else(|| this.expression(member));
            let is_block = value.origin.is_reference && matches!(value.r#type.leaf(), Type::Object(_));
            match &value.form {
                Form::Handle(name) | Form::Variable(name) if is_block => Some(format!(".depends_on(&{name})")),
                // A setting is known before anything is made.
                _ if value.origin.setting.is_some() => None,
                _ => Some(format!(".depends_on(&{}.cast::<Untyped>())", value.receiver_as(&Type::Any))),
            }
        };
        self.bare_list(list).iter().filter_map(|member| dependency(self, member)).collect()
    }

    /// A `precondition`, `assert` or the like, as the arguments of its method.
    pub(super) fn assertion(&mut self, block: &Block, own: Option<&Type>) -> Vec<String> {
        self.allow_only(block, &["condition", "error_message"]);
        let condition = self.required(block, "condition").map(|condition| {
            self.counted(|this| match own {
                Some(own) => this.with_own(own, |this| this.condition(&condition.value)),
                None => this.expression_as(&condition.value, &Type::Bool),
            })
        });
        let message =
            self.required(block, "error_message").map(|message| self.expression_as(&message.value, &Type::String));
        condition.into_iter().chain(message).collect()
    }

    /// A closure in which `self` is its parameter.
    fn with_own(&mut self, own: &Type, body: impl FnOnce(&mut Self) -> String) -> String {
        self.scope.push(("self".to_owned(), Value::reference(Form::Handle("own".to_owned()), own.clone())));
        let body = body(self);
        self.scope.pop();
        text::closure(if crate::rust::scan::names_in(&body).contains("own") { "own" } else { "_" }, &body)
    }

    /// The alias that `provider` names, unless it names a default configuration.
    fn alias(&mut self, provider: &Expression) -> Option<String> {
        let name = value::dotted(provider).unwrap_or_default();
        let is_plain = !matches!(&provider.kind, Kind::Traversal(_, steps) if steps.len() > 1);
        match self.look_up(&format!("provider.{name}")) {
            Some(alias) if is_plain => Some(alias.typed()),
            None if !name.is_empty() && !name.contains('.') => None,
            None if self.job.is_sample => {
                self.note(provider.bytes.start, format!("add `.provider(&alias)` after `.build()`, for `{name}`"));
                None
            }
            _ => Some(
                self.fail(provider.bytes.start, format!("there is no `provider` block for `{name}`; add one")).typed(),
            ),
        }
    }

    fn passed_providers(&mut self, providers: &Expression) -> Vec<String> {
        let Some(members) = providers.as_object() else {
            return vec![self.fail(providers.bytes.start, "`providers` must be a map; write it as one").typed()];
        };
        let pass = |(key, provider): &(Expression, Expression)| {
            let name = value::dotted(key).unwrap_or_default();
            Some(match (self.alias(provider), name.contains('.')) {
                (Some(alias), _) => format!(".pass_provider({}, {alias})", text::string(&name)),
                (None, true) => format!(".pass_default_provider({})", text::string(&name)),
                (None, false) => return None,
            })
        };
        members.iter().filter_map(pass).collect()
    }

    fn lifecycle(&mut self, block: &Block, own: &Type) -> Vec<String> {
        let mut calls = Vec::new();
        for Attribute { name, start, value } in &block.attributes {
            match &**name {
                "prevent_destroy" | "create_before_destroy" => {
                    calls.extend(self.flag(block, name).map(|flag| format!(".{name}({flag})")))
                }
                "ignore_changes" if value::dotted(value).is_some_and(|word| word == "all") => {
                    calls.push(".ignore_all_changes()".to_owned())
                }
                "ignore_changes" => {
                    for ignored in self.bare_list(value) {
                        let (first, rest) = match &ignored.kind {
                            Kind::Traversal(first, rest) => (&**first, &rest[..]),
                            _ => (&ignored, &[][..]),
                        };
                        let first = Step::Attribute(first.as_name().unwrap_or_default().to_owned(), *start);
                        let attribute = self.steps(
                            Value::reference(Form::Handle("own".to_owned()), own.clone()),
                            &[&[first], rest].concat(),
                        );
                        // `own` is a reference already.
                        calls.push(format!(
                            ".ignore_changes(|own| {})",
                            attribute.expr().replacen("Expr::from(&own)", "Expr::from(own)", 1)
                        ));
                    }
                }
                "replace_triggered_by" => {
                    for trigger in self.bare_list(value) {
                        calls.push(format!(".replace_triggered_by({})", self.expression(&trigger).typed()));
                    }
                }
                "enabled" => calls.push(text::call(".enabled", &[self.expression_as(value, &Type::Bool)])),
                _ => _ = self.fail(*start, format!("Terrane has no `{name}` in a `lifecycle` block; remove it")),
            }
        }
        for nested in &block.blocks {
            match &*nested.kind {
                "precondition" => calls.push(text::call(".precondition", &self.assertion(nested, None))),
                "postcondition" => calls.push(text::call(".postcondition", &self.assertion(nested, Some(own)))),
                "action_trigger" => calls.extend(self.action_trigger(nested)),
                name => {
                    _ = self
                        .fail(nested.bytes.start, format!("Terrane has no `{name}` in a `lifecycle` block; remove it"))
                }
            }
        }
        calls
    }

    fn action_trigger(&mut self, block: &Block) -> Vec<String> {
        self.allow_only(block, &["actions", "condition", "events"]);
        let mut list = |name| self.required(block, name).map(|list| self.bare_list(&list.value)).unwrap_or_default();
        let (events, actions) = (list("events"), list("actions"));
        let event = |event: &Expression| {
            format!("terrane::ActionEvent::{}", event.as_name().unwrap_or_default().to_upper_camel_case())
        };
        let events = text::sequence("[", &Vec::from_iter(events.iter().map(event)), "]");
        let condition =
            block.attribute("condition").map_or("true".to_owned(), |own| self.expression_as(&own.value, &Type::Bool));
        let trigger = |action| {
            let action = format!("&{}", self.expression(action).typed().trim_start_matches('&'));
            text::call(".action_trigger", &[events.clone(), action, condition.clone()])
        };
        actions.iter().map(trigger).collect()
    }

    /// The members of a list of references. Terraform before 0.12 had them in quotes.
    fn bare_list(&mut self, list: &Expression) -> Vec<Expression> {
        let Some(members) = list.as_array() else {
            self.fail(list.bytes.start, "this must be a list of references; write it as one");
            return Vec::new();
        };
        let unquoted = |member: &Expression| {
            let mut parsed = member.as_str().and_then(|text| syntax::parse_expression(text).ok())?;
            walk::relocate(&mut parsed, member.bytes.start);
            Some(parsed)
        };
        members.iter().map(|member| unquoted(member).unwrap_or_else(|| member.clone())).collect()
    }
}
