//! The kernel's loops, one symbol at a time.

use super::tables::{
    Buffers, Marks, SIEVE_PLACES, Sieve, SieveInput, Survivor, TIERS,
    pair_index, quad_index,
};
use crate::alphabet::{Mask, SPACE, symbol};

pub fn decode(text: &str, chars: &mut [u32]) -> usize {
    let mut count = 0;
    for c in text.chars() {
        chars[count] = c.into();
        count += 1;
    }
    count
}

pub fn squeeze(codes: &[u8], symbols: &mut [u8], starts: &mut [u32]) -> usize {
    let mut len = 0;
    for (position, &[before, code]) in (1..).zip(codes.array_windows()) {
        // Always write and sometimes advance: a branch would mispredict.
        symbols[len] = symbol(code);
        starts[len] = position;
        len +=
            usize::from((symbol(before) != SPACE) | (symbol(code) != SPACE));
    }
    len
}

pub fn survivors(
    marks: &Marks,
    symbols: &[u8],
    places: usize,
    buffers: &mut Buffers,
) -> usize {
    let Buffers { quad_marks, pair_marks, survivors, .. } = buffers;
    for place in 0..places + TIERS[0].tail() {
        let rest = &symbols[place..];
        quad_marks[place] = marks.quads[usize::from(quad_index(rest))];
        pair_marks[place] = marks.pairs[usize::from(pair_index(rest))];
    }
    let mut count = 0;
    for (number, tier) in TIERS.into_iter().enumerate() {
        let marks = if tier.has_quads() { &quad_marks } else { &pair_marks };
        for place in 0..places {
            let lanes = marks[place] & marks[place + tier.tail()] >> 4;
            survivors[count] = Survivor::new(number, place);
            count += usize::from(lanes & tier.lanes != 0);
        }
    }
    count
}

pub fn sift(sieve: &Sieve, symbols: &SieveInput) -> u64 {
    let mut passed = 0;
    for place in 0..SIEVE_PLACES {
        let mut lanes = u8::MAX;
        for (row, symbol) in sieve.rows.iter().zip(&symbols[place..]) {
            lanes &= row[usize::from(symbol % 32)];
        }
        let passes = lanes != 0 && sieve.firsts.has(symbols[place]);
        passed |= u64::from(passes) << place;
    }
    passed
}

pub fn find_run(mask: &Mask, len: usize, codes: &[u8]) -> Option<usize> {
    let mut run = 0;
    let last = codes.iter().position(|&code| {
        run = if mask.has(code) { run + 1 } else { 0 };
        run == len
    })?;
    Some(last + 1 - len)
}

pub fn members(mask: &Mask, codes: &[u8; SIEVE_PLACES]) -> u64 {
    let mut members = 0;
    for (place, &code) in codes.iter().enumerate() {
        members |= u64::from(mask.has(code)) << place;
    }
    members
}
