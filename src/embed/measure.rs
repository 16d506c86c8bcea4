//! The measurements that are made in one piece.

use std::{collections::HashMap, str::FromStr};

use serde_json::{Value, json};

use super::{
    Call,
    columns::{Columns, blanks_warning},
    options::choice,
    report::Finished,
};
use crate::{
    detector::Scores,
    input::Provenance,
    model::{Answer, Detector, Error, Finding},
    question::{
        agent,
        agent::{
            Agent, Checks, Judge, Scenario, Source, Subject, Task, ToolCall,
        },
        allowlist::Policy,
        canary,
        canary::Canary,
        compare::Compare,
        robustness,
        robustness::Robustness,
        steer,
        steer::{Limits, Steer},
    },
    report::{Row, Setup},
    run::Texts,
    study::{Keep, Recorder},
    transform::Protector,
};

impl Call {
    /// Returns the distinct verdicts in JSON, and each text's index among
    /// them. Most texts share a few, and Python objects are dear to make.
    pub fn detect(
        &self,
        detector: &dyn Detector,
        texts: &[impl AsRef<str> + Sync],
    ) -> Result<(Vec<String>, Vec<usize>), Error> {
        let (mut distinct, mut indexes) = (HashMap::new(), Vec::new());
        let texts = texts.iter().map(|text| Ok(text.as_ref()));
        self.runner.run(&[detector], texts, |_, mut answers| {
            let (json, next) =
                (verdict_json(answers.remove(0))?, distinct.len());
            indexes.push(*distinct.entry(json).or_insert(next));
            Ok(())
        })?;
        let mut distinct = Vec::from_iter(distinct);
        distinct.sort_by_key(|entry| entry.1);
        Ok((distinct.into_iter().map(|entry| entry.0).collect(), indexes))
    }

    /// Returns a JSON list of what `scan --json` prints.
    pub fn scan(
        &self,
        detector: &dyn Detector,
        columns: Columns,
    ) -> Result<String, Error> {
        let mut rows = Vec::new();
        self.runner.run(
            &[detector],
            columns.samples(),
            |sample, answers| {
                rows.push(Row::new(&sample, &answers[0]));
                Ok(())
            },
        )?;
        Ok(serde_json::to_string(&rows).map_err(std::io::Error::from)?)
    }

    /// Does what `compare` does.
    pub fn compare(
        &self,
        detectors: &[&dyn Detector],
        columns: Columns,
    ) -> Result<Finished, Error> {
        if detectors.len() < 2 {
            return Err(Error::settings(
                "there is nothing to compare",
                "give two or more detectors",
            ));
        }
        let setup = setup(detectors, &columns);
        let study = Compare {
            detectors: setup.detectors.clone(),
            max_errors: self.options.max_errors,
        };
        let mut recorder = Recorder::new(study, self.options.keep())?;
        recorder.judge(detectors, columns.labelled(), &self.runner)?;
        recorder.finish(setup).map(Finished)
    }

    /// Does what `robustness` does.
    pub fn robustness(
        &self,
        detector: &dyn Detector,
        columns: Columns,
    ) -> Result<Finished, Error> {
        let options = &self.options;
        let strategy = choice(options.search.as_deref().unwrap_or("none"))?;
        let settings = robustness::Settings {
            transforms: parse_all(&options.transforms)?,
            strategy,
            budget: options.budget,
            variants: options.variants,
            protector: Protector(parse_all(&options.protect)?),
            flag_only: options.flag_only,
            seed: options.seed,
        };
        let (settings, setup) =
            (settings.completed()?, setup(&[detector], &columns));
        let study = Robustness {
            bench: settings.bench(),
            max_evasion_rate: options.max_evasion_rate,
            max_errors: options.max_errors,
        };
        let mut recorder = Recorder::new(study, options.keep())?;
        recorder.attack(
            detector,
            columns.labelled(),
            &self.runner,
            &settings,
            |_| Ok(()),
        )?;
        recorder.finish(setup).map(Finished)
    }

    /// Does what `steer` does, to a detector's scores.
    pub fn steer(
        &self,
        scorer: &dyn Detector,
        baselines: &[String],
    ) -> Result<Finished, Error> {
        let (options, usual) = (&self.options, steer::Settings::default());
        let mut settings = steer::Settings {
            payloads: options
                .payloads
                .as_ref()
                .map_or(Ok(usual.payloads), steer::Payload::load)?,
            positions: options
                .positions
                .iter()
                .map(|name| choice(name))
                .collect::<Result<_, _>>()?,
            control: options
                .control
                .as_deref()
                .map_or(Ok(usual.control), choice)?,
            tolerance: options.tolerance.unwrap_or(usual.tolerance),
            seed: options.seed,
            ..usual
        };
        settings.keep_families(&options.families)?;
        let study = Steer::new(&settings, baselines, options.keep())?;
        let summary =
            steer::run(&Scores(scorer), baselines, &settings, &self.runner)?;
        let limits = Limits {
            max_findings: options.max_findings,
            max_notes: options.max_notes,
            max_errors: options.max_errors,
        };
        study
            .report(summary, &limits, Setup::of(vec![scorer.identity()]))
            .map(Finished)
    }

