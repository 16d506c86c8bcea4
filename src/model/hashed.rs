//! Maps whose keys are hashes already, and so need no hashing.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasherDefault, Hasher},
};

pub type ByHash<K, V> = HashMap<K, V, BuildHasherDefault<AsItIs>>;
pub type Hashes = HashSet<u64, BuildHasherDefault<AsItIs>>;

#[derive(Default)]
pub struct AsItIs(u64);

impl Hasher for AsItIs {
    fn write(&mut self, bytes: &[u8]) {
        self.0 ^=
            bytes.first_chunk().map_or(0, |&first| u64::from_ne_bytes(first));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
