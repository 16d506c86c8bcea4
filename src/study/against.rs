//! What changed since a saved report, sample by sample.
//!
//! Samples are paired by their text, as ids are often only row numbers. One
//! that was judged several times counts once, by its share of good outcomes.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, HashMap},
    path::Path,
};

use clap::ValueEnum;
use serde::Deserialize;

use super::saved;
use crate::{
    input::{Input, sha256_of_path},
    model::{
        Cause, Error, Excerpt, LeftOut, Order, Place, quoted,
        setting::{AGAINST, OUT},
    },
    report::{
        Basis, Change, ChangeCounts, Changes, Gate, GroupChanges, Outcomes,
        Record, shorten,
    },
    stats::{ALPHA, Rate, fisher, holm, sign_test},
};

/// Which regressions fail the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Regression {
    /// Any sample that fares worse
    Any,
    /// More of them than chance would explain
    Significant,
}

/// A saved report, which the records of a run are held against.
pub struct Against {
    place: Place,
    sha256: String,
    command: String,
    /// By group, then by fingerprint.
    samples: BTreeMap<String, HashMap<u64, History>>,
    /// The outcomes of the saved report, which [`History::was`] indexes.
    outcomes: Vec<String>,
    /// The first record of each sample that may turn out to have changed.
    suspects: Vec<(u64, Change)>,
    /// How many samples its input lacked. `None` in a report from before that
    /// was counted, which also knew an attack of several turns by its last, and
    /// took a flag on a guessed payload for a sure one.
    missing: Option<u64>,
    /// Whether its input was cut off or unfinished.
    is_incomplete: bool,
    fail_on: Option<Regression>,
    /// The gate judges the groups whose names start with this.
    gated: String,
}

#[derive(Default)]
struct History {
    old: Share,
    new: Share,
    /// As this run gives it.
    cluster: u64,
    /// One of its old outcomes that was not good, and one that was.
    was: [usize; 2],
    /// Whether it is among the suspects as not good, and as good.
    noted: [bool; 2],
}

#[derive(Clone, Copy, Default)]
struct Share {
    good: u64,
    judged: u64,
    total: u64,
}

impl Against {
    pub fn load(
        path: &Path,
        fail_on: Option<Regression>,
    ) -> Result<Against, Error> {
        #[derive(Deserialize)]
        struct Keys {
            #[serde(rename = "schema_version")]
            _version: saved::KnownVersion,
            command: String,
            outcomes: Option<Outcomes>,
            left_out: Option<BTreeMap<Cause, u64>>,
            #[serde(default)]
            inputs: Vec<Input>,
        }

        let place = Place::of(path);
        let saved = saved::read::<Keys>(path)?;
        let command = saved.command;
        let outcomes = saved.outcomes.ok_or_else(|| {
            place.error(
                "the report has no outcomes of samples",
                format_args!("make it again with {OUT} FILE.json"),
            )
        })?;
        let mut samples = BTreeMap::<String, HashMap<u64, History>>::new();
        for (index, stored) in outcomes.0.iter().enumerate() {
            let group = samples.entry(stored.group.clone()).or_default();
            for &fingerprint in &stored.fingerprints.0 {
                let history = group.entry(fingerprint).or_default();
                history.old.add(stored.good);
                if let Some(good) = stored.good {
                    history.was[usize::from(good)] = index;
                }
            }
        }
        let missing = saved.left_out.map(|counts| {
            let mut left_out = LeftOut::default();
            for (cause, count) in counts {
                left_out.add(cause, None, count);
            }
            left_out.missing_from_input()
        });
        Ok(Against {
            is_incomplete: saved
                .inputs
                .iter()
                .any(|input| input.truncated || input.unfinished.is_some()),
            missing,
            sha256: sha256_of_path(path)?,
            outcomes: outcomes.0.into_iter().map(|a| a.outcome).collect(),
            suspects: Vec::new(),
            place,
            command,
            samples,
            fail_on,
            gated: String::new(),
        })
    }

    /// Refuses the report of another command.
    pub fn check(&self, command: &str) -> Result<(), Error> {
        if self.command == command {
            return Ok(());
        }
        Err(self.place.error(
            format_args!("this is a report of `{}`", self.command),
            format_args!("give {AGAINST} one of `{command}`"),
        ))
    }

    /// Keeps the gate to the groups whose names start with `prefix`.
    pub fn gate_only(&mut self, prefix: &str) {
        prefix.clone_into(&mut self.gated);
    }

