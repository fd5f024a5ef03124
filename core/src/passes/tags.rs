//! Puts the conventional tags on everything that takes them.

use crate::{
    Any, Error, Expr, List, Map,
    blocks::{Block, Blocks, nested::update},
    expr::node::{BlockId, Field, Item, Kind, Node, Str},
    func,
    live::StackSettings,
    schema::{ProviderInfo, TagRules, Tags, flag},
};

/// Tags each block, in its provider's form. From weakest to strongest, a key comes from the `convention`, the
/// provider's default tags, `terrane.tags` and the block itself. Some services refuse two keys that differ only in
/// case, such as `name` and `Name`, so those count as one.
pub(super) fn apply(
    blocks: &mut Blocks,
    convention: &[(String, String)],
    settings: &StackSettings,
    errors: &mut Vec<Error>,
) {
    // By provider, and by its alias.
    let mut shared: Vec<((&str, Option<BlockId>), Node)> = Vec::new();
    for id in blocks.ids() {
        let block = &blocks[id];
        let Some(provider) = block.provider.filter(|_| !matches!(block.tags, Tags::None)) else { continue };
        let key = (provider.source, block.meta.field("provider").and_then(Node::instance_of).map(|alias| alias.block));
        let found = shared.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            let conventional = legal_tags(&provider.tags, convention);
            let tags = overlay(&conventional, &defaults_among(&conventional, blocks, provider, key.1));
            shared.push((key, overlay(&tags, &configured_tags(&provider.tags, settings, errors))));
            shared.len() - 1
        });
        let (tags, block) = (&shared[found].1, &mut blocks[id]);
        match *block.tags {
            Tags::None => {}
            Tags::Map(path) => update(&mut block.arguments, path, None, &|own| overlay(tags, own)),
            Tags::MapInNewBlock(path) => {
                update(&mut block.arguments, path, Some(flag::BLOCK), &|own| overlay(tags, own))
            }
            Tags::Pairs(name, flags, switches) => {
                update(&mut block.arguments, name, None, &|own| with_pairs(own, tags, switches));
                block.arguments.iter_mut().filter(|field| field.name == name).for_each(|field| field.flags |= flags);
            }
        }
    }
}

/// Drops each conventional tag beside which a transform has put the same key in another case.
pub(super) fn yield_to_transforms(blocks: &mut Blocks, convention: &[(String, String)]) {
    for block in blocks.iter_mut() {
        let (Some(provider), Tags::Map(path) | Tags::MapInNewBlock(path)) = (block.provider, *block.tags) else {
            continue;
        };
        let tags = block.get(path).0;
        let Some(Kind::Object(tags)) = tags.kind() else { continue };
        let is_replaced = |tag: &Field| {
            let mut conventional = convention.iter().map(|(key, value)| legal_tag(&provider.tags, key, value));
            tags.iter().any(|other| other.name != tag.name && other.name.eq_ignore_ascii_case(&tag.name))
                && conventional.any(|own| own.name == tag.name && own.value.as_text() == tag.value.as_text())
        };
        if tags.iter().any(is_replaced) {
            let kept = Node::object(tags.iter().filter(|tag| !is_replaced(tag)).cloned().collect());
            update(&mut block.arguments, path, None, &|_| kept.clone());
        }
    }
}

/// The default tags of a provider's configuration that have one of the `conventional` keys. They are repeated on each
/// block, since the provider does not give its defaults to every type.
fn defaults_among(conventional: &Node, blocks: &Blocks, provider: &ProviderInfo, alias: Option<BlockId>) -> Node {
    let is_default = |block: &&Block| block.is_default_configuration(provider);
    let configuration = alias.map_or_else(|| blocks.iter().find(is_default), |id| blocks.get(id));
    let defaults = configuration.map_or(Node::Null, |block| block.get(provider.tags.defaults).0);
    if defaults.is_null() {
        return defaults;
    }
    let defaults = defaults.evaluate().map_or(defaults, |known| Node::from_json(&known));
    filter(&defaults, &lower_keys(conventional), true)
}

/// The tags of both maps. Of two with one key, in any case, the second's stays.
fn overlay(weak: &Node, strong: &Node) -> Node {
    if strong.is_null() {
        return weak.clone();
    }
    match (weak.kind(), strong.kind()) {
        (_, Some(Kind::Object(strong))) if strong.is_empty() => weak.clone(),
        (Some(Kind::Object(weak)), Some(Kind::Object(strong))) => {
            let is_free = |tag: &&Field| !strong.iter().any(|own| own.name.eq_ignore_ascii_case(&tag.name));
            Node::object(weak.iter().filter(is_free).chain(strong).cloned().collect())
        }
        _ => Node::call("merge", vec![filter(weak, &lower_keys(strong), false), strong.clone()]),
    }
}

