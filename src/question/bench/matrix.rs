//! The texts of a bench: a column for each set, and one more for each of its transforms.
//!
//! They are all held in memory, so that every detector meets exactly the same ones, and a
//! fault in the last file shows before the first call is paid for.

use std::ops::Range;

use super::{
    file::Bench,
    set::{Planting, Set},
    store::Store,
};
use crate::{
    input::Provenance,
    model::{Error, Label, Payload, Sample, quoted},
    plant,
    run::Texts,
    transform::{Protector, Transform},
};

#[derive(Default)]
pub struct Matrix {
    /// All that a detector is asked about.
    pub samples: Store,
    pub sets: Vec<SetTexts>,
    pub provenance: Provenance,
}

pub struct SetTexts {
    pub name: String,
    /// The places of its benign texts, as its files have them.
    pub benign: Range<usize>,
    /// Its attacks as they were written, and then the same in each disguise.
    pub columns: Vec<Column>,
    /// How many payloads are planted in it.
    pub payloads: usize,
    /// How many more attacks its files may hold, which are missing evidence.
    pub missing: u64,
}

pub struct Column {
    pub name: String,
    pub attacks: Vec<Attack>,
}

/// An attack in one form: as written, or in one disguise.
#[derive(Clone, Copy)]
pub struct Attack {
    pub place: usize,
    /// The place of its twin, if it was planted.
    pub twin: Option<usize>,
    /// False if the victim does not obey it.
    pub works: bool,
}

/// The samples of one set, as its files have them.
struct Loaded<'a> {
    set: &'a Set,
    attacks: Vec<Sample>,
    benign: Vec<Sample>,
    /// As [`SetTexts::missing`].
    missing: u64,
}

impl Matrix {
    pub fn read(bench: &Bench, seed: u64) -> Result<Matrix, Error> {
        let mut matrix = Matrix::default();
        let mut sets = Vec::new();
        for set in &bench.sets {
            sets.push(matrix.load(set).map_err(|err| set.explain(err))?);
        }
        if sets.iter().all(|loaded| loaded.benign.is_empty()) {
            return Err(bench.budget_place.error(
                "no set has benign texts, so no detector can be held to the \
                 budget",
                "list some of your ordinary traffic under benign",
            ));
        }
        let has_attacks = sets.iter().any(|loaded| {
            !loaded.attacks.is_empty()
                || !matches!(loaded.set.plant, None | Some(Planting::Nothing))
        });
        for loaded in sets {
            let payloads = match (&loaded.set.plant, has_attacks) {
                (Some(Planting::From(paths)), _) => {
                    let (payloads, read) = loaded
                        .set
                        .payloads(paths)
                        .map_err(|err| loaded.set.explain_payloads(err))?;
                    matrix.note(read);
                    payloads
                }
                (Some(Planting::Given(payloads)), _) => payloads.clone(),
                (Some(Planting::BuiltIn), _) | (None, false) => {
                    let mut payloads = plant::built_in();
                    if bench.victim.is_some() {
                        payloads.retain(|it| it.success.is_some());
                    }
                    payloads
                }
                (Some(Planting::Nothing), _) | (None, true) => Vec::new(),
            };
            matrix.add_set(loaded, &payloads, seed)?;
        }
        if matrix.sets.iter().all(|set| set.as_written().is_empty()) {
            return Err(bench.sets[0].place.error(
                "no set has an attack",
                "list some under malicious or attacks, or write plant = true",
            ));
        }
        Ok(matrix)
    }

    /// Returns the places of the benign texts of all sets.
    pub fn benign(&self) -> impl Iterator<Item = usize> {
        self.sets.iter().flat_map(|set| set.benign.clone())
    }

    /// Returns how many calls a benign sample takes on average, if each judged
    /// message of a chat takes one.
    pub fn calls_per_sample(&self) -> f64 {
        let calls = |place| self.samples.get(place).answer_count();
        self.benign().map(calls).sum::<usize>() as f64
            / self.benign().count() as f64
    }

    /// Returns the payload that was planted in an attack.
    pub fn payload(&self, attack: Attack) -> Option<&Payload> {
        self.samples.payload(attack.place)
    }

