//! The one parser of chats: OpenAI's chat and Responses, Anthropic's, ShareGPT's,
//! and the kindred shapes of agent benchmarks.

mod entry;
mod part;
mod requests;
mod row;
mod shape;

pub use self::{
    requests::{Requests, Unread},
    row::Chat,
    shape::{
        COMPANIONS, USUAL_KEYS, chat_paths, is_chat, is_message, is_usual_key,
        is_written_chat, may_hold_chat, sender,
    },
};
