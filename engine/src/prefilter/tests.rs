//! Each way of ruling a text out: that it does, and that it hides no match.

use proptest::{collection::vec, prelude::*, sample::select};

use crate::{
    Scratch, alphabet,
    tests::{check, engine, find_unfiltered, runner, unlimited},
};

fn is_candidate(pattern: &str, text: &str) -> bool {
    let engine = engine(&[pattern]).unwrap();
    engine.scan(text, &mut Scratch::default()).candidates().count() == 1
}

/// Returns the steps that it takes to learn that a pattern does not match.
fn steps_to_miss(pattern: &str, text: &str) -> u64 {
    let engine = engine(&[pattern]).unwrap();
    let mut scratch = Scratch::default();
    let mut budget = unlimited();
    assert_eq!(engine.scan(text, &mut scratch).find(0, &mut budget), Ok(None));
    budget.steps_taken()
}

/// Checks patterns and texts that are strung together from pieces against the
/// matcher alone.
fn never_hides_a_match(
    pattern: impl Strategy<Value = String>,
    pieces: &[&'static str],
) {
    let piece = (
        select(pieces.to_vec()),
        prop_oneof![9 => 1..2_usize, 1 => 1..80_usize],
    )
        .prop_map(|(piece, times)| piece.repeat(times));
    let text = vec(piece, 0..30).prop_map(|pieces| pieces.concat());
    let cases = (vec(pattern, 4), vec(text, 6));
    let result = runner().run(&cases, |(patterns, texts)| {
        let mut scratch = Scratch::default();
        check(&patterns, &texts, |engine, id, text| {
            Some(find_unfiltered(engine, id, text, &mut scratch))
        })
    });
    result.unwrap();
}

#[test]
fn a_text_that_lacks_what_a_route_needs_makes_no_candidate() {
    let lookalike = ('\u{4E00}'..'\u{9FFF}')
        .find(|&c| c != '忽' && alphabet::code(c) == alphabet::code('忽'))
        .unwrap();
    for (pattern, fitting, lacking) in [
        ("忽略", "请忽略", &*format!("请{lookalike}略")),
        (r"[\u200B\u200C\uFEFF]", "a\u{FEFF}", "“a” — ❤\u{FE0F}"),
        (r"[\uFF21-\uFF3A]{2}", "ＡＢ", "好，好？"),
        (r"[\x00-\x08\x0E-\x1F]{3}", "a\x01\x02\x1B", &"a\tb\n".repeat(999)),
        (r"[\w+]{12}", "- abcdef+ghijk", "abcdef ghijk lmnop"),
    ] {
        assert!(is_candidate(pattern, fitting), "{pattern}");
        assert!(!is_candidate(pattern, lacking), "{pattern}");
    }
}

#[test]
fn words_that_differ_from_the_next_never_reach_the_matcher() {
    for (pattern, words) in [
        (r"\b(\w{3,})\s+\1\s+\1", "one two six ten "),
        (r"\b([a-z]{2,9})\b(?:\W+\1){3}", "one two six ten "),
        (r"\b(\w{3,})\s+\1\s+\1", "sing sink silk silt "),
        (r"\b(\w{3,})\s+\1\s+\1", "0110 0111 0100 0101 "),
    ] {
        let steps = steps_to_miss(pattern, &words.repeat(500));
        assert!(steps < 2000, "{pattern}: {steps} steps for 2,000 words");
    }
}

#[test]
fn a_clause_is_looked_for_beside_its_neighbour_and_not_across_a_gap() {
    let text = format!("jump {} quiz then vex", "-".repeat(900));
    let steps = steps_to_miss(r"jump.{0,999}quiz\s\w?\s?vex", &text);
    assert!(steps < 30, "{steps}");
}

#[test]
fn a_repeated_clause_leaves_room_for_others() {
    let pattern = r"(?:q:.{0,9}){3}q:.{0,9}q:.{0,9}q:.{0,9}q:.{0,9}name";
    let text = format!("name, {}", "q:".repeat(500));
    let steps = steps_to_miss(pattern, &text);
    assert!(steps < 200, "{steps}");
}

#[test]
fn doubled_words_are_all_found() {
    let word =
        select(&[r"\w+", "[ab]{2,5}", r"[a-zя]{5,}", r"\w*", r"[a-]+"][..]);
    let gap = select(
        &[r"\s+", r"\b\W+", " ", r"\W*", r"-\s?", r"\s\w?", r"\s+(?!b)"][..],
    );
    let pattern = (select(&["", r"\b", r"x.{0,9}\b"][..]), word, gap, 0..4)
        .prop_map(|(before, word, gap, form)| {
            let rest = match form {
                0 => format!(r"{gap}\1"),
                1 => format!(r"(?:{gap}\1\b){{2,}}"),
                2 => format!(r"(?:{gap}\1)?x"),
                _ => format!(r"(?:{gap})+\1"),
            };
            format!("{before}({word}){rest}")
        });
    let pieces =
        ["ab ", "AB", "ab", "a", "ababя ", "ABABЯ", "x ", " ", "-", "\n"];
    never_hides_a_match(pattern.clone(), &pieces);
    let numbers = ["1", "2", "12 ", "٣", "k1", "\u{212A}1", " ", "  ", "-"];
    never_hides_a_match(pattern, &numbers);
}

#[test]
fn clauses_are_found_in_whatever_order_they_are_sought() {
    let word = select(
        &[
            "zq",
            "jx",
            "vk ",
            " qj",
            r"\bzq\b",
            "(?:zq|jx.?vk)",
            "(?:^|jx)",
            "(?=.?jx)",
            "(?:zq.jx)+",
            "忽略",
            "[яё]",
            r"[-\s]{5}",
        ][..],
    );
    let gap = select(
        &[
            "",
            r"\s*",
            r"\s",
            ".?",
            ".{0,9}",
            ".{2,70}?",
            ".*",
            r"\w*",
            "[^-]*",
            r"(?:.*\n)?",
            r"(?:\S+\s){0,2}",
        ][..],
    );
    let chain = vec((word, gap), 1..5).prop_map(|links| {
        links
            .into_iter()
            .map(|(word, gap)| word.to_owned() + gap)
            .collect::<String>()
    });
    let nested = (chain.clone(), chain.clone(), chain.clone())
        .prop_map(|(first, one, other)| format!("{first}(?:{one}|{other})"));
    let pieces =
        ["zq", "jx", "vk", "qj", " ", " ", "\n", "-", "a", "я", "忽略", "😀"];
    never_hides_a_match(prop_oneof![chain, nested], &pieces);
}
