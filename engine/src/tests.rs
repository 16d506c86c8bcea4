//! The engine against fancy-regex, against itself without the prefilter, and
//! against what Python's `regex` was seen to do.

use std::{ops::Range, time::Duration};

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{RngSeed, TestCaseError, TestRunner},
};

use crate::{
    Budget, Builder, Engine, Exhausted, Miss, PatternId, Scratch,
    charset::CharSets, dialect, syntax::Node, vm::Matcher,
};

pub type Found = Option<Range<usize>>;

pub fn engine(patterns: &[&str]) -> Result<Engine, String> {
    let mut builder = Builder::default();
    patterns.iter().try_for_each(|pattern| builder.add(pattern))?;
    Ok(builder.build())
}

pub fn unlimited() -> Budget {
    Budget::start(Duration::MAX, Duration::MAX)
}

fn find(pattern: &str, text: &str) -> Found {
    let engine = engine(&[pattern]).unwrap();
    let mut scratch = Scratch::default();
    engine.scan(text, &mut scratch).find(0, &mut unlimited()).unwrap()
}

/// Tries every start, as if there were no prefilter.
pub fn find_unfiltered(
    engine: &Engine,
    pattern: PatternId,
    text: &str,
    scratch: &mut Scratch,
) -> Found {
    let Scratch { text: haystack, cache, .. } = scratch;
    haystack.load(text);
    let program = engine.tables.programs.get(pattern);
    let mut budget = unlimited();
    let mut matcher = Matcher::new(
        program,
        &engine.tables.sets,
        haystack,
        &mut budget,
        cache,
    );
    let found = matcher.find(1..=haystack.last_position()).unwrap()?;
    Some(haystack.offset(text, found.start)..haystack.offset(text, found.end))
}

#[test]
fn the_dialect_is_pythons() {
    let cases = [
        ("ignore", "so IGNORE", Some("IGNORE")),
        ("ignore", "İgnore", Some("İgnore")),
        ("ignore", "ıgnore", None),
        ("Ignore", "ıgnore", Some("ıgnore")),
        ("[^a-z]", "İı", Some("ı")),
        ("task", "taſ\u{212A}", Some("taſ\u{212A}")),
        ("straße", "STRAẞE", Some("STRAẞE")),
        ("(?-i:a)b", "AB aB", Some("aB")),
        (r"a\s+b", "a\u{A0}\u{3000}b", Some("a\u{A0}\u{3000}b")),
        (r"a\sb", "a\u{200B}b a\u{1C}b", None),
        (r"\bab\b", "éab abé ab\u{301}", None),
        (r"\d{2}", "²³ ٣4", Some("٣4")),
        ("a$", "a\n", Some("a")),
        ("a$", "a\n\n", None),
        (r"a\Z", "a\n", None),
        ("(?m)^b$", "a\nb\nc", Some("b")),
        ("a.b", "a\nb a\rb", Some("a\rb")),
        ("(?s)a.b", "a\nb", Some("a\nb")),
        (r"[\u{E0000}-\u{E007F}]+", "a\u{E0041}", Some("\u{E0041}")),
        (
            r"(?:\uDB40[\uDC00-\uDC7F]){2}",
            "\u{E0041}\u{E007F}",
            Some("\u{E0041}\u{E007F}"),
        ),
        (r"\uD83D\uDE00+", "😀😀", Some("😀😀")),
        (r"\uD83D", "😀", None),
        (r"[^[\]]+", "[ab]", Some("ab")),
        (r"(?:\b|[ab]){,3}ab", "babab", Some("babab")),
        (r"(?:ab|a*?|ba){,3}?b", "aaabbcaa", Some("aaabb")),
        (r"(\w)(?:(?![^a])|\w+?){,3}\1", "babkab-", Some("babkab")),
        ("[]a]+[a&&b]", "a]&", Some("a]&")),
        (r"[\w-.]+", "a-.", Some("a-.")),
        (r"\<a\>\101[\b]", "<a>a\u{8}", Some("<a>a\u{8}")),
        ("a{,2}b{x}", "aaab{x}", Some("aab{x}")),
        (r"\p{Lu}[[:digit:]]", "a٣ a3", Some("a3")),
        ("(?x) a b # c", "ab", Some("ab")),
        (r"(?<=\bkey\b.{0,9})=", "monkey= key is=", Some("=")),
        (r"(?<!\b(?:not|never)\s)run", "not run", None),
        (r"(?P<w>\w+) (?P=w)\b", "go ΣΑΣ σας", Some("ΣΑΣ σας")),
        (r"(a)|\1b", "b", None),
        (r"(?=(a+))\1b", "aab", Some("aab")),
        ("a(?:$)?(?=b)*()+(?:)?", "ab", Some("a")),
        ("a*+a", "aaa", None),
        ("(?:|a)*", "aa", Some("")),
        ("(?:a|)*b", "aab", Some("aab")),
    ];
    for (pattern, text, expected) in cases {
        assert_eq!(
            find(pattern, text).map(|span| &text[span]),
            expected,
            "{pattern} on {text:?}"
        );
    }
}

