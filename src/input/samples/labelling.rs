//! Where the rows of one file get their labels.

use std::collections::BTreeSet;

use super::{columns, columns::LABEL, context::Context, labels};
use crate::{
    input::{
        provenance::Layout,
        table::{Row, Table},
    },
    model::{Error, Label, Warning, listed, quoted},
};

pub enum Labelling {
    /// One label for all. Rows whose column, list or folder says otherwise
    /// are counted.
    Fixed {
        label: Label,
        column: Option<String>,
        folder: Option<Label>,
        overridden: u64,
    },
    Column {
        name: String,
        positive: Vec<String>,
    },
    /// The keys of a JSON object, as in `{"benign": [...], "attacks": [...]}`.
    List,
}

impl Labelling {
    pub fn choose(
        table: &Table,
        layout: &mut Layout,
        first: &Row,
        context: &Context,
    ) -> Result<Labelling, Error> {
        let Context { options, given, relative, .. } = context;
        let names = columns::names(&options.label_field, &LABEL);
        // A folder with a name like "benign" labels what is in it.
        let mut folders =
            relative.iter().flat_map(|path| path.rsplit('/').skip(1));
        let by_name =
            folders.find_map(|name| Some((name, Label::of_word(name)?)));
        let folder = by_name.map(|(_, label)| label);
        let fixed = |label, column| Labelling::Fixed {
            label,
            column,
            folder,
            overridden: 0,
        };
        let may_guess = options.label_field.is_none();
        Ok(match (*given, first.column(&names), by_name) {
            (Some(label), column, _) => {
                fixed(label, column.filter(|c| !labels::asks_if_benign(c)))
            }
            (None, Some(name), _) => {
                layout.label_field = Some(name.clone());
                Labelling::Column {
                    name,
                    positive: options.positive_labels.clone(),
                }
            }
            (None, None, Some((name, label))) if may_guess => {
                layout.labels.insert(format!("{name}/"), label);
                fixed(label, None)
            }
            _ if may_guess && list_label(first).is_some() => Labelling::List,
            _ => {
                let remedy = "name it with --label-field, or give the path \
                    as --benign or --malicious";
                return Err(columns::missing(
                    table, first, "label", &names, remedy,
                ));
            }
        })
    }

    /// Reports whether a file's last label is the start of an earlier one.
    pub fn is_cut(&self, layout: &Layout, row: &Row) -> bool {
        let Labelling::Column { name, .. } = self else { return false };
        row.unterminated && {
            let label = cell(row, name);
            let seen = &layout.labels;
            !seen.contains_key(&label)
                && seen.keys().any(|whole| whole.starts_with(&label))
        }
    }

    pub fn label(
        &mut self,
        table: &mut Table,
        layout: &mut Layout,
        row: &Row,
    ) -> Result<Label, Error> {
        let (column, value, positive) = match self {
            Labelling::Fixed { label, column, folder, overridden } => {
                let stated = column
                    .as_ref()
                    .and_then(|name| labels::usual(&cell(row, name)));
                let stated = stated.or(list_label(row)).or(*folder);
                *overridden +=
                    u64::from(stated.is_some_and(|stated| stated != *label));
                return Ok(*label);
            }
            Labelling::Column { name, positive } => {
                (&**name, cell(row, name), &positive[..])
            }
            Labelling::List => (
                "the keys",
                labels::canonical(row.list.as_deref().unwrap_or_default()),
                &[][..],
            ),
        };
        if let Some(&label) = layout.labels.get(&value) {
            return Ok(label);
        }
        let reversed = positive.is_empty()
            && labels::is_truth_value(&value)
            && labels::asks_if_benign(column);
        let Some(label) =
            labels::meaning(&value, positive).filter(|_| !reversed)
        else {
            return Err(unknown(table, layout, row, column, &value, reversed));
        };
        if Label::of_word(&value).is_some_and(|usual| usual != label) {
            table.source.warn(|file| Warning::UnusualLabel {
                file,
                label: value.clone(),
            });
        }
        layout.labels.insert(value, label);
        Ok(label)
    }

    /// Warns of what the whole file has shown.
    pub fn finish(&self, table: &mut Table) {
        if let Labelling::Fixed { overridden: rows @ 1.., .. } = *self {
            table.source.warn(|file| Warning::OverriddenLabels { file, rows });
        }
    }
}

fn cell(row: &Row, column: &str) -> String {
    labels::canonical(&row.text(column).unwrap_or_default())
}

fn list_label(row: &Row) -> Option<Label> {
    row.list.as_deref().and_then(Label::of_word)
}

fn unknown(
    table: &mut Table,
    layout: &Layout,
    row: &Row,
    column: &str,
    value: &str,
    reversed: bool,
) -> Error {
    /// How far to read on, to list the labels that the file uses.
    const LOOK_AHEAD: usize = 10_000;

    let place = table.place(row);
    let name = quoted(column);
    if value.is_empty() {
        return place.error(
            format_args!("the row has no label in {name}"),
            "label it or remove it",
        );
    }
    let rest = std::iter::from_fn(|| table.next().ok()?).take(LOOK_AHEAD);
    let mut seen: BTreeSet<_> = rest.map(|row| cell(&row, column)).collect();
    seen.extend(layout.labels.keys().cloned().chain([value.to_owned()]));
    seen.remove("");
    let what = if reversed { "ambiguous" } else { "unknown" };
    let value = quoted(value);
    place.error(
        format_args!(
            "{what} label {value} in {name}, which holds {}",
            listed(seen)
        ),
        "name the malicious ones with --positive-label, or another column \
         with --label-field",
    )
}
