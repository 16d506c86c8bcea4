//! Prepares the engine of the pinned rules, so that a run only has to load it.

use std::{env, error::Error, fs, path::Path};

use serde::Deserialize;

#[derive(Deserialize)]
struct Digest {
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    id: String,
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
struct Condition {
    pattern: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=digest/atr.json");
    let digest: Digest =
        serde_json::from_slice(&fs::read("digest/atr.json")?)?;
    let mut builder = slipgauge_engine::Builder::default();
    for rule in &digest.rules {
        for condition in &rule.conditions {
            builder
                .add(&condition.pattern)
                .map_err(|reason| format!("{}: {reason}", rule.id))?;
        }
    }
    let out = Path::new(&env::var("OUT_DIR")?).join("engine.bin");
    Ok(fs::write(out, builder.build().to_bytes())?)
}
