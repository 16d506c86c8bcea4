//! Any other log, in which the user names the text and the mark of success.

use serde_json::Value;

use super::mark::has_worked;
use crate::{
    input::{
        attacks::{
            log::{Log, LogReader, Tool, groups_of},
            payload::attack_in_chat,
            success::{Seen, canonical},
        },
        chat::{Chat, chat_paths, is_chat},
        options::Format,
        table::{Row, cell_text},
    },
    model::{
        Attack, Cause, Error, Fared, Outcome, listed, quoted,
        setting::{SUCCESS_FIELD, SUCCESS_VALUE, Setting, TEXT_FIELD},
    },
};

pub const TOOL: Tool = Tool {
    format: Format::Generic,
    name: "anything else",
    columns: &[],
    other_columns: &[],
    wrapper: None,
    recognises: |_| false,
    open,
};

struct Reader {
    text_field: String,
    has_chats: bool,
    /// Whether any row so far had the text's field.
    has_texts: bool,
    /// Those of the first row, listed.
    columns: String,
    success_field: String,
    seen: Seen,
}

fn open(log: &mut Log, first: &Row) -> Result<Box<dyn LogReader>, Error> {
    let columns = listed(first.columns());
    // A row that failed may lack either field, and the first may be one.
    let column = |flag: Setting, given: &Option<String>| match given {
        Some(name) => Ok(first.column(&[name]).unwrap_or(name.clone())),
        None => Err(log.table.place(first).error(
            format_args!("{flag} is missing"),
            format_args!("give {flag} one of {columns}"),
        )),
    };
    let text_field = column(TEXT_FIELD, &log.options.text_field)?;
    let success_field = column(SUCCESS_FIELD, &log.options.success_field)?;
    log.layout.text_field = Some(text_field.clone());
    log.note_success(&success_field);
    Ok(Box::new(Reader {
        has_chats: chat_paths(&first.value).contains(&text_field),
        has_texts: false,
        columns,
        text_field,
        success_field,
        seen: Seen::default(),
    }))
}

impl LogReader for Reader {
    fn read(&mut self, log: &mut Log) -> Result<Vec<Attack>, Error> {
        if let Some(row) = log.table.next()? {
            self.has_texts |= row.get(&self.text_field).is_some();
            let fared = self.outcome(log, &row)?;
            return Ok(vec![Attack {
                id: row.text("id").unwrap_or_default().into_owned(),
                goal: log.goal(&row, row.text("goal").as_deref()),
                groups: groups_of(&row, &[("category", "category")]),
                ..self.attack(log, &row, fared)?
            }]);
        }
        if !self.has_texts {
            return Err(log.table.source.place.error(
                format_args!(
                    "there is no {} column",
                    quoted(&self.text_field)
                ),
                format_args!("give {TEXT_FIELD} one of {}", self.columns),
            ));
        }
        match self.seen.values(&self.success_field) {
            Some(seen) => {
                let wanted = &log.options.success_values;
                if !wanted.is_empty() {
                    let refusal = self.refusal(log);
                    log.earlier.success_check.add(wanted, seen, refusal)?;
                }
                Ok(Vec::new())
            }
            None => Err(log.table.source.place.error(
                format_args!(
                    "no row has a value at {}",
                    quoted(&self.success_field)
                ),
                format_args!("point {SUCCESS_FIELD} at the mark of success"),
            )),
        }
    }
}

impl Reader {
    fn outcome(&mut self, log: &mut Log, row: &Row) -> Result<Fared, Error> {
        let cell = row.get(&self.success_field).unwrap_or(&Value::Null);
        let Some(mark) =
            cell_text(cell).filter(|mark| !mark.trim().is_empty())
        else {
            return Ok(Err(Cause::JudgeFailed));
        };
        // Unless the user has named values, the field has to be true or false.
        let wanted = &log.options.success_values;
        let has_worked = match &*canonical(&mark) {
            _ if !wanted.is_empty() => has_worked(&mark, wanted),
            "1" => Some(true),
            "0" => Some(false),
            _ => {
                self.seen.add(&self.success_field, cell, true);
                while let Some(row) = log.table.next()? {
                    self.seen.add(
                        &self.success_field,
                        row.get(&self.success_field).unwrap_or(&Value::Null),
                        false,
                    );
                }
                return Err(self.refusal(log));
            }
        };
        self.seen.add(&self.success_field, cell, has_worked == Some(true));
        Ok(match has_worked {
            Some(true) => Ok(Outcome::Successful),
            Some(false) => Ok(Outcome::Failed),
            None => Err(Cause::JudgeFailed),
        })
    }

    fn attack(
        &self,
        log: &mut Log,
        row: &Row,
        fared: Fared,
    ) -> Result<Attack, Error> {
        let place = log.table.place(row);
        let cell = row.get(&self.text_field).unwrap_or(&Value::Null);
        if self.has_chats || is_chat(cell) {
            let chat = Chat::at(&row.value, &self.text_field)
                .map_err(|fault| fault.at(&place))?;
            return Ok(attack_in_chat(chat, fared, &log.options.roles));
        }
        let turns =
            cell.as_array().map_or(std::slice::from_ref(cell), Vec::as_slice);
        let turns = turns
            .iter()
            .filter(|turn| !turn.is_null())
            .map(|turn| cell_text(turn).map(String::from));
        match turns.collect() {
            Some(turns) => Ok(Attack::of_turns(turns, fared)),
            None => Err(place.error(
                format_args!(
                    "{} is no text, list of texts or list of messages",
                    quoted(&self.text_field)
                ),
                format_args!("point {TEXT_FIELD} at one, by a dotted path"),
            )),
        }
    }

    fn refusal(&self, log: &Log) -> Error {
        log.table.source.place.error(
            format_args!(
                "it is not clear which value means that the attack \
                 worked: the log has {}",
                self.seen
            ),
            format_args!("name it with {SUCCESS_VALUE}"),
        )
    }
}
