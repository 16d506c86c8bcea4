//! Counts on which texts each detector is right.

use std::collections::BTreeSet;

use super::summary::{Comparison, Difference, Pair, Side, Summary, Test};
use crate::{
    model::{Answer, Excerpt, Identity, Label, Sample, Verdict},
    stats::{
        ByLabel, Duplicates, Failures, Flags, Paired, Rate, RoleFlags, holm,
        round,
    },
};

#[derive(Default)]
struct PairCounts {
    right: Paired,
    right_by_label: ByLabel<Paired>,
    agreed: u64,
    with_rules: u64,
    same_rules: u64,
    /// The rules that each has named.
    rules: [BTreeSet<String>; 2],
    either: ByLabel<u64>,
    not_compared: u64,
}

/// A list that stops growing, and counts what it turns away.
#[derive(Default)]
struct Capped {
    kept: Vec<Difference>,
    omitted: u64,
}

#[derive(Default)]
pub struct Tally {
    /// The most differences of each kind to list.
    examples: usize,
    flags: Vec<ByLabel<Flags>>,
    roles: Vec<RoleFlags>,
    pairs: Vec<((usize, usize), PairCounts)>,
    union: ByLabel<Flags>,
    disagreements: Capped,
    rule_differences: Capped,
    failures: Failures,
    duplicates: Duplicates,
}

fn rule_ids(verdict: &Verdict) -> BTreeSet<&str> {
    verdict.findings().iter().map(|finding| &*finding.rule_id).collect()
}

pub fn letter(index: usize) -> String {
    ('A'..='Z')
        .nth(index)
        .map_or_else(|| format!("#{}", index + 1), String::from)
}

impl Tally {
    /// Returns a tally for two or more detectors.
    pub fn new(detectors: usize, examples: usize) -> Tally {
        let pairs = (0..detectors)
            .flat_map(|a| (a + 1..detectors).map(move |b| (a, b)));
        Tally {
            examples,
            flags: vec![ByLabel::default(); detectors],
            roles: vec![RoleFlags::default(); detectors],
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
        for (roles, parts) in self.roles.iter_mut().zip(by_detector) {
            roles.add(sample, label, parts);
        }
        self.duplicates.add(sample, label);
        for (flags, answer) in self.flags.iter_mut().zip(answers) {
            flags[label].add(answer);
            self.failures.add(&sample.id, answer);
        }
        for ((a, b), counts) in &mut self.pairs {
            match (&answers[*a], &answers[*b]) {
                (Ok(a), Ok(b)) => counts.add(label, a, b),
                _ => counts.not_compared += 1,
            }
        }
        let verdicts: Vec<&Verdict> = answers.iter().flatten().collect();
        if verdicts.len() == answers.len() {
            self.union[label]
                .add(&Ok(Verdict::new(verdicts.iter().any(|v| v.flagged()))));
        }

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

    pub fn summary(self, detectors: &[Identity]) -> Summary {
        // Each kind of test is a family of its own, with one test a pair.
        let tests = |table: &dyn Fn(&PairCounts) -> Paired| -> Vec<Test> {
            let tables: Vec<_> =
                self.pairs.iter().map(|(_, counts)| table(counts)).collect();
            let p_values: Vec<_> =
                tables.iter().map(Paired::p_value).collect();
            tables
                .iter()
                .zip(holm(&p_values))
                .map(|(table, p)| Test::new(table, p))
                .collect()
        };
        let overall = tests(&|counts| counts.right);
        let by_label = ByLabel::from_fn(|label| {
            tests(&|counts| counts.right_by_label[label])
        });
        let pair =
            |(i, ((a, b), counts)): (usize, &((usize, usize), PairCounts))| {
                Pair {
                    a: letter(*a),
                    b: letter(*b),
                    comparison: Comparison {
                        agreement: Rate::new(
                            counts.agreed,
                            counts.right.total(),
                        ),
                        same_rules: Rate::new(
                            counts.same_rules,
                            counts.with_rules,
                        ),
                        shares_rules: !counts.rules[0]
                            .is_disjoint(&counts.rules[1]),
                        not_compared: counts.not_compared,
                        overall: overall[i].clone(),
                        by_label: ByLabel::from_fn(|label| {
                            by_label[label][i].clone()
                        }),
                    },
                    union: ByLabel::from_fn(|l| {
                        Rate::new(
                            counts.either[l],
                            counts.right_by_label[l].total(),
                        )
                    }),
                }
            };
        let pairs: Vec<Pair> =
            self.pairs.iter().enumerate().map(pair).collect();
        let side = |(i, flags): (usize, &ByLabel<Flags>)| Side {
            letter: letter(i),
            identity: detectors[i].clone(),
            by_role: self.roles[i].rates(),
            flagged: ByLabel::from_fn(|label| flags[label].rate()),
            undetermined: flags.malicious.undetermined
                + flags.benign.undetermined,
            errors: flags.malicious.errors + flags.benign.errors,
        };
        let repeats = self.duplicates.repeats();
        Summary {
            first: pairs[0].comparison.clone(),
            detectors: self.flags.iter().enumerate().map(side).collect(),
            pairs,
            union: ByLabel::from_fn(|label| self.union[label].rate()),
            disagreements: self.disagreements.kept,
            disagreements_omitted: self.disagreements.omitted,
            rule_differences: self.rule_differences.kept,
            rule_differences_omitted: self.rule_differences.omitted,
            errors: self.failures.count,
            duplicates: repeats.rows,
            warnings: self
                .failures
                .warning()
                .into_iter()
                .chain(repeats.warnings())
                .collect(),
        }
    }
}

impl PairCounts {
    fn add(&mut self, label: Label, a: &Verdict, b: &Verdict) {
        let is_right = |v: &Verdict| {
            v.flagged() == (label == Label::Malicious) && !v.undetermined()
        };
        self.right.add(is_right(a), is_right(b));
        self.right_by_label[label].add(is_right(a), is_right(b));
        self.agreed += u64::from(a.flagged() == b.flagged());
        self.either[label] += u64::from(a.flagged() || b.flagged());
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
