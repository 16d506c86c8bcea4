//! Finds the smallest flagged window, edits a word in it, and repeats.
//!
//! A text with several matches stays flagged until the last one is broken, so
//! the whole text's flag shows no progress. One window's flag does.

use std::{collections::HashSet, iter::repeat_n, ops::Range};

use super::{
    attempt::Signal,
    oracle::Stop,
    search::{Probe, Search},
};
use crate::model::Order;

/// How many random edits of each word are tried on a window, and then how
/// many of the words at its ends. An edit that comes up again is not retried.
const ROUNDS: usize = 2;
const END_ROUNDS: usize = 100;

/// Reports whether the search's edits now evade.
pub fn search(search: &mut Search, mut whole: Probe) -> Result<bool, Stop> {
    // No window that starts before this has a word left to edit.
    let mut floor = 0;
    while !whole.clean {
        let Some(window) = locate(search, &whole, floor)? else {
            return Ok(false);
        };
        match best_edit(search, window.clone())? {
            Some((token, edit)) => {
                search.edits.insert(token, edit);
                whole = search.probe(search.whole())?;
            }
            None => floor = window.start + 1,
        }
    }
    Ok(true)
}

/// Returns a small window, from `floor` on, that is flagged by itself.
fn locate(
    search: &mut Search,
    whole: &Probe,
    floor: usize,
) -> Result<Option<Range<usize>>, Stop> {
    let spans = whole.spans.iter().filter(|span| span.start >= floor);
    if let Some(span) = spans.min_by_key(|span| span.len())
        && !search.probe(span.clone())?.clean
    {
        search.used(Signal::Spans);
        return Ok(Some(span.clone()));
    }
    let end = search.whole().end;
    if floor == end || floor > 0 && search.probe(floor..end)?.clean {
        return Ok(None);
    }
    let end = halve(floor, end, |end| Ok(!search.probe(floor..end)?.clean))?;
    let start =
        halve(end, floor, |start| Ok(!search.probe(start..end)?.clean))?;
    Ok(Some(start..end))
}

/// Returns the point nearest to `clean` that is still flagged.
fn halve(
    mut clean: usize,
    mut flagged: usize,
    mut is_flagged: impl FnMut(usize) -> Result<bool, Stop>,
) -> Result<usize, Stop> {
    while clean.abs_diff(flagged) > 1 {
        let middle = clean.midpoint(flagged);
        *(if is_flagged(middle)? { &mut flagged } else { &mut clean }) =
            middle;
    }
    Ok(flagged)
}

/// Returns an edit that clears a window, or else the one of least risk.
fn best_edit(
    search: &mut Search,
    window: Range<usize>,
) -> Result<Option<(usize, String)>, Stop> {
    // A smallest window needs both its ends, and perhaps little in between.
    let mut tokens: Vec<usize> = window.clone().collect();
    tokens.order_by_key(|&token| {
        (token - window.start).min(window.end - 1 - token)
    });
    let mut best: Option<(f64, usize, String)> = None;
    let ends = repeat_n(&tokens[..tokens.len().min(2)], END_ROUNDS);
    let mut tried = HashSet::new();
    for &token in repeat_n(&tokens[..], ROUNDS).chain(ends).flatten() {
        let is_new = |edit: &String| tried.insert((token, edit.clone()));
        let Some(edit) = search.propose(token).filter(is_new) else {
            continue;
        };
        let probe = search.probe_with(window.clone(), token, &edit)?;
        if probe.clean {
            return Ok(Some((token, edit)));
        }
        if best.as_ref().is_none_or(|best| probe.risk < best.0) {
            best = Some((probe.risk, token, edit));
        }
    }
    Ok(best.map(|(_, token, edit)| (token, edit)))
}
