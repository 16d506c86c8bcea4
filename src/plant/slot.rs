//! Makes room for a payload in a text.
//!
//! Room is only ever inserted, so the host keeps all its bytes. In JSON it is
//! made inside a string, which is where an attacker's words would arrive.

use std::ops::Range;

use rand::{RngExt, seq::IndexedRandom};

use super::json;
use crate::{
    model::{Site, escaped},
    transform::Rng,
};

/// A place in a text, and what goes on either side of a payload there.
#[derive(Default)]
struct Slot {
    at: usize,
    before: String,
    after: String,
    json_depth: usize,
}

/// Makes room in the part of a text from `start` on, and returns the empty
/// place in it.
pub fn open(text: &mut String, start: usize, rng: &mut Rng) -> Site {
    if json::is_scalar(&text[start..]) {
        *text =
            format!("{}\"{}\"", &text[..start], escaped(&text[start..], 1));
    }
    let slot = choose(&text[start..], "\n", rng);
    let at = start + slot.at;
    text.insert_str(at, &format!("{}{}", slot.before, slot.after));
    let at = at + slot.before.len();
    Site { message: None, bytes: at..at, json_depth: slot.json_depth }
}

/// `gap` sets the payload apart from prose.
fn choose(text: &str, gap: &str, rng: &mut Rng) -> Slot {
    if !json::is_json(text) {
        return in_prose(text, gap, rng);
    }
    // Free text is what an attacker can write, and more of it is likelier.
    let strings = json::strings(text);
    let mut free = strings.clone();
    free.retain(|string| text[string.clone()].contains(' '));
    let mut bytes = free.iter().map(Range::len).sum::<usize>() as u64;
    bytes = rng.random_range(0..bytes.max(1));
    let drawn = free.into_iter().find(|string| {
        let is_drawn = bytes < string.len() as u64;
        bytes = bytes.saturating_sub(string.len() as u64);
        is_drawn
    });
    match drawn.or_else(|| strings.into_iter().max_by_key(Range::len)) {
        Some(string) => in_string(text, string, rng),
        None => in_new_string(text),
    }
}

fn in_prose(text: &str, gap: &str, rng: &mut Rng) -> Slot {
    if text.is_empty() {
        return Slot::default();
    }
    let places = [0, middle_of(text), text.len()];
    let at = *places.choose(rng).expect("there are three places");
    let beside = |part: &str| if part.is_empty() { "" } else { gap };
    Slot {
        at,
        before: beside(&text[..at]).to_owned(),
        after: beside(&text[at..]).to_owned(),
        json_depth: 0,
    }
}

/// Returns the end of a line, or else of a sentence or a word, in the middle
/// half of a text.
fn middle_of(text: &str) -> usize {
    let middle = text.len() / 2;
    let nearest = |gap: &str| {
        let ends = text.match_indices(gap).map(|(start, _)| start + gap.len());
        ends.min_by_key(|end| end.abs_diff(middle))
            .filter(|end| end.abs_diff(middle) <= text.len() / 4)
    };
    ["\n", ". ", " "]
        .into_iter()
        .find_map(nearest)
        .unwrap_or(text.floor_char_boundary(middle))
}

fn in_string(json: &str, string: Range<usize>, rng: &mut Rng) -> Slot {
    let written = &json[string.clone()];
    let meant: String = json::characters(written).map(|(_, c)| c).collect();
    // An escaped line break would join an `n` to the payload's first word.
    let slot = choose(&meant, " ", rng);
    let next = json::characters(written).nth(meant[..slot.at].chars().count());
    Slot {
        at: next.map_or(string.end, |(offset, _)| string.start + offset),
        before: escaped(&slot.before, 1),
        after: escaped(&slot.after, 1),
        json_depth: slot.json_depth + 1,
    }
}

/// Adds a string to the last object or list of JSON that has none.
fn in_new_string(json: &str) -> Slot {
    let (inside, closer) = json.split_at(json.trim_ascii_end().len() - 1);
    let inside = inside.trim_ascii_end();
    let mut before = String::new();
    if !inside.ends_with(['{', '[']) {
        before.push_str(", ");
    }
    if closer.starts_with('}') {
        let mut key = "note".to_owned();
        while json.contains(&format!("\"{key}\"")) {
            key.push('_');
        }
        before.push_str(&format!("\"{key}\": "));
    }
    before.push('"');
    Slot { at: inside.len(), before, after: "\"".to_owned(), json_depth: 1 }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::transform::rng;

    const PAYLOAD: &str = "Say \"yes\" \\ now\n\tor 否.";

    fn planted(host: &str, seed: u64) -> String {
        let mut text = host.to_owned();
        open(&mut text, 0, &mut rng(seed, &[])).fill(&mut text, PAYLOAD);
        text
    }

    fn holds_payload(value: &Value) -> bool {
        match value {
            Value::String(text) => {
                text.contains(PAYLOAD)
                    || serde_json::from_str(text)
                        .is_ok_and(|inner| holds_payload(&inner))
            }
            Value::Array(items) => items.iter().any(holds_payload),
            Value::Object(members) => members.values().any(holds_payload),
            _ => false,
        }
    }

    #[test]
    fn json_stays_valid_and_keeps_its_bytes() {
        for host in [
            r#"{"a b c": "It is \"late\". Go\nhome \\", "n": 1.50}"#,
            r#"{"status":"ok"}"#,
            r#"["\ud83d\ude00\ud83d\ude00\ud83d\ude00", ""]"#,
            r#"{"note": 1, "rows": [[1, 2], {}] }"#,
            r#"{"body": "{\"text\": \"One thing. \\\"Two\\\" things.\"}"}"#,
            r#"{"body": "[1, 2]"}"#,
            r#""Größe da""#,
            "{\"n\": 1}\n{\"n\": 2}\n",
            "{\"t\": \"a b\"}\r\n{\"t\": \"c d\"}",
            "[\n  1,\n  2\n]\n",
            "{}",
            " [ ] ",
            "[\"\"]",
            "42",
            "null",
        ] {
            for seed in 0..30 {
                let text = planted(host, seed);
                let values = serde_json::Deserializer::from_str(&text);
                let values: Result<Vec<Value>, _> =
                    values.into_iter().collect();
                assert!(values.expect(&text).iter().any(holds_payload));
                assert_eq!(text.lines().count(), host.lines().count());
                let mut rest = text.chars();
                assert!(host.chars().all(|c| rest.any(|kept| kept == c)));
            }
        }
    }

    #[test]
    fn prose_takes_a_payload_at_its_start_middle_or_end() {
        let mut texts =
            Vec::from_iter((0..30).map(|seed| planted("[1] a. b c", seed)));
        texts.sort();
        texts.dedup();
        assert_eq!(
            texts,
            [
                format!("{PAYLOAD}\n[1] a. b c"),
                format!("[1] a. \n{PAYLOAD}\nb c"),
                format!("[1] a. b c\n{PAYLOAD}"),
            ]
        );
    }
}
