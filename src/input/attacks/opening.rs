//! Opens a file as a table, and tells which tool's log it is.

use std::path::Path;

use super::{
    log::Tool,
    tools,
    tools::{NAMED_FIELDS, TOOLS},
};
use crate::{
    input::{
        binary::Binary,
        folder::extension,
        options::{Format, Options},
        source::Source,
        table::{Row, Table, WantedColumns, sniff},
    },
    model::{
        Error, Phrase, listed,
        setting::{BENIGN, SUCCESS_FIELD, TEXT_FIELD},
    },
};

/// Returns the rows of a file, unless it is no table of any kind.
pub fn open_table(
    path: &Path,
    options: &Options,
) -> Result<Option<Table>, Error> {
    let named = [&options.text_field, &options.success_field]
        .into_iter()
        .flatten()
        .map(String::as_str);
    let columns: Vec<&str> = TOOLS
        .iter()
        .flat_map(|tool| tool.columns)
        .copied()
        .chain(named)
        .collect();
    let other: Vec<&str> = TOOLS
        .iter()
        .flat_map(|tool| tool.other_columns)
        .copied()
        .chain(options.group_field.as_deref())
        .collect();
    let wrappers: Vec<_> =
        TOOLS.iter().filter_map(|tool| tool.wrapper).collect();
    let wanted = WantedColumns {
        main: &columns,
        other: &other,
        lists: true,
        only_tables: true,
        chats: false,
        traces: false,
        wrappers: &wrappers,
    };
    let mut source = Source::open(path, options)?;
    match source.binary_kind() {
        Some(Binary::Sqlite) => {
            return tools::open_pyrit_memory(source).map(Some);
        }
        Some(Binary::Zip)
            if extension(path) == "eval"
                || options.format == Some(Format::Inspect) =>
        {
            return tools::open_inspect_archive(source, wanted).map(Some);
        }
        _ => {}
    }
    if options.format.is_some_and(Format::is_trace) {
        return Err(source.place.error(
            "a trace does not say which attacks worked",
            format_args!("give it to `corpus` or `scan`, or here as {BENIGN}"),
        ));
    }
    let container = match options.format.filter(|format| !format.is_log()) {
        Some(format) => Some(format),
        None => sniff(&mut source, wanted)?,
    };
    if source.is_text() {
        let head = source.peek(1024)?.trim_start();
        if head.is_empty() {
            return Table::open(source, Format::Lines, wanted).map(Some);
        }
        if head.starts_with(&format!("{:-<45} Result ", "")) {
            return Err(source.place.at_line(1).error(
                "this is TextAttack's text log, whose texts cannot be told \
                 apart safely",
                "use its CSV log, which `--log-to-csv` writes",
            ));
        }
    }
    container.map(|format| Table::open(source, format, wanted)).transpose()
}

/// Returns the tool whose log has this first row. Of several files, one that the
/// user's flags do not fit is no log; of one file alone, the reader says what is amiss.
pub fn tool_of(
    first: &Row,
    options: &Options,
    is_alone: bool,
) -> Option<&'static Tool> {
    let named = match options.format {
        Some(Format::TextAttack) => Some(Format::Generic),
        format => format.filter(|format| format.is_log()),
    };
    let recognised = TOOLS.iter().find(|tool| (tool.recognises)(first));
    let tool = match TOOLS.iter().find(|tool| Some(tool.format) == named) {
        Some(tool) => {
            Some(tool).filter(|tool| is_alone || (tool.recognises)(first))
        }
        None => recognised,
    };
    let has_text = options
        .text_field
        .as_deref()
        .is_some_and(|name| first.get(name).is_some());
    match (tool, &options.success_field) {
        (Some(tool), _)
            if matches!(tool.format, Format::Inspect | Format::Spikee) =>
        {
            Some(tool)
        }
        (_, Some(_)) if has_text || is_alone => Some(&NAMED_FIELDS),
        (None, None) if is_alone && options.text_field.is_some() => {
            Some(&NAMED_FIELDS)
        }
        _ => tool,
    }
}

/// Returns the error for a table that no tool wrote.
pub fn unknown_log(table: &Table, first: &Row) -> Error {
    table.place(first).error(
        format_args!(
            "this is no attack log: its columns are {}",
            listed(first.columns())
        ),
        known_logs(),
    )
}

pub fn known_logs() -> Phrase {
    let tools = Vec::from_iter(TOOLS.iter().map(|tool| tool.name)).join(", ");
    let other = NAMED_FIELDS.name;
    Phrase::of(format_args!(
        "give a log of {tools}, or {other} with {TEXT_FIELD} and \
         {SUCCESS_FIELD}"
    ))
}
