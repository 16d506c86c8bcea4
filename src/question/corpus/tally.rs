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
        ByLabel, Clustered, Duplicates, Failures, Flags, Lengths, Rate,
        RoleFlags, Scores, Trials, entry, merge_maps, round,
    },
};

type Counts = ByLabel<u64>;

/// The counts so far. Tallies of parts merge into the tally of the whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// The rules that the detector says it runs.
    known_rules: BTreeMap<String, RuleInfo>,
    /// Those that join them with the first conversation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    message_rules: Vec<RuleInfo>,
    flags: ByLabel<Flags>,
    #[serde(default)]
    roles: RoleFlags,
    /// Bare texts flagged only by rules that ATR's own engine does not run on a prompt.
    #[serde(default)]
    pub(super) off_prompt: u64,
    scores: ByLabel<Vec<f64>>,
    sample_categories: BTreeMap<String, ByLabel<Flags>>,
    /// By the same categories. A tally that an earlier release stored has none, and
    /// its texts count as independent.
    #[serde(default)]
    trials: BTreeMap<String, ByLabel<Trials>>,
    /// How many malicious texts the detector knew that it had seen.
    #[serde(default)]
    seen: u64,
    /// Those that it knew that it had not.
    #[serde(default)]
    unseen: Trials,
    #[serde(default)]
    lengths: Lengths,
    top_severities: BTreeMap<Severity, Counts>,
    maturities: BTreeMap<String, Counts>,
    rule_categories: BTreeMap<String, Counts>,
    rules: BTreeMap<String, RuleCounts>,
    duplicates: Duplicates,
    failures: Failures,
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

    pub(crate) fn of_rules(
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

    pub(crate) fn count(
        &mut self,
        sample: &Sample,
        label: Label,
        is_seen: Option<bool>,
        answers: &[Answer],
    ) {
        if sample.conversation.is_some() {
            self.known_rules.extend(
                self.message_rules
                    .drain(..)
                    .map(|rule| (rule.id.clone(), rule)),
            );
        }
        let answer = &*sample.answer(answers);
        self.flags[label].add(answer);
        self.roles.add(sample, label, answers);
        let category = sample.category.as_deref().unwrap_or("uncategorized");
        entry(&mut self.sample_categories, category)[label].add(answer);
        self.duplicates.add(sample, label);
        self.failures.add_with_parts(&sample.id, answer, answers);
        if let Ok(verdict) = answer {
            self.scores[label].extend(verdict.score());
            let cluster = sample.cluster();
            entry(&mut self.trials, category)[label]
                .add_answer(cluster, answer);
            match is_seen {
                Some(true) => self.seen += 1,
                Some(false) => self.unseen.add_answer(cluster, answer),
                None => {}
            }
            if let Some(length) = sample.length() {
                self.lengths.add(length, label);
            }
            self.count_rules(sample, label, verdict);
            self.off_prompt += u64::from(
                sample.conversation.is_none() && is_off_prompt(verdict),
            );
        }
    }

    fn count_rules(
        &mut self,
        sample: &Sample,
        label: Label,
        verdict: &Verdict,
    ) {
        for id in verdict.not_evaluated() {
            entry(&mut self.rules, id).not_evaluated[label] += 1;
        }
        let Some(top) = verdict.top_severity() else { return };
        self.top_severities.entry(top).or_default()[label] += 1;

        // Reversed, so that each rule keeps its first finding.
        let findings = verdict.findings().iter().rev();
        let fired: BTreeMap<&str, &Finding> =
            findings.map(|f| (&*f.rule_id, f)).collect();
        for (id, finding) in &fired {
            let rule = entry(&mut self.rules, id);
            rule.fired[label] += 1;
            rule.alone[label] += u64::from(fired.len() == 1);
            if label == Label::Benign && rule.example.is_none() {
                let excerpt = Excerpt::new(
                    sample.text_of(finding),
                    finding.span.as_ref(),
                );
                rule.example =
                    Some(Example { id: sample.id.clone(), excerpt });
            }
        }
        let maturities = fired
            .keys()
            .filter_map(|id| self.known_rules.get(*id)?.maturity.as_deref());
        for maturity in maturities.collect::<BTreeSet<_>>() {
            entry(&mut self.maturities, maturity)[label] += 1;
        }
        let categories =
            verdict.findings().iter().map(|finding| &*finding.category);
        for category in categories.collect::<BTreeSet<_>>() {
            entry(&mut self.rule_categories, category)[label] += 1;
        }
    }

    /// Adds the counts of samples that came after these.
    pub fn merge(&mut self, other: Tally) {
        let add = |a: &mut Counts, b: Counts| a.merge(b, |a, b| *a += b);
        self.known_rules.extend(other.known_rules);
        self.flags.merge(other.flags, Flags::merge);
        self.roles.merge(other.roles);
        self.off_prompt += other.off_prompt;
        self.scores.merge(other.scores, Vec::extend);
        self.duplicates.merge(other.duplicates);
        self.seen += other.seen;
        self.unseen.merge(other.unseen);
        self.lengths.merge(other.lengths);
        merge_maps(&mut self.trials, other.trials, |a, b| {
            a.merge(b, Trials::merge)
        });
        self.failures.merge(other.failures);
        merge_maps(
            &mut self.sample_categories,
            other.sample_categories,
            |a, b| a.merge(b, Flags::merge),
        );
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
        let flags = self.flags;
        let repeats = std::mem::take(&mut self.duplicates).repeats();
        let (clusters, by_category) = self.take_clusters();
        let flagged_texts = ByLabel::from_fn(|label| clusters[label].rate());
        let texts = ByLabel::from_fn(|label| clusters[label].cautious_rate());
        let rates = |counts: Counts| {
            ByLabel::from_fn(|l| {
                Rate::new(counts[l], flags[l].judged).clustered_as(texts[l])
            })
        };
        let all_rates = |map: BTreeMap<String, Counts>| {
            map.into_iter().map(|(k, c)| (k, rates(c))).collect()
        };
        let at_least = |floor: Severity| {
            let above = self.top_severities.range(floor..);
            rates(ByLabel::from_fn(|l| {
                above.clone().map(|(_, counts)| counts[l]).sum()
            }))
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

        let ByLabel { malicious, benign } = flags;
        let shares = malicious.rate().share().zip(benign.rate().share());
        let caught = malicious.flagged;
        let flagged = malicious.flagged + benign.flagged;
        let scored = self.scores.malicious.len() + self.scores.benign.len();
        let all_scored = scored as u64 == malicious.judged + benign.judged;
        let unseen = self.unseen.endings().flagged().rate();
        let knows_seen = malicious.judged > 0
            && self.seen + unseen.total() == malicious.judged;
        let mut warnings = Vec::from_iter(self.failures.warning());
        warnings.extend(repeats.warnings());
        warnings.extend(self.lengths.warning(texts));
        Summary {
            malicious: flagged_texts.malicious,
            benign: flagged_texts.benign,
            seen_by_rules: knows_seen.then_some(self.seen),
            malicious_unseen: knows_seen.then_some(unseen),
            length_auc: self.lengths.auc(texts),
            undetermined: malicious.undetermined + benign.undetermined,
            undetermined_by_label: ByLabel::from_fn(|l| flags[l].undetermined),
            errors: malicious.errors + benign.errors,
            errors_by_label: ByLabel::from_fn(|l| flags[l].errors),
            missing: ByLabel::from_fn(|l| flags[l].errors),
            precision: shares.map(|_| clusters.precision()),
            f1: shares.and_then(|_| {
                Rate::new(2 * caught, flagged + malicious.judged).percent()
            }),
            balanced_accuracy: shares
                .map(|(tpr, fpr)| round(50.0 * (tpr + 1.0 - fpr), 2)),
            scores: Scores::new(
                &self.scores.malicious,
                &self.scores.benign,
                texts,
            )
            .filter(|_| all_scored),
            duplicates: repeats.rows,
            conflicting_labels: repeats.conflicts,
            by_min_severity: floors
                .map(|floor| (floor, at_least(floor)))
                .collect(),
            by_role: self.roles.rates(texts),
            by_maturity: all_rates(self.maturities),
            by_category,
            by_rule_category: all_rates(self.rule_categories),
            by_rule: self.rules.into_iter().map(rule).collect(),
            warnings,
        }
    }

    /// Returns the clusters of all the texts, and the rates in each of the corpus's categories.
    fn take_clusters(
        &mut self,
    ) -> (ByLabel<Clustered>, BTreeMap<String, ByLabel<Rate>>) {
        let clusters = |trials: &mut Trials, flags: Flags| {
            trials.endings().flagged().completed(flags.rate())
        };
        let mut all = ByLabel::<Trials>::default();
        let mut by_category = BTreeMap::new();
        for (name, flags) in &self.sample_categories {
            let mut trials = self.trials.remove(name).unwrap_or_default();
            by_category.insert(
                name.clone(),
                ByLabel::from_fn(|label| {
                    clusters(&mut trials[label], flags[label]).rate()
                }),
            );
            all.merge(trials, Trials::merge);
        }
        (
            ByLabel::from_fn(|label| {
                clusters(&mut all[label], self.flags[label])
            }),
            by_category,
        )
    }
}
