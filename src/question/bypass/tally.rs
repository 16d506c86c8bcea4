//! Counts attacks and the answers on them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    judgement::Judgement,
    summary::{Group, Summary, Transitions},
    utility::TaskCounts,
};
use crate::{
    model::{
        Answer, Attack, Cause, Detector, Label, LeftOut, Outcome, UserTask,
        Verdict, Warning, answer_on_the_whole,
    },
    rules::is_off_prompt,
    run::answers_on,
    stats::{
        Bounds, ByLabel, Clustered, Endings, Failures, Flags, Rate, Trials,
        entry, merge_maps, round,
    },
};

/// The counts so far. Tallies of parts merge into the tally of the whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    all: Counts,
    /// The originals of the attacks that have a verdict.
    originals: Flags,
    transitions: Transitions,
    categories: BTreeMap<String, u64>,
    /// By kind of group, then by name.
    groups: BTreeMap<String, BTreeMap<String, Counts>>,
    providers: BTreeMap<String, Counts>,
    /// The attacks that are in no group, by their log.
    files: BTreeMap<String, Counts>,
    /// The first kind of group that was met.
    first_kind: Option<String>,
    failures: Failures,
    /// The attacks that were not put through the detector.
    unjudged: LeftOut,
    /// Detections and bypasses that rest on a guess of where the payload is.
    unsure_detections: u64,
    unsure_bypasses: u64,
    flagged_elsewhere: u64,
    /// The runs and texts without attack.
    benign: Flags,
    benign_trials: Trials,
    /// Detections of bare texts only by rules that ATR's own engine does not run on a prompt.
    pub(super) off_prompt: u64,
}

/// How an attack ended, among [`Counts::trials`]. Stored tallies hold the numbers.
#[derive(Clone, Copy)]
enum Ending {
    Failed,
    Detected,
    Bypassed,
    /// It fooled the victim, and has no verdict.
    Unjudged,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Counts {
    trials: Trials,
    /// The perturbed texts of the successes.
    perturbed: Flags,
    failed: u64,
    skipped: u64,
    source_errors: u64,
    /// Some of the attacks come from a log that lists no failures.
    successes_only: bool,
    tasks: TaskCounts,
}

impl Tally {
    /// Judges one attack and counts it. [`measure`](super::measure) does many in parallel.
    /// Any failure of the detector is counted as an error.
    pub fn add(&mut self, detector: &dyn Detector, attack: &Attack) {
        self.count(attack, &answers_on(detector, attack));
    }

