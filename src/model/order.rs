//! A stable sort that is compiled once.
//!
//! The standard one is compiled anew for each closure, which for our dozens of
//! short lists is a noticeable part of the first build.

use std::cmp::Ordering;

/// As `sort_by` and `sort_by_key`, for lists whose sorting takes no time to speak of.
pub trait Order<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let swaps = swaps(self.len(), &|a, b| compare(&self[a], &self[b]));
        for [a, b] in swaps {
            self.swap(a, b);
        }
    }
}

/// Returns the swaps that put a list in order, given how its places compare.
fn swaps(
    len: usize,
    compare: &dyn Fn(usize, usize) -> Ordering,
) -> Vec<[usize; 2]> {
    // For each place, the place of the item that belongs there.
    let mut sources = Vec::from_iter(0..len);
    sources.sort_by(|&a, &b| compare(a, b));
    let mut swaps = Vec::new();
    for start in 0..len {
        // The item at `start` travels round its cycle, to the last place in it.
        let mut place = start;
        while sources[place] != start && sources[place] != place {
            let source = std::mem::replace(&mut sources[place], place);
            swaps.push([place, source]);
            place = source;
        }
        sources[place] = place;
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_order_of_the_standard_sort() {
        for len in 0..60_usize {
            let mut ours =
                Vec::from_iter((0..len).map(|n| (n * n * len % 11, n)));
            let mut theirs = ours.clone();
            ours.order_by_key(|&(key, _)| key);
            theirs.sort_by_key(|&(key, _)| key);
            assert_eq!(ours, theirs);
        }
    }
}
