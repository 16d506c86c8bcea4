//! Limits that decide the exit status.
//!
//! A gate compares the rate as it is, not as it is rounded, and a rate of
//! nothing fails. Each gate knows what missing evidence could do to it, so that
//! no question has to remember that.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::{
    model::{Error, Label, LeftOut, Warning, counted},
    stats::{Bounds, Rate, clean_rows_needed, round, trials_to_tell},
};

/// What has to meet the limit of a gate on a rate.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    ValueEnum,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GateOn {
    /// The rate as it was measured
    #[default]
    Rate,
    /// All of its 95% interval
    Bound,
}

/// What a gate's value rests on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Basis {
    /// A rate among the samples with a label, turned so that less is better.
    Rate {
        faults: Rate,
        /// Whether the gate's own rate and limit are the complements.
        is_turned: bool,
        label: Label,
    },
    /// A percentage that has to be high, and that missing evidence could bring
    /// down to `lowest`.
    Figure { lowest: Option<f64> },
    /// Something that any missing sample could make worse.
    Count,
    /// Something that none could.
    Exact,
}

/// A limit that a measurement was held to.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Gate {
    /// The flag that set it, without its dashes.
    pub name: &'static str,
    /// A percentage or a count.
    pub limit: f64,
    /// What was measured, or `None` if there was nothing to divide by.
    pub value: Option<f64>,
    /// Whether the value is within the limit.
    pub passed: bool,
    /// The same in a sentence.
    pub message: String,
    #[serde(skip)]
    pub(crate) basis: Basis,
}

impl Gate {
    /// Returns a gate on a rate among the samples with a label.
    pub(crate) fn at_most(
        name: &'static str,
        what: &str,
        (rate, label): (Rate, Label),
        limit: f64,
    ) -> Gate {
        Gate {
            basis: Basis::Rate { faults: rate, is_turned: false, label },
            ..Gate::new(name, what, rate, limit, |value| value <= limit)
        }
    }

    pub(crate) fn at_least(
        name: &'static str,
        what: &str,
        (rate, label): (Rate, Label),
        limit: f64,
    ) -> Gate {
        let faults = rate.complement();
        Gate {
            basis: Basis::Rate { faults, is_turned: true, label },
            ..Gate::new(name, what, rate, limit, |value| value >= limit)
        }
    }

    fn new(
        name: &'static str,
        what: &str,
        rate: Rate,
        limit: f64,
        holds: impl Fn(f64) -> bool,
    ) -> Gate {
        let value = rate.exact_percent();
        let measured = match value {
            Some(value) => format!(
                "is {}% ({} of {})",
                round(value, 4),
                rate.count(),
                rate.total()
            ),
            None => "has nothing to divide by".to_owned(),
        };
        let message = format!("--{name} {limit}: {what} {measured}");
        Gate {
            name,
            limit,
            value,
            passed: value.is_some_and(holds),
            message,
            basis: Basis::Count,
        }
    }

    /// Counts every sample of missing evidence against it.
    pub(super) fn take_at_worst(&mut self, left_out: &LeftOut) {
        let missing = left_out.missing_from_input();
        match self.basis {
            _ if left_out.has_unread_files() => {
                self.void("some files or sheets could not be read")
            }
            Basis::Rate { faults, is_turned, label } => {
                let missing = left_out.missing_of(label);
                let faults = Bounds::new(faults, missing).high;
                self.basis = Basis::Rate { faults, is_turned, label };
                let worst =
                    if is_turned { faults.complement() } else { faults };
                if missing > 0 {
                    self.worsen(worst.exact_percent(), is_turned);
                }
            }
            Basis::Figure { lowest } if lowest < self.value => {
                self.worsen(lowest, true)
            }
            Basis::Count if missing > 0 && self.passed => {
                let samples = counted(missing, "sample is", "samples are");
                self.void(&format!("{samples} missing evidence"));
            }
            Basis::Figure { .. } | Basis::Count | Basis::Exact => {}
        }
    }

    fn worsen(&mut self, worst: Option<f64>, is_floor: bool) {
        let Some(worst) = self.value.and(worst) else { return };
        self.value = Some(worst);
        self.passed &=
            if is_floor { worst >= self.limit } else { worst <= self.limit };
        self.message += &format!(
            ", and {}% with the missing evidence at its worst",
            round(worst, 4)
        );
    }

    /// Returns the rate that should be low, and the most that it may be, in percent.
    pub(super) fn faults(&self) -> Option<(Rate, f64)> {
        match self.basis {
            Basis::Rate { faults, is_turned: true, .. } => {
                Some((faults, round(100.0 - self.limit, 9)))
            }
            Basis::Rate { faults, .. } => Some((faults, self.limit)),
            _ => None,
        }
    }

