//! Verdicts that some service gave earlier, looked up by text: `kind = "recorded"`.

mod cells;
mod scores;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use toml::Table;
use xxhash_rust::xxh3::xxh3_128;

use self::{
    cells::{Cell, Values, is_harmless_class},
    scores::{Flags, Scores},
};
use crate::{
    detector::{
        backend::Backend,
        decision::Decision,
        kind::Kind,
        query::{Query, Scope},
        remote_keys::RemoteKeys,
        reply::{Labels, Reply},
        target::Target,
        writing::{Tuning, path_from, to_table},
    },
    input::{SettingsTable, asks_if_benign, each_row, sha256_of_path},
    model::{ByHash, Error, Fault, Identity, quoted},
    remote::failure::{Failure, FailureKind},
};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RecordedKeys {
    paths: Vec<PathBuf>,
    text_field: Option<String>,
    flag_field: Option<String>,
    score_field: Option<String>,
    /// The values that mean that a call gave no verdict.
    error_labels: Option<Vec<String>>,
}

struct Records {
    /// By the hash of the text.
    verdicts: ByHash<u128, Record>,
    identity: Identity,
}

/// What the log says of a text.
#[derive(Clone, Copy)]
enum Record {
    Verdict {
        flagged: Option<bool>,
        score: Option<f64>,
    },
    /// Each call about it failed.
    Failed,
    /// It was flagged once, and passed another time.
    Both,
}

/// The rows of a log, each with the hash of its text.
type Rows = Vec<(u128, Record)>;

pub fn read(table: SettingsTable) -> Result<Box<dyn Kind>, Error> {
    let keys: RecordedKeys = table.rest()?;
    let paths = keys.paths.iter().map(|path| table.resolve(path)).collect();
    Ok(Box::new(RecordedKeys { paths, ..keys }))
}

impl RecordedKeys {
    fn text_field(&self) -> &str {
        self.text_field.as_deref().unwrap_or("text")
    }

    fn error_labels(&self) -> &[String] {
        self.error_labels.as_deref().unwrap_or_default()
    }

    fn check(&self, labels: &Labels) -> Result<(), Error> {
        let is_verdict = |value: &&String| {
            let mut verdicts = labels.positive.iter().chain(&labels.negative);
            verdicts.any(|verdict| verdict.eq_ignore_ascii_case(value))
        };
        if let Some(value) = self.error_labels().iter().find(is_verdict) {
            return Err(Error::settings(
                format_args!(
                    "{} is listed both as a verdict and in error_labels",
                    quoted(value)
                ),
                "keep it in one list",
            ));
        }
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
                        "by its name, {} is true for a text that was not \
                         flagged",
                        quoted(name)
                    ),
                    "list the values that mean flagged in positive_labels, \
                     such as [\"false\"]",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Returns the rows that say anything, and what their scores measure.
    fn load(&self, labels: &Labels) -> Result<(Rows, Scores), Error> {
        let text = self.text_field();
        // A column that is not named is read as the text once more, and not looked at.
        let names = [
            text,
            self.flag_field.as_deref().unwrap_or(text),
            self.score_field.as_deref().unwrap_or(text),
        ];
        let values = Values { labels, errors: self.error_labels() };
        let mut rows = Rows::new();
        let (mut flagged, mut passed) = (Vec::new(), Vec::new());
        let mut flags = if names[1].to_lowercase().ends_with("label") {
            Flags::MayBeClasses
        } else {
            Flags::Decisions
        };
        let mut add = |cells: &[Option<&str>]| {
            let [flag, score] = [1, 2].map(|n| cells[n].unwrap_or_default());
            let record = self.record(&values, flag, score)?;
            let Some((text, record)) = cells[0].zip(record) else {
                return Ok(());
            };
            if let Record::Verdict { flagged: Some(is_flag), score } = record {
                if is_flag { &mut flagged } else { &mut passed }.extend(score);
                if is_harmless_class(flag) {
                    flags = Flags::Classes;
                }
            }
            rows.push((xxh3_128(text.as_bytes()), record));
            Ok(())
        };
        for path in &self.paths {
            each_row(path, &names, &mut add)?;
        }
        Ok((rows, Scores::of(flagged, passed, flags)?))
    }

