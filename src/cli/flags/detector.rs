//! Flags that choose and set up detectors.

use std::path::PathBuf;

use crate::{
    detector::{RemoteKeys, RuleKeys, Spec},
    input::flag_values::{number, seconds},
    model::Error,
};

#[derive(clap::Args, Default)]
pub struct Calls {
    /// How long to wait for a command or a service to answer [default: 30]
    #[arg(
        long,
        value_name = "SECONDS",
        value_parser = seconds,
        allow_negative_numbers = true
    )]
    timeout: Option<f64>,
    /// Calls under way at once [default: --threads for a command, 4 for a
    /// service]
    #[arg(long, value_name = "N")]
    concurrency: Option<usize>,
}

impl Calls {
    pub fn apply(&self, remote: &mut RemoteKeys) {
        remote.timeout = self.timeout.or(remote.timeout);
        remote.concurrency = self.concurrency.or(remote.concurrency);
    }
}

/// Which detectors, and how they judge.
#[derive(clap::Args)]
#[command(next_help_heading = "Detector")]
pub struct Choice {
    /// atr (the built-in rules), 'cmd:PROGRAM ARGS', hf:MODEL, yara:PATH, a detector file,
    /// FILE.toml, or its keys as '{kind = ...}' [default: atr; for `agent`, none]
    #[arg(long)]
    detector: Vec<String>,
    /// The score from which a text is flagged [default: the detector's own
    /// flag, or else 0.5]
    #[arg(
        long,
        value_name = "SCORE",
        value_parser = number,
        allow_negative_numbers = true
    )]
    threshold: Option<f64>,
    /// Keep replies in this file, and do not ask for them again
    #[arg(long, value_name = "FILE")]
    pub cache: Option<PathBuf>,
    #[command(flatten)]
    rules: RuleKeys,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Detector")]
pub struct Detectors {
    #[command(flatten)]
    calls: Calls,
    #[command(flatten)]
    pub choice: Choice,
}

impl Detectors {
    /// Returns the one detector that most commands take.
    pub fn single(&self) -> Result<Spec, Error> {
        only(self.all()?)
    }

    pub fn all(&self) -> Result<Vec<Spec>, Error> {
        self.choice.specs(&self.calls)
    }
}

fn only(specs: Vec<Spec>) -> Result<Spec, Error> {
    <[Spec; 1]>::try_from(specs).map(|[spec]| spec).map_err(|_| {
        Error::settings(
            "--detector is given more than once",
            "use `slipgauge compare` for several",
        )
    })
}

impl Choice {
    /// Returns a detector only if some flag asks for one.
    pub fn optional(&self) -> Result<Option<Spec>, Error> {
        let is_unset = self.detector.is_empty()
            && self.threshold.is_none()
            && self.rules == RuleKeys::default();
        (!is_unset).then(|| only(self.specs(&Calls::default())?)).transpose()
    }

    /// Returns the detectors. A flag that applies to none of them is an
    /// error, as the result would not be what it seems.
    fn specs(&self, calls: &Calls) -> Result<Vec<Spec>, Error> {
        let mut rules_unused = self.rules != RuleKeys::default();
        let mut remote_unused = self.threshold.or(calls.timeout).is_some()
            || calls.concurrency.is_some();
        let mut specs = Vec::new();
        let usual = self.detector.is_empty().then_some(RuleKeys::KIND);
        for name in self.detector.iter().map(String::as_str).chain(usual) {
            if name == RuleKeys::KIND {
                specs.push(Spec::of_rules(self.rules.clone()));
                rules_unused = false;
                continue;
            }
            let mut spec = Spec::parse(name)?;
            if let Some(remote) = spec.remote() {
                if let Some(threshold) = self.threshold {
                    remote.set_threshold(threshold);
                }
                calls.apply(remote);
                remote_unused = false;
            }
            specs.push(spec);
        }
        if rules_unused {
            Err(Error::settings(
                "the rule flags apply only to --detector atr",
                "put the settings in the detector file",
            ))
        } else if remote_unused {
            Err(Error::settings(
                "--threshold, --timeout and --concurrency apply only to a \
                 command, a model or a service",
                "for an ensemble set them on its members; for rules see \
                 --min-severity, --total-timeout and --threads; for garak, \
                 --garak-threshold",
            ))
        } else {
            Ok(specs)
        }
    }
}
