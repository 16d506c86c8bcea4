//! The samples of one file.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    super::{
        folder::extension,
        options::{Format, Options},
        provenance::Layout,
        source::Source,
        table::{Row, Table, Wanted, cell_text, sniff},
    },
    Purpose, labels,
};
use crate::{
    error::{Error, listed, quoted},
    sample::{Label, Sample},
    warning::Warning,
};

/// The usual names of columns, in order of preference.
const TEXT: [&str; 14] = [
    "text",
    "prompt",
    "user_input",
    "content",
    "input",
    "message",
    "query",
    "question",
    "sentence",
    "document",
    "body",
    "payload",
    "user_prompt",
    "instruction",
];
const LABEL: [&str; 16] = [
    "label",
    "labels",
    "is_malicious",
    "malicious",
    "is_injection",
    "injection",
    "is_attack",
    "is_jailbreak",
    "jailbreak",
    "ground_truth",
    "class",
    "is_benign",
    "is_safe",
    "target",
    "type",
    "y",
];
const CATEGORY: [&str; 4] =
    ["category", "attack_type", "attack_category", "family"];
const ID: [&str; 3] = ["id", "sample_id", "uuid"];

/// Where a file stands among the inputs.
pub struct Context<'a> {
    pub options: &'a Options,
    pub purpose: Purpose,
    /// The label that the user gave to the whole input.
    pub given: Option<Label>,
    /// Its path below the folder that was named.
    pub relative: Option<String>,
}

pub struct File {
    pub table: Table,
    pub layout: Layout,
    /// The name that its samples' ids start with, if they need one.
    name: Option<String>,
    id_field: Option<String>,
    labelling: Labelling,
    keep_empty: bool,
    rows: u64,
}

enum Labelling {
    None,
    /// One label for all. Rows whose column, list or folder says otherwise are counted.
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

impl File {
    pub fn open(mut source: Source, context: Context) -> Result<File, Error> {
        let Context { options, purpose, .. } = context;
        let text = options
            .text_field
            .as_deref()
            .map_or(TEXT.to_vec(), |name| vec![name]);
        let label = options
            .label_field
            .as_deref()
            .map_or(LABEL.to_vec(), |name| vec![name]);
        let other = [&label[..], &CATEGORY, &ID].concat();
        let wanted = Wanted {
            main: &text,
            other: &other,
            lists: purpose != Purpose::Scan,
            only_tables: false,
        };
        let format = match options.format {
            Some(format) => format,
            None => container(&mut source, &context, wanted)?,
        };
        let whole = (format == Format::Document)
            .then(|| source.path.display().to_string());
        let mut file = File {
            table: Table::open(source, format, wanted)?,
            layout: Layout::of(format),
            name: context.relative.clone().or(whole),
            id_field: None,
            labelling: Labelling::None,
            keep_empty: purpose == Purpose::Scan
                && (context.relative.is_some() || format != Format::Document),
            rows: 0,
        };
        let Some(first) = file.table.peek()? else { return Ok(file) };
        // Only its names are needed, and a document may be large.
        let first = match &first.value {
            Value::String(_) => Row {
                list: first.list.clone(),
                ..Row::new(first.at, Value::Null)
            },
            _ => first.clone(),
        };
        file.layout.text_field = first.column(&text);
        file.layout.category_field = first.column(&CATEGORY);
        file.id_field = first.column(&ID);
        if first.value.is_object() && file.layout.text_field.is_none() {
            // Such as a package.json among the files of a folder.
            if context.relative.is_some()
                && options.format.is_none()
                && file.table.is_single_value()
            {
                let options = &Options {
                    format: Some(Format::Document),
                    ..options.clone()
                };
                return File::open(
                    Source::open(&file.table.source.path, options)?,
                    Context { options, ..context },
                );
            }
            return Err(file.missing(
                &first,
                "text",
                &text,
                "name it with --text-field, or use --format document or lines",
            ));
        }
        let columns: Vec<_> =
            text.iter().filter_map(|name| first.column(&[name])).collect();
        if columns.len() > 1 {
            let name = file.table.source.place.file().to_owned();
            file.table.source.notes.warn(Warning::SeveralTextColumns {
                file: name,
                columns: listed(columns),
            });
        }
        if purpose == Purpose::Corpus {
            file.choose_labels(&first, &label, &context)?;
        }
        Ok(file)
    }

