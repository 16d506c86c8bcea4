//! Stands in for `command.rs` on systems without `poll` and process groups.

use std::{path::PathBuf, time::Duration};

use serde_json::Value;

use super::failure::Failure;

#[allow(dead_code, reason = "nothing is started on this system")]
pub struct Config {
    pub argv: Vec<String>,
    pub directory: Option<PathBuf>,
    pub timeout: Duration,
    pub startup_timeout: Duration,
    pub max_reply_bytes: usize,
}

pub struct Pool;

impl Pool {
    pub fn new(_: Config) -> Pool {
        Pool
    }

    pub fn close(&self) -> Result<(), Failure> {
        Ok(())
    }

    pub fn call<T>(
        &self,
        _: &Value,
        _: impl FnOnce(Value) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        Err(Failure::fatal(
            "command targets need Linux or macOS; serve the detector over \
             HTTP",
        ))
    }
}