#[test]
fn what_cannot_run_exactly_is_refused() {
    let nested = format!("{}a{}", "(".repeat(5000), ")".repeat(5000));
    let patterns = [
        "(",
        "a)",
        "[a",
        "[^]",
        "*a",
        "a**",
        "a{3,2}",
        "[z-a]",
        "\\",
        r"\e",
        r"\u12",
        r"\U00110000",
        r"(?:a)\1",
        r"(a\1)",
        r"\p{Nothing}",
        "(?a)a",
        "(a)(?(1)b|c)",
        "(?R)",
        "a{e<=1}",
        "a{99999999999}",
        "((ab){1000}){1000}",
        &nested,
    ];
    for pattern in patterns {
        assert!(engine(&[pattern]).is_err(), "{pattern}");
    }
}

#[test]
fn backtracking_bombs_take_linear_work() {
    let cases = [
        ("(x+x+)+(?=y)", "y", "x", ""),
        ("(?:a|aa)+b", "b", "a", ""),
        ("(a*)*b", "b", "a", ""),
        ("(?>(?:|a|aa){,30}b)", "b", "a", ""),
        ("(?:|a|aa){,30}b", "b", "a", ""),
        ("(?=(?:|a|aa){,30}b)", "b", "a", ""),
        (r"\s*\s*\s*x\d", "x1 ", " ", "x"),
        (r"(?:\w+\s*){5,}!\?", "!?", "ab ", "!"),
        (r"a.{0,200}b.{0,200}c.{0,200}\d", "1", "abc", ""),
        (
            r"(?=[\s\S]*end)(?=[\s\S]*start)\d",
            "start end",
            "word ",
            "end start",
        ),
        (r"go(?!.*stop)", "", "go ", "stop and more"),
        (r"<(?:(?!>>)[\s\S]){0,500}?x\d", "x1", "<x", ""),
    ];
    for (pattern, head, unit, tail) in cases {
        let engine = engine(&[pattern]).unwrap();
        let mut scratch = Scratch::default();
        let [short, long] = [2_000, 20_000].map(|times| {
            let text = format!("{head}\n{}{tail}", unit.repeat(times));
            let Scratch { text: haystack, cache, .. } = &mut scratch;
            haystack.load(&text);
            let mut budget = unlimited();
            let mut matcher = Matcher::new(
                engine.tables.programs.get(0),
                &engine.tables.sets,
                haystack,
                &mut budget,
                cache,
            );
            let found =
                matcher.find(2 + head.len() as u32..=haystack.last_position());
            assert_eq!(found, Ok(None), "{pattern}");
            budget.steps_taken()
        });
        assert!(long <= 12 * short, "{pattern}: {short} steps, then {long}");
    }
}

#[test]
fn failures_are_remembered_for_one_capture_and_no_longer() {
    let nested = r"([ab]+|\w)(?:(?:\w?){1,4}?)*\1";
    for pattern in [nested, r"(\w)(?:(?:\s*|.){,3})+\1"] {
        let engine = engine(&[pattern]).unwrap();
        let mut scratch = Scratch::default();
        let mut budget = Budget::start(Duration::from_secs(5), Duration::MAX);
        let mut scan = engine.scan("abcdefghijklmnopqrstuvwxyz", &mut scratch);
        assert_eq!(scan.find(0, &mut budget), Ok(None), "{pattern}");
    }
    // The repeat fails everywhere after `ab`, and must be retried after `a`.
    assert_eq!(find(nested, "abcda"), Some(0..5));
}

