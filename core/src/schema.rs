//! What generated bindings tell of a provider, a type of block or a module.

use crate::provider_rules::ProviderRules;

/// What a schema says of one argument or attribute.
pub mod flag {
    /// It must not be null.
    pub const REQUIRED: u16 = 1;
    /// The provider treats its value as a secret.
    pub const SENSITIVE: u16 = 1 << 1;
    /// It is never stored, so it may be ephemeral.
    pub const WRITE_ONLY: u16 = 1 << 2;
    /// Something nested in it is sensitive.
    pub const HOLDS_SENSITIVE: u16 = 1 << 3;
    /// It is a nested block, not an attribute.
    pub const BLOCK: u16 = 1 << 4;
    /// It is one object, not a collection of them.
    pub const SINGLE: u16 = 1 << 5;
    /// It is a list or set with at most one member.
    pub const AT_MOST_ONE: u16 = 1 << 6;
    /// Its members have keys.
    pub const MAP: u16 = 1 << 7;
    /// It is a list or set, to which Terraform converts the value by itself.
    pub const SEQUENCE: u16 = 1 << 8;
    /// It is a set, so the order and repeats of its members do not matter.
    pub const SET: u16 = 1 << 13;

    /// Written as bare syntax, with no `${…}` around it.
    pub(crate) const BARE: u16 = 1 << 9;
    /// Written as it is: the engine reads no template here.
    pub(crate) const LITERAL: u16 = 1 << 10;
    /// Not stored in state or plan, so it may be ephemeral.
    pub(crate) const TRANSIENT: u16 = 1 << 11;
    /// With `LITERAL`: an address, a type or a keyword, which JSON has in quotes and HCL has without.
    pub(crate) const UNQUOTED: u16 = 1 << 14;
    /// No schema says whether it is a nested block or an attribute.
    pub(crate) const UNTYPED: u16 = 1 << 15;
    /// Here only for policies to see: existing HCL has set it, or in a plan the provider has.
    pub(crate) const UNWRITTEN: u16 = 1 << 12;

    /// The flags of an argument that has no schema. Providers end the name of a write-only one in `_wo`.
    pub(crate) fn guess(name: &str) -> u16 {
        if name.ends_with("_wo") { WRITE_ONLY | SENSITIVE } else { 0 }
    }
}

/// The kinds of top-level block, in the order they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum BlockKind {
    /// A provider's configuration.
    Provider,
    /// An input variable.
    Variable,
    /// One value of `locals`.
    Local,
    /// A data source.
    Data,
    /// An ephemeral resource.
    Ephemeral,
    /// A managed resource.
    Resource,
    /// A call of a module.
    Module,
    /// A provider's action.
    Action,
    /// A `check` block.
    Check,
    /// An output.
    Output,
    /// A `moved` block.
    Moved,
    /// An `import` block.
    Import,
    /// A `removed` block.
    Removed,
}

/// A provider, as its bindings know it.
pub struct ProviderInfo {
    /// Its source address, such as `hashicorp/aws`.
    pub source: &'static str,
    /// The version that the bindings were generated from. Empty if unknown.
    pub version: &'static str,
    /// The arguments of its configuration, with their [`flag`]s. Those in nested blocks have dotted names, and are
    /// left out if they are strings, numbers or booleans.
    pub arguments: &'static [(&'static str, u16)],
    /// The form that its tags or labels must have.
    pub tags: TagRules,
    /// What it refuses.
    pub rules: ProviderRules,
    /// The kind of id that an argument or attribute holds, if its name has this ending.
    pub named_kinds: &'static [(&'static str, &'static str)],
    /// The same for one attribute of one type. Sorted.
    pub attribute_kinds: &'static [(&'static str, &'static str, &'static str)],
}

/// What one provider allows in a tag.
pub struct TagRules {
    /// The most characters in a key.
    pub key_length: usize,
    /// The most characters in a value.
    pub value_length: usize,
    /// What a key may hold besides letters and digits.
    pub key_punctuation: &'static str,
    /// What a value may hold besides letters and digits.
    pub value_punctuation: &'static str,
    /// Whether letters must be lower case.
    pub lowercase: bool,
    /// Whether only ASCII is allowed, with a letter or digit at each end.
    pub strict: bool,
    /// The dotted path of the map of default tags in its configuration. Empty if it has none.
    pub defaults: &'static str,
}

