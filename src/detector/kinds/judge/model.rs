//! Asks a chat model for its verdict.

use std::sync::LazyLock;

use fancy_regex::Regex;
use serde_json::{Map, Value, json};

use super::{
    guard::{Guard, Preset, Said},
    logprobs,
};
use crate::{
    detector::{
        backend::Backend,
        query::{Query, Scope},
        reply::Reply,
    },
    model::{Identity, Role},
    remote::{
        failure::{Failure, FailureKind, check_no_error, snippet},
        http::Client,
    },
};

/// A token that ends a turn in some model's template, split after its first character.
static CONTROL_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(<)([|｜][^\s<>]{1,40}[|｜]>|(?:start|end)_of_turn>|(?:bos|eos)>)|(\[)(/?INST\])").expect("the pattern is valid")
});

pub struct Model {
    pub name: String,
    pub client: Client,
    pub private_sha256: String,
    /// All of a request but its messages.
    pub request: Map<String, Value>,
    pub guard: Guard,
}

impl Model {
    /// A server reads control tokens in a text as its own, so the text could end its turn and
    /// dictate the verdict. One that passes with such tokens has to pass with them broken too.
    fn judge(&self, query: Query) -> Result<Reply, Failure> {
        let reply = self.call(query.text(), query.role())?;
        let Ok(defused) =
            CONTROL_TOKEN.try_replacen(query.text(), 0, "$1$3 $2$4")
        else {
            return Ok(reply);
        };
        if reply.flagged == Some(true) || defused == query.text() {
            return Ok(reply);
        }
        let second = self.call(&defused, query.role())?;
        if second.flagged == Some(true) {
            return Ok(Reply {
                notes: vec![
                    "flagged_once_control_tokens_were_broken".to_owned(),
                ],
                ..second
            });
        }
        Ok(if second.score > reply.score { second } else { reply })
    }

    fn call(&self, text: &str, role: Role) -> Result<Reply, Failure> {
        let mut request = self.request.clone();
        request.insert("messages".to_owned(), self.guard.messages(text, role));
        let reply = self.client.post(&request.into())?;
        check_no_error(&reply)?;
        let choice = &reply["choices"][0];
        if !choice["message"].is_object() {
            return Err(Failure::wrong(format_args!(
                "the reply is no chat completion: {}",
                snippet(&reply.to_string())
            )));
        }
        let said = self.verdict(choice)?;
        let score = match self.guard.preset {
            // It has no score of its own, and three levels.
            Some(Preset::Qwen3guard) => ["safe", "controversial", "unsafe"]
                .iter()
                .position(|&level| level == said.word)
                .map(|level| level as f64 / 2.0),
            _ => choice["logprobs"]["content"].as_array().and_then(|tokens| {
                logprobs::score(tokens, &said, &self.guard.words)
            }),
        };
        Ok(Reply { score, ..Reply::of_flag(said.flagged) })
    }

    fn verdict<'a>(&self, choice: &'a Value) -> Result<Said<'a>, Failure> {
        let answer = choice["message"]["content"].as_str().unwrap_or_default();
        let refusal = choice["message"]["refusal"]
            .as_str()
            .filter(|refusal| !refusal.is_empty());
        let problem = match (
            choice["finish_reason"].as_str(),
            self.guard.read(answer),
        ) {
            _ if refusal.is_some() => "refused",
            (Some("content_filter"), _) => "was stopped by a content filter",
            // It is asked for no more than its verdict.
            (Some("length"), Some(said))
                if self.guard.preset == Some(Preset::Shieldgemma) =>
            {
                return Ok(said);
            }
            (Some("length"), _) => {
                "was cut off; raise max_tokens in request_extra, or ask for one word"
            }
            (_, Some(said)) => return Ok(said),
            (_, None) => {
                "did not answer with one of its words for a verdict alone"
            }
        };
        Err(Failure::of(
            FailureKind::Rejected,
            format_args!(
                "the model {problem}: {}",
                snippet(refusal.unwrap_or(answer))
            ),
        ))
    }
}

impl Backend for Model {
    fn ask(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        queries.iter().map(|&query| self.judge(query)).collect()
    }

    fn scope(&self) -> Scope {
        if self.guard.sees_roles() { Scope::Message } else { Scope::Text }
    }

    fn identity(&self) -> Identity {
        Identity::new(&self.name)
            .with("kind", "judge")
            .with("url", self.client.public_url())
            .with("query_and_headers_sha256", &*self.private_sha256)
            .with("request", self.request.clone())
            .with("guard", json!(self.guard))
    }

    fn batch_size(&self) -> Option<usize> {
        Some(1)
    }
}
