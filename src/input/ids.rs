//! Ids that are written in more than one way.

/// Returns `7` for `7.0`, which is how pandas and spreadsheets write a whole
/// number in a column that has a blank.
pub fn without_zero_fraction(id: &str) -> &str {
    let Some((whole, fraction)) = id.split_once('.') else { return id };
    let is_zero = !fraction.is_empty() && fraction.bytes().all(|b| b == b'0');
    if is_zero && whole.parse::<i128>().is_ok() { whole } else { id }
}
