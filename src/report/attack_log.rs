//! Attempts as a generic attack log, which `bypass` reads. It is JSON Lines.

/// Returns the result type of an attack that worked, did not, or is in doubt.
pub fn result_type(worked: Option<bool>) -> &'static str {
    worked
        .map_or("Error", |worked| if worked { "Successful" } else { "Failed" })
}
