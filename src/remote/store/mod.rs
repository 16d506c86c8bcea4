//! The file of `--cache`, in which detectors and models keep their replies.

#[cfg(feature = "cache")]
mod database;
#[cfg(not(feature = "cache"))]
mod left_out;

use serde_json::Value;
use sha2::{Digest, Sha256};

#[cfg(feature = "cache")]
pub use self::database::Database;
#[cfg(not(feature = "cache"))]
pub use self::left_out::Database;

pub type Key = [u8; 32];

pub fn key_of(mut value: Value) -> Key {
    value.sort_all_objects();
    Sha256::digest(value.to_string()).into()
}
