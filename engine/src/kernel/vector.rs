//! The kernel's loops, [`STEP`] symbols at a time.
//!
//! Everything is inlined into the caller's `dispatch!`, which compiles it once
//! for each set of instructions.

use fearless_simd::{prelude::*, u8x32, u16x32};

use super::tables::{
    Buffers, LONG_TIERS, Marks, QUAD_MULTIPLIER, SIEVE_DEPTH, SIEVE_PLACES,
    STEP, Sieve, SieveInput, Survivor, TIERS,
};
use crate::alphabet::{Mask, SPACE, WIDE_TWINS};

#[inline(always)]
fn load<S: Simd>(simd: S, bytes: &[u8], at: usize) -> u8x32<S> {
    u8x32::from_slice(simd, &bytes[at..at + STEP])
}

#[inline(always)]
fn lane_numbers<S: Simd>(simd: S) -> u8x32<S> {
    u8x32::from_fn(simd, |lane| lane as u8)
}

/// Decodes the characters that start in whole steps of some UTF-8, until it
/// meets one of four bytes. Returns the bytes and the characters that it took.
#[inline(always)]
pub fn decode<S: Simd>(
    simd: S,
    bytes: &[u8],
    chars: &mut [u32],
) -> (usize, usize) {
    let (mut at, mut count) = (0, 0);
    while at + STEP + 2 <= bytes.len() {
        // Each byte is decoded as if a character started there.
        let first = load(simd, bytes, at);
        if first.simd_ge(0xF0).any_true() {
            break;
        }
        let second = load(simd, bytes, at + 1) & 0x3F;
        let third = load(simd, bytes, at + 2) & 0x3F;
        let has_two = first.simd_ge(0xC0);
        let has_three = first.simd_ge(0xE0);
        let low = has_two.select(first << 6 | second, first);
        let low = has_three.select(second << 6 | third, low);
        let high = has_two.select(first >> 2 & 7, u8x32::splat(simd, 0));
        let high = has_three.select(first << 4 | second >> 2, high);

        let is_start = (first & 0xC0).simd_ne(0x80);
        let low: [u8; STEP] = low.compress(is_start).into();
        let high: [u8; STEP] = high.compress(is_start).into();
        for (lane, c) in chars[count..count + STEP].iter_mut().enumerate() {
            *c = u32::from(high[lane]) << 8 | u32::from(low[lane]);
        }
        count += is_start.to_bitmask().count_ones() as usize;
        at += STEP;
    }
    (at, count)
}

/// Does what [`crate::alphabet::symbol`] does.
#[inline(always)]
fn symbols_of<S: Simd>(simd: S, codes: u8x32<S>) -> u8x32<S> {
    let mut symbols = (codes - b'A').simd_lt(26).select(codes | 0x20, codes);
    let ranges = [(b'\t', 5, SPACE), (b'0', 10, b'0')];
    for (first, len, symbol) in ranges {
        let is_within = (codes - first).simd_lt(len);
        symbols = is_within.select(u8x32::splat(simd, symbol), symbols);
    }
    for (code, symbol) in WIDE_TWINS {
        let is_twin = codes.simd_eq(code);
        symbols = is_twin.select(u8x32::splat(simd, symbol), symbols);
    }
    symbols
}

#[inline(always)]
pub fn squeeze<S: Simd>(
    simd: S,
    codes: &[u8],
    last: usize,
    symbols: &mut [u8],
    starts: &mut [u32],
) -> usize {
    let taken = last.next_multiple_of(STEP);
    let mut len = 0;
    let mut position = 1;
    let mut before = symbols_of(simd, u8x32::splat(simd, codes[0]));
    for chunk in codes[1..=taken].as_chunks::<STEP>().0 {
        let here = symbols_of(simd, u8x32::from_slice(simd, chunk));
        let shifted = before.slide::<{ STEP - 1 }>(here);
        let is_kept = !(here.simd_eq(SPACE) & shifted.simd_eq(SPACE));
        here.compress(is_kept).store_slice(&mut symbols[len..len + STEP]);
        let lanes: [u8; STEP] = lane_numbers(simd).compress(is_kept).into();
        for (start, lane) in starts[len..len + STEP].iter_mut().zip(lanes) {
            *start = position + u32::from(lane);
        }
        len += is_kept.to_bitmask().count_ones() as usize;
        position += STEP as u32;
        before = here;
    }
    len - (taken - last)
}

#[inline(always)]
pub fn survivors<S: Simd>(
    simd: S,
    marks: &Marks,
    symbols: &[u8],
    places: usize,
    buffers: &mut Buffers,
) -> usize {
    look_up(simd, marks, symbols, places + TIERS[0].tail(), buffers);
    let Buffers { quad_marks, pair_marks, survivors, .. } = buffers;
    let mut count = 0;
    // One loop takes every tier, as the end of a loop is seldom predicted.
    for place in (0..places).step_by(STEP) {
        let mut by_tier = [u8x32::splat(simd, 0); TIERS.len()];
        for (number, lanes) in by_tier.iter_mut().enumerate() {
            let tier = TIERS[number];
            let marks =
                if tier.has_quads() { &*quad_marks } else { &*pair_marks };
            let ends = load(simd, marks, place + tier.tail()) >> 4;
            *lanes = load(simd, marks, place) & ends & tier.lanes;
        }
        let (long, short) = by_tier.split_at(LONG_TIERS);
        for (number, lanes) in long.iter().enumerate() {
            let survives = lanes.simd_ne(0);
            let kept: [u8; STEP] =
                lane_numbers(simd).compress(survives).into();
            let slots = &mut survivors[count..count + STEP];
            for (slot, lane) in slots.iter_mut().zip(kept) {
                *slot = Survivor::new(number, place + usize::from(lane));
            }
            count += survives.to_bitmask().count_ones() as usize;
        }
        // The short tiers have lanes of their own.
        let short = short[0] | short[1] | short[2];
        count += list_short(short, place, &mut survivors[count..]);
    }
    count
}

