//! Tables of `original_text`, `perturbed_text` and `result_type`: the generic
//! attack log, and TextAttack's CSV, which adds marks to the texts.

use serde_json::Value;

use super::markup::Unmarker;
use crate::{
    input::{
        options::{Format, Options},
        provenance::Layout,
        table::{Row, Table},
    },
    model::{Attack, Error, Outcome, listed, quoted},
};

pub const COLUMNS: [&str; 3] =
    ["original_text", "perturbed_text", "result_type"];
const RESULT_TYPES: [(&str, Outcome); 5] = [
    ("Successful", Outcome::Successful),
    ("Maximized", Outcome::Successful),
    ("Failed", Outcome::Failed),
    ("Skipped", Outcome::Skipped),
    ("Error", Outcome::Error),
];

/// Reads a result type, or says what is wrong and what to do about it.
pub fn outcome_of_cell(cell: &str) -> Result<Outcome, (String, String)> {
    let known =
        RESULT_TYPES.iter().find(|t| t.0.eq_ignore_ascii_case(cell.trim()));
    known.map(|t| t.1).ok_or_else(|| {
        let names = RESULT_TYPES.map(|t| t.0).join(", ");
        (
            format!("unknown result_type {}", quoted(cell)),
            format!("use one of {names}"),
        )
    })
}

/// One row cannot tell the style of the marks, so rows are read in batches
/// of this many, or of about this many bytes.
const BATCH: (usize, usize) = (1024, 16 << 20);

pub struct Reader {
    unmarker: Option<Unmarker>,
}

impl Reader {
    pub fn new(
        table: &Table,
        first: &Row,
        format: Format,
        options: &Options,
    ) -> Result<Reader, Error> {
        if let Some(name) =
            COLUMNS.iter().find(|name| first.get(name).is_none())
        {
            let place = match table.format {
                Format::Csv | Format::Tsv => table.source.place.clone(),
                _ => table.place(first),
            };
            return Err(place.error(
                format_args!(
                    "there is no \"{name}\" column among {}",
                    listed(first.columns())
                ),
                format_args!("an attack log needs {}", COLUMNS.join(", ")),
            ));
        }
        let unmarker = (format == Format::TextAttack)
            .then(|| Unmarker::new(options.markup));
        Ok(Reader { unmarker })
    }

    pub fn next_batch(
        &mut self,
        table: &mut Table,
        layout: &mut Layout,
    ) -> Result<Vec<Attack>, Error> {
        let (mut attacks, mut bytes) = (Vec::new(), 0);
        while attacks.len() < BATCH.0
            && bytes < BATCH.1
            && let Some(row) = table.next()?
            && let Some(attack) = attack(table, &row)?
        {
            bytes += attack.perturbed.len();
            attacks.push(attack);
        }
        if let Some(unmarker) = &mut self.unmarker {
            unmarker.restore(&mut attacks);
            layout.markup = Some(unmarker.style());
            if attacks.is_empty() {
                table
                    .source
                    .notes
                    .warnings
                    .extend(unmarker.doubt(table.source.place.file()));
            }
        }
        Ok(attacks)
    }
}

/// Reads a row, unless it is the last and is cut off.
fn attack(table: &mut Table, row: &Row) -> Result<Option<Attack>, Error> {
    let text = |name: &str| {
        row.text(name).ok_or_else(|| {
            table.place(row).error(
                format_args!("the row has no text in \"{name}\""),
                "complete it or remove it",
            )
        })
    };
    let result_type = text("result_type")?;
    let result_type = result_type.trim();
    let is_cut = || {
        row.unterminated
            && RESULT_TYPES.iter().any(|t| t.0.starts_with(result_type))
    };
    let outcome = match outcome_of_cell(result_type) {
        Ok(outcome) => outcome,
        Err(_) if is_cut() => {
            let line = table.place(row).line().unwrap_or_default();
            return table.source.cut_off(line).map(|()| None);
        }
        Err((problem, remedy)) => {
            return Err(table.place(row).error(problem, remedy));
        }
    };
    let mut attack =
        Attack::without_original(text("perturbed_text")?, outcome);
    if !row.get("original_text").is_none_or(Value::is_null) {
        attack.original = Some(text("original_text")?.into_owned())
            .filter(|text| !text.is_empty());
    }
    attack.id = row.text("id").unwrap_or_default().into_owned();
    let category = row.text("category").filter(|name| !name.trim().is_empty());
    attack.groups.extend(
        category.map(|name| ("category".to_owned(), name.trim().to_owned())),
    );
    Ok(Some(attack))
}
