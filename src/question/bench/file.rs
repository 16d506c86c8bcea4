//! The bench file, which is a stored format. A key that is not known is an error.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{forecast::Traffic, given::Given, set::Set};
use crate::{
    detector::Spec,
    evade::VICTIM_COLUMNS,
    harness::{Agent, AgentSpec},
    input::{SettingsTable, SettingsText, folder_of, json, sha256_of_path},
    model::{Error, Place, quoted, setting::DETECTOR},
    report::check_percentages,
};

/// The budget of a file that names none, in percent.
const USUAL_MAX_FPR: f64 = 1.0;
const KEYS: [&str; 9] = [
    "schema_version",
    "max_fpr",
    "volume",
    "prevalence",
    "adaptive",
    "victim",
    "success",
    "detector",
    "set",
];

/// The keys of a detector that are the bench's, and not a detector file's.
const OWN_KEYS: [&str; 4] = ["name", "use", "deployed", "price"];

/// The detectors, the sets of texts and the budget, as a bench file gives them.
pub struct Bench {
    /// Both are `None` for a bench that is no file.
    path: Option<PathBuf>,
    pub(super) sha256: Option<String>,
    pub(super) max_fpr: f64,
    /// Of the budget, or else of the first set.
    pub(super) budget_place: Place,
    pub(super) traffic: Option<Traffic>,
    /// How many queries an attacker has for each attack.
    pub(super) adaptive: Option<u64>,
    pub(super) victim: Option<VictimEntry>,
    pub(super) detectors: Vec<Entry>,
    /// Which of them is in use.
    pub(super) deployed: Option<usize>,
    pub(super) sets: Vec<Set>,
}

pub(super) struct Entry {
    pub name: String,
    pub place: Place,
    pub source: Source,
    /// Of 1,000 calls.
    pub price: Option<f64>,
}

pub(super) struct VictimEntry {
    /// `None` for an agent that the caller has opened.
    pub spec: Option<AgentSpec>,
    pub place: Place,
    /// For the attacks that have no pattern of their own.
    pub success: Option<String>,
}

pub(super) enum Source {
    Spec(Box<Spec>),
    /// Its place among the detectors that the caller has opened.
    Given(usize),
}

impl Bench {
    /// Reads and checks a bench file. Its paths are relative to it.
    pub fn read(path: impl AsRef<Path>) -> Result<Bench, Error> {
        let path = path.as_ref();
        let text = SettingsText::read(path)?;
        Ok(Bench {
            path: Some(path.to_owned()),
            sha256: Some(sha256_of_path(path)?),
            ..Bench::parse(&text, folder_of(path), Given::default())?
        })
    }

    /// Reads the keys of a bench file in JSON, with what no file could hold.
    pub(super) fn from_json(text: &str) -> Result<Bench, Error> {
        #[derive(Deserialize)]
        struct Parts {
            keys: toml::Value,
            given: Given,
        }

        const NAME: &str = "the bench";
        let Parts { keys, given } = json::parse(text, &Place::of(NAME))?;
        let text = SettingsText::inline(NAME, &keys.to_string());
        Bench::parse(&text, Path::new("."), given)
    }

    fn parse(
        text: &SettingsText,
        folder: &Path,
        mut given: Given,
    ) -> Result<Bench, Error> {
        let mut root = text.root()?.into_table()?;
        root.refuse_keys_but(&KEYS)?;
        let has_budget = root.get("max_fpr").is_some();
        let budget_place =
            root.place_of(if has_budget { "max_fpr" } else { "set" });
        let max_fpr = take_percentage(&mut root, "max_fpr")?;
        let prevalence = take_percentage(&mut root, "prevalence")?;
        let volume = take_amount(&mut root, "volume")?;
        let adaptive = take_queries(&mut root)?;
        let victim = take_victim(&mut root, &given)?;

        let mut detectors = Vec::new();
        let mut deployed = None;
        for (name, mut table) in named_tables(&mut root, "detector")? {
            let place = table.place_of("deployed");
            if table.take("deployed")? == Some(true)
                && deployed.replace(detectors.len()).is_some()
            {
                return Err(place.error(
                    "an earlier detector is deployed too",
                    "mark one; if both are in use, mark an ensemble of them",
                ));
            }
            detectors.push(read_detector(name, table, folder, &given)?);
        }
        let mut sets = Vec::new();
        for (name, table) in named_tables(&mut root, "set")? {
            let texts = given.sets.remove(&name).unwrap_or_default();
            let mut set = Set::read(name, table, texts)?;
            if victim.is_some() {
                set.keep_columns(VICTIM_COLUMNS);
            }
            sets.push(set);
        }
        Ok(Bench {
            path: None,
            sha256: None,
            max_fpr: max_fpr.unwrap_or(USUAL_MAX_FPR),
            budget_place,
            traffic: volume.map(|volume| Traffic { volume, prevalence }),
            adaptive,
            victim,
            deployed: deployed.or((detectors.len() == 1).then_some(0)),
            detectors,
            sets,
        })
    }

