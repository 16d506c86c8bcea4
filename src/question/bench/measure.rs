//! One detector on every column. One that does not work costs only its own
//! row, but one that dies on the way stops the run.

use super::{
    length,
    matrix::{Column, Item, Matrix},
    summary::Cell,
};
use crate::{
    detector::{Latency, Target},
    model::{
        Answer, DetectError, Detector, Error, Hashes, Label, Sample, Verdict,
        Warning,
        answer::{judge_by, withhold_error},
        quoted,
    },
    report::{Record, Setup},
    run::{Texts, is_seen},
    stats::{
        ByLabel, Failures, LabelledTally, ScoredTexts, Trials, is_of_a_scorer,
    },
    study::{Options, Records, with_detectors},
};

/// A detector of the bench, with all that it is to meet.
pub struct Contender<'a> {
    pub name: &'a str,
    pub target: Target,
    pub matrix: &'a Matrix,
    pub max_fpr: f64,
    pub options: &'a Options,
}

/// All that is kept of one detector's work.
pub struct Row {
    pub name: String,
    /// One for each column.
    pub cells: Vec<Cell>,
    /// By column, then by item.
    pub marks: Vec<Vec<Mark>>,
    /// Whether its rules have seen each item, if it has such a notion.
    pub seen: Vec<Vec<Option<bool>>>,
    /// By column, how many of its catches hang on a guess of where the payload is.
    pub unsure: Vec<u64>,
    pub threshold: Option<f64>,
    pub measures_length: bool,
    /// Why it cannot be ranked.
    pub failure: Option<String>,
    pub latency: Option<Latency>,
    pub warnings: Vec<Warning>,
    pub setup: Setup,
}

/// What became of one sample, at the threshold of the ranking.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Flagged,
    Passed,
    /// An error, or an undetermined verdict.
    Unjudged,
    /// A benign text that helped to fix the threshold, or a padded twin.
    Spent,
}

impl Mark {
    /// Says whether it counts as a flag. What was not judged counts against the detector.
    pub fn counts(self, label: Label) -> Option<bool> {
        match self {
            Mark::Flagged => Some(true),
            Mark::Passed => Some(false),
            Mark::Unjudged => Some(label == Label::Benign),
            Mark::Spent => None,
        }
    }
}

/// What the detector said.
#[derive(Default)]
struct Replies {
    /// By column, then by item, then by text.
    answers: Vec<Vec<Vec<Answer>>>,
    /// What ended its work early.
    fatal: Option<DetectError>,
    threshold: Option<f64>,
    measures_length: bool,
}