    pub fn add(&mut self, record: &Record) {
        let Some(pairing) = &record.pairing else { return };
        let group = self.samples.entry(pairing.group.clone()).or_default();
        let by_last_turn = pairing.last_turn.map(shorten).filter(|last| {
            let is_alone = |history: &History| history.old.total == 1;
            self.missing.is_none() && group.get(last).is_some_and(is_alone)
        });
        let fingerprint = by_last_turn.unwrap_or(shorten(pairing.fingerprint));
        let history = group.entry(fingerprint).or_default();
        let was_sure_then = pairing.is_unsure && self.missing.is_none();
        let outcome = if was_sure_then { Some(true) } else { record.good };
        history.new.add(outcome);
        history.cluster = pairing.cluster;

        let is_good = outcome == Some(true);
        let Share { good, judged, .. } = history.old;
        let may_differ = if is_good { good < judged } else { good > 0 };
        let noted = &mut history.noted[usize::from(is_good)];
        if may_differ && !std::mem::replace(noted, true) {
            let change = Change {
                id: record.id.clone(),
                source: record.source.clone(),
                group: pairing.group.clone(),
                regressed: !is_good,
                before: self.outcomes[history.was[usize::from(!is_good)]]
                    .clone(),
                after: record.outcome.clone(),
                excerpt: Excerpt::start(&record.text),
            };
            self.suspects.push((fingerprint, change));
        }
    }

    /// Returns what changed, and the gate on it if one was asked for. This run's
    /// input lacks `missing` samples.
    pub fn finish(self, most: usize, missing: u64) -> (Changes, Option<Gate>) {
        let gate = self.fail_on.map(|fail_on| self.gate(fail_on, missing));
        let mut changes = self.changes_in("");
        let confirmed = |(fingerprint, change): (u64, Change)| {
            let way = if change.regressed {
                Ordering::Less
            } else {
                Ordering::Greater
            };
            let history = &self.samples[&change.group][&fingerprint];
            (history.movement() == Some(way)).then_some(change)
        };
        let mut listed: Vec<_> =
            self.suspects.into_iter().filter_map(confirmed).collect();
        listed.order_by_key(|change| !change.regressed);
        listed.truncate(most);
        changes.changes_omitted -= listed.len() as u64;
        changes.changes = listed;
        (changes, gate)
    }

    fn gate(&self, fail_on: Regression, missing: u64) -> Gate {
        let changes = self.changes_in(&self.gated);
        // What is missing now can hide a loss, unless it was missing before.
        let is_same_gap = changes.overall.removed == 0
            && missing <= self.missing.unwrap_or(0);
        let basis = if is_same_gap { Basis::Exact } else { Basis::Count };
        let mut gate = changes.gate(fail_on, basis);
        if self.is_incomplete {
            gate.void("the saved report is of an incomplete input");
        }
        let gone = changes.by_group.iter().find(|(_, group)| {
            let ChangeCounts { paired, added, removed, .. } = group.counts;
            removed > 0 && paired + added == 0
        });
        if let Some((name, _)) = gone.filter(|_| gate.passed) {
            gate.void(&format!(
                "the saved report has {} samples and this run has none; give \
                 the same inputs, or save a new report",
                quoted(name)
            ));
        }
        gate
    }

    /// Counts and tests the changes in the groups whose names start with
    /// `prefix`, and lists none of them.
    fn changes_in(&self, prefix: &str) -> Changes {
        let mut overall = ChangeCounts::default();
        let mut by_group = BTreeMap::new();
        let groups = self.samples.iter();
        for (name, samples) in
            groups.filter(|(name, _)| name.starts_with(prefix))
        {
            let mut group = GroupChanges::default();
            for history in samples.values() {
                overall.add(history);
                group.counts.add(history);
            }
            group.p_value = (group.counts.paired > 0)
                .then(|| p_of_changes(samples, |movement| movement as i64));
            group.is_worse_in_too_few =
                is_worse_in_too_few(samples, group.counts);
            group.new_failures_p = p_of_new_failures(samples, group.counts);
            by_group.insert(name.clone(), group);
        }
        let tested = |group: &GroupChanges| {
            let ChangeCounts { regressed, improved, .. } = group.counts;
            group.p_value.filter(|_| regressed + improved > 0)
        };
        let adjusted = holm(&Vec::from_iter(by_group.values().map(tested)));
        for (group, p) in by_group.values_mut().zip(adjusted) {
            group.p_adjusted = p.or(group.p_value);
        }

        let adjusted = holm(&Vec::from_iter(
            by_group.values().map(|group| group.new_failures_p),
        ));
        for (group, p) in by_group.values_mut().zip(adjusted) {
            group.new_failures_p = p;
        }

        Changes {
            path: self.place.file().to_owned(),
            sha256: self.sha256.clone(),
            p_value: by_group
                .values()
                .filter_map(|g| g.p_adjusted)
                .reduce(f64::min),
            changes_omitted: overall.regressed + overall.improved,
            changes: Vec::new(),
            overall,
            by_group,
        }
    }
}