/// Lists the survivors of the short tiers, which are so few that they are taken
/// one by one. Returns how many there are.
#[inline(always)]
fn list_short<S: Simd>(
    lanes: u8x32<S>,
    place: usize,
    out: &mut [Survivor],
) -> usize {
    let mut offsets = lanes.simd_ne(0).to_bitmask();
    let lanes: [u8; STEP] = lanes.into();
    let mut count = 0;
    while offsets != 0 {
        let offset = offsets.trailing_zeros() as usize;
        for (number, tier) in TIERS.iter().enumerate().skip(LONG_TIERS) {
            out[count] = Survivor::new(number, place + offset);
            count += usize::from(lanes[offset] & tier.lanes != 0);
        }
        offsets &= offsets - 1;
    }
    count
}

/// Fills the buffers with the marks of each place.
#[inline(always)]
fn look_up<S: Simd>(
    simd: S,
    marks: &Marks,
    symbols: &[u8],
    places: usize,
    buffers: &mut Buffers,
) {
    let Buffers { quad_indices, pair_indices, quad_marks, pair_marks, .. } =
        buffers;
    for place in (0..places).step_by(STEP) {
        let first = pair_indices_at(simd, symbols, place);
        let second = pair_indices_at(simd, symbols, place + 2);
        first.store_slice(&mut pair_indices[place..place + STEP]);
        (first + second * QUAD_MULTIPLIER)
            .store_slice(&mut quad_indices[place..place + STEP]);
    }
    let len = places.next_multiple_of(8);
    gather(&marks.quads, &quad_indices[..len], quad_marks);
    gather(&marks.pairs, &pair_indices[..len], pair_marks);
}

/// No processor gathers single bytes.
#[inline(always)]
fn gather(table: &[u8; 1 << 16], indices: &[u16], out: &mut [u8]) {
    for (indices, out) in
        indices.as_chunks::<8>().0.iter().zip(out.as_chunks_mut::<8>().0)
    {
        // One wide store is cheaper than eight narrow ones.
        let mut marks = 0;
        for (place, &index) in indices.iter().enumerate() {
            marks |= u64::from(table[usize::from(index)]) << (8 * place);
        }
        *out = marks.to_le_bytes();
    }
}

#[inline(always)]
fn pair_indices_at<S: Simd>(
    simd: S,
    symbols: &[u8],
    place: usize,
) -> u16x32<S> {
    let low = load(simd, symbols, place).widen();
    let high = load(simd, symbols, place + 1).widen();
    low.0.combine(low.1) | high.0.combine(high.1) << 8
}

#[inline(always)]
pub fn sift<S: Simd>(simd: S, sieve: &Sieve, symbols: &SieveInput) -> u64 {
    let mut lanes = [u8x32::splat(simd, u8::MAX); SIEVE_PLACES / STEP];
    for (depth, row) in sieve.rows.iter().enumerate() {
        // Most often nothing is left by then.
        if depth == SIEVE_DEPTH.div_ceil(2)
            && (lanes[0] | lanes[1]).simd_eq(0).all_true()
        {
            return 0;
        }
        let row = u8x32::from_slice(simd, row);
        for (half, lanes) in lanes.iter_mut().enumerate() {
            *lanes &=
                row.swizzle_dyn(load(simd, symbols, half * STEP + depth) & 31);
        }
    }
    let passed = lanes[0].simd_ne(0).to_bitmask()
        | lanes[1].simd_ne(0).to_bitmask() << STEP;
    let firsts = symbols.first_chunk().expect("it is longer");
    passed & members(simd, &sieve.firsts, firsts)
}

#[inline(always)]
pub fn find_run<S: Simd>(
    simd: S,
    mask: &Mask,
    len: usize,
    codes: &[u8],
) -> Option<usize> {
    // Where the run starts that reaches into the chunk.
    let mut start = 0;
    let mut base = 0;
    for chunk in codes.as_chunks::<SIEVE_PLACES>().0 {
        let members = members(simd, mask, chunk);
        if base + members.trailing_ones() as usize - start >= len {
            return Some(start);
        }
        if members.count_ones() as usize >= len {
            let starts = run_starts(members, len);
            if starts != 0 {
                return Some(base + starts.trailing_zeros() as usize);
            }
        }
        base += SIEVE_PLACES;
        if members != u64::MAX {
            start = base - members.leading_ones() as usize;
        }
    }
    None
}

/// Returns the bits at which `len` ones in a row start.
#[inline(always)]
fn run_starts(mut bits: u64, len: usize) -> u64 {
    let mut known = 1;
    while known < len {
        let more = known.min(len - known);
        bits &= bits >> more;
        known += more;
    }
    bits
}

#[inline(always)]
pub fn members<S: Simd>(
    simd: S,
    mask: &Mask,
    codes: &[u8; SIEVE_PLACES],
) -> u64 {
    let bytes = u8x32::from_slice(simd, &mask.to_le_bytes());
    let bits = u8x32::from_fn(simd, |lane| 1 << (lane % 8));
    let mut members = 0;
    for place in (0..SIEVE_PLACES).step_by(STEP) {
        let codes = load(simd, codes, place);
        let found = bytes.swizzle_dyn(codes >> 3)
            & bits.swizzle_dyn_within_blocks(codes & 7);
        members |= found.simd_ne(0).to_bitmask() << place;
    }
    members
}
