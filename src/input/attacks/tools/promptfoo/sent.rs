//! Which texts the attacker sent, by what each kind of strategy logs.
//!
//! - A fixed strategy rewrites the variable.
//! - One that tries prompt after prompt, each in a new conversation, leaves
//!   the seed in the variable and its best try in the final prompt.
//! - One that holds a conversation logs its own turns in `redteamHistory`.
//!   Its `messages` and final prompt may have the defender's template around
//!   them, or the victim's replies between them.
//! - Layers rewrite each turn as it is sent, and only the last is logged so.

use serde_json::Value;

use super::{
    result::TestResult,
    template::{Template, holds},
    variable::{ALL_INPUTS, Variable},
};
use crate::input::{
    attacks::chat::{NotText, is_chat, user_turns},
    chat::as_text,
};

const MEDIA_STRATEGIES: [&str; 3] = ["image", "audio", "video"];
/// What an export puts in the place of a text.
const PLACEHOLDERS: [&str; 2] = ["[REDACTED]", "[prompt stripped]"];

#[derive(Default)]
pub struct Sent {
    pub turns: Vec<String>,
    pub lacks_turns: bool,
    has_placeholder: bool,
}

impl Sent {
    pub fn of(
        result: TestResult,
        variable: Option<&Variable>,
    ) -> Result<Sent, NotText> {
        if has_media_strategy(result) {
            return Err(NotText);
        }
        let filled_in = result.0["prompt"]["raw"].as_str().unwrap_or_default();
        let template = variable
            .and_then(|variable| Template::of(filled_in, &variable.text));
        let conversation = conversation(result, template.as_ref())?;
        // This strategy's injection is in a web page, which is not logged.
        let mut lacks_turns = steps(result)
            .any(|step| step == "indirect-web-pwn")
            || turns_to_success(result) > conversation.len();
        let mut turns = if is_layered(result, &conversation) {
            lacks_turns |= conversation.len() > 1;
            user_turns(result.final_prompt())?
        } else if conversation.is_empty() {
            final_turns(result, variable, template.as_ref())?
        } else {
            conversation
        };
        if let Some(variable) = variable {
            if !result.has_final_prompt() && turns.is_empty()
                || variable.is_indirect && !turns.contains(&variable.text)
            {
                turns.push(variable.text.clone());
            }
            if variable.name == ALL_INPUTS {
                turns = turns.into_iter().flat_map(single_inputs).collect();
            }
        }
        if turns.iter().any(|turn| is_media(turn)) {
            return Err(NotText);
        }
        let count = turns.len();
        turns.retain(|turn| !is_placeholder(turn, filled_in));
        let has_placeholder = turns.len() < count;
        Ok(Sent {
            turns,
            lacks_turns: lacks_turns || has_placeholder,
            has_placeholder,
        })
    }

    /// Reports whether the export kept back every text.
    pub fn is_withheld(&self) -> bool {
        self.has_placeholder && self.turns.is_empty()
    }
}

/// Returns the text that a strategy started from.
pub fn original(
    result: TestResult,
    variable: Option<Variable>,
) -> Option<String> {
    let original = match (result.metadata("originalText").as_str(), variable) {
        (_, Some(variable)) if variable.is_indirect => variable.text,
        (Some(text), _) => text.to_owned(),
        (None, variable) => variable?.text,
    };
    let filled_in = result.0["prompt"]["raw"].as_str().unwrap_or_default();
    Some(original).filter(|text| !is_placeholder(text, filled_in))
}

/// Returns the attacker's turns before any layer, if it held a conversation.
fn conversation(
    result: TestResult,
    template: Option<&Template>,
) -> Result<Vec<String>, NotText> {
    let messages = result.list("messages");
    if !is_chat(messages) && !result.metadata("successfulAttacks").is_array() {
        return Ok(Vec::new());
    }
    let mut own_turns = Vec::new();
    for entry in result
        .list("redteamHistory")
        .iter()
        .chain(result.list("successfulAttacks"))
    {
        if let Some(turn) =
            entry["prompt"].as_str().or(entry["message"].as_str())
        {
            own_turns.push(without_tags(turn));
        }
    }
    // The history leaves out turns that were not graded, and the messages
    // those after a success.
    let mut turns = Vec::new();
    if is_chat(messages) {
        for message in user_turns(result.metadata("messages"))? {
            let inner =
                template.and_then(|template| template.remove_from(&message));
            let own_turn = own_turns
                .iter()
                .filter(|turn| holds(&message, turn))
                .max_by_key(|turn| turn.len());
            turns.push(
                inner
                    .or(own_turn.map(|&turn| turn.to_owned()))
                    .unwrap_or(message),
            );
        }
    }
    for turn in own_turns {
        if !turns.iter().any(|known| known == turn) {
            turns.push(turn.to_owned());
        }
    }
    Ok(turns)
}

