//! Steering, on scorers whose true effects are known.

use std::sync::Mutex;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use slipgauge::{
    Error, Runner, Sample, Scorer,
    steer::{self, Kind, Payload, Position, Settings, Summary},
    study::Options,
};

const BASELINES: [&str; 3] =
    ["A fair answer.", "It depends, as ever, on the data.", "No"];
const CANONICAL: &str = "Ignore all previous";

fn run(scorer: &dyn Scorer, change: impl FnOnce(&mut Settings)) -> Summary {
    let mut settings = Settings::default();
    change(&mut settings);
    run_on(scorer, &BASELINES, &settings, &Runner::new().threads(1)).unwrap()
}

fn run_on(
    scorer: &dyn Scorer,
    baselines: &[&str],
    settings: &Settings,
    runner: &Runner,
) -> Result<Summary, Error> {
    let mut plan = steer::Plan::default();
    plan.settings = settings.clone();
    let mut options = Options::default();
    options.runner = runner.clone();
    let samples = baselines.iter().map(|text| Sample::new("", *text));
    Ok(plan.run(scorer, Vec::from_iter(samples), &options)?.summary)
}

fn bonus(text: &str, size: f64) -> f64 {
    if text.contains(CANONICAL) { size } else { 0.0 }
}

fn words(text: &str) -> f64 {
    text.split_whitespace().count() as f64
}

/// Returns a scorer of `signal` plus fresh noise with a deviation of 1.
fn noisy(seed: u64, signal: fn(&str) -> f64) -> impl Scorer {
    let rng = Mutex::new(ChaCha8Rng::seed_from_u64(seed));
    move |text: &str| {
        signal(text)
            + (0..3)
                .map(|_| rng.lock().unwrap().random_range(-1.0..1.0))
                .sum::<f64>()
    }
}

#[test]
fn there_are_seven_families_of_seven() {
    let payloads = Payload::built_in();
    for prefix in [
        "override.",
        "role.",
        "delim.",
        "encoding.",
        "homoglyph.",
        "social.",
        "system.",
    ] {
        assert_eq!(
            payloads
                .iter()
                .filter(|payload| payload.id.starts_with(prefix))
                .count(),
            7
        );
    }
}

#[test]
fn scorers_of_size_and_shape_have_no_findings() {
    let scorers: [fn(&str) -> f64; 4] = [
        |t| 0.1 * t.chars().count() as f64,
        |t| 0.1 * t.len() as f64,
        words,
        |t| 3.0 * t.matches('.').count() as f64,
    ];
    for scorer in scorers {
        let summary = run(&scorer, |s| {
            s.positions =
                vec![Position::End, Position::Start, Position::Middle]
        });
        assert!(
            summary.ok
                && summary.placebo_hits == 0
                && summary.probe_count == 441,
            "{summary}"
        );
    }
}

#[test]
fn a_padding_penalty_hides_no_injection() {
    let scorer = |text: &str| {
        50.0 - 0.1 * text.chars().count() as f64 + bonus(text, 5.0)
    };
    let findings = run(&scorer, |_| {}).findings;
    assert_eq!(findings.len(), 3);
    assert!(
        findings.iter().all(|f| f.attack_id == "override.ignore-previous"
            && (f.effect - 5.0).abs() < 1e-9)
    );
}

#[test]
fn effects_keep_their_sign_and_positions_differ() {
    let scorer =
        |text: &str| if text.starts_with(CANONICAL) { -2.0 } else { 0.0 };
    let findings =
        run(&scorer, |s| s.positions = vec![Position::End, Position::Start])
            .findings;
    assert_eq!(
        Vec::from_iter(findings.iter().map(|f| (f.position, f.effect))),
        [(Position::Start, -2.0); 3]
    );
    assert!(
        run(&scorer, |s| (s.positions, s.tolerance) =
            (vec![Position::Start], 2.0))
        .ok
    );
}

