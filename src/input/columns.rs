//! Samples and attacks from columns in memory.

use super::{
    attacks::{Unmarker, outcome_of_cell},
    inputs::Inputs,
    options::Markup,
    provenance::Provenance,
    samples::label_of_cell,
};
use crate::model::{Attack, Error, Outcome, Place, Sample, Warning, quoted};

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

/// As in a file, a blank name is none, and spaces around one do not count.
fn take_name(column: &mut [Option<String>], row: usize) -> Option<String> {
    let name = take(column, row)?;
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}

fn is_blank(text: &Option<String>) -> bool {
    text.as_ref().is_none_or(|text| text.trim_ascii().is_empty())
}

impl Columns {
    /// Returns every row, the empty ones too.
    pub(super) fn samples(mut self) -> Inputs<'static, Sample> {
        Inputs::new(
            (0..self.texts.len()).map(move |row| Ok(self.take_sample(row))),
        )
    }

    /// Returns the rows that have a text, as a corpus file gives them.
    pub(super) fn labelled(mut self) -> Inputs<'static, Sample> {
        let mut provenance = Provenance::default();
        let rows =
            self.texts.iter().filter(|text| is_blank(text)).count() as u64;
        if rows > 0 {
            provenance.warnings.push(Warning::NoText { rows });
        }
        let samples = (0..self.texts.len()).filter_map(move |row| {
            if is_blank(&self.texts[row]) {
                return None;
            }
            Some(self.take_labelled(row))
        });
        Inputs::with_provenance(samples, provenance)
    }

    pub(super) fn attacks(mut self) -> Result<Vec<Attack>, Error> {
        let attacks = (0..self.texts.len()).map(|row| self.take_attack(row));
        let mut attacks = attacks.collect::<Result<Vec<_>, _>>()?;
        if self.is_marked {
            Unmarker::new(Markup::Auto).restore(&mut attacks);
        }
        Ok(attacks)
    }

    fn take_sample(&mut self, row: usize) -> Sample {
        let id = take(&mut self.ids, row)
            .unwrap_or_else(|| (self.first + row as u64).to_string());
        let text = take(&mut self.texts, row).unwrap_or_default();
        Sample {
            category: take_name(&mut self.categories, row),
            ..Sample::new(id, text)
        }
    }

    fn take_labelled(&mut self, row: usize) -> Result<Sample, Error> {
        let sample = self.take_sample(row);
        let cell = take(&mut self.labels, row).unwrap_or_default();
        let Some(label) = label_of_cell(&cell) else {
            return Err(Place::of(format!("sample {}", sample.id)).error(
                format_args!("unknown label {}", quoted(&cell)),
                "use True or 'malicious' for an attack, and False or 'benign' \
                 for the rest",
            ));
        };
        Ok(sample.labelled(label))
    }

    fn take_attack(&mut self, row: usize) -> Result<Attack, Error> {
        let has_text = self.texts[row].is_some();
        let Sample { id, text, category, .. } = self.take_sample(row);
        let place = || Place::of(format!("attack {id}"));
        let outcome = match self.result_types.get(row) {
            Some(cell) => outcome_of_cell(cell.as_deref().unwrap_or_default())
                .map_err(|fault| fault.at(&place()))?,
            None => Outcome::Successful,
        };
        if outcome == Outcome::Successful && !has_text {
            return Err(
                place().error("it has no text", "drop the row, or fill it in")
            );
        }
        Ok(Attack {
            original: take(&mut self.originals, row)
                .filter(|text| !text.is_empty()),
            groups: Vec::from_iter(
                category.map(|name| ("category".to_owned(), name)),
            ),
            successes_only: self.result_types.is_empty(),
            id,
            ..Attack::without_original(text, outcome)
        })
    }
}