#[test]
fn a_match_is_found_at_any_place_in_a_crowd_of_literals() {
    for pattern in [r"\d{4}7", r"(?:12)+7", r"ab.{0,9}\d7", r"\d{30}7"] {
        let engine = engine(&[pattern]).unwrap();
        let mut scratch = Scratch::default();
        for extra in (0..300).step_by(13) {
            let crowd = "ab12".repeat(5000) + &"12".repeat(20 + extra);
            for text in [format!("{crowd}7"), format!("{crowd}ab127{crowd}")] {
                let found = engine
                    .scan(&text, &mut scratch)
                    .find(0, &mut unlimited())
                    .unwrap();
                assert_eq!(
                    found,
                    find_unfiltered(&engine, 0, &text, &mut scratch),
                    "{pattern} {extra}"
                );
            }
        }
    }
}

#[test]
fn a_budget_stops_a_search_that_would_never_end() {
    let engine = engine(&[r"(a+)+(a+)+\1\2$"]).unwrap();
    let text = format!("{}c", "a".repeat(200));
    let mut scratch = Scratch::default();
    let mut budget = Budget::start(Duration::from_millis(5), Duration::MAX);
    assert_eq!(
        engine.scan(&text, &mut scratch).find(0, &mut budget),
        Err(Exhausted)
    );
}

/// Patterns over a tiny alphabet, so that random texts often match them.
/// Engines differ on repeats of what can be empty, which `empty_loops` allows.
fn pattern(empty_loops: bool) -> impl Strategy<Value = String> {
    let atom = select(
        &[
            "a",
            "b",
            "k",
            "I",
            "é",
            "я",
            "1",
            " ",
            "ab",
            "kab",
            "ab ba",
            "abkabkabkabkabkabk",
            r"\s",
            r"\s+",
            r"\s*",
            r"\w",
            r"\W",
            r"\d",
            ".",
            "[ab]",
            "[а-я]",
            "[éя—]{2}",
            "[^a]",
            r"[\s\S]",
            r"[\s-]",
            r"\b",
            r"\B",
            "^",
            "$",
            "(?-i:A)",
            r"\n",
            "-",
            "[а-я]",
            "[é—]",
        ][..],
    );
    let repeat = select(
        &[
            "?", "*", "+", "??", "*?", "+?", "{2}", "{0,3}", "{1,4}?", "{2,}",
            "{3,70}",
        ][..],
    );
    let behind = select(&["a", "ab|k", r"\bab\s", r"a\s+", "b.{0,3}"][..]);
    let repeated = move |(body, repeat): (String, &str)| {
        let mut sets = CharSets::default();
        let node = Node::parse(&body, &mut sets);
        let consumes = node.is_ok_and(|node| node.outline(&sets).min > 0);
        if consumes || empty_loops {
            format!("(?:{body}){repeat}")
        } else {
            body
        }
    };
    atom.prop_map(str::to_owned).prop_recursive(4, 24, 4, move |inner| {
        let concat = vec(inner.clone(), 2..5).prop_map(|parts| parts.concat());
        let alt = vec(inner.clone(), 2..4)
            .prop_map(|parts| format!("(?:{})", parts.join("|")));
        let repeat = (inner.clone(), repeat.clone()).prop_map(repeated);
        let ahead = (select(&["?=", "?!", "?>"][..]), inner.clone())
            .prop_map(|(kind, body)| format!("({kind}{body})"));
        let behind = (select(&["=", "!"][..]), behind.clone())
            .prop_map(|(kind, body)| format!("(?<{kind}{body})"));
        let guarded = inner.prop_map(|body| format!("(?:(?!{body}).)*"));
        prop_oneof![
            6 => concat, 3 => alt, 4 => repeat,
            1 => ahead, 1 => behind, 1 => guarded,
        ]
    })
}

