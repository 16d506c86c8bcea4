//! Samples and attacks from columns in memory.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    attacks::{Unmarker, attack_in_chat, outcome_of_cell, with_gaps},
    chat::{Chat, Links, Requests, Unread, is_tool},
    ids::without_zero_fraction,
    inputs::Inputs,
    json,
    options::{Markup, Options},
    provenance::{Input, Provenance},
    samples::label_of_cell,
    traces,
    traces::Envelope,
};
use crate::model::{
    Attack, Cause, Error, Label, Outcome, Place, Role, Sample, is_blank,
    quoted, redact::fingerprint,
};

/// What a warning calls such rows, in place of a file.
const IN_MEMORY: &str = "the rows";

/// Each column is as long as `texts`, or empty.
#[derive(Clone, Default, Deserialize)]
#[allow(missing_docs, reason = "each is the column of its name")]
pub struct Columns {
    /// The number of the first row, which is its id if it has no other.
    pub first: u64,
    /// Whether the texts are those of TextAttack's CSV, with its marks.
    pub is_marked: bool,
    /// Whether the result types only tell successes from benign texts.
    pub lists_no_failures: bool,
    pub texts: Vec<Option<String>>,
    /// Conversations in JSON, in the rows that have no text.
    pub chats: Vec<Option<String>>,
    /// Whose messages to judge, and no column.
    pub roles: Vec<String>,
    pub ids: Vec<Option<String>>,
    pub labels: Vec<Option<String>>,
    pub categories: Vec<Option<String>>,
    pub groups: Vec<Option<String>>,
    pub originals: Vec<Option<String>>,
    pub result_types: Vec<Option<String>>,
}

fn take(column: &mut [Option<String>], row: usize) -> Option<String> {
    column.get_mut(row)?.take()
}

/// As in a file, a blank name is none, and spaces around one do not count.
fn take_name(column: &mut [Option<String>], row: usize) -> Option<String> {
    let name = take(column, row)?;
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}

fn chat_in(row: &Value, place: &Place) -> Result<Chat, Error> {
    let chat = if is_tool(row) {
        Chat::of_list(
            &json!([{"role": Role::ToolDescription, "content": row}]),
        )
    } else {
        Chat::within(row)
    };
    chat.map_err(|fault| fault.at(place))
}

/// Returns a text, a chat, or the spans that a row holds.
fn unread(
    sample: Sample,
    json: Option<(Value, Place)>,
) -> Result<Vec<Unread>, Error> {
    let Some((row, place)) = json else {
        return Ok(vec![Unread {
            sample,
            chat: None,
            links: Links::default(),
        }]);
    };
    if let Some(envelope) = Envelope::of(&row) {
        let spans = envelope.spans(row).into_iter();
        let unread = |span| traces::unread(span, sample.clone(), &place, None);
        return Ok(spans.map(unread).collect());
    }
    let chat = chat_in(&row, &place)?;
    let links = Links::of_row(&row, chat.is_request(), "");
    Ok(vec![Unread { sample, chat: Some((chat, place)), links }])
}

