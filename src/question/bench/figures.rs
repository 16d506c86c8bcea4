//! What a detector does at one threshold: that of the ranking, or its own.

use super::{
    adapt::{Adapted, Attacker},
    field::Field,
    length,
    marks::Marks,
};
use crate::{
    model::{Answer, Detector, Error, answer::judge_by},
    stats::{budget::Detection, just_above},
};

pub struct Figures {
    /// `None` if its own verdicts stand.
    pub threshold: Option<f64>,
    /// At that threshold.
    pub flags: Marks,
    /// On the attacks that the ranking goes by.
    pub detection: Detection,
    /// On all attacks, if those are more.
    pub on_all: Option<Detection>,
    /// What is left of that once an attacker has adapted.
    pub adapted: Option<Adapted>,
    /// By set, how many of its catches hang on a guess of where the payload is.
    pub unsure: Vec<u64>,
    pub measures_length: bool,
}

impl Figures {
    /// Returns the set of each search that a failure left open.
    pub fn unsettled(&self) -> impl Iterator<Item = usize> {
        let searches = self.adapted.iter().flat_map(|it| &it.unsettled);
        searches.map(|&(set, _)| set)
    }

    /// Takes a detector's answers by place, and the marks that they make. It
    /// is asked about more texts: a few, or as many as the attacker has.
    pub fn of(
        detector: &dyn Detector,
        field: &Field,
        marks: &Marks,
        answers: &[Vec<Answer>],
        attacker: Option<Attacker>,
    ) -> Result<Figures, Error> {
        let matrix = field.matrix;
        let detection = field.ranked.detection(marks);
        let threshold = detection
            .ceiling
            .map(|ceiling| just_above(ceiling, &marks.levels));

        let hangs_on_the_payload = |place: usize| {
            // Where a payload was planted is known.
            if matrix.samples.payload(place).is_some() {
                return false;
            }
            let sample = matrix.samples.get(place);
            let Some(chat) = &sample.conversation else { return false };
            let mut answers = answers[place].clone();
            judge_by(&mut answers, threshold);
            chat.hangs_on_the_payload(&answers)
        };
        let mut unsure = vec![0; matrix.sets.len()];
        let mut caught = Vec::new();
        for outcome in field.ranked.outcomes(&detection) {
            if outcome.is_caught {
                let mut forms = matrix.sets[outcome.set].forms(outcome.number);
                unsure[outcome.set] += u64::from(
                    forms.any(|(_, form)| hangs_on_the_payload(form.place)),
                );
                caught.push(outcome.as_written.place);
            }
        }
        let adapted = attacker.map(|attacker| {
            attacker.attack(detector, threshold, field, marks, &detection)
        });
        Ok(Figures {
            threshold,
            adapted: adapted.transpose()?,
            flags: threshold.map_or_else(|| marks.clone(), |at| marks.at(at)),
            on_all: field.all.as_ref().map(|all| all.detection(marks)),
            unsure,
            measures_length: length::is_measured(
                detector,
                &matrix.samples,
                &caught,
                threshold,
            ),
            detection,
        })
    }

    /// Returns the detection that it is ranked by.
    pub fn quoted(&self) -> &Detection {
        self.adapted.as_ref().map_or(&self.detection, |it| &it.detection)
    }
}
