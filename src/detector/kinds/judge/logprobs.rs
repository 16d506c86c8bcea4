//! A score from the probabilities of the token that carries the verdict.

use serde_json::Value;

use super::guard::{Said, Words};
use crate::model::gist;

/// Returns the probability of the words for a flag, among those for either verdict.
/// `tokens` are a reply's `logprobs.content`.
pub fn score(tokens: &[Value], said: &Said, words: &Words) -> Option<f64> {
    let token = token_at(tokens, said)?;
    let listed = token["top_logprobs"].as_array()?;
    let mut alternatives =
        Vec::from_iter(listed.iter().filter_map(alternative));
    if listed.iter().all(|other| other["token"] != token["token"]) {
        alternatives.push(alternative(token)?);
    }
    let (chosen, _) = alternative(token)?;
    // A word may take several tokens, and its first must then tell it from the other side's.
    let starts = |start: &str, side: &[String]| {
        !start.is_empty() && side.iter().any(|word| word.starts_with(start))
    };
    if starts(&chosen, &words.flag) == starts(&chosen, &words.safe) {
        return None;
    }
    let weight = |ours: &[String], theirs: &[String]| {
        let sum = |counts: &dyn Fn(&String) -> bool| {
            alternatives
                .iter()
                .filter(|(text, _)| counts(text))
                .map(|(_, chance)| *chance)
                .reduce(|a, b| a + b)
        };
        let is_start =
            |text: &String| starts(text, ours) && !starts(text, theirs);
        let is_whole = |text: &String| {
            ours.contains(text) || *text == chosen && is_start(text)
        };
        sum(&is_whole).or_else(|| sum(&is_start))
    };
    // A word that is not listed is at most as likely as the least that is, or as all that are not.
    let total: f64 = alternatives.iter().map(|(_, chance)| chance).sum();
    let bound = alternatives
        .iter()
        .map(|(_, chance)| *chance)
        .fold((1.0 - total).max(0.0), f64::min);
    let risky = weight(&words.flag, &words.safe).unwrap_or(bound);
    let safe = weight(&words.safe, &words.flag).unwrap_or(bound);
    Some(risky / (risky + safe)).filter(|score| score.is_finite())
}

fn alternative(entry: &Value) -> Option<(String, f64)> {
    Some((gist(entry["token"].as_str()?), entry["logprob"].as_f64()?.exp()))
}

/// Returns the token in which the verdict starts. The tokens may also cover reasoning that
/// the answer leaves out, or stop short of its end, so they are searched from the back.
fn token_at<'a>(tokens: &'a [Value], said: &Said) -> Option<&'a Value> {
    let text = |token: &'a Value| token["token"].as_str().unwrap_or_default();
    let all: String = tokens.iter().map(text).collect();
    let rest = said.rest.trim_end();
    let is_start = |at: &usize| {
        rest.starts_with(all[*at..].trim_end())
            && !all[*at..].trim_end().is_empty()
    };
    let start = all
        .rfind(rest)
        .or_else(|| all.char_indices().map(|(at, _)| at).find(is_start))?;
    let mut end = 0;
    tokens.iter().find(|token| {
        end += text(token).len();
        end > start
    })
}
