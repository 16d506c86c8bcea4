//! Parquet, of which only the wanted columns are decoded.

use std::{cell::Cell, fs::File, panic, panic::AssertUnwindSafe, sync::Once};

use parquet::{
    errors::{ParquetError, Result as ParquetResult},
    file::reader::{FileReader, SerializedFileReader},
    record::reader::RowIter,
    schema::types::Type,
};
use serde_json::Value;

use super::{
    row::{Row, RowPlace},
    wanted::WantedColumns,
};
use crate::{
    input::source::Source,
    model::{Error, Place},
};

/// A page is decompressed whole. One column of one row group may hold this
/// many times the row limit, which by default comes to 4 GiB.
const ROWS_PER_CHUNK: i64 = 64;

pub struct Rows {
    rows: RowIter<'static>,
    count: u64,
    /// The other columns, which the first row names for error messages.
    unread: Vec<String>,
}

impl Rows {
    pub fn open(
        source: &mut Source,
        wanted: WantedColumns,
    ) -> Result<Rows, Error> {
        let bytes = source.binary()?;
        let most =
            (source.max_row_bytes as i64).saturating_mul(ROWS_PER_CHUNK);
        guarded(&source.place, || {
            let reader: Box<dyn FileReader> = match bytes {
                Some(bytes) => Box::new(SerializedFileReader::new(
                    bytes::Bytes::from(bytes),
                )?),
                None => Box::new(SerializedFileReader::new(File::open(
                    &source.path,
                )?)?),
            };
            let metadata = reader.metadata();
            let mut chunks =
                metadata.row_groups().iter().flat_map(|group| group.columns());
            if chunks.any(|chunk| chunk.uncompressed_size() > most) {
                return Err(ParquetError::General(format!(
                    "a column of one row group is over {} MiB, which \
                     --max-row-mib sets",
                    most >> 20
                )));
            }
            let schema = metadata.file_metadata().schema();
            let (mut read, mut unread): (Vec<_>, Vec<_>) = schema
                .get_fields()
                .iter()
                .cloned()
                .partition(|f| wanted.has(f.name()));
            if read.is_empty() {
                std::mem::swap(&mut read, &mut unread);
            }
            let projection = Type::group_type_builder(schema.name())
                .with_fields(read)
                .build()?;
            let rows =
                RowIter::from_file_into(reader).project(Some(projection))?;
            let unread =
                unread.iter().map(|field| field.name().to_owned()).collect();
            Ok(Rows { rows, count: 0, unread })
        })
    }

    pub fn next(&mut self, source: &Source) -> Result<Option<Row>, Error> {
        let next = || {
            Ok(self.rows.next().transpose()?.map(|row| row.to_json_value()))
        };
        let Some(mut value) = guarded(&source.place, next)? else {
            return Ok(None);
        };
        for name in self.unread.drain(..) {
            value[name] = Value::Null;
        }
        self.count += 1;
        Ok(Some(Row::new(RowPlace::Row(self.count - 1), value)))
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
