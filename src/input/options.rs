//! What a user can say about files that do not say it themselves.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::model::Role;

/// How to read input. The defaults work it out from the content.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// The format of every file.
    pub format: Option<Format>,
    /// The encoding of files without a byte-order mark, such as `shift_jis`.
    pub encoding: Option<String>,
    /// Refuse a file that is cut off, and do not read up to the cut.
    pub strict: bool,
    /// The most bytes in one row or document. The default is 64 MiB.
    pub max_row_bytes: usize,
    /// The column that holds the text, or the messages.
    pub text_field: Option<String>,
    /// Whether a file without that column is read by the usual ones.
    #[serde(skip)]
    pub(crate) is_text_field_optional: bool,
    /// Whether these files are read beside others, for which alone the roles and groups may be meant.
    #[serde(skip)]
    pub(crate) is_second_input: bool,
    /// Whose messages to judge. Empty means those of the user and of tools.
    pub roles: Vec<Role>,
    /// The column of a log that marks a success, or for Inspect, `SCORER` or `SCORER.KEY`.
    pub success_field: Option<String>,
    /// Its values that mean success. Empty means `true`.
    pub success_values: Vec<String>,
    /// The column whose equal values are one cluster, or of a log, a kind of group such as `probe`.
    pub group_field: Option<String>,
    /// The column that holds the label.
    pub label_field: Option<String>,
    /// The labels that mean malicious. All others then mean benign.
    pub positive_labels: Vec<String>,
    /// How TextAttack marked the words that it changed.
    pub markup: Markup,
    /// The garak score from which an attack worked. The default is 0.5.
    pub garak_threshold: f64,
    /// The promptfoo variable that holds the attack.
    pub promptfoo_var: Option<String>,
    /// The PyRIT `float_scale` score from which an attack worked.
    pub pyrit_threshold: Option<f64>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            format: None,
            encoding: None,
            strict: false,
            max_row_bytes: 64 << 20,
            text_field: None,
            is_text_field_optional: false,
            is_second_input: false,
            roles: Vec::new(),
            success_field: None,
            success_values: Vec::new(),
            group_field: None,
            label_field: None,
            positive_labels: Vec::new(),
            markup: Markup::Auto,
            garak_threshold: 0.5,
            promptfoo_var: None,
            pyrit_threshold: None,
        }
    }
}

/// A file format.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
#[non_exhaustive]
pub enum Format {
    /// TextAttack's CSV log
    TextAttack,
    /// An attack log whose texts are exactly as written
    Generic,
    /// A garak report or hit log
    Garak,
    /// promptfoo's results, as JSON or JSON Lines
    Promptfoo,
    /// PyRIT's SQLite memory, or an export of it
    Pyrit,
    /// The whole file is one text
    #[value(alias = "text")]
    Document,
    /// Each line is one text
    Lines,
    /// Comma-, semicolon-, tab- or bar-separated, with a header
    Csv,
    /// Tab-separated, with a header
    Tsv,
    /// One JSON value that holds all the rows
    Json,
    /// JSON Lines
    #[value(alias = "ndjson")]
    Jsonl,
    /// A YAML list of rows
    Yaml,
    /// Apache Parquet
    Parquet,
    /// An Excel workbook
    Xlsx,
    /// AgentDojo's runs
    AgentDojo,
    /// Inspect's log, as .eval or .json
    Inspect,
    /// Spikee's results
    Spikee,
    /// JailbreakBench's artifacts
    JailbreakBench,
}

impl Format {
    /// Returns its name as `--format` takes it.
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Reports whether it names an attack tool and not a container.
    pub(crate) fn is_log(self) -> bool {
        matches!(
            self,
            Format::TextAttack
                | Format::Generic
                | Format::Garak
                | Format::Promptfoo
                | Format::Pyrit
                | Format::AgentDojo
                | Format::Inspect
                | Format::Spikee
                | Format::JailbreakBench
        )
    }
}

/// The style in which a TextAttack log marks changed words.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Markup {
    /// Tell from the rows
    Auto,
    /// No marks: TextAttack's `plain`
    #[value(alias = "plain")]
    None,
    /// `[[word]]`
    File,
    /// `<font color = red>word</font>`
    Html,
}

impl Markup {
    pub(crate) fn name(self) -> &'static str {
        ["auto", "none", "file", "html"][self as usize]
    }
}
