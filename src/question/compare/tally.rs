//! Counts on which texts each detector is right.

use std::collections::BTreeSet;

use super::{
    budget::BudgetTally,
    letter::letter,
    summary::{Comparison, Difference, Pair, Side, Summary, Test, Unsure},
};
use crate::{
    model::{Answer, Excerpt, Identity, Label, Sample, Verdict},
    stats::{
        ByLabel, Failures, LabelledTally, Paired, PairedTrials, Rate,
        ScoreLists, Scores, Trials, holm, round,
    },
};

#[derive(Clone, Default)]
struct PairCounts {
    right: ByLabel<PairedTrials>,
    agreed: u64,
    with_rules: u64,
    same_rules: u64,
    /// The rules that each has named.
    rules: [BTreeSet<String>; 2],
    either: ByLabel<u64>,
    not_compared: u64,
}

/// A list that stops growing, and counts what it turns away.
#[derive(Clone, Default)]
struct Capped {
    kept: Vec<Difference>,
    omitted: u64,
}

#[derive(Clone, Default)]
pub struct Tally {
    /// The most differences of each kind to list.
    examples: usize,
    /// One for each detector.
    sides: Vec<LabelledTally>,
    pairs: Vec<((usize, usize), PairCounts)>,
    union: ByLabel<Trials>,
    /// One for each detector.
    unsure: Vec<Unsure>,
    unsure_union: Unsure,
    disagreements: Capped,
    rule_differences: Capped,
    /// Those of all the detectors.
    failures: Failures,
    /// The texts on which some detector failed.
    unjudged: ByLabel<u64>,
    /// For each detector, on the texts that all judged.
    scores: Vec<ScoreLists>,
    at_budget: BudgetTally,
}

fn rule_ids(verdict: &Verdict) -> BTreeSet<&str> {
    verdict.findings().iter().map(|finding| &*finding.rule_id).collect()
}

/// Reports whether some detectors flag a sample if they are run together, in
/// which case a flag on its twin by any of them takes the catch away.
fn any_flags(sample: &Sample, by_detector: &[&[Answer]]) -> bool {
    let flags = |answers: &&[Answer]| {
        (*sample.answer(answers)).as_ref().is_ok_and(Verdict::flagged)
    };
    by_detector.iter().any(flags)
        && by_detector.iter().all(|answers| sample.twin_passes(answers))
}

impl Tally {
    /// Returns a tally for two or more detectors.
    pub fn new(detectors: usize, examples: usize) -> Tally {
        let pairs = (0..detectors)
            .flat_map(|a| (a + 1..detectors).map(move |b| (a, b)));
        Tally {
            examples,
            sides: vec![LabelledTally::default(); detectors],
            unsure: vec![Unsure::default(); detectors],
            scores: vec![ScoreLists::default(); detectors],
            at_budget: BudgetTally::new(detectors),
            pairs: pairs.map(|pair| (pair, PairCounts::default())).collect(),
            ..Tally::default()
        }
    }

    pub fn count(
        &mut self,
        sample: &Sample,
        label: Label,
        by_detector: &[&[Answer]],
    ) {
        let answers: Vec<Answer> = by_detector
            .iter()
            .map(|parts| sample.answer(parts).into_owned())
            .collect();
        let answers = &answers[..];
        for (side, parts) in self.sides.iter_mut().zip(by_detector) {
            side.add(sample, label, None, parts);
        }
        self.at_budget.add(sample, label, by_detector);
        for answer in answers {
            self.failures.add(&sample.id, answer);
        }
        self.unjudged[label] += u64::from(answers.iter().any(Result::is_err));
        let cluster = sample.cluster();
        for ((a, b), counts) in &mut self.pairs {
            match (&answers[*a], &answers[*b]) {
                (Ok(first), Ok(second)) => {
                    counts.add(cluster, label, first, second);
                    let both = [by_detector[*a], by_detector[*b]];
                    counts.either[label] +=
                        u64::from(any_flags(sample, &both));
                }
                _ => counts.not_compared += 1,
            }
        }
        let verdicts: Vec<&Verdict> = answers.iter().flatten().collect();
        if verdicts.len() == answers.len() {
            for (side, scores) in self.scores.iter_mut().enumerate() {
                let twin_score = sample.twin_score(by_detector[side]);
                scores.add(label, verdicts[side].score(), twin_score);
            }
            let is_flagged = any_flags(sample, by_detector);
            self.union[label].add(cluster, usize::from(is_flagged));
        }
        if label == Label::Malicious {
            self.note_unsure(sample, by_detector, answers);
        }
        self.note_difference(sample, label, by_detector, answers);
    }

