//! YAML, as items that know their lines.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::{Options, Spanned};

use super::folder::{extension, walk};
use crate::model::{Error, Place};

/// Returns a path, or if it is a folder, the YAML files below it.
pub fn files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    list(path, |_| true)
}

/// As [`files`], but without those in folders further down.
pub fn files_directly_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
    list(path, |file| file.parent() == Some(path))
}

fn list(
    path: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = walk(path)?.files;
    files.retain(|file| is_named_yaml(file) && is_wanted(file));
    if files.is_empty() {
        Err(Place::of(path)
            .error("there is no YAML file in this folder", "check the path"))
    } else {
        Ok(files)
    }
}

pub fn is_named_yaml(path: &Path) -> bool {
    matches!(&*extension(path), "yaml" | "yml")
}

/// Returns each document of a file with its line, or each element if the
/// documents are lists.
pub fn items(text: &str, place: &Place) -> Result<Vec<(u64, Value)>, Error> {
    let is_content = |line: &&str| {
        !(line.is_empty() || line.starts_with(['#', '%']) || *line == "---")
    };
    let first = text.lines().map(str::trim).find(is_content);
    let items: Vec<Spanned<Value>> = match first {
        None => Vec::new(),
        Some(line)
            if line.starts_with('[')
                || line == "-"
                || line.starts_with("- ") =>
        {
            documents::<Vec<_>>(text, place)?.into_iter().flatten().collect()
        }
        Some(_) => documents(text, place)?,
    };
    Ok(items
        .into_iter()
        .map(|item| (item.referenced.line(), item.value))
        .collect())
}

fn documents<T: DeserializeOwned>(
    text: &str,
    place: &Place,
) -> Result<Vec<T>, Error> {
    let mut options = Options::default();
    // So that a text such as "no" stays a text.
    options.strict_booleans = true;
    options.with_snippet = false;
    // The defaults suit a file of settings. Scaled to the text, they still
    // refuse aliases that multiply it.
    let most = text.len().saturating_mul(4);
    let replayed = &mut options.alias_limits.max_total_replayed_events;
    *replayed = most.max(*replayed);
    if let Some(budget) = &mut options.budget {
        // PyYAML writes an alias wherever rows share a list.
        budget.enforce_alias_anchor_ratio = false;
        for limit in [
            &mut budget.max_events,
            &mut budget.max_nodes,
            &mut budget.max_documents,
            &mut budget.max_total_scalar_bytes,
            &mut budget.max_aliases,
            &mut budget.max_anchors,
            &mut budget.max_merge_keys,
            &mut budget.max_recorded_anchor_events,
            &mut budget.max_recorded_anchor_bytes,
        ] {
            *limit = most.max(*limit);
        }
    }
    serde_saphyr::from_str_multiple_with_options(text, options).map_err(
        |err| {
            let place = err
                .location()
                .map_or(place.clone(), |at| place.at_line(at.line()));
            place.error(
                format_args!("this is not valid YAML: \"{err}\""),
                "correct it",
            )
        },
    )
}
