//! Lists the files of a folder, in a fixed order.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use crate::model::{Error, Place};

#[derive(Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    /// How many entries were left out, by reason. A folder counts as one.
    pub passed_over: BTreeMap<String, u64>,
}

/// Lists the files below `root`, following links.
pub fn walk(root: &Path) -> Result<Listing, Error> {
    let mut listing = Listing::default();
    let walker = WalkDir::new(root).min_depth(1).follow_links(true);
    let mut entries =
        walker.sort_by(|a, b| a.file_name().cmp(b.file_name())).into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|err| {
            Place::of(root).error(err, "mend or remove that entry")
        })?;
        let name = entry.file_name().to_string_lossy();
        let kind = entry.file_type();
        let reason = if name.starts_with('.') {
            "hidden"
        } else if kind.is_dir() {
            continue;
        } else if name.starts_with("LICENSE") || name == "SOURCE.md" {
            "licence or source note"
        } else if is_writers_note(entry.path(), &name) {
            "left by the program that wrote the table"
        } else if !kind.is_file() {
            "not a regular file"
        } else {
            listing.files.push(entry.path().to_owned());
            continue;
        };
        if kind.is_dir() {
            entries.skip_current_dir();
        }
        *listing.passed_over.entry(reason.to_owned()).or_default() += 1;
    }
    Ok(listing)
}

/// Returns a file's extension in lower case, looking past what packing and
/// rotating add, as in `app.log.2.gz`.
pub fn extension(path: &Path) -> String {
    let name =
        path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_added = |suffix: &&str| {
        matches!(*suffix, "gz" | "zst" | "zstd")
            || suffix.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
    };
    let suffixes = name.split_once('.').map_or("", |(_, suffixes)| suffixes);
    let extension = suffixes.rsplit('.').find(|suffix| !is_added(suffix));
    extension.unwrap_or_default().to_owned()
}

/// Reports whether Spark, Dask, Excel or Hugging Face's `datasets` keeps a file
/// of this name beside data.
fn is_writers_note(path: &Path, name: &str) -> bool {
    let is_saved_state = name == "state.json"
        && path.with_file_name("dataset_info.json").exists();
    is_saved_state
        || matches!(name, "_SUCCESS" | "_metadata" | "_common_metadata")
        || matches!(
            name,
            "dataset_dict.json" | "dataset_info.json" | "dataset_infos.json"
        )
        || ["_committed_", "_started_", "~$"]
            .iter()
            .any(|start| name.starts_with(start))
}
