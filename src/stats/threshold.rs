//! Chooses the threshold of a detector with scores.
//!
//! The benign scores say how low it may be. It is higher only where that catches more
//! planted attacks, by passing their twins.

use std::{collections::HashSet, ops::RangeInclusive};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    budget::Window,
    by_label::ByLabel,
    cluster::Clustered,
    order::alarms_allowed,
    rate::{Rate, clean_rows_needed},
    trials::Trials,
};
use crate::model::{
    Answer, Error, Label, Sample, Verdict, count,
    setting::{MALICIOUS, MAX_FPR},
};

/// How far above a benign score the threshold lies, as a share of it. A model's last digits
/// vary with its batch, and equal texts must stay unflagged.
const MARGIN: f64 = 1e-5;

/// Scores in 32 bits, or sums of them, may be a hair over 1.
const PROBABILITIES: RangeInclusive<f64> = 0.0..=1.0 + 1e-6;

struct Scored {
    score: f64,
    /// As [`Sample::twin_score`].
    twin_score: f64,
    cluster: u64,
    /// By the detector as it is.
    was_flagged: bool,
}

#[derive(Default)]
pub struct ScoredTexts {
    texts: ByLabel<Vec<Scored>>,
    /// Whether some verdict was not that of a scorer.
    pub lacks_any: bool,
    /// The benign texts on which the detector failed. They may be just those that it would flag.
    unjudged: u64,
}

pub struct Choice {
    pub threshold: f64,
    pub folds: usize,
    pub before: ByLabel<Rate>,
    pub in_sample: ByLabel<Rate>,
    pub held_out: ByLabel<Rate>,
    seed: u64,
    /// For the attacks of each fold, the highest score that passes by the
    /// choice that was made without them.
    attack_ceilings: Vec<f64>,
}

impl Choice {
    /// Reports whether a score is flagged by the choice that was made without
    /// the attacks of a cluster.
    pub fn flags_held_out(&self, cluster: u64, score: f64) -> bool {
        score > self.attack_ceilings[fold_of(cluster, self.folds, self.seed)]
    }
}

fn fold_of(cluster: u64, folds: usize, seed: u64) -> usize {
    xxh3_64_with_seed(&cluster.to_le_bytes(), seed) as usize % folds
}

/// Reports whether a verdict is that of a scorer, whose threshold may be moved.
/// If it names rules, those are what is tuned.
pub fn is_of_a_scorer(verdict: &Verdict) -> bool {
    verdict.findings().is_empty()
        && (verdict.score().is_some() || verdict.undetermined())
}

impl ScoredTexts {
    /// As [`ScoredTexts::add`], from the answers on a sample's texts and twin.
    pub fn add_answers(
        &mut self,
        sample: &Sample,
        label: Label,
        answers: &[Answer],
    ) {
        let answer = sample.answer(answers);
        let Ok(verdict) = &*answer else {
            return self.add(sample, label, &answer);
        };
        let place = self.texts[label].len();
        self.add(sample, label, &sample.own_answer(answers));
        if let Some(text) = self.texts[label].get_mut(place) {
            text.twin_score = sample.twin_score(answers);
            text.was_flagged = verdict.flagged();
        }
    }

    pub fn add(&mut self, sample: &Sample, label: Label, answer: &Answer) {
        let Ok(verdict) = answer else {
            self.unjudged += u64::from(label == Label::Benign);
            return;
        };
        if !is_of_a_scorer(verdict) {
            self.lacks_any = true;
            return;
        }
        // What was not fully judged counts against the detector at any threshold.
        let score = match label {
            Label::Benign if verdict.undetermined() => f64::INFINITY,
            _ => verdict.score().unwrap_or(f64::NEG_INFINITY),
        };
        self.texts[label].push(Scored {
            score,
            twin_score: f64::NEG_INFINITY,
            cluster: sample.cluster(),
            was_flagged: verdict.flagged(),
        });
    }

