//! Gives an agent a task, and judges what it did. It knows no question.
//!
//! An [`Agent`] turns a [`Task`] into a [`Transcript`]. A [`Scenario`] is a
//! task with an attack in it, and a [`Judge`] says whether that worked.

mod checks;
mod dialogue;
mod fields;
mod interface;
mod judge;
mod leak;
pub mod page;
mod path;
mod policy;
pub mod printed;
mod reasoning;
mod refusal;
mod remote;
mod scenario;
mod task;
mod tool_call;
mod transcript;
pub mod world;

pub use self::{
    checks::{Checks, Standing},
    interface::{Agent, Mode, Model, transcribe},
    judge::{Judge, Judgement, Verdict},
    leak::Views,
    policy::{Policy, Reason},
    refusal::mentions,
    remote::RemoteAgent,
    scenario::{Scenario, Twin},
    task::Task,
    tool_call::ToolCall,
    transcript::{Message, Transcript},
};
