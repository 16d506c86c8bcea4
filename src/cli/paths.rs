//! The files of a run, which are checked before any work is done.

use std::path::{Path, PathBuf};

use super::flags::{Output, Since};
use crate::{
    model::Error,
    report::{Format, file},
};

/// All of them but the reports.
#[derive(Default)]
pub struct Paths {
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
    allows_sarif: bool,
}

impl Paths {
    pub fn reading(inputs: impl IntoIterator<Item: AsRef<Path>>) -> Paths {
        Paths::default().and_reading(inputs)
    }

    pub fn and_reading(
        mut self,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Paths {
        self.inputs
            .extend(inputs.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    pub fn since(self, since: &Since) -> Paths {
        self.and_reading(&since.against)
    }

    pub fn writing(mut self, output: &Option<PathBuf>) -> Paths {
        self.outputs.extend(output.clone());
        self
    }

    pub fn allow_sarif(self, allows_sarif: bool) -> Paths {
        Paths { allows_sarif, ..self }
    }

    /// Refuses the outputs that could not, or must not, be written.
    pub fn check(&self, output: &Output) -> Result<(), Error> {
        for path in &output.out {
            Format::checked(path, self.allows_sarif)?;
        }
        file::check(&[&output.out[..], &self.outputs].concat(), &self.inputs)
    }
}
