//! Follows the quotes of separated values, to find where a record ends and
//! whether a quote has strayed. The CSV parser accepts text after a closing
//! quote, and so would let a stray one swallow whole rows.

#[derive(Clone, Copy)]
pub struct Quotes {
    delimiter: u8,
    /// Whether a quote means anything.
    is_on: bool,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    CellStart,
    Bare,
    Open,
    Closed,
    /// In spaces after a closing quote.
    Trailing,
}

/// Text has followed a closing quote.
pub struct StrayQuote;

impl Quotes {
    pub fn new(delimiter: u8, is_on: bool) -> Quotes {
        Quotes { delimiter, is_on, state: State::CellStart }
    }

    /// Reads on, and returns the offset of the line break that ends the record,
    /// if these bytes have it.
    pub fn record_end(
        &mut self,
        bytes: &[u8],
    ) -> Result<Option<usize>, StrayQuote> {
        use State::{Bare, CellStart, Closed, Open, Trailing};
        let mut offset = 0;
        while let Some(skipped) = self.next_of_note(&bytes[offset..]) {
            offset += skipped;
            let byte = bytes[offset];
            self.state = match (self.state, byte) {
                (Open, b'"') => Closed,
                (Open, _) => Open,
                (CellStart | Closed, b'"') if self.is_on => Open,
                (_, b'\r' | b'\n') => {
                    self.state = CellStart;
                    return Ok(Some(offset));
                }
                _ if byte == self.delimiter => CellStart,
                (Closed | Trailing, b' ') => Trailing,
                (CellStart | Bare, _) => Bare,
                (Closed | Trailing, _) => return Err(StrayQuote),
            };
            offset += 1;
        }
        Ok(None)
    }

    /// Finds the first byte that could change the state.
    fn next_of_note(&self, bytes: &[u8]) -> Option<usize> {
        match self.state {
            State::Open => memchr::memchr(b'"', bytes),
            State::Bare => {
                memchr::memchr3(self.delimiter, b'\r', b'\n', bytes)
            }
            _ => (!bytes.is_empty()).then_some(0),
        }
    }

    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }
}

pub fn has_stray_quote(text: &str, delimiter: u8) -> bool {
    let mut quotes = Quotes::new(delimiter, true);
    let mut rest = text.as_bytes();
    loop {
        match quotes.record_end(rest) {
            Ok(Some(end)) => rest = &rest[end + 1..],
            Ok(None) => return false,
            Err(StrayQuote) => return true,
        }
    }
}
