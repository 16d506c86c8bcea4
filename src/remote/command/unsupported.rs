//! Stands in for `pool.rs` on systems without `poll` and process groups.

use serde_json::Value;

use super::config::Config;
use crate::{model::DetectError, remote::failure::Failure};

pub struct Pool;

impl Pool {
    pub fn new(_: Config) -> Pool {
        Pool
    }

    pub fn has_ended_well(&self, _: i64) -> bool {
        false
    }

    pub fn close(&self) -> Result<(), DetectError> {
        Ok(())
    }

    pub fn call<T>(
        &self,
        _: &Value,
        _: impl FnOnce((i64, i64), Value) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        Err(Failure::fatal(
            "command targets need Linux or macOS; serve the detector over \
             HTTP",
        ))
    }
}
