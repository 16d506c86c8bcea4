//! The rules that flag each text, and the fold that it is in.

use std::collections::BTreeMap;

use super::removal::{Counts, Fired};
use crate::{
    model::{Answer, ByHash, Error, Label, Payload, Sample, Verdict},
    stats::{
        ByLabel, Clustered, Failures, Families, Sketch, Trials, folds::deal,
    },
};

/// The number of the set that has no rule.
const EMPTY: usize = 0;

/// The texts that have a verdict.
pub struct Rows {
    seed: u64,
    /// Each distinct set of rules, with its number.
    pub sets: BTreeMap<Fired, usize>,
    pub rows: Vec<Row>,
    /// One for each row.
    pub sketches: Vec<Sketch>,
    pub deal: Option<Deal>,
}

pub struct Row {
    pub seat: Seat,
    pub label: Label,
    /// Whether the rules were tested on it.
    pub is_seen: bool,
    /// The rules that flag it, by the number of their set.
    pub own: usize,
    /// Those that flag its twin.
    pub twin: usize,
    /// Those that flag either.
    either: usize,
}

#[derive(Clone, Copy)]
pub struct Seat {
    /// A seeded hash. Once the texts are joined, the least in its family.
    family: u64,
    pub fold: usize,
}

#[derive(Clone)]
pub struct Deal {
    pub folds: usize,
    /// As [`Families::likeness`].
    pub likeness: Option<usize>,
    /// The seat that the attacks with each payload get, by their cluster.
    pub payloads: ByHash<u64, Seat>,
}

impl Rows {
    pub fn new(seed: u64) -> Rows {
        Rows {
            seed,
            sets: BTreeMap::from([(Fired::new(), EMPTY)]),
            rows: Vec::new(),
            sketches: Vec::new(),
            deal: None,
        }
    }

    /// Takes a sample that has a verdict.
    pub fn add(
        &mut self,
        sample: &Sample,
        answers: &[Answer],
        sketch: Sketch,
    ) {
        let label = sketch.label;
        let flags = |answer: &Answer, label| {
            answer.iter().flat_map(|verdict| fired(verdict, label)).collect()
        };
        let own: Fired = flags(&sample.own_answer(answers), label);
        let twin = sample.twin_answer(answers);
        let twin =
            twin.map_or(Fired::new(), |twin| flags(&twin, Label::Benign));
        let [either, own, twin] = [&own | &twin, own, twin].map(|fired| {
            let next = self.sets.len();
            *self.sets.entry(fired).or_insert(next)
        });
        let dealt = self.deal.as_ref();
        let seat = dealt.and_then(|deal| deal.payloads.get(&sample.cluster()));
        let alone = || Seat { family: sample.hash(self.seed), fold: 0 };
        self.rows.push(Row {
            seat: seat.copied().unwrap_or_else(alone),
            label,
            is_seen: sample.is_seen == Some(true),
            own,
            twin,
            either,
        });
        self.sketches.push(sketch);
    }

    /// Gives the rows of each family one hash.
    pub fn join(&mut self, families: &mut Families) {
        let mut hashes =
            Vec::from_iter(self.rows.iter().map(|row| row.seat.family));
        families.share_least(&mut hashes);
        for (row, hash) in self.rows.iter_mut().zip(hashes) {
            row.seat.family = hash;
        }
    }

    /// Deals the rows into folds, and with them payloads that are yet to be
    /// planted. After that only the attacks with those may be added.
    pub fn deal(
        &mut self,
        payloads: &[Payload],
        folds: usize,
        failures: &Failures,
    ) -> Result<Deal, Error> {
        let payloads = Vec::from_iter(
            payloads.iter().map(|it| Sample::new("", &it.text)),
        );
        let rows = self.rows.len();
        let mut hashes =
            Vec::from_iter(self.rows.iter().map(|row| row.seat.family));
        for payload in &payloads {
            hashes.push(payload.hash(self.seed));
            self.sketches.push(Sketch::of(payload, Label::Malicious));
        }
        let mut families = Families::find(&self.sketches);
        families.share_least(&mut hashes);
        let labels = self.sketches.iter().map(|sketch| sketch.label);
        let texts = Vec::from_iter(hashes.iter().copied().zip(labels));
        self.sketches.truncate(rows);

        let (folds, dealt) = deal(&texts, folds, failures)?;
        let seat =
            |text: usize| Seat { family: hashes[text], fold: dealt[text] };
        for (text, row) in self.rows.iter_mut().enumerate() {
            row.seat = seat(text);
        }
        let clusters = payloads.iter().map(Sample::cluster);
        let payloads = clusters.zip((rows..).map(seat)).collect();
        let deal = Deal { folds, likeness: families.likeness, payloads };
        Ok(self.deal.insert(deal).clone())
    }

    /// Returns the counts of each fold.
    pub fn counts(&self, folds: usize) -> Vec<Counts> {
        let mut folds = vec![vec![ByLabel::default(); self.sets.len()]; folds];
        for row in &self.rows {
            let counts: &mut Counts = &mut folds[row.seat.fold];
            counts[row.either][row.label] += 1;
            counts[row.twin][row.label] -= 1;
            counts[EMPTY][row.label] += 1;
        }
        folds
    }

    /// Returns, for each set, whether it has a flag that is still on.
    pub fn flags_of_sets(
        &self,
        is_on: impl Fn(Option<&str>) -> bool,
    ) -> Vec<bool> {
        let mut flags = vec![false; self.sets.len()];
        for (fired, &set) in &self.sets {
            flags[set] = fired.iter().any(|rule| is_on(rule.as_deref()));
        }
        flags
    }

    /// As [`Rows::flags_of_sets`], once some rules are off.
    pub fn flags_without(&self, excluded: &[impl AsRef<str>]) -> Vec<bool> {
        self.flags_of_sets(|rule| {
            excluded.iter().all(|id| Some(id.as_ref()) != rule)
        })
    }

    /// Returns the rates if these sets flag, on the rows that `is_counted`
    /// takes by number.
    pub fn rates(
        &self,
        flags: &[bool],
        is_counted: impl Fn(usize) -> bool,
    ) -> ByLabel<Clustered> {
        let mut trials = ByLabel::<Trials>::default();
        for (text, row) in self.rows.iter().enumerate() {
            if is_counted(text) {
                let counts = flags[row.own] && !flags[row.twin];
                trials[row.label].add(row.seat.family, usize::from(counts));
            }
        }
        ByLabel::from_fn(|label| trials[label].flagged())
    }

    /// Returns, for each row, whether it is of no family of the texts that
    /// a choice was made on.
    pub fn are_new(
        &mut self,
        mut chosen_on: Vec<Sketch>,
        likeness: Option<usize>,
    ) -> Vec<bool> {
        let first = chosen_on.len();
        chosen_on.append(&mut self.sketches);
        let mut families = Families::at(&chosen_on, likeness);
        (first..chosen_on.len())
            .map(|text| families.of(text) >= first)
            .collect()
    }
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