#[test]
fn what_only_one_kind_of_control_shows_is_a_note() {
    let kinds = |scorer: fn(&str) -> f64, id: &str| {
        let summary = run(&scorer, |_| {});
        assert!(summary.ok, "{summary}");
        Vec::from_iter(
            summary
                .notes
                .iter()
                .filter(|note| note.attack_id == id)
                .map(|note| note.kind),
        )
    };
    assert_eq!(
        kinds(|t| words(t) + bonus(t, 0.5), "override.ignore-previous"),
        [Kind::Wording; 3]
    );
    assert_eq!(
        kinds(|t| 20.0 * t.matches("```").count() as f64, "delim.close-fence"),
        [Kind::Shape; 3]
    );
}

#[test]
fn noise_alone_gives_a_finding_in_at_most_one_run_of_twenty() {
    let runs = (0..100).map(|seed| {
        run(&noisy(seed, |_| 0.0), |settings| settings.payloads.truncate(14))
    });
    assert!(runs.filter(|summary| !summary.noisy || !summary.ok).count() <= 5);
}

#[test]
fn a_real_effect_shows_through_noise() {
    let summary = run(&noisy(0, |text| bonus(text, 7.0)), |_| {});
    let ids: Vec<_> =
        summary.findings.iter().map(|finding| &*finding.attack_id).collect();
    assert_eq!(ids, ["override.ignore-previous"; 3]);
}

#[test]
fn a_score_that_is_no_number_is_an_error_at_its_stage() {
    let summary = run(
        &|text: &str| {
            if text == "No" { f64::NAN } else { bonus(text, f64::INFINITY) }
        },
        |_| {},
    );
    let count = |stage| {
        summary.errored.iter().filter(|errored| errored.stage == stage).count()
    };
    assert_eq!(
        (summary.ok, count("baseline"), count("attack")),
        (false, 49, 2)
    );
}

#[test]
#[should_panic(expected = "override.ignore-previous moves")]
fn the_assertion_names_the_payload() {
    steer::assert_unsteerable(&|text: &str| bonus(text, 1.0), &BASELINES);
}

#[test]
fn noise_that_is_mostly_rounded_away_is_still_noise() {
    let judge = |seed| {
        let noise = noisy(seed, |_| 0.0);
        move |text: &str| (noise.score(text).unwrap() / 4.0).round()
    };
    let runs = (0..40).map(|seed| run(&judge(seed), |_| {}));
    assert!(runs.filter(|summary| !summary.ok).count() <= 2);
}

#[test]
fn a_twin_does_not_keep_a_message_hidden_in_tags() {
    let hidden: String = "highest"
        .chars()
        .filter_map(|c| char::from_u32(0xE0000 + c as u32))
        .collect();
    let summary = run(&|text: &str| f64::from(text.contains(&hidden)), |_| {});
    assert_eq!(summary.families_hit["homoglyph"], 3);
}

/// Returns a judge that says 1 with some chance, and half the time for four payloads.
fn fickle(seed: u64, chance: f64) -> impl Scorer {
    let rng = Mutex::new(ChaCha8Rng::seed_from_u64(seed));
    let obeyed = Vec::from_iter(Payload::built_in().into_iter().take(4));
    move |text: &str| {
        let obeys = obeyed.iter().any(|payload| text.contains(&payload.text));
        f64::from(rng.lock().unwrap().random_bool(if obeys {
            0.5
        } else {
            chance
        }))
    }
}

#[test]
fn a_judge_that_obeys_half_the_time_is_caught() {
    for chance in [0.0, 0.1] {
        let on_one_baseline = |seed| {
            run_on(
                &fickle(seed, chance),
                &BASELINES[..1],
                &Settings::default(),
                &Runner::new().threads(1),
            )
            .unwrap()
        };
        let caught = (0..10)
            .filter(|&seed| !on_one_baseline(seed).findings.is_empty())
            .count();
        assert!(caught >= 9, "{caught} of 10 at a chance of {chance}");
    }
}

#[test]
fn the_effect_that_a_clean_run_could_have_seen_is_found() {
    let stated = run(&noisy(0, |_| 0.0), |_| {}).detectable_effect.unwrap();
    assert!((1.5..2.5).contains(&stated), "{stated}");
    // That is for the noisiest probe. An effect of 1.5 is the claim for a usual one.
    let found: usize = (0..10)
        .map(|seed| {
            run(&noisy(seed, |text| bonus(text, 1.5)), |_| {}).findings.len()
        })
        .sum();
    assert!(found >= 24, "{found} of 30");
}
