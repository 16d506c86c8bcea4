//! What is tried, and how hard.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::{
    model::Error,
    transform::{Protector, Transform},
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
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

/// The settings, as a report gives them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bench {
    pub search: Strategy,
    pub budget: Option<u64>,
    pub variants: u32,
    pub flag_only: bool,
    pub seed: u64,
    pub protect: Vec<String>,
    pub transforms: Vec<String>,
}

impl Settings {
    /// Fills in the usual transforms if there are none, drops repeated ones,
    /// and refuses what would test nothing.
    pub fn completed(mut self) -> Result<Settings, Error> {
        if self.budget == 0 || self.variants == 0 {
            return Err(Error::settings(
                "the budget or the number of variants is 0",
                "give 1 or more",
            ));
        } else if self.transforms.is_empty() {
            self.transforms = match self.strategy {
                Strategy::None => Transform::all(),
                _ => vec!["char-delete".parse().expect("it is a transform")],
            };
        }
        let mut seen = std::collections::HashSet::new();
        self.transforms.retain(|transform| seen.insert(transform.to_string()));
        let is_unfit = |transform: &&Transform| {
            self.strategy != Strategy::None && !transform.edits_words()
        };
        match self.transforms.iter().find(is_unfit) {
            Some(transform) => Err(Error::settings(
                format_args!(
                    "a search edits words, which {transform} does not"
                ),
                "use it with --search none",
            )),
            None => Ok(self),
        }
    }

    pub fn bench(&self) -> Bench {
        let Settings { strategy, budget, variants, flag_only, seed, .. } =
            *self;
        Bench {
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
