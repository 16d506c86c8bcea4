//! The names that Hugging Face's `datasets` gives to the numbers in a column.

use serde_json::Value;

use crate::model::Label;

/// The key of a Parquet file's metadata that describes its columns.
pub const KEY: &str = "huggingface";

/// Each `ClassLabel` column, with the names of its classes.
#[derive(Default)]
pub struct ClassNames(Vec<(String, Vec<String>)>);

impl ClassNames {
    pub fn parse(metadata: &str) -> ClassNames {
        let metadata: Value =
            serde_json::from_str(metadata).unwrap_or_default();
        let mut columns = Vec::new();
        for (column, feature) in
            metadata["info"]["features"].as_object().into_iter().flatten()
        {
            let names = feature["names"].as_array().into_iter().flatten();
            let names: Vec<_> =
                names.filter_map(Value::as_str).map(str::to_owned).collect();
            if !says_no_more_than_numbers(&names) {
                columns.push((column.clone(), names));
            }
        }
        ClassNames(columns)
    }

    /// Puts names for numbers. A number without a name, such as the -1 of a
    /// split whose labels are kept back, is no label.
    pub fn apply(&self, row: &mut Value) {
        for (column, names) in &self.0 {
            if let Some(cell) =
                row.get_mut(column).filter(|cell| cell.is_number())
            {
                *cell = cell
                    .as_u64()
                    .and_then(|number| names.get(number as usize))
                    .cloned()
                    .into();
            }
        }
    }
}

/// Reports whether names are only `LABEL_0` and so on, or are a pair with one
/// word that we do not know, whose other shows that 0 is benign as usual.
fn says_no_more_than_numbers(names: &[String]) -> bool {
    let is_numbered = |(number, name): (usize, &String)| {
        name.to_lowercase() == format!("label_{number}")
    };
    let meanings: Vec<_> =
        names.iter().map(|name| Label::of_word(name)).collect();
    names.iter().enumerate().all(is_numbered)
        || matches!(
            meanings[..],
            [Some(Label::Benign), None] | [None, Some(Label::Malicious)]
        )
}