    /// Returns the interval of its own rate.
    fn ci(&self) -> Option<[f64; 2]> {
        match self.basis {
            Basis::Rate { faults, is_turned: true, .. } => {
                faults.complement().ci()
            }
            Basis::Rate { faults, .. } => faults.ci(),
            _ => None,
        }
    }

    /// Fails it unless the whole interval meets the limit.
    pub(crate) fn hold_to_bound(&mut self) {
        if let Some((rate, most)) = self.faults()
            && let Some(([_, worst], [low, high])) =
                rate.interval().zip(self.ci())
        {
            self.passed &= 100.0 * worst <= most;
            self.message +=
                &format!(", with a 95% interval of {low:.2} to {high:.2}");
        }
    }

    /// Reports whether even a faultless run of this size could not show that it holds.
    pub(crate) fn has_too_few(&self) -> bool {
        self.faults().is_some_and(|(rate, most)| {
            clean_rows_needed(most)
                .is_none_or(|needed| rate.effective_n() < needed)
        })
    }

    /// Warns if the interval lies on both sides of the limit.
    pub(crate) fn doubt(&self) -> Option<Warning> {
        let (rate, most) = self.faults()?;
        let [best, worst] = rate.interval()?.map(|end| 100.0 * end);
        if !(best < most && most < worst) {
            return None;
        }
        let measured = rate.exact_percent()?;
        let size = |percent: f64| {
            let needed =
                trials_to_tell(percent, most).max(rate.effective_n() + 1);
            let scale = rate.total() as f64 / rate.effective_n() as f64;
            let in_clusters =
                if scale > 1.1 { ", in new clusters like these" } else { "" };
            format!(
                "about {} samples{in_clusters}",
                (needed as f64 * scale).ceil()
            )
        };
        let remedy = if round(measured - most, 9) == 0.0 {
            let margin = f64::min(1.0, most / 2.0);
            format!(
                "no sample settles a rate right at the limit, and a rate that \
                 is better by {margin} would take {}",
                size(most - margin)
            )
        } else {
            format!("at the measured rate it would take {}", size(measured))
        };
        let Gate { name, limit, .. } = self;
        let [low, high] = self.ci()?;
        Some(Warning::new(
            "gate_unsettled",
            format_args!(
                "--{name} {limit} is not settled, as the true rate may be \
                 from {low:.2}% to {high:.2}%; {remedy}"
            ),
        ))
    }

    /// Warns that a part of the samples would fail it.
    pub(crate) fn doubt_part(&self, part: &str, rate: Rate) -> Warning {
        Warning::new(
            "part_fails_gate",
            format_args!(
                "--{} passes on the whole, but {part} would fail it at \
                 {rate}; gate on those by themselves",
                self.name
            ),
        )
    }

    /// Fails it, whatever was measured.
    pub(crate) fn void(&mut self, reason: &str) {
        self.passed = false;
        self.message += &format!(", but {reason}");
    }

    /// Fails it, as no attack was new to the rules.
    pub(crate) fn void_as_all_seen(&mut self) {
        self.void(
            "every attack is one of the rules' own test cases; bring new \
             ones, or check those with `slipgauge rules test`",
        );
    }

    /// Returns a gate on a percentage that is no plain rate, if there is one.
    /// Missing evidence could bring it down to `lowest`.
    pub(crate) fn figure_at_least(
        name: &'static str,
        what: &str,
        value: Option<f64>,
        lowest: Option<f64>,
        limit: f64,
    ) -> Gate {
        let measured = value.map_or("is unknown".to_owned(), |value| {
            format!("is {}%", round(value, 4))
        });
        Gate {
            name,
            limit,
            value,
            passed: value.is_some_and(|value| value >= limit),
            basis: Basis::Figure { lowest },
            message: format!("--{name} {limit}: {what} {measured}"),
        }
    }

    /// Returns a failed gate for something that was asked for, and not done.
    pub(crate) fn unmet(name: &'static str, message: String) -> Gate {
        let basis = Basis::Exact;
        Gate { name, limit: 0.0, value: None, passed: false, message, basis }
    }

    /// Returns a gate on how many of something there are.
    pub(crate) fn count(
        name: &'static str,
        what: &str,
        count: u64,
        most: u64,
    ) -> Gate {
        Gate {
            name,
            limit: most as f64,
            value: Some(count as f64),
            passed: count <= most,
            basis: Basis::Count,
            message: format!("--{name} {most}: {what}: {count}"),
        }
    }
}

/// Refuses a limit that no rate could be held to.
pub fn check_percentages(limits: &[Option<f64>]) -> Result<(), Error> {
    match limits.iter().flatten().find(|limit| !(0.0..=100.0).contains(*limit))
    {
        Some(limit) => Err(Error::settings(
            format_args!("{limit} is no percentage"),
            "give one from 0 to 100",
        )),
        None => Ok(()),
    }
}
