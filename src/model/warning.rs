//! Things that did not stop a run but bear on how far to trust it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A doubt about a result, with its remedy.
///
/// It is for what nobody can know. A figure that is known to be wrong is
/// mended or refused instead.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    kind: String,
    message: String,
}

impl Warning {
    /// Returns a warning of a [kind](Warning::kind).
    pub fn new(kind: &str, message: impl fmt::Display) -> Warning {
        Warning { kind: kind.to_owned(), message: message.to_string() }
    }

    /// Returns a stable name for programs to match on.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Says which of several detectors or sets it is about.
    pub(crate) fn about(self, subject: &str) -> Warning {
        Warning { message: format!("{subject}: {}", self.message), ..self }
    }

    /// Adds the warnings of another part of a run, unless one of their kind is
    /// there already.
    pub(crate) fn add_new_kinds(known: &mut Vec<Warning>, later: &[Warning]) {
        for warning in later {
            if known.iter().all(|known| known.kind != warning.kind) {
                known.push(warning.clone());
            }
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
