//! Programs that answer a line of JSON with a line of JSON.

#[cfg(unix)]
mod child;
mod code_files;
mod config;
mod named_files;
#[cfg(unix)]
mod pool;
#[cfg(not(unix))]
mod unsupported;

#[cfg(unix)]
pub use self::pool::Pool;
#[cfg(not(unix))]
pub use self::unsupported::Pool;
pub use self::{
    code_files::hashes,
    config::Config,
    named_files::{content_hashes, named_paths, respelt},
};
