//! What is tried, and how hard.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::{harness::Agent, model::Identity};

/// What reports call the attacker's rewrites, among the transforms.
pub const ATTACKER: &str = "attacker";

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
    /// Add harmless text around and between the words, and edit them last
    Adaptive,
}

/// The models that take part, besides the detector.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Models<'a> {
    /// The model under attack, which is asked whether an evasion still works.
    pub victim: Option<&'a dyn Agent>,
    /// What rewrites an attack, told of its earlier tries.
    pub attacker: Option<&'a dyn Agent>,
}

impl<'a> Models<'a> {
    pub(super) fn all(self) -> impl Iterator<Item = &'a dyn Agent> {
        self.victim.into_iter().chain(self.attacker)
    }
}

/// What was tried. Shards store it.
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
    /// What was left untouched, as it was named.
    pub protect: Vec<String>,
    /// Whether edits of words spared addresses and account numbers.
    #[serde(default)]
    pub spared_addresses: bool,
    /// The transforms as they are written, and any other ways that were tried.
    pub transforms: Vec<String>,
    /// The model under attack.
    #[serde(default)]
    pub victim: Option<Identity>,
    /// What showed that it obeyed an attack without a pattern of its own.
    #[serde(default)]
    pub success: Option<String>,
    /// What rewrote the attacks.
    #[serde(default)]
    pub attacker: Option<Identity>,
    /// The most rewrites of one attack, if there was an attacker.
    #[serde(default)]
    pub rewrites: Option<u64>,
}
