//! The texts of a bench: a column for each set, and one more for each of its transforms.
//!
//! They are all held in memory, so that every detector meets exactly the same ones, and a
//! fault in the last file shows before the first call is paid for.

use std::{path::PathBuf, sync::Arc};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    file::Bench,
    set::{Planting, Set},
};
use crate::{
    input::{Inputs, Provenance},
    model::{Error, Hashes, Label, Payload, Sample, quoted},
    plant,
    stats::Strata,
    transform::{Protector, Transform},
};

pub struct Matrix {
    pub columns: Vec<Column>,
    /// The clusters of the attacks, with a set for each column.
    pub attacks: Strata,
    /// The clusters of benign texts on which thresholds are fixed: half of them.
    pub for_thresholds: Hashes,
    pub provenance: Provenance,
}

pub struct Column {
    pub name: String,
    pub items: Vec<Item>,
    pub is_transformed: bool,
    /// How many payloads are planted in it.
    pub payloads: usize,
    /// How many more attacks its files may hold, which are missing evidence.
    pub missing: u64,
}

#[derive(Clone)]
pub struct Item {
    pub sample: Arc<Sample>,
    pub label: Label,
    /// As [`Sample::cluster`], which takes a pass over the text.
    pub cluster: u64,
    /// What it was made from, which a detector's rules may have seen: a payload, the attack
    /// before its disguise, or the sample itself.
    pub basis: Arc<Sample>,
    /// In a padded twin, the fingerprint of its host. Its attack is the next item.
    pub twin_of: Option<u64>,
}

/// The samples of one set, as its files have them.
struct Loaded<'a> {
    set: &'a Set,
    items: Vec<Item>,
    /// As [`Column::missing`].
    missing: u64,
}

impl Matrix {
    pub fn read(bench: &Bench, seed: u64) -> Result<Matrix, Error> {
        let mut provenance = Provenance::default();
        let mut sets = Vec::new();
        for set in &bench.sets {
            let missing_before =
                provenance.left_out.missing_of(Label::Malicious);
            let samples = read_all(set.samples(), &mut provenance)
                .map_err(|err| set.explain(err))?;
            sets.push(Loaded {
                missing: provenance.left_out.missing_of(Label::Malicious)
                    - missing_before,
                set,
                items: samples
                    .into_iter()
                    .map(Item::of)
                    .collect::<Result<_, _>>()?,
            });
        }
        if !sets.iter().any(|loaded| loaded.has(Label::Benign)) {
            return Err(bench.budget_place.error(
                "no set has benign texts, so no detector can be held to the budget",
                "list some of your ordinary traffic under benign",
            ));
        }
        let has_attacks = sets.iter().any(|loaded| {
            loaded.has(Label::Malicious)
                || matches!(
                    loaded.set.plant,
                    Some(Planting::BuiltIn | Planting::From(_))
                )
        });

        let mut columns = Vec::new();
        for loaded in &sets {
            let payloads = match (&loaded.set.plant, has_attacks) {
                (Some(Planting::From(paths)), _) => {
                    loaded.own_payloads(paths, &mut provenance)?
                }
                (Some(Planting::BuiltIn), _) | (None, false) => {
                    plant::built_in()
                }
                (Some(Planting::Nothing), _) | (None, true) => Vec::new(),
            };
            loaded.add_columns(&payloads, seed, &mut columns)?;
        }
        if columns
            .iter()
            .all(|column| column.labelled(Label::Malicious).next().is_none())
        {
            return Err(bench.sets[0].place.error(
                "no set has an attack",
                "list some under malicious or attacks, or write plant = true",
            ));
        }
        let clusters = |column: &Column| {
            column
                .labelled(Label::Malicious)
                .map(|(_, item)| item.cluster)
                .collect()
        };
        Ok(Matrix {
            attacks: Strata::new(columns.iter().map(clusters).collect()),
            for_thresholds: half_of_the_traffic(&columns, seed),
            columns,
            provenance,
        })
    }

    /// Returns how many samples each detector judges.
    pub fn size(&self) -> usize {
        self.columns.iter().map(|column| column.items.len()).sum()
    }
}

impl Column {
    /// Returns the items with a label, and their places. Padded twins are left out.
    pub fn labelled(
        &self,
        label: Label,
    ) -> impl Iterator<Item = (usize, &Item)> {
        self.items.iter().enumerate().filter(move |(_, item)| {
            item.label == label && item.twin_of.is_none()
        })
    }

    /// Reports whether an item is a benign text as it was before the planting.
    pub fn is_host(&self, item: &Item) -> bool {
        self.payloads > 0
            && item.label == Label::Benign
            && item.twin_of.is_none()
    }
}

impl Item {
    fn of(sample: Sample) -> Result<Item, Error> {
        let sample = Arc::new(sample);
        Ok(Item::new(sample.required_label()?, sample.clone(), sample))
    }

    fn new(label: Label, sample: Arc<Sample>, basis: Arc<Sample>) -> Item {
        Item { cluster: sample.cluster(), sample, label, basis, twin_of: None }
    }
}