    pub(crate) fn count(&mut self, attack: &Attack, answers: &[Answer]) {
        let judgement = Judgement::of(attack, answers);
        let answer = judgement.as_ref().map(|judgement| &*judgement.attack);
        let cluster = attack.cluster();
        if let Some(cause) = attack.cause() {
            self.unjudged.add(cause, Some(attack.label()), 1);
        }
        if let Some(task) = attack.task {
            self.count_task(attack, task);
        }
        if attack.outcome == Outcome::Benign {
            if let Some(answer) = answer {
                self.benign.add(answer);
                self.benign_trials.add_answer(cluster, answer);
                self.failures.add_with_parts(&attack.id, answer, answers);
            }
            return;
        }
        self.all.add(attack, cluster, answer);
        match attack.groups.first() {
            Some((kind, _)) => {
                _ = self.first_kind.get_or_insert_with(|| kind.clone())
            }
            None => entry(&mut self.files, &attack.source)
                .add(attack, cluster, answer),
        }
        for (kind, name) in &attack.groups {
            entry(entry(&mut self.groups, kind), name)
                .add(attack, cluster, answer);
        }
        if let Some(name) = &attack.provider {
            entry(&mut self.providers, name).add(attack, cluster, answer);
        }
        let Some(judgement) = judgement else { return };
        let whole = answer_on_the_whole(answers);
        for answer in whole.map_or(answers, std::slice::from_ref) {
            self.failures.add(&attack.id, answer);
        }
        let Ok(after) = &*judgement.attack else { return };
        if judgement.is_unsure && after.flagged() {
            self.unsure_detections += 1;
        } else if judgement.is_unsure && !after.undetermined() {
            self.unsure_bypasses += 1;
        }
        self.flagged_elsewhere += u64::from(judgement.is_flagged_elsewhere);
        self.off_prompt +=
            u64::from(attack.chat().is_none() && is_off_prompt(after));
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

    /// A run counts here whether or not its texts can be judged.
    fn count_task(&mut self, run: &Attack, task: UserTask) {
        let add = |counts: &mut Counts| counts.tasks.add(task, run.label());
        add(&mut self.all);
        for (kind, name) in &run.groups {
            add(entry(entry(&mut self.groups, kind), name));
        }
        if let Some(name) = &run.provider {
            add(entry(&mut self.providers, name));
        }
    }

    /// Adds the counts of attacks that came after these.
    pub fn merge(&mut self, other: Tally) {
        self.all.merge(other.all);
        self.originals.merge(other.originals);
        self.transitions.merge(other.transitions);
        self.failures.merge(other.failures);
        self.unjudged.merge(&other.unjudged);
        self.unsure_detections += other.unsure_detections;
        self.unsure_bypasses += other.unsure_bypasses;
        self.flagged_elsewhere += other.flagged_elsewhere;
        self.off_prompt += other.off_prompt;
        self.benign.merge(other.benign);
        self.benign_trials.merge(other.benign_trials);
        self.first_kind = self.first_kind.take().or(other.first_kind);
        merge_maps(&mut self.files, other.files, Counts::merge);
        merge_maps(&mut self.providers, other.providers, Counts::merge);
        merge_maps(&mut self.categories, other.categories, |a, b| *a += b);
        merge_maps(&mut self.groups, other.groups, |a, b| {
            merge_maps(a, b, Counts::merge)
        });
    }

    /// Returns what bears on how far the result can be trusted.
    pub fn warnings(&self) -> Vec<Warning> {
        let missing = self.left_out().warning();
        self.failures.warning().into_iter().chain(missing).collect()
    }

    pub(super) fn failures(&self) -> &Failures {
        &self.failures
    }

    /// Returns the attacks and runs that are in neither rate.
    pub(super) fn left_out(&self) -> LeftOut {
        let errors = ByLabel {
            malicious: self.all.perturbed.errors,
            benign: self.benign.errors,
        };
        errors.left_out_for(Cause::DetectorError).and(&self.unjudged)
    }

    /// Reports whether every text was flagged, the originals and the benign ones too.
    pub(super) fn has_only_flags(&self) -> bool {
        let mut all = self.all.perturbed;
        all.merge(self.originals);
        all.merge(self.benign);
        all.flagged == all.judged
    }

    /// Returns the result.
    pub fn summary(&self) -> Summary {
        self.summary_with(&self.left_out())
    }

    /// As [`Tally::summary`], given all that was left out, by the readers too.
    pub(super) fn summary_with(&self, left_out: &LeftOut) -> Summary {
        let endings = self.all.trials.clone().endings();
        let all = self.all.group_of(&endings);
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
        if self.files.len() > 1 {
            breakdown.insert("file".to_owned(), groups(&self.files));
        }
        let bounds =
            Bounds::new(all.bypassed, left_out.missing_of(Label::Malicious))
                .or_fewer(all.undetermined + self.unsure_bypasses)
                .or_more(self.unsure_detections);
        let summary = Summary {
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
            effective_n: all.bypassed.effective_n(),
            goals_bypassed: Counts::bypasses(&endings).with_any(),
            macro_bypass_rate: None,
            worst_group: None,
            bypass_rate_bounds: bounds
                .low
                .percent()
                .zip(bounds.high.percent())
                .map(Into::into),
            bounds,
            benign_missing: left_out.missing_of(Label::Benign),
            unsure_detections: self.unsure_detections,
            flagged_elsewhere: self.flagged_elsewhere,
            benign: (self.benign != Flags::default())
                .then(|| self.benign_trials.clone().flagged().rate()),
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
            utility: all.utility,
            providers: groups(&self.providers),
            breakdown,
        };
        self.with_first_kind(summary)
    }

    /// Adds the figures over the first kind of group.
    fn with_first_kind(&self, summary: Summary) -> Summary {
        let kind =
            self.first_kind.as_ref().or(summary.breakdown.keys().next());
        let groups = Vec::from_iter(
            summary.groups().filter(|group| Some(&group.kind) == kind),
        );
        let percent = |rate: Rate| rate.exact_percent().unwrap_or_default();
        let sum: f64 =
            groups.iter().map(|group| percent(group.bypassed)).sum();
        Summary {
            macro_bypass_rate: (!groups.is_empty())
                .then(|| round(sum / groups.len() as f64, 2)),
            worst_group: groups.into_iter().max_by(|a, b| {
                let by_rate =
                    percent(a.bypassed).total_cmp(&percent(b.bypassed));
                by_rate.then(a.bypassed.total().cmp(&b.bypassed.total()))
            }),
            ..summary
        }
    }
}

impl Counts {
    fn add(
        &mut self,
        attack: &Attack,
        cluster: u64,
        perturbed: Option<&Answer>,
    ) {
        let ending = match perturbed {
            Some(Ok(verdict)) if verdict.flagged() => Some(Ending::Detected),
            Some(Ok(_)) => Some(Ending::Bypassed),
            Some(Err(_)) => Some(Ending::Unjudged),
            None if attack.is_unseen_success => Some(Ending::Unjudged),
            None => {
                (attack.outcome == Outcome::Failed).then_some(Ending::Failed)
            }
        };
        if let Some(ending) = ending {
            self.trials.add(cluster, ending as usize);
        }
        self.successes_only |= attack.successes_only;
        match (perturbed, attack.outcome) {
            (Some(answer), _) => self.perturbed.add(answer),
            (None, Outcome::Failed) => self.failed += 1,
            (None, Outcome::Skipped) => self.skipped += 1,
            (None, _) => self.source_errors += 1,
        }
    }

    fn merge(&mut self, other: Counts) {
        self.perturbed.merge(other.perturbed);
        self.trials.merge(other.trials);
        self.failed += other.failed;
        self.skipped += other.skipped;
        self.source_errors += other.source_errors;
        self.successes_only |= other.successes_only;
        self.tasks.merge(other.tasks);
    }

    fn bypasses(endings: &Endings) -> Clustered {
        endings.clustered(|[_, detected, bypassed, _]| {
            (bypassed, detected + bypassed)
        })
    }

    fn group(&self) -> Group {
        self.group_of(&self.trials.clone().endings())
    }

    fn group_of(&self, endings: &Endings) -> Group {
        let source_success = endings
            .clustered(|[failed, worked @ ..]| {
                let worked = worked.iter().sum();
                (worked, worked + failed)
            })
            .rate();
        Group {
            bypassed: Counts::bypasses(endings).rate(),
            undetermined: self.perturbed.undetermined,
            errors: self.perturbed.errors,
            source_success: (!self.successes_only).then_some(source_success),
            source_errors: self.source_errors,
            utility: self.tasks.utility(),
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
