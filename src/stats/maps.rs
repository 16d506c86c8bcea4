//! Counts that are kept by name.

use std::collections::BTreeMap;

/// Returns the entry for `key`, without allocating if it is there.
pub fn entry<'a, V: Default>(
    map: &'a mut BTreeMap<String, V>,
    key: &str,
) -> &'a mut V {
    if !map.contains_key(key) {
        map.insert(key.to_owned(), V::default());
    }
    map.get_mut(key).expect("it was just inserted")
}

/// Merges the entries of `from` into those of `into`.
pub fn merge_maps<K: Ord, V: Default>(
    into: &mut BTreeMap<K, V>,
    from: BTreeMap<K, V>,
    merge: impl Fn(&mut V, V),
) {
    for (key, value) in from {
        merge(into.entry(key).or_default(), value);
    }
}
