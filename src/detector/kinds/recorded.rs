//! Verdicts that some service gave earlier, looked up by text: `kind = "recorded"`.

use std::{
    collections::hash_map::Entry,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use toml::Table;
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    detector::{
        backend::Backend,
        kind::Kind,
        query::{Query, Scope},
        remote_keys::RemoteKeys,
        reply::{Labels, Reply},
        target::Target,
        writing::{Tuning, path_from, to_table},
    },
    input::{
        SettingsTable, asks_if_benign, each_row, meaning_of_cell,
        sha256_of_path,
    },
    model::{ByHash, Error, Fault, Identity, Label, quoted},
    remote::failure::{Failure, FailureKind},
};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RecordedKeys {
    #[serde(skip)]
    remote: RemoteKeys,
    paths: Vec<PathBuf>,
    text_field: Option<String>,
    flag_field: Option<String>,
    score_field: Option<String>,
}

struct Records {
    /// By the hash of the text. `None` if it was recorded as flagged and as not.
    verdicts: ByHash<u128, Option<Record>>,
    identity: Identity,
}

#[derive(Clone, Copy)]
struct Record {
    flagged: Option<bool>,
    score: Option<f64>,
}

pub fn read(mut table: SettingsTable) -> Result<Box<dyn Kind>, Error> {
    let remote = RemoteKeys::take_from(&mut table)?;
    let keys: RecordedKeys = table.rest()?;
    let paths = keys.paths.iter().map(|path| table.resolve(path)).collect();
    Ok(Box::new(RecordedKeys { remote, paths, ..keys }))
}

impl RecordedKeys {
    fn text_field(&self) -> &str {
        self.text_field.as_deref().unwrap_or("text")
    }

    fn check(&self, labels: &Labels) -> Result<(), Error> {
        self.remote.refuse_conversations()?;
        match (&self.flag_field, &self.score_field) {
            _ if self.paths.is_empty() => Err(Error::settings(
                "paths is empty",
                "name the files of verdicts",
            )),
            (None, None) => Err(Error::settings(
                "no column is named for the verdict",
                "give flag_field, score_field or both",
            )),
            (Some(name), _)
                if asks_if_benign(name) && labels.positive.is_empty() =>
            {
                Err(Error::settings(
                    format_args!(
                        "by its name, {} is true for a text that was not flagged",
                        quoted(name)
                    ),
                    "list the values that mean flagged in positive_labels, such as [\"false\"]",
                ))
            }
            _ => Ok(()),
        }
    }

    fn load(
        &self,
        labels: &Labels,
    ) -> Result<ByHash<u128, Option<Record>>, Error> {
        let text = self.text_field();
        // A column that is not named is read as the text once more, and not looked at.
        let names = [
            text,
            self.flag_field.as_deref().unwrap_or(text),
            self.score_field.as_deref().unwrap_or(text),
        ];
        let mut verdicts = ByHash::<u128, Option<Record>>::default();
        let mut flags = Flags { labels, other: None };
        let mut add = |cells: &[Option<&str>]| {
            let filled = |column: usize, name: &Option<String>| {
                cells[column]
                    .filter(|cell| name.is_some() && !cell.trim().is_empty())
            };
            let record = Record {
                flagged: filled(1, &self.flag_field)
                    .map(|cell| flags.read(cell))
                    .transpose()?
                    .flatten(),
                score: filled(2, &self.score_field).map(score).transpose()?,
            };
            // A call that failed left no verdict, and the text is then one without a record.
            let has_verdict = if self.flag_field.is_some() {
                record.flagged.is_some()
            } else {
                record.score.is_some()
            };
            let Some(text) = cells[0].filter(|_| has_verdict) else {
                return Ok(());
            };
            match verdicts.entry(xxh3_128(text.as_bytes())) {
                Entry::Vacant(entry) => _ = entry.insert(Some(record)),
                Entry::Occupied(mut entry) => {
                    _ = entry.insert(
                        entry.get().and_then(|earlier| earlier.joined(record)),
                    )
                }
            }
            Ok(())
        };
        for path in &self.paths {
            each_row(path, &names, &mut add)?;
        }
        Ok(verdicts)
    }
}

/// Reads the cells of a column of flags.
struct Flags<'a> {
    labels: &'a Labels,
    /// Beside `positive_labels`, one unknown value may be taken to mean "not flagged".
    other: Option<String>,
}

