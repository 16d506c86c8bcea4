//! Parquet, of which only the wanted columns are decoded.

use std::{cell::Cell, fs::File, panic, panic::AssertUnwindSafe, sync::Once};

use parquet::{
    errors::Result as ParquetResult,
    file::{
        metadata::ParquetMetaData,
        reader::{FileReader, SerializedFileReader},
    },
    record::{Field, reader::RowIter},
    schema::types::{Type, TypePtr},
};
use serde_json::{Map, Value};

use super::{
    class_names,
    class_names::ClassNames,
    row::{Row, RowPlace},
    wanted::WantedColumns,
};
use crate::{
    input::{chat, source::Source, traces},
    model::{
        Error, Place, quoted,
        setting::{MAX_ROW_MIB, TEXT_FIELD},
    },
};

/// A page is decompressed whole. One column of one row group may hold this
/// many times the row limit, which by default comes to 4 GiB.
const ROWS_PER_CHUNK: i64 = 64;
/// Room for a page's header and statistics, beside the text of a row.
const PAGE_OVERHEAD: i64 = 64 << 10;

pub struct Rows {
    rows: RowIter<'static>,
    count: u64,
    /// The other columns, which the first row names for error messages.
    unread: Vec<String>,
    /// The columns that may hold the text.
    text_columns: Vec<String>,
    class_names: ClassNames,
    pub uses_class_names: bool,
}

fn not_text(column: &str, place: &Place) -> Error {
    place.error(
        format_args!("the bytes in {} are not UTF-8 text", quoted(column)),
        format_args!(
            "write the column as strings, or name another with {TEXT_FIELD}"
        ),
    )
}

impl Rows {
    pub fn open(
        source: &mut Source,
        wanted: WantedColumns,
    ) -> Result<Rows, Error> {
        let bytes = source.binary()?;
        let reader = guarded(
            &source.place,
            || -> ParquetResult<Box<dyn FileReader>> {
                Ok(match bytes {
                    Some(bytes) => Box::new(SerializedFileReader::new(
                        bytes::Bytes::from(bytes),
                    )?),
                    None => Box::new(SerializedFileReader::new(File::open(
                        &source.path,
                    )?)?),
                })
            },
        )?;
        let metadata = reader.metadata();
        let schema = metadata.file_metadata().schema();
        let has_chat =
            schema.get_fields().iter().any(|field| holds_messages(field));
        let names = || schema.get_fields().iter().map(|field| field.name());
        let may_be_trace =
            wanted.traces && names().any(traces::may_have_column);
        let may_be_written =
            |name| chat::is_usual_key(name) || name == "input";
        let has_chat =
            has_chat || wanted.traces && names().any(may_be_written);
        let is_of_chat = |field: &Type| {
            may_be_trace
                || wanted.chats && holds_messages(field)
                || has_chat && chat::is_beside_chats(field.name())
        };
        let (mut read, mut unread): (Vec<_>, Vec<_>) =
            schema.get_fields().iter().cloned().partition(|field| {
                wanted.has(field.name()) || is_of_chat(field)
            });
        if read.is_empty() {
            std::mem::swap(&mut read, &mut unread);
        }
        let names = |fields: &[TypePtr]| -> Vec<String> {
            fields.iter().map(|field| field.name().to_owned()).collect()
        };
        let mut text_columns = names(&read);
        check_sizes(metadata, &text_columns, source)?;
        text_columns
            .retain(|name| wanted.is_main(name) || wanted.holds_main(name));

        let mut entries = metadata
            .file_metadata()
            .key_value_metadata()
            .into_iter()
            .flatten();
        let described = entries
            .find(|entry| entry.key == class_names::KEY)
            .and_then(|entry| entry.value.as_deref());
        let class_names = described.map(ClassNames::parse).unwrap_or_default();
        let projection =
            Type::group_type_builder(schema.name()).with_fields(read).build();
        let rows = guarded(&source.place, || {
            RowIter::from_file_into(reader).project(Some(projection?))
        })?;
        Ok(Rows {
            rows,
            count: 0,
            unread: names(&unread),
            text_columns,
            class_names,
            uses_class_names: false,
        })
    }

