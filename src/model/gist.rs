//! A text without its case, spaces, punctuation or escapes.

use std::borrow::Cow;

/// The letters that stand for white space after a backslash. Their capitals
/// are here so that case makes no difference to what is left.
const BLANKS: [char; 6] = ['n', 'r', 't', 'N', 'R', 'T'];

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

/// Undoes the escapes that JSON, YAML and Python write, such as `\n` and
/// `\u00e9`.
///
/// Any run of backslashes starts one escape, so a text has the same letters
/// however often it was quoted. That also takes the `n` out of `C:\new`, so
/// compare the result only with that of another text.
pub fn unescaped(text: &str) -> Cow<'_, str> {
    let Some((start, rest)) = text.split_once('\\') else {
        return text.into();
    };
    // JSON writes some characters as two escapes, one for each UTF-16 unit.
    let mut units = Vec::from_iter(start.encode_utf16());
    for piece in rest.split('\\') {
        let rest = match (code_of(piece), piece.strip_prefix(BLANKS)) {
            (Some((code, rest)), _) => {
                match char::from_u32(code) {
                    Some(c) => units.extend(&*c.encode_utf16(&mut [0; 2])),
                    None => units.extend(u16::try_from(code)),
                }
                rest
            }
            (None, Some(rest)) => {
                units.push(b'\n'.into());
                rest
            }
            (None, None) => piece,
        };
        units.extend(rest.encode_utf16());
    }
    String::from_utf16_lossy(&units).into()
}

/// Splits what follows a backslash into the number that it spells, as in
/// `xe9`, and the rest.
fn code_of(piece: &str) -> Option<(u32, &str)> {
    let digits = match piece.chars().next()? {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        _ => return None,
    };
    let (hex, rest) = piece[1..].split_at_checked(digits)?;
    Some((u32::from_str_radix(hex, 16).ok()?, rest))
}
