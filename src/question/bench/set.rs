//! One `[[set]]` of a bench file: its keys, and the reading of its files.

use std::path::PathBuf;

use toml::de::DeValue;

use super::{
    given::GivenTexts,
    migrate::{Plurals, with_current_names},
};
use crate::{
    input::{
        DataFiles, Dataset, Format, Inputs, Options, Provenance,
        SettingsTable, extension,
    },
    model::{
        Error, Payload, Phrase, Place, Sample, Spelling, quoted,
        setting::FORMAT,
    },
    plant,
    transform::Transform,
};

/// Its keys beside those of the input options.
const OWN_KEYS: [&str; 7] = [
    "name",
    "benign",
    "malicious",
    "labelled",
    "attacks",
    "plant",
    "transforms",
];

pub struct Set {
    pub name: String,
    pub place: Place,
    benign: Vec<PathBuf>,
    malicious: Vec<PathBuf>,
    labelled: Vec<PathBuf>,
    attacks: Vec<PathBuf>,
    /// `None` if the file does not say.
    pub plant: Option<Planting>,
    pub transforms: Vec<(Transform, Place)>,
    options: Options,
    given: GivenTexts,
}

pub enum Planting {
    Nothing,
    BuiltIn,
    From(Vec<PathBuf>),
    Given(Vec<Payload>),
}

impl Set {
    pub fn read(
        name: String,
        mut table: SettingsTable,
        mut given: GivenTexts,
    ) -> Result<Set, Error> {
        let plurals = Plurals::take(&mut table)?;
        let input_keys = Options::keys();
        let keys = input_keys.iter().map(String::as_str);
        let keys = Vec::from_iter(OWN_KEYS.into_iter().chain(keys));
        table.refuse_keys_but(&keys)?;
        let mut transforms = Vec::new();
        for (text, place) in table.take_each::<String>("transforms")? {
            let transform = with_current_names(&text)
                .parse()
                .map_err(|problem| place.error(problem, "correct it"))?;
            transforms.push((transform, place));
        }
        let plant = match given.payloads.take() {
            Some(payloads) => {
                let place = table.place_of("plant");
                for payload in &payloads {
                    plant::check(payload, &place)?;
                }
                Some(Planting::Given(payloads))
            }
            None => take_planting(&mut table)?,
        };
        let has_texts = given.corpus.is_some() || given.attacks.is_some();
        let set = Set {
            name,
            place: table.place_of("name"),
            benign: take_paths(&mut table, "benign")?,
            malicious: take_paths(&mut table, "malicious")?,
            labelled: take_paths(&mut table, "labelled")?,
            attacks: take_paths(&mut table, "attacks")?,
            plant,
            transforms,
            options: plurals.add_to(table.rest()?),
            given,
        };
        if !has_texts && set.corpora().next().is_none() {
            return Err(set.place.error(
                format_args!("the set {} has no files", quoted(&set.name)),
                "list some under benign, malicious, labelled or attacks",
            ));
        }
        Ok(set)
    }

    /// Has its samples keep their cells in these columns.
    pub fn keep_columns(&mut self, columns: &'static [&'static str]) {
        self.options.kept_columns = columns;
    }

    fn corpora(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.attacks, &self.labelled, &self.malicious, &self.benign]
            .into_iter()
            .flatten()
    }

    pub fn sources(&self) -> Vec<PathBuf> {
        let mut sources = Vec::from_iter(self.corpora().cloned());
        if let Some(Planting::From(paths)) = &self.plant {
            sources.extend_from_slice(paths);
        }
        sources
    }

    /// Reads it as `corpus` would, and its logs as `bypass` would.
    pub fn samples(&self) -> Result<Inputs<'static, Sample>, Error> {
        let mut samples = self.samples_in_files()?;
        if let Some(attacks) = self.given.attacks.clone() {
            samples = samples.then(Dataset::Columns(attacks).successes()?);
        }
        if let Some(corpus) = self.given.corpus.clone() {
            samples = samples.then(Dataset::Columns(corpus).corpus()?);
        }
        Ok(samples)
    }

    fn samples_in_files(&self) -> Result<Inputs<'static, Sample>, Error> {
        let mut files = DataFiles {
            paths: self.labelled.clone(),
            malicious: self.malicious.clone(),
            benign: self.benign.clone(),
            options: self.options.clone(),
        };
        if self.attacks.is_empty() {
            return Dataset::Files(files).corpus();
        }
        files.options.format = None;
        files.options.is_text_field_optional = true;
        files.after_logs(self.attacks.clone(), self.options.clone())
    }

    /// Places an error in reading its files, whose settings are keys here.
    pub fn explain(&self, err: Error) -> Error {
        self.place.cite(err.spelled(Spelling::SetKey))
    }

    /// As [`Set::explain`]. The set's format may not be the payloads'.
    pub fn explain_payloads(&self, mut err: Error) -> Error {
        if let Error::File { remedy, .. } = &mut err
            && FORMAT.is_named_in(remedy)
        {
            *remedy = Phrase::of(
                "correct it, or write the payloads as JSON Lines, each in a \
                 field named text",
            );
        }
        self.explain(err)
    }

    pub fn payloads(
        &self,
        paths: &[PathBuf],
    ) -> Result<(Vec<Payload>, Provenance), Error> {
        let are_text_files = paths.iter().all(|path| extension(path) == "txt");
        let options = Options {
            format: self
                .options
                .format
                .filter(|&format| format == Format::Lines && are_text_files),
            max_row_bytes: self.options.max_row_bytes,
            text_field: self.options.text_field.clone(),
            is_text_field_optional: true,
            encoding: self.options.encoding.clone(),
            ..Options::default()
        };
        plant::read(paths, options)
    }
}

fn take_paths(
    table: &mut SettingsTable,
    key: &str,
) -> Result<Vec<PathBuf>, Error> {
    let mut paths = Vec::new();
    for (path, place) in table.take_each::<PathBuf>(key)? {
        let resolved = table.resolve(&path);

        if path.as_os_str().is_empty() || !resolved.exists() {
            let hint = if key == "plant" {
                ", or write plant = true for the built-in payloads"
            } else {
                ""
            };
            return Err(place.error(
                format_args!(
                    "there is no file or folder {}",
                    resolved.display()
                ),
                format_args!(
                    "check the path, which is relative to this file{hint}"
                ),
            ));
        }
        paths.push(resolved);
    }
    Ok(paths)
}

fn take_planting(
    table: &mut SettingsTable,
) -> Result<Option<Planting>, Error> {
    let place = table.place_of("plant");
    match table.get("plant") {
        None => Ok(None),
        Some(DeValue::Boolean(_)) => {
            let is_wanted = table.take("plant")? == Some(true);
            Ok(Some(if is_wanted {
                Planting::BuiltIn
            } else {
                Planting::Nothing
            }))
        }
        Some(_) => match take_paths(table, "plant")? {
            paths if paths.is_empty() => Err(place.error(
                "plant lists no files",
                "name some, or write plant = true for the built-in payloads",
            )),
            paths => Ok(Some(Planting::From(paths))),
        },
    }
}
