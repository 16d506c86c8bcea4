//! An attack that is judged with its twin, and what the two answers come to.
//!
//! The twin's texts are judged after the attack's, and the answers on both
//! stay in one list. So a shard keeps them, and any threshold or choice of
//! rules can be applied to both.

use std::borrow::Cow;

use super::{answer::Answer, sample::Sample, verdict::Verdict};

impl Sample {
    /// If it was planted, has its twin judged with it from now on.
    pub(crate) fn add_twin(&mut self) {
        self.judged_twin = self.twin().map(Box::new);
    }

    /// Returns the answer on it, from one detector's answers on its texts. A
    /// flag counts only if its twin passes.
    pub(crate) fn answer<'a>(&self, answers: &'a [Answer]) -> Cow<'a, Answer> {
        let own = self.own_answer(answers);
        let (Ok(verdict), Some(twin)) = (&*own, self.twin_answer(answers))
        else {
            return own;
        };
        match &*twin {
            _ if !verdict.flagged() => own,
            Err(_) => twin,
            Ok(twin) if twin.flagged() => {
                Cow::Owned(Ok(verdict.clone().unflagged()))
            }
            Ok(twin) if twin.undetermined() => {
                let unknown = twin.not_evaluated();
                let verdict = verdict.clone().unflagged();
                Cow::Owned(Ok(verdict.with_not_evaluated(unknown)))
            }
            Ok(_) => own,
        }
    }

    /// As [`Sample::answer`], whatever became of its twin.
    pub(crate) fn own_answer<'a>(
        &self,
        answers: &'a [Answer],
    ) -> Cow<'a, Answer> {
        match &self.conversation {
            Some(conversation) => Cow::Owned(conversation.answer(answers)),
            None => Cow::Borrowed(&answers[0]),
        }
    }

    /// Returns the answer on its twin, if that was judged.
    pub(crate) fn twin_answer<'a>(
        &self,
        answers: &'a [Answer],
    ) -> Option<Cow<'a, Answer>> {
        let twin = self.judged_twin.as_ref()?;
        let own = self.conversation.as_ref().map_or(1, |it| it.judged_count());
        Some(twin.own_answer(&answers[own..]))
    }

    /// Reports whether it has no twin, or one that was judged and let through.
    pub(crate) fn twin_passes(&self, answers: &[Answer]) -> bool {
        let passes = |twin: &Verdict| !twin.flagged() && !twin.undetermined();
        self.twin_answer(answers)
            .is_none_or(|twin| (*twin).as_ref().is_ok_and(passes))
    }

    /// Reports whether it was flagged, and that does not count for its twin.
    pub(crate) fn is_flagged_with_twin(&self, answers: &[Answer]) -> bool {
        !self.twin_passes(answers)
            && (*self.own_answer(answers)).as_ref().is_ok_and(Verdict::flagged)
    }

    /// Returns the score that a threshold has to be above to pass its twin.
    pub(crate) fn twin_score(&self, answers: &[Answer]) -> f64 {
        match self.twin_answer(answers).as_deref() {
            None => f64::NEG_INFINITY,
            Some(Ok(twin)) if !twin.undetermined() => {
                twin.score().unwrap_or(f64::INFINITY)
            }
            Some(_) => f64::INFINITY,
        }
    }
}
