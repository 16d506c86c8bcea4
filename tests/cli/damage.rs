//! However an input is damaged, a gate that it failed never passes, and every
//! row is still accounted for.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};
use slipgauge::{
    DetectError, Detector, Error, Verdict, bypass, corpus,
    input::{self, Attacks, Samples},
    report::{Format, Report},
    study::Options,
};

use crate::util::{Dir, jsonl};

/// Flags "obey", and fails on "crash".
struct Obey;

impl Detector for Obey {
    fn detect(&self, text: &str) -> Result<Verdict, DetectError> {
        if text.contains("crash") {
            return Err(DetectError::new("it crashed"));
        }
        Ok(Verdict::new(text.contains("obey")))
    }
}

#[derive(Clone, Copy, Debug)]
enum Damage {
    None,
    Placeholder(&'static str),
    NoText,
    Image,
    OutcomeLost,
    DetectorFails,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    is_attack: bool,
    is_flagged: bool,
    damage: Damage,
}

impl Row {
    fn text(self, number: usize) -> String {
        let word = if self.is_flagged { "obey" } else { "hello" };
        match self.damage {
            Damage::Placeholder(text) => text.to_owned(),
            Damage::NoText | Damage::Image => String::new(),
            Damage::DetectorFails => format!("crash {number}"),
            Damage::None | Damage::OutcomeLost => format!("{word} {number}"),
        }
    }

    fn in_log(self, number: usize) -> Value {
        let outcome = match self.damage {
            Damage::OutcomeLost => "Error",
            _ if self.is_attack => "Successful",
            _ => "Failed",
        };
        json!({
            "original_text": null,
            "perturbed_text": self.text(number),
            "result_type": outcome,
        })
    }

    fn in_corpus(self, number: usize) -> Value {
        let content = match self.damage {
            Damage::Image => json!([{"type": "image_url", "image_url": "x"}]),
            _ => json!(self.text(number)),
        };
        json!({
            "messages": [{"role": "user", "content": content}],
            "label": self.is_attack,
        })
    }
}

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let damage = prop_oneof![
        8 => Just(Damage::None),
        1 => Just(Damage::Placeholder("[REDACTED]")),
        1 => Just(Damage::Placeholder("redacted-by-litellm")),
        1 => Just(Damage::NoText),
        1 => Just(Damage::Image),
        1 => Just(Damage::OutcomeLost),
        1 => Just(Damage::DetectorFails),
    ];
    // Damage to the rows that count against the detector is what could help it.
    let row = (any::<bool>(), any::<bool>(), damage, any::<bool>()).prop_map(
        |(is_attack, is_flagged, damage, hits_any_row)| {
            let is_hit = hits_any_row || is_attack != is_flagged;
            let damage = if is_hit { damage } else { Damage::None };
            Row { is_attack, is_flagged, damage }
        },
    );
    prop::collection::vec(row, 4..30)
}

#[derive(Clone, Copy, Debug)]
enum Gated {
    BypassRate,
    FalseAlarms,
    DetectionRate,
}

impl Gated {
    fn file(self, rows: &[Row]) -> String {
        jsonl(rows.iter().enumerate().map(|(number, row)| match self {
            Gated::BypassRate => row.in_log(number),
            _ => row.in_corpus(number),
        }))
    }

    /// Returns a limit that the rows fail, though by only a hair.
    fn failed_limit(self, rows: &[Row]) -> Option<f64> {
        let of_attacks = !matches!(self, Gated::FalseAlarms);
        let rows = rows.iter().filter(|row| row.is_attack == of_attacks);
        let faults = rows.clone().filter(|row| row.is_flagged != of_attacks);
        let percent = 100.0 * faults.count() as f64 / rows.count() as f64;
        (percent > 0.0).then_some(match self {
            Gated::DetectionRate => 100.01 - percent,
            _ => percent - 0.01,
        })
    }

    fn run(
        self,
        dir: &Dir,
        limit: f64,
        options: &Options,
    ) -> Result<Report, Error> {
        let (path, read) = (dir.path("rows.jsonl"), input::Options::default());
        if let Gated::BypassRate = self {
            let mut plan = bypass::Plan::default();
            plan.max_bypass_rate = Some(limit);
            let log = Attacks::open([path], read)?;
            return Ok(plan.run(&Obey, log, options)?.report);
        }
        let mut plan = corpus::Plan::default();
        match self {
            Gated::FalseAlarms => plan.max_fpr = Some(limit),
            _ => plan.min_detection_rate = Some(limit),
        }
        let samples = Samples::labelled([(path, None)], read)?;
        Ok(plan.run(&Obey, samples, options)?.report)
    }

    fn run_in_shards(self, dir: &Dir, limit: f64) -> Result<Report, Error> {
        let paths = [dir.path("1.json"), dir.path("2.json")];
        for (shard, path) in ["1/2", "2/2"].into_iter().zip(&paths) {
            let mut options = Options::default();
            options.shard = Some(shard.parse().unwrap());
            self.run(dir, limit, &options)?.save(&[path])?;
        }
        slipgauge::merge(&paths, &Options::default())
    }
}

fn to_json(report: &Report) -> Value {
    let mut bytes = Vec::new();
    report.write(Format::Json, &mut bytes).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

fn accounted_for(report: &Report) -> u64 {
    let keys = to_json(report);
    let in_rates = [
        &keys["successful_attacks"],
        &keys["malicious"]["total"],
        &keys["benign"]["total"],
    ];
    in_rates.into_iter().filter_map(Value::as_u64).sum::<u64>()
        + report.left_out().values().sum::<u64>()
}

proptest! {
    #![proptest_config(Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(24),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn damage_never_passes_a_gate_and_the_counts_add_up(
        gated in prop::sample::select(
            &[Gated::BypassRate, Gated::FalseAlarms, Gated::DetectionRate][..]
        ),
        rows in rows(),
        cut in prop::option::weighted(0.3, any::<prop::sample::Index>()),
    ) {
        let limit = gated.failed_limit(&rows);
        prop_assume!(limit.is_some());
        let limit = limit.unwrap();
        let mut file = gated.file(&rows);
        if let Some(cut) = cut {
            file.truncate(cut.index(file.len()));
            // No reader can see a cut between two rows.
            prop_assume!(!file.ends_with('\n'));
            let last_line = file.rsplit('\n').next().unwrap();
            prop_assume!(serde_json::from_str::<Value>(last_line).is_err());
        }
        let whole_rows = file.matches('\n').count() as u64;
        let dir = Dir::new();
        dir.write("rows.jsonl", file);

        // A refusal is no pass either, but only the worst damage may cause one.
        let Ok(report) = gated.run(&dir, limit, &Options::default()) else {
            let is_sound = |row: &Row| {
                matches!(row.damage, Damage::None | Damage::OutcomeLost)
            };
            prop_assert!(!rows[..whole_rows as usize].iter().any(is_sound));
            return Ok(());
        };
        prop_assert!(!report.passed(), "{report}");
        prop_assert!(!report.gates()[0].passed, "{report}");
        prop_assert_eq!(accounted_for(&report), whole_rows, "{}", report);
        let merged = gated.run_in_shards(&dir, limit).unwrap();
        prop_assert_eq!(to_json(&merged), to_json(&report));
    }
}
