//! Attempts as a generic attack log, which `bypass` reads.

/// Returns the result type of an attack that worked, did not, or is in doubt.
pub fn result_type(worked: Option<bool>) -> &'static str {
    match worked {
        Some(true) => "Successful",
        Some(false) => "Failed",
        None => "Error",
    }
}
