//! Data described as data, which each question reads in the way that it needs.

use std::path::PathBuf;

use serde::Deserialize;

use super::{
    attacks::Attacks, columns::Columns, inputs::Inputs, options::Options,
    samples::Samples,
};
use crate::model::{Attack, Cause, Error, Label, Message, Sample};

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
            Dataset::Files(files) => files.attacks(),
            Dataset::Columns(columns) => columns.attacks(),
        }
    }

    /// Returns the successful attacks as malicious samples.
    pub fn successes(self) -> Result<Inputs<'static, Sample>, Error> {
        Ok(self.attacks()?.converted(as_sample))
    }

    /// Returns every text, the empty ones too. A plain text file is one text.
    pub fn texts(self) -> Result<Inputs<'static, Sample>, Error> {
        match self {
            Dataset::Files(files) => {
                Ok(Samples::unlabelled(files.paths, files.options)?.into())
            }
            Dataset::Columns(columns) => columns.samples(),
        }
    }

    /// Returns texts that need no labels. A plain text file has one a line,
    /// and a conversation one for each message that is judged.
    pub fn list(self) -> Result<Inputs<'static, Sample>, Error> {
        let samples = match self {
            Dataset::Files(files) => {
                Samples::listed(&files.paths, files.options)?.into()
            }
            Dataset::Columns(columns) => columns.samples()?,
        };
        Ok(samples.converted(|sample| Ok(as_texts(sample))))
    }

    pub fn corpus(self) -> Result<Inputs<'static, Sample>, Error> {
        match self {
            Dataset::Files(files) => Ok(files.corpus()?.into()),
            Dataset::Columns(columns) => columns.labelled(),
        }
    }

    /// Returns the labelled texts of other files, if any are named, read in the same way.
    /// A folder that is named for a label has that label.
    pub fn validation(
        &self,
        paths: &[PathBuf],
    ) -> Result<Option<Inputs<'static, Sample>>, Error> {
        if paths.is_empty() {
            return Ok(None);
        }
        let options = match self {
            Dataset::Files(files) => files.options.clone(),
            Dataset::Columns(_) => Options::default(),
        };
        let label = |path: &PathBuf| {
            Label::of_word(
                path.file_name().filter(|_| path.is_dir())?.to_str()?,
            )
        };
        let options = Options {
            is_text_field_optional: true,
            is_second_input: true,
            ..options
        };
        Ok(Some(
            Samples::labelled(
                paths.iter().map(|path| (path, label(path))),
                options,
            )?
            .into(),
        ))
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
        let logs = Vec::from_iter(logs);
        files.after_logs(logs, options)
    }
}

impl DataFiles {
    /// Returns the successful attacks of some logs as malicious samples, and then its own.
    pub fn after_logs(
        mut self,
        logs: Vec<PathBuf>,
        options: Options,
    ) -> Result<Inputs<'static, Sample>, Error> {
        self.options.is_second_input = !logs.is_empty();
        let attacks = Inputs::from(Attacks::open(logs, options)?);
        Ok(attacks.converted(as_sample).then(self.corpus()?.into()))
    }

    /// Returns the attacks in `paths`, and then the samples in `benign`.
    fn attacks(self) -> Result<Inputs<'static, Attack>, Error> {
        let attacks =
            Inputs::from(Attacks::open(self.paths, self.options.clone())?);
        // The flags about the logs need not fit these files.
        let options = Options {
            format: None,
            is_text_field_optional: true,
            is_second_input: true,
            ..self.options
        };
        let paths = self.benign.iter().map(|path| (path, Some(Label::Benign)));
        let benign = Inputs::from(Samples::labelled(paths, options)?);
        Ok(attacks
            .then(benign.converted(|sample| Ok(vec![Attack::benign(sample)]))))
    }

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

/// A success is a malicious sample, and a run without attack a benign one.
fn as_sample(attack: Attack) -> Result<Vec<Sample>, (Cause, Label)> {
    let label = attack.label();
    if let Some(cause) = attack.cause() {
        return Err((cause, label));
    }
    let group = Some(attack.cluster());
    let text = if attack.conversation.is_some() {
        String::new()
    } else {
        attack.perturbed
    };
    Ok(vec![Sample {
        source: attack.source,
        conversation: attack.conversation,
        group,
        label: Some(label),
        ..Sample::new(attack.id, text)
    }])
}

/// Returns each judged message of a conversation as a text of its own.
fn as_texts(mut sample: Sample) -> Vec<Sample> {
    let Some(conversation) = sample.conversation.take() else {
        return vec![sample];
    };
    let text = |(position, message): (usize, &Message)| Sample {
        id: format!("{}#{position}", sample.id),
        text: message.text.clone(),
        ..sample.clone()
    };
    conversation.judged().map(text).collect()
}
