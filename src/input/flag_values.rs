//! Reads the values of flags.

use std::path::PathBuf;

pub fn number(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|n: &f64| n.is_finite());
    number.ok_or_else(|| "give a number, such as 0.5".to_owned())
}

pub fn percent(text: &str) -> Result<f64, String> {
    let percent = number(text.trim_end_matches('%'))
        .ok()
        .filter(|n| (0.0..=100.0).contains(n));
    percent.ok_or_else(|| "give a percentage from 0 to 100".to_owned())
}

pub fn seconds(text: &str) -> Result<f64, String> {
    let seconds = number(text).ok().filter(|n| *n > 0.0);
    seconds.ok_or_else(|| {
        "give a positive number of seconds, such as 0.5".to_owned()
    })
}

pub fn trimmed(text: &str) -> Result<String, String> {
    Ok(text.trim().to_owned())
}

pub fn json_lines(text: &str) -> Result<PathBuf, String> {
    let path = text.to_lowercase().ends_with(".jsonl").then(|| text.into());
    path.ok_or_else(|| {
        "this is JSON Lines, so end the name in .jsonl".to_owned()
    })
}
