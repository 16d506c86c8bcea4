//! Looks up hashes in a long sorted list.
//!
//! Hashes are spread evenly, so each tells about where it stands. Halving the
//! whole list would miss the processor's cache at nearly every step.

use std::ops::Range;

/// How far from its estimated place a hash is looked for first.
const NEAR: usize = 64;

/// Returns the pairs of a sorted list that start with `hash`.
pub fn with_hash<T>(pairs: &[(u64, T)], hash: u64) -> &[(u64, T)] {
    &pairs[range_of(pairs, hash)]
}

/// Returns where those pairs are.
pub fn range_of<T>(pairs: &[(u64, T)], hash: u64) -> Range<usize> {
    let around = around(pairs, hash);
    let near = &pairs[around.clone()];
    let start = near.partition_point(|pair| pair.0 < hash);
    let end = near.partition_point(|pair| pair.0 <= hash);
    around.start + start..around.start + end
}

/// Returns a part of the list with only lower hashes before it, and only
/// higher ones after it.
fn around<T>(pairs: &[(u64, T)], hash: u64) -> Range<usize> {
    let len = pairs.len();
    let estimate = |hash| ((u128::from(hash) * len as u128) >> 64) as usize;
    let Some(&(found, _)) = pairs.get(estimate(hash)) else { return 0..len };
    // The estimate is as far off for the hash that stands there.
    let place = (2 * estimate(hash)).saturating_sub(estimate(found)).min(len);
    let start = place.saturating_sub(NEAR);
    let end = (place + NEAR).min(len);
    let is_enclosed = (start == 0 || pairs[start - 1].0 < hash)
        && (end == len || pairs[end].0 > hash);
    if is_enclosed { start..end } else { 0..len }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_found_however_unevenly_the_others_are_spread() {
        let spread = |n: u64| n.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let lists: [Vec<u64>; 4] = [
            Vec::new(),
            (0..1000).map(spread).collect(),
            (0..1000).map(|n| spread(n % 3)).collect(),
            (0..500).flat_map(|n| [n, u64::MAX - n]).collect(),
        ];
        for mut hashes in lists {
            hashes.sort_unstable();
            let pairs = Vec::from_iter(hashes.iter().map(|&hash| (hash, ())));
            let present = hashes.iter().copied();
            for hash in present.chain((1000..1100).map(spread)) {
                let lower = hashes.iter().filter(|&&it| it < hash).count();
                let equal = hashes.iter().filter(|&&it| it == hash).count();
                assert_eq!(range_of(&pairs, hash), lower..lower + equal);
            }
        }
    }
}
