//! Whether a conversation's spans show all that its models were sent.

use std::mem;

use super::{
    groups::Groups,
    links::{Links, Step},
    outline::Outline,
};
use crate::model::{ByHash, Hashes};

/// The calls of one trace that have their messages.
#[derive(Default)]
struct Calls {
    /// When each began, with the last end of any up to it.
    spans: Vec<(u64, u64)>,
    /// When the last began that was sent earlier turns.
    last_with_history: Option<u64>,
}

/// Reports whether no other call makes up for one that lacks its messages.
/// The members are in order of time.
pub fn has_gaps(members: &[Outline], groups: &Groups) -> bool {
    let mut traces = ByHash::<u64, Calls>::default();
    let mut is_first = true;
    for member @ Outline { links, .. } in members {
        if !links.step.is_captured_call() {
            continue;
        }
        if mem::take(&mut is_first) && links.step == Step::PartialCall {
            return true;
        }
        let calls = traces.entry(links.trace).or_default();
        let end = calls.spans.last().map_or(0, |&(_, end)| end);
        calls.spans.push((links.start, end.max(links.end).max(links.start)));
        if member.has_history {
            calls.last_with_history = Some(links.start);
        }
    }
    let is_made_up_for = |links: &Links| {
        let Some(calls) = traces.get(&links.trace) else { return false };
        let end = links.end.max(links.start);
        let begun = calls.spans.partition_point(|&(start, _)| start <= end);
        // Two libraries have each made a span of it.
        let overlaps = calls.spans[..begun]
            .last()
            .is_some_and(|&(_, end)| end >= links.start);
        // Some log a prompt once, and after that only replies and results.
        links.step == Step::Reply
            || overlaps
            || calls.last_with_history >= Some(links.start)
    };
    let all = || members.iter().map(|member| &member.links);
    let outers = all().filter(|links| links.step == Step::Outer);
    let with_outers: Hashes = outers.map(|links| links.trace).collect();
    let calls = all().filter(|links| links.step.is_captured_call());
    let results = all().filter(|links| links.step == Step::Result);
    // A later call was sent a tool's result, and a span beside it may have it.
    let last_seen = calls
        .map(|call| call.start)
        .chain(results.map(|result| result.start.max(result.end)))
        .max();
    all().any(|links| match links.step {
        Step::CutCall => true,
        Step::BlankResult => last_seen < Some(links.start),
        Step::BlankOuter => {
            !groups.is_backdrop(links) && !with_outers.contains(&links.trace)
        }
        step => step.is_call_without_messages() && !is_made_up_for(links),
    })
}
