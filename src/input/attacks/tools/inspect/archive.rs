//! Inspect's `.eval` log: a ZIP archive with a file of JSON for each sample.

use std::{
    fs::File,
    io::{BufReader, Cursor, Read, Seek},
};

use serde_json::{Value, json};
use zip::ZipArchive;

use crate::{
    input::{
        json,
        options::Format,
        source::Source,
        table::{Projection, Row, RowPlace, Table, WantedColumns},
    },
    model::{
        Error, Place,
        setting::{FORMAT, MAX_ROW_MIB},
    },
};

/// The second is there from the start, and the first once the run has ended.
const HEADERS: [&str; 2] = ["header.json", "_journal/start.json"];

trait Stored: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stored for T {}

struct Archive {
    zip: ZipArchive<Box<dyn Stored>>,
    place: Place,
    max_bytes: usize,
}

/// Returns its header as a row, and then each of its samples.
pub fn open_archive(
    mut source: Source,
    wanted: WantedColumns,
) -> Result<Table, Error> {
    let place = source.place.clone();
    let stored: Box<dyn Stored> = match source.binary()? {
        Some(bytes) => Box::new(Cursor::new(bytes)),
        None => Box::new(BufReader::new(
            File::open(&source.path).map_err(|err| place.unreadable(&err))?,
        )),
    };
    let zip = ZipArchive::new(stored).map_err(|err| damaged(&place, err))?;
    let Some(header) =
        HEADERS.into_iter().find(|name| zip.index_for_name(name).is_some())
    else {
        return Err(place.error(
            "this is a ZIP archive, and no log of Inspect",
            format_args!("unpack it, or name the real format with {FORMAT}"),
        ));
    };
    // A sample that was tried again is in the archive twice, and is listed once, as its last try.
    let mut names: Vec<String> = zip
        .file_names()
        .flatten()
        .filter(|name| name.starts_with("samples/") && name.ends_with(".json"))
        .map(String::from)
        .collect();
    names.sort();
    let mut archive =
        Archive { zip, place, max_bytes: source.limit.row_bytes };
    let header: Value = json::parse(&archive.text(header)?, &archive.place)?;
    let header = json!({
        "eval": header["eval"],
        "status": header["status"].as_str().unwrap_or("started"),
        "results": header["results"],
    });
    let projection = Projection::of(WantedColumns { chats: false, ..wanted });
    let samples = (0..).zip(names).map(move |(number, name)| {
        let place = Place::of(format!("{}[{name}]", archive.place.file()));
        let (sample, _) = projection
            .parse(&archive.text(&name)?)
            .map_err(|err| json::explain(&err, &place))?;
        Ok(Row::new(RowPlace::Row(number), sample))
    });
    let header = Row::new(RowPlace::Row(0), header);
    let rows = std::iter::once(Ok(header)).chain(samples);
    Ok(Table::of_rows(source, Format::Inspect, rows))
}

impl Archive {
    fn text(&mut self, name: &str) -> Result<String, Error> {
        let member =
            self.zip.by_name(name).map_err(|err| damaged(&self.place, err))?;
        let mut bytes = Vec::new();
        let most = (self.max_bytes as u64).saturating_add(1);
        member
            .take(most)
            .read_to_end(&mut bytes)
            .map_err(|err| damaged(&self.place, err))?;
        if bytes.len() > self.max_bytes {
            return Err(self.place.error(
                format_args!("{name} is over {} MiB", self.max_bytes >> 20),
                format_args!("raise {MAX_ROW_MIB}"),
            ));
        }
        String::from_utf8(bytes).map_err(|err| damaged(&self.place, err))
    }
}

fn damaged(place: &Place, cause: impl std::fmt::Display) -> Error {
    place.error(
        format_args!("the archive cannot be read ({cause})"),
        "get the whole file, or wait for the run to end",
    )
}
