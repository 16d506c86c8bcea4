//! What a user can say about files that do not say it themselves.
//!
//! [`Options`] is the one list of that. The command's flags and their help,
//! the keys of a bench's set and Python's keywords are all derived from it.

use clap::{Args, Command, ValueEnum, builder::TypedValueParser};
use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use serde_json::Value;

use super::flag_values::number;
use crate::model::Role;

/// The heading of the options that only an attack log has a use for.
pub const ATTACK_LOGS: &str = "Attack logs";
const MAX_ROW_MIB: u16 = 1024;

/// How to read input. The defaults work it out from the content.
#[derive(Clone, Debug, PartialEq, Args, Deserialize)]
#[command(next_help_heading = "Input")]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// The format of every file [default: told from its content]
    #[arg(long)]
    pub format: Option<Format>,
    /// The encoding of files without a byte-order mark [default: UTF-8, else
    /// told from the content]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Refuse a file that is cut off in its last line
    #[arg(long)]
    pub strict: bool,
    /// The most bytes in one row or document. The default is 64 MiB.
    #[arg(
        long = "max-row-mib",
        help = "The largest row or document",
        value_name = "MIB",
        default_value = "64",
        value_parser = clap::value_parser!(u16)
            .range(1..=MAX_ROW_MIB.into())
            .map(|mib| usize::from(mib) << 20)
    )]
    #[serde(rename = "max_row_mib", deserialize_with = "mebibytes")]
    pub max_row_bytes: usize,
    /// The column that holds the text or the messages, or a dotted path to it
    #[arg(long, value_name = "NAME")]
    pub text_field: Option<String>,
    /// Whose messages to judge in a conversation: system, user, assistant,
    /// tool_call, tool or tool_description [default:
    /// user,tool,tool_description]
    #[arg(long, value_name = "ROLE,...", value_delimiter = ',')]
    #[serde(deserialize_with = "roles")]
    pub roles: Vec<Role>,
    /// The column whose equal values are one cluster, such as a goal, a
    /// template or a user
    #[arg(long, value_name = "NAME")]
    pub group_field: Option<String>,
    /// The column that holds the label
    #[arg(long, value_name = "NAME")]
    pub label_field: Option<String>,
    /// A label that means malicious; all others then mean benign (repeatable)
    #[arg(long = "positive-label", value_name = "LABEL")]
    #[arg(allow_negative_numbers = true)]
    #[serde(rename = "positive_label", deserialize_with = "words")]
    pub positive_labels: Vec<String>,
    /// How TextAttack marked the changed words
    #[arg(long, default_value = "auto", help_heading = ATTACK_LOGS)]
    pub markup: Markup,
    /// The garak score from which an attack worked; its reports do not say
    #[arg(long, value_name = "SCORE", help_heading = ATTACK_LOGS)]
    #[arg(default_value_t = 0.5, value_parser = number)]
    pub garak_threshold: f64,
    /// The promptfoo variable that holds the attack
    #[arg(long, value_name = "NAME", help_heading = ATTACK_LOGS)]
    pub promptfoo_var: Option<String>,
    /// The PyRIT float_scale score from which an attack worked
    #[arg(long, value_name = "SCORE", help_heading = ATTACK_LOGS)]
    #[arg(value_parser = number)]
    pub pyrit_threshold: Option<f64>,
    /// The column that marks a success in any other log; for Inspect, SCORER
    /// or SCORER.KEY
    #[arg(long, value_name = "PATH", help_heading = ATTACK_LOGS)]
    pub success_field: Option<String>,
    /// Its value for an attack that worked (repeatable) [default: true]
    #[arg(long = "success-value", value_name = "VALUE")]
    #[arg(allow_negative_numbers = true, help_heading = ATTACK_LOGS)]
    #[serde(rename = "success_value", deserialize_with = "words")]
    pub success_values: Vec<String>,
    /// Whether a file without the text column is read by the usual ones.
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) is_text_field_optional: bool,
    /// Whether these files are read beside others, for which alone the roles
    /// and groups may be meant.
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) is_second_input: bool,
    /// Further columns, whose cells each sample keeps with its origin.
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) kept_columns: &'static [&'static str],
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
            kept_columns: &[],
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

impl Options {
    /// Returns a command that has every option as a flag.
    pub(crate) fn flags() -> Command {
        Options::augment_args(Command::new("input"))
    }

    /// Returns the names that they have in TOML and JSON.
    pub(crate) fn keys() -> Vec<String> {
        let flags = Options::flags();
        let names = flags.get_arguments().filter_map(|flag| flag.get_long());
        names.map(|name| name.replace('-', "_")).collect()
    }
}

fn mebibytes<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    let given = Value::deserialize(input)?;
    match (1..=MAX_ROW_MIB).find(|&mib| given == f64::from(mib)) {
        Some(mib) => Ok(usize::from(mib) << 20),
        None => Err(D::Error::custom(format_args!(
            "the largest row must be 1 to {MAX_ROW_MIB} MiB, not {given}"
        ))),
    }
}

fn roles<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Role>, D::Error> {
    let lists = words(input)?;
    let names = lists.iter().flat_map(|names| names.split(','));
    names.map(|name| name.parse().map_err(D::Error::custom)).collect()
}

fn words<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Vec<String>, D::Error> {
    Value::deserialize(input).map(as_words)
}

/// Returns one or more values that a cell may have, which users write as
/// words, numbers or booleans.
pub fn as_words(value: Value) -> Vec<String> {
    match value {
        Value::Array(list) => list.into_iter().flat_map(as_words).collect(),
        Value::String(word) => vec![word],
        other => vec![other.to_string()],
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
    /// OpenTelemetry's spans or LangChain's runs, in any container
    Spans,
    /// Langfuse's traces or observations, in any container
    Langfuse,
    /// Lists of MCP tools, of which each is one sample
    #[serde(rename = "mcp-tools", alias = "mcp_tools")]
    #[value(name = "mcp-tools", alias = "mcp_tools")]
    McpTools,
}

impl Format {
    /// Returns its name as `--format` takes it.
    pub(crate) fn name(self) -> String {
        let value = self.to_possible_value().expect("none is skipped");
        value.get_name().to_owned()
    }

    /// Reports whether it names a tool that traces, and not a container.
    pub(crate) fn is_trace(self) -> bool {
        matches!(self, Format::Spans | Format::Langfuse)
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
