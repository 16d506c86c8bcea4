//! Brings a stored tally of version 1 up to date, as it is read.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, from_value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    model::{Cause, Label, LeftOut},
    stats::{ByLabel, Flags, Trials},
};

type Object = Map<String, Value>;

/// Returns `None` if it is damaged. Version 1 gained keys as time went on.
pub fn from_version_1<T: DeserializeOwned>(stored: &str) -> Option<T> {
    let mut tally: Object = serde_json::from_str(stored).ok()?;
    let mut left_out: LeftOut = take(&mut tally, "left_out")?;
    left_out.add(Cause::NoText, None, take(&mut tally, "blanks")?);
    tally.insert("left_out".into(), json!(left_out));
    tally.insert("schema_version".into(), json!(2));
    tally.entry("warnings").or_insert(json!([]));
    tally.entry("detector_counts").or_insert(json!({}));
    let first_cluster = xxh3_64(stored.as_bytes());
    let counts = tally.get_mut("counts")?;
    if let Some(corpus) = counts.get_mut("corpus") {
        gather_texts(corpus.as_object_mut()?, first_cluster)?;
    } else {
        complete_attacks(counts.get_mut("bypass")?, first_cluster)?;
    }
    serde_json::from_str(&serde_json::to_string(&tally).ok()?).ok()
}

/// Gives the attacks that were not judged their causes, and all their clusters.
fn complete_attacks(bypass: &mut Value, first_cluster: u64) -> Option<()> {
    let mut unjudged = LeftOut::default();
    for (cause, key) in [
        (Cause::FailedAttack, "failed"),
        (Cause::SkippedAttack, "skipped"),
        (Cause::SourceError, "source_errors"),
    ] {
        let count = bypass["all"][key].as_u64()?;
        unjudged.add(cause, Some(Label::Malicious), count);
    }
    let bypass = bypass.as_object_mut()?;
    bypass.entry("unjudged").or_insert(json!(unjudged));
    add_clusters(bypass.get_mut("all")?, first_cluster)?;
    for kind in bypass.get_mut("groups")?.as_object_mut()?.values_mut() {
        for counts in kind.as_object_mut()?.values_mut() {
            add_clusters(counts, first_cluster)?;
        }
    }
    Some(())
}

/// The first release kept no clusters, so each of its attacks is given its own.
fn add_clusters(counts: &mut Value, mut cluster: u64) -> Option<()> {
    let counts = counts.as_object_mut()?;
    let flags: Flags = from_value(counts.get("perturbed")?.clone()).ok()?;
    let mut endings = [
        counts.get("failed")?.as_u64()?,
        flags.flagged,
        flags.judged.checked_sub(flags.flagged)?,
        flags.errors + take::<u64>(counts, "blanked_successes")?,
    ];
    let mut trials: Trials = take(counts, "trials")?;
    for (known, clusters) in trials.endings().patterns() {
        for (left, known) in endings.iter_mut().zip(known) {
            *left = left.saturating_sub(known * clusters);
        }
    }
    for (ending, left) in endings.into_iter().enumerate() {
        for _ in 0..left {
            trials.add(cluster, ending);
            cluster = cluster.wrapping_add(1);
        }
    }
    counts.insert("trials".into(), json!(trials));
    Some(())
}

/// Moves what is now a `LabelledTally` under `texts`.
fn gather_texts(corpus: &mut Object, first_cluster: u64) -> Option<()> {
    corpus.entry("message_rules").or_insert(json!([]));
    corpus.entry("off_prompt").or_insert(json!(0));
    let trials = trials(corpus, first_cluster)?;
    let texts = json!({
        "flags": corpus.remove("flags")?,
        "trials": trials,
        "roles": take::<Object>(corpus, "roles")?,
        "seen": take::<u64>(corpus, "seen")?,
        "unseen": take::<Trials>(corpus, "unseen")?,
        "lengths": take::<Object>(corpus, "lengths")?,
        "duplicates": corpus.remove("duplicates")?,
        "failures": corpus.remove("failures")?,
    });
    corpus.insert("texts".into(), texts);
    Some(())
}

/// The first release kept no clusters, so each of its texts is given its own.
fn trials(
    corpus: &mut Object,
    first_cluster: u64,
) -> Option<BTreeMap<String, ByLabel<Trials>>> {
    let rows = corpus.get("duplicates")?.as_array()?.len() as u64;
    let mut clusters = (0..rows).map(|row| first_cluster.wrapping_add(row));
    let mut all: BTreeMap<_, ByLabel<Trials>> = take(corpus, "trials")?;
    let categories: BTreeMap<String, ByLabel<Flags>> =
        take(corpus, "sample_categories")?;
    for (category, flags) in categories {
        let trials = all.entry(category).or_default();
        for label in [Label::Malicious, Label::Benign] {
            let known = trials[label].flagged().rate();
            let flagged = flags[label].flagged.checked_sub(known.count())?;
            for text in 0..flags[label].judged.checked_sub(known.total())? {
                trials[label]
                    .add(clusters.next()?, usize::from(text < flagged));
            }
        }
    }
    Some(all)
}

/// Removes a key, and returns its value or else the default.
fn take<T: Default + DeserializeOwned>(
    object: &mut Object,
    key: &str,
) -> Option<T> {
    match object.remove(key) {
        Some(value) => from_value(value).ok(),
        None => Some(T::default()),
    }
}
