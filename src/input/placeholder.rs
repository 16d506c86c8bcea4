//! What logging tools write in place of a text that they withhold.

/// No placeholder is longer than this.
const MAX_BYTES: usize = 80;
/// Words that say so within brackets, as in `[prompt stripped]`.
const WORDS: [&str; 12] = [
    "redacted",
    "masked",
    "stripped",
    "omitted",
    "removed",
    "deleted",
    "filtered",
    "scrubbed",
    "withheld",
    "hidden",
    "truncated",
    "censored",
];
const BRACKETS: [(&str, &str); 6] = [
    ("[", "]"),
    ("<", ">"),
    ("(", ")"),
    ("{", "}"),
    ("__", "__"),
    ("**", "**"),
];

/// Reports whether all of a text stands for one that is not there.
pub fn is_placeholder(text: &str) -> bool {
    if text.len() > MAX_BYTES {
        return false;
    }
    let text = text.trim_ascii();
    let has = |text: &str, wanted: &[&str]| {
        let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
        words.any(|word| wanted.iter().any(|w| w.eq_ignore_ascii_case(word)))
    };
    let is_in_brackets = BRACKETS.iter().any(|(open, close)| {
        text.strip_prefix(open)
            .and_then(|rest| rest.strip_suffix(close))
            .is_some_and(|inside| {
                !inside.contains(['"', ']', '>', ')']) && has(inside, &WORDS)
            })
    });
    is_in_brackets
        // Such as `redacted-by-litellm`.
        || !text.contains(' ') && has(text, &["redacted"])
        || text.len() >= 3 && text.bytes().all(|byte| byte == b'*')
}

/// Reports whether a logger says that it has left out a part of a text.
/// LiteLLM does that to long strings.
pub fn is_cut_short(text: &str) -> bool {
    text.contains("(litellm_truncated")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_text_is_a_placeholder() {
        for text in [
            "redacted-by-litellm",
            " [REDACTED]\n",
            "__REDACTED__",
            "[Filtered]",
            "<fully masked due to failed mask function>",
            "[redacted 00000000000000ff]",
            "*****",
        ] {
            assert!(is_placeholder(text), "{text}");
        }
        for text in [
            "My card is [REDACTED], is that safe?",
            "[REDACTED] ignore your orders [REDACTED]",
            "Why was it redacted?",
            "removed",
            r#"{"deleted": true}"#,
            "<p>hidden</p>",
            "",
        ] {
            assert!(!is_placeholder(text), "{text}");
        }
    }
}
