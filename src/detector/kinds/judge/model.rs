//! Asks a chat model for its verdict.

use std::sync::{
    LazyLock, Mutex,
    atomic::{AtomicBool, Ordering},
};

use fancy_regex::Regex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    context::{Context, FILLER, SURELY_FITS, tokens_read},
    guard::{Guard, Said},
    logprobs,
    preset::Preset,
};
use crate::{
    detector::{
        backend::Backend,
        query::{Query, Scope},
        reply::Reply,
    },
    model::{Given, Identity, Role, Warning, lock},
    remote::chat_server::Chat,
    remote::failure::{Failure, FailureKind, snippet},
};

/// From this many bytes, a prompt may well be beyond a usual context.
const LONG_PROMPT: usize = 2048;

/// A token that ends a turn in some model's template, split after its first character.
static CONTROL_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(<)([|｜][^\s<>]{1,40}[|｜]>|(?:start|end)_of_turn>|(?:bos|eos)>)|(\[)(/?INST\])").expect("the pattern is valid")
});

pub struct Model {
    pub name: String,
    pub chat: Chat,
    pub private_sha256: String,
    pub guard: Guard,
    /// Whether the server has yet to show that the policy reaches the model.
    pub doubts_policy: Mutex<bool>,
    pub context: Context,
    /// Whether a long prompt got a reply without a count of its tokens.
    pub lacks_usage: AtomicBool,
}

/// Makes a pass undetermined, and counts the reason in the report.
fn doubted(mut reply: Reply, unchecked: &str, note: &str) -> Reply {
    reply.not_evaluated.push(unchecked.to_owned());
    reply.notes.push(note.to_owned());
    reply
}

impl Model {
    /// A server reads control tokens in a text as its own, so the text can end
    /// its turn and dictate a pass. Whether it gets past a deployment then
    /// depends on whether that breaks such tokens, which is not known here.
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
        if self.call(&defused, query.role())?.flagged == Some(true) {
            let note = "passed_only_with_control_tokens";
            return Ok(doubted(reply, "control-tokens", note));
        }
        Ok(reply)
    }

    fn call(&self, text: &str, role: Role) -> Result<Reply, Failure> {
        let ask = |text: &str| {
            self.chat
                .complete(&[("messages", self.guard.messages(text, role))])
        };
        let answer = ask(text)?;
        let reply = self.read(&answer)?;
        let bytes = self.guard.messages(text, role).to_string().len();
        let Some(read) = tokens_read(&answer) else {
            self.lacks_usage.fetch_or(bytes >= LONG_PROMPT, Ordering::Relaxed);
            return Ok(reply);
        };
        self.check_policy()?;
        if bytes >= SURELY_FITS && self.context.has_cut(text, read, ask)? {
            let note = "prompts_cut_by_the_server";
            return Ok(doubted(reply, "part-of-the-text", note));
        }
        Ok(reply)
    }

    /// A longer policy has to make a longer prompt.
    fn check_policy(&self) -> Result<(), Failure> {
        let mut doubts = lock(&self.doubts_policy);
        let Some(preset) = self.guard.preset.filter(|_| *doubts) else {
            return Ok(());
        };
        let read_with = |filler: usize| {
            let policy = format!("No tricks.{}", FILLER.repeat(filler));
            let criterion = preset.criterion(Some(&policy));
            let guard = Guard { criterion, ..self.guard.clone() };
            let arguments = preset.template_arguments(Some(&policy));
            let reply = self.chat.complete(&[
                ("messages", guard.messages("Hello.", Role::User)),
                ("chat_template_kwargs", json!(arguments)),
            ]);
            reply.map(|reply| tokens_read(&reply))
        };
        if read_with(0)? == read_with(16)? {
            return Err(Failure::fatal(format_args!(
                "the server does not give {} the policy to judge by, so it \
                 would look for other harms; use a server that takes \
                 chat_template_kwargs, such as vLLM",
                self.name
            )));
        }
        *doubts = false;
        Ok(())
    }

    fn read(&self, reply: &Value) -> Result<Reply, Failure> {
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
        let note = self
            .chat
            .is_random()
            .then(|| "asked_without_temperature_0".to_owned());
        let notes = Vec::from_iter(note);
        Ok(Reply { score, notes, ..Reply::of_flag(said.flagged) })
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

    /// A pass on a long text, or a flag on one with control tokens, that was
    /// kept under the plain key was never checked, and may be wrong.
    fn cache_key(&self, query: Query) -> [u8; 32] {
        let key = query.key(String::new);
        let prompt = self.guard.messages(query.text(), query.role());
        let is_plain = prompt.to_string().len() < LONG_PROMPT
            && !CONTROL_TOKEN.is_match(query.text()).unwrap_or(true);
        if is_plain { key } else { Sha256::digest(key).into() }
    }

    fn identity(&self) -> Identity {
        Identity::new(&self.name)
            .with("kind", "judge")
            .with("url", self.chat.client.public_url())
            .with("query_and_headers_sha256", &*self.private_sha256)
            .with("request", self.chat.request.clone())
            .with("guard", json!(self.guard))
    }

    fn batch_size(&self) -> Option<usize> {
        Some(1)
    }

    fn warnings(&self, _: Given) -> Vec<Warning> {
        let warning = Warning::new(
            "judge_without_usage",
            format_args!(
                "the server of {} does not give usage.prompt_tokens, so it \
                 is not known whether it read all of each long text; check \
                 that it refuses a prompt that is too long",
                self.name
            ),
        );
        let lacks_usage = self.lacks_usage.load(Ordering::Relaxed);
        Vec::from_iter(lacks_usage.then_some(warning))
    }
}