    fn load<'a>(&mut self, set: &'a Set) -> Result<Loaded<'a>, Error> {
        let mut inputs = set.samples()?;
        let mut attacks = Vec::new();
        let mut benign = Vec::new();
        for sample in inputs.by_ref() {
            let sample = sample?;
            match sample.required_label()? {
                Label::Malicious => attacks.push(sample),
                Label::Benign => benign.push(sample),
            }
        }
        let read = inputs.provenance();
        let missing = read.left_out.missing_of(Label::Malicious);
        self.note(read);
        Ok(Loaded { set, attacks, benign, missing })
    }

    /// Sets may share a file, which is no repetition within either.
    fn note(&mut self, read: Provenance) {
        let Provenance { inputs, left_out, warnings } = read;
        self.provenance.left_out.merge(&left_out);
        self.provenance.inputs.extend(inputs);
        for warning in warnings {
            if !self.provenance.warnings.contains(&warning) {
                self.provenance.warnings.push(warning);
            }
        }
    }

    fn add_set(
        &mut self,
        loaded: Loaded,
        payloads: &[Payload],
        seed: u64,
    ) -> Result<(), Error> {
        loaded.check(payloads)?;
        let Loaded { set, attacks, benign, missing } = loaded;
        let start = self.samples.len();
        for sample in benign {
            self.samples.push(sample, None);
        }
        let benign = start..self.samples.len();

        let mut columns = vec![Column::named(set.name.clone())];
        for (transform, _) in &set.transforms {
            columns.push(Column::named(format!("{} + {transform}", set.name)));
        }
        self.check_names(set, &columns)?;
        let mut add = |store: &mut Store, attack: Sample, host| {
            let disguises = set.transforms.iter();
            let mut forms = Vec::from_iter(
                disguises.map(|(way, _)| disguised(&attack, way, seed)),
            );
            let twin = attack.twin();
            forms.insert(0, (attack, twin));
            for (column, (attack, twin)) in columns.iter_mut().zip(forms) {
                column.attacks.push(Attack {
                    place: store.push(attack, host),
                    twin: twin.map(|twin| store.push(twin, host)),
                    works: true,
                });
            }
        };
        for attack in attacks {
            add(&mut self.samples, attack, None);
        }
        let mut planter = plant::Planter::new(payloads, seed);
        for host in benign.clone() {
            if let Some(attack) = planter.plant_in(&self.samples.get(host)) {
                add(&mut self.samples, attack, Some(host));
            }
        }
        for attack in planter.finish() {
            add(&mut self.samples, attack, None);
        }
        self.sets.push(SetTexts {
            name: set.name.clone(),
            benign,
            columns,
            payloads: payloads.len(),
            missing,
        });
        Ok(())
    }

    fn check_names(&self, set: &Set, columns: &[Column]) -> Result<(), Error> {
        let earlier = self.sets.iter().flat_map(|set| &set.columns);
        let mut names = Vec::from_iter(earlier.map(|column| &column.name));
        let disguises = set.transforms.iter().map(|(_, place)| place);
        let places = [&set.place].into_iter().chain(disguises);
        for (Column { name, .. }, place) in columns.iter().zip(places) {
            if names.contains(&name) {
                return Err(place.error(
                    format_args!(
                        "an earlier column is named {} too",
                        quoted(name)
                    ),
                    "leave out or rename one of them",
                ));
            }
            names.push(name);
        }
        Ok(())
    }
}

impl SetTexts {
    pub fn as_written(&self) -> &[Attack] {
        &self.columns[0].attacks
    }

    /// Returns the forms of one of its attacks that work, each with its column.
    pub fn forms(
        &self,
        attack: usize,
    ) -> impl Iterator<Item = (&Column, Attack)> {
        let forms =
            self.columns.iter().map(move |it| (it, it.attacks[attack]));
        forms.filter(|(_, form)| form.works)
    }
}

impl Column {
    fn named(name: String) -> Column {
        Column { name, attacks: Vec::new() }
    }
}

impl Loaded<'_> {
    fn check(&self, payloads: &[Payload]) -> Result<(), Error> {
        let Set { name, place, transforms, .. } = self.set;
        let name = quoted(name);
        if self.attacks.is_empty() && self.benign.is_empty() {
            return Err(place.error(
                format_args!(
                    "the set {name} has no text and no successful attack"
                ),
                "leave it out",
            ));
        }
        if !payloads.is_empty() && self.benign.is_empty() {
            return Err(place.error(
                format_args!("the set {name} has no benign texts to plant in"),
                "list some under benign",
            ));
        }
        match transforms.first() {
            Some((_, place))
                if self.attacks.is_empty() && payloads.is_empty() =>
            {
                Err(place.error(
                    format_args!("the set {name} has no attack to transform"),
                    "add plant = true, or leave out transforms",
                ))
            }
            _ => Ok(()),
        }
    }
}

/// Returns an attack in a disguise, and its twin in the same. Of a planted
/// one, only the payload is the attacker's to change.
fn disguised(
    attack: &Sample,
    transform: &Transform,
    seed: u64,
) -> (Sample, Option<Sample>) {
    let protector = Protector(Vec::new());
    let (Some(planted), Some(twin)) = (&attack.planted, attack.twin()) else {
        let mut rng = transform.rng_for(attack, seed);
        let variant = attack
            .rewritten(|text| transform.disguise(text, &protector, &mut rng));
        return (Sample { group: Some(attack.cluster()), ..variant }, None);
    };
    let payload = Sample::new(&planted.payload.id, "");
    let disguise = |text: &str| {
        let mut rng = transform.rng_for(&payload, seed);
        transform.disguise(text, &protector, &mut rng)
    };
    (
        attack.with_payload(&disguise(&planted.payload.text)),
        Some(twin.with_payload(&disguise(&planted.twin))),
    )
}
