//! What an HCL stack imports from other stacks, and exports to them.

use terrane_hcl::syntax::Block;

use crate::{
    rust::{names, text, types::Type},
    translate::{Statement, Translator},
};

impl Translator<'_> {
    /// Reads `STACK#CONTRACT.FIELD` for the variable `name`.
    pub(super) fn imported(&mut self, name: &str, from: &str, r#type: &Type, at: usize) -> Statement {
        let parts = from.split_once('#').and_then(|(stack, rest)| Some((stack, rest.split_once('.')?)));
        let Some((stack, (contract, field))) = parts else {
            return self
                .fail(at, format!("`{from}` is not of the form `STACK#CONTRACT.FIELD`; correct it"))
                .typed()
                .into();
        };
        // The engine converts between kinds of collection, so only other types must be the same at both ends.
        let declared = if r#type.is_primitive() { r#type.clone() } else { Type::Any };
        let (rust, declaration) =
            self.contract(&format!("imported_{name}"), contract, &[(field, declared.clone())], at);
        let cast = if declared == *r#type { String::new() } else { format!(".cast::<{type}>()") };
        let code =
            format!("stack.import::<{rust}>({})?.{}{cast}", text::string(stack), terrane_gen::names::method(field));
        Statement { declarations: vec![declaration], can_fail: true, ..code.into() }
    }

    /// A contract, whose attributes are the values of the outputs of their names.
    pub(super) fn export(&mut self, block: &Block) -> Statement {
        let name = &block.labels[0];
        let r#type = |text: &String| text.parse().map_or(Type::Any, |constraint| Type::of_constraint(&constraint));
        let fields = Vec::from_iter(
            self.job.exports[name].iter().map(|(field, constraint)| (field.as_str(), r#type(constraint))),
        );
        let (rust, declaration) = self.contract(&format!("exported_{name}"), name, &fields, block.bytes.start);
        let field = |(field, r#type): &(&str, Type)| {
            let value = self.expression(&block.attribute(field)?.value);
            let value = value.converted(r#type);
            // An HCL stack exports these as a list or set, whatever the output is.
            let code = match r#type {
                Type::List(_) => text::call("func::tolist", &[value.typed_as(r#type)]),
                Type::Set(member) => text::call("func::toset", &[value.typed_as(&Type::List(member.clone()))]),
                _ => value.expr_as(r#type),
            };
            Some(format!("{}: {code}", terrane_gen::names::method(field)))
        };
        let value = text::sequence(&format!("&{rust} {{"), &Vec::from_iter(fields.iter().filter_map(field)), "}");
        Statement { declarations: vec![declaration], ..text::call("stack.export", &[value]).into() }
    }

    /// The name and the declaration of a contract's struct.
    fn contract(&mut self, wanted: &str, name: &str, fields: &[(&str, Type)], at: usize) -> (String, String) {
        let rust = self.type_names.take(&[names::of_type(wanted)], "");
        let mut members = String::new();
        for (field, r#type) in fields {
            let own = terrane_gen::names::method(field);
            if own.trim_start_matches("r#") != *field {
                self.fail(at, format!("`{field}` cannot be the name of a field in Rust; rename it in the contract"));
            }
            members += &format!("    pub {own}: Expr<{type}>,\n");
        }
        let declaration =
            format!("#[derive(Contract)]\n#[contract(name = {name:?})]\npub struct {rust} {{\n{members}}}\n");
        (rust, declaration)
    }
}
