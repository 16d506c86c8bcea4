//! Counts the messages of conversations, by their role.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    by_label::ByLabel, cluster::Clustered, flags::Flags, maps::merge_maps,
    rate::Rate,
};
use crate::model::{Answer, Label, Role, Sample};

/// The messages of one conversation are a cluster.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RoleFlags(BTreeMap<Role, ByLabel<Clustered>>);

impl RoleFlags {
    /// Takes one detector's answers on a sample. A bare text has no role.
    pub fn add(&mut self, sample: &Sample, label: Label, answers: &[Answer]) {
        let Some(conversation) = sample.chat() else { return };
        let mut flags = [Flags::default(); Role::ALL.len()];
        let mut messages = conversation.by_message(answers).peekable();
        if sample.judged_twin.is_some() && messages.peek().is_some() {
            // Its other messages are the host's, and so are no attacks.
            for (_, message) in conversation.counted() {
                flags[message.role as usize].add(&sample.answer(answers));
            }
        } else {
            for (_, message, answer) in messages {
                flags[message.role as usize].add(answer);
            }
        }
        for (role, flags) in Role::ALL.into_iter().zip(flags) {
            if flags != Flags::default() {
                self.0.entry(role).or_default()[label]
                    .add(flags.flagged, flags.judged);
            }
        }
    }

    pub fn merge(&mut self, other: RoleFlags) {
        merge_maps(&mut self.0, other.0, |a, b| a.merge(b, Clustered::merge));
    }

    /// Takes the rates by conversation, as those may be in clusters too.
    pub fn rates(
        &self,
        conversations: ByLabel<Rate>,
    ) -> BTreeMap<Role, ByLabel<Rate>> {
        let rates = |(&role, messages): (&Role, &ByLabel<Clustered>)| {
            (
                role,
                ByLabel::from_fn(|label| {
                    messages[label].rate().clustered_as(conversations[label])
                }),
            )
        };
        self.0.iter().map(rates).collect()
    }
}
