//! Samples and attacks from columns in memory.

use crate::{
    input::{Markup, Unmarker, label_of_cell, outcome_of_cell},
    model::{Attack, Error, Outcome, Sample, Warning, quoted},
};

/// Each column is as long as `texts`, or empty.
#[derive(Default)]
#[allow(missing_docs, reason = "each is the column of its name")]
pub struct Columns {
    /// The number of the first row, which is its id if it has no other.
    pub first: u64,
    /// Whether the texts are those of TextAttack's CSV, with its marks.
    pub is_marked: bool,
    pub texts: Vec<Option<String>>,
    pub ids: Vec<Option<String>>,
    pub labels: Vec<Option<String>>,
    pub categories: Vec<Option<String>>,
    pub originals: Vec<Option<String>>,
    pub result_types: Vec<Option<String>>,
}

fn take(column: &mut [Option<String>], row: usize) -> Option<String> {
    column.get_mut(row)?.take()
}

fn is_blank(text: &Option<String>) -> bool {
    text.as_ref().is_none_or(|text| text.trim_ascii().is_empty())
}

impl Columns {
    fn take_sample(&mut self, row: usize) -> Sample {
        let id = take(&mut self.ids, row)
            .unwrap_or_else(|| (self.first + row as u64).to_string());
        let text = take(&mut self.texts, row).unwrap_or_default();
        Sample {
            category: take(&mut self.categories, row),
            ..Sample::new(id, text)
        }
    }

    /// Returns every row, the empty ones too.
    pub(super) fn samples(
        mut self,
    ) -> impl Iterator<Item = Result<Sample, Error>> + Send {
        (0..self.texts.len()).map(move |row| Ok(self.take_sample(row)))
    }

    pub(super) fn blanks(&self) -> u64 {
        self.texts.iter().filter(|text| is_blank(text)).count() as u64
    }

    /// Returns the rows that have a text, as a corpus file gives them.
    pub(super) fn labelled(
        mut self,
    ) -> impl Iterator<Item = Result<Sample, Error>> + Send {
        (0..self.texts.len()).filter_map(move |row| {
            let sample = (!is_blank(&self.texts[row]))
                .then(|| self.take_sample(row))?;
            let cell = take(&mut self.labels, row).unwrap_or_default();
            Some(match label_of_cell(&cell) {
                Some(label) => Ok(sample.labelled(label)),
                None => Err(Error::settings(
                    format_args!(
                        "sample {} has the unknown label {}",
                        sample.id,
                        quoted(&cell)
                    ),
                    "use True or \"malicious\" for an attack, and False or \
                     \"benign\" for the rest",
                )),
            })
        })
    }

    pub(super) fn attacks(self) -> Result<Vec<Attack>, Error> {
        let is_marked = self.is_marked;
        let mut attacks = self.raw_attacks().collect::<Result<Vec<_>, _>>()?;
        if is_marked {
            Unmarker::new(Markup::Auto).restore(&mut attacks);
        }
        Ok(attacks)
    }

    fn raw_attacks(mut self) -> impl Iterator<Item = Result<Attack, Error>> {
        (0..self.texts.len()).map(move |row| {
            let has_text = self.texts[row].is_some();
            let Sample { id, text, category, .. } = self.take_sample(row);
            let fault = |(problem, remedy)| {
                Error::settings(format_args!("attack {id}: {problem}"), remedy)
            };
            let outcome = match self.result_types.get(row) {
                Some(cell) => {
                    outcome_of_cell(cell.as_deref().unwrap_or_default())
                        .map_err(fault)?
                }
                None => Outcome::Successful,
            };
            if outcome == Outcome::Successful && !has_text {
                return Err(fault((
                    "it has no text".to_owned(),
                    "drop the row, or fill it in".to_owned(),
                )));
            }
            Ok(Attack {
                original: take(&mut self.originals, row),
                groups: Vec::from_iter(
                    category.map(|name| ("category".to_owned(), name)),
                ),
                successes_only: self.result_types.is_empty(),
                id,
                ..Attack::without_original(text, outcome)
            })
        })
    }
}

/// Warns of rows that were passed over, if there were any.
pub fn blanks_warning(rows: u64) -> Option<Warning> {
    (rows > 0).then_some(Warning::NoText { rows })
}
