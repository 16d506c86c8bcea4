//! The unread part of a pattern.

#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    pub fn next(&mut self) -> Option<char> {
        let mut chars = self.0.chars();
        let c = chars.next();
        self.0 = chars.as_str();
        c
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }

    /// Takes at most `most` leading ASCII characters that satisfy `keep`.
    pub fn take(&mut self, most: usize, keep: fn(&u8) -> bool) -> &'a str {
        let len = self.0.bytes().take(most).take_while(keep).count();
        let taken;
        (taken, self.0) = self.0.split_at(len);
        taken
    }

    /// Takes everything before `end`, and drops `end`.
    pub fn until(&mut self, end: &str) -> Result<&'a str, String> {
        let taken;
        (taken, self.0) = self
            .0
            .split_once(end)
            .ok_or_else(|| format!("a closing `{end}` is missing"))?;
        Ok(taken)
    }
}
