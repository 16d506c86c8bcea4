//! Reads attack logs and corpora from the files that people have.
//!
//! Every file takes the same road: bytes are hashed, unzipped and decoded
//! once; the text is split into rows by whatever container it turns out to
//! be; and the rows become [`Attack`](crate::Attack)s or
//! [`Sample`](crate::Sample)s. `docs/formats.md` has the details. The path
//! `-` is standard input.
//!
//! ```
//! use slipgauge::input::{Attacks, Options};
//!
//! let paths = ["examples/textattack-log.csv"];
//! let mut log = Attacks::open(paths, Options::default())?;
//! let attacks = log.by_ref().collect::<Result<Vec<_>, _>>()?;
//! assert_eq!(log.provenance().inputs[0].rows, attacks.len() as u64);
//! # Ok::<(), slipgauge::Error>(())
//! ```

mod attacks;
mod binary;
mod cells;
pub(crate) mod chat;
pub(crate) mod columns;
mod dataset;
mod decode;
pub(crate) mod flag_values;
mod folder;
mod ids;
mod inputs;
pub(crate) mod json;
mod limit;
mod notes;
mod options;
mod path;
mod placeholder;
mod provenance;
mod raw;
mod root;
mod samples;
mod settings_file;
mod source;
mod stdin;
mod table;
mod traces;
mod whole;
pub(crate) mod yaml;

pub use self::{
    attacks::Attacks,
    inputs::Inputs,
    options::{Format, Markup, Options},
    provenance::{Input, Layout, Provenance},
    samples::Samples,
};
pub(crate) use self::{
    cells::each_row,
    dataset::{DataFiles, Dataset},
    folder::extension,
    options::{ATTACK_LOGS, as_words},
    path::JsonPath,
    raw::{is_stdin, sha256, sha256_of_path},
    samples::{Line, Lines, Piped, asks_if_benign, meaning_of_cell},
    settings_file::{
        SCHEMA_VERSION, SettingsTable, SettingsText, SettingsValue, folder_of,
    },
    whole::{read_report, read_text},
};