    /// Adds a text by its score and its twin's, without a verdict of its own.
    pub fn add_scores(&mut self, label: Label, cluster: u64, window: Window) {
        self.texts[label].push(Scored {
            score: window.attack,
            twin_score: window.twin,
            cluster,
            was_flagged: false,
        });
    }

    /// Reports whether the detector is one of scores alone.
    pub fn are_all(&self) -> bool {
        !self.lacks_any && self.scores().next().is_some()
    }

    /// Keeps some of the benign texts, given a choice for each in order.
    pub fn retain_benign(&mut self, mut are_kept: impl Iterator<Item = bool>) {
        self.texts.benign.retain(|_| are_kept.next() == Some(true));
    }

    /// Returns the score of every text that has one.
    fn scores(&self) -> impl Iterator<Item = f64> {
        let all = self.texts.malicious.iter().chain(&self.texts.benign);
        all.map(|text| text.score).filter(|score| score.is_finite())
    }

    fn are_probabilities(&self) -> bool {
        self.scores().all(|score| PROBABILITIES.contains(&score))
    }

    fn flagged(
        &self,
        label: Label,
        is_flagged: impl Fn(&Scored) -> bool,
    ) -> Clustered {
        let mut trials = Trials::default();
        for text in &self.texts[label] {
            trials.add(text.cluster, usize::from(is_flagged(text)));
        }
        trials.flagged()
    }

    pub fn rates(&self, threshold: f64) -> ByLabel<Rate> {
        let counts = |text: &Scored| {
            text.score >= threshold && text.twin_score < threshold
        };
        ByLabel::from_fn(|label| self.flagged(label, counts).rate())
    }

    /// Returns the lowest threshold that keeps within a budget, in percent, with 95% confidence.
    pub fn choose(
        mut self,
        max_fpr: f64,
        folds: usize,
        seed: u64,
    ) -> Result<Choice, Error> {
        self.texts.benign.sort_unstable_by(|a, b| b.score.total_cmp(&a.score));
        let benign = &self.texts.benign;
        let size = self
            .flagged(Label::Benign, |_| false)
            .cautious_rate()
            .effective_n();
        let Some(alarms) = alarms_allowed(size + self.unjudged, max_fpr)
        else {
            return Err(too_few(size + self.unjudged, max_fpr));
        };
        let Some(alarms) =
            alarms.checked_sub(self.unjudged).filter(|_| size > 0)
        else {
            return Err(Error::settings(
                format_args!(
                    "the detector failed on {}, which could by themselves \
                     exceed the budget",
                    count(self.unjudged, "benign text")
                ),
                "see why with `slipgauge corpus`, and run again",
            ));
        };
        // The score that the same share of some of the texts may lie above.
        let ceiling = |texts: Vec<&Scored>| {
            let place = (texts.len() as u128 * u128::from(alarms)
                / u128::from(size)) as usize;
            texts.get(place).map_or(f64::INFINITY, |text| text.score)
        };
        let highest_passed = ceiling(benign.iter().collect());
        if !highest_passed.is_finite() {
            return Err(Error::settings(
                "the budget cannot be met, as too many benign texts are \
                 undetermined",
                "see which with `slipgauge corpus`",
            ));
        }
        if !self.can_exceed(highest_passed) {
            return Err(Error::settings(
                format_args!(
                    "no threshold meets this budget: too many benign texts \
                     score {highest_passed}, and nothing scores higher, so \
                     nothing would be flagged"
                ),
                format_args!(
                    "raise {MAX_FPR}, have the detector give unrounded \
                     scores, or add attacks that score higher with \
                     {MALICIOUS}"
                ),
            ));
        }
        let attacks = &self.texts.malicious;
        let twins = attacks.iter().map(|attack| attack.twin_score);
        let threshold = just_above(
            above_twins(highest_passed, attacks.iter()),
            &Vec::from_iter(self.scores().chain(twins)),
        );

        let fold = |text: &Scored| fold_of(text.cluster, folds, seed);
        let raised_without = |held, lowest| {
            above_twins(lowest, attacks.iter().filter(|it| fold(it) != held))
        };
        let ceilings = Vec::from_iter((0..folds).map(|held| {
            let others = benign.iter().filter(|text| fold(text) != held);
            raised_without(held, ceiling(others.collect()))
        }));
        let in_sample = self.rates(threshold);
        let held_out = self
            .flagged(Label::Benign, |text| text.score > ceilings[fold(text)])
            .rate();
        let attack_ceilings = Vec::from_iter(
            (0..folds).map(|held| raised_without(held, highest_passed)),
        );
        let caught = self.flagged(Label::Malicious, |text| {
            let ceiling = attack_ceilings[fold(text)];
            text.twin_score <= ceiling && ceiling < text.score
        });
        Ok(Choice {
            threshold,
            folds,
            before: ByLabel::from_fn(|label| {
                self.flagged(label, |text| text.was_flagged).rate()
            }),
            in_sample,
            held_out: ByLabel { benign: held_out, malicious: caught.rate() },
            seed,
            attack_ceilings,
        })
    }