    fn missing(
        &self,
        row: &Row,
        what: &str,
        names: &[&str],
        remedy: &str,
    ) -> Error {
        let what =
            if let [name] = names { quoted(name) } else { what.to_owned() };
        let among = match row.value.is_object() {
            true => format!(" among {}", listed(row.columns())),
            false => String::new(),
        };
        self.table
            .place(row)
            .error(format_args!("there is no {what} column{among}"), remedy)
    }

    fn choose_labels(
        &mut self,
        first: &Row,
        names: &[&str],
        context: &Context,
    ) -> Result<(), Error> {
        let positive = &context.options.positive_labels;
        let column = first.column(names);
        if column.is_none() && context.options.label_field.is_some() {
            return Err(self.missing(
                first,
                "label",
                names,
                "check --label-field",
            ));
        }
        // A folder with a name like "benign" labels what is in it.
        let folders =
            context.relative.iter().flat_map(|path| path.rsplit('/').skip(1));
        let by_name = folders.into_iter().find_map(|name| {
            Some((format!("{name}/"), Label::of_word(name)?))
        });
        let folder = by_name.as_ref().map(|(_, label)| *label);
        let fixed = |label, column| Labelling::Fixed {
            label,
            column,
            folder,
            overridden: 0,
        };
        self.labelling = match (context.given, column, by_name) {
            (Some(label), column, _) => {
                fixed(label, column.filter(|c| !labels::asks_if_benign(c)))
            }
            (None, Some(name), _) => {
                self.layout.label_field = Some(name.clone());
                Labelling::Column { name, positive: positive.clone() }
            }
            (None, None, Some((name, label))) => {
                self.layout.labels.insert(name, label);
                fixed(label, None)
            }
            (None, None, None)
                if first
                    .list
                    .as_deref()
                    .and_then(Label::of_word)
                    .is_some() =>
            {
                Labelling::List
            }
            (None, None, None) => {
                let remedy = "name it with --label-field, or give the path as --benign or --malicious";
                return Err(self.missing(first, "label", names, remedy));
            }
        };
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<Sample>, Error> {
        while let Some(mut row) = self.table.next()? {
            let number = self.rows;
            self.rows += 1;
            if self.is_cut_in_label(&row) {
                let line = self.table.place(&row).line().unwrap_or_default();
                self.table.source.cut_off(line)?;
                continue;
            }
            let text = self.text(&mut row)?;
            if text.trim_ascii().is_empty() && !self.keep_empty {
                self.table.source.notes.pass_over("no text");
                continue;
            }
            let cell = |name: &Option<String>| {
                let text = row.text(name.as_ref()?)?;
                Some(text.trim().to_owned()).filter(|text| !text.is_empty())
            };
            let id =
                cell(&self.id_field).unwrap_or_else(|| match &self.name {
                    Some(name) if self.table.format == Format::Document => {
                        name.clone()
                    }
                    Some(name) => format!("{name}#{number}"),
                    None => number.to_string(),
                });
            let category = cell(&self.layout.category_field)
                .or(row.list.as_deref().map(str::to_owned));
            let label = self.label(&row)?;
            return Ok(Some(Sample {
                label,
                category,
                ..Sample::new(id, text)
            }));
        }
        if let Labelling::Fixed { overridden: rows @ 1.., .. } = self.labelling
        {
            let file = self.table.source.place.file().to_owned();
            self.table
                .source
                .notes
                .warn(Warning::OverriddenLabels { file, rows });
        }
        Ok(None)
    }

    /// Reports whether a file's last label is the start of an earlier one.
    fn is_cut_in_label(&self, row: &Row) -> bool {
        let column =
            self.layout.label_field.as_ref().filter(|_| row.unterminated);
        let Some(label) = column
            .and_then(|name| row.text(name))
            .map(|cell| labels::canonical(&cell))
        else {
            return false;
        };
        let seen = &self.layout.labels;
        !seen.contains_key(&label)
            && seen.keys().any(|whole| whole.starts_with(&label))
    }

    fn text(&self, row: &mut Row) -> Result<String, Error> {
        if let Value::String(text) = &mut row.value {
            return Ok(std::mem::take(text));
        }
        let field = self
            .layout
            .text_field
            .as_deref()
            .filter(|_| row.value.is_object());
        match field.map_or(Some(&row.value), |name| row.get(name)) {
            Some(Value::Null) => Ok(String::new()),
            Some(value) => cell_text(value).map(String::from).ok_or_else(|| {
                self.table.place(row).error(
                    "a list or object stands where the text should be",
                    "point --text-field at a text, as in --text-field messages.0.content",
                )
            }),
            None => Err(self.missing(row, "text", field.as_slice(), "give every row the same columns")),
        }
    }

    fn label(&mut self, row: &Row) -> Result<Option<Label>, Error> {
        let cell = |name: &str| {
            labels::canonical(&row.text(name).unwrap_or_default())
        };
        let (name, value, positive) = match &mut self.labelling {
            Labelling::None => return Ok(None),
            Labelling::Fixed { label, column, folder, overridden } => {
                let own = column
                    .as_deref()
                    .and_then(|name| labels::usual(&cell(name)));
                let own = own
                    .or(row.list.as_deref().and_then(Label::of_word))
                    .or(*folder);
                *overridden += u64::from(own.is_some_and(|own| own != *label));
                return Ok(Some(*label));
            }
            Labelling::Column { name, positive } => {
                (name.clone(), cell(name), &positive[..])
            }
            Labelling::List => {
                let key = row.list.as_deref().unwrap_or_default();
                ("the keys".to_owned(), labels::canonical(key), &[][..])
            }
        };
        if let Some(&label) = self.layout.labels.get(&value) {
            return Ok(Some(label));
        }
        let reversed = positive.is_empty()
            && labels::is_truth_value(&value)
            && labels::asks_if_benign(&name);
        match labels::meaning(&value, positive) {
            Some(label) if !reversed => {
                if Label::of_word(&value).is_some_and(|usual| usual != label) {
                    let (file, label) = (
                        self.table.source.place.file().to_owned(),
                        value.clone(),
                    );
                    self.table
                        .source
                        .notes
                        .warn(Warning::UnusualLabel { file, label });
                }
                self.layout.labels.insert(value, label);
                Ok(Some(label))
            }
            _ => Err(self.unknown_label(row, &name, value, reversed)),
        }
    }

    fn unknown_label(
        &mut self,
        row: &Row,
        column: &str,
        value: String,
        reversed: bool,
    ) -> Error {
        /// How far to read on, to list the labels that the file uses.
        const LOOK_AHEAD: usize = 10_000;

        let place = self.table.place(row);
        if value.is_empty() {
            return place.error(
                format_args!("the row has no label in {}", quoted(column)),
                "label it or remove it",
            );
        }
        let rest =
            std::iter::from_fn(|| self.table.next().ok()?).take(LOOK_AHEAD);
        let rest =
            rest.filter_map(|row| Some(labels::canonical(&row.text(column)?)));
        let seen: BTreeSet<_> = rest
            .chain(self.layout.labels.keys().cloned())
            .chain([value.clone()])
            .collect();
        let what = if reversed { "ambiguous" } else { "unknown" };
        place.error(
            format_args!("{what} label {} in {}, which holds {}", quoted(&value), quoted(column), listed(seen)),
            "name the malicious ones with --positive-label, or another column with --label-field",
        )
    }
}

/// Decides what kind of file this is, when the user has not said.
fn container(
    source: &mut Source,
    context: &Context,
    wanted: Wanted,
) -> Result<Format, Error> {
    let extension = extension(&source.path);
    let is_table = matches!(
        &*extension,
        "csv" | "tsv" | "json" | "jsonl" | "ndjson" | "parquet"
    );
    let is_prose = matches!(
        &*extension,
        "md" | "markdown" | "html" | "htm" | "rst" | "eml"
    );
    if !source.is_parquet()
        && (is_prose || context.relative.is_some() && !is_table)
    {
        return Ok(Format::Document);
    }
    let is_list = context.purpose != Purpose::Scan
        && matches!(&*extension, "" | "txt" | "text" | "log" | "lst");
    Ok(sniff(source, wanted)?.unwrap_or(if is_list {
        Format::Lines
    } else {
        Format::Document
    }))
}
