//! Data described as data, which each question reads in the way that it needs.

use std::path::PathBuf;

use serde::Deserialize;

use super::{
    attacks::Attacks,
    columns::Columns,
    inputs::{Inputs, Recorded},
    options::Options,
    provenance::Provenance,
    samples::Samples,
};
use crate::model::{Attack, Error, Label, Outcome, Sample};

pub enum Dataset {
    Files(DataFiles),
    Columns(Columns),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataFiles {
    /// Files with labels of their own, or that need none.
    pub paths: Vec<PathBuf>,
    pub malicious: Vec<PathBuf>,
    pub benign: Vec<PathBuf>,
    pub options: Options,
}

impl Dataset {
    pub fn of(paths: &[PathBuf], options: Options) -> Dataset {
        Dataset::Files(DataFiles {
            paths: paths.to_vec(),
            options,
            ..DataFiles::default()
        })
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Dataset::Files(files) => {
                [&files.paths[..], &files.malicious, &files.benign].concat()
            }
            Dataset::Columns(_) => Vec::new(),
        }
    }

    /// Reports whether no file was named and no columns were given.
    pub fn is_absent(&self) -> bool {
        matches!(self, Dataset::Files(_)) && self.paths().is_empty()
    }

    pub fn attacks(self) -> Result<Inputs<'static, Attack>, Error> {
        match self {
            Dataset::Files(files) => {
                Ok(Attacks::open(files.paths, files.options)?.into())
            }
            Dataset::Columns(columns) => Ok(columns.attacks()?.into()),
        }
    }

    /// Returns every text, the empty ones too. A plain text file is one text.
    pub fn texts(self) -> Result<Inputs<'static, Sample>, Error> {
        match self {
            Dataset::Files(files) => {
                Ok(Samples::unlabelled(files.paths, files.options)?.into())
            }
            Dataset::Columns(columns) => Ok(columns.samples()),
        }
    }

    /// Returns texts that need no labels. A plain text file has one a line.
    pub fn list(self) -> Result<Inputs<'static, Sample>, Error> {
        match self {
            Dataset::Files(files) => {
                Ok(Samples::listed(&files.paths, files.options)?.into())
            }
            Dataset::Columns(columns) => Ok(columns.samples()),
        }
    }

    pub fn corpus(self) -> Result<Inputs<'static, Sample>, Error> {
        match self {
            Dataset::Files(files) => Ok(files.corpus()?.into()),
            Dataset::Columns(columns) => Ok(columns.labelled()),
        }
    }

    /// As [`Dataset::corpus`], but an attack log may stand among the files.
    /// Its successful attacks are then malicious texts.
    pub fn corpus_with_logs(self) -> Result<Inputs<'static, Sample>, Error> {
        let Dataset::Files(mut files) = self else { return self.corpus() };
        let options = files.options.clone();
        let named_log = files.options.format.take_if(|format| format.is_log());
        let logs = files.paths.extract_if(.., |path| {
            named_log.is_some() || Attacks::recognises(path, &options)
        });
        let attacks = Attacks::open(Vec::from_iter(logs), options)?;
        Ok(Inputs::of(SuccessesThenCorpus {
            attacks,
            corpus: files.corpus()?,
        }))
    }
}

impl DataFiles {
    fn corpus(self) -> Result<Samples, Error> {
        let groups = [
            (self.paths, None),
            (self.malicious, Some(Label::Malicious)),
            (self.benign, Some(Label::Benign)),
        ];
        let paths = groups.into_iter().flat_map(|(paths, label)| {
            paths.into_iter().map(move |path| (path, label))
        });
        Samples::labelled(paths, self.options)
    }
}

struct SuccessesThenCorpus {
    attacks: Attacks,
    corpus: Samples,
}

impl Iterator for SuccessesThenCorpus {
    type Item = Result<Sample, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        for attack in &mut self.attacks {
            match attack {
                Ok(attack) if attack.outcome == Outcome::Successful => {
                    let sample = Sample {
                        source: attack.source,
                        earlier_turns: attack.earlier_turns,
                        ..Sample::new(attack.id, attack.perturbed)
                    };
                    return Some(Ok(sample.labelled(Label::Malicious)));
                }
                Ok(_) => {}
                Err(err) => return Some(Err(err)),
            }
        }
        self.corpus.next()
    }
}

impl Recorded<Sample> for SuccessesThenCorpus {
    fn record(&self) -> Provenance {
        let mut provenance = self.attacks.record();
        provenance.extend(self.corpus.record());
        provenance
    }
}
