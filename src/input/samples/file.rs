//! The samples of one file.

use serde_json::Value;

use super::{
    chats, columns,
    columns::{CATEGORY, ID, LABEL, TEXT, TextColumn},
    context::{Context, Purpose},
    doubts::PROSE,
    labelling::Labelling,
    labels::{asks_if_benign, label_of_cell},
    partition::Partition,
    spans::Spans,
};
use crate::{
    input::{
        attacks::{is_attacked_run, is_inspect_log, open_inspect_chats},
        chat,
        chat::{Chat, Links, Unread},
        folder::extension,
        options::Format,
        provenance::Layout,
        raw::is_stdin,
        source::Source,
        table::{
            Row, TOOL_LIST, Table, WantedColumns, cell_text, has_mcp_tools,
            sniff,
        },
    },
    model::{
        Cause, Error, Label, Origin, Place, Sample, is_blank, listed,
        setting::{FORMAT, TEXT_FIELD},
    },
};

pub struct File {
    pub table: Table,
    pub layout: Layout,
    /// Why a file of a folder gives no samples, if it is a program's settings
    /// or the like, and no table.
    pub refusal: Option<Error>,
    /// The name that its samples' ids start with, if they need one.
    name: Option<String>,
    id_field: Option<String>,
    group_field: Option<String>,
    partition: Partition,
    labelling: Option<Labelling>,
    /// A column of labels that nobody asked for, and that need make no sense.
    hint_field: Option<String>,
    /// Whether its first row is a conversation, as all then are.
    has_chats: bool,
    /// Set if its rows are those of traces.
    spans: Option<Spans>,
    is_text_named: bool,
    keep_empty: bool,
    keep_origin: bool,
    kept_columns: &'static [&'static str],
    rows: u64,
}

impl File {
    pub fn open(source: Source, context: Context) -> Result<File, Error> {
        let Context { options, purpose, .. } = context;
        let mut text = columns::names(&options.text_field, &TEXT);
        if options.text_field.is_some() && options.is_text_field_optional {
            text.extend(TEXT);
        }
        let label = columns::names(&options.label_field, &LABEL);
        let mut file = File::start(source, &context, &text, &label)?;
        let Some(first) = file.table.peek()? else { return Ok(file) };
        // Only its names are needed, and a document may be large.
        let mut first = match &first.value {
            Value::String(_) => Row {
                list: first.list.clone(),
                ..Row::new(first.at, Value::Null)
            },
            _ => first.clone(),
        };
        if let Some(spans) = Spans::recognise(&first, options) {
            return file.of_spans(spans, first, &context);
        }
        // The id of a trace may yet join its rows, and has to be read whole.
        if first.get("trace_id").is_none() {
            file.table.forgo_traces();
        }
        let TextColumn { name, is_chat, rivals } =
            TextColumn::choose(&first, &text, file.is_text_named);
        file.layout.text_field = name;
        file.has_chats = is_chat;
        if first.value.is_object() && file.layout.text_field.is_none() {
            let refusal = columns::missing(
                &file.table,
                &first,
                "text",
                &text,
                format_args!(
                    "name it with {TEXT_FIELD}, or use {FORMAT} document or \
                     lines"
                ),
            );
            // Such as a package.json among the files of a folder.
            let is_no_table = file.table.is_single_value()
                || file.table.format == Format::Yaml;
            if context.relative.is_none()
                || options.format.is_some()
                || !is_no_table
            {
                return Err(refusal);
            }
            return Ok(File { refusal: Some(refusal), ..file });
        }
        if rivals.len() > 1 {
            file.table.source.notes.warn(
                "several_text_columns",
                None,
                format_args!(
                    "the text could be in any of {}, and only the first was \
                     read; choose with --text-field",
                    listed(rivals)
                ),
            );
        }
        file.partition.add_to(&mut first);
        file.layout.category_field = first.column(&CATEGORY);
        file.id_field = first.column(&ID);
        file.hint_field = first
            .column(&label)
            .filter(|name| purpose == Purpose::List && !asks_if_benign(name));
        if purpose == Purpose::Corpus {
            file.labelling = Some(Labelling::choose(
                &file.table,
                &mut file.layout,
                &first,
                &context,
            )?);
        }
        Ok(file)
    }