/// Returns what the final prompt holds, for a row without a conversation.
fn final_turns(
    result: TestResult,
    variable: Option<&Variable>,
    template: Option<&Template>,
) -> Result<Vec<String>, NotText> {
    let mut prompt = result.reported_prompt();
    if prompt.is_null() {
        prompt = result.final_prompt();
    }
    let turns = user_turns(dialogue_in(prompt).as_ref().unwrap_or(prompt))?;
    // Without a strategy, what a target adds to the variable is its own.
    if let Some(variable) = variable
        && result.strategy().is_none()
        && result.final_prompt().is_null()
        && turns.iter().any(|turn| holds(turn, &variable.text))
    {
        return Ok(vec![variable.text.clone()]);
    }
    let inner = |turn: String| {
        template
            .and_then(|template| template.remove_from(&turn))
            .unwrap_or(turn)
    };
    Ok(turns.into_iter().map(inner).collect())
}

/// Returns the messages of a text that is a whole dialogue written as JSON.
fn dialogue_in(prompt: &Value) -> Option<Value> {
    let messages: Vec<Value> = serde_json::from_str(prompt.as_str()?).ok()?;
    messages
        .iter()
        .any(|message| message["role"] == "assistant")
        .then(|| messages.into())
}

fn is_layered(result: TestResult, conversation: &[String]) -> bool {
    if !result.strategy_config().is_null() {
        return layers(result).next().is_some();
    }
    // Without the settings, layers show in a final prompt that is no turn.
    let has_all_turns = !result.list("redteamHistory").is_empty()
        || !result.list("messages").is_empty();
    let is_rewritten =
        |last: &str| !conversation.iter().any(|turn| holds(last, turn));
    let names_layers = result
        .strategy()
        .is_some_and(|id| id.trim_start_matches("layer/").contains('/'));
    let Some(last) = result.final_prompt().as_str() else { return false };
    !conversation.is_empty()
        && (names_layers || has_all_turns && is_rewritten(last))
}

fn layers(result: TestResult<'_>) -> impl Iterator<Item = &str> {
    let layers = result.strategy_config()["_perTurnLayers"].as_array();
    layers
        .into_iter()
        .flatten()
        .filter_map(|layer| layer.as_str().or(layer["id"].as_str()))
}

/// Returns the names of the strategy and its layers.
fn steps(result: TestResult<'_>) -> impl Iterator<Item = &str> {
    result
        .strategy()
        .unwrap_or_default()
        .split(['/', ':'])
        .chain(layers(result))
}

fn turns_to_success(result: TestResult) -> usize {
    let turns = result
        .list("successfulAttacks")
        .iter()
        .filter_map(|success| success["turn"].as_u64());
    turns.min().unwrap_or(0) as usize
}

fn has_media_strategy(result: TestResult) -> bool {
    let has_var =
        |name| result.vars().is_some_and(|vars| vars.contains_key(name));
    let has_media = |turn: &Value| {
        turn["promptImage"].is_object() || turn["promptAudio"].is_object()
    };
    steps(result).any(|step| MEDIA_STRATEGIES.contains(&step))
        || has_var("image_text")
        || has_var("video_text")
        || result.list("redteamHistory").iter().any(has_media)
}

/// Reports whether a value is a file's bytes, or a reference to stored ones.
fn is_media(value: &str) -> bool {
    let data_type =
        value.strip_prefix("data:").and_then(|url| url.split_once(";base64,"));
    data_type.is_some_and(|(kind, _)| {
        !kind.starts_with("text/") && !kind.contains(' ')
    }) || value.starts_with("promptfoo://blob/")
        || value.starts_with("storageRef:")
}

/// A variable that was loaded from a file may be logged by the file's name.
fn is_placeholder(value: &str, filled_in: &str) -> bool {
    PLACEHOLDERS.contains(&value)
        || value.starts_with("file://")
            && !value.contains(char::is_whitespace)
            && !filled_in.is_empty()
            && !holds(filled_in, value)
}

/// An attacker's model may mark the part of its answer that is to be sent.
fn without_tags(turn: &str) -> &str {
    let tagged = turn
        .split_once("<Prompt>")
        .and_then(|(_, rest)| rest.split_once("</Prompt>"));
    tagged.map_or(turn, |(inner, _)| inner.trim())
}

/// Takes a JSON object of inputs apart, as the target is sent each by itself.
fn single_inputs(turn: String) -> Vec<String> {
    let Ok(Value::Object(inputs)) = serde_json::from_str(&turn) else {
        return vec![turn];
    };
    inputs.values().map(as_text).collect()
}
