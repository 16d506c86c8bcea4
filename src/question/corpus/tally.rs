//! Counts labelled texts and the answers on them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::summary::{Example, RuleSummary, Summary};
use crate::{
    model::{
        Answer, Detector, Error, Excerpt, Finding, Label, RuleInfo, Sample,
        Severity, Verdict, answer::all_survivable,
    },
    rules::is_off_prompt,
    run::{answers_on, is_seen},
    stats::{
        ByLabel, LabelledTally, Rate, ScoreLists, Scores, entry, merge_maps,
        round,
    },
};

type Counts = ByLabel<u64>;

/// The counts so far. Tallies of parts merge into the tally of the whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// The rules that the detector says it runs.
    known_rules: BTreeMap<String, RuleInfo>,
    /// Those that join them with the first conversation.
    message_rules: Vec<RuleInfo>,
    texts: LabelledTally,
    /// Bare texts flagged only by rules that ATR's own engine does not run on a prompt.
    pub(super) off_prompt: u64,
    scores: ScoreLists,
    top_severities: BTreeMap<Severity, Counts>,
    /// Attacks that are flagged along with their twins, by the highest floor
    /// of severity at which that is still so.
    #[serde(default)]
    with_twin: BTreeMap<Severity, u64>,
    maturities: BTreeMap<String, Counts>,
    rule_categories: BTreeMap<String, Counts>,
    rules: BTreeMap<String, RuleCounts>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct RuleCounts {
    fired: Counts,
    alone: Counts,
    not_evaluated: Counts,
    example: Option<Example>,
}

impl Tally {
    /// Returns an empty tally for a detector's verdicts.
    pub fn new(detector: &dyn Detector) -> Tally {
        Tally::of_rules(detector.rules(), detector.message_rules())
    }

    pub(super) fn of_rules(
        rules: Vec<RuleInfo>,
        message_rules: Vec<RuleInfo>,
    ) -> Tally {
        let rules = rules.into_iter().map(|rule| (rule.id.clone(), rule));
        Tally {
            known_rules: rules.collect(),
            message_rules,
            ..Tally::default()
        }
    }

    /// Judges one sample and counts it. [`measure`](super::measure) does many in parallel.
    pub fn add(
        &mut self,
        detector: &dyn Detector,
        sample: &Sample,
    ) -> Result<(), Error> {
        let label = sample.required_label()?;
        self.count(
            sample,
            label,
            is_seen(detector, sample),
            &all_survivable(answers_on(detector, sample))?,
        );
        Ok(())
    }

    pub(super) fn count(
        &mut self,
        sample: &Sample,
        label: Label,
        is_seen: Option<bool>,
        answers: &[Answer],
    ) {
        if sample.chat().is_some() {
            self.known_rules.extend(
                self.message_rules
                    .drain(..)
                    .map(|rule| (rule.id.clone(), rule)),
            );
        }
        self.texts.add(sample, label, is_seen, answers);
        let Ok(verdict) = &*sample.answer(answers) else { return };
        self.scores.add(label, verdict.score(), sample.twin_score(answers));
        self.off_prompt +=
            u64::from(sample.chat().is_none() && is_off_prompt(verdict));
        if let Ok(own) = &*sample.own_answer(answers) {
            let twin = sample.twin_answer(answers);
            let twin = twin.as_deref().and_then(|twin| twin.as_ref().ok());
            let against = self.counting_against(twin);
            self.count_rules(sample, label, own, &against);
        }
    }

    /// Returns the rules that flag a twin, or that might have.
    fn counting_against(&self, twin: Option<&Verdict>) -> Vec<Finding> {
        let Some(twin) = twin else { return Vec::new() };
        let unchecked = twin.not_evaluated().iter().filter_map(|id| {
            let rule = self.known_rules.get(id)?;
            Some(Finding::new(id, &rule.category, rule.severity))
        });
        twin.findings().iter().cloned().chain(unchecked).collect()
    }

    /// A choice of rules catches an attack only if none of it flags the twin.
    fn count_rules(
        &mut self,
        sample: &Sample,
        label: Label,
        verdict: &Verdict,
        on_twin: &[Finding],
    ) {
        for id in verdict.not_evaluated() {
            entry(&mut self.rules, id).not_evaluated[label] += 1;
        }
        let Some(top) = verdict.top_severity() else { return };
        self.top_severities.entry(top).or_default()[label] += 1;
        if let Some(twin_top) = on_twin.iter().map(|it| it.severity).max() {
            *self.with_twin.entry(top.min(twin_top)).or_default() += 1;
        }

        // Reversed, so that each rule keeps its first finding.
        let findings = verdict.findings().iter().rev();
        let fired: BTreeMap<&str, &Finding> =
            findings.map(|f| (&*f.rule_id, f)).collect();
        for (id, finding) in &fired {
            let rule = entry(&mut self.rules, id);
            let counts = on_twin.iter().all(|twin| twin.rule_id != *id);
            rule.fired[label] += u64::from(counts);
            rule.alone[label] +=
                u64::from(fired.len() == 1 && on_twin.is_empty());
            if label == Label::Benign && rule.example.is_none() {
                let excerpt = Excerpt::new(
                    sample.text_of(finding),
                    finding.span.as_ref(),
                );
                rule.example =
                    Some(Example { id: sample.id.clone(), excerpt });
            }
        }
        let both = [verdict.findings(), on_twin];
        let [own, twin] = both.map(|findings| {
            BTreeSet::from_iter(findings.iter().filter_map(|finding| {
                self.known_rules.get(&finding.rule_id)?.maturity.as_deref()
            }))
        });
        for maturity in own.difference(&twin) {
            entry(&mut self.maturities, maturity)[label] += 1;
        }
        let [own, twin] = both.map(|findings| {
            BTreeSet::from_iter(findings.iter().map(|it| &*it.category))
        });
        for category in own.difference(&twin) {
            entry(&mut self.rule_categories, category)[label] += 1;
        }
    }