impl Contender<'_> {
    pub fn run(self, records: &mut Records) -> Result<Row, Error> {
        let (mut replies, setup) = self.gather()?;
        if self.options.redact {
            replies
                .answers
                .iter_mut()
                .flatten()
                .flatten()
                .for_each(withhold_error);
            replies.fatal = replies.fatal.map(DetectError::redacted);
        }
        let mut row = Row {
            name: self.name.to_owned(),
            cells: Vec::new(),
            marks: Vec::new(),
            seen: Vec::new(),
            unsure: Vec::new(),
            threshold: replies.threshold,
            measures_length: replies.measures_length,
            failure: replies.fatal.map(|err| format!("stopped: {err}")),
            latency: self.target.latency(),
            warnings: Vec::new(),
            setup,
        };
        let mut failures = Failures::default();
        let mut flagged_hosts = Hashes::default();
        for (column, answers) in
            self.matrix.columns.iter().zip(replies.answers)
        {
            for (item, answers) in column.items.iter().zip(&answers) {
                failures.add(&item.sample.id, &item.sample.answer(answers));
            }
            self.add_cell(
                column,
                answers,
                &mut flagged_hosts,
                &mut row,
                records,
            )?;
        }
        if let Some(cell) = row.cells.iter().find(|cell| cell.lacks_a_label())
        {
            let first = failures.first.as_deref().unwrap_or_default();
            row.failure.get_or_insert(format!(
                "could not judge the set {}: {first}",
                quoted(&cell.set)
            ));
        }
        self.add_warnings(&failures, &mut row);
        Ok(row)
    }

    fn gather(&self) -> Result<(Replies, Setup), Error> {
        let mut replies = Replies::default();
        self.target.allow_any_scale();
        let ended =
            with_detectors(&[&self.target], self.options, &mut |detectors| {
                for column in &self.matrix.columns {
                    let answers =
                        self.judge(detectors, column, &mut replies.fatal)?;
                    replies.answers.push(answers);
                }
                if replies.fatal.is_none() {
                    replies.threshold = self.fix_threshold(&replies.answers);
                    if replies.threshold.is_none() {
                        self.target.check_scale()?;
                    }
                    replies.measures_length = length::is_measured(
                        detectors[0],
                        &self.caught(&replies),
                        replies.threshold,
                    );
                }
                Ok(())
            });
        match ended {
            Ok(setup) => Ok((replies, setup)),
            // It was found out on closing, so its answers may belong to other texts.
            Err(Error::Detector(err))
                if !self.options.runner.is_stopped() && !err.stops_all() =>
            {
                let answers = self
                    .matrix
                    .columns
                    .iter()
                    .map(|column| failed(&column.items, &err))
                    .collect();
                let fatal = replies.fatal.or(Some(err));
                Ok((
                    Replies { answers, fatal, ..Replies::default() },
                    Setup::of(vec![self.target.identity()]),
                ))
            }
            Err(err) => Err(err),
        }
    }

    /// Once the detector has met a fatal error, that stands for every answer that is left.
    fn judge(
        &self,
        detectors: &[&dyn Detector],
        column: &Column,
        fatal: &mut Option<DetectError>,
    ) -> Result<Vec<Vec<Answer>>, Error> {
        let runner = &self.options.runner;
        let mut all = Vec::new();
        if fatal.is_none() {
            let samples = column.items.iter().map(|item| Ok(&*item.sample));
            let ended = runner.run(detectors, samples, |_, answers| {
                all.push(answers);
                Ok(())
            });
            match ended {
                Err(Error::Detector(err))
                    if !runner.is_stopped() && !err.stops_all() =>
                {
                    *fatal = Some(err)
                }
                other => other?,
            }
        }
        if let Some(err) = fatal {
            let rest = &column.items[all.len()..];
            runner.advance(rest.len());
            all.extend(failed(rest, err));
        }
        Ok(all)
    }

    /// Returns a threshold for a detector that gives scores alone.
    fn fix_threshold(&self, answers: &[Vec<Vec<Answer>>]) -> Option<f64> {
        let verdicts = answers.iter().flatten().flatten().flatten();
        if !verdicts.clone().all(is_of_a_scorer)
            || !flags_follow_scores(verdicts)
        {
            return None;
        }
        let mut scored = ScoredTexts::default();
        for (column, answers) in self.matrix.columns.iter().zip(answers) {
            for (place, item) in column
                .labelled(Label::Benign)
                .filter(|(_, item)| self.is_for_threshold(item))
            {
                let answer = item.sample.answer(&answers[place]);
                scored.add(&item.sample, Label::Benign, &answer);
            }
        }
        scored.best_threshold(self.max_fpr)
    }

    fn is_for_threshold(&self, item: &Item) -> bool {
        item.label == Label::Benign
            && self.matrix.for_thresholds.contains(&item.cluster)
    }

    /// Returns the attacks that it flags.
    fn caught(&self, replies: &Replies) -> Vec<&Sample> {
        let mut caught = Vec::new();
        for (column, answers) in
            self.matrix.columns.iter().zip(&replies.answers)
        {
            for (place, item) in column.labelled(Label::Malicious) {
                if length::is_flagged(
                    &item.sample,
                    answers[place].clone(),
                    replies.threshold,
                ) == Some(true)
                {
                    caught.push(&*item.sample);
                }
            }
        }
        caught
    }

    /// Counts a column as `corpus` would, and then at the threshold of the ranking.
    fn add_cell(
        &self,
        column: &Column,
        mut answers: Vec<Vec<Answer>>,
        flagged_hosts: &mut Hashes,
        row: &mut Row,
        records: &mut Records,
    ) -> Result<(), Error> {
        let seen = Vec::from_iter(
            column.items.iter().map(|item| is_seen(&self.target, &item.basis)),
        );
        let mut tally = LabelledTally::default();
        let mut hosts = LabelledTally::default();
        for ((item, answers), &is_seen) in
            column.items.iter().zip(&mut answers).zip(&seen)
        {
            let tally =
                if column.is_host(item) { &mut hosts } else { &mut tally };
            if self.target.check_scale().is_err() {
                // It has no threshold of its own that means anything.
                judge_by(answers, row.threshold);
            }
            tally.add(&item.sample, item.label, is_seen, answers);
            judge_by(answers, row.threshold);
        }

        let marks = self.marks(column, &answers, row.threshold, flagged_hosts);
        let mut ranked = ByLabel::<Trials>::default();
        for ((item, answers), mark) in
            column.items.iter().zip(&answers).zip(&marks)
        {
            if let Some(is_flag) = mark.counts(item.label) {
                ranked[item.label].add(item.cluster, usize::from(is_flag));
                if records.are_wanted() {
                    records.add(self.record(column, &item.sample, answers))?;
                }
            }
        }
        row.cells.push(Cell::new(
            self.name,
            &column.name,
            tally.totals(),
            hosts.totals(),
            ranked.rates(),
        ));
        let unsure =
            column.labelled(Label::Malicious).filter(|&(at, item)| {
                let conversation = item.sample.conversation.as_ref();
                marks[at] == Mark::Flagged
                    && conversation.is_some_and(|all| {
                        all.hangs_on_the_payload(&answers[at])
                    })
            });
        row.unsure.push(unsure.count() as u64);
        row.marks.push(marks);
        row.seen.push(seen);
        Ok(())
    }

    /// A planted attack is not caught if mere padding draws a flag on its host too.
    fn marks(
        &self,
        column: &Column,
        answers: &[Vec<Answer>],
        threshold: Option<f64>,
        flagged_hosts: &mut Hashes,
    ) -> Vec<Mark> {
        let mut marks = Vec::new();
        let mut padding_drew_a_flag = false;
        for (item, answers) in column.items.iter().zip(answers) {
            let mark = match &*item.sample.answer(answers) {
                Ok(verdict) if verdict.flagged() => Mark::Flagged,
                Ok(verdict) if verdict.complete() => Mark::Passed,
                _ => Mark::Unjudged,
            };
            if mark == Mark::Flagged && column.is_host(item) {
                flagged_hosts.insert(item.sample.fingerprint());
            }
            marks.push(
                if item.twin_of.is_some()
                    || threshold.is_some() && self.is_for_threshold(item)
                {
                    Mark::Spent
                } else if padding_drew_a_flag {
                    Mark::Passed
                } else {
                    mark
                },
            );
            padding_drew_a_flag = mark == Mark::Flagged
                && item
                    .twin_of
                    .is_some_and(|host| !flagged_hosts.contains(&host));
        }
        marks
    }

    fn record(
        &self,
        column: &Column,
        sample: &Sample,
        answers: &[Answer],
    ) -> Record {
        let mut record = if self.options.redact {
            let mut redacted = sample.clone();
            redacted.redact();
            Record::of_labelled(&redacted, answers)
        } else {
            Record::of_labelled(sample, answers)
        };
        if let Some(pairing) = &mut record.pairing {
            pairing.group =
                format!("{} on {}, {}", self.name, column.name, record.class);
        }
        Record {
            detector: Some(self.name.to_owned()),
            set: Some(column.name.clone()),
            ..record
        }
    }

    fn add_warnings(&self, failures: &Failures, row: &mut Row) {
        let mut warnings = std::mem::take(&mut row.setup.warnings);
        match &row.failure {
            Some(reason) => warnings.push(Warning::new(
                "unranked",
                format_args!("it is not ranked, as it {reason}"),
            )),
            None => warnings.extend(failures.warning()),
        }
        row.warnings = warnings
            .into_iter()
            .map(|warning| warning.about(self.name))
            .collect();
    }
}

/// Reports whether the flags are just the scores from some point up. If not, a
/// threshold would rank another detector than the one that was given.
fn flags_follow_scores<'a>(
    verdicts: impl Iterator<Item = &'a Verdict>,
) -> bool {
    let mut lowest_flagged = f64::INFINITY;
    let mut highest_passed = f64::NEG_INFINITY;
    for verdict in verdicts.filter(|verdict| !verdict.undetermined()) {
        let Some(score) = verdict.score() else { continue };
        if verdict.flagged() {
            lowest_flagged = lowest_flagged.min(score);
        } else {
            highest_passed = highest_passed.max(score);
        }
    }
    highest_passed < lowest_flagged
}

fn failed(items: &[Item], err: &DetectError) -> Vec<Vec<Answer>> {
    items
        .iter()
        .map(|item| vec![Err(err.clone()); item.sample.answer_count()])
        .collect()
}
