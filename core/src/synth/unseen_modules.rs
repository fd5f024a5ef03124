//! The module calls that may have `prevent_destroy` where synth cannot see it.

use terrane_common::metadata::unseen_module;

use crate::{
    files::{Content, Files, content_hash},
    manifest::StackEntry,
    modules::COPIES,
    passes::ExistingHcl,
    plan_check::calls_remote_module,
};

/// See [`StackEntry::unseen_modules`]. `files` has the copies of the local modules that Rust calls.
pub(super) fn of(entry: &StackEntry, existing: &ExistingHcl, files: &Files) -> Vec<String> {
    let remote = |source: &str, version: &str| content_hash(&[(source.to_owned(), Content::file(version.to_owned()))]);
    let mut unseen = Vec::new();
    for (call, source, version) in &existing.remote_modules {
        unseen.push(unseen_module(call, &remote(source, version)));
    }
    for (name, (source, version)) in &entry.modules {
        let hash = match source.strip_prefix(&format!("./{COPIES}/")).and_then(|path| path.split('/').next()) {
            Some(copy) => local(&format!("{COPIES}/{copy}/"), files),
            None => Some(remote(source, version)),
        };
        unseen.extend(hash.map(|hash| unseen_module(&format!("module.{name}"), &hash)));
    }
    unseen
}

/// A hash of the code in `folder`, unless it certainly protects nothing. A program that only calls modules has no parser.
fn local(folder: &str, files: &Files) -> Option<String> {
    let is_code = |name: &str| [".tf", ".tofu"].iter().any(|end| name.trim_end_matches(".json").ends_with(end));
    let code = || files.iter().filter(|(name, _)| name.starts_with(folder) && is_code(name));
    let may_protect = code().any(|(name, content)| {
        let Content::File { bytes, .. } = content else { return true };
        let text = String::from_utf8_lossy(bytes);
        let may_call = if name.ends_with(".json") { text.contains("\"module\"") } else { calls_remote_module(&text) };
        may_call || text.contains("prevent_destroy")
    });
    may_protect.then(|| {
        let mut code = Files::from_iter(code().cloned());
        code.sort_by(|a, b| a.0.cmp(&b.0));
        content_hash(&code)
    })
}