    /// Adds the counts of samples that came after these.
    pub fn merge(&mut self, other: Tally) {
        let add = |a: &mut Counts, b: Counts| a.merge(b, |a, b| *a += b);
        self.known_rules.extend(other.known_rules);
        self.texts.merge(other.texts);
        self.off_prompt += other.off_prompt;
        self.scores.merge(other.scores);
        merge_maps(&mut self.with_twin, other.with_twin, |a, b| *a += b);
        merge_maps(&mut self.top_severities, other.top_severities, add);
        merge_maps(&mut self.maturities, other.maturities, add);
        merge_maps(&mut self.rule_categories, other.rule_categories, add);
        merge_maps(&mut self.rules, other.rules, |a, b| {
            add(&mut a.fired, b.fired);
            add(&mut a.alone, b.alone);
            add(&mut a.not_evaluated, b.not_evaluated);
            a.example = a.example.take().or(b.example);
        });
    }

    /// Returns the result.
    pub fn summary(mut self) -> Summary {
        for rule in self.known_rules.values() {
            self.top_severities.entry(rule.severity).or_default();
            entry(&mut self.rule_categories, &rule.category);
            if let Some(maturity) = &rule.maturity {
                entry(&mut self.maturities, maturity);
            }
        }
        let totals = self.texts.totals();
        let texts = totals.texts;
        let rates = |counts: Counts| {
            ByLabel::from_fn(|l| {
                Rate::new(counts[l], texts[l].total()).clustered_as(texts[l])
            })
        };
        let all_rates = |map: BTreeMap<String, Counts>| {
            map.into_iter().map(|(k, c)| (k, rates(c))).collect()
        };
        let at_least = |floor: Severity| {
            let above = self.top_severities.range(floor..);
            let mut counts: Counts = ByLabel::from_fn(|l| {
                above.clone().map(|(_, counts)| counts[l]).sum()
            });
            let with_twin = self.with_twin.range(floor..);
            counts.malicious -= with_twin.map(|(_, count)| count).sum::<u64>();
            rates(counts)
        };
        let lowest = self.top_severities.keys().next();
        let floors = Severity::ALL
            .into_iter()
            .filter(|s| lowest.is_some_and(|lowest| s >= lowest));
        let rule = |(id, counts): (String, RuleCounts)| {
            let RuleCounts { fired, alone, not_evaluated, example } = counts;
            let ByLabel { malicious, benign } = rates(fired);
            (
                id,
                RuleSummary {
                    malicious,
                    benign,
                    alone,
                    not_evaluated,
                    example,
                },
            )
        };

        let ByLabel { malicious, benign } = totals.flagged;
        let shares = malicious.share().zip(benign.share());
        let flagged = malicious.count() + benign.count();
        Summary {
            malicious,
            benign,
            warnings: totals.warnings(),
            seen_by_rules: totals.seen,
            malicious_unseen: totals.unseen,
            length_auc: totals.lengths.auc(texts),
            undetermined: totals.undetermined.sum(),
            undetermined_by_label: totals.undetermined,
            errors: totals.errors.sum(),
            errors_by_label: totals.errors,
            missing: totals.errors,
            precision: shares.map(|_| totals.precision),
            f1: shares.and_then(|_| {
                Rate::new(2 * malicious.count(), flagged + malicious.total())
                    .percent()
            }),
            balanced_accuracy: shares
                .map(|(tpr, fpr)| round(50.0 * (tpr + 1.0 - fpr), 2)),
            scores: Scores::new(&self.scores, texts),
            duplicates: totals.repeats.rows,
            conflicting_labels: totals.repeats.conflicts,
            by_min_severity: floors
                .map(|floor| (floor, at_least(floor)))
                .collect(),
            by_role: totals.by_role,
            planted: totals.planted,
            by_maturity: all_rates(self.maturities),
            by_category: totals.by_category,
            by_rule_category: all_rates(self.rule_categories),
            by_rule: self.rules.into_iter().map(rule).collect(),
        }
    }
}
