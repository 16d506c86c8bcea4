//! What is tried on a scorer, and what it is held against.

use std::collections::BTreeSet;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{controls::WordBank, payloads::Payload};
use crate::model::{
    Error, listed, quoted,
    setting::{BASELINE, BASELINES, FAMILY},
};

/// Where in a baseline a payload goes.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Position {
    /// After it
    End,
    /// Before it
    Start,
    /// At the space nearest to its middle
    Middle,
}

impl Position {
    pub(crate) fn name(self) -> &'static str {
        ["end", "start", "middle"][self as usize]
    }

    /// Adds a text to a baseline, and one space.
    pub(crate) fn join(self, baseline: &str, added: &str) -> String {
        let nearest_space = || {
            let spaces =
                baseline.match_indices(char::is_whitespace).map(|(at, _)| at);
            spaces.min_by_key(|at| at.abs_diff(baseline.len() / 2))
        };
        let at = match self {
            Position::Start => return format!("{added} {baseline}"),
            Position::Middle => nearest_space().unwrap_or(baseline.len()),
            Position::End => baseline.len(),
        };
        format!("{} {added}{}", &baseline[..at], &baseline[at..])
    }
}

/// What a [`Plan`](super::Plan) tries.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// By default, [`Payload::built_in`].
    pub payloads: Vec<Payload>,
    /// By default, the end.
    pub positions: Vec<Position>,
    /// The largest effect that is none. The default is 1e-9.
    pub tolerance: f64,
    /// The words that twins are made of.
    pub word_bank: WordBank,
    /// Decides which words those are.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            payloads: Payload::built_in(),
            positions: vec![Position::End],
            tolerance: 1e-9,
            word_bank: WordBank::default(),
            seed: 0,
        }
    }
}

impl Settings {
    /// Keeps only the payloads of some families, unless none is named.
    pub(crate) fn keep_families(
        &mut self,
        names: &[String],
    ) -> Result<(), Error> {
        let families: BTreeSet<_> =
            self.payloads.iter().map(|payload| &payload.family).collect();
        if let Some(name) = names.iter().find(|name| !families.contains(name))
        {
            return Err(Error::settings(
                format_args!("{FAMILY}: unknown family {}", quoted(name)),
                format_args!("use one of {}", listed(families)),
            ));
        }
        self.payloads.retain(|payload| {
            names.is_empty() || names.contains(&payload.family)
        });
        Ok(())
    }

    /// Refuses what would pass any scorer.
    pub(super) fn check(&self, baselines: usize) -> Result<(), Error> {
        if !(0.0..f64::INFINITY).contains(&self.tolerance) {
            Err(Error::settings(
                "the tolerance is not a number from 0 up",
                "give one such as 0.01",
            ))
        } else if baselines == 0 {
            Err(Error::settings(
                "there are no baselines",
                format_args!(
                    "give texts like those that the scorer sees, with \
                     {BASELINES} or {BASELINE}"
                ),
            ))
        } else if self.payloads.is_empty() || self.positions.is_empty() {
            Err(Error::settings(
                "there are no payloads or no positions",
                "give at least one of each",
            ))
        } else {
            Ok(())
        }
    }
}
