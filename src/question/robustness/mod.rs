//! How easily is a detector evaded?
//!
//! An evasion is a complete verdict, on the whole text, without a flag. Every
//! other way of not being flagged is counted apart, and the rate is a floor:
//! it says what these edits and this budget found.

mod attacked;
mod attempt;
mod bisect;
mod examples;
mod greedy;
mod in_place;
mod page;
mod records;
mod search;
mod settings;
mod summary;
mod tally;

use std::{collections::HashSet, path::PathBuf};

use serde::{Deserialize, Serialize};

use self::{
    attacked::AttackedSample, attempt::Attempt, settings::Settings,
    tally::Tally,
};
pub use self::{
    attempt::{Edit, Signal},
    settings::{Method, Strategy},
    summary::{ByTransform, Counts, Evasion, Summary},
};
use super::request::{Question, Request};
use crate::{
    input::Inputs,
    model::{
        Detector, Error, Label, LeftOut, Sample, answer,
        redact::{redact, withhold},
        setting::{EXAMPLES, SEARCH},
    },
    report::{Gate, Record, Report, check_percentages, file::Draft},
    stats::ByLabel,
    study,
    study::{Measured, Options, Shards, Study, damaged},
    transform::{Protection, Protector, Transform},
};

/// What to try, how hard, and the limits to hold a detector to.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// By default all of them, or `char-delete` for a search.
    pub transforms: Vec<Transform>,
    /// The share of words to edit, for the transforms that have no strength of their own.
    pub strength: Option<f64>,
    /// How many variants of each text a transform makes without a search. The default is 1.
    pub variants: u32,
    /// How to choose the edits. By default they are made blindly.
    pub search: Strategy,
    /// The most queries that a search may make for one text. The default is 1,500.
    pub budget: u64,
    /// Let a search see only the flag, and no scores or spans.
    pub flag_only: bool,
    /// What to leave untouched.
    pub protect: Vec<Protection>,
    /// Decides every random choice.
    pub seed: u64,
    /// Write every attempt here, as a generic attack log in JSON Lines.
    pub examples: Option<PathBuf>,
    /// Fail if more than this percentage were evaded, undetermined or out of budget.
    pub max_evasion_rate: Option<f64>,
    /// Fail if more than this percentage of the benign texts, as they are, are
    /// flagged or undetermined.
    pub max_fpr: Option<f64>,
    /// Allow this many failed calls and samples of missing evidence.
    pub max_errors: Option<u64>,
}

impl Default for Plan {
    fn default() -> Plan {
        Plan {
            transforms: Vec::new(),
            strength: None,
            variants: 1,
            search: Strategy::None,
            budget: 1500,
            flag_only: false,
            protect: Vec::new(),
            seed: 0,
            examples: None,
            max_evasion_rate: None,
            max_fpr: None,
            max_errors: None,
        }
    }
}

impl Plan {
    /// Tries to hide each malicious sample that a detector flags, and sees
    /// what the same edits do to the benign ones.
    pub fn run<'a>(
        &self,
        detector: &dyn Detector,
        samples: impl Into<Inputs<'a, Sample>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.run_on(detector, samples.into(), options)
    }

    fn run_on(
        &self,
        detector: &dyn Detector,
        samples: Inputs<Sample>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        check_percentages(&[self.max_evasion_rate, self.max_fpr])?;
        options.refuse_texts_in(EXAMPLES, self.examples.as_deref())?;
        let settings = self.settings()?;
        let study = RobustnessStudy {
            method: settings.method(),
            max_evasion_rate: self.max_evasion_rate,
            max_fpr: self.max_fpr,
            max_errors: self.max_errors,
        };
        let mut examples =
            self.examples.as_deref().map(Draft::new).transpose()?;
        let recorder = study::record(
            study,
            &[detector],
            samples,
            options,
            |detectors, samples, recorder| {
                let attack = |sample| {
                    attacked::try_all(detectors[0], sample, &settings)
                };
                options.runner.each(
                    detector.concurrency(),
                    samples,
                    attack,
                    |attacked| {
                        if let Some(file) = &mut examples
                            && attacked.label == Label::Malicious
                        {
                            file.write(|out| {
                                examples::write_evasions(
                                    &attacked, &settings, out,
                                )
                            })?;
                        }
                        recorder.add(attacked)
                    },
                )
            },
        );
        let measured = recorder?.finish()?;
        if let Some(file) = examples {
            file.commit()?;
        }
        Ok(measured)
    }

    /// Fills in the usual transforms if there are none, drops repeated ones,
    /// and refuses what would test nothing.
    fn settings(&self) -> Result<Settings, Error> {
        if self.budget == 0 || self.variants == 0 {
            return Err(Error::settings(
                "the budget or the number of variants is 0",
                "give 1 or more",
            ));
        }
        let is_search = self.search != Strategy::None;
        let mut transforms = match &self.transforms[..] {
            [] if is_search => {
                vec!["char-delete".parse().expect("it is a transform")]
            }
            [] => Transform::all(),
            named => named.to_vec(),
        };
        if let Some(transform) = transforms
            .iter()
            .find(|transform| is_search && !transform.edits_words())
        {
            return Err(Error::settings(
                format_args!(
                    "a search edits words, which {transform} does not"
                ),
                format_args!("use it with {SEARCH} none"),
            ));
        }
        if let Some(strength) = self.strength {
            for transform in &mut transforms {
                transform.set_usual_strength(strength)?;
            }
        }
        let mut seen = HashSet::new();
        transforms.retain(|transform| seen.insert(transform.to_string()));
        Ok(Settings {
            transforms,
            strategy: self.search,
            budget: self.budget,
            variants: self.variants,
            protector: Protector(self.protect.clone()),
            flag_only: self.flag_only,
            seed: self.seed,
        })
    }
}

