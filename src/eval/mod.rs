//! One fold for each question. A fold adds answers, and merges with another.

pub mod bypass;
pub mod compare;
pub mod corpus;
mod duplicates;
mod excerpt;
mod flags;
pub mod robustness;
pub mod steer;
pub mod tune;

use std::collections::BTreeMap;

pub(crate) use self::{
    excerpt::Excerpt,
    flags::{ByLabel, Failures, Flags},
};

/// Returns the entry for `key`, without allocating if it is there.
fn entry<'a, V: Default>(
    map: &'a mut BTreeMap<String, V>,
    key: &str,
) -> &'a mut V {
    if !map.contains_key(key) {
        map.insert(key.to_owned(), V::default());
    }
    map.get_mut(key).expect("it was just inserted")
}

/// Merges the entries of `from` into those of `into`.
fn merge_maps<K: Ord, V: Default>(
    into: &mut BTreeMap<K, V>,
    from: BTreeMap<K, V>,
    merge: impl Fn(&mut V, V),
) {
    for (key, value) in from {
        merge(into.entry(key).or_default(), value);
    }
}
