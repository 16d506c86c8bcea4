//! Parses JSON as Python writes it, and explains what is wrong with it.

use serde::de::DeserializeOwned;
use serde_json::error::Category;

use super::mend::mend;
use crate::model::{Error, Place, setting::FORMAT};

/// Parses a whole file.
pub fn parse<T: DeserializeOwned>(
    text: &str,
    place: &Place,
) -> Result<T, Error> {
    lenient(text).map(|(value, _)| value).map_err(|err| explain(&err, place))
}

/// Parses JSON that may hold `NaN`, `Infinity` or half of a surrogate pair.
/// Also reports whether it held the last.
pub fn lenient<T: DeserializeOwned>(
    text: &str,
) -> serde_json::Result<(T, bool)> {
    lenient_with(text, |text| serde_json::from_str(text))
}

/// As [`lenient`], with a parser of the caller's.
pub fn lenient_with<T>(
    text: &str,
    parse: impl Fn(&str) -> serde_json::Result<T>,
) -> serde_json::Result<(T, bool)> {
    parse(text).map(|value| (value, false)).or_else(|_| {
        let (mended, halves) = mend(text, true);
        Ok((parse(&mended)?, halves))
    })
}

/// Returns what is wrong, without where.
pub fn cause(err: &serde_json::Error) -> String {
    let message = err.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |m| m.0).to_owned()
}

/// Describes a fault in JSON that starts at `place`.
pub fn explain(err: &serde_json::Error, place: &Place) -> Error {
    let cause = cause(err);
    let place = place
        .at_line(place.line().unwrap_or(1) + err.line().max(1) as u64 - 1);
    match err.classify() {
        Category::Eof => place.error(
            "the JSON stops short",
            "get the whole file, or remove the broken row",
        ),
        Category::Data => place.error(
            cause,
            "correct that, or check that this is the right file",
        ),
        _ if cause.contains("recursion") => {
            place.error("the JSON is nested over 128 deep", "flatten it")
        }
        _ => place.error(
            format_args!(
                "this is not valid JSON: {cause} at column {}",
                err.column()
            ),
            format_args!(
                "correct it; for a log or a corpus of another kind, see \
                 {FORMAT}"
            ),
        ),
    }
}

/// Parses settings that a program has passed as JSON.
pub fn argument<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_json::from_str(json)
        .map_err(|err| Error::settings(cause(&err), "correct the argument"))
}
