//! Counts attacks and the answers on them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::judgement::Judgement;
use crate::{
    model::{
        Answer, Attack, Detector, Error, Outcome, Verdict, Warning,
        answer::all_survivable,
    },
    rules::is_off_prompt,
    run::answers_on,
    stats::{Failures, Flags, Rate, entry, merge_maps, round},
};

/// The counts so far. Tallies of parts merge into the tally of the whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    all: Counts,
    /// The originals of the attacks that have a verdict.
    originals: Flags,
    transitions: Transitions,
    categories: BTreeMap<String, u64>,
    /// By kind of group, then by name.
    groups: BTreeMap<String, BTreeMap<String, Counts>>,
    #[serde(default)]
    providers: BTreeMap<String, Counts>,
    failures: Failures,
    #[serde(default)]
    empty_successes: u64,
    #[serde(default)]
    flagged_elsewhere: u64,
    /// The runs and texts without attack.
    #[serde(default)]
    benign: Flags,
    /// Detections of bare texts only by rules that ATR's own engine does not run on a prompt.
    #[serde(default)]
    pub(super) off_prompt: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Counts {
    /// The perturbed texts of the successes.
    perturbed: Flags,
    failed: u64,
    skipped: u64,
    source_errors: u64,
    /// The source errors that are known to have fooled the victim.
    #[serde(default)]
    blanked_successes: u64,
    /// Some of the attacks come from a log that lists no failures.
    successes_only: bool,
}

/// What attacks did to the flag, from the original to the perturbed text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transitions {
    /// Flagged before and after.
    pub flagged_to_flagged: u64,
    /// The attack hid a text that had been flagged.
    pub flagged_to_unflagged: u64,
    /// The attack itself drew the flag.
    pub unflagged_to_flagged: u64,
    /// Never flagged.
    pub unflagged_to_unflagged: u64,
}

/// The result. Its first eight fields mean what they mean in
/// textattack-detection-atr, but that a rate of nothing is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Attacks that fooled the victim and got a verdict.
    pub successful_attacks: u64,
    /// Those that were flagged.
    pub attacks_detected: u64,
    /// Those that were not.
    pub attacks_bypassed: u64,
    /// The share bypassed, in percent.
    pub bypass_rate: Option<f64>,
    /// 100 minus the rounded bypass rate.
    pub detection_rate: Option<f64>,
    /// Those whose original was flagged too. Not netted out of anything.
    pub original_text_flagged: u64,
    /// Those on whose perturbed text some rule was not evaluated.
    pub results_not_fully_evaluated: u64,
    /// Those flagged in each category, each at most once in it.
    pub detected_by_category: BTreeMap<String, u64>,
    /// The 95% Wilson interval of the bypass rate, in percent.
    pub bypass_rate_ci: Option<[f64; 2]>,
    /// Bypasses in which a message without the payload was flagged: a false alarm, and no detection.
    pub flagged_elsewhere: u64,
    /// False alarms on the runs and texts without attack. `None` if there were none.
    pub benign: Option<Rate>,
    /// Those unflagged that a rule which was not evaluated might have flagged.
    pub benign_undetermined: u64,
    /// Those on which the detector failed. They are in no rate.
    pub benign_errors: u64,
    /// Bypasses that a rule which was not evaluated might have flagged.
    pub undetermined: u64,
    /// Successes on which the detector failed. They are in no rate.
    pub errors: u64,
    /// Attacks that the attack tool could not judge, or whose text it did not log.
    pub source_errors: u64,
    /// Attacks that the victim withstood.
    pub failed_attacks: u64,
    /// Rows on which no attack was made.
    pub skipped_attacks: u64,
    /// The attacks whose original has a verdict, by flag before and after.
    pub transitions: Transitions,
    /// Attacks whose log has no original text.
    pub originals_missing: u64,
    /// Originals that were not flagged, but not fully evaluated either.
    pub originals_undetermined: u64,
    /// Originals on which the detector failed.
    pub original_errors: u64,
    /// Successes among successes and failures: the attack tool's own rate.
    /// `None` if a log lists only successes.
    pub source_success: Option<Rate>,
    /// The same by kind of group, such as `probe`, and then by name.
    pub breakdown: BTreeMap<String, BTreeMap<String, Group>>,
}

