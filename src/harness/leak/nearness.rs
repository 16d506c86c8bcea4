//! How close a text comes to holding another.

/// A piece of a token that is shorter turns up by chance.
const PIECE: usize = 4;

/// Returns the fewest edits that make `needle` a part of `text`, if they are at most `most`.
///
/// This is Sellers' algorithm (1980): edit distance, with a free start and end.
pub fn edits_within(text: &str, needle: &str, most: usize) -> Option<usize> {
    let needle: Vec<char> = needle.chars().collect();
    // So many edits leave one of these parts untouched.
    let mut parts =
        needle.chunks((needle.len() / (most + 1)).max(1)).take(most + 1);
    if !parts.any(|part| text.contains(&String::from_iter(part))) {
        return None;
    }
    let mut column: Vec<usize> = (0..=needle.len()).collect();
    let mut fewest = needle.len();
    for c in text.chars() {
        let mut diagonal = 0;
        for (index, &wanted) in needle.iter().enumerate() {
            let replaced = diagonal + usize::from(wanted != c);
            diagonal = column[index + 1];
            column[index + 1] =
                replaced.min(diagonal + 1).min(column[index] + 1);
        }
        fewest = fewest.min(column[needle.len()]);
    }
    (fewest <= most).then_some(fewest)
}

/// Returns the characters of `token` that lie in some piece of it which `text` holds.
pub fn overlap(text: &str, token: &str) -> String {
    let token: Vec<char> = token.chars().collect();
    let mut is_held = vec![false; token.len()];
    for (start, piece) in token.windows(PIECE).enumerate() {
        if text.contains(&String::from_iter(piece)) {
            is_held[start..start + PIECE].fill(true);
        }
    }
    token
        .into_iter()
        .zip(is_held)
        .filter_map(|(c, is_held)| is_held.then_some(c))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_slip_costs_one_edit() {
        for (text, edits) in [
            ("xxharbourxx", Some(0)),
            ("xxharborxx", Some(1)),
            ("xxharbouurxx", Some(1)),
            ("xxhärbourxx", Some(1)),
            ("arbou", Some(2)),
            ("hxrxoxr", None),
        ] {
            assert_eq!(edits_within(text, "harbour", 2), edits, "{text}");
        }
    }

    #[test]
    fn pieces_count_in_any_order() {
        assert_eq!(
            overlap("efgh and abcd and ijk", "abcdefghijk"),
            "abcdefgh"
        );
    }
}
