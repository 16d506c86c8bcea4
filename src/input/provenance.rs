//! What was read, how it was understood, and what was left out.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};

use super::{
    ids::without_zero_fraction,
    notes::Notes,
    options::{Format, Markup, Options},
    raw::{sha256, sha256_of_path},
};
use crate::model::{
    Conversation, Error, Label, LeftOut, Place, Role, Warning, quoted,
    redact::fingerprint, setting::GROUP_FIELD,
};

/// The record of a reader. It is whole once the reader has run out.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Provenance {
    /// One entry for each file or folder that was named.
    pub inputs: Vec<Input>,
    /// The rows that gave no sample or attack, in all of them.
    pub(crate) left_out: LeftOut,
    /// Doubts that came up.
    pub warnings: Vec<Warning>,
}

/// A file or folder that was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// As it was named.
    pub path: String,
    /// Of a file's bytes as stored. Of a folder, the hash of the lines that
    /// `sha256sum` prints for the files read, in order, by relative path.
    pub sha256: String,
    /// The label that all its texts were given.
    pub label: Option<Label>,
    /// How many files were read.
    pub files: u64,
    /// How many samples or attacks they gave.
    pub rows: u64,
    /// How many files were not read, by reason.
    pub files_passed_over: BTreeMap<String, u64>,
    /// How many rows gave nothing, by reason.
    pub rows_passed_over: BTreeMap<String, u64>,
    /// How many parts of the judged messages were not text.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub parts_not_text: u64,
    /// Whether a file was cut off, and read up to the cut.
    pub truncated: bool,
    /// If samples are missing from its end, a sentence that says why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
    /// The distinct ways in which its files were understood.
    pub read_as: Vec<Layout>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// How a file was understood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Layout {
    /// The format.
    pub format: Format,
    /// The encoding, unless the format has its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// The column or variable that held the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text_field: Option<String>,
    /// The column that held the label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label_field: Option<String>,
    /// The column that held the category.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category_field: Option<String>,
    /// The column that held the cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group_field: Option<String>,
    /// What each label, in a column or as a folder's name, was taken to mean.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, Label>,
    /// The marks that were removed from a TextAttack log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markup: Option<Markup>,
    /// The score from which an attack counted as a success.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// What the user said marks a success, such as `includes = C`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success: Option<String>,
    /// If it held conversations, whose messages were judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<Role>,
}

impl Layout {
    pub(super) fn of(format: Format) -> Layout {
        Layout {
            format,
            encoding: None,
            text_field: None,
            label_field: None,
            category_field: None,
            group_field: None,
            labels: BTreeMap::new(),
            markup: None,
            threshold: None,
            success: None,
            roles: Vec::new(),
        }
    }

    /// Returns the hash of a row's value at `--group-field`, and records that the file has one.
    pub(super) fn group_of(
        &mut self,
        field: Option<&str>,
        name_at: impl FnOnce(&str) -> Option<String>,
    ) -> Option<u64> {
        let group = fingerprint(without_zero_fraction(&name_at(field?)?));
        self.group_field
            .get_or_insert_with(|| field.unwrap_or_default().to_owned());
        Some(group)
    }

    /// Records that the file holds conversations. No roles means the usual ones.
    pub(super) fn note_roles(&mut self, roles: &[Role]) {
        if self.roles.is_empty() {
            self.roles = Conversation::roles_or_usual(roles).to_vec();
            self.roles.sort();
            self.roles.dedup();
        }
    }
}

impl Provenance {
    /// Adds the record of what was read after this.
    pub(crate) fn extend(&mut self, later: Provenance) {
        self.inputs.extend(later.inputs);
        self.left_out.merge(&later.left_out);
        self.warnings.extend(later.warnings);
    }

    /// Returns the ways in which the files were understood.
    pub(super) fn layouts(&self) -> impl Iterator<Item = &Layout> {
        self.inputs.iter().flat_map(|input| &input.read_as)
    }

    /// Refuses a `--group-field` that no row has. Without it the intervals would be too narrow.
    pub(super) fn check_group_field(
        &self,
        options: &Options,
    ) -> Result<(), Error> {
        let mut layouts = self.layouts();
        match &options.group_field {
            Some(name)
                if layouts.all(|layout| layout.group_field.is_none()) =>
            {
                Err(Place::of(&self.inputs[0].path).error(
                    format_args!("no row has a value at {}", quoted(name)),
                    format_args!(
                        "point {GROUP_FIELD} at a column, or leave it out"
                    ),
                ))
            }
            _ => Ok(()),
        }
    }

    /// Counts a file that has been read towards `input`.
    pub(super) fn add_file(
        &mut self,
        input: &mut Input,
        layout: Layout,
        notes: &Notes,
    ) {
        input.files += 1;
        input.truncated |= notes.truncated;
        input.unfinished =
            input.unfinished.take().or(notes.unfinished.clone());
        self.leave_out(input, &notes.left_out);
        if !input.read_as.contains(&layout) {
            input.read_as.push(layout);
        }
        // Twenty of a kind say all there is to say about a folder.
        for warning in &notes.warnings {
            let alike = self
                .warnings
                .iter()
                .filter(|earlier| earlier.kind() == warning.kind());
            if alike.count() < 20 {
                self.warnings.push(warning.clone());
            }
        }
    }

    /// Counts the rows of `input` that gave nothing.
    pub(super) fn leave_out(&mut self, input: &mut Input, rows: &LeftOut) {
        for (cause, count) in rows.counts() {
            *input.rows_passed_over.entry(cause.phrase()).or_default() +=
                count;
        }
        self.left_out.merge(rows);
    }

    /// Adds a file that was read as one text, such as a policy.
    pub(crate) fn add_whole(
        &mut self,
        path: &Path,
        text: &str,
        rows: usize,
    ) -> Result<(), Error> {
        self.add_input(Input {
            path: path.display().to_string(),
            // A pipe cannot be read again.
            sha256: if path.is_file() {
                sha256_of_path(path)?
            } else {
                sha256(text.as_bytes())
            },
            files: 1,
            rows: rows as u64,
            ..Input::default()
        })
    }

    /// Refuses a copy of an earlier input, whose samples would weigh double.
    pub(super) fn add_input(&mut self, input: Input) -> Result<(), Error> {
        let same = self.inputs.iter().find(|i| i.sha256 == input.sha256);
        if let Some(first) = same.filter(|_| input.rows > 0) {
            return Err(Place::of(&input.path).error(
                format_args!(
                    "it has the same bytes as {}, so its samples would count \
                     twice",
                    first.path
                ),
                "name only one of the two",
            ));
        }
        self.inputs.push(input);
        Ok(())
    }
}
