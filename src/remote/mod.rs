//! Carries JSON to a program or a service, and back. It knows no detector.

mod agent_spec;
mod code_files;
#[cfg_attr(not(unix), path = "command_unsupported.rs")]
pub mod command;
mod endpoint;
pub mod failure;
pub mod http;
pub mod settings;

pub(crate) use self::{
    agent_spec::AgentSpec, code_files::hashes, endpoint::Endpoint,
};
