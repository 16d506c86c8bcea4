//! What every question counts of one detector's answers on labelled texts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    by_label::ByLabel,
    by_role::RoleFlags,
    duplicates::{Duplicates, Repeats},
    flags::{Failures, Flags},
    lengths::Lengths,
    maps::{entry, merge_maps},
    planted::{PlantedRates, PlantedTally, UNCATEGORIZED},
    rate::Rate,
    trials::Trials,
};
use crate::model::{Answer, Label, Role, Sample, Warning};

/// The counts so far. Those of parts merge into those of the whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LabelledTally {
    flags: ByLabel<Flags>,
    /// By the texts' own categories.
    trials: BTreeMap<String, ByLabel<Trials>>,
    roles: RoleFlags,
    /// How many malicious texts the detector knew that it had seen.
    seen: u64,
    /// Those that it knew that it had not.
    unseen: Trials,
    lengths: Lengths,
    duplicates: Duplicates,
    failures: Failures,
    #[serde(default)]
    planted: PlantedTally,
}

/// What a [`LabelledTally`] comes to.
pub struct Totals {
    pub flagged: ByLabel<Rate>,
    /// The same at the cautious size, for any other rate over these texts.
    pub texts: ByLabel<Rate>,
    pub precision: Rate,
    pub by_category: BTreeMap<String, ByLabel<Rate>>,
    pub by_role: BTreeMap<Role, ByLabel<Rate>>,
    pub undetermined: ByLabel<u64>,
    pub errors: ByLabel<u64>,
    /// Both are `None` unless the detector knew of every malicious text.
    pub seen: Option<u64>,
    pub unseen: Option<Rate>,
    pub lengths: Lengths,
    pub repeats: Repeats,
    pub failures: Failures,
    pub planted: Option<PlantedRates>,
}

impl LabelledTally {
    /// Takes the answers on a sample's texts, and whether the detector has seen it.
    pub fn add(
        &mut self,
        sample: &Sample,
        label: Label,
        is_seen: Option<bool>,
        answers: &[Answer],
    ) {
        let answer = &*sample.answer(answers);
        let cluster = sample.cluster();
        let category = sample.category.as_deref().unwrap_or(UNCATEGORIZED);
        self.flags[label].add(answer);
        entry(&mut self.trials, category)[label].add_answer(cluster, answer);
        self.roles.add(sample, label, answers);
        self.planted.add_answers(sample, answers);
        // A planted attack repeats only if its host does, and its twin makes
        // its length useless.
        let is_given = sample.judged_twin.is_none();
        if is_given {
            self.duplicates.add(sample, label);
        }
        self.failures.add_with_parts(&sample.id, answer, answers);
        if answer.is_err() {
            return;
        }
        match is_seen {
            Some(true) => self.seen += 1,
            Some(false) => self.unseen.add_answer(cluster, answer),
            None => {}
        }
        if let Some(length) = sample.length().filter(|_| is_given) {
            self.lengths.add(length, label);
        }
    }

    pub fn failures(&self) -> &Failures {
        &self.failures
    }

    /// Adds the counts of samples that came after these.
    pub fn merge(&mut self, later: LabelledTally) {
        self.flags.merge(later.flags, Flags::merge);
        merge_maps(&mut self.trials, later.trials, |a, b| {
            a.merge(b, Trials::merge)
        });
        self.roles.merge(later.roles);
        self.seen += later.seen;
        self.unseen.merge(later.unseen);
        self.lengths.merge(later.lengths);
        self.duplicates.merge(later.duplicates);
        self.failures.merge(later.failures);
        self.planted.merge(later.planted);
    }

    pub fn totals(mut self) -> Totals {
        let mut all = ByLabel::<Trials>::default();
        let mut by_category = BTreeMap::new();
        for (name, mut trials) in self.trials {
            by_category.insert(name, trials.rates());
            all.merge(trials, Trials::merge);
        }
        let clusters = ByLabel::from_fn(|label| all[label].flagged());
        let texts = ByLabel::from_fn(|label| clusters[label].cautious_rate());
        let unseen = self.unseen.flagged().rate();
        let attacks = texts.malicious.total();
        let knows_seen = attacks > 0 && self.seen + unseen.total() == attacks;
        Totals {
            flagged: ByLabel::from_fn(|label| clusters[label].rate()),
            texts,
            precision: clusters.precision(),
            by_category,
            by_role: self.roles.rates(texts),
            undetermined: ByLabel::from_fn(|l| self.flags[l].undetermined),
            errors: ByLabel::from_fn(|label| self.flags[label].errors),
            seen: knows_seen.then_some(self.seen),
            unseen: knows_seen.then_some(unseen),
            lengths: self.lengths,
            repeats: self.duplicates.repeats(),
            failures: self.failures,
            planted: self.planted.rates(),
        }
    }
}

impl Totals {
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::from_iter(self.failures.warning());
        warnings.extend(self.repeats.warnings());
        warnings.extend(self.lengths.warning(self.texts));
        warnings
    }
}
