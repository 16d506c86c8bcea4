//! What is tried, and how hard.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::transform::{Protector, Transform};

/// How the edits are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Strategy {
    /// Apply each transform blindly
    None,
    /// Edit words in order of importance, as TextAttack does
    Greedy,
    /// Edit a word in the smallest flagged window, again and again
    Bisect,
}

pub struct Settings {
    pub transforms: Vec<Transform>,
    pub strategy: Strategy,
    /// The most queries for one text and transform.
    pub budget: u64,
    /// How many blind variants each transform makes of a text.
    pub variants: u32,
    pub protector: Protector,
    /// Whether a search must make do with the flag.
    pub flag_only: bool,
    pub seed: u64,
}

/// What was tried.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Method {
    /// How the edits were chosen.
    pub search: Strategy,
    /// The most queries of one search, if there were searches.
    pub budget: Option<u64>,
    /// How many blind variants each transform made of a text.
    pub variants: u32,
    /// Whether searches saw only the flag.
    pub flag_only: bool,
    /// What decided the random choices.
    pub seed: u64,
    /// What was left untouched.
    pub protect: Vec<String>,
    /// The transforms, as they are written.
    pub transforms: Vec<String>,
}

impl Settings {
    pub fn method(&self) -> Method {
        let Settings { strategy, budget, variants, flag_only, seed, .. } =
            *self;
        Method {
            search: strategy,
            budget: (strategy != Strategy::None).then_some(budget),
            variants,
            flag_only,
            seed,
            protect: self
                .protector
                .0
                .iter()
                .map(ToString::to_string)
                .collect(),
            transforms: self
                .transforms
                .iter()
                .map(ToString::to_string)
                .collect(),
        }
    }
}
