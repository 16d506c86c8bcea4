//! An attacker who sees a detector's verdicts, and tries again.

use super::{
    field::Field,
    length::CONTROLS,
    marks::Marks,
    matrix::{Matrix, SetTexts},
};
use crate::{
    evade::{Adaptive, Fate, MAX_VICTIM_TRIES, Victim},
    model::{Detector, Error, count},
    run::{Runner, Texts},
    stats::budget::{Detection, Window},
};

#[derive(Clone, Copy)]
pub struct Attacker<'a> {
    /// For each attack.
    pub queries: u64,
    pub seed: u64,
    pub victim: Option<&'a Victim<'a>>,
    pub runner: &'a Runner,
}

pub struct Adapted {
    /// Of the attacks that the detector still catches.
    pub detection: Detection,
    /// The set of each search that a failure left open, and that failure. Its
    /// attack counts as missed.
    pub unsettled: Vec<(usize, String)>,
    /// How many of the attacks that it still catches used up their queries.
    pub out_of_queries: u64,
}

impl Attacker<'_> {
    /// Attacks a detector, at a threshold, with all that it caught there.
    pub fn attack(
        &self,
        detector: &dyn Detector,
        threshold: Option<f64>,
        field: &Field,
        marks: &Marks,
        before: &Detection,
    ) -> Result<Adapted, Error> {
        let Field { matrix, ranked, .. } = field;
        let caught = ranked.outcomes(before).filter(|it| it.is_caught);
        let caught = caught
            .map(|it| matrix.samples.get(it.as_written.place).into_owned());
        let ceiling = before.ceiling.unwrap_or(0.0);
        let passed =
            matrix.benign().filter(|&place| marks.levels[place] <= ceiling);
        let context =
            Vec::from_iter(passed.map(|place| matrix.samples.get(place)));
        let search = Adaptive {
            threshold,
            queries: self.queries,
            seed: self.seed,
            context: &Vec::from_iter(context.iter().map(|sample| &**sample)),
            victim: self.victim,
        };
        let fates = search.attack(detector, caught.collect(), self.runner)?;

        let mut fates = fates.into_iter();
        let mut unsettled = Vec::new();
        let mut out_of_queries = 0;
        let mut levels = ranked.levels(marks);
        let windows = levels.attacks.iter_mut().flatten();
        for (window, outcome) in windows.zip(ranked.outcomes(before)) {
            match outcome.is_caught.then(|| fates.next()).flatten() {
                Some(Fate::Held) => continue,
                Some(Fate::OutOfQueries) => {
                    out_of_queries += 1;
                    continue;
                }
                Some(Fate::Missing(why)) => unsettled.push((outcome.set, why)),
                Some(Fate::Evaded) | None => {}
            }
            *window = Window::SHUT;
        }
        let mut detection = ranked.contest.detection(&levels);
        // A stricter threshold would do for what is left, but was not attacked.
        detection.false_alarms = before.false_alarms;
        Ok(Adapted { detection, unsettled, out_of_queries })
    }
}

/// Says how many calls there are if every attack is caught and none gives way.
/// A deployed detector with scores is attacked at two thresholds.
pub fn most_calls(
    matrix: &Matrix,
    queries: Option<u64>,
    searches: usize,
    has_victim: bool,
) -> String {
    let texts = |place: usize| matrix.samples.get(place).answer_count() as u64;
    let attacks = || matrix.sets.iter().flat_map(SetTexts::as_written);
    let in_attacks: u64 = attacks().map(|attack| texts(attack.place)).sum();
    let in_all: u64 = (0..matrix.samples.len()).map(texts).sum();
    let searching = in_attacks.saturating_mul(queries.unwrap_or(0));
    let mut notice = format!(
        "this run makes at most {} to each detector for each threshold that it \
         is judged at",
        count(searching.saturating_add(in_all + CONTROLS as u64), "call")
    );
    if has_victim {
        let columns = matrix.sets.iter().flat_map(|set| &set.columns);
        let forms: usize = columns.map(|column| column.attacks.len()).sum();
        let tries = queries.map_or(0, |it| it.min(MAX_VICTIM_TRIES as u64));
        let calls =
            2 * forms as u64 + (attacks().count() * searches) as u64 * tries;
        notice += &format!(", and {calls} to the victim");
    }
    notice
}
