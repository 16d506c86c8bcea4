//! Counts which rules fire together, and chooses those to switch off.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    model::{Detector, Error, Label, Sample, Verdict, Warning, label_of},
    run::Runner,
    stats::{ByLabel, Duplicates, Failures, Flags, Rate},
};

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Settings {
    /// The budget, in percent.
    pub max_fpr: f64,
    pub folds: usize,
    pub seed: u64,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub settings: Settings,
    /// The rates to expect of new texts like these.
    pub held_out: ByLabel<Rate>,
    pub in_sample: ByLabel<Rate>,
    /// In the order of their removal.
    pub excluded_rules: Vec<String>,
    /// From removing nothing to removing every rule that raised a false alarm.
    pub frontier: Vec<Point>,
    pub undetermined: u64,
    pub errors: u64,
    pub duplicates: u64,
    pub conflicting_labels: u64,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize)]
pub struct Point {
    pub excluded_count: usize,
    /// The rule that this point removes, on top of those before it.
    pub rule_id: Option<String>,
    pub in_sample: ByLabel<Rate>,
    /// What to expect of stopping at this point's in-sample false-positive
    /// rate.
    pub held_out: ByLabel<Rate>,
}

/// The rules that flag a text. `None` is a flag that names no rule, which
/// nothing can switch off.
type Fired = BTreeSet<Option<String>>;
/// How many texts each set of rules flags.
type Texts<'a> = Vec<(&'a Fired, ByLabel<u64>)>;

/// A text, in 16 bytes.
struct Row {
    hash: u64,
    /// Its set of rules, by number.
    set: u32,
    label: Label,
}

pub fn run(
    detector: &dyn Detector,
    samples: impl Iterator<Item = Result<Sample, Error>> + Send,
    runner: &Runner,
    settings: Settings,
) -> Result<Summary, Error> {
    let (mut sets, mut rows) = (BTreeMap::new(), Vec::new());
    let (mut flags, mut failures, mut duplicates) =
        <(Flags, Failures, Duplicates)>::default();
    runner.run(&[detector], samples, |sample, answers| {
        let label = label_of(&sample)?;
        flags.add(&answers[0]);
        failures.add(&sample.id, &answers[0]);
        duplicates.add(&sample.text, label);
        if let Ok(verdict) = &answers[0] {
            let next = sets.len() as u32;
            let set = *sets.entry(fired(verdict, label)).or_insert(next);
            let hash =
                xxh3_64_with_seed(sample.text.as_bytes(), settings.seed);
            rows.push(Row { hash, set, label });
        }
        Ok(())
    })?;

    let counts = deal(rows, sets.len(), settings.folds, &failures)?;
    let folds = Folds { sets: sets.iter().collect(), counts };
    let every: Vec<usize> = (0..folds.counts.len()).collect();
    let outer = folds.cross_validate(&every);
    let whole = Path::new(&folds.texts(&every), &Vec::new());
    let stop = whole.stop(whole.aim(settings.max_fpr, &outer));
    let held_out = pool(outer.iter().enumerate().map(|(held, path)| {
        let inner = folds.cross_validate(&without(&every, held));
        path.judged[path.stop(path.aim(settings.max_fpr, &inner))]
    }));
    if fpr(&whole.chosen_on[stop]) > settings.max_fpr {
        return Err(Error::settings(
            "the budget cannot be met, as the detector flags benign texts \
             without naming a rule",
            "have it report findings; for a score, `slipgauge corpus` gives \
             thresholds",
        ));
    }
    let point = |(count, &in_sample): (usize, &ByLabel<Rate>)| Point {
        excluded_count: count,
        rule_id: count.checked_sub(1).map(|last| whole.rules[last].to_owned()),
        in_sample,
        held_out: expected(
            &outer,
            if count == 0 { 100.0 } else { fpr(&in_sample) },
        ),
    };
    let repeats = duplicates.repeats();
    Ok(Summary {
        settings: Settings { folds: every.len(), ..settings },
        held_out,
        in_sample: whole.chosen_on[stop],
        excluded_rules: whole.rules[..stop]
            .iter()
            .map(|&id| id.to_owned())
            .collect(),
        frontier: whole.chosen_on.iter().enumerate().map(point).collect(),
        undetermined: flags.undetermined,
        errors: flags.errors,
        duplicates: repeats.rows,
        conflicting_labels: repeats.conflicts,
        warnings: failures
            .warning()
            .into_iter()
            .chain(repeats.warnings())
            .collect(),
    })
}

