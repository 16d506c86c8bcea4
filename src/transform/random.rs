//! Random choices that depend on a seed, and on nothing else.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

pub type Rng = ChaCha8Rng;

/// Returns a generator that depends on a seed and on some names.
pub fn rng(seed: u64, names: &[&str]) -> Rng {
    Rng::from_seed(
        Sha256::digest(serde_json::json!([seed, names]).to_string()).into(),
    )
}
