//! Counts which rules fire together, and chooses those to switch off.

use std::collections::BTreeMap;

use super::{
    folds::Folds,
    order::{expected, fpr},
    removal::Fired,
    summary::{Point, Summary},
};
use crate::{
    model::{Answer, Cause, Error, Label, Sample, Verdict, setting::VALIDATE},
    run::Runner,
    stats::{
        ByLabel, Clustered, Failures, Families, LabelledTally, Rate,
        ScoredTexts, Sketch, Totals, Trials,
        folds::{Row, deal},
    },
};

/// The rules that flag each text.
#[derive(Default)]
pub struct Tally {
    seed: u64,
    /// Each distinct set of rules, with its number.
    sets: BTreeMap<Fired, u32>,
    rows: Vec<Row>,
    /// One for each row.
    sketches: Vec<Sketch>,
    scored: ScoredTexts,
    texts: LabelledTally,
    has_messages: bool,
}

impl Tally {
    pub fn new(seed: u64) -> Tally {
        Tally { seed, ..Tally::default() }
    }

    pub fn add(
        &mut self,
        sample: &Sample,
        answers: &[Answer],
        sketch: Sketch,
    ) {
        let label = sketch.label;
        let answer = &*sample.answer(answers);
        self.texts.add(sample, label, None, answers);
        self.has_messages |= sample.chat().is_some();
        self.scored.add(sample, label, answer);
        if let Ok(verdict) = answer {
            let next = self.sets.len() as u32;
            let set = *self.sets.entry(fired(verdict, label)).or_insert(next);
            let hash = sample.hash(self.seed);
            let is_seen = sample.is_seen == Some(true);
            self.rows.push(Row { hash, set, label, is_seen });
            self.sketches.push(sketch);
        }
    }

    /// Gives the rows of each family one hash.
    fn join(&mut self, families: &mut Families) {
        let mut least = vec![u64::MAX; self.rows.len()];
        for (text, row) in self.rows.iter().enumerate() {
            let least = &mut least[families.of(text)];
            *least = row.hash.min(*least);
        }
        for (text, row) in self.rows.iter_mut().enumerate() {
            row.hash = least[families.of(text)];
        }
    }

    /// Returns the rates without some rules, on the rows that `is_counted` takes by number.
    fn rates(
        &self,
        excluded: &[String],
        is_counted: impl Fn(usize) -> bool,
    ) -> ByLabel<Clustered> {
        let mut is_flagged = vec![false; self.sets.len()];
        for (fired, &set) in &self.sets {
            is_flagged[set as usize] = fired.iter().any(|rule| {
                rule.as_ref().is_none_or(|id| !excluded.contains(id))
            });
        }
        let mut trials = ByLabel::<Trials>::default();
        for (_, row) in
            self.rows.iter().enumerate().filter(|&(text, _)| is_counted(text))
        {
            trials[row.label]
                .add(row.hash, usize::from(is_flagged[row.set as usize]));
        }
        ByLabel::from_fn(|label| trials[label].flagged())
    }