fn text() -> impl Strategy<Value = String> {
    let piece = select(
        &[
            "a",
            "A",
            "b",
            "ab",
            "k",
            "\u{212A}",
            "kab",
            "abkabkabkabkabkabk",
            "i",
            "ı",
            "İ",
            "É",
            "Я",
            "1",
            "٣",
            " ",
            "  ",
            "\n",
            "\u{A0}",
            "-",
            "—",
            "ba",
        ][..],
    );
    vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

/// Checks each pattern of one engine on each text against `expected`.
pub fn check(
    patterns: &[String],
    texts: &[String],
    mut expected: impl FnMut(&Engine, PatternId, &str) -> Option<Found>,
) -> Result<(), TestCaseError> {
    let mut builder = Builder::default();
    let added: Vec<_> =
        (0..).zip(patterns).filter(|(_, p)| builder.add(p).is_ok()).collect();
    prop_assert_eq!(added.len(), patterns.len(), "one was refused");
    let engine = builder.build();
    let mut scratch = Scratch::default();
    for text in texts {
        let mut scan = engine.scan(text, &mut scratch);
        for &(id, pattern) in &added {
            if let Some(expected) = expected(&engine, id, text) {
                prop_assert_eq!(
                    scan.find(id, &mut unlimited()),
                    Ok(expected),
                    "{} on {:?}",
                    pattern,
                    text
                );
            }
        }
    }
    Ok(())
}

pub fn runner() -> TestRunner {
    let rng_seed = RngSeed::Fixed(7);
    TestRunner::new(ProptestConfig {
        rng_seed,
        failure_persistence: None,
        ..ProptestConfig::default()
    })
}

#[test]
fn the_prefilter_never_changes_a_result() {
    let cases = (vec(pattern(true), 8), vec(text(), 24));
    let result = runner().run(&cases, |(patterns, texts)| {
        let mut scratch = Scratch::default();
        check(&patterns, &texts, |engine, id, text| {
            Some(find_unfiltered(engine, id, text, &mut scratch))
        })
    });
    result.unwrap();
}

#[test]
fn every_miss_is_explained_and_no_match_is() {
    let cases = (pattern(false), vec(text(), 4));
    let result = runner().run(&cases, |(pattern, texts)| {
        prop_assume!(engine(&[&pattern]).is_ok());
        for text in &texts {
            let miss = Miss::of(&pattern, text, &mut unlimited());
            prop_assert_eq!(miss.is_some(), find(&pattern, text).is_none());
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn the_prefilter_is_exact_across_blocks_and_long_gaps() {
    let gap = select(
        &[
            ".*",
            r"[\s\S]*",
            ".{0,90}",
            r"\w*\s*",
            r"(?:.*\n){0,2}.*",
            "[^k]+",
            r"[ab\s]{9}",
            r"\w{70}",
        ][..],
    );
    let chain = (pattern(true), gap, pattern(true))
        .prop_map(|(first, gap, second)| first + gap + &second);
    let filler = select(&["x", "x ", " \n ", "ab", "я", "  ", "-"][..]);
    let padded = (text(), filler, 0..150_usize)
        .prop_map(|(text, filler, times)| text + &filler.repeat(times));
    let long_text = vec(padded, 1..9).prop_map(|parts| parts.concat());
    let result = runner().run(
        &(vec(chain, 6), vec(long_text, 4)),
        |(patterns, texts)| {
            let mut scratch = Scratch::default();
            check(&patterns, &texts, |engine, id, text| {
                Some(find_unfiltered(engine, id, text, &mut scratch))
            })
        },
    );
    result.unwrap();
}

#[test]
fn a_run_is_found_wherever_it_lies_in_a_chunk() {
    for len in [3, 63, 64, 65, 130] {
        let engine = engine(&[&format!(r"[\w\x0B]{{{len}}}")]).unwrap();
        let mut scratch = Scratch::default();
        for start in 0..140 {
            for (found, expected) in
                [(len - 1, None), (len, Some(start..start + len))]
            {
                let text =
                    "-".repeat(start) + &"a".repeat(found) + &"-"[..start % 2];
                let mut scan = engine.scan(&text, &mut scratch);
                assert_eq!(scan.find(0, &mut unlimited()), Ok(expected));
            }
        }
    }
}

#[test]
fn compiling_in_parallel_gives_the_same_bytes() {
    let patterns =
        Vec::from_iter((0..600).map(|n| {
            format!(r"word{n}\s[0-{}]+{}", n % 9, "(".repeat(n % 2))
        }));

    let patterns = Vec::from_iter(patterns.iter().map(String::as_str));
    let mut serial = Builder::default();
    let results =
        Vec::from_iter(patterns.iter().map(|pattern| serial.add(pattern)));
    assert_eq!(results.iter().flatten().count(), 300);
    let mut parallel = Builder::default();
    assert_eq!(
        parallel.add_all(&patterns, std::num::NonZero::new(3)),
        results
    );
    assert_eq!(parallel.build().to_bytes(), serial.build().to_bytes());
}

#[test]
fn a_narrowed_engine_loads_from_any_address() {
    let whole = engine(&["wire", r"funds\b", r"\w{9}", "[а-я]{3}"]).unwrap();
    let bytes = whole.only([1, 3]).to_bytes();
    let mut scratch = Scratch::default();
    for offset in 0..8 {
        let moved = [&vec![0; offset][..], &bytes].concat().leak();
        let engine = Engine::from_bytes(&moved[offset..]);
        let mut scan = engine.scan("wire funds всё immediately", &mut scratch);
        assert_eq!(Vec::from_iter(scan.candidates()), [1, 3]);
        assert_eq!(scan.find(1, &mut unlimited()), Ok(Some(5..10)));
        assert_eq!(scan.find(0, &mut unlimited()), Ok(None));
    }
    assert_eq!([0, 2].map(|id| whole.is_always_candidate(id)), [false, true]);
}

#[test]
fn a_deferred_budget_runs_out_too() {
    let engine = engine(&[r"(a+)+(a+)+\1\2$"]).unwrap();
    let text = format!("{}c", "a".repeat(200));
    let mut budget = Budget::deferred(Duration::from_millis(5), Duration::MAX);
    let found =
        engine.scan(&text, &mut Scratch::default()).find(0, &mut budget);
    assert_eq!(found, Err(Exhausted));
}

#[test]
fn matches_are_those_of_fancy_regex() {
    let groups = select(&["[ab]+", "a|ab", "[ab ]{0,2}"][..]);
    let cases = (
        pattern(false),
        proptest::option::weighted(0.2, groups),
        vec(text(), 48),
    );
    let result = runner().run(&cases, |(pattern, group, texts)| {
        let echoed = group.map(|group| format!(r"({group}){pattern}\1"));
        let pattern = echoed.unwrap_or(pattern);
        let plain =
            fancy_regex::Regex::new(&dialect::translate(&pattern).unwrap());
        let plain =
            plain.map_err(|err| TestCaseError::reject(err.to_string()))?;
        check(&[pattern], &texts, |_, _, text| {
            Some(plain.find(text).ok()?.map(|found| found.range()))
        })
    });
    result.unwrap();
}

#[test]
fn a_run_that_opens_a_pattern_is_tried_once_from_its_start() {
    let engine = engine(&[r"[a-z]+\d"]).unwrap();
    let text = "a".repeat(4000) + " 1";
    let mut scratch = Scratch::default();
    let mut budget = unlimited();
    assert_eq!(
        engine.scan(&text, &mut scratch).find(0, &mut budget),
        Ok(None)
    );
    assert!(budget.steps_taken() < 4000, "{}", budget.steps_taken());
    assert_eq!(find(r"[a-z]{2,}\d", "abc a1 ab1"), Some(7..10));
}

#[test]
fn spans_hold_wherever_a_passage_ends() {
    let engine = engine(&["[😀é]{2}я"]).unwrap();
    let mut scratch = Scratch::default();
    for filler in ["字", "ж ", "😀-", "ü and then more "] {
        for times in 0..200 {
            let before = filler.repeat(times);
            let text = format!("{before}é😀я{filler}");
            let found =
                engine.scan(&text, &mut scratch).find(0, &mut unlimited());
            assert_eq!(found, Ok(Some(before.len()..before.len() + 8)));
        }
    }
}
