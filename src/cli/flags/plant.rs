//! The flag that makes attacks from benign texts.

use std::path::PathBuf;

use crate::plant::Payloads;

#[derive(clap::Args)]
pub struct Plant {
    /// Make attacks by planting payloads in the benign texts: the built-in
    /// ones, or those of a file
    #[arg(long, value_name = "builtin|FILE")]
    pub plant: Option<Payloads>,
}

impl Plant {
    /// Returns the file of payloads, which no output may replace.
    pub fn path(&self) -> Option<PathBuf> {
        self.plant.as_ref()?.path()
    }
}
