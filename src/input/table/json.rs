//! The rows of JSON Lines, and of the usual shapes of a JSON file.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{
    projection::Projection,
    row::{Cells, Row, RowPlace},
    wanted::WantedColumns,
};
use crate::{
    input::{
        chat, json,
        json::{Document, Span},
        source::Source,
    },
    model::{Cause, Error},
};

/// Keys under which files keep their rows, beside other things.
const WRAPPERS: [&str; 7] =
    ["results", "data", "rows", "samples", "examples", "records", "items"];

/// How many entries of a list are tried for a known role.
const LOOK_AHEAD: usize = 8;

pub fn next_line(
    source: &mut Source,
    projection: &Projection,
    spare: Option<Cells>,
) -> Result<Option<Row>, Error> {
    while let Some(line) = source.next_line()? {
        // Joining files with `cat` leaves byte-order marks between the rows.
        let text = line.text.trim_start_matches('\u{FEFF}');
        if text.trim().is_empty() {
            source.notes.pass_over(Cause::Blank);
            continue;
        }
        let number = line.number;
        let (parsed, whole) = if text == "{" {
            let (text, whole) = rest_of_indented_row(source, number)?;
            (projection.parse(&text), whole)
        } else if let Some(cells) = projection.refill(spare, text) {
            (Ok((cells.into(), false)), line.whole)
        } else {
            (projection.parse(text), line.whole)
        };
        return match parsed {
            Err(err) if err.is_eof() && !whole => {
                source.notes.cut_off(number).map(|()| None)
            }
            parsed => row(parsed, number, source).map(Some),
        };
    }
    Ok(None)
}

/// OpenTelemetry's console and `jq` write each row over many lines. Returns the
/// row whose brace is on line `first`, and whether it had its last line.
fn rest_of_indented_row(
    source: &mut Source,
    first: u64,
) -> Result<(String, bool), Error> {
    let mut row = String::from("{");
    while let Some(line) = source.next_line()? {
        row.extend(["\n", line.text]);
        // A row's own lines are indented, but for its last.
        if line.text.starts_with(['}', '{']) {
            return Ok((row, true));
        }
        source.limit.check_row(row.len(), first)?;
    }
    Ok((row, false))
}

fn row(
    parsed: serde_json::Result<(Value, bool)>,
    line: u64,
    source: &mut Source,
) -> Result<Row, Error> {
    let (value, had_halves) = parsed
        .map_err(|err| json::explain(&err, &source.place.at_line(line)))?;
    if had_halves {
        source.notes.warn(
            "lone_surrogate",
            Some(line),
            "half of a surrogate pair is no character, and was read as \
             U+FFFD, here and in any later line",
        );
    }
    Ok(Row::new(RowPlace::Line(line), value))
}

/// The key of a list of rows, where there are several.
type ListName = Option<Arc<str>>;

pub struct Rows {
    pub document: Document,
    /// The file is one object, and not a list of them.
    pub is_single: bool,
    pub projection: Projection,
    rows: std::vec::IntoIter<((u64, Span), ListName)>,
}

impl Rows {
    pub fn next(&mut self, source: &mut Source) -> Result<Option<Row>, Error> {
        let Some(((line, span), list)) = self.rows.next() else {
            return Ok(None);
        };
        source.limit.check_row(span.len(), line)?;
        let row = row(
            self.projection.parse(self.document.text(&span)),
            line,
            source,
        )?;
        Ok(Some(Row { list, ..row }))
    }
}

pub enum Opened {
    /// Each is parsed as it is asked for.
    Rows(Rows),
    /// They had to be put together from columns.
    Loaded(Vec<Row>),
}

pub fn open(
    source: &mut Source,
    wanted: WantedColumns,
) -> Result<Opened, Error> {
    let text = source.whole_file()?;
    if text.trim().is_empty() {
        return Ok(Opened::Loaded(Vec::new()));
    }
    let document = Document::parse(text, &source.place)?;
    let root = document.root();
    let members = document.members(&root).unwrap_or_default();
    let is_nested = |span: &Span| document.text(span).starts_with(['[', '{']);
    let is_one_chat = is_one_chat(&document, &root, &members, wanted);
    if !is_one_chat
        && members.iter().any(|member| is_main(&document, member, wanted))
        && members.iter().all(|(_, span)| is_nested(span))
        && let Some(rows) =
            transpose(document.value(&root, &source.place)?, wanted)
    {
        return Ok(Opened::Loaded(rows));
    }
    let mut spans = Vec::new();
    let mut lists = Vec::new();
    let found = match wrapped_rows(&document, &members, wanted) {
        Some(elements) => vec![(None, elements)],
        None if is_one_chat => vec![(None, vec![root.clone()])],
        None => find_lists(&document, &root, wanted),
    };
    for (name, elements) in found {
        lists.extend(std::iter::repeat_n(name, elements.len()));
        spans.extend(elements);
    }
    let is_single = spans == [root];
    let rows: Vec<_> =
        document.with_lines(spans).into_iter().zip(lists).collect();
    Ok(Opened::Rows(Rows {
        document,
        is_single,
        projection: Projection::of(wanted),
        rows: rows.into_iter(),
    }))
}

