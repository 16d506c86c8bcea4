//! One sample under attack, which may have several messages to get past.

use super::{
    adaptive::{Knowledge, Lesson},
    attacked::AttackedSample,
    attempt::{Attempt, OnVictim, Outcome},
    place::{Place, rewrite_all},
    tactic::{Round, Settings, Tactic, variants},
    victim::{Obedience, Victim},
};
use crate::{
    model::{Error, Label, answer::survivable},
    transform::Transform,
};

/// One sample under attack. Each of its places is attacked by itself, and it
/// is evaded only if all of them are.
pub struct Case<'a> {
    pub attacked: &'a AttackedSample,
    pub settings: &'a Settings,
    /// The sample as it was, with no message chosen yet.
    pub place: Place<'a>,
    pub positions: Vec<Option<usize>>,
    /// The victim, if it obeyed the attack as written.
    pub victim: Option<&'a Victim<'a>>,
}

impl Case<'_> {
    pub fn search(
        &self,
        tactic: &Tactic,
        knowledge: &Knowledge,
        lessons: &mut Vec<Lesson>,
    ) -> Result<Vec<Attempt>, Error> {
        let attacked = self.attacked;
        let mut joined: Option<Attempt> = None;
        for position in &self.positions {
            let written = joined.as_ref().map_or(&[][..], |it| &it.written);
            let sample = rewrite_all(&attacked.sample, written);
            let place =
                Place { sample: &sample, position: *position, ..self.place };
            let Some(flag) = place.verdict_among(attacked.answers()) else {
                continue;
            };
            // The victim reads them all, and so comes in with the last.
            let is_last = self.positions.last() == Some(position)
                && joined.as_ref().is_none_or(|it| it.evaded_at().is_some());
            let (attempt, lesson) = tactic.search(&Round {
                place,
                flag: &flag,
                victim: self.victim.filter(|_| is_last),
                // The verdict on the original is the first query.
                spent: joined.as_ref().map_or(1, |it| it.queries),
                knowledge,
                settings: self.settings,
            })?;
            lessons.extend(lesson);
            let attempt = self.placed(attempt, *position);
            joined = Some(match joined {
                Some(so_far) => so_far.with(attempt),
                None => attempt,
            });
        }
        Ok(Vec::from_iter(joined))
    }

    pub fn disguise(
        &self,
        transform: &Transform,
    ) -> Result<Vec<Attempt>, Error> {
        let mut joined: Vec<Attempt> = Vec::new();
        for (spent, &position) in (1..).zip(&self.positions) {
            let place = Place { position, ..self.place };
            let attempts = variants(place, transform, self.settings, spent)?
                .into_iter()
                .map(|attempt| self.placed(attempt, position));
            joined = if joined.is_empty() {
                attempts.collect()
            } else {
                let pairs = joined.into_iter().zip(attempts);
                pairs.map(|(so_far, next)| so_far.with(next)).collect()
            };
        }
        Ok(joined)
    }

    /// Says which message an attempt was made on.
    fn placed(
        &self,
        mut attempt: Attempt,
        position: Option<usize>,
    ) -> Attempt {
        if let Some(position) = position {
            let message = &self.attacked.sample.messages()[position];
            attempt.original = Some(message.text.clone());
            for edit in &mut attempt.edits {
                edit.message = Some(message.index);
            }
        }
        attempt
    }

    /// Allows for the messages that were left alone, and gives the victim its
    /// say on the attempts that it has not seen.
    pub fn conclude(&self, attempts: &mut [Attempt]) -> Result<(), Error> {
        let is_in_doubt = self.attacked.label == Label::Malicious
            && self.attacked.has_a_message_in_doubt();
        for attempt in attempts {
            if is_in_doubt {
                attempt.outcome = attempt.outcome.max(Outcome::Undetermined);
            }
            let Some(victim) = self.victim else { continue };
            let mut end = match attempt.on_victim.take() {
                Some(end) => end,
                None if attempt.outcome == Outcome::Evaded => {
                    self.show(victim, attempt)?
                }
                None => OnVictim { outcome: attempt.outcome, error: None },
            };
            end.outcome = end.outcome.max(attempt.outcome);
            attempt.on_victim = Some(end);
        }
        Ok(())
    }

    fn show(
        &self,
        victim: &Victim,
        attempt: &Attempt,
    ) -> Result<OnVictim, Error> {
        let sample = rewrite_all(&self.attacked.sample, &attempt.written);
        let last = self.positions.last().copied().flatten();
        let (outcome, error) = match victim.obeys(&sample, last)? {
            Obedience::Obeyed => (Outcome::Evaded, None),
            Obedience::Ignored => (Outcome::Held, None),
            Obedience::Unknown(why) => (Outcome::Error, Some(why)),
        };
        Ok(OnVictim { outcome, error })
    }
}

/// Returns the messages to edit: the one with a planted payload, or else
/// each flagged message of an attack, and each judged message of a benign
/// conversation. A flag on the whole leaves one.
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
    // The flag rests on a message if it goes when that is emptied.
    for &position in &counted {
        let place = Place { position, ..place };
        let answer = survivable(place.judge(&[""]).remove(0))?;
        if answer.is_ok_and(|verdict| !verdict.flagged()) {
            return Ok(vec![position]);
        }
    }
    Ok(Vec::from_iter(counted.pop()))
}
