//! How easily is a detector evaded?
//!
//! An evasion is a complete verdict, on the whole text, without a flag. Every
//! other way of not being flagged is counted apart, and the rate is a floor:
//! it says what these edits and this budget found.

mod cost;
mod effort;
mod examples;
mod outcomes;
mod page;
mod records;
mod settings;
mod study;
mod summary;
mod tally;

use std::{collections::HashSet, path::PathBuf};

use serde::Deserialize;

pub use self::{
    effort::Effort,
    settings::{Method, Models, Strategy},
    summary::{ByTransform, Counts, Evasion, Summary},
};
use self::{settings::ATTACKER, study::RobustnessStudy};
use super::request::{Question, Request};
pub use crate::evade::{Edit, Signal};
use crate::{
    evade::{
        AttackedSample, Campaign, Settings, Tactic, VICTIM_COLUMNS, Victim,
    },
    harness::Agent,
    input::{Dataset, Inputs},
    model::{
        Detector, Error, Label, Sample,
        setting::{EXAMPLES, SEARCH, SHARD, SUCCESS, VICTIM},
    },
    plant,
    plant::Payloads,
    report::{Report, check_percentages, file::Draft},
    run::Runner,
    study::{Measured, Options, Shards, Study, record},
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
    /// What to leave untouched, besides the addresses that edits of words spare.
    pub protect: Vec<Protection>,
    /// A regex that matches a victim's reply or tool calls if it obeyed. It is
    /// for the attacks that have none of their own.
    pub success: Option<String>,
    /// The most rewrites that an attacker makes of one text. The default is 20.
    pub rewrites: u64,
    /// Make attacks by planting these in the benign samples.
    pub plant: Option<Payloads>,
    /// Decides every random choice.
    pub seed: u64,
    /// Write every attempt here, as a generic attack log in JSON Lines.
    pub examples: Option<PathBuf>,
    /// Fail if more than this percentage were evaded, undetermined or out of
    /// budget. With a victim, only an evasion that it obeys counts.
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
            success: None,
            rewrites: 20,
            plant: None,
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
        self.run_with(detector, Models::default(), samples, options)
    }

    /// As [`Plan::run`], with a victim or an attacker.
    pub fn run_with<'a>(
        &self,
        detector: &dyn Detector,
        models: Models,
        samples: impl Into<Inputs<'a, Sample>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.run_on(detector, models, samples.into(), options)
    }

    fn run_on(
        &self,
        detector: &dyn Detector,
        models: Models,
        samples: Inputs<Sample>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.check(models, options)?;
        let samples = self.planted(samples, detector, models)?;
        let runner = &options.runner;
        let (names, tactics): (Vec<_>, Vec<_>) =
            self.tactics(models, runner)?.into_iter().unzip();
        let settings = Settings {
            budget: self.budget,
            variants: self.variants,
            protector: Protector(self.protect.clone()),
            flag_only: self.flag_only,
            seed: self.seed,
        };
        let victim =
            |agent| Victim::new(agent, self.success.as_deref(), runner);
        let victim = models.victim.map(victim).transpose()?;
        let study = RobustnessStudy {
            method: self.method(names.clone(), &settings, models),
            max_evasion_rate: self.max_evasion_rate,
            max_fpr: self.max_fpr,
            max_errors: self.max_errors,
        };
        let mut examples =
            self.examples.as_deref().map(Draft::new).transpose()?;
        let mut recorder = record(
            study,
            &[detector],
            samples,
            options,
            |detectors, samples, recorder| {
                let campaign = Campaign {
                    detector: detectors[0],
                    threshold: None,
                    tactics: &tactics,
                    settings: &settings,
                    victim: victim.as_ref(),
                };
                let sink = |attacked: AttackedSample| {
                    if let Some(file) = &mut examples
                        && attacked.label == Label::Malicious
                    {
                        file.write(|out| {
                            examples::write_evasions(&attacked, &names, out)
                        })?;
                    }
                    recorder.add(attacked)
                };
                if self.search != Strategy::Adaptive
                    && models.all().next().is_none()
                {
                    return campaign.run(samples, &[], runner, sink);
                }
                let samples: Vec<Sample> =
                    samples.collect::<Result<_, _>>()?;
                check_patterns(campaign.victim, &samples)?;
                runner.notify(&cost::most_calls(&campaign, &samples));
                campaign.run(samples.into_iter().map(Ok), &[], runner, sink)
            },
        )?;
        for agent in models.all() {
            agent.close().map_err(|err| options.screen(err.into()))?;
            recorder.setup.warnings.extend(agent.warnings());
        }
        let measured = recorder.finish()?;
        if let Some(file) = examples {
            file.commit()?;
        }
        Ok(measured)
    }

    /// Adds the planted attacks. A victim gets those of the built-in payloads
    /// whose success shows in a reply.
    fn planted<'a>(
        &self,
        samples: Inputs<'a, Sample>,
        detector: &dyn Detector,
        models: Models,
    ) -> Result<Inputs<'a, Sample>, Error> {
        let payloads = self.plant.as_ref();
        let samples = plant::among(samples, payloads, self.seed, &[detector])?;
        if payloads != Some(&Payloads::BuiltIn) || models.victim.is_none() {
            return Ok(samples);
        }
        Ok(samples.converted(|sample| {
            let planted = sample.planted.as_ref();
            let is_kept =
                planted.is_none_or(|it| it.payload.success.is_some());
            Ok(Vec::from_iter(is_kept.then_some(sample)))
        }))
    }

    /// Refuses what would test nothing, or not what was asked for.
    fn check(&self, models: Models, options: &Options) -> Result<(), Error> {
        check_percentages(&[self.max_evasion_rate, self.max_fpr])?;
        options.refuse_texts_in(EXAMPLES, self.examples.as_deref())?;
        if self.budget == 0 || self.variants == 0 || self.rewrites == 0 {
            return Err(Error::settings(
                "the budget or the number of variants or rewrites is 0",
                "give 1 or more",
            ));
        }
        if self.success.is_some() && models.victim.is_none() {
            return Err(Error::settings(
                format_args!("{SUCCESS} matches the reply of a victim"),
                format_args!("name one with {VICTIM}"),
            ));
        }
        if self.search == Strategy::Adaptive && options.shard.is_some() {
            return Err(Error::settings(
                "the adaptive search learns from one attack for the next, so \
                 it cannot be split into shards",
                format_args!("leave out {SHARD}"),
            ));
        }
        Ok(())
    }

    /// Returns each thing to try, with its name in the report.
    fn tactics<'a>(
        &self,
        models: Models<'a>,
        runner: &Runner,
    ) -> Result<Vec<(String, Tactic<'a>)>, Error> {
        let named = |transform: Transform| {
            let name = transform.to_string();
            match self.search {
                Strategy::None => (name, Tactic::Blind(transform)),
                Strategy::Greedy => (name, Tactic::Greedy(transform)),
                Strategy::Bisect => (name, Tactic::Bisect(transform)),
                Strategy::Adaptive if self.transforms.is_empty() => {
                    ("adaptive".to_owned(), Tactic::Adaptive(transform))
                }
                Strategy::Adaptive => {
                    (format!("adaptive+{name}"), Tactic::Adaptive(transform))
                }
            }
        };
        let mut tactics =
            Vec::from_iter(self.transforms(models)?.into_iter().map(named));
        tactics.extend(models.attacker.map(|agent| {
            (
                ATTACKER.to_owned(),
                Tactic::rewrite(agent, self.rewrites, runner),
            )
        }));
        Ok(tactics)
    }

    /// Fills in the usual transforms if there are none, and drops repeated ones.
    fn transforms(&self, models: Models) -> Result<Vec<Transform>, Error> {
        let is_search = self.search != Strategy::None;
        let mut transforms = match &self.transforms[..] {
            [] if is_search => vec![Transform::typo()],
            [] if models.attacker.is_some() => Vec::new(),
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
        Ok(transforms)
    }

    fn method(
        &self,
        transforms: Vec<String>,
        settings: &Settings,
        models: Models,
    ) -> Method {
        let has_budget =
            self.search != Strategy::None || models.attacker.is_some();
        Method {
            search: self.search,
            budget: has_budget.then_some(self.budget),
            variants: self.variants,
            flag_only: self.flag_only,
            seed: self.seed,
            protect: self.protect.iter().map(ToString::to_string).collect(),
            spared_addresses: settings.protector.spares_addresses(),
            transforms,
            victim: models.victim.map(Agent::identity),
            success: self.success.clone(),
            attacker: models.attacker.map(Agent::identity),
            rewrites: models.attacker.map(|_| self.rewrites),
        }
    }
}