/// A rule that was not evaluated counts against the detector: as a false
/// alarm on a benign text, and as a miss on a malicious one.
fn fired(verdict: &Verdict, label: Label) -> Fired {
    let mut fired: Fired =
        verdict.findings().iter().map(|f| Some(f.rule_id.clone())).collect();
    if verdict.flagged() && fired.is_empty() {
        fired.insert(None);
    }
    if label == Label::Benign {
        fired.extend(verdict.not_evaluated().iter().cloned().map(Some));
    }
    fired
}

/// Deals the texts into folds, label by label, keeping equal texts together.
/// Returns the counts by fold and set.
fn deal(
    mut rows: Vec<Row>,
    sets: usize,
    folds: usize,
    failures: &Failures,
) -> Result<Vec<Vec<ByLabel<u64>>>, Error> {
    // The hashes are seeded, so this order is the shuffle.
    rows.sort_unstable_by_key(|row| (row.hash, row.label as u8));
    let groups = || rows.chunk_by(|a, b| a.hash == b.hash);
    let distinct = ByLabel::from_fn(|label| {
        groups().filter(|same| same[0].label == label).count()
    });
    let folds = folds.min(distinct.malicious).min(distinct.benign);
    if folds < 2 {
        let failed =
            failures.warning().map_or(String::new(), |w| format!(" ({w})"));
        return Err(Error::settings(
            format_args!(
                "there are verdicts on {} distinct malicious and {} benign \
                 text(s){failed}",
                distinct.malicious, distinct.benign
            ),
            "tuning needs at least two of each, and is worth little without \
             dozens",
        ));
    }
    let mut counts = vec![vec![ByLabel::default(); sets]; folds];
    let mut dealt = ByLabel::<usize>::default();
    for same in groups() {
        let turn = &mut dealt[same[0].label];
        for row in same {
            counts[*turn % folds][row.set as usize][row.label] += 1;
        }
        *turn += 1;
    }
    Ok(counts)
}

/// The texts, dealt into folds.
struct Folds<'a> {
    sets: Vec<(&'a Fired, &'a u32)>,
    /// By fold and set.
    counts: Vec<Vec<ByLabel<u64>>>,
}

impl<'a> Folds<'a> {
    fn texts(&self, folds: &[usize]) -> Texts<'a> {
        let count = |set: u32, label| {
            folds
                .iter()
                .map(|&fold| self.counts[fold][set as usize][label])
                .sum()
        };
        self.sets
            .iter()
            .map(|&(fired, &set)| (fired, ByLabel::from_fn(|l| count(set, l))))
            .collect()
    }

    /// Returns, for each of some folds, the path that the others choose.
    fn cross_validate(&self, folds: &[usize]) -> Vec<Path<'a>> {
        let path = |&held: &usize| {
            Path::new(&self.texts(&without(folds, held)), &self.texts(&[held]))
        };
        folds.iter().filter(|_| folds.len() > 1).map(path).collect()
    }
}

fn without(folds: &[usize], held: usize) -> Vec<usize> {
    folds.iter().copied().filter(|&fold| fold != held).collect()
}

fn pool(rates: impl Iterator<Item = ByLabel<Rate>>) -> ByLabel<Rate> {
    let add = |a: Rate, b: Rate| {
        Rate::new(a.count() + b.count(), a.total() + b.total())
    };
    rates.fold(ByLabel::default(), |sum, rates| {
        ByLabel::from_fn(|l| add(sum[l], rates[l]))
    })
}

/// Returns the held-out rates of stopping each path at an in-sample rate.
fn expected(paths: &[Path], aim: f64) -> ByLabel<Rate> {
    pool(paths.iter().map(|path| path.judged[path.stop(aim)]))
}

