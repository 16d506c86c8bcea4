//! Columns that are kept in the names of folders, as in `label=benign/`.

use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::input::table::{Row, WantedColumns};

/// How Hive, Spark and Arrow name the folder of the rows without a value.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

pub struct Partition(Map<String, Value>);

impl Partition {
    pub fn of(file: &Path, wanted: WantedColumns) -> Partition {
        let mut cells = Map::new();
        for folder in file.parent().into_iter().flatten() {
            let Some((name, value)) =
                folder.to_str().and_then(|folder| folder.split_once('='))
            else {
                continue;
            };
            if wanted.has(name) && !wanted.is_main(name) {
                let value = percent_decode_str(value).decode_utf8_lossy();
                cells.insert(
                    name.to_owned(),
                    (value != NO_VALUE).then_some(value).into(),
                );
            }
        }
        Partition(cells)
    }

    /// Adds the columns that a row lacks, once its text has been taken.
    pub fn add_to(&self, row: &mut Row) {
        for (name, value) in &self.0 {
            if !row.value.is_object() {
                row.value = Map::new().into();
            }
            if row.get(name).is_none() {
                row.value[name] = value.clone();
            }
        }
    }
}
