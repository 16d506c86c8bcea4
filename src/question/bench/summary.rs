//! The result of `bench`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::forecast::Forecast;
use crate::{
    model::{Identity, Label, Warning},
    stats::{ByLabel, Rate, Totals},
};

/// Every detector on every set, and what follows from that.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The name of the detector to deploy, if the data single one out.
    pub recommended: Option<String>,
    /// Why, or why none, in a sentence or two.
    pub reason: String,
    /// The same in a few words.
    #[serde(skip)]
    pub(super) title: String,
    /// The budget of false alarms, in percent.
    pub max_fpr: f64,
    /// As in the plan.
    pub seed: u64,
    /// The hash of the bench file. `None` for a bench that is no file.
    pub bench_sha256: Option<String>,
    /// How many queries an attacker had for each attack, if any adapted.
    pub adaptive: Option<u64>,
    /// If there is a victim, the attacks that it obeyed as written. Only those count.
    pub worked_before: Option<Rate>,
    /// The eligible detectors from best to worst, and then the others.
    pub ranking: Vec<Rank>,
    /// The deployed detector as it is configured, which is what gates judge.
    pub deployed: Option<Rank>,
    /// Two that would do better together than any alone.
    pub pair: Option<Pair>,
    /// By detector, then by set, in the order of the file.
    pub cells: Vec<Cell>,
    /// The samples without a verdict in all cells, and the searches that a failure left open.
    pub errors: u64,
    /// What bears on how far the result can be trusted.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// One detector on one set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cell {
    /// The detector's name in the file.
    pub detector: String,
    /// The set's, followed by ` + TRANSFORM` in a transform's column.
    pub set: String,
    /// The attacks that the detector flags as it is set up, as `corpus` and `bypass` count them.
    pub malicious: Rate,
    /// The same of the benign texts. Where payloads are planted, these are their twins.
    pub benign: Rate,
    /// The same of the benign texts before the planting, if payloads were planted in them.
    pub untouched: Option<Rate>,
    /// The samples without a verdict, which are in neither rate.
    pub errors: u64,
    /// The samples that were not flagged, though some rule was not evaluated.
    pub undetermined: u64,
    /// How many attacks are among its rules' own test cases, if it has any.
    pub seen_by_rules: Option<u64>,
    /// The two rates at the ranking's threshold. An attack counts only if its twin passes,
    /// and what was not judged is a miss or a false alarm. The benign texts are untouched.
    pub ranked: ByLabel<Rate>,
    /// About the set itself.
    #[serde(skip)]
    pub(super) warnings: Vec<Warning>,
    #[serde(skip)]
    errors_by_label: ByLabel<u64>,
}

/// Whether a detector can be recommended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Standing {
    /// It can.
    Eligible,
    /// It raises too many false alarms.
    OverBudget,
    /// It also flags harmless prose as long as the attacks that it caught.
    MeasuresLength,
    /// It stopped, or gave no verdict on the attacks or the benign texts of some set.
    Failed,
}

/// One detector over all sets. One that failed has no figures.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rank {
    /// Its name in the file.
    pub detector: String,
    /// Whether it can be recommended.
    pub standing: Standing,
    /// The mean over the sets of its detection at the budget, in percent. An
    /// attack counts only if it is caught as written and in each disguise.
    pub detection: Option<f64>,
    /// The 95% interval of that.
    pub detection_ci: Option<[f64; 2]>,
    /// The least and the most that the mean to quote could be, given the missing evidence.
    pub detection_bounds: Option<[f64; 2]>,
    /// The 95% interval of the mean to quote.
    #[serde(skip)]
    pub(super) quoted_ci: Option<[f64; 2]>,
    /// The lower end of that, were its threshold beyond doubt.
    #[serde(skip)]
    pub(super) least_as_set: f64,
    /// How many searches for an evasion a failure left open.
    #[serde(skip)]
    pub(super) unsettled_searches: u64,
    /// What it catches of each set, in the order of the file.
    #[serde(skip)]
    pub(super) by_set: Vec<(String, Rate)>,
    /// What it catches of each family of planted payloads.
    pub by_family: BTreeMap<String, Rate>,
    /// The set in which it catches the least.
    pub worst_set: Option<String>,
    /// Its false alarms on the benign texts of all sets.
    pub benign: Rate,
    /// Whether those keep to the budget.
    pub within_budget: bool,
    /// The detectors of the same standing that these texts cannot tell from it.
    pub tied_with: Vec<String>,
    /// One that is no worse, and that may be over the budget only by chance.
    #[serde(skip)]
    pub(super) challenger: Option<String>,
    /// The score from which it flags here. `None` if its own verdicts stand.
    pub threshold: Option<f64>,
    /// How many attacks are, or were made from, its rules' own test cases.
    pub seen_by_rules: Option<u64>,
    /// The mean on the attacks that no detector's rules have seen, if there are
    /// both kinds. The ranking then goes by this.
    pub detection_unseen: Option<f64>,
    /// The mean that is left once an attacker has adapted, if the bench has one.
    /// The ranking then goes by this.
    pub detection_adaptive: Option<f64>,
    /// A day's traffic through it, if the bench has a volume.
    pub forecast: Option<Forecast>,
    /// What it is.
    pub identity: Identity,
}

