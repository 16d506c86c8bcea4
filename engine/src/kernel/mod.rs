//! The loops that touch every symbol of a text.
//!
//! Each is written twice. [`scalar`] says what it computes, and [`vector`]
//! computes the same with the widest instructions that this processor has.

mod scalar;
mod tables;
#[cfg(test)]
mod tests;
mod vector;

use fearless_simd::{Level, dispatch};

pub use self::tables::{
    BLOCK, Buffers, Marks, OVERHANG, SIEVE_DEPTH, SIEVE_PLACES, STEP, Sieve,
    Survivor, TIERS,
};
use crate::alphabet::Mask;

/// The vector instructions to use, if any.
#[derive(Clone, Copy, Debug)]
pub struct Kernel(Option<Level>);

impl Default for Kernel {
    fn default() -> Kernel {
        Kernel(Level::try_detect().filter(|level| !level.is_fallback()))
    }
}

impl Kernel {
    /// Writes the characters of a text, and returns how many there are. The
    /// output needs room for [`STEP`] more than the text has bytes.
    pub fn decode(self, text: &str, chars: &mut [u32]) -> usize {
        let (bytes, count) = match self.0 {
            Some(level) => dispatch!(level, simd => {
                vector::decode(simd, text.as_bytes(), chars)
            }),
            None => (0, 0),
        };
        let rest = &text[text.ceil_char_boundary(bytes)..];
        count + scalar::decode(rest, &mut chars[count..])
    }

    /// Writes the symbol of each code, but one for a run of white space, and
    /// the position at which each starts. Returns how many there are.
    ///
    /// It takes the codes from 1 to `last`, and looks back at the first. Then
    /// come [`STEP`] that are no space, and the outputs need as much room.
    pub fn squeeze(
        self,
        codes: &[u8],
        last: usize,
        symbols: &mut [u8],
        starts: &mut [u32],
    ) -> usize {
        match self.0 {
            Some(level) => dispatch!(level, simd => {
                vector::squeeze(simd, codes, last, symbols, starts)
            }),
            None => scalar::squeeze(&codes[..=last], symbols, starts),
        }
    }

    /// Returns those of the first `places` places, rounded up to a [`STEP`],
    /// at which a key may start. Each tier's are in ascending order.
    pub fn survivors<'b>(
        self,
        marks: &Marks,
        symbols: &[u8],
        places: usize,
        buffers: &'b mut Buffers,
    ) -> &'b [Survivor] {
        let places = places.next_multiple_of(STEP);
        let count = match self.0 {
            Some(level) => dispatch!(level, simd => {
                vector::survivors(simd, marks, symbols, places, buffers)
            }),
            None => scalar::survivors(marks, symbols, places, buffers),
        };
        &buffers.survivors[..count]
    }

    /// Returns a bit for each of the first [`SIEVE_PLACES`] places that passes.
    #[inline]
    pub fn sift(self, sieve: &Sieve, symbols: &[u8]) -> u64 {
        let symbols = symbols.first_chunk().expect("they are padded");
        match self.0 {
            Some(level) => {
                dispatch!(level, simd => vector::sift(simd, sieve, symbols))
            }
            None => scalar::sift(sieve, symbols),
        }
    }

    /// Returns where the first run of `len` codes in a mask starts. The last
    /// [`SIEVE_PLACES`] codes must lie outside it, and `len` must not be zero.
    pub fn find_run(
        self,
        mask: &Mask,
        len: usize,
        codes: &[u8],
    ) -> Option<usize> {
        match self.0 {
            Some(level) => dispatch!(level, simd => {
                vector::find_run(simd, mask, len, codes)
            }),
            None => scalar::find_run(mask, len, codes),
        }
    }

    /// Returns a bit for each of [`SIEVE_PLACES`] codes that is in a mask.
    #[inline]
    pub fn members(self, mask: &Mask, codes: &[u8; SIEVE_PLACES]) -> u64 {
        match self.0 {
            Some(level) => {
                dispatch!(level, simd => vector::members(simd, mask, codes))
            }
            None => scalar::members(mask, codes),
        }
    }
}
