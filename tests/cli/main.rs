//! Drives the real binary in a scratch directory.

mod attack_logs;
mod bypass;
#[cfg(unix)]
mod command_targets;
mod corpora;
mod corpus;
mod docs;
mod http_targets;
mod public_data;
mod robustness;
mod rules;
mod scan;
mod server;
mod stored;
mod util;
