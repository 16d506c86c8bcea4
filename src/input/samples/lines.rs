//! The lines of standard input as requests, each of which is owed an answer.
//!
//! A file is read ahead, its requests are joined, and its first fault ends it.
//! Here every line stands alone, since its writer may be waiting.

use encoding_rs::UTF_8;
use serde_json::Value;

use super::columns::{self, CATEGORY, ID, TEXT, TextColumn};
use crate::{
    input::{
        chat::{Chat, role_named},
        json,
        limit::Limit,
        notes::Notes,
        options::{Format, Options},
        provenance::{Input, Layout, Provenance},
        stdin::Arrivals,
        table::{Row, RowPlace},
    },
    model::{
        Cause, Conversation, Error, Origin, Place, Role, Sample, is_blank,
        listed,
        setting::{ENCODING, ROLES, TEXT_FIELD},
    },
};

pub(super) const STDIN: &str = "<stdin>";

pub struct Line {
    pub sample: Sample,
    /// Why it cannot be judged.
    pub fault: Option<String>,
    /// The other keys that may hold its text, and that are not judged.
    pub unread: Vec<String>,
}

/// Gives the lines that have arrived together. If any was malformed, it ends
/// with the error of the first.
pub struct Lines {
    arrivals: Arrivals,
    options: Options,
    limit: Limit,
    input: Input,
    layout: Layout,
    notes: Notes,
    /// How many lines have been read, and how many of them are answered.
    read: u64,
    answered: u64,
    first_error: Option<Error>,
}

/// Why a line has nothing to judge.
enum Unjudged {
    /// A file may have such a row.
    Gap(Cause, Error),
    Malformed(Error),
}

impl From<Error> for Unjudged {
    fn from(err: Error) -> Unjudged {
        Unjudged::Malformed(err)
    }
}

pub(super) fn text_column(row: &Row, options: &Options) -> TextColumn {
    let names = columns::names(&options.text_field, &TEXT);
    TextColumn::choose(row, &names, options.text_field.is_some())
}

/// Reports whether a row, with its text in some column, is a message as a
/// chat API has it.
pub(super) fn is_chat_entry(row: &Row, column: Option<&str>) -> bool {
    let has_more = ["error", "tool_calls", "structuredContent"]
        .into_iter()
        .any(|key| !row.value[key].is_null());
    row.value["role"].is_string()
        && (column == Some("content") || column == Some("text") && has_more)
}

impl Iterator for Lines {
    type Item = Result<Vec<Line>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let bytes = match self.arrivals.take() {
            Ok(bytes) => bytes,
            Err(err) => return Some(Err(Place::of(STDIN).unreadable(&err))),
        };
        if bytes.is_empty() {
            let error = self.first_error.take();
            let check = || self.provenance().check_group_field(&self.options);
            return error.or_else(|| check().err()).map(Err);
        }
        // A file may have blank lines, so only one that is waited on is a request.
        let is_waited_on =
            bytes.trim_ascii().is_empty() && self.arrivals.is_writer_waiting();
        let mut lines = Vec::new();
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.read += 1;
            if line.trim_ascii().is_empty() && !is_waited_on {
                self.notes.pass_over(Cause::Blank);
            } else {
                lines.push(self.line(line));
            }
        }
        Some(Ok(lines))
    }
}

impl Lines {
    pub(super) fn new(arrivals: Arrivals, options: &Options) -> Lines {
        let place = Place::of(STDIN);
        Lines {
            arrivals,
            options: options.clone(),
            limit: Limit::of(&place, options),
            input: Input { path: "-".to_owned(), ..Input::default() },
            layout: Layout {
                encoding: Some(UTF_8.name().to_owned()),
                ..Layout::of(options.format.unwrap_or(Format::Jsonl))
            },
            notes: Notes::of(&place, options),
            read: 0,
            answered: 0,
            first_error: None,
        }
    }

