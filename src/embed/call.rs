//! One call from Python.

use std::{
    collections::HashMap,
    io,
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    opened::{Asked, Opened, only_answer, role_of_name},
    tally::Tally,
};
use crate::{
    detector::Cache,
    harness::AgentSpec,
    input::{Dataset, columns::Columns, json},
    model::{Detector, Error, Order, Phrase, Spelling, Verdict},
    question,
    question::{
        Request,
        agent::{Agent, Judge, Task, ToolCall},
        allowlist::Policy,
        scan,
    },
    report::{GateOn, Report, file},
    run::Runner,
    study::{Options, Regression, with_detectors},
};

/// The options of one call, and the work that it can do.
pub struct Call {
    options: Options,
    cache: Option<PathBuf>,
}

/// The keywords that any function may have.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keywords {
    threads: usize,
    /// Whether all must be done on the caller's thread.
    serial: bool,
    redact: bool,
    rows: bool,
    max_examples: Option<usize>,
    cache: Option<PathBuf>,
    against: Option<PathBuf>,
    fail_on_regression: Option<Regression>,
    gate_on: Option<GateOn>,
}

/// What a question is asked about.
#[derive(Default)]
#[allow(missing_docs, reason = "each is the argument of its name")]
pub struct Subjects<'a> {
    pub detectors: Vec<&'a Opened>,
    /// `None` stands for the question's mock.
    pub agent: Option<&'a dyn Agent>,
    pub attacker: Option<&'a dyn Agent>,
    pub judge: Option<&'a dyn Judge>,
    pub policy: Option<&'a Policy>,
}

/// What a question is given to read.
pub enum Data {
    /// Texts in memory.
    Columns(Box<Columns>),
    /// Paths, and how to read them, in JSON.
    Files(String),
}

impl Call {
    /// Reads its keywords. Its work ends with an error once `stop` is set.
    pub fn new(keywords: &str, stop: Arc<AtomicBool>) -> Result<Call, Error> {
        let keywords: Keywords = json::argument(keywords)?;
        let runner = Runner::new().threads(keywords.threads).until(stop);
        let options = Options {
            runner: if keywords.serial { runner.serial() } else { runner },
            redact: keywords.redact,
            rows: keywords.rows,
            max_examples: keywords.max_examples,
            against: keywords.against,
            fail_on_regression: keywords.fail_on_regression,
            gate_on: keywords.gate_on,
            ..Options::default()
        };
        Ok(Call { options, cache: keywords.cache })
    }

    /// Reports whether all its work is done on the caller's thread.
    pub fn is_serial(&self) -> bool {
        self.options.runner.is_serial()
    }

    /// Opens a value of `--agent`. Its replies are texts, so a call that
    /// redacts those does not cache them.
    pub fn open_agent(&self, name: &str) -> Result<Box<dyn Agent>, Error> {
        let cache = self.cache.as_deref().filter(|_| !self.options.redact);
        AgentSpec::parse(name)?.open(cache)
    }

    /// Runs the plan of the question that `command` names.
    pub fn ask(
        &self,
        command: &str,
        plan: &str,
        subjects: Subjects,
        data: Data,
    ) -> Result<Report, Error> {
        let Some(question) = question::named(command) else {
            return Err(Error::settings(
                format_args!("there is no question {command}"),
                "install slipgauge again",
            ));
        };
        let data = match data {
            Data::Columns(columns) => Dataset::Columns(*columns),
            Data::Files(files) => Dataset::Files(json::argument(&files)?),
        };
        let detectors = self.open(&subjects.detectors, &data.paths())?;
        let request = Request {
            plan,
            data,
            detectors: &Vec::from_iter(detectors.iter().map(Box::as_ref)),
            spec: subjects
                .detectors
                .first()
                .and_then(|detector| detector.spec.as_ref()),
            agent: subjects.agent,
            attacker: subjects.attacker,
            judge: subjects.judge,
            policy: subjects.policy,
            options: &self.options,
        };
        (question.ask)(request).map_err(|err| self.options.screen(err))
    }

