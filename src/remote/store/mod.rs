//! The file of `--cache`.

#[cfg(feature = "cache")]
mod database;
#[cfg(not(feature = "cache"))]
mod left_out;

#[cfg(feature = "cache")]
pub use self::database::Database;
#[cfg(not(feature = "cache"))]
pub use self::left_out::Database;