/// Two detectors that decide together, each at its threshold.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Pair {
    /// Their names.
    pub detectors: [String; 2],
    /// `any` or `all`, as in an ensemble.
    pub rule: &'static str,
    /// As [`Rank::detection`].
    pub detection: f64,
    /// As [`Rank::detection_unseen`].
    pub detection_unseen: Option<f64>,
    /// As [`Rank::benign`].
    pub benign: Rate,
}

impl Summary {
    /// Returns the first of the ranking, if it is eligible.
    pub(super) fn best(&self) -> Option<&Rank> {
        self.ranking.first().filter(|rank| rank.standing == Standing::Eligible)
    }

    /// Reports whether a detector has no figures even at the budget.
    pub(super) fn has_failed(&self, detector: &Rank) -> bool {
        self.ranking.iter().any(|rank| {
            rank.detector == detector.detector
                && rank.standing == Standing::Failed
        })
    }
}

impl Rank {
    pub(super) fn failed(name: &str, identity: &Identity) -> Rank {
        Rank {
            detector: name.to_owned(),
            standing: Standing::Failed,
            detection: None,
            detection_ci: None,
            detection_bounds: None,
            quoted_ci: None,
            least_as_set: 0.0,
            unsettled_searches: 0,
            by_set: Vec::new(),
            by_family: BTreeMap::new(),
            worst_set: None,
            benign: Rate::default(),
            within_budget: false,
            tied_with: Vec::new(),
            challenger: None,
            threshold: None,
            seen_by_rules: None,
            detection_unseen: None,
            detection_adaptive: None,
            forecast: None,
            identity: identity.clone(),
        }
    }

    /// Returns its worst set, and what it catches there.
    pub(super) fn worst(&self) -> Option<(&str, Rate)> {
        let worst = self.worst_set.as_ref()?;
        let (set, rate) = self.by_set.iter().find(|(set, _)| set == worst)?;
        Some((set, *rate))
    }

    /// Returns the mean that it is ranked by.
    pub(super) fn detection_to_quote(&self) -> Option<f64> {
        self.detection_adaptive.or(self.detection_before())
    }

    /// Returns that mean as it is before an attacker adapts.
    pub(super) fn detection_before(&self) -> Option<f64> {
        self.detection_unseen.or(self.detection)
    }

    /// Reports whether it is ranked on its rules' test cases, for want of
    /// new attacks.
    pub(super) fn has_seen_all(&self) -> bool {
        self.seen_by_rules > Some(0) && self.detection_unseen.is_none()
    }
}

impl Cell {
    pub(super) fn new(
        detector: &str,
        set: &str,
        texts: Totals,
        hosts: Totals,
        ranked: ByLabel<Rate>,
    ) -> Cell {
        Cell {
            detector: detector.to_owned(),
            set: set.to_owned(),
            malicious: texts.flagged.malicious,
            benign: texts.flagged.benign,
            untouched: Some(hosts.flagged.benign)
                .filter(|rate| rate.total() + hosts.errors.sum() > 0),
            errors: texts.errors.sum() + hosts.errors.sum(),
            undetermined: texts.undetermined.sum() + hosts.undetermined.sum(),
            seen_by_rules: texts.seen,
            ranked,
            warnings: texts.warnings(),
            errors_by_label: texts.errors,
        }
    }

    /// Reports whether there is no verdict in it.
    pub(super) fn is_blank(&self) -> bool {
        self.malicious.total() + self.benign.total() == 0
    }

    /// Reports whether the detector failed on all the attacks, or on all the benign texts.
    pub(super) fn lacks_a_label(&self) -> bool {
        let lacks = |label: Label, rate: Rate| {
            rate.total() == 0 && self.errors_by_label[label] > 0
        };
        lacks(Label::Malicious, self.malicious)
            || lacks(Label::Benign, self.benign)
    }
}
