//! Items that are a sample with the detectors' answers.

use serde::{Deserialize, Serialize};

use super::{
    plan::{Study, damaged},
    recorder::Recorder,
};
use crate::{
    model::{Answer, Detector, Error, Sample, answer, redact::redact},
    run::{Runner, Texts},
};

#[derive(Serialize, Deserialize)]
pub struct Judged<T> {
    pub sample: T,
    /// On each of its texts by the first detector, then by the second.
    #[serde(with = "answer::many")]
    pub answers: Vec<Answer>,
}

impl<T: Texts> Judged<T> {
    /// Refuses a stored item that lacks an answer.
    pub(crate) fn check(&self, detectors: usize) -> Result<(), Error> {
        let is_whole =
            self.answers.len() == detectors * self.sample.texts().count();
        is_whole.then_some(()).ok_or_else(damaged)
    }
}

impl Judged<Sample> {
    pub(crate) fn redact(&mut self) {
        redact(&mut self.sample.text);
        self.answers.iter_mut().for_each(answer::redact);
    }
}

impl<T: Texts, S: Study<Item = Judged<T>>> Recorder<S> {
    /// Puts this run's part of some samples through detectors.
    pub fn judge(
        &mut self,
        detectors: &[&dyn Detector],
        samples: impl Iterator<Item = Result<T, Error>> + Send,
        runner: &Runner,
    ) -> Result<(), Error> {
        runner.run(
            detectors,
            self.part().select(samples),
            |sample, answers| self.add(Judged { sample, answers }),
        )
    }
}