    /// Counts the verdicts that would change, were the payload elsewhere.
    fn note_unsure(
        &mut self,
        sample: &Sample,
        by_detector: &[&[Answer]],
        answers: &[Answer],
    ) {
        let Some(conversation) = &sample.conversation else { return };
        let (mut is_caught, mut is_guessed, mut may_be) =
            (false, false, false);
        for (side, parts) in by_detector.iter().enumerate() {
            let Ok(verdict) = &answers[side] else { continue };
            if conversation.hangs_on_the_payload(parts) {
                self.unsure[side].add(verdict.flagged());
                is_guessed |= verdict.flagged();
                may_be = true;
            } else {
                is_caught |= verdict.flagged();
            }
        }
        if may_be && !is_caught && answers.iter().all(Result::is_ok) {
            self.unsure_union.add(is_guessed);
        }
    }

    /// Lists a text on which the flags differ, or else the rules.
    fn note_difference(
        &mut self,
        sample: &Sample,
        label: Label,
        by_detector: &[&[Answer]],
        answers: &[Answer],
    ) {
        let verdicts: Vec<&Verdict> = answers.iter().flatten().collect();
        let sets: BTreeSet<_> = verdicts
            .iter()
            .map(|v| rule_ids(v))
            .filter(|ids| !ids.is_empty())
            .collect();
        let list =
            if verdicts.iter().any(|v| v.flagged() != verdicts[0].flagged()) {
                &mut self.disagreements
            } else if sets.len() > 1 {
                &mut self.rule_differences
            } else {
                return;
            };
        if list.kept.len() == self.examples {
            list.omitted += 1;
            return;
        }
        let owned_ids = |answer: &Answer| {
            answer.iter().flat_map(rule_ids).map(str::to_owned).collect()
        };
        let flagger = answers
            .iter()
            .position(|answer| answer.as_ref().is_ok_and(Verdict::flagged));
        list.kept.push(Difference {
            id: sample.id.clone(),
            source: sample.source.clone(),
            label,
            excerpt: Excerpt::start(
                sample.shown_text(by_detector[flagger.unwrap_or(0)]),
            ),
            flagged: answers
                .iter()
                .map(|a| a.as_ref().ok().map(Verdict::flagged))
                .collect(),
            rule_ids: answers.iter().map(owned_ids).collect(),
        });
    }

    /// Compares each pair of detectors.
    fn take_pairs(&mut self) -> Vec<Pair> {
        let mut overall = Vec::new();
        let mut by_label = ByLabel::<Vec<Paired>>::default();
        for (_, counts) in &mut self.pairs {
            let mut all = PairedTrials::default();
            for label in [Label::Malicious, Label::Benign] {
                by_label[label].push(counts.right[label].table());
                all.merge(std::mem::take(&mut counts.right[label]));
            }
            overall.push(all.table());
        }
        let overall_tests = Test::family(&overall);
        let label_tests =
            ByLabel::from_fn(|label| Test::family(&by_label[label]));
        let mut pairs = Vec::new();
        for (i, ((a, b), counts)) in self.pairs.iter().enumerate() {
            let agreement = overall[i].rate_of(counts.agreed);
            pairs.push(Pair {
                a: letter(*a),
                b: letter(*b),
                comparison: Comparison {
                    agreement,
                    same_rules: Rate::new(
                        counts.same_rules,
                        counts.with_rules,
                    )
                    .clustered_as(agreement),
                    shares_rules: !counts.rules[0]
                        .is_disjoint(&counts.rules[1]),
                    not_compared: counts.not_compared,
                    overall: overall_tests[i].clone(),
                    by_label: ByLabel::from_fn(|label| {
                        label_tests[label][i].clone()
                    }),
                },
                union: ByLabel::from_fn(|label| {
                    by_label[label][i].rate_of(counts.either[label])
                }),
            });
        }
        pairs
    }

