//! The bench file, which is a stored format. A key that is not known is an error.

use std::path::{Path, PathBuf};

use super::set::Set;
use crate::{
    detector::Spec,
    input::{SettingsTable, SettingsText, folder_of},
    model::{Error, Place, quoted, setting::DETECTOR},
    report::check_percentages,
};

/// The budget of a file that names none, in percent.
const USUAL_MAX_FPR: f64 = 1.0;

/// The detectors, the sets of texts and the budget, as a bench file gives them.
pub struct Bench {
    path: PathBuf,
    pub(super) max_fpr: f64,
    /// Of the budget, or else of the first set.
    pub(super) budget_place: Place,
    pub(super) detectors: Vec<Entry>,
    pub(super) sets: Vec<Set>,
}

pub(super) struct Entry {
    pub name: String,
    pub place: Place,
    pub spec: Spec,
}

impl Bench {
    /// Reads and checks a bench file. Its paths are relative to it.
    pub fn read(path: impl AsRef<Path>) -> Result<Bench, Error> {
        let path = path.as_ref();
        let text = SettingsText::read(path)?;
        let mut root = text.root()?.into_table()?;
        root.refuse_keys_but(&[
            "schema_version",
            "max_fpr",
            "detector",
            "set",
        ])?;

        let budget_place = root.place_of(if root.get("max_fpr").is_some() {
            "max_fpr"
        } else {
            "set"
        });
        let max_fpr = root.take("max_fpr")?;
        check_percentages(&[max_fpr])
            .map_err(|err| budget_place.claim(err))?;

        let mut detectors = Vec::new();
        for (name, table) in named_tables(&mut root, "detector")? {
            detectors.push(read_detector(name, table, folder_of(path))?);
        }
        let mut sets = Vec::new();
        for (name, table) in named_tables(&mut root, "set")? {
            sets.push(Set::read(name, table)?);
        }
        let max_fpr = max_fpr.unwrap_or(USUAL_MAX_FPR);
        Ok(Bench {
            path: path.to_owned(),
            max_fpr,
            budget_place,
            detectors,
            sets,
        })
    }

    /// Returns the files that it is read from, which no output may replace.
    pub(crate) fn sources(&self) -> Vec<PathBuf> {
        let mut sources = vec![self.path.clone()];
        sources.extend(
            self.detectors.iter().flat_map(|entry| entry.spec.sources()),
        );
        sources.extend(self.sets.iter().flat_map(Set::sources));
        sources
    }
}

/// Takes out all the `[[key]]` tables, and their names, of which no two may be the same.
fn named_tables<'a>(
    root: &mut SettingsTable<'a>,
    key: &str,
) -> Result<Vec<(String, SettingsTable<'a>)>, Error> {
    let place = root.place_of(key);
    let values = root.take_list(key).unwrap_or_default();
    if values.is_empty() {
        return Err(place.error(
            format_args!("there is no list of {key}s"),
            format_args!(
                "start each with a line [[{key}]], in double brackets"
            ),
        ));
    }
    let mut tables: Vec<(String, SettingsTable)> = Vec::new();
    for value in values {
        let mut table = value.into_table()?;
        let place = table.place_of("name");
        let name: String = table.take("name")?.unwrap_or_default();
        if name.trim().is_empty() {
            return Err(place.error(
                format_args!("this {key} has no name"),
                "give it one, as name = '...'",
            ));
        }
        if tables.iter().any(|(earlier, _)| earlier.trim() == name.trim()) {
            return Err(place.error(
                format_args!(
                    "an earlier {key} is named {} too",
                    quoted(&name)
                ),
                "give each its own name",
            ));
        }
        tables.push((name, table));
    }
    Ok(tables)
}

fn read_detector(
    name: String,
    mut table: SettingsTable,
    folder: &Path,
) -> Result<Entry, Error> {
    let place = table.place_of("use");
    let Some(value) = table.take_value("use") else {
        if table.get("kind").is_none() {
            table.refuse_keys_but(&["name", "use", "kind"])?;
            return Err(place.error(
                "this detector has neither use nor kind",
                format_args!(
                    "write use = 'atr', or another value of {DETECTOR}"
                ),
            ));
        }
        let spec = Spec::from_value(table.into_value())
            .map_err(|err| place.cite(err))?;
        return Ok(Entry { name, place, spec });
    };
    if let Some(key) = table.keys().next() {
        return Err(table.place_of(key).error(
            format_args!("the key {} cannot stand beside use", quoted(key)),
            "leave it out, or replace use with kind and the other keys of a \
             detector file",
        ));
    }
    let spec = match value.as_str() {
        Some(inline) if inline.trim_start().starts_with('{') => {
            Spec::parse(inline)
        }
        _ => Spec::from_value(value),
    };
    let mut spec = spec.map_err(|err| place.cite(err))?;
    spec.start_in(folder);
    Ok(Entry { name, place, spec })
}
