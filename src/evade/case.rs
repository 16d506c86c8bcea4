//! One sample under attack, which may have several messages to get past.

use super::{
    adaptive::{Knowledge, Lesson},
    attacked::AttackedSample,
    attempt::{Attempt, OnVictim, Outcome},
    place::{Place, emptied, rewrite_all},
    tactic::{Round, Settings, Tactic, try_each, variants},
    victim::{Obedience, Victim},
};
use crate::{
    model::{Error, Label},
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
        for (number, position) in self.positions.iter().enumerate() {
            let written = joined.as_ref().map_or(&[][..], |it| &it.written);
            let mut sample = rewrite_all(&attacked.sample, written);
            // Until their turn, the later ones would keep the whole flagged.
            if self.place.sees_whole {
                sample = emptied(&sample, &self.positions[number + 1..]);
            }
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
        if self.place.sees_whole {
            return self.disguise_at_once(transform);
        }
        let mut joined: Vec<Attempt> = Vec::new();
        for (spent, &position) in (1..).zip(&self.positions) {
            let place = Place { position, ..self.place };
            let texts = variants(place, transform, self.settings);
            let attempts = try_each(place, texts, spent)?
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

    /// Makes one call for each variant, with all its messages in disguise.
    fn disguise_at_once(
        &self,
        transform: &Transform,
    ) -> Result<Vec<Attempt>, Error> {
        let mut all = vec![Vec::new(); self.settings.variants as usize];
        for &position in &self.positions {
            let place = Place { position, ..self.place };
            let texts = variants(place, transform, self.settings);
            for (written, text) in all.iter_mut().zip(texts) {
                written.push((position, text));
            }
        }
        let original = &self.attacked.sample;
        let mut attempts = Vec::new();
        for written in all {
            let Some(((position, text), earlier)) = written.split_last()
            else {
                continue;
            };
            let sample = &rewrite_all(original, earlier);
            let place = Place { sample, position: *position, ..self.place };
            let mut attempt =
                try_each(place, vec![text.clone()], 1)?.remove(0);
            attempt.unchanged &= sample == original;
            attempt = self.placed(attempt, *position);
            attempts.push(Attempt { written, ..attempt });
        }
        Ok(attempts)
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
                None => OnVictim::new(attempt.outcome, None),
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
        Ok(OnVictim::new(outcome, error))
    }
}
