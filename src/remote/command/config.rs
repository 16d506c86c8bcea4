//! How a program is started, and how long it may take.

use std::{path::PathBuf, time::Duration};

#[cfg_attr(not(unix), allow(dead_code, reason = "nothing is started there"))]
pub struct Config {
    pub argv: Vec<String>,
    pub directory: Option<PathBuf>,
    pub timeout: Duration,
    /// Extra time for a child's first answer.
    pub startup_timeout: Duration,
    pub max_reply_bytes: usize,
}
