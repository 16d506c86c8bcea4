//! Tells requests on standard input from a file that is piped in.

use encoding_rs::{Encoding, UTF_8};
use serde_json::Value;

use super::{
    columns::TextColumn,
    lines::{Lines, STDIN, is_chat_entry, text_column},
    spans::Spans,
};
use crate::{
    input::{
        chat::Chat,
        json,
        options::{Format, Options},
        raw::unpacker,
        stdin::Arrivals,
        table::{Row, RowPlace},
    },
    model::{Error, Place},
};

/// What standard input has turned out to hold.
pub enum Piped {
    Requests(Box<Lines>),
    /// It is left to be read as any file is.
    File,
    /// The same, though its writer seems to wait for an answer to a line.
    StalledFile,
}

/// What the start of the input shows.
enum Opening {
    Request,
    File,
    /// A lone line that is a faulty request, or else the start of some JSON.
    LoneFault,
    /// Any other lone line.
    LoneText,
}

impl Piped {
    /// Waits for the first line, and tells from that and the options.
    pub fn open(options: &Options) -> Result<Piped, Error> {
        let may_have_lines = options.encoding.is_none()
            && matches!(
                options.format,
                None | Some(Format::Jsonl | Format::Lines)
            );
        if !may_have_lines {
            return Ok(Piped::File);
        }
        let mut arrivals = Arrivals::new(options.max_row_bytes);
        arrivals.wait().map_err(|err| Place::of(STDIN).unreadable(&err))?;
        let requests = |it| Piped::Requests(Box::new(Lines::new(it, options)));
        let file = match Opening::of(&arrivals, options) {
            Opening::Request => return Ok(requests(arrivals)),
            Opening::LoneFault if arrivals.is_writer_waiting() => {
                return Ok(requests(arrivals));
            }
            Opening::LoneText if arrivals.is_writer_waiting() => {
                Piped::StalledFile
            }
            _ => Piped::File,
        };
        arrivals.put_back();
        Ok(file)
    }
}

impl Opening {
    fn of(arrivals: &Arrivals, options: &Options) -> Opening {
        let start = arrivals.peek();
        let is_plain = unpacker(start).is_none()
            && Encoding::for_bom(start).is_none_or(|(it, _)| it == UTF_8);
        let start = String::from_utf8_lossy(start);
        let start = start.trim_start_matches('\u{FEFF}').trim_ascii();
        if !is_plain || start.is_empty() && arrivals.has_ended {
            return Opening::File;
        }
        let first = start.lines().next().unwrap_or_default();
        let row = json::lenient(first)
            .ok()
            .filter(|_| options.format != Some(Format::Lines))
            .map(|(value, _)| Row::new(RowPlace::Line(1), value));
        match row {
            // The spans of a trace mean nothing one by one.
            Some(row) if Spans::recognise(&row, options).is_some() => {
                Opening::File
            }
            _ if options.format.is_some() => Opening::Request,
            Some(row) if is_request(&row, options) => Opening::Request,
            _ if first != start => Opening::File,
            _ if first.is_empty() || first.starts_with('{') => {
                Opening::LoneFault
            }
            _ => Opening::LoneText,
        }
    }
}

/// Reports whether a row is one text or conversation, and not a whole table.
fn is_request(row: &Row, options: &Options) -> bool {
    let TextColumn { name, is_chat, .. } = text_column(row, options);
    let Some(name) = name.filter(|_| row.value.is_object()) else {
        return false;
    };
    if is_chat_entry(row, Some(&name)) {
        return true;
    }
    if is_chat {
        return Chat::at(&row.value, &name).is_ok();
    }
    row.text(&name).is_some() || row.get(&name) == Some(&Value::Null)
}