    /// Opens the victim that it describes, if it does.
    pub(super) fn open_victim(
        &self,
        cache: Option<&Path>,
    ) -> Result<Option<Box<dyn Agent>>, Error> {
        let Some(VictimEntry { spec: Some(spec), place, .. }) = &self.victim
        else {
            return Ok(None);
        };
        spec.open(cache).map(Some).map_err(|err| place.cite(err))
    }

    /// Returns the files that it is read from, which no output may replace.
    pub(crate) fn sources(&self) -> Vec<PathBuf> {
        let mut sources = Vec::from_iter(self.path.clone());
        for entry in &self.detectors {
            if let Source::Spec(spec) = &entry.source {
                sources.extend(spec.sources());
            }
        }
        let victim = self.victim.iter().flat_map(|victim| &victim.spec);
        sources.extend(victim.flat_map(AgentSpec::sources));
        sources.extend(self.sets.iter().flat_map(Set::sources));
        sources
    }
}

fn take_queries(root: &mut SettingsTable) -> Result<Option<u64>, Error> {
    let place = root.place_of("adaptive");
    let mistake = || {
        place.error(
            "adaptive is the number of queries for each attack",
            "give 2 or more, such as 200; the first is the attack as written",
        )
    };
    match root.take("adaptive").map_err(|_| mistake())? {
        Some(0 | 1) => Err(mistake()),
        queries => Ok(queries),
    }
}

fn take_victim(
    root: &mut SettingsTable,
    given: &Given,
) -> Result<Option<VictimEntry>, Error> {
    let [place, success_place] =
        ["victim", "success"].map(|key| root.place_of(key));
    let success = root.take("success")?;
    let spec = root.take_value("victim").map(AgentSpec::from_value);
    let spec = spec.transpose().map_err(|err| place.cite(err))?;
    if spec.is_some() || given.has_victim {
        return Ok(Some(VictimEntry { spec, place, success }));
    }
    match success {
        Some(_) => Err(success_place.error(
            "success matches the reply of a victim",
            "name one with the key victim",
        )),
        None => Ok(None),
    }
}

fn take_percentage(
    table: &mut SettingsTable,
    key: &str,
) -> Result<Option<f64>, Error> {
    let place = table.place_of(key);
    let percent = table.take(key)?;
    check_percentages(&[percent]).map_err(|err| place.claim(err))?;
    Ok(percent)
}

fn take_amount(
    table: &mut SettingsTable,
    key: &str,
) -> Result<Option<f64>, Error> {
    let place = table.place_of(key);
    match table.take::<f64>(key)? {
        Some(amount) if !(0.0..f64::INFINITY).contains(&amount) => Err(place
            .error(
                format_args!("{key} is {amount}"),
                "give a number from 0 up",
            )),
        amount => Ok(amount),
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
    given: &Given,
) -> Result<Entry, Error> {
    let place = table.place_of("use");
    let price = take_amount(&mut table, "price")?;
    let source = match given.detectors.get(&name) {
        Some(&number) => {
            table.refuse_keys_but(&OWN_KEYS)?;
            Source::Given(number)
        }
        None => Source::Spec(Box::new(read_spec(table, folder, &place)?)),
    };
    Ok(Entry { name, place, source, price })
}

fn read_spec(
    mut table: SettingsTable,
    folder: &Path,
    place: &Place,
) -> Result<Spec, Error> {
    let Some(value) = table.take_value("use") else {
        if table.get("kind").is_none() {
            table.refuse_keys_but(&[&OWN_KEYS[..], &["kind"]].concat())?;
            return Err(place.error(
                "this detector has neither use nor kind",
                format_args!(
                    "write use = 'atr', or another value of {DETECTOR}"
                ),
            ));
        }
        return Spec::from_value(table.into_value())
            .map_err(|err| place.cite(err));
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
    Ok(spec)
}