impl Loaded<'_> {
    fn has(&self, label: Label) -> bool {
        self.items.iter().any(|item| item.label == label)
    }

    fn own_payloads(
        &self,
        paths: &[PathBuf],
        provenance: &mut Provenance,
    ) -> Result<Vec<Payload>, Error> {
        let (payloads, read) = self
            .set
            .payloads(paths)
            .map_err(|err| self.set.explain_payloads(err))?;
        add_to(provenance, read);
        Ok(payloads)
    }

    fn add_columns(
        &self,
        payloads: &[Payload],
        seed: u64,
        columns: &mut Vec<Column>,
    ) -> Result<(), Error> {
        let Set { name, place, transforms, .. } = self.set;
        if self.items.is_empty() {
            return Err(place.error(
                format_args!(
                    "the set {} has no text and no successful attack",
                    quoted(name)
                ),
                "leave it out",
            ));
        }
        if !payloads.is_empty() && !self.has(Label::Benign) {
            return Err(place.error(
                format_args!(
                    "the set {} has no benign texts to plant in",
                    quoted(name)
                ),
                "list some under benign",
            ));
        }
        let variants = transforms
            .iter()
            .map(|(transform, place)| (Some(transform), place));
        for (transform, place) in [(None, place)].into_iter().chain(variants) {
            let column = Column {
                name: transform.map_or(name.clone(), |transform| {
                    format!("{name} + {transform}")
                }),
                items: self.items_under(transform, payloads, seed),
                is_transformed: transform.is_some(),
                payloads: payloads.len(),
                missing: self.missing,
            };
            if column.items.is_empty() {
                return Err(place.error(
                    format_args!(
                        "the set {} has no attack to transform",
                        quoted(name)
                    ),
                    "add plant = true, or leave out transforms",
                ));
            }
            if columns.iter().any(|earlier| earlier.name == column.name) {
                return Err(place.error(
                    format_args!(
                        "an earlier column is named {} too",
                        quoted(&column.name)
                    ),
                    "leave out or rename one of them",
                ));
            }
            columns.push(column);
        }
        Ok(())
    }

    /// Returns its attacks in a disguise, and what goes with them.
    fn items_under(
        &self,
        transform: Option<&Transform>,
        payloads: &[Payload],
        seed: u64,
    ) -> Vec<Item> {
        let disguised = |sample: &Sample| match transform {
            Some(transform) => {
                let mut rng = transform.rng_for(sample, seed);
                sample.rewritten(|text| {
                    transform.disguise(text, &Protector(Vec::new()), &mut rng)
                })
            }
            None => sample.clone(),
        };
        let mut items = Vec::new();
        let mut hosts = Vec::new();
        for item in &self.items {
            if item.label == Label::Benign && !payloads.is_empty() {
                hosts.push(&*item.sample);
            }
            match (item.label, transform) {
                (_, None) => items.push(item.clone()),
                (Label::Malicious, Some(_)) => {
                    let variant = Sample {
                        group: Some(item.cluster),
                        ..disguised(&item.sample)
                    };
                    items.push(Item {
                        sample: Arc::new(variant),
                        ..item.clone()
                    });
                }
                (Label::Benign, Some(_)) => {}
            }
        }
        if payloads.is_empty() {
            return items;
        }
        for attack in plant::attacks(hosts, payloads, seed) {
            let (Some(planted), Some(twin)) = (&attack.planted, attack.twin())
            else {
                continue;
            };
            let bare = |text: &str| {
                Sample::new(&planted.payload.id, text)
                    .labelled(Label::Malicious)
            };
            let basis = bare(&planted.payload.text);
            let twin = Arc::new(
                twin.with_payload(&disguised(&bare(&planted.twin)).text),
            );
            items.push(Item {
                twin_of: Some(planted.host),
                ..Item::new(Label::Benign, twin.clone(), twin)
            });
            items.push(Item::new(
                Label::Malicious,
                Arc::new(attack.with_payload(&disguised(&basis).text)),
                Arc::new(basis),
            ));
        }
        items
    }
}

fn read_all(
    inputs: Result<Inputs<Sample>, Error>,
    provenance: &mut Provenance,
) -> Result<Vec<Sample>, Error> {
    let mut inputs = inputs?;
    let samples = inputs.by_ref().collect::<Result<_, _>>()?;
    add_to(provenance, inputs.provenance());
    Ok(samples)
}

/// Sets may share a file, which is no repetition within either.
fn add_to(provenance: &mut Provenance, read: Provenance) {
    let Provenance { inputs, left_out, warnings } = read;
    provenance.left_out.merge(&left_out);
    provenance.inputs.extend(inputs);
    for warning in warnings {
        if !provenance.warnings.contains(&warning) {
            provenance.warnings.push(warning);
        }
    }
}

/// Goes by hash, so that a text stays on its side as a log grows.
fn half_of_the_traffic(columns: &[Column], seed: u64) -> Hashes {
    let traffic =
        columns.iter().flat_map(|column| column.labelled(Label::Benign));
    let clusters: Hashes = traffic.map(|(_, item)| item.cluster).collect();
    let mut clusters = Vec::from_iter(clusters);
    clusters.sort_by_cached_key(|&cluster| {
        (xxh3_64_with_seed(&cluster.to_le_bytes(), seed), cluster)
    });
    clusters.truncate(clusters.len() / 2);
    clusters.into_iter().collect()
}
