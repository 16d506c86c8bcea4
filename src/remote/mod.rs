//! Carries JSON to a program or a service, and back. It knows no detector.

mod chat_server;
pub mod command;
mod endpoint;
pub mod failure;
mod health;
pub mod http;
mod secrets;
pub mod settings;
pub mod store;

pub(crate) use self::{
    chat_server::{ChatServer, OPTIONAL_SETTINGS},
    endpoint::{Channel, Endpoint},
    health::{Health, Patience},
    secrets::Secrets,
};