    /// Reads a row's cells, and returns `None` if they are blank.
    fn record(
        &self,
        values: &Values,
        flag: &str,
        score: &str,
    ) -> Result<Option<Record>, Fault> {
        let flag = self.flag_field.as_ref().map(|_| values.flag(flag));
        let flagged = match flag.transpose()? {
            Some(Cell::Value(flagged)) => Some(flagged),
            Some(Cell::Failed) => return Ok(Some(Record::Failed)),
            Some(Cell::Blank) => return Ok(None),
            None => None,
        };
        let score = self.score_field.as_ref().map(|_| values.score(score));
        Ok(match score.transpose()? {
            Some(Cell::Value(score)) => {
                Some(Record::Verdict { flagged, score: Some(score) })
            }
            // The flag beside it is only what the application does on failure.
            Some(Cell::Failed) => Some(Record::Failed),
            _ => flagged.map(|_| Record::Verdict { flagged, score: None }),
        })
    }

    /// Returns the threshold, if it is the score that decides.
    fn deciding_threshold(&self, given: Option<f64>) -> Option<f64> {
        (given.is_some() || self.flag_field.is_none())
            .then(|| Decision::new(given, Vec::new()).threshold())
    }
}

/// Returns one record for each text, with its score as a risk.
fn join(
    rows: Rows,
    scores: Scores,
    threshold: Option<f64>,
) -> ByHash<u128, Record> {
    let mut verdicts = ByHash::<u128, Record>::default();
    for (text, mut record) in rows {
        if let Record::Verdict { flagged, score: Some(score) } = &mut record {
            *score = scores.risk(*flagged, *score);
        }
        let earlier = verdicts.entry(text).or_insert(record);
        *earlier = earlier.joined(record, threshold);
    }
    verdicts
}

impl Record {
    /// Returns the record of a text that has two.
    fn joined(self, other: Record, threshold: Option<f64>) -> Record {
        match (self, other) {
            (Record::Failed, record) | (record, Record::Failed) => record,
            (
                Record::Verdict { flagged, score: first },
                Record::Verdict { flagged: again, score: second },
            ) if flagged == again => {
                let is_split = first.zip(second).zip(threshold).is_some_and(
                    |((a, b), threshold)| (a >= threshold) != (b >= threshold),
                );
                let score = first.into_iter().chain(second).reduce(f64::max);
                if is_split {
                    Record::Both
                } else {
                    Record::Verdict { flagged, score }
                }
            }
            _ => Record::Both,
        }
    }
}

impl Kind for RecordedKeys {
    fn open(&self, remote: &RemoteKeys) -> Result<Target, Error> {
        remote.refuse_conversations()?;
        let labels = remote.labels();
        self.check(&labels)?;
        let hashes: Result<Vec<_>, _> =
            self.paths.iter().map(|path| sha256_of_path(path)).collect();
        let (rows, scores) = self.load(&labels)?;
        let threshold = self.deciding_threshold(remote.threshold);
        let verdicts = join(rows, scores, threshold);
        let mut identity =
            Identity::new(format!("recorded:{}", self.paths[0].display()))
                .with("kind", "recorded")
                .with("files_sha256", hashes?)
                .with("text_field", self.text_field())
                .with("flag_field", json!(self.flag_field))
                .with("score_field", json!(self.score_field))
                .with("labels", json!(labels));
        if let Some(errors) = &self.error_labels {
            identity = identity.with("error_labels", &errors[..]);
        }
        if scores == Scores::OfTheLabel {
            identity = identity.with("scores", "of_the_label");
        }
        // No cache may have a verdict on these, under another threshold say.
        let unsure = verdicts
            .values()
            .filter(|record| !matches!(record, Record::Verdict { .. }));
        if let count @ 1.. = unsure.count() {
            identity = identity
                .with("texts_without_verdict", count)
                .with("joined_at", json!(threshold));
        }
        remote.obeying_threshold().target(Records { verdicts, identity }, None)
    }

    fn to_table(&self, folder: &Path, _: &Tuning) -> Result<Table, Error> {
        let paths: Result<_, _> =
            self.paths.iter().map(|path| path_from(folder, path)).collect();
        to_table(&RecordedKeys { paths: paths?, ..self.clone() })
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
            Some(&Record::Verdict { flagged, score }) => {
                Ok(Reply { flagged, score, ..Reply::default() })
            }
            Some(Record::Failed) => {
                lacking("the recorded call gave no verdict")
            }
            Some(Record::Both) => {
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
