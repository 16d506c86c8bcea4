//! Flags about how files are read.

use std::path::PathBuf;

use clap::{ArgGroup, ArgMatches, Args, Command, FromArgMatches};

use crate::input::{ATTACK_LOGS, DataFiles, Dataset, Options};

/// The flags about labels.
pub const LABELS: u8 = 1;
/// The flags about attack logs.
pub const LOGS: u8 = 2;

/// The input options that all commands take, and those of `EXTRA`.
pub struct Input<const EXTRA: u8>(Options);
pub type Columns = Input<0>;

impl<const EXTRA: u8> Input<EXTRA> {
    pub fn options(&self) -> Options {
        self.0.clone()
    }
}

impl<const EXTRA: u8> Args for Input<EXTRA> {
    fn augment_args(mut command: Command) -> Command {
        for flag in Options::flags().get_arguments() {
            let is_taken = match flag.get_id().as_str() {
                "label_field" | "positive_labels" => EXTRA & LABELS != 0,
                _ if flag.get_help_heading() == Some(ATTACK_LOGS) => {
                    EXTRA & LOGS != 0
                }
                _ => true,
            };
            command = if is_taken {
                command.arg(flag)
            } else {
                // An empty group is no flag, but lets clap look the name up.
                command.group(ArgGroup::new(flag.get_id()))
            };
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const EXTRA: u8> FromArgMatches for Input<EXTRA> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut input = Input(Options::default());
        input.update_from_arg_matches(matches).map(|()| input)
    }

    fn update_from_arg_matches(
        &mut self,
        matches: &ArgMatches,
    ) -> Result<(), clap::Error> {
        self.0.update_from_arg_matches(matches)
    }
}

#[derive(Args)]
pub struct Corpus<const EXTRA: u8 = LABELS> {
    /// Files with a label column, or folders with benign/ and malicious/ in
    /// them
    #[arg(
        value_name = "LABELLED",
        required_unless_present_any = ["benign", "malicious"]
    )]
    labelled: Vec<PathBuf>,
    /// A file or folder of benign texts (repeatable)
    #[arg(long, value_name = "PATH")]
    benign: Vec<PathBuf>,
    /// A file or folder of malicious texts (repeatable)
    #[arg(long, value_name = "PATH")]
    malicious: Vec<PathBuf>,
    #[command(flatten)]
    input: Input<EXTRA>,
}

impl<const EXTRA: u8> Corpus<EXTRA> {
    pub fn dataset(&self) -> Dataset {
        Dataset::Files(DataFiles {
            paths: self.labelled.clone(),
            malicious: self.malicious.clone(),
            benign: self.benign.clone(),
            options: self.input.options(),
        })
    }
}