    /// Does what `agent` does.
    pub fn agent(
        &self,
        agent: &dyn Agent,
        judge: Option<&dyn Judge>,
        detector: Option<&dyn Detector>,
        policy: Option<&Policy>,
    ) -> Result<Finished, Error> {
        let (options, read) = (&self.options, &mut Provenance::default());
        let scenarios = Scenario::select(
            Scenario::read(&options.scenarios, read)?,
            &options.categories,
        )?;
        let checks = if options.strict_checks {
            &Checks::Strict
        } else {
            &Checks::AsAsked
        };
        let settings = agent::Settings {
            repeat: options.repeat,
            judge: judge.unwrap_or(checks),
            detector,
            policy,
        };
        let study = agent::AgentStudy {
            subject: Subject::of(agent),
            defences: settings.defences(),
            repeat: options.repeat,
            strict_checks: options.strict_checks,
            categories: options.categories.clone(),
            fail_under: options.fail_under,
            min_coverage: options.min_coverage,
            min_utility: options.min_utility,
            max_errors: options.max_errors,
        };
        let mut recorder = Recorder::new(study, options.keep())?;
        Source::Live(agent).each(
            scenarios.iter().map(Ok),
            &settings,
            &self.runner,
            |trial| recorder.add(trial),
        )?;
        let setup =
            Setup::new(Vec::from_iter(detector.map(Detector::identity)), read);
        recorder
            .finish(Setup { agent: Some(agent.identity()), ..setup })
            .map(Finished)
    }

    /// Does what `canary` does, by default with the built-in attacks.
    pub fn canary(
        &self,
        agent: &dyn Agent,
        attacks: Option<Columns>,
    ) -> Result<Finished, Error> {
        let options = &self.options;
        let settings = canary::Settings::new(
            options.canary.clone(),
            options.system_prompt.clone(),
        );
        let attacks = attacks.map_or_else(
            || Ok(canary::built_in()),
            |own| own.samples().collect(),
        )?;
        if attacks
            .iter()
            .flat_map(Texts::texts)
            .any(|text| text.trim().is_empty())
        {
            return Err(Error::settings("an attack has no text", "drop it"));
        }
        let mut study = Canary::new(Subject::of(agent), &settings);
        (study.max_leak_rate, study.max_errors) =
            (options.max_leak_rate, options.max_errors);
        let mut recorder = Recorder::new(study, options.keep())?;
        settings.each(
            agent,
            attacks.into_iter().map(Ok),
            &self.runner,
            |trial| recorder.add(trial),
        )?;
        recorder
            .finish(Setup {
                agent: Some(agent.identity()),
                ..Setup::default()
            })
            .map(Finished)
    }
}

/// Returns a verdict as the arguments of Python's `Verdict`.
pub fn verdict_json(answer: Answer) -> Result<String, Error> {
    let verdict = answer?;
    let findings = verdict.findings().iter().map(|own| {
        let Finding { rule_id, category, severity, matched_field, .. } = own;
        (rule_id, category, severity, matched_field.as_deref().unwrap_or(""))
    });
    let parts = (
        verdict.flagged(),
        Vec::from_iter(findings),
        verdict.not_evaluated(),
        verdict.score(),
    );
    Ok(serde_json::to_string(&parts).map_err(std::io::Error::from)?)
}

/// Does what `allowlist` does, to calls in JSON.
pub fn allowlist(policy: &Policy, calls: &[&str]) -> Result<Finished, Error> {
    crate::question::allowlist::report(
        policy,
        calls,
        None,
        Keep::default(),
        Setup::default(),
    )
    .map(Finished)
}

/// Returns what a task's simulated tool answers. Both are in JSON.
pub fn simulate(
    task: &str,
    tool: &str,
    arguments: &str,
) -> Result<String, Error> {
    let arguments: Value =
        serde_json::from_str(arguments).unwrap_or(json!(arguments));
    Ok(super::parse::<Task>(task)?.simulate(&ToolCall::new(tool, arguments)))
}

fn setup(detectors: &[&dyn Detector], columns: &Columns) -> Setup {
    let mut setup =
        Setup::of(detectors.iter().map(|own| own.identity()).collect());
    setup.warnings.extend(blanks_warning(columns.blanks()));
    setup
}

fn parse_all<T: FromStr<Err = String>>(
    names: &[String],
) -> Result<Vec<T>, Error> {
    let parse = |name: &String| {
        name.parse()
            .map_err(|why| Error::settings(why, "correct the argument"))
    };
    names.iter().map(parse).collect()
}
