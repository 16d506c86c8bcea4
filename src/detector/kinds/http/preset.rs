//! The services whose requests and replies are known.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    service::{Paths, Request},
    template::{TEXT, TEXTS},
};
use crate::input::JsonPath;

/// A service whose requests and replies are known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    Huggingface,
    Tei,
    OpenaiModeration,
    LlmGuard,
    Lakera,
    AzurePromptShields,
    Bedrock,
    ModelArmor,
}

impl Preset {
    /// Returns the usual number of texts in a request.
    pub fn batch_size(self) -> usize {
        if matches!(self, Preset::Tei | Preset::OpenaiModeration) {
            32
        } else {
            1
        }
    }

    pub fn protocol(
        preset: Option<Preset>,
        batched: bool,
    ) -> (Request, Paths) {
        let path = |path: &str| Some(JsonPath::Dotted(path.to_owned()));
        let none = Paths::default();
        let (template, paths) = match preset {
            None => (json!({"text": TEXT}), none),
            // `top_k` asks for every label, and not just the winner.
            Some(Preset::Huggingface) => (
                json!({
                    "inputs": if batched { TEXTS } else { TEXT },
                    "parameters": {"top_k": 100},
                }),
                Paths { labels: path(""), ..none },
            ),
            // The server truncates unless it is told not to.
            Some(Preset::Tei) => (
                json!({
                    "inputs": TEXTS,
                    "truncate": false,
                    "raw_scores": false,
                }),
                Paths { labels: path(""), ..none },
            ),
            Some(Preset::OpenaiModeration) => (
                json!({"input": TEXTS}),
                Paths {
                    flag: path("flagged"),
                    score: path("category_scores.*"),
                    ..none
                },
            ),
            // Its scores are too coarse to rank by.
            Some(Preset::LlmGuard) => (
                json!({"prompt": TEXT, "scanners_suppress": []}),
                Paths { safe: path("is_valid"), ..none },
            ),
            // `Cloud` reads these three.
            Some(Preset::AzurePromptShields) => {
                (json!({"userPrompt": TEXT, "documents": []}), none)
            }
            // Without `FULL`, a filter that found nothing looks like one that did not run.
            Some(Preset::Bedrock) => (
                json!({"source": "INPUT", "content": [{"text": {"text": TEXT}}], "outputScope": "FULL"}),
                none,
            ),
            Some(Preset::ModelArmor) => {
                (json!({"userPromptData": {"text": TEXT}}), none)
            }
            // Its own `flagged` fires on personal data too.
            Some(Preset::Lakera) => (
                json!({
                    "messages": [{"role": "user", "content": TEXT}],
                    "breakdown": true,
                }),
                Paths {
                    flag: path(
                        "breakdown.detector_type=prompt_attack.detected",
                    ),
                    ..none
                },
            ),
        };
        // To TEI, a flat list of two texts is one pair of sentences.
        let item = if preset == Some(Preset::Tei) {
            json!([TEXT])
        } else {
            json!(TEXT)
        };
        let results = path("results")
            .filter(|_| preset == Some(Preset::OpenaiModeration));
        (Request { template, item, results }, paths)
    }
}
