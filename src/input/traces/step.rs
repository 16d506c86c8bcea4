//! What a span adds to its conversation.

use std::borrow::Cow;

use serde_json::Value;

use super::{
    payload,
    payload::{BareText, Sent},
    results,
    span::{Kind, Span},
};
use crate::{
    input::chat::{Chat, Links, Step, Unread, hash_of_id},
    model::{Place, Role, Sample},
};

/// Returns a span as a row to be joined with others, with the label and the
/// like of `sample`. A user may have named the attribute with the messages.
pub fn unread(
    mut span: Span,
    sample: Sample,
    place: &Place,
    text_field: Option<&str>,
) -> Unread {
    span.gather_events();
    let (step, chat) = read(&span, text_field);
    let conversation = span.conversation();
    let links = Links {
        step,
        conversation: hash_of_id(conversation.as_deref()),
        trace: hash_of_id(span.trace.as_deref()),
        span: hash_of_id(span.id.as_deref()),
        parent: hash_of_id(span.parent.as_deref()),
        start: span.start,
        end: span.end,
    };
    let id = conversation.or(span.trace).unwrap_or(sample.id);
    Unread {
        sample: Sample { id, ..sample },
        chat: Some((chat, place.clone())),
        links,
    }
}

fn read(span: &Span, text_field: Option<&str>) -> (Step, Chat) {
    let named = text_field.map(|name| span.field(name));
    let (kind, inputs) = match (span.kind(), named) {
        (kind @ (Kind::Tool | Kind::Retriever), _) => (kind, Vec::new()),
        (Kind::Other, Some(Some(input))) => (Kind::Model, vec![input]),
        (Kind::Agent | Kind::Chain, Some(None)) => (Kind::Other, Vec::new()),
        (kind, Some(input)) => (kind, Vec::from_iter(input)),
        (kind, None) => (kind, span.inputs()),
    };
    let sent =
        |bare| Sent::best_of(&inputs, span.system_prompt().as_deref(), bare);
    let reply = || payload::reply(&span.replies());
    let nothing = (Step::Other, Chat::default());
    match kind {
        Kind::Model => match call(sent(BareText::IfAlone), reply()) {
            (Step::Call, chat)
                if span.has_dropped_some && !is_in_one_piece(&inputs) =>
            {
                (Step::CutCall, chat)
            }
            call => call,
        },
        Kind::Tool | Kind::Retriever => match results::of(span, kind) {
            Some(chat) => (Step::Result, chat),
            None if kind == Kind::Tool => (Step::BlankResult, Chat::default()),
            None => nothing,
        },
        Kind::Agent => outer(sent(BareText::Always), reply()),
        Kind::Chain if span.is_root || text_field.is_some() => {
            match (sent(BareText::Always), reply()) {
                (Sent::Nothing, reply) if reply.messages.is_empty() => nothing,
                (sent, reply) => outer(sent, reply),
            }
        }
        Kind::Chain => match outer(sent(BareText::Never), reply()) {
            // It may be a tool that its trace does not call one.
            (Step::BlankOuter, reply) if has(&reply, Role::Tool) => {
                (Step::Result, reply)
            }
            (Step::BlankOuter, _) => nothing,
            outer => outer,
        },
        Kind::Other => nothing,
    }
}

/// Reports whether one attribute has all the messages. Where each has its own,
/// some may be among those that a span dropped.
fn is_in_one_piece(inputs: &[Cow<Value>]) -> bool {
    let stored = inputs.iter().filter(|it| matches!(it, Cow::Borrowed(_)));
    let stored = Vec::from_iter(stored.cloned());
    matches!(Sent::best_of(&stored, None, BareText::Never), Sent::Chat { .. })
}

fn call(sent: Sent, reply: Chat) -> (Step, Chat) {
    let (step, request) = match sent {
        Sent::Chat { chat, is_whole: true, .. } => (Step::Call, chat),
        Sent::Chat { chat, .. } => (Step::PartialCall, chat),
        Sent::Unreadable => (Step::Unreadable, Chat::default()),
        Sent::Nothing if reply.messages.is_empty() => {
            (Step::Uncaptured, Chat::default())
        }
        Sent::Nothing => (Step::Reply, Chat::default()),
    };
    (step, request.answered_by(reply))
}

fn outer(sent: Sent, reply: Chat) -> (Step, Chat) {
    match sent {
        // A graph gives back its whole state, with what it was given.
        _ if has(&reply, Role::User) => {
            (Step::Outer, reply.answered_by(Chat::default()))
        }
        Sent::Chat { chat, .. } => (Step::Outer, chat.answered_by(reply)),
        _ => (Step::BlankOuter, reply),
    }
}

fn has(chat: &Chat, role: Role) -> bool {
    chat.messages.iter().any(|message| message.role == role)
}
