//! One detector on every sample. One that does not work costs only its own
//! row, but one that dies on the way stops the run.

use super::{
    adapt::Attacker,
    cells::Cells,
    field::{Field, Seen},
    figures::Figures,
    marks::Marks,
    summary::Cell,
    tuned::{Tuned, tuned},
};
use crate::{
    detector::Latency,
    model::{
        Answer, DetectError, Detector, Error, Verdict, Warning,
        answer::{judge_by, withhold_error},
        counted, quoted,
        redact::WITHHELD,
    },
    report::Setup,
    run::Texts,
    stats::{Failures, is_of_a_scorer},
    study::{Options, Records, with_detectors},
};

/// A detector of the bench, with all that it is to meet.
pub struct Contender<'a> {
    pub name: &'a str,
    pub detector: &'a dyn Detector,
    pub is_deployed: bool,
    pub seen: &'a Seen,
    pub field: &'a Field<'a>,
    pub attacker: Option<Attacker<'a>>,
    pub options: &'a Options,
}

/// All that is kept of one detector's work.
pub struct Row {
    pub name: String,
    /// One for each column.
    pub cells: Vec<Cell>,
    /// `None` if it failed.
    pub results: Option<Results>,
    pub latency: Option<Latency>,
    pub warnings: Vec<Warning>,
    pub setup: Setup,
}

pub struct Results {
    pub at_budget: Figures,
    /// The threshold to deploy it with, if it gives scores alone.
    pub tuned: Option<Result<Tuned, Error>>,
    /// If it is deployed and gives scores, its figures at its own threshold.
    own: Option<Figures>,
    /// Whether it has a threshold of its own that means anything.
    has_own_verdicts: bool,
}

impl Results {
    /// Warns of the searches that a failure ended.
    fn warning(&self, options: &Options) -> Option<Warning> {
        let figures = [&self.at_budget].into_iter().chain(&self.own);
        let adapted = figures.filter_map(|figures| figures.adapted.as_ref());
        let reasons = Vec::from_iter(adapted.flat_map(|it| &it.unsettled));
        let (_, first) = reasons.first()?;
        Some(Warning::new(
            "detector_errors",
            format_args!(
                "{} could not be finished, and those attacks count as missed; \
                 the first: {}",
                counted(reasons.len(), "search", "searches"),
                if options.redact { WITHHELD } else { first }
            ),
        ))
    }

    /// Returns the figures of the deployed detector as it is configured.
    pub fn as_configured(&self) -> Option<&Figures> {
        self.has_own_verdicts
            .then(|| self.own.as_ref().unwrap_or(&self.at_budget))
    }
}

/// What the detector said.
#[derive(Default)]
struct Replies {
    /// By place, then by text.
    answers: Vec<Vec<Answer>>,
    /// What ended its work early.
    fatal: Option<DetectError>,
    results: Option<Results>,
}

