//! Parses, hashes and compiles the pinned rules, so that a run does none of it.

use std::{
    collections::BTreeMap, env, error::Error, fmt::Write, fs, path::Path,
};

use serde::Deserialize;
use sha2::{Digest as _, Sha256};

#[derive(Deserialize)]
struct Digest {
    atr_version: String,
    atr_commit: String,
    rules_seen: usize,
    skipped: BTreeMap<String, String>,
    excluded: BTreeMap<String, String>,
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    id: String,
    category: String,
    severity: String,
    maturity: Option<String>,
    logic: String,
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
struct Condition {
    index: usize,
    field: String,
    pattern: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=digest/atr.json");
    let is_for_big_endian = env::var("CARGO_CFG_TARGET_ENDIAN")? == "big";
    if is_for_big_endian != cfg!(target_endian = "big") {
        return Err("build on a machine with the target's byte order".into());
    }
    let json = fs::read("digest/atr.json")?;
    let digest: Digest = serde_json::from_slice(&json)?;
    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("engine.bin"), engine(&digest)?)?;
    fs::write(Path::new(&out).join("outline.rs"), outline(&digest, &json)?)?;
    Ok(())
}

fn engine(digest: &Digest) -> Result<Vec<u8>, String> {
    let mut ids = Vec::new();
    let mut patterns = Vec::new();
    for rule in &digest.rules {
        for condition in &rule.conditions {
            ids.push(&rule.id);
            patterns.push(condition.pattern.as_str());
        }
    }
    let mut builder = slipgauge_engine::Builder::default();
    for (id, added) in ids.into_iter().zip(builder.add_all(&patterns, None)) {
        added.map_err(|reason| format!("{id}: {reason}"))?;
    }
    Ok(builder.build().to_bytes())
}

/// Returns the constants that `src/rules/pinned.rs` includes.
fn outline(digest: &Digest, json: &[u8]) -> Result<String, Box<dyn Error>> {
    let variant = |name: &str| name[..1].to_uppercase() + &name[1..];
    let mut fields: Vec<&str> = Vec::new();
    let mut rules = String::new();
    for rule in &digest.rules {
        let mut conditions = Vec::new();
        for Condition { index, field, .. } in &rule.conditions {
            let known = fields.iter().position(|known| known == field);
            conditions.push((index, known.unwrap_or(fields.len())));
            if known.is_none() {
                fields.push(field);
            }
        }
        let Rule { id, category, maturity, .. } = rule;
        writeln!(
            rules,
            "RuleOutline {{ id: {id:?}, category: {category:?}, \
             severity: Severity::{}, maturity: {maturity:?}, logic: Logic::{}, \
             conditions: &{conditions:?} }},",
            variant(&rule.severity),
            variant(&rule.logic),
        )?;
    }
    let Digest { atr_version, atr_commit, rules_seen, .. } = digest;
    let sha256 = hex::encode(Sha256::digest(json));
    let skipped = Vec::from_iter(&digest.skipped);
    let excluded = Vec::from_iter(&digest.excluded);
    Ok(format!(
        "pub(super) const SHA256: &str = {sha256:?};
        const ATR_VERSION: &str = {atr_version:?};
        const ATR_COMMIT: &str = {atr_commit:?};
        const RULES_SEEN: usize = {rules_seen};
        const SKIPPED: &[(&str, &str)] = &{skipped:?};
        const EXCLUDED: &[(&str, &str)] = &{excluded:?};
        const FIELDS: &[&str] = &{fields:?};
        const RULES: &[RuleOutline] = &[{rules}];"
    ))
}
