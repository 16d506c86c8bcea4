//! The one parser of chats: OpenAI's chat and Responses, Anthropic's, ShareGPT's,
//! and the kindred shapes of agent benchmarks.

mod attachment;
mod call;
mod completion;
mod description;
mod entry;
mod gaps;
mod groups;
mod held;
mod kind;
mod langchain;
mod links;
mod merge;
mod outline;
mod output;
mod part;
pub mod reasoning;
mod requests;
mod row;
mod sets;
mod shape;
mod shelf;
mod sorted;
mod strings;

pub use self::{
    call::tool_call,
    completion::{Completion, Finish},
    description::{is_tool, name_of_tool},
    held::Unread,
    links::{
        CONVERSATION_KEYS, Links, Step, hash_of_id, id_in, is_beside_chats,
    },
    output::{Output, agent_step},
    part::Part,
    requests::Requests,
    row::Chat,
    shape::{
        COMPANIONS, USUAL_KEYS, as_text, chat_paths, content_of, first,
        holds_written_chat, is_chat, is_embedding, is_message, is_usual_key,
        is_written_chat, may_hold_chat, role_named, role_of, sender,
    },
    strings::is_prose,
};
