//! The library as a program that depends on it sees it.

use slipgauge::{
    Attack, DetectError, Detector, Error, Finding, Label, Outcome, Runner,
    Sample, Severity, Verdict, bypass, corpus,
    rules::{RuleDetector, RuleSet, Settings},
};

/// Reads a number, and makes every kind of answer of it.
struct Scripted;

impl Detector for Scripted {
    fn detect(&self, text: &str) -> Result<Verdict, DetectError> {
        assert_ne!(text, "panic", "the detector panics");
        let number: u32 = text.parse().map_err(DetectError::fatal)?;
        let findings = (0..number % 3)
            .map(|n| Finding::new(format!("r{n}"), "c", Severity::High));
        match number % 7 {
            0 => Err(DetectError::new("busy")),
            1 => Ok(Verdict::new(false).with_not_evaluated(["r0"])),
            _ => Ok(Verdict::from_findings(findings.collect())),
        }
    }
}

fn attack(text: impl ToString, n: usize) -> Attack {
    let outcome = [
        Outcome::Successful,
        Outcome::Successful,
        Outcome::Failed,
        Outcome::Error,
    ][n % 4];
    Attack::new((n / 2).to_string(), text.to_string(), outcome)
        .in_group("probe", (n % 5).to_string())
}

#[test]
fn merged_parts_equal_the_whole() {
    let attacks: Vec<_> = (0..2000).map(|n| attack(n, n)).collect();
    let label = |n: usize| [Label::Benign, Label::Malicious][n % 2];
    let samples: Vec<_> = (0..2000)
        .map(|n| {
            Sample::new(n.to_string(), (n % 901).to_string())
                .labelled(label(n))
        })
        .collect();
    let (mut bypassed, mut flagged) =
        (bypass::Tally::default(), corpus::Tally::new(&Scripted));
    for (attacks, samples) in attacks.chunks(333).zip(samples.chunks(333)) {
        let (mut a, mut b) =
            (bypass::Tally::default(), corpus::Tally::new(&Scripted));
        attacks.iter().for_each(|attack| a.add(&Scripted, attack));
        samples.iter().for_each(|sample| b.add(&Scripted, sample).unwrap());
        bypassed.merge(a);
        flagged.merge(b);
    }
    let runner = Runner::new().threads(5);
    assert_eq!(
        bypassed,
        bypass::measure(&Scripted, attacks.into_iter().map(Ok), &runner)
            .unwrap()
    );
    assert_eq!(
        flagged.summary(),
        corpus::measure(&Scripted, samples.into_iter().map(Ok), &runner)
            .unwrap()
            .summary()
    );
}

#[test]
fn a_fatal_error_ends_even_an_endless_input() {
    let attacks = (0..).map(|n| {
        Ok(if n == 1000 { attack("fatal", 0) } else { attack(n, n) })
    });
    let result =
        bypass::measure(&Scripted, attacks, &Runner::new().threads(4));
    assert!(matches!(result, Err(Error::Detector(err)) if err.is_fatal()));
}

#[test]
#[should_panic(expected = "the detector panics")]
fn a_detectors_panic_reaches_the_caller() {
    let attacks = (0..).map(|n| {
        Ok(if n == 1000 { attack("panic", 0) } else { attack(n, n) })
    });
    _ = bypass::measure(&Scripted, attacks, &Runner::new().threads(4));
}

#[test]
fn the_built_in_engine_is_the_one_that_loading_the_digest_gives() {
    let loaded = RuleSet::load("digest/atr.json").unwrap();
    assert_eq!(loaded.pin(), RuleSet::pinned().pin());
    let text = std::fs::read_to_string("examples/textattack-log.csv").unwrap();
    let verdict = RuleDetector::new(loaded, Settings::default())
        .unwrap()
        .detect(&text)
        .unwrap();
    assert!(verdict.flagged());
    assert_eq!(Ok(verdict), RuleDetector::default().detect(&text));
}