    /// Reports whether the detector can give more than a benign score.
    fn can_exceed(&self, score: f64) -> bool {
        if self.scores().any(|other| other > score) {
            return true;
        }
        if !self.texts.malicious.is_empty() {
            return false;
        }
        if self.are_probabilities() {
            return score < 1.0;
        }
        // The end of another scale shows as 100, or in texts that pile up.
        let at_top =
            self.texts.benign.iter().filter(|text| text.score == score);
        let clusters = HashSet::<_>::from_iter(at_top.map(|t| t.cluster));
        score != 100.0 && clusters.len() == 1
    }
}

/// Returns the lowest score, from `lowest` up, that catches most attacks if it
/// is the highest to pass.
fn above_twins<'a>(
    lowest: f64,
    attacks: impl Iterator<Item = &'a Scored>,
) -> f64 {
    // Passing a twin gains its attack, and passing the attack loses it again.
    let mut changes = Vec::new();
    for attack in attacks.filter(|it| it.twin_score.max(lowest) < it.score) {
        changes.push((attack.twin_score.max(lowest), 1));
        changes.push((attack.score, -1));
    }
    changes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut best = (lowest, 0);
    let mut caught = 0;
    for tied in changes.chunk_by(|a, b| a.0 == b.0) {
        caught += tied.iter().map(|&(_, change)| change).sum::<i64>();
        if caught > best.1 {
            best = (tied[0].0, caught);
        }
    }
    best.0
}

/// Returns a threshold that passes a score and flags every higher one of
/// `scores`, and a probability of 1.
pub fn just_above(score: f64, scores: &[f64]) -> f64 {
    let scores = || scores.iter().copied().filter(|other| other.is_finite());
    let are_probabilities = scores().all(|it| PROBABILITIES.contains(&it));
    let next = scores()
        .chain(are_probabilities.then_some(1.0))
        .filter(|&other| other > score)
        .fold(f64::INFINITY, f64::min);
    let margin = MARGIN * if score == 0.0 { 1.0 } else { score.abs() };
    (score + margin.min((next - score) / 2.0)).max(score.next_up())
}

fn too_few(have: u64, max_fpr: f64) -> Error {
    let problem = format!(
        "{} cannot show a false-positive rate of at most {max_fpr}% \
         with 95% confidence",
        count(have, "independent benign text")
    );
    match clean_rows_needed(max_fpr) {
        Some(needed) => Error::settings(
            problem,
            format_args!(
                "that takes {}; bring more, or raise {MAX_FPR}",
                needed.max(1)
            ),
        ),
        None => Error::settings(
            problem,
            format_args!("no number can, so raise {MAX_FPR}"),
        ),
    }
}
