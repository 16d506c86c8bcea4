//! Flags about how files are read.

use std::path::PathBuf;

use super::values::number;
use crate::{
    input::{DataFiles, Dataset, Format, Markup, Options},
    model::Role,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
struct Files {
    /// The format of every file [default: told from its content]
    #[arg(long)]
    format: Option<Format>,
    /// The encoding of files without a byte-order mark [default: UTF-8, else
    /// told from the content]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Refuse a file that is cut off in its last line
    #[arg(long)]
    strict: bool,
    /// The largest row or document
    #[arg(
        long,
        value_name = "MIB",
        default_value_t = 64,
        value_parser = clap::value_parser!(u16).range(1..=1024)
    )]
    max_row_mib: u16,
}

impl Files {
    fn options(&self) -> Options {
        Options {
            format: self.format,
            encoding: self.encoding.clone(),
            strict: self.strict,
            max_row_bytes: usize::from(self.max_row_mib) << 20,
            ..Options::default()
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Attack logs")]
pub struct Logs {
    /// How TextAttack marked the changed words
    #[arg(long, default_value = "auto")]
    markup: Markup,
    /// The garak score from which an attack worked; its reports do not say
    #[arg(
        long,
        value_name = "SCORE",
        default_value_t = 0.5,
        value_parser = number
    )]
    garak_threshold: f64,
    /// The promptfoo variable that holds the attack
    #[arg(long, value_name = "NAME")]
    promptfoo_var: Option<String>,
    /// The PyRIT float_scale score from which an attack worked
    #[arg(long, value_name = "SCORE", value_parser = number)]
    pyrit_threshold: Option<f64>,
    /// The column that marks a success in any other log; for Inspect, SCORER or SCORER.KEY
    #[arg(long, value_name = "PATH")]
    success_field: Option<String>,
    /// Its value for an attack that worked (repeatable) [default: true]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    success_value: Vec<String>,
}

impl Logs {
    pub fn apply(&self, options: Options) -> Options {
        Options {
            markup: self.markup,
            garak_threshold: self.garak_threshold,
            promptfoo_var: self.promptfoo_var.clone(),
            pyrit_threshold: self.pyrit_threshold,
            success_field: self.success_field.clone(),
            success_values: self.success_value.clone(),
            ..options
        }
    }
}

#[derive(clap::Args)]
pub struct Columns {
    #[command(flatten)]
    files: Files,
    /// The column that holds the text or the messages, or a dotted path to it
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    text_field: Option<String>,
    /// Whose messages to judge in a conversation: system, user, assistant, tool_call or tool [default: user,tool]
    #[arg(
        long,
        value_name = "ROLE,...",
        value_delimiter = ',',
        help_heading = "Input"
    )]
    roles: Vec<Role>,
    /// The column whose equal values are one cluster, such as a goal, a template or a user
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    group_field: Option<String>,
}

impl Columns {
    pub fn options(&self) -> Options {
        Options {
            text_field: self.text_field.clone(),
            roles: self.roles.clone(),
            group_field: self.group_field.clone(),
            ..self.files.options()
        }
    }
}

#[derive(clap::Args)]
pub struct Corpus {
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
    columns: Columns,
    /// The column that holds the label
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    label_field: Option<String>,
    /// A label that means malicious; all others then mean benign (repeatable)
    #[arg(
        long,
        value_name = "LABEL",
        help_heading = "Input",
        allow_negative_numbers = true
    )]
    positive_label: Vec<String>,
}

impl Corpus {
    pub fn options(&self) -> Options {
        Options {
            label_field: self.label_field.clone(),
            positive_labels: self.positive_label.clone(),
            ..self.columns.options()
        }
    }

    /// Returns the data set, to be read with `options`.
    pub fn dataset(&self, options: Options) -> Dataset {
        Dataset::Files(DataFiles {
            paths: self.labelled.clone(),
            malicious: self.malicious.clone(),
            benign: self.benign.clone(),
            options,
        })
    }
}