/// Where a type of block takes its tags, and in what form.
#[derive(Clone, Copy)]
pub enum Tags {
    /// It takes none.
    None,
    /// A map at this dotted path, in a nested block only if that is given.
    Map(&'static str),
    /// The same, but the nested block is added if it is missing.
    MapInNewBlock(&'static str),
    /// Objects with a `key` and a `value`: the argument's name and [`flag`]s, and other fields to set to true.
    Pairs(&'static str, u16, &'static [&'static str]),
}

/// A type of block, as its bindings know it.
pub struct ResourceInfo {
    /// Resource, data source and so on.
    pub kind: BlockKind,
    /// Its Terraform name.
    pub type_name: &'static str,
    /// Its provider, unless it is built into the engine.
    pub provider: Option<&'static ProviderInfo>,
    /// Where it takes its tags.
    pub tags: Tags,
    /// Whether one of its attributes is sensitive.
    pub holds_sensitive: bool,
}

/// A module, as its bindings know it.
pub struct ModuleInfo {
    /// Its source. That of a local one is relative to the project's root.
    pub source: &'static str,
    /// Its version, if it is from a registry.
    pub version: &'static str,
    /// The provider configurations that it uses, each as its own name for it (`aws`, `aws.replica`) and the source.
    pub providers: &'static [(&'static str, &'static str)],
    /// If it is local, the folders and files that it needs, relative to the project's root. Its own is first.
    pub paths: &'static [&'static str],
    /// The nested blocks that it declares with `dynamic`, as `TYPE.NAME.BLOCK`, or `*` if they are not known. A plan's
    /// configuration leaves these out.
    pub dynamic_blocks: &'static [&'static str],
    /// What its locals refer to, which a plan leaves out too. Each pair is `NAME SOURCE` and one reference, where
    /// `SOURCE` is that of the inner module that has the local, or empty.
    pub locals: &'static [(&'static str, &'static str)],
    /// The folder of the bindings crate, which is in `bindings/` of its project.
    pub package: &'static str,
}

impl BlockKind {
    /// The word that starts such a block in a configuration.
    pub(crate) fn keyword(self) -> &'static str {
        match self {
            Self::Provider => "provider",
            Self::Variable => "variable",
            Self::Local => "locals",
            Self::Data => "data",
            Self::Ephemeral => "ephemeral",
            Self::Resource => "resource",
            Self::Module => "module",
            Self::Action => "action",
            Self::Check => "check",
            Self::Output => "output",
            Self::Moved => "moved",
            Self::Import => "import",
            Self::Removed => "removed",
        }
    }

    /// Writes the address of the block of this kind that has `type_name` and `name`.
    pub(crate) fn write_address(self, out: &mut String, type_name: &str, name: &str) {
        match self {
            Self::Variable => out.push_str("var."),
            Self::Local => out.push_str("local."),
            Self::Resource | Self::Moved | Self::Import | Self::Removed => {}
            _ => {
                out.push_str(self.keyword());
                out.push('.');
            }
        }
        if self.has_type() {
            out.push_str(type_name);
            out.push_str(if name.is_empty() { "" } else { "." });
        }
        out.push_str(name);
    }

    pub(crate) fn has_type(self) -> bool {
        matches!(self, Self::Provider | Self::Data | Self::Ephemeral | Self::Resource | Self::Action)
    }

    /// Whether the state has something at the address of such a block.
    pub(crate) fn has_state(self) -> bool {
        matches!(self, Self::Resource | Self::Module)
    }

    /// Whether blocks of this kind have no name.
    pub(crate) fn is_anonymous(self) -> bool {
        matches!(self, Self::Moved | Self::Import | Self::Removed)
    }
}

impl ProviderInfo {
    pub(crate) fn kind_named(&self, name: &str) -> Option<&'static str> {
        let name = name.strip_suffix('s').unwrap_or(name);
        let has =
            |ending: &str| name.strip_suffix(ending).is_some_and(|start| start.is_empty() || start.ends_with('_'));
        self.named_kinds.iter().find(|(ending, _)| has(ending)).map(|(_, kind)| *kind)
    }

    pub(crate) fn kind_of(&self, type_name: &str, attribute: &str) -> Option<&'static str> {
        let found = self.attribute_kinds.binary_search_by(|(own, name, _)| (*own, *name).cmp(&(type_name, attribute)));
        Some(self.attribute_kinds[found.ok()?].2)
    }

    /// The last part of its source address.
    pub(crate) fn name(&self) -> &'static str {
        self.source.rsplit('/').next().unwrap_or_default()
    }
}

/// An object type, from each attribute's name and type and whether it is optional.
pub fn object_type(attributes: &[(&str, String, bool)]) -> String {
    let mut attributes: Vec<_> = attributes.iter().collect();
    // `for` cannot be the first word in braces.
    attributes.sort_by_key(|(name, ..)| (*name == "for", *name));
    let attribute = |(name, kind, optional): &(&str, String, bool)| match optional {
        true => format!("{name} = optional({kind})"),
        false => format!("{name} = {kind}"),
    };
    format!("object({{{}}})", attributes.into_iter().map(attribute).collect::<Vec<_>>().join(", "))
}
