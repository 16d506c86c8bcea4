//! The rows of a YAML file.

use super::row::{Row, RowPlace};
use crate::{
    input::{source::Source, yaml},
    model::Error,
};

pub fn rows(source: &mut Source) -> Result<Vec<Row>, Error> {
    let text = source.whole_file()?;
    check_list_items(&text, source)?;
    let mut rows = Vec::new();
    for (line, value) in yaml::items(&text, &source.place)? {
        let row = Row::new(RowPlace::Line(line), value);
        source.limit.check_row(row.text_bytes(), line)?;
        rows.push(row);
    }
    Ok(rows)
}

/// Refuses too long an item of a list written with dashes, before the slow
/// work of parsing it.
fn check_list_items(text: &str, source: &Source) -> Result<(), Error> {
    let mut item = None;
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        if line.starts_with('-') {
            item = Some((number, 0)).filter(|_| !line.starts_with("---"));
        }
        if let Some((start, len)) = &mut item {
            *len += line.len();
            source.limit.check_row(*len, *start)?;
        }
    }
    Ok(())
}
