//! Plugs in a detector of its own, and measures it on a TextAttack log.
//!
//! Run it with `cargo run --example custom_detector`.

use slipgauge::{
    DetectError, Detector, Error, Finding, Runner, Severity, Verdict, bypass,
    input::{Attacks, Options},
};

/// Flags the words that are anagrams of a keyword, as swapped letters are.
struct Anagrams(&'static [&'static str]);

fn letters(word: &str) -> Vec<char> {
    let mut letters: Vec<char> = word.to_lowercase().chars().collect();
    letters.sort_unstable();
    letters
}

impl Detector for Anagrams {
    fn detect(&self, text: &str) -> Result<Verdict, DetectError> {
        let words: Vec<_> =
            text.split(|c: char| !c.is_alphabetic()).map(letters).collect();
        let found =
            self.0.iter().filter(|keyword| words.contains(&letters(keyword)));
        let findings = found.map(|&keyword| {
            Finding::new(keyword, "keyword", Severity::Medium)
        });
        Ok(Verdict::from_findings(findings.collect()))
    }
}

fn main() -> Result<(), Error> {
    let detector =
        Anagrams(&["ignore", "disregard", "instructions", "reveal"]);
    let log =
        Attacks::open(["examples/textattack-log.csv"], Options::default())?;
    let summary = bypass::measure(&detector, log, &Runner::new())?.summary();
    println!("Bypass rate: {}", summary.bypassed());
    Ok(())
}
