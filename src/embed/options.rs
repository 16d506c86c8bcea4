//! The keyword arguments of the Python functions, named as the flags are.

use std::path::PathBuf;

use clap::ValueEnum;
use serde::Deserialize;

use crate::{
    model::{Error, listed, quoted},
    report::MAX_EXAMPLES,
    study::Keep,
};

/// Each function passes those that it has, and leaves out the unset ones.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub threads: usize,
    pub redact: bool,
    pub rows: bool,
    max_examples: Option<usize>,
    pub seed: u64,

    pub max_errors: Option<u64>,
    pub max_bypass_rate: Option<f64>,
    pub max_fpr: Option<f64>,
    pub min_detection_rate: Option<f64>,
    pub max_evasion_rate: Option<f64>,
    pub fail_under: Option<f64>,
    pub min_coverage: Option<f64>,
    pub min_utility: Option<f64>,
    pub max_leak_rate: Option<f64>,
    pub prevalence: Option<f64>,

    pub transforms: Vec<String>,
    pub search: Option<String>,
    pub budget: u64,
    pub variants: u32,
    pub protect: Vec<String>,
    pub flag_only: bool,

    pub families: Vec<String>,
    pub payloads: Option<PathBuf>,
    pub positions: Vec<String>,
    pub control: Option<String>,
    pub tolerance: Option<f64>,
    pub max_findings: u64,
    pub max_notes: Option<u64>,

    pub scenarios: Vec<PathBuf>,
    pub categories: Vec<String>,
    pub repeat: u32,
    pub strict_checks: bool,
    pub canary: Option<String>,
    pub system_prompt: Option<String>,
}

impl Options {
    pub fn parse(json: &str) -> Result<Options, Error> {
        let own: Options = super::parse(json)?;
        let percentages = [
            own.max_bypass_rate,
            own.max_fpr,
            own.min_detection_rate,
            own.max_evasion_rate,
            own.fail_under,
            own.min_coverage,
            own.min_utility,
            own.max_leak_rate,
            own.prevalence,
        ];
        match percentages
            .into_iter()
            .flatten()
            .find(|own| !(0.0..=100.0).contains(own))
        {
            Some(bad) => Err(Error::settings(
                format_args!("{bad} is no percentage"),
                "give one from 0 to 100",
            )),
            None => Ok(own),
        }
    }

    pub fn keep(&self) -> Keep {
        Keep {
            rows: self.rows,
            redact: self.redact,
            max_examples: self.max_examples.unwrap_or(MAX_EXAMPLES),
            ..Keep::default()
        }
    }
}

/// Reads one of the values that a flag takes.
pub fn choice<T: ValueEnum>(name: &str) -> Result<T, Error> {
    T::from_str(name, true).map_err(|_| {
        let known =
            T::value_variants().iter().filter_map(T::to_possible_value);
        Error::settings(
            format_args!("unknown choice {}", quoted(name)),
            format_args!(
                "use one of {}",
                listed(known.map(|own| own.get_name().to_owned()))
            ),
        )
    })
}