impl Contender<'_> {
    pub fn run(self, records: &mut Records) -> Result<Row, Error> {
        let (replies, mut setup) = self.gather()?;
        let Replies { mut answers, mut fatal, results } = replies;
        if self.options.redact {
            answers.iter_mut().flatten().for_each(withhold_error);
            fatal = fatal.map(DetectError::redacted);
        }
        if let Some(results) =
            results.as_ref().filter(|it| !it.has_own_verdicts)
        {
            let threshold = results.at_budget.threshold;
            answers
                .iter_mut()
                .for_each(|answers| judge_by(answers, threshold));
        }
        let matrix = self.field.matrix;
        let cells = Cells {
            detector: self.name,
            matrix,
            answers: &answers,
            seen: self.seen,
        };
        if records.are_wanted() {
            cells.record(records, self.options)?;
            let figures = results
                .as_ref()
                .map(|it| it.own.as_ref().unwrap_or(&it.at_budget));
            if let Some(adapted) = figures.and_then(|it| it.adapted.as_ref()) {
                let outcomes = self.field.ranked.outcomes(&adapted.detection);
                cells.record_adapted(outcomes, records, self.options)?;
            }
        }
        let cells = match &results {
            Some(results) => cells.count(&results.at_budget.flags),
            None => cells.count(&Marks::of_flags(matrix, &answers)),
        };

        let mut failures = Failures::default();
        for (sample, answers) in matrix.samples.iter().zip(&answers) {
            failures.add(&sample.id, &sample.answer(answers));
        }
        let failure = match (fatal, cells.iter().find(|it| it.lacks_a_label()))
        {
            (Some(err), _) => Some(format!("stopped: {err}")),
            (None, Some(cell)) => Some(format!(
                "could not judge the set {}: {}",
                quoted(&cell.set),
                failures.first.as_deref().unwrap_or_default()
            )),
            (None, None) => None,
        };
        let mut warnings = std::mem::take(&mut setup.warnings);
        match &failure {
            Some(reason) => warnings.push(Warning::new(
                "unranked",
                format_args!("it is not ranked, as it {reason}"),
            )),
            None => warnings.extend(failures.warning()),
        }
        warnings
            .extend(results.as_ref().and_then(|it| it.warning(self.options)));
        Ok(Row {
            name: self.name.to_owned(),
            cells,
            latency: None,
            results: results.filter(|_| failure.is_none()),
            warnings: warnings
                .into_iter()
                .map(|warning| warning.about(self.name))
                .collect(),
            setup,
        })
    }

    fn gather(&self) -> Result<(Replies, Setup), Error> {
        let mut replies = Replies::default();
        self.detector.allow_any_scale();
        let ended =
            with_detectors(&[self.detector], self.options, &mut |detectors| {
                self.judge(detectors, &mut replies)?;
                if replies.fatal.is_none() {
                    replies.results =
                        Some(self.assess(detectors[0], &replies.answers)?);
                }
                Ok(())
            });
        match ended {
            Ok(setup) => Ok((replies, setup)),
            // It was found out on closing, so its answers may belong to other texts.
            Err(Error::Detector(err)) if self.spares_the_others(&err) => {
                let replies = Replies {
                    answers: self.failed_from(0, &err),
                    fatal: replies.fatal.or(Some(err)),
                    results: None,
                };
                Ok((replies, Setup::of(vec![self.detector.identity()])))
            }
            Err(err) => Err(err),
        }
    }

    /// Once the detector has met a fatal error, that stands for every answer that is left.
    fn judge(
        &self,
        detectors: &[&dyn Detector],
        replies: &mut Replies,
    ) -> Result<(), Error> {
        let runner = &self.options.runner;
        let samples = self.field.matrix.samples.iter();
        let samples = samples.map(|sample| Ok(sample.into_owned()));
        let ended = runner.run(detectors, samples, |_, answers| {
            replies.answers.push(answers);
            Ok(())
        });
        match ended {
            Err(Error::Detector(err)) if self.spares_the_others(&err) => {
                let rest = self.failed_from(replies.answers.len(), &err);
                runner.advance(rest.len());
                replies.answers.extend(rest);
                replies.fatal = Some(err);
                Ok(())
            }
            other => other,
        }
    }

    fn spares_the_others(&self, err: &DetectError) -> bool {
        !self.options.runner.is_stopped() && !err.stops_all()
    }

    fn failed_from(
        &self,
        place: usize,
        err: &DetectError,
    ) -> Vec<Vec<Answer>> {
        let rest = self.field.matrix.samples.iter().skip(place);
        rest.map(|sample| vec![Err(err.clone()); sample.answer_count()])
            .collect()
    }

    fn assess(
        &self,
        detector: &dyn Detector,
        answers: &[Vec<Answer>],
    ) -> Result<Results, Error> {
        let Field { matrix, .. } = self.field;
        let figures = |marks| {
            Figures::of(detector, self.field, marks, answers, self.attacker)
        };
        let flags = Marks::of_flags(matrix, answers);
        if !gives_scores_alone(answers.iter().flatten().flatten()) {
            self.detector.check_scale()?;
            return Ok(Results {
                at_budget: figures(&flags)?,
                tuned: None,
                own: None,
                has_own_verdicts: true,
            });
        }
        let scores = Marks::of_scores(matrix, answers);
        let has_own_verdicts = self.detector.check_scale().is_ok();
        Ok(Results {
            at_budget: figures(&scores)?,
            tuned: Some(tuned(self.field, &scores)),
            own: (self.is_deployed && has_own_verdicts)
                .then(|| figures(&flags))
                .transpose()?,
            has_own_verdicts,
        })
    }
}

/// Reports whether the flags are just the scores from some point up. If not, a
/// threshold would rank another detector than the one that was given.
fn gives_scores_alone<'a>(
    verdicts: impl Iterator<Item = &'a Verdict>,
) -> bool {
    let mut lowest_flagged = f64::INFINITY;
    let mut highest_passed = f64::NEG_INFINITY;
    let mut has_score = false;
    for verdict in verdicts {
        if !is_of_a_scorer(verdict) {
            return false;
        }
        let Some(score) = verdict.score() else { continue };
        has_score = true;
        if verdict.flagged() {
            lowest_flagged = lowest_flagged.min(score);
        } else if !verdict.undetermined() {
            highest_passed = highest_passed.max(score);
        }
    }
    has_score && highest_passed < lowest_flagged
}