    pub fn next(&mut self, source: &Source) -> Result<Option<Row>, Error> {
        let Some(fields) =
            guarded(&source.place, || self.rows.next().transpose())?
        else {
            return Ok(None);
        };
        let mut row = Row::new(RowPlace::Row(self.count), Map::new().into());
        self.count += 1;
        for (name, field) in fields.into_columns() {
            row.value[&name] = match field {
                Field::Str(text) => text.into(),
                _ => match guarded(&source.place, || {
                    Ok(with_bytes_as_text(&field))
                })? {
                    Some(value) => value,
                    None if self.text_columns.contains(&name) => {
                        let place = row.at.within(&source.place);
                        return Err(not_text(&name, &place));
                    }
                    None => field.to_json_value(),
                },
            };
        }
        if row.text_bytes() > source.limit.row_bytes {
            return Err(source
                .limit
                .row_too_long(&row.at.within(&source.place)));
        }
        if self.uses_class_names {
            self.class_names.apply(&mut row.value);
        }
        for name in self.unread.drain(..) {
            row.value[name] = Value::Null;
        }
        Ok(Some(row))
    }
}

fn holds_messages(column: &Type) -> bool {
    let is_sender = |field: &TypePtr| matches!(field.name(), "role" | "from");
    column.is_group()
        && column
            .get_fields()
            .iter()
            .any(|field| is_sender(field) || holds_messages(field))
}

/// Refuses, before anything is decompressed, what the sizes that the file
/// states already show to be too long.
fn check_sizes(
    metadata: &ParquetMetaData,
    columns: &[String],
    source: &Source,
) -> Result<(), Error> {
    let limit = i64::try_from(source.limit.row_bytes).unwrap_or(i64::MAX);
    for group in metadata.row_groups() {
        for chunk in group.columns() {
            let size = chunk.uncompressed_size();
            if !chunk
                .column_path()
                .parts()
                .first()
                .is_some_and(|name| columns.contains(name))
            {
                continue;
            }
            if size / group.num_rows().max(1)
                > limit.saturating_add(PAGE_OVERHEAD)
            {
                return Err(source.limit.row_too_long(&source.place));
            }
            if size / ROWS_PER_CHUNK > limit {
                return Err(source.place.error(
                    format_args!(
                        "a column of one row group is over {} MiB",
                        limit.saturating_mul(ROWS_PER_CHUNK) >> 20
                    ),
                    format_args!(
                        "write it with smaller row groups, or raise \
                         {MAX_ROW_MIB}"
                    ),
                ));
            }
        }
    }
    Ok(())
}

/// Converts a cell, reading bytes as UTF-8. Some writers do not mark a column
/// of strings as such. Returns `None` if any bytes are no text.
fn with_bytes_as_text(field: &Field) -> Option<Value> {
    match field {
        Field::Bytes(bytes) => {
            str::from_utf8(bytes.data()).ok().map(Value::from)
        }
        Field::ListInternal(list) => {
            list.elements().iter().map(with_bytes_as_text).collect()
        }
        Field::Group(group) => {
            let member =
                |(name, field)| Some((name, with_bytes_as_text(field)?));
            group.get_column_iter().map(member).collect()
        }
        _ => Some(field.to_json_value()),
    }
}

/// Runs the decoder, which meets some damage with a panic and not an error.
fn guarded<T>(
    place: &Place,
    decode: impl FnOnce() -> ParquetResult<T>,
) -> Result<T, Error> {
    thread_local!(static EXPECTED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !EXPECTED.get() {
                report(info);
            }
        }));
    });

    EXPECTED.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    EXPECTED.set(false);
    let cause = match result {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(err)) => err.to_string(),
        Err(_) => {
            "it is damaged, or has a column of an unusual type".to_owned()
        }
    };
    Err(place.error(
        format_args!("it cannot be read as Parquet (\"{cause}\")"),
        "write it again, or export it as JSON Lines",
    ))
}
