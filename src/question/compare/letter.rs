//! What programs call each detector.

pub fn letter(index: usize) -> String {
    ('A'..='Z')
        .nth(index)
        .map_or_else(|| format!("#{}", index + 1), String::from)
}