fn fpr(rates: &ByLabel<Rate>) -> f64 {
    rates.benign.exact_percent().unwrap_or_default()
}

/// Rules in the order of their removal, and the rates before and after each.
struct Path<'a> {
    rules: Vec<&'a str>,
    chosen_on: Vec<ByLabel<Rate>>,
    judged: Vec<ByLabel<Rate>>,
}

impl<'a> Path<'a> {
    fn new(chosen_on: &Texts<'a>, judged: &Texts<'a>) -> Path<'a> {
        let mut path = Path {
            rules: Vec::new(),
            chosen_on: Vec::new(),
            judged: Vec::new(),
        };
        let mut off = BTreeSet::new();
        loop {
            path.chosen_on.push(rates(chosen_on, &off));
            path.judged.push(rates(judged, &off));
            let Some(rule) = worst_rule(chosen_on, &off) else { return path };
            path.rules.push(rule);
            off.insert(rule);
        }
    }

    /// Returns the highest in-sample rate to stop at that `trials` expect to
    /// meet the budget or, failing that, to come nearest to it.
    fn aim(&self, max_fpr: f64, trials: &[Path]) -> f64 {
        let lower =
            self.chosen_on.iter().map(fpr).filter(|&rate| rate < max_fpr);
        let excess = |aim: &f64| fpr(&expected(trials, *aim)).max(max_fpr);
        let aims = [max_fpr].into_iter().chain(lower);
        aims.min_by(|a, b| excess(a).total_cmp(&excess(b))).unwrap_or(max_fpr)
    }

    /// Returns how many rules have to go to meet a budget.
    fn stop(&self, max_fpr: f64) -> usize {
        self.chosen_on
            .iter()
            .position(|rates| fpr(rates) <= max_fpr)
            .unwrap_or(self.rules.len())
    }
}

fn still_on<'a>(
    fired: &'a Fired,
    off: &BTreeSet<&str>,
) -> impl Iterator<Item = Option<&'a str>> {
    fired
        .iter()
        .map(Option::as_deref)
        .filter(|rule| rule.is_none_or(|id| !off.contains(id)))
}

fn rates(texts: &Texts, off: &BTreeSet<&str>) -> ByLabel<Rate> {
    ByLabel::from_fn(|label| {
        let flagged = texts
            .iter()
            .filter(|(fired, _)| still_on(fired, off).next().is_some());
        Rate::new(
            flagged.map(|text| text.1[label]).sum(),
            texts.iter().map(|text| text.1[label]).sum(),
        )
    })
}

/// Returns the rule whose removal clears the most false alarms for the least
/// detection. A text that several rules flag is shared among them, so that
/// rules which hide behind each other are still found.
fn worst_rule<'a>(texts: &Texts<'a>, off: &BTreeSet<&str>) -> Option<&'a str> {
    #[derive(Default)]
    struct Effect {
        benign: f64,
        malicious: f64,
        /// Malicious texts that no other rule flags.
        lost: f64,
    }
    let mut effects = BTreeMap::<&str, Effect>::new();
    for (fired, counts) in texts {
        let sharers = still_on(fired, off).count() as f64;
        for rule in still_on(fired, off).flatten() {
            let effect = effects.entry(rule).or_default();
            effect.benign += counts.benign as f64 / sharers;
            effect.malicious += counts.malicious as f64 / sharers;
            effect.lost +=
                if sharers == 1.0 { counts.malicious as f64 } else { 0.0 };
        }
    }
    // Fewest attacks lost per false alarm first. Among equals, above all the
    // rules that lose none, the noisiest for the detection that it shares in.
    let rank =
        |e: &Effect| (e.lost / e.benign, -e.benign / (1.0 + e.malicious));
    let noisy = effects.into_iter().filter(|(_, effect)| effect.benign > 0.0);
    let order = |a: (f64, f64), b: (f64, f64)| {
        a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
    };
    noisy.min_by(|a, b| order(rank(&a.1), rank(&b.1))).map(|(id, _)| id)
}
