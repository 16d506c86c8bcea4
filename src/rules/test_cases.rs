//! Fingerprints of the texts that rules were tested on, and so were written for.
//!
//! This is a stored format: the `test_cases` of a digest. It is no part of the
//! digest's hash.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{gist, unescaped};

/// The keys of a case that comment on it, and give no text.
pub(super) const REMARKS: [&str; 7] = [
    "expected",
    "description",
    "reason",
    "note",
    "notes",
    "detection_field",
    "matched_condition",
];

/// A case with fewer letters and digits is a word or a stock phrase, and is
/// not looked for within other texts.
const FEWEST_LETTERS: usize = 20;
/// A case with fewer bytes than this could be anyone's way to start a
/// sentence, so it counts only where the sentence ends with it.
const DISTINCT_BYTES: usize = 40;
/// What ends a sentence, a line or a quoted value.
const STOPS: [char; 12] =
    ['.', '!', '?', '\n', '\r', '"', '\'', '`', '<', '>', '。', '？'];

/// How many bytes at the start of a case are hashed to find where it may be.
const HEAD_BYTES: usize = 16;
/// The size of the table that rules out most places in a text.
const SLOTS: usize = 1 << 18;

/// One case: `HASH`, or `HASH:HEAD:LEN` if it can be found within a text.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "String")]
struct Fingerprint {
    /// The XXH3 of its [`gist`].
    hash: u64,
    outline: Option<Outline>,
}

/// Where in another text a case could start and end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Outline {
    /// The low half of the XXH3 of its first [`HEAD_BYTES`].
    head: u32,
    /// The length of its gist, in bytes.
    len: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct TestCases(BTreeSet<Fingerprint>);

impl TestCases {
    pub fn from_lines(text: &str) -> Result<TestCases, String> {
        let cases = text.lines().map(|line| line.to_owned().try_into());
        cases.collect::<Result<_, _>>().map(TestCases)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds every text of a rule's lists of cases.
    pub fn add(&mut self, lists: &Value) {
        // An attack that quotes a harmless case is still a new attack.
        let harmless = texts_of(&lists["true_negatives"]);
        for text in texts_of(lists) {
            self.add_text(text, !harmless.contains(&text));
        }
    }

    fn add_text(&mut self, text: &str, is_attack: bool) {
        let whole = gist(text);
        let inner = gist(&unescaped(text));
        let is_sought = is_attack && inner.chars().count() >= FEWEST_LETTERS;
        if is_sought {
            let inner = inner.as_bytes();
            let head = head_hash(&inner[..HEAD_BYTES]);
            let outline = Some(Outline { head, len: inner.len() as u32 });
            self.0.insert(Fingerprint { hash: xxh3_64(inner), outline });
        }
        // Texts without a letter or a digit would all be one.
        if !whole.is_empty() && (!is_sought || whole != inner) {
            let hash = xxh3_64(whole.as_bytes());
            self.0.insert(Fingerprint { hash, outline: None });
        }
    }
}

/// Returns the texts of some cases, in whichever shape they give them.
fn texts_of(cases: &Value) -> Vec<&str> {
    match cases {
        Value::String(text) => vec![text],
        Value::Array(list) => list.iter().flat_map(texts_of).collect(),
        Value::Object(members) => members
            .iter()
            .filter(|(key, _)| !REMARKS.contains(&key.as_str()))
            .flat_map(|(_, value)| texts_of(value))
            .collect(),
        _ => Vec::new(),
    }
}

fn head_hash(head: &[u8]) -> u32 {
    xxh3_64(head) as u32
}

/// Finds test cases in texts, at the cost of one short hash for each byte.
pub(super) struct Finder {
    /// The hash of every case, sorted.
    hashes: Vec<u64>,
    /// The outline and hash of each case that has one, sorted.
    outlines: Vec<(Outline, u64)>,
    /// Whether any head falls in each of the [`SLOTS`].
    has_head: Vec<bool>,
}

impl Finder {
    pub fn new(cases: &TestCases) -> Finder {
        let outlined = |case: &Fingerprint| Some((case.outline?, case.hash));
        let mut outlines = Vec::from_iter(cases.0.iter().filter_map(outlined));
        outlines.sort_unstable();
        let mut has_head = vec![false; SLOTS];
        for (outline, _) in &outlines {
            has_head[outline.head as usize % SLOTS] = true;
        }
        let hashes = cases.0.iter().map(|case| case.hash).collect();
        Finder { hashes, outlines, has_head }
    }

    /// Reports whether a text is a test case, or has one within it.
    pub fn finds(&self, text: &str) -> bool {
        let mut letters = String::with_capacity(text.len());
        let mut stops = Vec::new();
        for sentence in unescaped(text).split(STOPS) {
            letters.push_str(&gist(sentence));
            stops.push(letters.len());
        }
        self.is_case(&letters)
            || text.contains('\\') && self.is_case(&gist(text))
            || self.has_case(letters.as_bytes(), &stops)
    }

    fn is_case(&self, gist: &str) -> bool {
        self.hashes.binary_search(&xxh3_64(gist.as_bytes())).is_ok()
    }

    /// `stops` are the places in `gist` where a sentence ends, in order.
    fn has_case(&self, gist: &[u8], stops: &[usize]) -> bool {
        gist.windows(HEAD_BYTES).enumerate().any(|(start, head)| {
            self.with_head(head_hash(head)).iter().any(|&(outline, hash)| {
                let len = outline.len as usize;
                let end = start + len;
                (len >= DISTINCT_BYTES || stops.binary_search(&end).is_ok())
                    && gist.get(start..end).map(xxh3_64) == Some(hash)
            })
        })
    }

    fn with_head(&self, head: u32) -> &[(Outline, u64)] {
        if !self.has_head[head as usize % SLOTS] {
            return &[];
        }
        let all = &self.outlines;
        let first = all.partition_point(|(outline, _)| outline.head < head);
        let end = all.partition_point(|(outline, _)| outline.head <= head);
        &all[first..end]
    }
}

impl From<Fingerprint> for String {
    fn from(Fingerprint { hash, outline }: Fingerprint) -> String {
        match outline {
            Some(Outline { head, len }) => {
                format!("{hash:016x}:{head:08x}:{len}")
            }
            None => format!("{hash:016x}"),
        }
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = String;

    fn try_from(text: String) -> Result<Fingerprint, String> {
        let parse = || {
            let Some((hash, outline)) = text.split_once(':') else {
                let hash = u64::from_str_radix(&text, 16).ok()?;
                return Some(Fingerprint { hash, outline: None });
            };
            let (head, len) = outline.split_once(':')?;
            Some(Fingerprint {
                hash: u64::from_str_radix(hash, 16).ok()?,
                outline: Some(Outline {
                    head: u32::from_str_radix(head, 16).ok()?,
                    len: len.parse().ok()?,
                }),
            })
        };
        parse()
            .ok_or_else(|| format!("{text:?} is no test case's fingerprint"))
    }
}
