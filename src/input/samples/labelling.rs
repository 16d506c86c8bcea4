//! Where the rows of one file get their labels.

use std::collections::BTreeSet;

use super::{columns, columns::LABEL, context::Context, labels};
use crate::{
    input::{
        provenance::Layout,
        table::{Row, Table},
    },
    model::{
        Error, Label, Place, listed, quoted,
        setting::{BENIGN, LABEL_FIELD, MALICIOUS, POSITIVE_LABEL},
    },
};

pub enum Labelling {
    /// One label for all. A row whose column, list or folder says otherwise is
    /// refused.
    Fixed {
        label: Label,
        column: Option<String>,
        folder: Option<Label>,
        positive: Vec<String>,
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
        let by_name = folder_label(relative.as_deref());
        let folder = by_name.map(|(_, label)| label);
        let fixed = |label, column| Labelling::Fixed {
            label,
            column,
            folder,
            positive: options.positive_labels.clone(),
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
                let remedy = format_args!(
                    "name it with {LABEL_FIELD}, or give the path as {BENIGN} \
                     or {MALICIOUS}"
                );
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
            Labelling::Fixed { label, column, folder, positive } => {
                let in_column = column.as_ref().and_then(|name| {
                    Some((labels::meaning(&cell(row, name), positive)?, name))
                });
                let stated = in_column.map(|(stated, _)| stated);
                return match stated.or(list_label(row)).or(*folder) {
                    Some(stated) if stated != *label => Err(contradiction(
                        &table.place(row),
                        [*label, stated],
                        in_column.map(|(_, name)| &**name),
                    )),
                    _ => Ok(*label),
                };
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
            table.source.notes.warn(
                "unusual_label",
                None,
                format_args!(
                    "the label {} was taken to mean the opposite of what it \
                     usually does; give --positive-label once for each \
                     malicious label",
                    quoted(&value)
                ),
            );
        }
        layout.labels.insert(value, label);
        Ok(label)
    }

    /// Returns the label of a row that gives no sample, if it plainly has one.
    pub fn guess(&self, row: &Row) -> Option<Label> {
        match self {
            Labelling::Fixed { label, .. } => Some(*label),
            Labelling::Column { name, positive } => {
                labels::meaning(&cell(row, name), positive)
            }
            Labelling::List => list_label(row),
        }
    }
}

/// A folder with a name like "benign" labels what is in it. Returns the nearest
/// such folder in a file's path below the one that was named.
pub fn folder_label(relative: Option<&str>) -> Option<(&str, Label)> {
    let mut folders = relative?.rsplit('/').skip(1);
    folders.find_map(|name| Some((name, Label::of_word(name)?)))
}

fn contradiction(
    place: &Place,
    [given, stated]: [Label; 2],
    column: Option<&str>,
) -> Error {
    let setting = if given == Label::Benign { BENIGN } else { MALICIOUS };
    let remedy = format_args!(
        "take such rows out, or use the labels by giving the path without \
         {setting}"
    );
    let [given, stated] = [given.name(), stated.name()];
    match column {
        Some(name) => place.error(
            format_args!(
                "it was given as {given}, but its column {} says that this \
                 row is {stated}",
                quoted(name)
            ),
            format_args!(
                "{remedy}; if that column means something else, give \
                 {LABEL_FIELD} none"
            ),
        ),
        None => place.error(
            format_args!(
                "it was given as {given}, but this text is filed as {stated}"
            ),
            remedy,
        ),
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
        format_args!(
            "name the malicious ones with {POSITIVE_LABEL}, or another column \
             with {LABEL_FIELD}"
        ),
    )
}
