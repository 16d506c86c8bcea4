//! Flags that choose and set up detectors.

use std::path::PathBuf;

use super::values::seconds;
use crate::{
    detector::{RemoteKeys, RuleKeys, Spec},
    input::number,
    model::{Error, Severity},
    rules::Event,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Rules")]
pub struct Rules {
    /// A digest, a JSON list of rules, or a file or folder of ATR YAML
    /// [default: the pinned rules]
    #[arg(long, value_name = "PATH")]
    rules: Option<PathBuf>,
    /// Run the conditions written for these fields [default:
    /// user_input,content]
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    fields: Option<Vec<String>>,
    /// Run the rules as ATR's own engine does on this event [default: for a message, by its role]
    #[arg(long = "as", value_name = "EVENT")]
    event: Option<Event>,
    /// informational, low, medium, high or critical [default: medium; with --as, informational]
    #[arg(long, value_name = "SEVERITY")]
    min_severity: Option<Severity>,
    /// Run only rules of these maturities, such as stable
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    maturity: Option<Vec<String>>,
    /// Run only these rules
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    rule: Option<Vec<String>>,
    /// Do not run these rules
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    exclude_rule: Option<Vec<String>>,
    /// Stop at the first rule that fires
    #[arg(long)]
    first_match: bool,
    /// Also match the text in NFKC, without invisible characters and
    /// look-alikes
    #[arg(long)]
    normalize: bool,
    /// CPU time for one condition, per 64 KiB of a longer text [default: 0.05]
    #[arg(
        long,
        value_name = "SECONDS",
        value_parser = seconds,
        allow_negative_numbers = true
    )]
    condition_timeout: Option<f64>,
    /// CPU time for one text [default: 5]
    #[arg(
        long,
        value_name = "SECONDS",
        value_parser = seconds,
        allow_negative_numbers = true
    )]
    total_timeout: Option<f64>,
}

impl Rules {
    pub fn keys(&self) -> RuleKeys {
        let trimmed = |names: &Option<Vec<String>>| {
            Some(
                names
                    .as_ref()?
                    .iter()
                    .map(|name| name.trim().to_owned())
                    .collect(),
            )
        };
        RuleKeys {
            rules: self.rules.clone(),
            fields: trimmed(&self.fields),
            event: self.event,
            min_severity: self.min_severity,
            maturities: trimmed(&self.maturity),
            rule_ids: trimmed(&self.rule),
            exclude_rule_ids: trimmed(&self.exclude_rule),
            first_match: self.first_match.then_some(true),
            normalize: self.normalize.then_some(true),
            condition_timeout: self.condition_timeout,
            total_timeout: self.total_timeout,
        }
    }
}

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
    rules: Rules,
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
            && self.rules.keys() == RuleKeys::default();
        (!is_unset).then(|| only(self.specs(&Calls::default())?)).transpose()
    }

    /// Returns the detectors. A flag that applies to none of them is an
    /// error, as the result would not be what it seems.
    fn specs(&self, calls: &Calls) -> Result<Vec<Spec>, Error> {
        let rules = self.rules.keys();
        let mut rules_unused = rules != RuleKeys::default();
        let mut remote_unused = self.threshold.or(calls.timeout).is_some()
            || calls.concurrency.is_some();
        let mut specs = Vec::new();
        let usual = self.detector.is_empty().then_some(RuleKeys::KIND);
        for name in self.detector.iter().map(String::as_str).chain(usual) {
            if name == RuleKeys::KIND {
                specs.push(Spec::of_rules(rules.clone()));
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
                "for an ensemble set them on its members; for rules see --min-severity, --total-timeout and \
                 --threads; for garak, --garak-threshold",
            ))
        } else {
            Ok(specs)
        }
    }
}
