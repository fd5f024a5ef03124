//! The files and folders that a tree of modules names.

use std::path::{Component, Path, PathBuf};

use path_clean::PathClean;

use crate::{
    Place, Tree,
    paths::{Base, PathText},
    tree::is_local,
};

/// The literal start of a relative path.
pub struct Reach {
    /// Its line.
    pub place: Place,
    /// Whether it starts from the folder of the module that holds it. If not, it starts from the root module's.
    pub is_from_module: bool,
    /// The file or folder that it names, which need not exist.
    pub target: PathBuf,
    /// The highest folder that it passes through, or whose list of names it depends on.
    pub top: PathBuf,
    /// Whether it is only text such as `..`, which names a folder around its module if it is a path at all.
    pub is_doubtful: bool,
    /// Whether it is used as a path, and something computed follows it.
    pub is_continued: bool,
    /// Whether a computed pattern leads there through `..`, so that no other path need name it.
    pub is_by_pattern: bool,
    /// If the files in `target` are listed, the pattern that they must match.
    pattern: Option<String>,
    excludes: Vec<String>,
}

impl Reach {
    /// What `text`, which is a variable's value, names if it is a path from the folder `base`.
    pub fn of_value(text: &str, base: &Path, place: Place) -> Option<Self> {
        let path = PathText::new(0, Base::Root, text, false, false);
        Self::new(&path, base, place).filter(|_| !text.starts_with('/') && text.split('/').any(|step| step == ".."))
    }

    /// Whether it lists the files of a folder, as `fileset` does.
    pub fn is_listing(&self) -> bool {
        self.pattern.is_some()
    }

    /// Whether it lists the file at the absolute `path`.
    pub fn lists(&self, path: &Path) -> bool {
        let (Some(pattern), Ok(name)) = (&self.pattern, path.strip_prefix(&self.target)) else { return false };
        let matches = |pattern: &String, name: &Path| {
            fast_glob::glob_match(pattern, name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
        };
        // An archive leaves out all that is in an excluded folder.
        let is_excluded = |name: &Path| self.excludes.iter().any(|pattern| matches(pattern, name));
        matches(pattern, name) && !name.ancestors().take_while(|name| *name != Path::new("")).any(is_excluded)
    }

    /// There is none if `path` seems to be no path at all.
    pub(crate) fn new(path: &PathText, base: &Path, place: Place) -> Option<Self> {
        let whole =
            if path.is_partial { path.text.rsplit_once('/').map_or("", |(steps, _)| steps) } else { &path.text };
        // A command has more words after its path.
        let word = path.text.split_once([' ', '\t', '\r', '\n', '"', '\'', ';']).map(|(word, _)| word);
        let is_path =
            |word: &&str| !base.join(whole).exists() || (word.len() > whole.len() && base.join(word).is_file());
        let text = word.filter(|_| path.pattern.is_none()).filter(is_path).unwrap_or(whole);
        let (way, target) = (Path::new(text).clean(), base.join(text).clean());
        let is_around = base.starts_with(&target);
        let ups = way.components().take_while(|step| *step == Component::ParentDir).count();
        // The name of the folder that a path ends at can be asked for.
        let ups = ups + usize::from(is_around && !path.is_partial && ups > 0);
        let pattern = path.pattern.as_ref().filter(|_| path.is_partial);
        (path.is_certain || target.exists()).then(|| Self {
            place,
            is_from_module: false,
            is_by_pattern: false,
            top: base.ancestors().take(ups + 1).last().unwrap_or(base).to_owned(),
            target,
            is_doubtful: is_around && !path.is_certain,
            is_continued: path.is_certain && path.is_partial,
            pattern: pattern.map(|pattern| pattern[whole.len()..].trim_start_matches('/').to_owned()),
            excludes: path.excludes.clone(),
        })
    }
}

impl Tree {
    /// The source of each local module, and each other relative path.
    pub fn reaches(&self) -> Vec<Reach> {
        let mut reaches = Vec::new();
        for module in &self.modules {
            let mut add = |path: &PathText, place: &Place| {
                let bases = [(Base::Root, &self.root().folder), (Base::Module, &module.folder)];
                for (base, folder) in bases.into_iter().filter(|(base, _)| [*base, Base::Unknown].contains(&path.base))
                {
                    let reach = Reach::new(path, folder, place.clone());
                    reaches.extend(reach.map(|reach| Reach { is_from_module: base == Base::Module, ..reach }));
                }
            };
            for call in module.calls.values().filter(|call| is_local(&call.source)) {
                // As a partial path, it does not ask for the name of the folder that it ends at.
                add(&PathText::new(0, Base::Module, &format!("{}/", call.source), true, true), &call.place);
            }
            for file in &module.files {
                file.paths.found.iter().for_each(|path| add(path, &file.place(path.at)));
            }
        }
        reaches
    }

    /// A `fileset` or `fileexists` whose path starts with a computed value. Neither fails if a file is missing.
    pub fn computed_lookup(&self) -> Option<Place> {
        let mut files = self.modules.iter().flat_map(|module| &module.files);
        files.find_map(|file| Some(file.place(file.paths.computed_lookup?)))
    }

    /// A `fileset`, `fileexists`, archive or `try(file(…))` whose path has any computed part.
    pub fn lenient_lookup(&self) -> Option<Place> {
        let mut files = self.modules.iter().flat_map(|module| &module.files);
        files.find_map(|file| Some(file.place(file.paths.lenient_lookup?)))
    }

    /// Whether any module calls `file` or a function like it.
    pub fn reads_files(&self) -> bool {
        self.modules.iter().flat_map(|module| &module.files).any(|file| file.paths.reads_files)
    }
}
