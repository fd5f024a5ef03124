//! What holds secrets or is Terrane's own, and so is never copied into the output.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use terrane_common::{paths::resolve, state::StateLocation};

use super::{Content, Paths};
use crate::manifest::{DEFAULT_OUT, STATE_FOLDER};

/// What a private file or folder is, for messages.
type Reason = &'static str;

const STATE: Reason = "a state";
const PLAN: Reason = "a saved plan";
const LIVE: Reason = "part of the live tree";
const OUT: Reason = "part of Terrane's own output";

/// The private files and folders of one project.
pub(crate) struct Private {
    root: PathBuf,
    /// The real paths of those that no name gives away.
    places: HashMap<PathBuf, Reason>,
}

impl Private {
    /// `links` make other places part of the live tree. `states` are the files of local states.
    pub fn new(paths: &Paths, links: &[PathBuf], states: &mut dyn Iterator<Item = &StateLocation>) -> Self {
        let mut places = HashMap::from([(paths.out.clone(), OUT)]);
        places.extend(links.iter().chain([&paths.live]).map(|path| (resolve(path), LIVE)));
        let pinned = states.filter(|state| !state.as_str().ends_with(".tfstate"));
        for file in pinned.filter_map(|state| state.local_file(&paths.home)) {
            let mut backup = file.clone().into_os_string();
            backup.push(".backup");
            places.extend([file, backup.into()].map(|file| (resolve(&file), STATE)));
        }
        Self { root: paths.root.clone(), places }
    }

    /// Why the absolute `path` is private: it is, or lies in a folder that is.
    pub fn reason(&self, path: &Path) -> Option<Reason> {
        // The project itself may be in one, as the other commit of `--changed` is.
        path.ancestors().take_while(|outer| !self.root.starts_with(outer)).find_map(|outer| self.own_reason(outer))
    }

    /// Like [`reason`](Self::reason), for something in a folder that is not private.
    pub fn own_reason(&self, path: &Path) -> Option<Reason> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        match &*name {
            _ if ends_in(&["secrets.toml"]) => Some("a secrets file"),
            _ if name == STATE_FOLDER || ends_in(&[".tfstate"]) || name.contains(".tfstate.") => Some(STATE),
            _ if name == "tfplan" || ends_in(&[".tfplan"]) => Some(PLAN),
            ".terraformrc" | ".tofurc" | "terraform.rc" | "credentials.tfrc.json" => Some("an engine's credentials"),
            ".terrane" => Some("part of Terrane's private folder"),
            DEFAULT_OUT => Some(OUT),
            _ => self.places.get(path).copied(),
        }
    }
}

/// Why a file is private whatever its name. Both engines start a state and a plan in ways that nothing else does.
pub(super) fn reason_in(content: &Content) -> Option<Reason> {
    const HEAD: usize = 256;
    let Content::File { bytes, .. } = content else { return None };
    let head = &bytes[..bytes.len().min(HEAD)];
    let has = |key: &str| head.windows(key.len()).any(|window| window == key.as_bytes());
    match head {
        // A zip file's first entry has the length of its name at byte 26, and the name at byte 30.
        [b'P', b'K', 3, 4, ..] => (head.get(26) == Some(&6) && head.get(30..36) == Some(b"tfplan")).then_some(PLAN),
        [b'{', ..] if has("\"terraform_version\"") && has("\"lineage\"") => Some(STATE),
        [b'{', ..] if has("\"terraform_version\"") && has("\"format_version\"") => Some("a plan or a state as JSON"),
        _ => None,
    }
}
