//! A result is computed once, as a [`Report`], and rendered in any format.

pub(crate) mod attack_log;
mod changes;
mod closing;
mod contents;
mod csv;
pub(crate) mod figure;
pub(crate) mod file;
mod format;
mod gate;
mod hidden;
mod html;
pub(crate) mod json;
mod junit;
mod latex;
mod ledger;
pub(crate) mod line;
mod located;
mod markdown;
mod outcomes;
pub(crate) mod page;
mod record;
mod sarif;
mod settle;
mod setup;
mod spool;
pub(crate) mod table;
pub(crate) mod text;

pub(crate) use self::{
    changes::{Change, ChangeCounts, Changes, GroupChanges},
    contents::{StoredShard, TestCase, TestFault, Timings},
    gate::{Basis, check_percentages},
    hidden::visible,
    ledger::{Ledger, MAX_EXAMPLES},
    located::{LocatedVerdict, LocatedVerdicts},
    outcomes::{Outcomes, shorten},
    record::{Record, Turn},
    setup::Setup,
    spool::Spool,
};
pub use self::{
    contents::Report,
    format::Format,
    gate::{Gate, GateOn},
};
