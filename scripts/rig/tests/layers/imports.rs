//! Checks that the imports of a crate run one way.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use proc_macro2::{Punct, Spacing, TokenStream, TokenTree};
use syn::{Item, Type, UseTree};

/// The names that lead to a module or an item, from the root of its crate.
type ItemPath = Vec<String>;

/// One source file, without its tests.
#[derive(Default)]
struct Module {
    /// What each name that it imports or re-exports stands for.
    uses: BTreeMap<String, ItemPath>,
    /// Each path that its own code depends on. Re-exports are not among them.
    dependencies: Vec<ItemPath>,
    /// The types that it has inherent `impl` blocks for.
    extended: Vec<String>,
}

struct Crate(BTreeMap<ItemPath, Module>);

/// What is wrong with the imports of the crate in the folder `source`.
///
/// `layers` has its top-level modules, from the bottom up. A file may not import from a higher layer, and files may not
/// import each other in a circle. A type has methods only in its own layer, since others would hide an import. The
/// files of one module in `intertwined` count as one.
pub fn layering_problems(source: &Path, layers: &[&str], intertwined: &[&str]) -> Vec<String> {
    let all = Crate::read(source);
    let layer = |module: &ItemPath| layers.iter().position(|name| module.first().is_some_and(|top| top == name));
    let node = |module: &ItemPath| match module.join("::") {
        name if intertwined.contains(&&*name) => intertwined[0].to_owned(),
        name => name,
    };
    let (mut problems, mut imports) = (Vec::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for (path, module) in all.0.iter().filter(|(path, _)| !path.is_empty()) {
        let name = path.join("::");
        if layer(path).is_none() {
            problems.push(format!("{name} is in no layer"));
        }
        for target in module.dependencies.iter().map(|dependency| all.home_of(dependency)) {
            if layer(&target) > layer(path) && node(&target) != node(path) {
                problems.push(format!("{name} imports from {}, which is in a higher layer", target.join("::")));
            } else if node(&target) != node(path) {
                imports.entry(node(path)).or_default().insert(node(&target));
            }
        }
        for (kind, home) in module.extended.iter().filter_map(|kind| Some((kind, all.home_of(module.uses.get(kind)?))))
        {
            if layer(&home) != layer(path) {
                problems.push(format!("{name} adds methods to {kind}, which is in another layer"));
            }
        }
    }
    let mut graph = petgraph::graphmap::DiGraphMap::<&str, ()>::new();
    graph.extend(imports.iter().flat_map(|(from, all)| all.iter().map(move |to| (from.as_str(), to.as_str()))));
    let circles = petgraph::algo::tarjan_scc(&graph).into_iter().filter(|group| group.len() > 1);
    problems.extend(circles.map(|group| format!("{:?} import each other in a circle", BTreeSet::from_iter(group))));
    problems.dedup();
    problems
}

impl Crate {
    fn read(source: &Path) -> Self {
        let mut modules = BTreeMap::new();
        for file in walkdir::WalkDir::new(source).into_iter().map(|entry| entry.unwrap().into_path()) {
            if file.extension().is_some_and(|extension| extension == "rs") {
                let relative = file.strip_prefix(source).unwrap().with_extension("");
                let mut path: ItemPath = relative.iter().map(|name| name.to_string_lossy().into_owned()).collect();
                path.pop_if(|last| ["lib", "main", "mod"].contains(&last.as_str()));
                let module = Module::parse(&std::fs::read_to_string(&file).unwrap(), &path);
                modules.insert(path, module);
            }
        }
        Self(modules)
    }

    /// The file that defines what `path` names, through any re-exports. It is the root for another crate's item.
    fn home_of(&self, path: &[String]) -> ItemPath {
        let length = (0..=path.len()).rev().find(|&length| self.0.contains_key(&path[..length])).unwrap_or(0);
        let (module, rest) = path.split_at(length);
        match rest.first().and_then(|name| self.0[module].uses.get(name)) {
            Some(original) if !path.starts_with(original) => self.home_of(&[original, &rest[1..]].concat()),
            _ => module.to_vec(),
        }
    }
}

impl Module {
    fn parse(text: &str, own: &[String]) -> Self {
        let items = syn::parse_file(text).unwrap().items;
        let children: Vec<_> = items
            .iter()
            .filter_map(|item| if let Item::Mod(child) = item { Some(child.ident.to_string()) } else { None })
            .collect();
        let absolute = |path: &[String]| match path.first()?.as_str() {
            "crate" => Some(path[1..].to_vec()),
            "self" => Some([own, &path[1..]].concat()),
            "super" => {
                let ups = path.iter().take_while(|step| *step == "super").count();
                Some([&own[..own.len() - ups], &path[ups..]].concat())
            }
            first => children.iter().any(|child| child == first).then(|| [own, path].concat()),
        };
        let (mut module, mut mentioned) = (Self::default(), Vec::new());
        for item in &items {
            match item {
                Item::Use(import) => {
                    let mut leaves = Vec::new();
                    flatten(&import.tree, Vec::new(), &mut leaves);
                    for (name, path) in leaves.into_iter().filter_map(|(name, path)| Some((name, absolute(&path)?))) {
                        let is_re_export = !matches!(import.vis, syn::Visibility::Inherited) && path.starts_with(own);
                        module.dependencies.extend((!is_re_export).then(|| path.clone()));
                        module.uses.insert(name, path);
                    }
                }
                Item::Mod(child) if child.ident == "tests" => {}
                _ => paths_in(quote::ToTokens::to_token_stream(item), &mut mentioned),
            }
            if let Item::Impl(block @ syn::ItemImpl { trait_: None, .. }) = item
                && let Type::Path(kind) = &*block.self_ty
            {
                module.extended.extend(kind.path.segments.last().map(|last| last.ident.to_string()));
            }
        }
        let through_import = |path: &[String]| Some([module.uses.get(&path[0])?, &path[1..]].concat());
        let inline: Vec<_> =
            mentioned.iter().filter_map(|path| absolute(path).or_else(|| through_import(path))).collect();
        module.dependencies.extend(inline);
        module
    }
}

/// Each name that a `use` brings in, with its path.
fn flatten(tree: &UseTree, mut path: ItemPath, leaves: &mut Vec<(String, ItemPath)>) {
    let (original, name) = match tree {
        UseTree::Path(step) => return flatten(&step.tree, [path, vec![step.ident.to_string()]].concat(), leaves),
        UseTree::Group(group) => return group.items.iter().for_each(|tree| flatten(tree, path.clone(), leaves)),
        UseTree::Glob(_) => return leaves.push(("*".to_owned(), path)),
        UseTree::Name(leaf) => (&leaf.ident, None),
        UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
    };
    path.extend((original != "self").then(|| original.to_string()));
    leaves.push((name.or_else(|| path.last().cloned()).unwrap_or_default(), path));
}

/// Each path of two names or more in `tokens`, those in macro calls too. A `$crate` path is for the macro's caller.
fn paths_in(tokens: TokenStream, found: &mut Vec<ItemPath>) {
    let (mut path, mut colons, mut is_for_caller) = (ItemPath::new(), 0, false);
    let end = TokenTree::Punct(Punct::new(';', Spacing::Alone));
    for token in tokens.into_iter().chain([end]) {
        match &token {
            TokenTree::Punct(mark) if mark.as_char() == ':' => colons += 1,
            TokenTree::Ident(name) if colons == 2 && !path.is_empty() => {
                path.push(name.to_string());
                colons = 0;
            }
            _ => {
                let ended = std::mem::take(&mut path);
                found.extend((ended.len() > 1 && !is_for_caller).then_some(ended));
                colons = 0;
                match token {
                    TokenTree::Ident(name) => {
                        is_for_caller &= name == "crate";
                        path.push(name.to_string());
                    }
                    TokenTree::Group(group) => paths_in(group.stream(), found),
                    TokenTree::Punct(mark) => is_for_caller = mark.as_char() == '$',
                    TokenTree::Literal(_) => {}
                }
            }
        }
    }
}
