//! A module with the modules that it calls.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    path::{Path, PathBuf},
};

use path_clean::PathClean;
use serde::Deserialize;

use crate::{Module, Result, uses};

const MAX_MODULES: usize = 1000;
const MAX_CALLS: usize = 2000;

/// A module with the modules that it calls, and so on.
pub struct Tree {
    /// The root module first. A folder that is called twice is here once.
    pub modules: Vec<Module>,
}

/// A module that an engine has installed.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Installed {
    /// The names of the calls that lead to it, joined with dots.
    pub key: String,
    /// Its folder, relative to the one that the engine ran in.
    pub dir: PathBuf,
    /// Its version, if it is from a registry.
    #[serde(default)]
    pub version: String,
}

impl Installed {
    /// The modules in an engine's data folder, which is `.terraform` by default. If it lists none, there are none.
    pub fn list(data: &Path) -> Vec<Self> {
        let list = std::fs::read(data.join("modules/modules.json")).unwrap_or_default();
        let list: Option<BTreeMap<String, Vec<Self>>> = serde_json::from_slice(&list).ok();
        list.and_then(|mut list| list.remove("Modules")).unwrap_or_default()
    }
}

impl Tree {
    /// Reads the module in the absolute `folder`, and the local modules beneath it.
    ///
    /// `extra` files count as the root module's, each in place of any of its name. `downloaded` has the folders of
    /// other modules, by the names of the calls that lead to each, joined with dots.
    pub fn read(folder: &Path, extra: &[PathBuf], downloaded: &BTreeMap<String, PathBuf>) -> Result<Self> {
        crate::with_room(folder, || {
            let mut modules = vec![Module::read(&folder.clean(), extra)?];
            let (mut keys, mut indices) = (vec![String::new()], HashMap::from([(folder.clean(), 0)]));
            let mut next = 0;
            while next < modules.len() {
                let mut calls = std::mem::take(&mut modules[next].calls);
                for (name, call) in &mut calls {
                    let key = if next == 0 { name.clone() } else { format!("{}.{name}", keys[next]) };
                    let local = is_local(&call.source).then(|| modules[next].folder.join(&call.source).clean());
                    // The engines follow links to a local module, so `../` in it starts from its real folder.
                    let local = local
                        .map(|folder| if has_link(&folder) { folder.canonicalize().unwrap_or(folder) } else { folder });
                    let Some(folder) = local.or_else(|| downloaded.get(&key).cloned()) else { continue };
                    if !indices.contains_key(&folder) {
                        if modules.len() == MAX_MODULES {
                            return Err(call.place.error(format!("more than {MAX_MODULES} modules are called")));
                        } else if !folder.is_dir() {
                            return Err(call.place.error(format!("there is no folder `{}`", call.source)));
                        }
                        indices.insert(folder.clone(), modules.len());
                        modules.push(Module::read(&folder, &[])?);
                        keys.push(key);
                    }
                    call.module = Some(indices[&folder]);
                }
                modules[next].calls = calls;
                next += 1;
            }
            Ok(Self { modules })
        })
    }

    /// The root module.
    pub fn root(&self) -> &Module {
        &self.modules[0]
    }

    /// Whether every module that is called has been read.
    pub fn is_whole(&self) -> bool {
        self.modules.iter().flat_map(|module| module.calls.values()).all(|call| call.module.is_some())
    }

    /// Each provider of the root module, and then each that only the others use, as a local name and a source.
    pub fn providers(&self) -> Vec<(&str, &str)> {
        let mut all: Vec<(&str, &str)> = Vec::new();
        for (index, module) in self.modules.iter().enumerate() {
            for (name, requirement) in &module.providers {
                if index == 0 || all.iter().all(|(_, source)| *source != requirement.source) {
                    all.push((name, &requirement.source));
                }
            }
        }
        all
    }

    /// The address of each resource with `prevent_destroy`, without instance keys.
    pub fn protected_resources(&self) -> Vec<String> {
        let mut protected = Vec::new();
        for (calls, index) in self.called() {
            let own = self.modules[index].resources.iter().filter(|(_, own)| own.prevent_destroy);
            protected.extend(own.map(|(address, _)| format!("{calls}{address}")));
        }
        protected
    }

    /// The address, source and version of each call of a module that has not been read.
    pub fn unread_calls(&self) -> Vec<(String, String, String)> {
        let mut unread = Vec::new();
        for (calls, index) in self.called() {
            for (name, call) in self.modules[index].calls.iter().filter(|(_, call)| call.module.is_none()) {
                unread.push((format!("{calls}module.{name}"), call.source.clone(), call.version.clone()));
            }
        }
        unread
    }

    /// The index of each module, once for each way that it is called, with what the addresses in it start with.
    pub(crate) fn called(&self) -> Vec<(String, usize)> {
        let (mut open, mut all) = (VecDeque::from([(String::new(), 0)]), Vec::new());
        // Modules that call each other in a circle would have no end. The engines refuse those.
        for _ in 0..MAX_CALLS {
            let Some((calls, module)) = open.pop_front() else { break };
            let called = self.modules[module].calls.iter().filter_map(|(name, call)| Some((name, call.module?)));
            let room = MAX_CALLS.saturating_sub(open.len());
            open.extend(called.take(room).map(|(name, module)| (format!("{calls}module.{name}."), module)));
            all.push((calls, module));
        }
        all
    }

    /// The nested blocks that any resource declares with `dynamic`, as `TYPE.NAME.BLOCK`. If a module has not been read,
    /// there is `*` as well.
    pub fn dynamic_blocks(&self) -> BTreeSet<String> {
        let resources = self.modules.iter().flat_map(|module| &module.resources);
        let blocks = resources
            .flat_map(|(address, own)| own.dynamic_blocks.iter().map(move |block| format!("{address}.{block}")));
        blocks.chain((!self.is_whole()).then(|| "*".to_owned())).collect()
    }

    /// What each local refers to, as pairs of `NAME SOURCE` and one reference. `SOURCE` is as the call of the local's
    /// module gives it, and empty for the root module.
    pub fn locals(&self) -> BTreeSet<(String, String)> {
        let calls = self.modules.iter().flat_map(|module| module.calls.values());
        let modules = calls.filter_map(|call| Some((call.source.as_str(), call.module?))).chain([("", 0)]);
        let mut all = BTreeSet::new();
        for (source, index) in BTreeSet::from_iter(modules) {
            for (name, expression) in &self.modules[index].locals {
                all.extend(
                    uses::mentions(expression).into_iter().map(|reference| (format!("{name} {source}"), reference)),
                );
            }
        }
        all
    }
}

pub(crate) fn is_local(source: &str) -> bool {
    source.starts_with("./") || source.starts_with("../")
}

fn has_link(path: &Path) -> bool {
    path.ancestors().any(Path::is_symlink)
}