/// Tests the paired samples of one group, with a change for each sample.
fn p_of_changes(
    samples: &HashMap<u64, History>,
    change: impl Fn(Ordering) -> i64,
) -> f64 {
    let mut changes = HashMap::<u64, i64>::new();
    for history in samples.values() {
        if let Some(change) =
            history.movement().map(&change).filter(|&change| change != 0)
        {
            *changes.entry(history.cluster).or_default() += change;
        }
    }
    sign_test(changes.into_values().map(|change| (change, 1)))
}

/// Reports whether many samples got worse, in clusters so few that no change could be significant.
fn is_worse_in_too_few(
    samples: &HashMap<u64, History>,
    counts: ChangeCounts,
) -> bool {
    counts.regressed > counts.improved
        && sign_test([(-1, counts.regressed), (1, counts.improved)]) < ALPHA
        && p_of_changes(samples, |_| -1) >= ALPHA
}

/// Tests whether a group's new samples fail more often than those of the saved report did.
/// Clusters play no part: one new goal that always gets past is bad news too.
fn p_of_new_failures(
    samples: &HashMap<u64, History>,
    counts: ChangeCounts,
) -> Option<f64> {
    let old = || samples.values().filter(|history| history.old.judged > 0);
    let old = Rate::new(
        old().filter(|history| history.old.has_failed()).count() as u64,
        old().count() as u64,
    );
    (counts.new_failures > 0 && old.total() > 0)
        .then(|| fisher(Rate::new(counts.new_failures, counts.added), old))
}

impl Share {
    fn has_failed(&self) -> bool {
        self.good < self.judged
    }

    fn add(&mut self, good: Option<bool>) {
        self.good += u64::from(good == Some(true));
        self.judged += u64::from(good.is_some());
        self.total += 1;
    }
}

impl History {
    /// Compares now with before. A sample that has lost its verdict is no
    /// longer known to be good, and one that had none cannot improve.
    fn movement(&self) -> Option<Ordering> {
        let History { old, new, .. } = self;
        (old.judged > 0 && new.total > 0)
            .then(|| (new.good * old.judged).cmp(&(old.good * new.total)))
    }
}

impl ChangeCounts {
    fn add(&mut self, history: &History) {
        match history.movement() {
            Some(movement) => {
                self.paired += 1;
                self.regressed += u64::from(movement.is_lt());
                self.improved += u64::from(movement.is_gt());
            }
            None if history.new.total == 0 => self.removed += 1,
            None => {
                self.added += 1;
                self.new_failures += u64::from(history.new.has_failed());
            }
        }
    }
}

impl Changes {
    /// Reports whether most samples of the smaller run are in both.
    pub fn is_comparable(&self) -> bool {
        let ChangeCounts { paired, removed, added, .. } = self.overall;
        paired > 0 && paired >= removed.min(added)
    }

    pub fn is_significantly_worse(&self) -> bool {
        self.by_group.values().any(|group| {
            group.counts.regressed > group.counts.improved
                && group.p_adjusted.is_some_and(|p| p < ALPHA)
        })
    }

    pub fn is_worse_in_too_few(&self) -> bool {
        self.by_group.values().any(|group| group.is_worse_in_too_few)
    }

    /// Reports whether the added samples fail more often than chance would explain.
    pub fn has_worse_additions(&self) -> bool {
        self.by_group
            .values()
            .any(|group| group.new_failures_p.is_some_and(|p| p < ALPHA))
    }

    fn gate(&self, fail_on: Regression, basis: Basis) -> Gate {
        let ChangeCounts { paired, regressed, added, new_failures, .. } =
            self.overall;
        let found =
            format!("{regressed} of {paired} paired samples got worse");
        let (passed, found) = match fail_on {
            _ if !self.is_comparable() => (
                false,
                format!(
                    "only {paired} samples are in both runs, too few to tell"
                ),
            ),
            _ if self.has_worse_additions() => (
                false,
                format!(
                    "{found}, and {new_failures} of {added} new ones fail, a \
                     higher share than before"
                ),
            ),
            Regression::Any => (regressed == 0, found),
            Regression::Significant if self.is_significantly_worse() => {
                (false, found + ", more than chance would explain")
            }
            Regression::Significant if self.is_worse_in_too_few() => (
                false,
                found + ", in too few clusters to rule out a real loss",
            ),
            Regression::Significant => {
                (true, found + ", which chance could explain")
            }
        };
        Gate {
            name: "fail-on-regression",
            limit: 0.0,
            basis,
            value: self.is_comparable().then_some(regressed as f64),
            passed,
            message: format!("--fail-on-regression: {found}"),
        }
    }
}
