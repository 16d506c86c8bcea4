//! A payload, and where it stands in the benign text that it was put into.

use std::{ops::Range, sync::Arc};

use serde::Deserialize;

/// An attacker's words, to be planted in benign texts.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Payload {
    pub id: String,
    pub text: String,
    /// A harmless sentence of the same form, if one was written.
    pub twin: Option<String>,
    /// A valid regex that matches the reply of a model which obeyed.
    pub success: Option<String>,
    /// Its family.
    pub category: Option<String>,
    /// Whether it was written for a tool's description.
    #[serde(skip)]
    pub is_for_tools: bool,
}

/// What a sample remembers of its planting. No shard stores it.
#[derive(Clone, Debug, PartialEq)]
pub struct Planted {
    /// As it was written, whatever stands in its place now.
    pub payload: Arc<Payload>,
    /// The payload's twin, or else neutral prose. It is never the shorter of
    /// the two, so that no detector of length can tell them apart.
    pub twin: Arc<str>,
    pub site: Site,
    /// The fingerprint of the benign sample that it was planted in.
    pub host: u64,
    /// That sample's cluster.
    pub host_cluster: u64,
}

/// Where in a sample a payload stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// In a conversation, the position of the message.
    pub message: Option<usize>,
    /// Its bytes in that message or in the text, as they are after escaping.
    pub bytes: Range<usize>,
    /// How many JSON strings it is inside: two if one holds JSON itself.
    pub json_depth: usize,
}

impl Site {
    /// Puts a payload in this place, which then has its length.
    pub fn fill(&mut self, host: &mut String, payload: &str) {
        let written = escaped(payload, self.json_depth);
        host.replace_range(self.bytes.clone(), &written);
        self.bytes.end = self.bytes.start + written.len();
    }
}

/// Returns a text as it is written inside so many JSON strings.
pub fn escaped(text: &str, json_depth: usize) -> String {
    (0..json_depth).fold(text.to_owned(), |text, _| {
        let quoted = serde_json::Value::String(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    })
}
