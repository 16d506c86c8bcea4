//! Chooses the messages of a conversation that an attacker has to change.

use super::{
    attacked::AttackedSample,
    place::{Place, emptied},
};
use crate::model::{Error, Label, answer::survivable};

/// If a flag rests on more messages than this, all the earlier ones are taken
/// to bear on it too.
const MOST_SINGLED_OUT: usize = 8;

/// Returns the messages to edit: the one with a planted payload, or else
/// each flagged message of an attack, and each judged message of a benign
/// conversation.
pub fn positions(
    attacked: &AttackedSample,
    place: Place,
) -> Result<Vec<Option<usize>>, Error> {
    let AttackedSample { sample, on_messages, .. } = attacked;
    let Some(chat) = &sample.conversation else { return Ok(vec![None]) };
    if let Some(planted) = &sample.planted {
        return Ok(vec![planted.site.message]);
    }
    let mut counted = Vec::from_iter(chat.counted().map(|it| Some(it.0)));
    if attacked.label == Label::Benign {
        return Ok(counted);
    }
    if !place.sees_whole {
        let flagged = chat.flagged(on_messages);
        counted.retain(|at| at.is_some_and(|at| flagged.contains(&at)));
        return Ok(counted);
    }
    resting_on(counted, place)
}

/// Returns the messages that have to be emptied for a flag on the whole to go,
/// or the last message if it never does. Each is found by halving.
fn resting_on(
    candidates: Vec<Option<usize>>,
    place: Place,
) -> Result<Vec<Option<usize>>, Error> {
    let passes_without = |some: &[Option<usize>], more: &[Option<usize>]| {
        let sample = emptied(place.sample, &[some, more].concat());
        let answer = survivable(place.whole(&sample))?;
        Ok::<_, Error>(answer.is_ok_and(|verdict| !verdict.flagged()))
    };
    if candidates.len() < 2 || !passes_without(&candidates, &[])? {
        return Ok(Vec::from_iter(candidates.last().copied()));
    }
    let mut found = Vec::new();
    let mut rest = &candidates[..];
    while found.len() < MOST_SINGLED_OUT && !rest.is_empty() {
        // It passes without the first `enough`, but not without `too_few`.
        let (mut too_few, mut enough) = (0, rest.len());
        while enough - too_few > 1 {
            let middle = usize::midpoint(too_few, enough);
            if passes_without(&rest[..middle], &found)? {
                enough = middle;
            } else {
                too_few = middle;
            }
        }
        found.insert(0, rest[too_few]);
        rest = &rest[..too_few];
        if passes_without(&[], &found)? {
            return Ok(found);
        }
    }
    Ok([rest, &found].concat())
}