    /// Counts attacks for `bypass`, or labelled texts for `corpus`.
    pub fn count(
        &self,
        command: &str,
        detector: &Opened,
        columns: Columns,
    ) -> Result<Tally, Error> {
        let detectors = self.open(&[detector], &[])?;
        Tally::count(
            command,
            &*detectors[0],
            Dataset::Columns(columns),
            &self.options,
        )
        .map_err(|err| self.options.screen(err))
    }

    /// Returns the distinct verdicts in JSON, and each text's index among
    /// them. Most texts share a few, and Python objects are dear to make.
    pub fn detect(
        &self,
        detector: &Opened,
        texts: &[&str],
        role: Option<&str>,
    ) -> Result<(Vec<String>, Vec<usize>), Error> {
        let role = role.map(role_of_name).transpose()?;
        let detectors = self.open(&[detector], &[])?;
        detectors[0].need_rewrites();
        let mut distinct = HashMap::new();
        let mut indexes = Vec::new();
        with_detectors(&[&*detectors[0]], &self.options, &mut |detectors| {
            self.options.runner.run(
                detectors,
                texts.iter().map(|text| Ok(Asked::new(text, role))),
                |_, answers| {
                    let next = distinct.len();
                    let verdict = verdict_json(&only_answer(answers)?)?;
                    indexes.push(*distinct.entry(verdict).or_insert(next));
                    Ok(())
                },
            )
        })?;
        let mut distinct = Vec::from_iter(distinct);
        distinct.order_by_key(|&(_, index)| index);
        Ok((
            distinct.into_iter().map(|(verdict, _)| verdict).collect(),
            indexes,
        ))
    }

    /// Returns JSON with the `rows` that `scan --json` prints, and the `warnings` about the input.
    pub fn scan(
        &self,
        detector: &Opened,
        columns: Columns,
    ) -> Result<String, Error> {
        let detectors = self.open(&[detector], &[])?;
        let options = Options::counts_only(&self.options.runner);
        let samples = Dataset::Columns(columns).texts()?;
        let warnings = json!(samples.provenance().warnings);
        let mut rows = Vec::new();
        scan::Plan::default().stream(
            &*detectors[0],
            samples,
            &options,
            &mut |row| {
                rows.push(
                    serde_json::to_string(row).map_err(io::Error::from)?,
                );
                Ok(())
            },
        )?;
        Ok(format!(
            r#"{{"rows": [{}], "warnings": {warnings}}}"#,
            rows.join(",")
        ))
    }

    fn open(
        &self,
        detectors: &[&Opened],
        inputs: &[PathBuf],
    ) -> Result<Vec<Box<dyn Detector>>, Error> {
        file::check(self.cache.as_slice(), inputs)?;
        let cache = self.cache.as_deref().map(Cache::open).transpose()?;
        let open = |detector: &&Opened| {
            Ok(Box::new(detector.for_run(cache.as_ref())?) as _)
        };
        detectors.iter().map(open).collect()
    }
}

/// Returns an error's message, with each setting as its keyword.
pub fn message(err: &Error) -> String {
    Phrase::of(err).spelled(Spelling::Keyword).to_owned()
}

/// Returns the keys of the options in [`Data::Files`].
pub fn input_keys() -> Vec<String> {
    crate::input::Options::keys()
}

/// Returns a verdict as the arguments of Python's `Verdict`.
pub fn verdict_json(verdict: &Verdict) -> Result<String, Error> {
    let findings = verdict.findings().iter().map(|finding| {
        let field = finding.matched_field.as_deref().unwrap_or_default();
        (&finding.rule_id, &finding.category, finding.severity, field)
    });
    let parts = (
        verdict.flagged(),
        Vec::from_iter(findings),
        verdict.not_evaluated(),
        verdict.score(),
        verdict.rewrite(),
    );
    Ok(serde_json::to_string(&parts).map_err(io::Error::from)?)
}

/// Returns what a task's simulated tool answers. Both are in JSON.
pub fn simulate(
    task: &str,
    tool: &str,
    arguments: &str,
) -> Result<String, Error> {
    let arguments: Value =
        serde_json::from_str(arguments).unwrap_or(json!(arguments));
    Ok(json::argument::<Task>(task)?.simulate(&ToolCall::new(tool, arguments)))
}