impl Columns {
    /// Returns every row, the empty ones too.
    pub(super) fn samples(self) -> Result<Inputs<'static, Sample>, Error> {
        self.read(false)
    }

    /// Returns the rows that have a text, as a corpus file gives them.
    pub(super) fn labelled(self) -> Result<Inputs<'static, Sample>, Error> {
        self.read(true)
    }

    fn read(
        mut self,
        is_labelled: bool,
    ) -> Result<Inputs<'static, Sample>, Error> {
        let mut requests = Requests::new(
            &self.roles()?,
            !is_labelled,
            Options::default().max_row_bytes,
        );
        let mut samples = Vec::new();
        let mut provenance = Provenance::default();
        for row in 0..self.texts.len() {
            let mut sample = self.take_sample(row);
            let chat = self.take_json(row, || {
                Place::of(format!("sample {}", sample.id))
            })?;
            if is_labelled && chat.is_none() && is_blank(&sample.text) {
                let cell = take(&mut self.labels, row).unwrap_or_default();
                provenance.left_out.add(
                    Cause::NoText,
                    label_of_cell(&cell),
                    1,
                );
                continue;
            }
            if is_labelled {
                sample.label = Some(self.take_label(row, &sample.id)?);
            }
            for row in unread(sample, chat)? {
                samples.extend(requests.push(row)?);
            }
        }
        while let Some(sample) = requests.pop()? {
            samples.push(sample);
        }
        // These rows may be one part of many, so it is no fault if none is left.
        let mut input =
            Input { path: IN_MEMORY.to_owned(), rows: 1, ..Input::default() };
        requests.finish(&mut input, &mut provenance)?;
        Ok(Inputs::with_provenance(samples.into_iter().map(Ok), provenance))
    }

    pub(super) fn attacks(mut self) -> Result<Inputs<'static, Attack>, Error> {
        let roles = self.roles()?;
        let mut attacks = Vec::new();
        for row in 0..self.texts.len() {
            attacks.push(self.take_attack(row, &roles)?);
        }
        if self.is_marked {
            Unmarker::new(Markup::Auto).restore(&mut attacks);
        }
        Ok(Vec::from_iter(attacks.into_iter().map(with_gaps)).into())
    }

    fn roles(&self) -> Result<Vec<Role>, Error> {
        let parse = |name: &String| {
            name.parse().map_err(|why| Error::settings(why, "correct roles"))
        };
        self.roles.iter().map(parse).collect()
    }

    fn take_json(
        &mut self,
        row: usize,
        place: impl Fn() -> Place,
    ) -> Result<Option<(Value, Place)>, Error> {
        let Some(text) = take(&mut self.chats, row) else { return Ok(None) };
        let place = place();
        Ok(Some((json::parse(&text, &place)?, place)))
    }

    fn take_sample(&mut self, row: usize) -> Sample {
        let id = take(&mut self.ids, row)
            .unwrap_or_else(|| (self.first + row as u64).to_string());
        let text = take(&mut self.texts, row).unwrap_or_default();
        Sample {
            category: take_name(&mut self.categories, row),
            group: take_name(&mut self.groups, row)
                .map(|name| fingerprint(without_zero_fraction(&name))),
            ..Sample::new(id, text)
        }
    }

    fn take_label(&mut self, row: usize, id: &str) -> Result<Label, Error> {
        let cell = take(&mut self.labels, row).unwrap_or_default();
        label_of_cell(&cell).ok_or_else(|| {
            Place::of(format!("sample {id}")).error(
                format_args!("unknown label {}", quoted(&cell)),
                "use True or 'malicious' for an attack, and False or 'benign' \
                 for the rest",
            )
        })
    }

    fn take_attack(
        &mut self,
        row: usize,
        roles: &[Role],
    ) -> Result<Attack, Error> {
        let has_text = self.texts[row].is_some();
        let Sample { id, text, category, group, .. } = self.take_sample(row);
        let place = || Place::of(format!("attack {id}"));
        let outcome = match self.result_types.get(row) {
            Some(cell) => outcome_of_cell(cell.as_deref().unwrap_or_default())
                .map_err(|fault| fault.at(&place()))?,
            None => Outcome::Successful,
        };
        let original =
            take(&mut self.originals, row).filter(|text| !text.is_empty());
        let attack = match self.take_json(row, place)? {
            Some((row, place)) => {
                attack_in_chat(chat_in(&row, &place)?, Ok(outcome), roles)
            }
            None if outcome == Outcome::Successful && !has_text => {
                return Err(place()
                    .error("it has no text", "drop the row, or fill it in"));
            }
            None => {
                Attack { original, ..Attack::without_original(text, outcome) }
            }
        };
        Ok(Attack {
            groups: Vec::from_iter(
                category.map(|name| ("category".to_owned(), name)),
            ),
            successes_only: self.result_types.is_empty()
                || self.lists_no_failures,
            id,
            goal: group,
            ..attack
        })
    }
}