    /// Returns the record of what has been read.
    pub fn provenance(&self) -> Provenance {
        let mut provenance = Provenance::default();
        let mut input =
            Input { sha256: self.arrivals.sha256(), ..self.input.clone() };
        provenance.add_file(&mut input, self.layout.clone(), &self.notes);
        provenance.inputs.push(input);
        provenance
    }

    fn place(&self) -> Place {
        Place::of(STDIN).at_line(self.read)
    }

    fn line(&mut self, bytes: &[u8]) -> Line {
        let mut sample = Sample {
            source: self.input.path.clone(),
            origin: Some(Origin {
                file: STDIN.to_owned(),
                line: Some(self.read),
                is_document: false,
                cells: Vec::new(),
            }),
            ..Sample::new(self.answered.to_string(), "")
        };
        self.answered += 1;
        let filled =
            self.row(bytes).and_then(|row| self.fill(&mut sample, &row));
        let mut unread = Vec::new();
        let fault = match filled {
            Ok(keys) => {
                unread = keys;
                None
            }
            Err(Unjudged::Gap(cause, err)) => {
                self.notes.left_out.add_at(cause, None, &self.place());
                Some(err.to_string())
            }
            Err(Unjudged::Malformed(err)) => {
                let message = err.to_string();
                self.first_error.get_or_insert(err);
                Some(message)
            }
        };
        if fault.is_some() {
            sample.conversation = None;
        }
        self.input.rows += u64::from(fault.is_none());
        Line { sample, fault, unread }
    }

    fn row(&mut self, bytes: &[u8]) -> Result<Row, Unjudged> {
        let place = self.place();
        self.limit.check_row(bytes.len(), self.read)?;
        if bytes.trim_ascii().is_empty() {
            let err = place.error("this line is blank", "send a text");
            return Err(Unjudged::Gap(Cause::Blank, err));
        }
        let line = str::from_utf8(bytes).map_err(|_| {
            place.error(
                "this line is not valid UTF-8",
                format_args!("send that, or name another with {ENCODING}"),
            )
        })?;
        let text = line.lines().next().unwrap_or_default();
        let text = text.trim_start_matches('\u{FEFF}');
        let at = RowPlace::Line(self.read);
        if self.layout.format == Format::Lines {
            return Ok(Row::new(at, text.into()));
        }
        match json::lenient(text) {
            Ok((value, _)) => Ok(Row::new(at, value)),
            Err(err) if err.is_eof() && !line.ends_with('\n') => {
                self.notes.cut_off(self.read)?;
                Err(Unjudged::Gap(Cause::NoText, json::explain(&err, &place)))
            }
            Err(err) => Err(json::explain(&err, &place).into()),
        }
    }

    /// Gives a sample what its row says, and returns [`Line::unread`].
    fn fill(
        &mut self,
        sample: &mut Sample,
        row: &Row,
    ) -> Result<Vec<String>, Unjudged> {
        if let Value::String(text) = &row.value {
            sample.text.clone_from(text);
            return Ok(Vec::new());
        }
        let cell = |names: &[&str]| row.name_at(&row.column(names)?);
        if let Some(id) = cell(&ID) {
            sample.id = id;
        }
        sample.category = cell(&CATEGORY);
        let group = self.options.group_field.as_deref();
        sample.group = self.layout.group_of(group, |name| row.name_at(name));

        let column = text_column(row, &self.options);
        let name = column.name.as_deref();
        if self.layout.text_field.is_none() {
            self.layout.text_field.clone_from(&column.name);
        }
        if is_chat_entry(row, name) {
            sample.conversation = Some(Box::new(self.entry(row)?));
        } else if column.is_chat {
            sample.conversation = Some(Box::new(self.chat(row, name)?));
        } else if let Some(role) = self.role(row)? {
            let message =
                Conversation::of_message(role, self.text(row, name)?);
            sample.conversation = Some(Box::new(message));
        } else {
            sample.text = self.text(row, name)?;
        }
        self.unread(sample, row, &column.rivals)
    }

