//! A result is computed once, as a [`Report`], and rendered in any format.

pub mod attack_log;
mod changes;
mod contents;
mod csv;
pub mod file;
mod format;
mod gate;
mod hidden;
mod html;
pub mod json;
mod junit;
mod ledger;
mod located;
mod markdown;
mod outcomes;
pub mod page;
mod provenance;
mod record;
mod sarif;
mod setup;
mod spool;
pub mod text;

pub(crate) use self::{
    changes::{Change, Changes, Counts, Group},
    contents::{Shard, TestCase, TestFault, Timings},
    hidden::visible,
    ledger::{Ledger, MAX_EXAMPLES},
    located::Row,
    outcomes::{Outcomes, shorten},
    record::{Record, Turn},
    setup::Setup,
    spool::Spool,
};
pub use self::{contents::Report, format::Format, gate::Gate};
