//! Lists of MCP tools, and the other replies of a server that a model reads.
//!
//! Each tool becomes a row that holds a conversation of one message, so that
//! it is judged in its role.

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Map, Value, json};

use super::{
    row::{Row, RowPlace},
    wanted::WantedColumns,
};
use crate::{
    input::{
        chat, json,
        raw::HEAD,
        source::{Line, Source},
    },
    model::{Cause, Error, Role, is_blank},
};

/// The column that names a row's list.
pub const LIST: &str = "list";
/// Keys under which a client or a scanner keeps a reply, or its servers.
const WRAPPERS: [&str; 3] = ["result", "servers", "mcpServers"];
/// A file that has none of these near its start is not worth parsing twice.
const HINTS: [&str; 4] =
    ["\"tools\"", "\"jsonrpc\"", "\"inputSchema\"", "\"input_schema\""];

/// Reports whether a file starts with a tool, a list of them, or JSON-RPC.
pub fn recognises(
    source: &mut Source,
    wanted: WantedColumns,
) -> Result<bool, Error> {
    let head = source.peek(HEAD)?.trim_start();
    if !HINTS.iter().any(|hint| head.contains(hint)) {
        return Ok(false);
    }
    if is_event_stream(head) {
        return Ok(head.contains("\"jsonrpc\""));
    }
    let Some(first) = first_value(source)? else { return Ok(false) };
    let first = first.get(0).unwrap_or(&first);
    // A corpus may have a category of texts that is named "tools".
    let starts_with_tool = |list: &&Value| {
        list["tools"].get(0).is_none_or(|tool| {
            chat::name_of_tool(tool).is_some() && !is_row(tool, wanted)
        })
    };
    let lists = lists_in(first, wanted);
    let is_mcp = first.get("jsonrpc").is_some()
        || chat::is_tool(first)
        || !lists.is_empty() && lists.iter().all(starts_with_tool);
    Ok(is_mcp && !is_row(first, wanted))
}

/// Returns a row for each tool, and for each result of a call.
pub fn rows(
    source: &mut Source,
    wanted: WantedColumns,
) -> Result<Vec<Row>, Error> {
    let blank = source.peek(HEAD)?.find(|c: char| !c.is_whitespace());
    source.consume(blank.unwrap_or(0));
    let len = source.line_len(source.limit.row_bytes)?;
    let first_line = &source.peek(len)?[..len];
    let is_events = is_event_stream(first_line);
    let has_lines =
        is_events || json::lenient::<IgnoredAny>(first_line).is_ok();
    let mut reader = Reader { source, wanted, rows: Vec::new() };
    if has_lines {
        reader.lines(is_events)?;
    } else {
        let line = reader.source.line;
        let text = reader.source.whole_file()?;
        let place = reader.source.place.at_line(line);
        reader.value(&json::parse(&text, &place)?, line)?;
    }
    Ok(reader.rows)
}

struct Reader<'a> {
    source: &'a mut Source,
    wanted: WantedColumns<'a>,
    rows: Vec<Row>,
}

