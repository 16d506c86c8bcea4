//! Services that answer a POST of JSON with JSON.

#[cfg(feature = "http")]
mod client;
mod config;
#[cfg(not(feature = "http"))]
mod left_out;
#[cfg(feature = "http")]
mod pace;
#[cfg(feature = "http")]
mod retry;
#[cfg(feature = "http")]
mod signature;

#[cfg(feature = "http")]
pub use self::client::Client;
pub use self::config::{Config, chat_url};
#[cfg(not(feature = "http"))]
pub use self::left_out::Client;