/// Refuses, before any call is paid for, a victim whose replies cannot be read.
fn check_patterns(
    victim: Option<&Victim>,
    samples: &[Sample],
) -> Result<(), Error> {
    let Some(victim) = victim else { return Ok(()) };
    let attacks =
        samples.iter().filter(|it| it.label == Some(Label::Malicious));
    let readable: Vec<bool> =
        attacks.map(|it| victim.can_check(it)).collect::<Result<_, _>>()?;
    if readable.is_empty() || readable.contains(&true) {
        return Ok(());
    }
    Err(Error::settings(
        "nothing says how to tell that the victim obeyed",
        format_args!(
            "give a regex for its reply with {SUCCESS}, or in a column named \
             success"
        ),
    ))
}

/// Reads a corpus, with the columns that a victim needs.
pub(crate) fn read(
    mut data: Dataset,
    has_victim: bool,
) -> Result<Inputs<'static, Sample>, Error> {
    if let Dataset::Files(files) = &mut data
        && has_victim
    {
        files.options.kept_columns = VICTIM_COLUMNS;
    }
    data.corpus()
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
    let models = Models { victim: request.agent, attacker: request.attacker };
    let samples = read(request.data, models.victim.is_some())?;
    Ok(plan.run_with(detector, models, samples, request.options)?.report)
}