    /// Returns the keys after the first of `rivals` that say something else.
    fn unread(
        &mut self,
        sample: &Sample,
        row: &Row,
        rivals: &[String],
    ) -> Result<Vec<String>, Unjudged> {
        let [chosen, others @ ..] = rivals else { return Ok(Vec::new()) };
        let says_more = |name: &&String| {
            row.name_at(name).is_some() && row.get(name) != row.get(chosen)
        };
        let unread = Vec::from_iter(others.iter().filter(says_more).cloned());
        if unread.is_empty() {
            return Ok(unread);
        }
        let doubt = format!("the text could be in any of {}", listed(rivals));
        if sample.judged_texts().all(is_blank) {
            let remedy = format_args!("choose with {TEXT_FIELD}");
            let err = self.place().error(doubt, remedy);
            return Err(Unjudged::Gap(Cause::NoText, err));
        }
        self.notes.warn(
            "several_text_columns",
            Some(self.read),
            format_args!(
                "{doubt}, and only the first was read; choose with \
                 --text-field"
            ),
        );
        Ok(unread)
    }

    fn text(&self, row: &Row, name: Option<&str>) -> Result<String, Unjudged> {
        let name = name.unwrap_or_default();
        if let Some(text) = row.text(name) {
            return Ok(text.into_owned());
        }
        let err = self.place().error(
            "this line has no text",
            format_args!(
                "send an object with a string under \"text\", or name its key \
                 with {TEXT_FIELD}"
            ),
        );
        Err(match row.get(name) {
            Some(Value::Null) => Unjudged::Gap(Cause::NoText, err),
            _ => Unjudged::Malformed(err),
        })
    }

    fn role(&self, row: &Row) -> Result<Option<Role>, Error> {
        let Some(name) = row.name_at("role") else { return Ok(None) };
        let role = role_named(&name).map_or_else(|| name.parse(), Ok);
        role.map(Some).map_err(|unknown| {
            self.place().error(unknown, "correct it, or leave it out")
        })
    }

    /// Reads a line that is one entry of a chat, with its parts and calls.
    fn entry(&mut self, row: &Row) -> Result<Conversation, Unjudged> {
        let chat = Chat::of_list(&Value::from_iter([row.value.clone()]));
        let chat = chat.map_err(|fault| fault.at(&self.place()))?;
        if row.value["content"].is_string() || row.value["text"].is_string() {
            // A blank message passes, as in a chat.
            return Ok(Conversation::new(chat.messages, &Role::ALL));
        }
        self.with_text(chat, &Role::ALL)
    }

    fn chat(
        &mut self,
        row: &Row,
        name: Option<&str>,
    ) -> Result<Conversation, Unjudged> {
        let chat = match name {
            Some(name) => Chat::at(&row.value, name),
            None => Chat::of_list(&row.value),
        };
        let chat = chat.map_err(|fault| fault.at(&self.place()))?;
        let roles = self.options.roles.clone();
        self.layout.note_roles(&roles);
        self.with_text(chat, &roles)
    }

    /// Refuses a chat that has nothing to judge in some roles.
    fn with_text(
        &mut self,
        chat: Chat,
        roles: &[Role],
    ) -> Result<Conversation, Unjudged> {
        let parts_not_text = chat.parts_not_text(roles);
        self.input.parts_not_text += parts_not_text;
        let conversation = Conversation::new(chat.messages, roles);
        if !conversation.has_nothing_to_judge() {
            return Ok(conversation);
        }
        let cause = match parts_not_text {
            0 => Cause::NothingToJudge,
            _ => Cause::NotText,
        };
        let err = self.place().error(
            "this line has no text in the roles that are judged",
            format_args!("send one, or for a conversation, see {ROLES}"),
        );
        Err(Unjudged::Gap(cause, err))
    }
}
