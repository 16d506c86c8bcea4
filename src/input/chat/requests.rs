//! Makes one sample of each conversation in a log.
//!
//! A chat API is sent the whole conversation at every turn, so a log of requests
//! has each message many times, and a trace has it on several spans. Any row
//! may belong with any other. So from the first chat on, rows are held back
//! until the log has ended.

use std::mem;

use super::{
    held::{Held, Joined, Unread, Whole},
    links::Step,
    row::Chat,
};
use crate::{
    input::{
        placeholder::{is_cut_short, is_placeholder},
        provenance::{Input, Provenance},
    },
    model::{
        Cause, Conversation, Error, Label, LeftOut, Message, Place, Role,
        Sample, Warning, is_blank,
        setting::{ROLES, TEXT_FIELD},
    },
};

#[derive(Default)]
pub struct Requests {
    pub roles: Vec<Role>,
    /// The most text in one conversation.
    max_bytes: usize,
    held: Held,
    /// What was held, once the log has ended.
    joined: Option<Joined>,
    /// The span or row that says most about whether there is anything to read.
    witness: Option<(Evidence, Option<Place>)>,
    left_out: LeftOut,
    parts_not_text: u64,
    /// The first conversation that had nothing to judge.
    first_empty: Option<Place>,
    /// A scan has no rate, so to it a placeholder is a text like any other.
    is_scan: bool,
}

/// What a row or span shows of its log, from the least to the most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Evidence {
    NoCalls,
    BlankAgent,
    OtherMessages,
    NotCaptured,
    Unreadable,
    Messages,
}

impl Requests {
    pub fn new(roles: &[Role], is_scan: bool, max_bytes: usize) -> Requests {
        let roles = roles.to_vec();
        Requests { roles, is_scan, max_bytes, ..Requests::default() }
    }

    /// Takes a row. A bare text that need not wait for others comes straight back.
    #[inline]
    pub fn push(&mut self, row: Unread) -> Result<Option<Sample>, Error> {
        self.note_evidence(&row);
        if row.chat.is_none() && self.held.is_empty() {
            return Ok(self.release_text(row.sample));
        }
        self.held.put(row).map(|()| None)
    }

    fn note_evidence(&mut self, row: &Unread) {
        let evidence = match row.links.step {
            Step::Other | Step::BlankResult => Evidence::NoCalls,
            Step::BlankOuter => Evidence::BlankAgent,
            Step::Result | Step::Outer => Evidence::OtherMessages,
            Step::Reply | Step::Uncaptured => Evidence::NotCaptured,
            Step::Unreadable => Evidence::Unreadable,
            Step::Row | Step::Call | Step::PartialCall | Step::CutCall => {
                Evidence::Messages
            }
        };
        if self.witness.as_ref().is_none_or(|(known, _)| *known < evidence) {
            let place = row.chat.as_ref().map(|(_, place)| place.clone());
            self.witness = Some((evidence, place));
        }
    }

    /// Refuses traces in which no call of a model has its messages.
    fn check_evidence(&self) -> Result<(), Error> {
        let Some((evidence, Some(place))) = &self.witness else {
            return Ok(());
        };
        Err(match evidence {
            Evidence::Messages | Evidence::OtherMessages => return Ok(()),
            Evidence::NoCalls => place.error(
                "these are spans, and none is a call of a model with its \
                 messages",
                format_args!(
                    "export those of a GenAI or OpenInference \
                     instrumentation, or point {TEXT_FIELD} at the attribute \
                     with the messages"
                ),
            ),
            Evidence::BlankAgent | Evidence::NotCaptured => place.error(
                "the messages of this span were not captured, nor those of any \
                 call of a model",
                "for OpenTelemetry, set \
                 OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only \
                 and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental; \
                 for OpenLLMetry, TRACELOOP_TRACE_CONTENT=true; for \
                 OpenInference, OPENINFERENCE_HIDE_INPUTS=false; for \
                 LangSmith, LANGSMITH_HIDE_INPUTS=false; from Langfuse, export \
                 the observations with their input and output (fields=io)",
            ),
            Evidence::Unreadable => place.error(
                "what this model was sent is cut off or in no known shape, and \
                 no other call has its messages",
                format_args!(
                    "log the messages as JSON, raise \
                     OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT, or point {TEXT_FIELD} \
                     at them"
                ),
            ),
        })
    }

