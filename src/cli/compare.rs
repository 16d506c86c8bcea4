//! `slipgauge compare`

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    input::{Attacks, Format, Options},
    model::{Error, Label, Outcome, Sample},
    question::compare::Compare,
    study::{Keep, Recorder, Study},
};

/// Is one detector really better than another?
///
/// Give --detector two or more times. The inputs are those of `corpus`. An
/// attack log may stand among the labelled files: its successful attacks are
/// then malicious texts.
#[derive(clap::Args)]
#[command(
    after_help = "Example: slipgauge compare labelled.csv --detector atr \
        --detector 'cmd:python3 mine.py'"
)]
pub struct Args {
    #[command(flatten)]
    shard: flags::Shard,
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    corpus: flags::Corpus,
    #[command(flatten)]
    logs: flags::Logs,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(mut args: Args, output: &flags::Output) -> Result<Status, Error> {
    let specs = args.detectors.all()?;
    if specs.len() < 2 {
        return Err(Error::settings(
            "there is only one detector to compare",
            "give --detector two or more times",
        ));
    }
    let paths = Paths::of(&args.corpus, &args.detectors);
    let session = Session::start(Compare::COMMAND, output, &specs, paths)?;

    let options = args.logs.apply(args.corpus.options());
    let named_log = options.format.is_some_and(Format::is_log);
    let logs = args.corpus.labelled.extract_if(.., |path| {
        named_log || Attacks::recognises(path, &options)
    });
    let mut attacks =
        Attacks::open(logs.collect::<Vec<_>>(), options.clone())?;
    let mut samples = args.corpus.open_with(Options {
        format: options.format.filter(|_| !named_log),
        ..options
    })?;

    let successes = attacks.by_ref().filter_map(|attack| match attack {
        Ok(attack) if attack.outcome != Outcome::Successful => None,
        attack => Some(attack.map(|a| {
            Sample { source: a.source, ..Sample::new(a.id, a.perturbed) }
                .labelled(Label::Malicious)
        })),
    });
    let texts = successes.chain(&mut samples);
    let detectors = session.detectors();
    let study = Compare {
        detectors: detectors.iter().map(|own| own.identity()).collect(),
        max_errors: args.errors.max_errors,
    };
    let mut recorder = Recorder::new(
        study,
        Keep { shard: args.shard.shard, ..output.keep() },
    )?;
    recorder.judge(&detectors, texts, &session.runner())?;

    let mut provenance = attacks.provenance().clone();
    provenance.inputs.extend_from_slice(&samples.provenance().inputs);
    provenance.warnings.extend_from_slice(&samples.provenance().warnings);
    session.finish(recorder, &provenance)
}
