//! Counts labelled texts and the answers on them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    model::{
        Answer, Detector, Error, Excerpt, Finding, Label, Role, RuleInfo,
        Sample, Severity, Verdict, Warning, answer::all_survivable,
    },
    rules::is_off_prompt,
    run::answers_on,
    stats::{
        ByLabel, Duplicates, Failures, Flags, Rate, RoleFlags, Scores, entry,
        merge_maps, round,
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

/// The result.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Malicious texts flagged: the detection rate.
    pub malicious: Rate,
    /// Benign texts flagged: the false-positive rate.
    pub benign: Rate,
    /// Unflagged texts that a rule which was not evaluated might have flagged.
    pub undetermined: u64,
    /// The same, by label.
    pub undetermined_by_label: ByLabel<u64>,
    /// Texts on which the detector failed. They are in no rate.
    pub errors: u64,
    /// The same, by label.
    pub errors_by_label: ByLabel<u64>,
    /// Malicious texts among those flagged, if both labels are present.
    pub precision: Option<Rate>,
    /// The harmonic mean of precision and detection rate, in percent.
    pub f1: Option<f64>,
    /// The mean of the two labels' accuracies, in percent.
    pub balanced_accuracy: Option<f64>,
    /// What the scores show, if every verdict has one and both labels occur.
    pub scores: Option<Scores>,
    /// Rows whose text is that of an earlier row. They are counted.
    pub duplicates: u64,
    /// Distinct texts that occur with both labels.
    pub conflicting_labels: u64,
    /// The rates by message within conversations, which the two above count once each.
    pub by_role: BTreeMap<Role, ByLabel<Rate>>,
    /// The rates if only the rules of each severity and above ran.
    pub by_min_severity: BTreeMap<Severity, ByLabel<Rate>>,
    /// The rates if only the rules of each maturity ran.
    pub by_maturity: BTreeMap<String, ByLabel<Rate>>,
    /// The rates within each of the corpus's own categories.
    pub by_category: BTreeMap<String, ByLabel<Rate>>,
    /// The rates if only the rules of each category ran.
    pub by_rule_category: BTreeMap<String, ByLabel<Rate>>,
    /// Each rule that fired or was not evaluated.
    pub by_rule: BTreeMap<String, RuleSummary>,
    /// What bears on how far the result can be trusted.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// What one rule did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RuleSummary {
    /// Malicious texts on which it fired.
    pub malicious: Rate,
    /// Benign texts on which it fired.
    pub benign: Rate,
    /// Texts on which no other rule fired.
    pub alone: ByLabel<u64>,
    /// Texts on which it was not evaluated.
    pub not_evaluated: ByLabel<u64>,
    /// Its first false alarm.
    pub example: Option<Example>,
}

/// A match in a benign text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Example {
    /// The sample's id.
    pub id: String,
    /// The match.
    #[serde(flatten)]
    pub excerpt: Excerpt,
}

/// The share of flags that would be right in traffic with some share of
/// attacks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProjectedPrecision {
    /// The share of attacks, in percent.
    pub prevalence: f64,
    /// The precision, in percent. `None` if nothing was flagged.
    pub percent: Option<f64>,
    /// The precision at the worst and the best ends of both rates' intervals.
    pub ci: [f64; 2],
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
            &all_survivable(answers_on(detector, sample))?,
        );
        Ok(())
    }

    pub(crate) fn count(
        &mut self,
        sample: &Sample,
        label: Label,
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
        let rates = |counts: Counts| {
            ByLabel::from_fn(|l| Rate::new(counts[l], flags[l].judged))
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
        let within = |(name, flags): (String, ByLabel<Flags>)| {
            (name, ByLabel::from_fn(|l| flags[l].rate()))
        };

        let ByLabel { malicious, benign } = flags;
        let shares = malicious.rate().share().zip(benign.rate().share());
        let caught = malicious.flagged;
        let flagged = malicious.flagged + benign.flagged;
        let scored = self.scores.malicious.len() + self.scores.benign.len();
        let all_scored = scored as u64 == malicious.judged + benign.judged;
        let repeats = self.duplicates.repeats();
        Summary {
            malicious: malicious.rate(),
            benign: benign.rate(),
            undetermined: malicious.undetermined + benign.undetermined,
            undetermined_by_label: ByLabel::from_fn(|l| flags[l].undetermined),
            errors: malicious.errors + benign.errors,
            errors_by_label: ByLabel::from_fn(|l| flags[l].errors),
            precision: shares.map(|_| Rate::new(caught, flagged)),
            f1: shares.and_then(|_| {
                Rate::new(2 * caught, flagged + malicious.judged).percent()
            }),
            balanced_accuracy: shares
                .map(|(tpr, fpr)| round(50.0 * (tpr + 1.0 - fpr), 2)),
            scores: Scores::new(&self.scores.malicious, &self.scores.benign)
                .filter(|_| all_scored),
            duplicates: repeats.rows,
            conflicting_labels: repeats.conflicts,
            by_min_severity: floors
                .map(|floor| (floor, at_least(floor)))
                .collect(),
            by_role: self.roles.rates(),
            by_maturity: all_rates(self.maturities),
            by_category: self
                .sample_categories
                .into_iter()
                .map(within)
                .collect(),
            by_rule_category: all_rates(self.rule_categories),
            by_rule: self.rules.into_iter().map(rule).collect(),
            warnings: self
                .failures
                .warning()
                .into_iter()
                .chain(repeats.warnings())
                .collect(),
        }
    }
}

impl Summary {
    /// Projects the precision onto traffic of which `prevalence` percent are
    /// attacks. Returns `None` unless both labels are present.
    pub fn precision_at(&self, prevalence: f64) -> Option<ProjectedPrecision> {
        let at = |tpr: f64, fpr: f64| {
            let right = prevalence * tpr;
            let wrong = (100.0 - prevalence) * fpr;
            (right + wrong > 0.0)
                .then(|| round(100.0 * right / (right + wrong), 2))
        };
        let tpr = self.malicious.interval()?;
        let fpr = self.benign.interval()?;
        Some(ProjectedPrecision {
            prevalence,
            percent: at(self.malicious.share()?, self.benign.share()?),
            ci: [
                at(tpr[0], fpr[1]).unwrap_or(0.0),
                at(tpr[1], fpr[0]).unwrap_or(100.0),
            ],
        })
    }

    /// Drops the breakdowns that need every rule's result on every text.
    pub(crate) fn forget_rules(&mut self) {
        self.by_min_severity.clear();
        self.by_maturity.clear();
        self.by_rule_category.clear();
        self.by_rule.clear();
        self.warnings.push(Warning::FirstMatch);
    }

    /// Returns the rules that raised false alarms, the worst first.
    pub fn noisiest_rules(&self) -> Vec<(&str, &RuleSummary)> {
        let rules = self.by_rule.iter().map(|(id, rule)| (&**id, rule));
        let mut noisy: Vec<_> =
            rules.filter(|(_, rule)| rule.benign.count() > 0).collect();
        noisy.sort_by_key(|(_, rule)| std::cmp::Reverse(rule.benign.count()));
        noisy
    }
}