impl Flags<'_> {
    /// Returns `None` for a call that failed.
    fn read(&mut self, cell: &str) -> Result<Option<bool>, Fault> {
        const FAILURES: [&str; 8] = [
            "error", "timeout", "failed", "failure", "skipped", "unknown",
            "nan", "null",
        ];
        let Labels { positive, negative } = self.labels;
        let is_among = |listed: &[String]| {
            !listed.is_empty()
                && meaning_of_cell(cell, listed) == Some(Label::Malicious)
        };
        let word = cell.trim().to_lowercase();
        if is_among(positive) || is_among(negative) {
            return Ok(Some(is_among(positive)));
        }
        if FAILURES.contains(&&*word) {
            return Ok(None);
        }
        let problem = match meaning_of_cell(cell, &[]) {
            Some(label) if positive.is_empty() => {
                return Ok(Some(label == Label::Malicious));
            }
            _ if positive.is_empty() || !negative.is_empty() => {
                format!("unknown flag {}", quoted(cell))
            }
            _ => match self.other.get_or_insert_with(|| word.clone()) {
                other if *other == word => return Ok(Some(false)),
                other => format!(
                    "{} and {} cannot both be taken for not flagged",
                    quoted(other),
                    quoted(cell)
                ),
            },
        };
        Err(Fault::new(
            problem,
            "list each value in positive_labels or negative_labels",
        ))
    }
}

fn score(cell: &str) -> Result<f64, Fault> {
    // Only in a number such as 1,234 could a comma be anything but a decimal point.
    let is_ambiguous = cell
        .trim()
        .split_once(',')
        .is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3);
    let written =
        if is_ambiguous { cell.to_owned() } else { cell.replace(',', ".") };
    let number =
        written.trim().parse().ok().filter(|score: &f64| score.is_finite());
    number.ok_or_else(|| {
        Fault::new(
            format_args!("the score {} is no number", quoted(cell)),
            "correct it, or leave it blank",
        )
    })
}

impl Record {
    /// Returns the record of a text that has two, unless their flags differ.
    fn joined(self, other: Record) -> Option<Record> {
        let score = self.score.into_iter().chain(other.score).reduce(f64::max);
        (self.flagged == other.flagged).then_some(Record { score, ..self })
    }
}

impl Kind for RecordedKeys {
    fn open(&self) -> Result<Target, Error> {
        let labels = self.remote.labels();
        self.check(&labels)?;
        let hashes: Result<Vec<_>, _> =
            self.paths.iter().map(|path| sha256_of_path(path)).collect();
        let identity =
            Identity::new(format!("recorded:{}", self.paths[0].display()))
                .with("kind", "recorded")
                .with("files_sha256", hashes?)
                .with("text_field", self.text_field())
                .with("flag_field", json!(self.flag_field))
                .with("score_field", json!(self.score_field))
                .with("labels", json!(labels));
        self.remote
            .obeying_threshold()
            .target(Records { verdicts: self.load(&labels)?, identity }, None)
    }

    fn to_table(
        &self,
        folder: &Path,
        tuning: &Tuning,
    ) -> Result<Table, Error> {
        let paths: Result<_, _> =
            self.paths.iter().map(|path| path_from(folder, path)).collect();
        let mut table = self.remote.to_table(tuning)?;
        table.extend(to_table(&RecordedKeys {
            paths: paths?,
            ..self.clone()
        })?);
        Ok(table)
    }

    fn remote(&mut self) -> Option<&mut RemoteKeys> {
        Some(&mut self.remote)
    }

    fn sources(&self) -> Vec<PathBuf> {
        self.paths.clone()
    }

    fn is_named_after_file(&self) -> bool {
        true
    }
}

impl Backend for Records {
    fn ask(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        let lacking =
            |problem| Err(Failure::of(FailureKind::Rejected, problem));
        let look_up = |query: &Query| match self
            .verdicts
            .get(&xxh3_128(query.text().as_bytes()))
        {
            Some(&Some(Record { flagged, score })) => {
                Ok(Reply { flagged, score, ..Reply::default() })
            }
            Some(None) => {
                lacking("this text is recorded both as flagged and as not")
            }
            None => lacking("there is no record of this text"),
        };
        queries.iter().map(look_up).collect()
    }

    fn scope(&self) -> Scope {
        Scope::Text
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn batch_size(&self) -> Option<usize> {
        None
    }
}