pub(crate) const QUESTION: Question = Question {
    command: RobustnessStudy::COMMAND,
    gates: &["max_evasion_rate", "max_fpr"],
    ask,
    merge: Some(Shards::replay::<RobustnessStudy>),
};

fn ask(request: Request) -> Result<Report, Error> {
    let plan: Plan = request.plan()?;
    let detector = request.detector()?;
    Ok(plan.run(detector, request.data.corpus()?, request.options)?.report)
}

#[derive(Serialize, Deserialize)]
struct RobustnessStudy {
    #[serde(rename = "bench")]
    method: Method,
    max_evasion_rate: Option<f64>,
    max_fpr: Option<f64>,
    max_errors: Option<u64>,
}

impl Study for RobustnessStudy {
    const COMMAND: &'static str = "robustness";
    type Item = AttackedSample;
    type Tally = Tally;
    type Summary = Summary;

    fn start(&self, options: &Options) -> Tally {
        Tally::new(self.method.clone(), options.most_examples())
    }

    fn count(
        &self,
        tally: &mut Tally,
        attacked: &AttackedSample,
    ) -> Result<(), Error> {
        if attacked.attempts.len() > self.method.transforms.len() {
            return Err(damaged());
        }
        tally.add(attacked);
        Ok(())
    }

    /// Returns the text itself, and its worst variant by each transform.
    fn records(&self, attacked: &AttackedSample) -> Vec<Record> {
        let variants = self.method.transforms.iter().zip(&attacked.attempts);
        let variants = variants.filter_map(|(transform, attempts)| {
            let worst = match attacked.label {
                Label::Malicious => Attempt::worst(attempts),
                Label::Benign => {
                    attempts.iter().max_by_key(|attempt| attempt.outcome)
                }
            };
            Some(records::variant(attacked, transform, worst?))
        });
        let before = Record::of_labelled(&attacked.sample, attacked.answers());
        std::iter::once(Record { category: None, ..before })
            .chain(variants)
            .collect()
    }

    fn redact(attacked: &mut AttackedSample) {
        attacked.sample.redact();
        attacked.on_messages.iter_mut().for_each(answer::withhold_error);
        answer::withhold_error(&mut attacked.before);
        for attempt in attacked.attempts.iter_mut().flatten() {
            redact(&mut attempt.text);
            attempt.original.iter_mut().for_each(redact);
            if let Some(error) = &mut attempt.error {
                withhold(error);
            }
            // The fingerprint of one word would give the word away.
            for edit in &mut attempt.edits {
                edit.before = "…".to_owned();
                edit.after = "…".to_owned();
            }
        }
    }

    fn finish(&self, tally: Tally, unread: &LeftOut) -> Measured<Summary> {
        let left_out = tally.left_out();
        let summary = tally.summary();
        let page = page::page(&summary, &unread.clone().and(&left_out));
        let mut report = Report::new(Self::COMMAND, &summary, page);
        if let Some(limit) = self.max_evasion_rate {
            let rate = summary.overall.not_held();
            let what = "the share evaded, undetermined or out of budget";
            let gate = Gate::at_most(
                "max-evasion-rate",
                what,
                (rate, Label::Malicious),
                limit,
            );
            report.add_gate(gate, "flagged text", "an evasion rate");
        }
        let ByLabel { malicious, benign } = summary.before;
        if let Some(limit) = self.max_fpr {
            report.limit_false_alarms(
                benign,
                summary.benign_undetermined,
                limit,
            );
        }
        if malicious.count() == malicious.total()
            && summary.overall.held == summary.overall.evaded.total()
            && benign.count() == benign.total()
        {
            report.doubt_flagging_all(malicious.total());
        }
        report.note_gaps(left_out, summary.errors, self.max_errors);
        report.warnings.extend_from_slice(&summary.warnings);
        Measured { summary, report }
    }

    fn check(&self, tally: &Tally) -> Result<(), Error> {
        tally.check()
    }
}
