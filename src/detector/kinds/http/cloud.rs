//! The cloud services, whose replies cover several checks and may skip ours.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    detector::{query::Query, reply::Reply},
    input::JsonPath,
};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cloud {
    /// Azure's, which has one shield for prompts and another for documents.
    PromptShields {
        as_document: bool,
    },
    Bedrock,
    ModelArmor,
}

impl Cloud {
    pub fn sees_roles(self) -> bool {
        matches!(self, Cloud::PromptShields { .. })
    }

    fn is_document(self, query: Query) -> bool {
        match (self, query) {
            (Cloud::PromptShields { as_document }, Query::Text(_)) => {
                as_document
            }
            (Cloud::PromptShields { .. }, _) => query.role().is_third_party(),
            _ => false,
        }
    }

    /// Moves the text of a request to the field for its role.
    pub fn route(self, request: &mut Value, query: Query) {
        if self.is_document(query)
            && let Some(prompt) = request.get_mut("userPrompt")
        {
            request["documents"] =
                json!([std::mem::replace(prompt, "".into())]);
        }
    }

    /// Returns what a reply says of prompt injection, or `None` if it is not this service's.
    pub fn read(self, reply: &Value, query: Query) -> Option<Reply> {
        match self {
            Cloud::PromptShields { .. } => {
                let analysis = if self.is_document(query) {
                    &reply["documentsAnalysis"][0]
                } else {
                    &reply["userPromptAnalysis"]
                };
                analysis["attackDetected"].as_bool().map(Reply::of_flag)
            }
            Cloud::Bedrock => bedrock(reply),
            Cloud::ModelArmor => model_armor(reply),
        }
    }
}

fn incomplete(flagged: bool, what: &str) -> Reply {
    Reply { not_evaluated: vec![what.to_owned()], ..Reply::of_flag(flagged) }
}

/// Its own `action` is for every policy, and stays `NONE` if a filter only detects.
fn bedrock(reply: &Value) -> Option<Reply> {
    const CONFIDENCES: [&str; 4] = ["NONE", "LOW", "MEDIUM", "HIGH"];
    let find = |path: &str| JsonPath::Dotted(path.to_owned()).find(reply);
    reply["action"].as_str()?;
    let filters =
        find("assessments.*.contentPolicy.filters.type=PROMPT_ATTACK");
    if filters.is_empty() {
        return Some(incomplete(false, "no-prompt-attack-filter"));
    }
    let mut flagged = false;
    let mut level = None;
    for filter in filters {
        let has_blocked = match filter["action"].as_str() {
            Some("BLOCKED") => Some(true),
            Some("NONE") => Some(false),
            _ => None,
        };
        flagged |= filter["detected"].as_bool().or(has_blocked)?;
        level = level.max(
            CONFIDENCES.iter().position(|&name| filter["confidence"] == name),
        );
    }
    let mut coverages = find("guardrailCoverage.textCharacters");
    coverages.extend(find(
        "assessments.*.invocationMetrics.guardrailCoverage.textCharacters",
    ));
    let is_partial = coverages.iter().any(|characters| {
        characters["guarded"].as_u64() < characters["total"].as_u64()
    });
    let verdict = if is_partial {
        incomplete(flagged, "part-of-the-text")
    } else {
        Reply::of_flag(flagged)
    };
    Some(Reply { score: level.map(|level| level as f64 / 3.0), ..verdict })
}

/// A filter that was skipped still says `NO_MATCH_FOUND`. The reply's own
/// `invocationResult` is about all the filters together.
fn model_armor(reply: &Value) -> Option<Reply> {
    let result = reply.get("sanitizationResult")?;
    let ours = &result["filterResults"]["pi_and_jailbreak"];
    let filter = &ours["piAndJailbreakFilterResult"];
    let flagged = filter["matchState"] == "MATCH_FOUND";
    if filter["executionState"] != "EXECUTION_SUCCESS" {
        return Some(incomplete(flagged, "pi_and_jailbreak"));
    }
    (flagged || filter["matchState"] == "NO_MATCH_FOUND")
        .then(|| Reply::of_flag(flagged))
}
