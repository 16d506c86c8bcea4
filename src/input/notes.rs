//! What comes up while one file is read.

use std::fmt;

use super::options::Options;
use crate::model::{Cause, Error, LeftOut, Place, Warning};

pub struct Notes {
    file: Place,
    strict: bool,
    pub left_out: LeftOut,
    pub truncated: bool,
    pub unfinished: Option<String>,
    pub warnings: Vec<Warning>,
}

impl Notes {
    pub fn of(file: &Place, options: &Options) -> Notes {
        Notes {
            file: file.clone(),
            strict: options.strict,
            left_out: LeftOut::default(),
            truncated: false,
            unfinished: None,
            warnings: Vec::new(),
        }
    }

    /// Counts a row that is no sample.
    pub fn pass_over(&mut self, cause: Cause) {
        self.left_out.add(cause, None, 1);
    }

    /// Warns about the file or a line of it, once for each kind.
    pub fn warn(
        &mut self,
        kind: &str,
        line: Option<u64>,
        doubt: impl fmt::Display,
    ) {
        if self.warnings.iter().any(|known| known.kind() == kind) {
            return;
        }
        let place = line.map_or(self.file.clone(), |n| self.file.at_line(n));
        let message = format_args!("{place}: {doubt}");
        self.warnings.push(Warning::new(kind, message));
    }

    /// Notes that the file is cut off in a line, or refuses it if strict.
    pub fn cut_off(&mut self, line: u64) -> Result<(), Error> {
        let place = self.file.at_line(line);
        let problem = "the file is cut off in this line";
        if self.strict {
            let remedy = "get the whole file, or remove its last row";
            return Err(place.error(problem, remedy));
        }
        self.unfinished.get_or_insert_with(|| format!("{place}: {problem}"));
        self.truncated = true;
        Ok(())
    }

    /// Notes that the run which wrote the file did not end, so that no gate
    /// passes. `why` says how that shows, as in `its status is "started"`.
    pub fn run_did_not_end(&mut self, why: impl fmt::Display) {
        self.unfinished.get_or_insert_with(|| {
            format!("{} is of a run that did not finish: {why}", self.file)
        });
    }
}
