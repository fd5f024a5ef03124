//! The engine's errors and warnings, mapped to the line of Rust that added the block.

use std::{
    collections::HashMap,
    error::Error,
    fmt, fs,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use serde::Serialize;
use serde_json::Value;
use terrane_common::{
    StackPath,
    manifest::{SOURCE_MAP_FILE, SourceMap, UNTYPED_FILE},
};

use crate::support::text::indent;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    /// `error` or `warning`.
    pub severity: String,
    pub summary: String,
    pub detail: String,
    /// The block that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// `file:line`, in Rust if synth made the block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// An engine command that failed.
#[derive(Debug)]
pub struct EngineFailure {
    pub diagnostics: Vec<Diagnostic>,
}

/// The source map, which is read when it is first needed.
pub struct SourceMaps {
    file: PathBuf,
    stacks: OnceLock<HashMap<StackPath, StackSources>>,
}

struct StackSources {
    map: SourceMap,
    by_address: HashMap<String, String>,
}

impl Diagnostic {
    pub fn new(
        json: &Value,
        stack: &StackPath,
        config_file: &str,
        sources: &SourceMaps,
        redact: impl Fn(&str) -> String,
    ) -> Self {
        let text = |key: &str| redact(json[key].as_str().unwrap_or_default());
        let (file, start) = (json["range"]["filename"].as_str(), &json["range"]["start"]);
        let mut address = json["address"].as_str().map(str::to_owned);
        let summary = text("summary");

        // Line numbers in JSON drift after each escaped newline, so only the byte offset can be trusted.
        let offset = start["byte"].as_u64().filter(|_| file == Some(config_file) || file == Some(UNTYPED_FILE));
        let block = offset.and_then(|offset| sources.at(stack, file == Some(UNTYPED_FILE), offset as usize));
        let source = if let Some((block, source)) = block {
            address.get_or_insert_with(|| block.to_owned());
            Some(source.to_owned())
        } else if let Some(file) = file {
            Some(format!("{file}:{}", start["line"]))
        } else {
            // A cycle has neither range nor address, but names its blocks.
            let mut named = address.as_deref().into_iter().chain(summary.split([' ', ',']));
            named.find_map(|address| sources.of(stack, address)).map(str::to_owned)
        };
        let severity = json["severity"].as_str().unwrap_or_default().to_owned();
        Self { severity, summary, detail: text("detail"), address, source }
    }

    pub fn error(summary: String, detail: &str) -> Self {
        Self { severity: "error".into(), summary, detail: detail.into(), address: None, source: None }
    }

    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.severity, self.summary)?;
        match (&self.source, &self.address) {
            (Some(source), Some(address)) => writeln!(f, "  --> {source} ({address})")?,
            (Some(place), None) | (None, Some(place)) => writeln!(f, "  --> {place}")?,
            (None, None) => {}
        }
        f.write_str(&indent(&self.detail, "  "))
    }
}

impl EngineFailure {
    /// The summary of the first error.
    pub fn headline(&self) -> &str {
        self.diagnostics.iter().find(|diagnostic| diagnostic.is_error()).map_or("", |error| &error.summary)
    }
}

impl fmt::Display for EngineFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the engine failed\n")?;
        self.diagnostics.iter().try_for_each(|diagnostic| diagnostic.fmt(f))
    }
}

impl Error for EngineFailure {}

impl SourceMaps {
    pub fn new(out: &Path) -> Self {
        Self { file: out.join(SOURCE_MAP_FILE), stacks: OnceLock::new() }
    }

    /// The `file:line` that added the block at `address`, which may have an instance key.
    pub fn of(&self, stack: &StackPath, address: &str) -> Option<&str> {
        let sources = self.stack(stack)?;
        let block = address.split('[').next()?;
        sources.by_address.get(block).map(String::as_str)
    }

    /// The address and source of the smallest block around a byte of the stack's generated configuration, or of
    /// its file of untyped blocks.
    fn at(&self, stack: &StackPath, is_untyped: bool, offset: usize) -> Option<(&str, &str)> {
        let map = &self.stack(stack)?.map;
        let blocks = if is_untyped { &map.untyped_blocks } else { &map.blocks };
        let around = blocks.iter().filter(|(start, end, ..)| (*start..*end).contains(&offset));
        around.min_by_key(|(start, end, ..)| end - start).map(|(.., address, source)| (&**address, &**source))
    }

    fn stack(&self, stack: &StackPath) -> Option<&StackSources> {
        // Without the map a diagnostic is still worth showing, at its line in the generated file.
        let read = || {
            let text = fs::read_to_string(&self.file).unwrap_or_default();
            let maps = text.lines().filter_map(|line| serde_json::from_str::<SourceMap>(line).ok());
            maps.map(|map| {
                let blocks = map.blocks.iter().chain(&map.untyped_blocks);
                let by_address = blocks.map(|(.., address, source)| (address.clone(), source.clone())).collect();
                (map.stack.clone(), StackSources { map, by_address })
            })
            .collect()
        };
        self.stacks.get_or_init(read).get(stack)
    }
}