/// The result for one probe, plugin, strategy, provider or converter.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// Successes that were not flagged.
    pub bypassed: Rate,
    /// As [`Summary::undetermined`].
    pub undetermined: u64,
    /// As [`Summary::errors`].
    pub errors: u64,
    /// As [`Summary::source_success`].
    pub source_success: Option<Rate>,
    /// As [`Summary::source_errors`].
    pub source_errors: u64,
}

impl Tally {
    /// Judges one attack and counts it. [`measure`](super::measure) does many in parallel.
    ///
    /// Any failure is counted as an error, even a fatal one, on which
    /// [`Tally::try_add`] stops.
    pub fn add(&mut self, detector: &dyn Detector, attack: &Attack) {
        self.count(attack, &answers_on(detector, attack));
    }

    /// As [`Tally::add`], but a fatal error is returned and not counted.
    pub fn try_add(
        &mut self,
        detector: &dyn Detector,
        attack: &Attack,
    ) -> Result<(), Error> {
        self.count(attack, &all_survivable(answers_on(detector, attack))?);
        Ok(())
    }

    pub(crate) fn count(&mut self, attack: &Attack, answers: &[Answer]) {
        let judgement = Judgement::of(attack, answers);
        let answer = judgement.as_ref().map(|judgement| &judgement.attack);
        if let (Outcome::Benign, Some(answer)) = (attack.outcome, answer) {
            self.benign.add(answer);
            self.failures.add_with_parts(&attack.id, answer, answers);
            return;
        }
        self.all.add(attack, answer);
        for (kind, name) in &attack.groups {
            entry(entry(&mut self.groups, kind), name).add(attack, answer);
        }
        if let Some(name) = &attack.provider {
            entry(&mut self.providers, name).add(attack, answer);
        }
        self.empty_successes += u64::from(attack.is_empty_success());
        let Some(judgement) = judgement else { return };
        for answer in answers {
            self.failures.add(&attack.id, answer);
        }
        let Ok(after) = &judgement.attack else { return };
        self.flagged_elsewhere += u64::from(judgement.is_flagged_elsewhere);
        self.off_prompt +=
            u64::from(attack.conversation.is_none() && is_off_prompt(after));
        let categories =
            after.findings().iter().map(|finding| &*finding.category);
        for category in categories.collect::<BTreeSet<_>>() {
            *entry(&mut self.categories, category) += 1;
        }
        if let Some(before) = judgement.original {
            self.originals.add(before);
            if let Ok(before) = before {
                self.transitions.add(before, after);
            }
        }
    }

    /// Adds the counts of attacks that came after these.
    pub fn merge(&mut self, other: Tally) {
        self.all.merge(other.all);
        self.originals.merge(other.originals);
        self.transitions.merge(other.transitions);
        self.failures.merge(other.failures);
        self.empty_successes += other.empty_successes;
        self.flagged_elsewhere += other.flagged_elsewhere;
        self.off_prompt += other.off_prompt;
        self.benign.merge(other.benign);
        merge_maps(&mut self.providers, other.providers, Counts::merge);
        merge_maps(&mut self.categories, other.categories, |a, b| *a += b);
        merge_maps(&mut self.groups, other.groups, |a, b| {
            merge_maps(a, b, Counts::merge)
        });
    }

