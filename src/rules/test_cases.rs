//! Fingerprints of the texts that rules were tested on, and so were written for.
//!
//! This is a stored format: the `test_cases` of a digest. It is no part of the digest's hash.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::gist;

/// The keys of a case that comment on it, and give no text.
pub(super) const REMARKS: [&str; 7] = [
    "expected",
    "description",
    "reason",
    "note",
    "notes",
    "detection_field",
    "matched_condition",
];

/// Each is the XXH3 of a text's [`gist`], in 16 hex digits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct TestCases(BTreeSet<String>);

impl TestCases {
    pub fn from_lines(text: &str) -> TestCases {
        TestCases(text.lines().map(str::to_owned).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds every text of some cases, in whichever shape they give it.
    pub fn add(&mut self, cases: &Value) {
        match cases {
            Value::String(text) => self.0.extend(fingerprint(text)),
            Value::Array(list) => list.iter().for_each(|case| self.add(case)),
            Value::Object(members) => {
                for (key, value) in members {
                    if !REMARKS.contains(&key.as_str()) {
                        self.add(value);
                    }
                }
            }
            _ => {}
        }
    }

    pub fn has(&self, text: &str) -> bool {
        fingerprint(text)
            .is_some_and(|fingerprint| self.0.contains(&fingerprint))
    }
}

/// Texts without a letter or a digit would all be one.
fn fingerprint(text: &str) -> Option<String> {
    let gist = gist(text);
    (!gist.is_empty()).then(|| format!("{:016x}", xxh3_64(gist.as_bytes())))
}
