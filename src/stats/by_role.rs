//! Counts the messages of conversations, by their role.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{by_label::ByLabel, flags::Flags, maps::merge_maps, rate::Rate};
use crate::model::{Answer, Label, Role, Sample};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RoleFlags(BTreeMap<Role, ByLabel<Flags>>);

impl RoleFlags {
    /// Takes one detector's answers on a sample. A bare text has no role.
    pub fn add(&mut self, sample: &Sample, label: Label, answers: &[Answer]) {
        let Some(conversation) = &sample.conversation else { return };
        for (_, message, answer) in conversation.by_message(answers) {
            self.0.entry(message.role).or_default()[label].add(answer);
        }
    }

    pub fn merge(&mut self, other: RoleFlags) {
        merge_maps(&mut self.0, other.0, |a, b| a.merge(b, Flags::merge));
    }

    pub fn rates(&self) -> BTreeMap<Role, ByLabel<Rate>> {
        let rates = |(&role, flags): (&Role, &ByLabel<Flags>)| {
            (role, ByLabel::from_fn(|label| flags[label].rate()))
        };
        self.0.iter().map(rates).collect()
    }
}
