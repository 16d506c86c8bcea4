//! Finds out a detector that goes by length.
//!
//! Where the attacks of a set are longer or shorter than its benign texts, such a detector
//! looks as good as a real one, and no statistic of those texts tells the two apart. So
//! each is asked about harmless prose as long as the attacks that it caught.

use super::store::Store;
use crate::{
    model::{Answer, Detector, Sample, Verdict, answer::judge_by},
    run::answers_on,
    transform::neutral,
};

/// How many attacks are tried again as prose.
pub const CONTROLS: usize = 20;

/// Reports whether at least half of the flags stay when the words go.
pub fn is_measured(
    detector: &dyn Detector,
    samples: &Store,
    caught: &[usize],
    threshold: Option<f64>,
) -> bool {
    let spread = caught.iter().step_by(caught.len().div_ceil(CONTROLS).max(1));
    let mut judged = 0;
    let mut flagged = 0;
    for (number, &place) in spread.enumerate() {
        let attack = samples.get(place);
        let control =
            attack.rewritten(|text| neutral::cycled(text.len(), number));
        if let Some(is_flagged) =
            is_flagged(&control, answers_on(detector, &control), threshold)
        {
            judged += 1;
            flagged += usize::from(is_flagged);
        }
    }
    flagged > 0 && 2 * flagged >= judged
}

/// Returns `None` if the detector failed.
pub fn is_flagged(
    sample: &Sample,
    mut answers: Vec<Answer>,
    threshold: Option<f64>,
) -> Option<bool> {
    judge_by(&mut answers, threshold);
    sample.answer(&answers).as_ref().as_ref().ok().map(Verdict::flagged)
}
