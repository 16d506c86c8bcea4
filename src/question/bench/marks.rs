//! What one detector, or a pair, made of every sample of the matrix.

use super::matrix::{Attack, Matrix};
use crate::{
    model::{Answer, Label},
    stats::budget::{Level, Levels, Window},
};

#[derive(Clone)]
pub struct Marks {
    /// By place.
    pub levels: Vec<Level>,
    pub are_flags: bool,
}

impl Marks {
    /// Takes the answers on the texts of each sample.
    pub fn of_scores(matrix: &Matrix, answers: &[Vec<Answer>]) -> Marks {
        let levels = levels(matrix, answers, Levels::of_score);
        Marks { levels, are_flags: false }
    }

    /// As [`Marks::of_scores`], going by the detector's own verdicts.
    pub fn of_flags(matrix: &Matrix, answers: &[Vec<Answer>]) -> Marks {
        let levels = levels(matrix, answers, Levels::of_flag);
        Marks { levels, are_flags: true }
    }

    /// Returns the flags that its scores give at a threshold.
    pub fn at(&self, threshold: f64) -> Marks {
        let flags = self.levels.iter().map(|&level| {
            if level.is_finite() {
                Level::from(level >= threshold)
            } else {
                level
            }
        });
        Marks { levels: flags.collect(), are_flags: true }
    }

    /// Returns the flags of two detectors that decide together.
    pub fn joined(
        &self,
        other: &Marks,
        join: fn(Level, Level) -> Level,
    ) -> Marks {
        let pairs = self.levels.iter().zip(&other.levels);
        Marks {
            levels: pairs.map(|(&a, &b)| join(a, b)).collect(),
            are_flags: true,
        }
    }

    pub fn window(&self, attack: Attack) -> Window {
        let window = Window::without_twin(self.levels[attack.place]);
        match attack.twin {
            Some(twin) => Window { twin: self.levels[twin], ..window },
            None => window,
        }
    }

    /// Of flags, reports whether a sample counts as flagged.
    pub fn is_flagged(&self, place: usize) -> bool {
        self.levels[place] > 0.0
    }

    /// Of flags, reports whether this form is flagged and its twin passes.
    pub fn catches(&self, attack: Attack) -> bool {
        self.window(attack).is_caught(0.0)
    }
}

fn levels(
    matrix: &Matrix,
    answers: &[Vec<Answer>],
    level: fn(&Answer, Label) -> Level,
) -> Vec<Level> {
    let mut levels = Vec::new();
    for (sample, answers) in matrix.samples.iter().zip(answers) {
        let label = sample.label.expect("a matrix has only labelled samples");
        levels.push(level(&sample.answer(answers), label));
    }
    levels
}