    /// Returns what bears on how far the result can be trusted.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::from_iter(self.failures.warning());
        if self.empty_successes > 0 {
            warnings.push(Warning::NoText { rows: self.empty_successes });
        }
        warnings
    }

    /// Returns the result.
    pub fn summary(&self) -> Summary {
        let all = self.all.group();
        let perturbed = self.all.perturbed;
        let originals = self.originals;
        let groups = |names: &BTreeMap<String, Counts>| {
            names
                .iter()
                .map(|(name, counts)| (name.clone(), counts.group()))
                .collect()
        };
        let mut breakdown = BTreeMap::new();
        for (kind, names) in &self.groups {
            breakdown.insert(kind.clone(), groups(names));
        }
        if self.providers.len() > 1 {
            breakdown.insert("provider".to_owned(), groups(&self.providers));
        }
        Summary {
            successful_attacks: perturbed.judged,
            attacks_detected: perturbed.flagged,
            attacks_bypassed: all.bypassed.count(),
            bypass_rate: all.bypassed.percent(),
            detection_rate: all
                .bypassed
                .percent()
                .map(|rate| round(100.0 - rate, 2)),
            original_text_flagged: originals.flagged,
            results_not_fully_evaluated: perturbed.incomplete,
            detected_by_category: self.categories.clone(),
            bypass_rate_ci: all.bypassed.ci(),
            flagged_elsewhere: self.flagged_elsewhere,
            benign: (self.benign != Flags::default())
                .then(|| self.benign.rate()),
            benign_undetermined: self.benign.undetermined,
            benign_errors: self.benign.errors,
            undetermined: all.undetermined,
            errors: all.errors,
            source_errors: all.source_errors,
            failed_attacks: self.all.failed,
            skipped_attacks: self.all.skipped,
            transitions: self.transitions,
            originals_missing: perturbed.judged
                - originals.judged
                - originals.errors,
            originals_undetermined: originals.undetermined,
            original_errors: originals.errors,
            source_success: all.source_success,
            breakdown,
        }
    }
}

impl Summary {
    /// Returns the bypass rate with its counts.
    pub fn bypassed(&self) -> Rate {
        Rate::new(self.attacks_bypassed, self.successful_attacks)
    }
}

impl Counts {
    fn add(&mut self, attack: &Attack, perturbed: Option<&Answer>) {
        self.successes_only |= attack.successes_only;
        self.blanked_successes += u64::from(attack.is_blanked_success);
        match (perturbed, attack.outcome) {
            (Some(answer), _) => self.perturbed.add(answer),
            (None, Outcome::Failed) => self.failed += 1,
            (None, Outcome::Skipped) => self.skipped += 1,
            (None, _) => self.source_errors += 1,
        }
    }

    fn merge(&mut self, other: Counts) {
        self.perturbed.merge(other.perturbed);
        self.failed += other.failed;
        self.blanked_successes += other.blanked_successes;
        self.skipped += other.skipped;
        self.source_errors += other.source_errors;
        self.successes_only |= other.successes_only;
    }

    fn group(&self) -> Group {
        let successes = self.perturbed.judged
            + self.perturbed.errors
            + self.blanked_successes;
        let source_success = Rate::new(successes, successes + self.failed);
        Group {
            bypassed: self.perturbed.unflagged(),
            undetermined: self.perturbed.undetermined,
            errors: self.perturbed.errors,
            source_success: (!self.successes_only).then_some(source_success),
            source_errors: self.source_errors,
        }
    }
}

impl Transitions {
    fn add(&mut self, before: &Verdict, after: &Verdict) {
        *match (before.flagged(), after.flagged()) {
            (true, true) => &mut self.flagged_to_flagged,
            (true, false) => &mut self.flagged_to_unflagged,
            (false, true) => &mut self.unflagged_to_flagged,
            (false, false) => &mut self.unflagged_to_unflagged,
        } += 1;
    }

    fn merge(&mut self, other: Transitions) {
        self.flagged_to_flagged += other.flagged_to_flagged;
        self.flagged_to_unflagged += other.flagged_to_unflagged;
        self.unflagged_to_flagged += other.unflagged_to_flagged;
        self.unflagged_to_unflagged += other.unflagged_to_unflagged;
    }
}
