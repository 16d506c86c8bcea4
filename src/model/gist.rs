//! A text without its case, spaces and punctuation.

/// Returns the letters and digits of a text, in lower case.
pub fn gist(text: &str) -> String {
    let mut gist = String::with_capacity(text.len());
    for c in text.chars().filter(|c| c.is_alphanumeric()) {
        if c.is_ascii() {
            gist.push(c.to_ascii_lowercase());
        } else {
            gist.extend(c.to_lowercase());
        }
    }
    gist
}