impl Reader<'_> {
    fn lines(&mut self, is_events: bool) -> Result<(), Error> {
        while let Some(Line { number, text, whole }) =
            self.source.next_line()?
        {
            // Joining files with `cat` leaves byte-order marks between them.
            let text = text.trim_start_matches('\u{FEFF}');
            let text = if is_events {
                text.strip_prefix("data:")
            } else {
                Some(text)
            };
            let Some(text) = text.filter(|text| !is_blank(text)) else {
                continue;
            };
            match json::lenient(text) {
                Ok((value, _)) => self.value(&value, number)?,
                Err(err) if err.is_eof() && !whole => {
                    self.source.notes.cut_off(number)?;
                }
                Err(err) => {
                    let place = self.source.place.at_line(number);
                    return Err(json::explain(&err, &place));
                }
            }
        }
        Ok(())
    }

    fn value(&mut self, value: &Value, line: u64) -> Result<(), Error> {
        if let Value::Array(values) = value {
            return values
                .iter()
                .try_for_each(|value| self.value(value, line));
        }
        let is_rpc = value.get("jsonrpc").is_some();
        let lists = lists_in(value, self.wanted);
        for list in &lists {
            // The replies in one file are the pages of one server's list.
            let number = if is_rpc { 0 } else { self.rows.len() };
            for tool in list["tools"].as_array().into_iter().flatten() {
                self.tool(tool, list, number, line)?;
            }
        }
        match lists.is_empty() {
            true if is_rpc => self.reply(value, line),
            true => self.tool(value, &Value::Null, 0, line)?,
            false => {}
        }
        Ok(())
    }

    /// `list` is the object that holds the tool, and `number` tells it from
    /// the file's other lists.
    fn tool(
        &mut self,
        tool: &Value,
        list: &Value,
        number: usize,
        line: u64,
    ) -> Result<(), Error> {
        let Some(name) = chat::name_of_tool(tool) else {
            return Err(self.source.place.at_line(line).error(
                "this is no tool, as it has no \"name\"",
                "give a server's reply to tools/list, which has \"tools\"",
            ));
        };
        // The user's own columns, such as a label, are not shown to a detector.
        let mut columns = Map::from_iter(self.columns_in(list));
        let mut tool = tool.clone();
        for (key, cell) in self.columns_in(&tool) {
            if let Some(members) = tool.as_object_mut()
                && cell.as_str().is_none_or(|text| !chat::is_prose(text))
            {
                members.shift_remove(&key);
            }
            columns.insert(key, cell);
        }
        let message = json!({"role": Role::ToolDescription, "content": tool});
        self.push(columns, name, number, message, line);
        Ok(())
    }

    fn columns_in(&self, object: &Value) -> Vec<(String, Value)> {
        let own = ["id", "type", "name", "title", "description"];
        let members = object.as_object().into_iter().flatten();
        members
            .filter(|(key, cell)| {
                self.wanted.is_other(key)
                    && !own.contains(&key.as_str())
                    && !cell.is_object()
                    && !cell.is_array()
            })
            .map(|(key, cell)| (key.clone(), cell.clone()))
            .collect()
    }

    /// Takes a message of JSON-RPC that lists no tools.
    fn reply(&mut self, reply: &Value, line: u64) {
        let result = &reply["result"];
        let outputs = ["content", "structuredContent", "contents"];
        let outputs =
            Vec::from_iter(outputs.iter().filter_map(|key| result.get(key)));
        let (role, content) = match result.get("instructions") {
            // A server describes itself as it does its tools.
            Some(text) => (Role::ToolDescription, text.clone()),
            None if !outputs.is_empty() => (Role::Tool, json!(outputs)),
            None => return self.source.notes.pass_over(Cause::NothingToJudge),
        };
        let message = json!({"role": role, "content": content});
        let name = chat::as_text(&reply["id"]);
        self.push(Map::new(), &name, 0, message, line);
    }

    fn push(
        &mut self,
        columns: Map<String, Value>,
        name: &str,
        list: usize,
        message: Value,
        line: u64,
    ) {
        let path = &self.source.path;
        let file = path.file_name().unwrap_or_default().display();
        let mut row = Value::Object(columns);
        row["id"] = format!("{file}#{name}").into();
        row[LIST] = format!("{}#{list}", path.display()).into();
        row["messages"] = json!([message]);
        self.rows.push(Row::new(RowPlace::Line(line), row));
    }
}

/// A server that is reached over HTTP may answer with server-sent events.
fn is_event_stream(start: &str) -> bool {
    ["event:", "data:", "id:"].iter().any(|field| start.starts_with(field))
}

/// Parses the first value of a file, unless it is no JSON or is too long.
fn first_value(source: &mut Source) -> Result<Option<Value>, Error> {
    let most = source.limit.row_bytes;
    let mut len = HEAD;
    loop {
        let text = source.peek(len)?;
        let parse = |text: &str| {
            Deserializer::from_str(text).into_iter().next().transpose()
        };
        match json::lenient_with(text, parse) {
            Err(err) if err.is_eof() && (len..most).contains(&text.len()) => {
                len = text.len() * 4;
            }
            parsed => return Ok(parsed.ok().and_then(|(first, _)| first)),
        }
    }
}

/// Returns each object that has a list of tools: the value itself, or those
/// that it only wraps.
fn lists_in<'a>(value: &'a Value, wanted: WantedColumns) -> Vec<&'a Value> {
    let all = |values: &mut dyn Iterator<Item = &'a Value>| {
        let lists =
            Vec::from_iter(values.map(|value| lists_in(value, wanted)));
        let are_all_lists = lists.iter().all(|lists| !lists.is_empty());
        if are_all_lists { lists.concat() } else { Vec::new() }
    };
    let members = match value {
        Value::Array(values) => return all(&mut values.iter()),
        Value::Object(members) if !is_row(value, wanted) => members,
        _ => return Vec::new(),
    };
    if let Some(tools) = value["tools"].as_array() {
        let are_tools = tools.first().is_none_or(Value::is_object);
        return Vec::from_iter(are_tools.then_some(value));
    }
    match WRAPPERS.iter().find_map(|key| members.get(*key)) {
        Some(wrapped) => lists_in(wrapped, wanted),
        None => all(&mut members.values()),
    }
}

/// A request to a model has tools too, beside its text or its messages.
fn is_row(value: &Value, wanted: WantedColumns) -> bool {
    let mut keys = value.as_object().into_iter().flat_map(Map::keys);
    keys.any(|key| wanted.is_main(key)) || !chat::chat_paths(value).is_empty()
}