/// The `own` objects, and one more for each of `tags` whose key none of them has.
fn with_pairs(own: &Node, tags: &Node, switches: &[&'static str]) -> Node {
    let fixed = |body: Node| Item { key: None, body, each: None };
    let mut items = match own.kind() {
        None if own.is_null() => Vec::new(),
        Some(Kind::List(members)) => members.iter().cloned().map(fixed).collect(),
        Some(Kind::Dynamic(items)) => items.clone(),
        _ => return own.clone(),
    };
    let key = |pair: Expr<Any>| func::lower(pair.attribute("key").cast::<String>());
    let taken = match items.iter().all(|item| item.each.is_none()) {
        true => Node::list(items.iter().map(|item| key(Expr::of(item.body.clone())).0).collect()),
        false => Expr::<List<Any>>::of(own.clone()).map(key).0,
    };
    let pair = |key: Node, value: Node| {
        let switches = switches.iter().map(|name| Field::new(*name, 0, Node::Bool(true)));
        Node::object(switches.chain([Field::new("key", 0, key), Field::new("value", 0, value)]).collect())
    };
    let free = filter(tags, &taken, false);
    if let Some(Kind::Object(tags)) = free.kind() {
        items.extend(tags.iter().map(|tag| fixed(pair(Node::text(&tag.name), tag.value.clone()))));
    } else {
        let (binding, (key, value)) = Expr::<Map<Any>>::of(free.clone()).bind();
        items.push(Item { key: None, body: pair(key.0, value.0), each: Some((free, binding)) });
    }
    match items.iter().all(|item| item.each.is_none()) {
        true => Node::list(items.into_iter().map(|item| item.body).collect()),
        false => Node::new(Kind::Dynamic(items)),
    }
}

/// The list of a map's keys, in lower case.
fn lower_keys(map: &Node) -> Node {
    let lower = |key: &str| Node::text(&key.to_lowercase());
    if let Some(Kind::Object(fields)) = map.kind() {
        return Node::list(fields.iter().map(|field| lower(&field.name)).collect());
    }
    match map.evaluate() {
        Some(known) => Node::list(known.as_object().into_iter().flatten().map(|(key, _)| lower(key)).collect()),
        None => or_empty(map).map(|(key, _)| func::lower(key)).0,
    }
}

/// The entries of `map` whose key in lower case is among `keys`, or is not, as `wanted` says.
fn filter(map: &Node, keys: &Node, wanted: bool) -> Node {
    match (map.kind(), keys.evaluate()) {
        (Some(Kind::Object(fields)), Some(serde_json::Value::Array(keys))) => {
            let is_kept = |field: &&Field| keys.contains(&field.name.to_lowercase().into()) == wanted;
            Node::object(fields.iter().filter(is_kept).cloned().collect())
        }
        _ => {
            let is_among = |key| func::contains(Expr::<List<String>>::of(keys.clone()), func::lower(key));
            or_empty(map).filter(|(key, _)| if wanted { is_among(key) } else { !is_among(key) }).0
        }
    }
}

/// `merge` of null alone is an empty map.
fn or_empty(map: &Node) -> Expr<Map<Any>> {
    Expr::of(match map.kind() {
        Some(Kind::Object(_) | Kind::Entries(_) | Kind::For(_)) => map.clone(),
        _ => Node::call("merge", vec![Node::object(Vec::new()), map.clone()]),
    })
}

fn legal_tags(rules: &TagRules, tags: &[(String, String)]) -> Node {
    let tags = tags.iter().map(|(key, value)| legal_tag(rules, key, value));
    Node::object(tags.filter(|tag| !tag.name.is_empty()).collect())
}

/// `terrane.tags`, each of which must still have a key of its own in the provider's form.
fn configured_tags(rules: &TagRules, settings: &StackSettings, errors: &mut Vec<Error>) -> Node {
    let mut tags: Vec<Field> = Vec::new();
    for (key, value) in &settings.site.config.tags {
        let tag = legal_tag(rules, key, value);
        let problem = match tags.iter().any(|other| other.name == tag.name) {
            true => format!("the tag `{key}` becomes `{}` in a provider's form, as another tag does", tag.name),
            false if tag.name.is_empty() => format!("nothing is left of the tag `{key}` in a provider's form"),
            false => {
                tags.push(tag);
                continue;
            }
        };
        errors.push(Error::at(settings.location_at(&["terrane", "tags", key]), problem).help("give it another key"));
    }
    Node::object(tags)
}

fn legal_tag(rules: &TagRules, key: &str, value: &str) -> Field {
    let value = Node::Text(legal(rules, value, rules.value_length, rules.value_punctuation));
    Field::new(legal(rules, key, rules.key_length, rules.key_punctuation), 0, value)
}

fn legal(rules: &TagRules, text: &str, length: usize, punctuation: &str) -> Str {
    let text = if rules.lowercase { &text.to_lowercase() } else { text };
    let is_legal =
        |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c) || (!rules.strict && c.is_alphanumeric());
    if !rules.strict && text.len() <= length && text.chars().all(is_legal) {
        return Str::copy_of(text);
    }
    let mut legal = String::with_capacity(text.len());
    legal.extend(text.chars().map(|c| if is_legal(c) { c } else { '-' }).take(length));
    Str::copy_of(if rules.strict { legal.trim_matches(|c: char| !c.is_ascii_alphanumeric()) } else { &legal })
}
