//! Splits separated values into records.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

/// Splits text into records, piece by piece.
pub struct Splitter {
    reader: Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// How much of `bytes` and `ends` the unfinished record takes.
    used: (usize, usize),
    delimiter: u8,
    quoting: Quoting,
}

/// Where the text stands with respect to quotes. The parser accepts text after
/// a closing quote, and so would let a stray one swallow whole rows.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Off,
    CellStart,
    Bare,
    Open,
    Closed,
    /// In spaces after a closing quote.
    Trailing,
    Broken,
}

impl Splitter {
    pub fn new(delimiter: u8, quotes: bool) -> Splitter {
        let reader =
            ReaderBuilder::new().delimiter(delimiter).quoting(quotes).build();
        let quoting = if quotes { Quoting::CellStart } else { Quoting::Off };
        Splitter {
            reader,
            bytes: vec![0; 1024],
            ends: vec![0; 16],
            used: (0, 0),
            delimiter,
            quoting,
        }
    }

    /// Reports whether text has followed a closing quote.
    pub fn saw_stray_quote(&self) -> bool {
        self.quoting == Quoting::Broken
    }

    fn watch_quotes(&mut self, bytes: &[u8]) {
        use Quoting::{Bare, Broken, CellStart, Closed, Off, Open, Trailing};
        for &byte in bytes {
            self.quoting = match (self.quoting, byte) {
                (Off | Broken, _) => return,
                (Open, b'"') => Closed,
                (Open, _) | (CellStart | Closed, b'"') => Open,
                (_, b'\r' | b'\n') => CellStart,
                _ if byte == self.delimiter => CellStart,
                (Closed | Trailing, b' ') => Trailing,
                (CellStart | Bare, _) => Bare,
                (Closed | Trailing, _) => Broken,
            };
        }
    }

    /// Consumes input up to the end of a record. Returns how much that was,
    /// and the record if it is finished.
    pub fn feed(&mut self, input: &[u8]) -> (usize, Option<Vec<String>>) {
        let mut consumed = 0;
        while consumed < input.len() {
            let (result, read, bytes, ends) = self.reader.read_record(
                &input[consumed..],
                &mut self.bytes[self.used.0..],
                &mut self.ends[self.used.1..],
            );
            self.watch_quotes(&input[consumed..consumed + read]);
            consumed += read;
            self.used = (self.used.0 + bytes, self.used.1 + ends);
            match result {
                ReadRecordResult::OutputFull => {
                    self.bytes.resize(2 * self.bytes.len(), 0)
                }
                ReadRecordResult::OutputEndsFull => {
                    self.ends.resize(2 * self.ends.len(), 0)
                }
                ReadRecordResult::Record => {
                    return (consumed, Some(self.take()));
                }
                ReadRecordResult::InputEmpty | ReadRecordResult::End => break,
            }
        }
        (consumed, None)
    }

    fn take(&mut self) -> Vec<String> {
        let (mut start, (_, cells)) = (0, std::mem::take(&mut self.used));
        let cell = |&end: &usize| {
            let bytes = &self.bytes[std::mem::replace(&mut start, end)..end];
            // Splitting UTF-8 at ASCII leaves UTF-8, so nothing is lost.
            str::from_utf8(bytes).map_or_else(
                |_| String::from_utf8_lossy(bytes).into(),
                str::to_owned,
            )
        };
        self.ends[..cells].iter().map(cell).collect()
    }
}