    /// Returns, for each row, whether it is of no family of the texts that
    /// a choice was made on.
    fn are_new(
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

    /// Adds to a result how its list of rules fares on the new ones among
    /// these texts.
    fn validate_rules(
        mut self,
        summary: &mut Summary,
        chosen_on: Vec<Sketch>,
        likeness: Option<usize>,
    ) {
        self.join(&mut Families::at(&self.sketches, likeness));
        let are_new = self.are_new(chosen_on, likeness);
        let rates = self.rates(&summary.excluded_rules, |text| {
            are_new[text] && !self.rows[text].is_seen
        });
        let rates = ByLabel::from_fn(|label| rates[label].rate());
        self.add_validation_to(summary, rates);
    }

    /// Does the same for a threshold, which only benign texts have chosen.
    fn validate_threshold(
        mut self,
        summary: &mut Summary,
        mut chosen_on: Vec<Sketch>,
        threshold: f64,
    ) -> Result<(), Error> {
        if self.scored.lacks_any {
            return Err(Error::settings(
                format_args!(
                    "some verdicts on the texts of {VALIDATE} have no score"
                ),
                "have the detector give one for every text",
            ));
        }
        chosen_on.retain(|sketch| sketch.label == Label::Benign);
        let are_new = self.are_new(chosen_on, None);
        self.scored.retain_benign(
            self.rows
                .iter()
                .zip(are_new)
                .filter(|(row, _)| row.label == Label::Benign)
                .map(|(_, is_new)| is_new),
        );
        let rates = self.scored.rates(threshold);
        self.add_validation_to(summary, rates);
        Ok(())
    }

    fn add_validation_to(self, summary: &mut Summary, rates: ByLabel<Rate>) {
        let counted = rates.malicious.total() + rates.benign.total();
        summary.validation = Some(rates);
        summary.validation_overlaps = self.rows.len() as u64 - counted;
        summary.left_out.add(
            Cause::NotFresh,
            None,
            summary.validation_overlaps,
        );
        add_troubles(summary, &self.texts.totals());
    }

    /// Chooses a threshold, or else the rules to switch off, for a budget in percent.
    pub fn summary(
        mut self,
        max_fpr: f64,
        folds: usize,
        validation: Option<Tally>,
        runner: &Runner,
    ) -> Result<Summary, Error> {
        let totals = std::mem::take(&mut self.texts).totals();
        let repeats = totals.repeats;
        let mut summary = Summary {
            max_fpr,
            seed: self.seed,
            duplicates: repeats.rows,
            conflicting_labels: repeats.conflicts,
            has_messages: self.has_messages,
            ..Summary::default()
        };
        add_troubles(&mut summary, &totals);
        summary.warnings.extend(repeats.warnings());
        if self.scored.are_all() {
            self.choose_threshold(summary, folds, validation)
        } else {
            self.choose_rules(
                summary,
                folds,
                validation,
                &totals.failures,
                runner,
            )
        }
    }

    fn choose_threshold(
        self,
        mut summary: Summary,
        folds: usize,
        validation: Option<Tally>,
    ) -> Result<Summary, Error> {
        let choice = self.scored.choose(summary.max_fpr, folds, self.seed)?;
        if let Some(validation) = validation {
            validation.validate_threshold(
                &mut summary,
                self.sketches,
                choice.threshold,
            )?;
        }
        Ok(Summary {
            threshold: Some(choice.threshold),
            folds: choice.folds,
            held_out: choice.held_out,
            in_sample: choice.in_sample,
            frontier: vec![Point {
                excluded_count: 0,
                rule_id: None,
                in_sample: choice.before,
                held_out: choice.before,
            }],
            ..summary
        })
    }

    fn choose_rules(
        mut self,
        mut summary: Summary,
        folds: usize,
        validation: Option<Tally>,
        failures: &Failures,
        runner: &Runner,
    ) -> Result<Summary, Error> {
        let max_fpr = summary.max_fpr;
        let mut families = Families::find(&self.sketches);
        self.join(&mut families);
        let clusters = self.rates(&[], |_| true);
        let widened = |rates: ByLabel<Rate>| {
            ByLabel::from_fn(|label| {
                rates[label].clustered_as(clusters[label].cautious_rate())
            })
        };
        let counts = deal(&mut self.rows, self.sets.len(), folds, failures)?;
        let folds = Folds::new(&self.sets, &counts);
        let (outer, held_out) = folds.cross_validate(max_fpr, runner)?;
        let whole = folds.whole();
        let stop = whole.stop(whole.aim(max_fpr, &outer));
        if fpr(&whole.chosen_on[stop]) > max_fpr {
            return Err(Error::settings(
                "the budget cannot be met, as the detector flags benign texts \
                 without naming a rule",
                "have it report findings, or a score for every text",
            ));
        }
        let point = |(count, &in_sample): (usize, &ByLabel<Rate>)| Point {
            excluded_count: count,
            rule_id: count
                .checked_sub(1)
                .map(|last| whole.rules[last].to_owned()),
            in_sample: widened(in_sample),
            held_out: widened(expected(
                &outer,
                if count == 0 { 100.0 } else { fpr(&in_sample) },
            )),
        };
        summary.folds = counts.len();
        summary.held_out = widened(held_out);
        summary.in_sample = widened(whole.chosen_on[stop]);
        summary.excluded_rules =
            whole.rules[..stop].iter().map(|&id| id.to_owned()).collect();
        if self.rows.iter().any(|row| row.is_seen) {
            let is_new = |text: usize| !self.rows[text].is_seen;
            let rates = self.rates(&summary.excluded_rules, is_new);
            summary.malicious_unseen = Some(rates.malicious.rate());
        }
        summary.frontier =
            whole.chosen_on.iter().enumerate().map(point).collect();
        if let Some(validation) = validation {
            validation.validate_rules(
                &mut summary,
                self.sketches,
                families.likeness,
            );
        }
        Ok(summary)
    }
}

fn add_troubles(summary: &mut Summary, totals: &Totals) {
    summary.undetermined += totals.undetermined.sum();
    summary.errors += totals.errors.sum();
    summary.left_out.merge(&totals.errors.left_out_for(Cause::DetectorError));
    summary.warnings.extend(totals.failures.warning());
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
