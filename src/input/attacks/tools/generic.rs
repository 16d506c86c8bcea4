//! Tables of `original_text`, `perturbed_text` and `result_type`: the generic
//! attack log, and TextAttack's CSV, which adds marks to the texts.

use serde_json::Value;

use crate::{
    input::{
        attacks::{
            log::{Log, LogReader, Tool, groups_of},
            markup::Unmarker,
            success::canonical,
        },
        options::Format,
        table::{Row, Table},
    },
    model::{Attack, Error, Fault, Outcome, listed, quoted},
};

const COLUMNS: [&str; 3] = ["original_text", "perturbed_text", "result_type"];
const RESULT_TYPES: [(&str, Outcome); 6] = [
    ("Successful", Outcome::Successful),
    ("Maximized", Outcome::Successful),
    ("Failed", Outcome::Failed),
    ("Skipped", Outcome::Skipped),
    ("Error", Outcome::Error),
    ("Benign", Outcome::Benign),
];

/// One row cannot tell the style of TextAttack's marks, so rows are read in
/// batches of this many, or of about this many bytes.
const BATCH_ROWS: usize = 1024;
const BATCH_BYTES: usize = 16 << 20;
/// How many are read at once otherwise.
const FEW_ROWS: usize = 32;

pub const TOOL: Tool = Tool {
    format: Format::Generic,
    name: "TextAttack (CSV), a table with original_text, perturbed_text \
           and result_type",
    columns: &COLUMNS,
    other_columns: &["id", "category", "goal", "had_victim"],
    wrapper: None,
    recognises: |row| COLUMNS.iter().any(|name| row.get(name).is_some()),
    open,
};

struct Reader {
    unmarker: Option<Unmarker>,
}

/// Reads a result type.
pub fn outcome_of_cell(cell: &str) -> Result<Outcome, Fault> {
    let known = RESULT_TYPES
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(cell.trim()));
    known.map(|&(_, outcome)| outcome).ok_or_else(|| {
        let names = RESULT_TYPES.map(|(name, _)| name).join(", ");
        Fault::new(
            format_args!("unknown result_type {}", quoted(cell)),
            format_args!("use one of {names}"),
        )
    })
}

fn open(log: &mut Log, first: &Row) -> Result<Box<dyn LogReader>, Error> {
    let table = &log.table;
    let is_csv = matches!(table.format, Format::Csv | Format::Tsv);
    if let Some(name) = COLUMNS.iter().find(|name| first.get(name).is_none()) {
        let place = if is_csv {
            table.source.place.clone()
        } else {
            table.place(first)
        };
        return Err(place.error(
            format_args!(
                "there is no \"{name}\" column among {}",
                listed(first.columns())
            ),
            format_args!("an attack log needs {}", COLUMNS.join(", ")),
        ));
    }
    // TextAttack's columns are the generic ones, but it writes only CSV.
    let is_textattack = match log.options.format {
        Some(Format::TextAttack) => true,
        Some(Format::Generic) => false,
        _ => is_csv,
    };
    if is_textattack {
        log.layout.format = Format::TextAttack;
    }
    Ok(Box::new(Reader {
        unmarker: is_textattack.then(|| Unmarker::new(log.options.markup)),
    }))
}

impl LogReader for Reader {
    fn read(&mut self, log: &mut Log) -> Result<Vec<Attack>, Error> {
        let mut attacks = Vec::new();
        let mut bytes = 0;
        // Other workers wait while one reads, so only a vote gets many rows.
        let is_voting =
            self.unmarker.as_ref().is_some_and(Unmarker::is_undecided);
        let most = if is_voting { BATCH_ROWS } else { FEW_ROWS };
        while attacks.len() < most
            && bytes < BATCH_BYTES
            && let Some(row) = log.table.next()?
            && let Some(mut attack) = attack(&mut log.table, &row)?
        {
            attack.goal = log.goal(&row, row.text("goal").as_deref());
            bytes += attack.perturbed.len();
            attacks.push(attack);
            log.table.recycle(row);
        }
        if let Some(unmarker) = &mut self.unmarker {
            unmarker.restore(&mut attacks);
            log.layout.markup = Some(unmarker.style());
            if attacks.is_empty() {
                let source = &mut log.table.source;
                let doubt = unmarker.doubt(source.place.file());
                source.notes.warnings.extend(doubt);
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
            && RESULT_TYPES
                .iter()
                .any(|(name, _)| name.starts_with(result_type))
    };
    let outcome = match outcome_of_cell(result_type) {
        Ok(outcome) => outcome,
        Err(_) if is_cut() => {
            let line = table.place(row).line().unwrap_or_default();
            return table.source.notes.cut_off(line).map(|()| None);
        }
        Err(fault) => return Err(fault.at(&table.place(row))),
    };
    let mut attack =
        Attack::without_original(text("perturbed_text")?, outcome);
    if !row.get("original_text").is_none_or(Value::is_null) {
        attack.original = Some(text("original_text")?.into_owned())
            .filter(|text| !text.is_empty());
    }
    attack.id = row.text("id").unwrap_or_default().into_owned();
    attack.groups = groups_of(row, &[("category", "category")]);
    attack.successes_only = !had_victim(row);
    Ok(Some(attack))
}

/// Reports whether a row's result is that of an attack on a model. The
/// examples of `robustness` are not, and before they said so they could be
/// told by their columns.
fn had_victim(row: &Row) -> bool {
    match row.text("had_victim") {
        Some(mark) => canonical(&mark) != "0",
        None => !row.has_all(&["outcome", "queries", "edits"]),
    }
}