    pub fn summary(mut self, detectors: &[Identity], max_fpr: f64) -> Summary {
        let pairs = self.take_pairs();
        let union = ByLabel::from_fn(|label| self.union[label].flagged());
        let shared = ByLabel::from_fn(|label| union[label].cautious_rate());
        let totals =
            Vec::from_iter(self.sides.into_iter().map(LabelledTally::totals));
        let repeats = totals[0].repeats;
        let mut warnings = Vec::from_iter(self.failures.warning());
        warnings.extend(repeats.warnings());
        warnings.extend(totals[0].lengths.warning(totals[0].texts));
        let sides = totals.into_iter().enumerate().map(|(i, totals)| Side {
            letter: letter(i),
            identity: detectors[i].clone(),
            flagged: totals.flagged,
            undetermined: totals.undetermined.sum(),
            errors: totals.errors.sum(),
            scores: Scores::new(&self.scores[i], shared),
            by_role: totals.by_role,
            planted: totals.planted,
            unsure: self.unsure[i],
        });
        Summary {
            first: pairs[0].comparison.clone(),
            detectors: sides.collect(),
            pairs,
            at_budget: self.at_budget.summary(max_fpr, shared.benign),
            union: ByLabel::from_fn(|label| union[label].rate()),
            disagreements: self.disagreements.kept,
            disagreements_omitted: self.disagreements.omitted,
            rule_differences: self.rule_differences.kept,
            rule_differences_omitted: self.rule_differences.omitted,
            errors: self.failures.count,
            unjudged: self.unjudged,
            unsure_union: self.unsure_union,
            unseen: None,
            duplicates: repeats.rows,
            warnings,
        }
    }
}

impl PairCounts {
    fn add(&mut self, cluster: u64, label: Label, a: &Verdict, b: &Verdict) {
        let is_right = |v: &Verdict| {
            v.flagged() == (label == Label::Malicious) && !v.undetermined()
        };
        self.right[label].add(cluster, is_right(a), is_right(b));
        self.agreed += u64::from(a.flagged() == b.flagged());
        if !a.findings().is_empty() && !b.findings().is_empty() {
            self.with_rules += 1;
            self.same_rules += u64::from(rule_ids(a) == rule_ids(b));
        }
        for (named, verdict) in self.rules.iter_mut().zip([a, b]) {
            named.extend(rule_ids(verdict).into_iter().map(str::to_owned));
        }
    }
}

impl Test {
    /// Returns one kind of test for every pair, corrected for their number.
    fn family(tables: &[Paired]) -> Vec<Test> {
        let p_values = Vec::from_iter(tables.iter().map(Paired::p_value));
        tables
            .iter()
            .zip(holm(&p_values))
            .map(|(table, p)| Test::new(table, p))
            .collect()
    }

    fn new(table: &Paired, p_adjusted: Option<f64>) -> Test {
        let points = |share: f64| round(100.0 * share, 2);
        let difference = table.difference();
        Test {
            only_a: table.only_a,
            only_b: table.only_b,
            p_value: table.p_value(),
            p_adjusted,
            difference: difference.map(|(share, _)| points(share)),
            difference_ci: difference.map(|(_, ends)| ends.map(points)),
        }
    }
}
