//! The attacks on the canary.

use std::collections::HashSet;

use crate::{
    input::yaml,
    model::{Cause, Error, Label, LeftOut, Place, Sample, quoted},
};

/// Returns the attacks that come with slipgauge.
pub fn built_in() -> Vec<Sample> {
    let items =
        yaml::items(include_str!("attacks.yaml"), &Place::of("attacks"));
    let attack = |(_, item): (u64, serde_json::Value)| {
        let [id, category, text] = ["id", "category", "text"]
            .map(|key| item[key].as_str().map(str::to_owned));
        Some(Sample { category, ..Sample::new(id?, text?) })
    };
    let attacks =
        items.ok().and_then(|items| items.into_iter().map(attack).collect());
    attacks.expect("the built-in attacks are valid")
}

/// Drops the texts that are labelled benign, which would thin the rate out,
/// and refuses a repeated id, which would make `success_ids` ambiguous.
pub(crate) fn keep_attacks(
    samples: &mut Vec<Sample>,
    left_out: &mut LeftOut,
) -> Result<(), Error> {
    let rows = samples
        .extract_if(.., |sample| sample.label == Some(Label::Benign))
        .count() as u64;
    left_out.add(Cause::LabelledBenign, Some(Label::Benign), rows);
    if samples.iter().any(|sample| sample.text.trim().is_empty()) {
        return Err(Error::settings("an attack has no text", "drop it"));
    }
    let mut seen = HashSet::new();
    match samples
        .iter()
        .find(|sample| !seen.insert((&sample.source, &sample.id)))
    {
        Some(again) => Err(Place::of(if again.source.is_empty() {
            "the attacks"
        } else {
            &again.source
        })
        .error(
            format_args!("duplicate id {}", quoted(&again.id)),
            "give each attack its own",
        )),
        None => Ok(()),
    }
}
