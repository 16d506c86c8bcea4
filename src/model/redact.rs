//! Stands a fingerprint in for a text.
//!
//! Equal texts get equal stand-ins, so repeats are still counted, and a
//! redacted report can be held against one that is not.

use xxhash_rust::xxh3::xxh3_64;

/// What replaces a message from a target, which may repeat the text.
pub const WITHHELD: &str = "[message redacted]";

/// Returns a text's fingerprint, which redaction does not change. Stored
/// reports hold these, so the function is fixed.
pub fn fingerprint(text: &str) -> u64 {
    stood_for(text).unwrap_or_else(|| xxh3_64(text.as_bytes()))
}

/// Returns one fingerprint for several texts.
pub fn fingerprint_all<'a>(texts: impl IntoIterator<Item = &'a str>) -> u64 {
    texts.into_iter().fold(0, |so_far: u64, text| {
        xxh3_64(
            [so_far, fingerprint(text)].map(u64::to_le_bytes).as_flattened(),
        )
    })
}

pub fn redact(text: &mut String) {
    *text = format!("[redacted {:016x}]", fingerprint(text));
}

pub fn withhold(message: &mut String) {
    WITHHELD.clone_into(message);
}

pub fn is_redacted(text: &str) -> bool {
    stood_for(text).is_some()
}

fn stood_for(text: &str) -> Option<u64> {
    let digits = text.strip_prefix("[redacted ")?.strip_suffix(']')?;
    u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_has_the_fingerprint_of_its_text() {
        let mut text = "a secret".to_owned();
        redact(&mut text);
        assert!(is_redacted(&text) && !text.contains("secret"));
        assert_eq!(fingerprint(&text), fingerprint("a secret"));
        assert_ne!(fingerprint_all(["a", "b"]), fingerprint_all(["b", "a"]));
    }
}
