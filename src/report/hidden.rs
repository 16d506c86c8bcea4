//! Characters that do not show as themselves.

use crate::rules::is_invisible;

/// Reports whether a character would move the cursor, reorder the line or
/// not show at all, or is one that XML cannot hold.
pub fn is_hidden(c: char) -> bool {
    let is_odd_space = c != ' ' && c.is_whitespace();
    let is_blank = matches!(
        c,
        '\u{115F}'
            | '\u{1160}'
            | '\u{3164}'
            | '\u{FFA0}'
            | '\u{FFFE}'
            | '\u{FFFF}'
    );
    c.is_control() || is_odd_space || is_blank || is_invisible(c)
}

/// Spells out the hidden characters.
pub fn visible(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}