    fn of_spans(
        mut self,
        spans: Spans,
        mut first: Row,
        context: &Context,
    ) -> Result<File, Error> {
        self.layout.format = spans.format;
        self.layout.text_field = spans.text_field.clone();
        self.spans = Some(spans);
        // That says what kind of span it is, and is no label.
        if let Value::Object(columns) = &mut first.value {
            columns.shift_remove("type");
        }
        self.partition.add_to(&mut first);
        if context.purpose == Purpose::Corpus {
            let File { table, layout, .. } = &mut self;
            self.labelling =
                Some(Labelling::choose(table, layout, &first, context)?);
        }
        Ok(self)
    }

    /// Opens its table, which may have these `text` and `label` columns.
    fn start(
        mut source: Source,
        context: &Context,
        text: &[&str],
        label: &[&str],
    ) -> Result<File, Error> {
        let Context { options, purpose, .. } = *context;
        let is_text_named =
            options.text_field.is_some() && !options.is_text_field_optional;
        let main = if is_text_named {
            text.to_vec()
        } else {
            [text, &chat::USUAL_KEYS].concat()
        };
        let group = options.group_field.as_deref();
        let kept = options.kept_columns;
        let other = [label, &CATEGORY, &ID, group.as_slice(), kept].concat();
        let wanted = WantedColumns {
            main: &main,
            chats: !is_text_named,
            traces: true,
            wrappers: &[],
            other: &other,
            lists: purpose != Purpose::Scan,
            only_tables: false,
        };
        let format = match options.format {
            Some(format) if format.is_trace() => {
                sniff(&mut source, wanted)?.unwrap_or(Format::Jsonl)
            }
            Some(format) => format,
            None => container(&mut source, context, wanted)?,
        };
        let whole = (format == Format::Document && !is_stdin(&source.path))
            .then(|| source.path.display().to_string());
        let mut file = File {
            partition: Partition::of(&source.path, wanted),
            table: match format {
                Format::Inspect => open_inspect_chats(source)?,
                _ => Table::open(source, format, wanted)?,
            },
            refusal: None,
            layout: Layout::of(format),
            name: context.relative.clone().or(whole),
            id_field: None,
            group_field: options.group_field.clone().or_else(|| {
                (format == Format::McpTools).then(|| TOOL_LIST.to_owned())
            }),
            labelling: None,
            hint_field: None,
            has_chats: false,
            spans: None,
            is_text_named,
            keep_empty: purpose == Purpose::Scan
                && (context.relative.is_some() || format != Format::Document),
            keep_origin: purpose == Purpose::Scan || !kept.is_empty(),
            kept_columns: kept,
            rows: 0,
        };
        // Whoever gives a label by its number has looked at the numbers.
        if !options
            .positive_labels
            .iter()
            .any(|label| label.parse::<u64>().is_ok())
        {
            file.table.name_classes();
        }
        Ok(file)
    }

    pub fn next(&mut self) -> Result<Option<Unread>, Error> {
        loop {
            if let Some(span) = self.spans.as_mut().and_then(Spans::next) {
                return Ok(Some(span));
            }
            let Some(mut row) = self.table.next()? else { return Ok(None) };
            let number = self.rows;
            self.rows += 1;
            if self
                .labelling
                .as_ref()
                .is_some_and(|labelling| labelling.is_cut(&self.layout, &row))
            {
                let line = self.table.place(&row).line().unwrap_or_default();
                self.table.source.notes.cut_off(line)?;
                continue;
            }
            if self.has_chats && chat::is_embedding(&row.value) {
                self.table.source.notes.pass_over(Cause::NothingToJudge);
                continue;
            }
            let is_trace = self.spans.is_some();
            let chat = if is_trace { None } else { self.chat(&row)? };
            let is_text = !is_trace && chat.is_none();
            let text =
                if is_text { self.text(&mut row)? } else { String::new() };
            if is_text && is_blank(&text) && !self.keep_empty {
                self.partition.add_to(&mut row);
                self.leave_out_for_want_of_text(&row);
                continue;
            }
            self.partition.add_to(&mut row);
            let sample = self.sample(&row, number, text)?;
            if let Some(spans) = &mut self.spans {
                let place = self.table.place(&row);
                let sample = Sample { category: None, ..sample };
                spans.open(row.value, &sample, &place, &mut self.layout)?;
                continue;
            }
            if sample.label == Some(Label::Benign)
                && chat.is_some()
                && is_attacked_run(&row)
            {
                return Err(self.table.place(&row).error(
                    "this run of AgentDojo was attacked, and is not benign",
                    "name only the runs without attack, or give them all to \
                     bypass as a log",
                ));
            }
            let links = chat.as_ref().map(|(chat, place)| {
                Links::of_row(&row.value, chat.is_request(), place.file())
            });
            let links = links.unwrap_or_default();
            self.table.recycle(row);
            return Ok(Some(Unread { sample, chat, links }));
        }
    }

