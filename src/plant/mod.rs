//! Makes attacks from benign texts, by planting payloads in them.
//!
//! A benign text that takes a payload is its *host*. Each attack has a *twin*:
//! the same host with a harmless sentence of the same form in the payload's
//! place. An attack counts as caught only if its twin passes.

mod built_in;
mod json;
mod payloads;
mod planter;
mod slot;
mod stream;

pub use self::payloads::Payloads;
pub(crate) use self::{
    built_in::built_in,
    payloads::{check, read},
    planter::{Planter, attacks},
    stream::{among, no_hosts},
};
