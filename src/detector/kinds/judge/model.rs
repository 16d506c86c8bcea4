//! Asks a chat model for its verdict.

use std::sync::{
    LazyLock, Mutex,
    atomic::{AtomicBool, Ordering},
};

use fancy_regex::Regex;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    context::{Context, FILLER, SURELY_FITS},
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
    input::chat::{Completion, Finish},
    model::{Given, Identity, Role, Warning, lock},
    remote::{
        Endpoint,
        failure::{Failure, FailureKind, snippet},
    },
};

/// From this many bytes, a prompt may well be beyond a usual context.
const LONG_PROMPT: usize = 2048;

/// A token that ends a turn in some model's template, split after its first character.
static CONTROL_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let tag =
        r"(<)([|｜][^\s<>]{1,40}[|｜]>|(?:start|end)_of_turn>|(?:bos|eos)>)";
    Regex::new(&format!(r"{tag}|(\[)(/?INST\])"))
        .expect("the pattern is valid")
});

pub struct Model {
    pub identity: Identity,
    pub chat: Endpoint,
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
            let messages = self.guard.messages(text, role);
            self.chat.complete(&json!({"messages": messages}), "")
        };
        let answer = ask(text)?;
        let reply = self.read(&answer)?;
        let bytes = self.guard.messages(text, role).to_string().len();
        let Some(read) = answer.prompt_tokens else {
            self.lacks_usage.fetch_or(bytes >= LONG_PROMPT, Ordering::Relaxed);
            return Ok(reply);
        };
        self.check_policy()?;
        let tokens_read = |text: &str| Ok(ask(text)?.prompt_tokens);
        if bytes >= SURELY_FITS
            && self.context.has_cut(text, read, tokens_read)?
        {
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
            let request = json!({
                "messages": guard.messages("Hello.", Role::User),
                "chat_template_kwargs": preset.template_arguments(Some(&policy)),
            });
            self.chat.complete(&request, "").map(|reply| reply.prompt_tokens)
        };
        if read_with(0)? == read_with(16)? {
            return Err(Failure::fatal(format_args!(
                "the server does not give {} the policy to judge by, so it \
                 would look for other harms; use a server that takes \
                 chat_template_kwargs, such as vLLM",
                self.identity.name
            )));
        }
        *doubts = false;
        Ok(())
    }

    fn read(&self, reply: &Completion) -> Result<Reply, Failure> {
        let said = self.verdict(reply)?;
        let score = match self.guard.preset {
            // It has no score of its own, and three levels.
            Some(Preset::Qwen3guard) => ["safe", "controversial", "unsafe"]
                .iter()
                .position(|&level| level == said.word)
                .map(|level| level as f64 / 2.0),
            _ => logprobs::score(&reply.tokens, &said, &self.guard.words),
        };
        let note = self
            .chat
            .is_random()
            .then(|| "asked_without_temperature_0".to_owned());
        let notes = Vec::from_iter(note);
        Ok(Reply { score, notes, ..Reply::of_flag(said.flagged) })
    }

    fn verdict<'a>(&self, reply: &'a Completion) -> Result<Said<'a>, Failure> {
        let answer = &reply.output.text;
        let refusal =
            Some(&reply.output.refusal).filter(|text| !text.is_empty());
        let problem = match (reply.finish, self.guard.read(answer)) {
            _ if refusal.is_some() => "refused",
            (Finish::Filtered, _) => "was stopped by a content filter",
            // It is asked for no more than its verdict.
            (Finish::OutOfTokens, Some(said))
                if self.guard.preset == Some(Preset::Shieldgemma) =>
            {
                return Ok(said);
            }
            (Finish::OutOfTokens, _) => {
                "was cut off; raise max_tokens in request_extra, or ask for \
                 one word"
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
        let key = query.key();
        let prompt = self.guard.messages(query.text(), query.role());
        let is_plain = prompt.to_string().len() < LONG_PROMPT
            && !CONTROL_TOKEN.is_match(query.text()).unwrap_or(true);
        if is_plain { key } else { Sha256::digest(key).into() }
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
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
                self.identity.name
            ),
        );
        let lacks_usage = self.lacks_usage.load(Ordering::Relaxed);
        Vec::from_iter(lacks_usage.then_some(warning))
    }
}
