//! Tells a file's container from its content, with its name as a hint.

use serde::de::IgnoredAny;
use serde_json::Deserializer;

use super::{csv, wanted::WantedColumns};
use crate::{
    input::{
        binary::Binary, folder::extension, json, options::Format, raw::HEAD,
        source::Source, traces, traces::Envelope,
    },
    model::Error,
};

/// Returns the container, or `None` for a text that is no table of `wanted`.
pub fn sniff(
    source: &mut Source,
    wanted: WantedColumns,
) -> Result<Option<Format>, Error> {
    match source.binary_kind() {
        Some(Binary::Parquet) => return Ok(Some(Format::Parquet)),
        Some(Binary::Zip) => return Ok(Some(Format::Xlsx)),
        _ => {}
    }
    let named = match &*extension(&source.path) {
        "csv" => Some(Format::Csv),
        "tsv" | "tab" => Some(Format::Tsv),
        "json" => Some(Format::Json),
        "jsonl" | "ndjson" => Some(Format::Jsonl),
        "yaml" | "yml" => Some(Format::Yaml),
        _ => None,
    };
    let head = source.peek(HEAD)?;
    let named_json = matches!(named, Some(Format::Json | Format::Jsonl));
    let start = head.trim_start();
    if start.starts_with(['{', '['])
        && (named_json || is_json(start, wanted, named.is_some()))
    {
        return json_kind(source, named).map(Some);
    }
    if is_yaml(start, wanted) {
        return Ok(Some(Format::Yaml));
    }
    Ok(match csv::find_header(head, &csv::DELIMITERS, wanted) {
        Some(header)
            if header.is_convincing
                || matches!(named, Some(Format::Csv | Format::Tsv)) =>
        {
            Some(if header.delimiter == b'\t' {
                Format::Tsv
            } else {
                Format::Csv
            })
        }
        _ => named,
    })
}

/// Reports whether a text that starts like JSON is rows of it. Unless it is
/// known to be `is_named_table`, an object must have a column that is wanted.
fn is_json(start: &str, wanted: WantedColumns, is_named_table: bool) -> bool {
    let start = &*json::without_nan(start);
    let mut values = Deserializer::from_str(start).into_iter::<IgnoredAny>();
    let valid = match values.next() {
        Some(Ok(_)) => {
            let rest = &start[values.byte_offset()..];
            rest.split(['\n', '\r'])
                .next()
                .is_none_or(|line| line.trim().is_empty())
        }
        Some(Err(err)) => {
            err.is_eof() && (is_named_table || start.len() >= HEAD / 2)
        }
        None => false,
    };
    let pieces: Vec<_> = start.split('"').collect();
    let is_key = |pair: &[&str]| {
        pair[1].trim_start().starts_with(':') && wanted.is_main(pair[0])
    };
    let opening: String =
        start.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    let has_list = || {
        pieces.iter().any(|p| p.split_whitespace().collect::<String>() == ":[")
    };
    valid
        && (is_named_table
            || opening == "[\""
            || pieces.windows(2).any(is_key)
            || wanted.chats && start.contains("\"role\"")
            || wanted.traces && starts_with_spans(start)
            || wanted.lists && has_list())
}

fn starts_with_spans(start: &str) -> bool {
    match Deserializer::from_str(start).into_iter().next() {
        Some(Ok(first)) => Envelope::of(&first).is_some(),
        _ => traces::may_be_in(start),
    }
}

/// Reports whether a text is indented objects, one after the other.
fn is_indented_rows(source: &mut Source) -> Result<bool, Error> {
    let mut len = HEAD;
    let most = source.limit.row_bytes;
    loop {
        let text = source.peek(len)?;
        let after = text.split_once("\n}").map(|(_, rest)| rest.trim_start());
        match after {
            Some(rest) if !rest.is_empty() => return Ok(rest.starts_with('{')),
            _ if text.len() < len || len > most => return Ok(false),
            _ => len *= 2,
        }
    }
}

/// Tells JSON Lines, whose first line is a value with more to come, from JSON.
fn json_kind(
    source: &mut Source,
    named: Option<Format>,
) -> Result<Format, Error> {
    let head = source.peek(HEAD)?;
    let blank = head.len() - head.trim_start().len();
    let is_list = head[blank..].starts_with('[');
    // A list on one line may be the whole of a large file.
    if is_list
        && named != Some(Format::Jsonl)
        && !head[blank..].contains("]\n[")
    {
        return Ok(Format::Json);
    }
    let is_indented = head[blank..].lines().next() == Some("{");
    if is_indented && is_indented_rows(source)? {
        return Ok(Format::Jsonl);
    }
    let len = source.line_len(source.limit.row_bytes)?;
    let too_long = len > source.limit.row_bytes;
    let text = source.peek(blank + len + HEAD)?;
    let mut lines =
        text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let first = lines.next().unwrap_or_default();
    let second = lines.next();
    if is_list {
        let has_more = first.trim_end().ends_with(']')
            && second.is_some_and(|line| line.starts_with('['));
        return Ok(if has_more { Format::Jsonl } else { Format::Json });
    }
    let closed = first.trim_end().ends_with('}');
    Ok(match second {
        Some(second)
            if closed && !second.trim_start().starts_with([',', '}', ']']) =>
        {
            Format::Jsonl
        }
        Some(second)
            if second.starts_with('{') && named == Some(Format::Jsonl) =>
        {
            Format::Jsonl
        }
        None if named == Some(Format::Jsonl) && (!closed || too_long) => {
            Format::Jsonl
        }
        _ => Format::Json,
    })
}

fn is_yaml(start: &str, wanted: WantedColumns) -> bool {
    let is_content = |line: &&str| {
        !(line.is_empty() || line.starts_with('#') || *line == "---")
    };
    let mut lines = start.lines().filter(is_content);
    let key =
        lines.next().and_then(|line| line.strip_prefix("- ")?.split_once(':'));
    key.is_some_and(|(key, _)| wanted.has(key))
        && lines.take(8).all(|line| line.starts_with([' ', '-']))
}
