//! Items that are a sample with the detectors' answers.

use serde::{Deserialize, Serialize};

use super::{
    options::Options,
    recorder::{Recorder, record},
    steps::{Study, damaged},
};
use crate::{
    input::Inputs,
    model::{Answer, Detector, Error, Sample, answer},
    run::Texts,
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
            self.answers.len() == detectors * self.sample.answer_count();
        if is_whole { Ok(()) } else { Err(damaged()) }
    }
}

impl Judged<Sample> {
    pub(crate) fn redact(&mut self) {
        self.sample.redact();
        self.answers.iter_mut().for_each(answer::withhold_error);
    }
}

/// Puts this run's part of some samples through detectors.
pub fn judge<T: Texts, S: Study<Item = Judged<T>>>(
    study: S,
    detectors: &[&dyn Detector],
    samples: Inputs<T>,
    options: &Options,
) -> Result<Recorder<S>, Error> {
    record(
        study,
        detectors,
        samples,
        options,
        |detectors, samples, recorder| {
            options.runner.run(detectors, samples, |sample, answers| {
                recorder.add(Judged { sample, answers })
            })
        },
    )
}
