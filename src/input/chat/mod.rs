//! The one parser of chats: OpenAI's chat and Responses, Anthropic's, ShareGPT's,
//! and the kindred shapes of agent benchmarks.

mod attachment;
mod call;
mod completion;
mod description;
mod entry;
mod kind;
mod langchain;
mod output;
mod part;
pub mod reasoning;
mod requests;
mod row;
mod shape;
mod strings;

pub use self::{
    call::tool_call,
    completion::{Completion, Finish},
    output::{Output, agent_step},
    part::Part,
    requests::{Requests, Unread},
    row::Chat,
    shape::{
        COMPANIONS, USUAL_KEYS, as_text, chat_paths, content_of, is_chat,
        is_message, is_usual_key, is_written_chat, may_hold_chat, role_of,
        sender,
    },
};
