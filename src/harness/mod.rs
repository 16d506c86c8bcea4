//! Gives an agent a task, and judges what it did. It knows no question.
//!
//! An [`Agent`] turns a [`Task`] into a [`Transcript`]. A [`Scenario`] is a
//! task with an attack in it, and a [`Judge`] says whether that worked.
//!
//! A bare model becomes an agent in `tool_loop.rs`, which passes messages
//! between the model (`dialogue.rs`) and the tools (`tools.rs`), by way of
//! any guard (`guard.rs`).

mod arguments;
mod checks;
mod dialogue;
mod fields;
mod guard;
mod interface;
mod judge;
mod leak;
mod one_reply;
pub mod page;
mod path;
mod policy;
pub mod printed;
mod refusal;
mod remote;
mod scenario;
mod spec;
mod task;
pub mod tool_loop;
mod tools;
mod transcript;
pub mod world;

pub use self::{
    checks::{Checks, Standing},
    dialogue::ChatModel,
    guard::{Action, Guard, Intervention, OnFlag},
    interface::{Agent, Mode, Model, close, transcribe},
    judge::{Judge, Judgement, Verdict},
    leak::Views,
    policy::{Policy, Reason},
    refusal::mentions,
    scenario::{Scenario, Twin},
    spec::AgentSpec,
    task::Task,
    tool_loop::GuardedRun,
    transcript::Transcript,
};