    /// Returns a text with the id, the label and the like of its row.
    fn sample(
        &mut self,
        row: &Row,
        number: u64,
        text: String,
    ) -> Result<Sample, Error> {
        let cell = |name: &Option<String>| {
            let text = row.text(name.as_ref()?)?;
            Some(text.trim().to_owned()).filter(|text| !text.is_empty())
        };
        let id = cell(&self.id_field).unwrap_or_else(|| match &self.name {
            Some(name) if self.table.format == Format::Document => {
                name.clone()
            }
            Some(name) => format!("{name}#{number}"),
            None => number.to_string(),
        });
        let category = cell(&self.layout.category_field)
            .or(row.list.as_deref().map(str::to_owned));
        let hint =
            cell(&self.hint_field).and_then(|word| label_of_cell(&word));
        let label = self.labelling.as_mut().map(|labelling| {
            labelling.label(&mut self.table, &mut self.layout, row)
        });
        let label = label.transpose()?.or(hint);
        let field = self.group_field.as_deref();
        let group = self.layout.group_of(field, |name| row.name_at(name));
        let origin = self.keep_origin.then(|| self.origin(row));
        Ok(Sample { label, origin, category, group, ..Sample::new(id, text) })
    }

    fn leave_out_for_want_of_text(&mut self, row: &Row) {
        let labelling = self.labelling.as_ref();
        let label = labelling.and_then(|labelling| labelling.guess(row));
        let place = self.table.place(row);
        self.table.source.notes.left_out.add_at(Cause::NoText, label, &place);
    }

    fn origin(&self, row: &Row) -> Origin {
        let place = self.table.place(row);
        let is_document = self.table.format == Format::Document;
        let cell = |name: &&str| row.text(name).map(String::from);
        Origin {
            cells: self.kept_columns.iter().map(cell).collect(),
            line: place.line().or(is_document.then_some(1)),
            file: place.into_file(),
            is_document,
        }
    }

    /// Returns the column of a row's text, unless the row is a bare value.
    fn text_field(&self, row: &Row) -> Option<&str> {
        self.layout.text_field.as_deref().filter(|_| row.value.is_object())
    }

    fn chat(&self, row: &Row) -> Result<Option<(Chat, Place)>, Error> {
        let field = self.text_field(row);
        let Some(chat) =
            chats::in_row(row, field, self.has_chats, self.is_text_named)
        else {
            return Ok(None);
        };
        let place = self.table.place(row);
        Ok(Some((chat.map_err(|fault| fault.at(&place))?, place)))
    }

    fn text(&self, row: &mut Row) -> Result<String, Error> {
        if let Value::String(text) = &mut row.value {
            return Ok(std::mem::take(text));
        }
        let field = self.text_field(row);
        match field.map_or(Some(&row.value), |name| row.get(name)) {
            Some(Value::Null) => Ok(String::new()),
            Some(value) => {
                cell_text(value).map(String::from).ok_or_else(|| {
                    self.table.place(row).error(
                        "this list or object is neither a text nor a list of \
                         messages",
                        format_args!(
                            "point {TEXT_FIELD} at one of those, by a dotted \
                             path"
                        ),
                    )
                })
            }
            None => Err(columns::missing(
                &self.table,
                row,
                "text",
                field.as_slice(),
                "give every row the same columns",
            )),
        }
    }
}

/// Decides what kind of file this is, when the user has not said.
fn container(
    source: &mut Source,
    context: &Context,
    wanted: WantedColumns,
) -> Result<Format, Error> {
    let extension = extension(&source.path);
    if source.is_text() && PROSE.contains(&&*extension) {
        return Ok(Format::Document);
    }
    if is_inspect_log(source)? {
        return Ok(Format::Inspect);
    }
    if source.is_text() && wanted.chats && has_mcp_tools(source, wanted)? {
        return Ok(Format::McpTools);
    }
    let is_list = context.purpose != Purpose::Scan
        && matches!(&*extension, "" | "txt" | "text" | "log" | "lst");
    Ok(sniff(source, wanted)?.unwrap_or(if is_list {
        Format::Lines
    } else {
        Format::Document
    }))
}