/// Reports whether a member is a main column. Under a key such as `messages`,
/// only messages make it one.
fn is_main(
    document: &Document,
    (key, span): &(String, Span),
    wanted: WantedColumns,
) -> bool {
    let has_messages = || {
        ["role", "from", "content", "parts"].iter().any(|word| {
            let json = document.text(span);
            json.contains(&format!("\"{word}\""))
                || json.contains(&format!("\\\"{word}\\\""))
        })
    };
    wanted.is_main(key)
        && (!wanted.chats || !chat::is_usual_key(key) || has_messages())
}

/// Returns the rows of a log that is known by its keys, unless it has none.
fn wrapped_rows(
    document: &Document,
    members: &[(String, Span)],
    wanted: WantedColumns,
) -> Option<Vec<Span>> {
    let member = |name: &str| members.iter().find(|(key, _)| key == name);
    let [_, list] =
        wanted.wrappers.iter().find(|[marker, _]| member(marker).is_some())?;
    document.elements(&member(list)?.1)
}

/// Reports whether a file is one conversation, whose messages are not rows.
fn is_one_chat(
    document: &Document,
    root: &Span,
    members: &[(String, Span)],
    wanted: WantedColumns,
) -> bool {
    let starts_with_message = |list: &Span| {
        let first = document
            .first_element(list)
            .and_then(|span| serde_json::from_str(document.text(&span)).ok());
        let Some(Value::Object(first)) = first else { return false };
        // With a label or a category of its own, it is a row of a table.
        let is_labelled = first
            .keys()
            .any(|key| key != "id" && key != "type" && wanted.is_other(key));
        let first = Value::Object(first);
        let is_message = |span: Span| {
            serde_json::from_str(document.text(&span))
                .is_ok_and(|entry| chat::is_message(&entry))
        };
        // An unknown role in first place is a fault of the chat, if the others are known.
        let has_others = || {
            document
                .elements(list)
                .unwrap_or_default()
                .into_iter()
                .take(LOOK_AHEAD)
                .any(is_message)
        };
        !is_labelled
            && (chat::is_message(&first)
                || chat::sender(&first).is_some() && has_others())
    };
    let is_wanted = |key: &str| wanted.chats || wanted.is_main(key);
    wanted.chats && starts_with_message(root)
        || members
            .iter()
            .any(|(key, list)| is_wanted(key) && starts_with_message(list))
}

/// Returns the lists of rows in a value, with their keys if there are several.
fn find_lists(
    document: &Document,
    span: &Span,
    wanted: WantedColumns,
) -> Vec<(ListName, Vec<Span>)> {
    let mut span = span.clone();
    // promptfoo's rows lie two wrappers deep.
    for _ in 0..3 {
        if let Some(elements) = document.elements(&span) {
            return vec![(None, elements)];
        }
        let members = document.members(&span).unwrap_or_default();
        if members.iter().any(|(key, _)| wanted.holds_main(key)) {
            break;
        }
        let list = |(key, span): &(String, Span)| {
            Some((Some(Arc::from(&**key)), document.elements(span)?))
        };
        let is_nested =
            |span: &Span| document.text(span).starts_with(['[', '{']);
        let wrapper = members
            .iter()
            .find(|(key, span)| WRAPPERS.contains(&&**key) && is_nested(span));
        let has_rows = |(_, span): &&(String, Span)| {
            let columns = document
                .first_element(span)
                .and_then(|row| document.members(&row));
            columns.is_some_and(|columns| {
                columns.iter().any(|(key, _)| wanted.is_main(key))
            })
        };
        // Splits such as "train" and "test", beside other things.
        let splits: Vec<_> = members.iter().filter(has_rows).collect();
        let has_only_lists = members
            .iter()
            .all(|(_, span)| document.text(span).starts_with('['));
        match wrapper {
            _ if has_only_lists
                && members.len() > usize::from(wrapper.is_some()) =>
            {
                return members.iter().filter_map(list).collect();
            }
            _ if splits.len() > 1 => {
                return splits.into_iter().filter_map(list).collect();
            }
            _ if members.iter().any(|member| {
                is_main(document, member, wanted) && !is_nested(&member.1)
            }) =>
            {
                break;
            }
            Some((_, inner)) => span = inner.clone(),
            _ => break,
        }
    }
    vec![(None, vec![document.root()])]
}

/// Turns an object of columns, as pandas writes by default, into rows.
fn transpose(columns: Value, wanted: WantedColumns) -> Option<Vec<Row>> {
    let Value::Object(columns) = columns else { return None };
    // Lists of texts under "text" and "code" are categories, not columns.
    let mut known = columns.iter().filter(|(name, _)| wanted.has(name));
    if known.nth(1).is_none()
        && columns.len() > 1
        && columns.values().all(Value::is_array)
    {
        return None;
    }
    let mut rows = Map::new();
    let mut lens = Vec::new();
    for (name, column) in columns {
        let cells: Vec<(String, Value)> = match column {
            Value::Array(cells) => cells
                .into_iter()
                .enumerate()
                .map(|(i, c)| (i.to_string(), c))
                .collect(),
            Value::Object(cells) => cells.into_iter().collect(),
            _ => return None,
        };
        lens.push(cells.len());
        for (index, cell) in cells {
            rows.entry(index).or_insert(Value::Null)[&name] = cell;
        }
    }
    let is_square = lens.iter().all(|&len| len == rows.len());
    let rows =
        (0..).zip(rows).map(|(i, (_, row))| Row::new(RowPlace::Row(i), row));
    is_square.then(|| rows.collect())
}