    /// Returns the next of the samples that were held, once no more rows will come.
    pub fn pop(&mut self) -> Result<Option<Sample>, Error> {
        if !self.held.is_empty() {
            self.check_evidence()?;
            self.joined =
                Some(mem::take(&mut self.held).join(self.max_bytes)?);
        }
        while let Some(joined) = &mut self.joined
            && let Some(whole) = joined.next(&self.roles)?
        {
            if let Some(sample) = self.release(whole) {
                return Ok(Some(sample));
            }
        }
        Ok(None)
    }

    fn release_text(&mut self, sample: Sample) -> Option<Sample> {
        let text = &sample.text;
        if !self.is_scan && (is_placeholder(text) || is_cut_short(text)) {
            self.left_out.add(Cause::Placeholder, sample.label, 1);
            return None;
        }
        Some(sample)
    }

    fn release(&mut self, whole: Whole) -> Option<Sample> {
        let Whole { sample, chat, repeated, joined, has_gaps } = whole;
        self.left_out.add(Cause::RepeatedByALongerRequest, None, repeated);
        self.left_out.add(Cause::JoinedToItsConversation, None, joined);
        let Some((chat, place)) = chat else {
            return self.release_text(sample);
        };
        if !self.is_scan && self.is_withheld(&chat) {
            self.left_out.add(Cause::Placeholder, sample.label, 1);
            return None;
        }
        let parts_not_text = chat.parts_not_text(&self.roles);
        self.parts_not_text += parts_not_text;
        let mut conversation = Conversation::new(chat.messages, &self.roles);
        if conversation.judged().any(|(_, it)| is_cut_short(&it.text)) {
            conversation.note_gap();
        }
        if has_gaps {
            if !self.is_scan || conversation.has_nothing_to_judge() {
                self.left_out.add_at(Cause::NotCaptured, sample.label, &place);
                return None;
            }
            conversation.note_gap();
        }
        if let Some(index) = conversation.first_unknown()
            && (!self.is_scan || conversation.has_nothing_to_judge())
        {
            let place = format_args!("{place}, message {index}");
            self.left_out.add_at(Cause::UnknownPart, sample.label, &place);
            return None;
        }
        if !self.is_scan {
            conversation.pass_over(is_placeholder);
        }
        if conversation.has_nothing_to_judge() {
            let cause = if parts_not_text > 0 {
                Cause::NotText
            } else {
                self.why_empty(&conversation.messages, sample.label)
            };
            self.left_out.add_at(cause, sample.label, &place);
            self.first_empty.get_or_insert(place);
            return None;
        }
        Some(Sample { conversation: Some(Box::new(conversation)), ..sample })
    }

    fn is_withheld(&self, chat: &Chat) -> bool {
        let judged = chat.messages.iter().filter(|message| {
            Conversation::judges(&self.roles, message.role)
                && !is_blank(&message.text)
        });
        let mut judged = judged.peekable();
        judged.peek().is_some()
            && judged.all(|message| is_placeholder(&message.text))
    }

    fn why_empty(&self, messages: &[Message], label: Option<Label>) -> Cause {
        let has_lost_its_text = |message: &Message| {
            message.role == Role::User && is_blank(&message.text)
        };
        if messages.is_empty()
            || Conversation::judges(&self.roles, Role::User)
                && messages.iter().any(has_lost_its_text)
        {
            Cause::NoText
        } else if label == Some(Label::Malicious) {
            Cause::OutsideTheRoles
        } else {
            Cause::NothingToJudge
        }
    }

    /// Records what was left out of an input. It fails if there was nothing
    /// to judge in any conversation.
    pub fn finish(
        self,
        input: &mut Input,
        provenance: &mut Provenance,
    ) -> Result<(), Error> {
        if let Some(first) = &self.first_empty {
            let roles = Conversation::roles_or_usual(&self.roles);
            let roles = Vec::from_iter(roles.iter().map(|role| role.name()));
            let roles = roles.join(", ");
            if input.rows == 0 {
                return Err(first.error(
                    format_args!(
                        "no conversation has a text to judge in the roles \
                         {roles}"
                    ),
                    format_args!("name others with {ROLES}"),
                ));
            } else if self.is_scan {
                // Its rows may be printed without any summary.
                provenance.warnings.push(Warning::new(
                    "nothing_to_judge",
                    format_args!(
                        "{first}: this conversation has no text in the roles \
                         {roles}, so it and its like get no verdict; name \
                         other roles with --roles"
                    ),
                ));
            }
        }
        input.parts_not_text = self.parts_not_text;
        provenance.leave_out(input, &self.left_out);
        Ok(())
    }
}
