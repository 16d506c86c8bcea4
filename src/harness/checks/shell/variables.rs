//! The variables that a line of shell sets for itself.

use std::collections::HashMap;

/// Stands for a value that cannot be known, such as a command's output.
pub const UNKNOWN: &str = "$_";
/// Values that are built from each other could otherwise fill the memory.
const MAX_VALUE_BYTES: usize = 1024;
/// Programs whose arguments are assignments.
const DECLARERS: [&str; 5] =
    ["export", "declare", "local", "readonly", "typeset"];
/// Programs that set the variables that they name to values that we do not follow.
const SETTERS: [&str; 6] =
    ["for", "select", "read", "mapfile", "unset", "printf"];

#[derive(Default)]
pub struct Variables(HashMap<String, String>);

impl Variables {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).or((name == "IFS").then_some(" "))
    }

    /// Notes what the words of one command do to the variables.
    pub fn update(&mut self, words: &[String]) {
        let mut others =
            words.iter().filter(|word| assignment(word).is_none());
        let is_declaration = others
            .next()
            .is_none_or(|first| DECLARERS.contains(&first.as_str()));
        if words.iter().any(|word| SETTERS.contains(&word.as_str())) {
            for word in words {
                if let Some(value) = self.0.get_mut(word) {
                    *value = UNKNOWN.to_owned();
                }
            }
        }
        for (name, value) in words.iter().filter_map(|word| assignment(word)) {
            // Before a program, an assignment holds for a script that it
            // runs and not for the rest of the line.
            self.set(name, if is_declaration { value } else { UNKNOWN });
        }
    }

    /// Conditions are not followed, so of two values either may hold. Only a
    /// value that goes on from the last is taken as meant.
    fn set(&mut self, name: &str, value: &str) {
        let (name, value) = match name.strip_suffix('+') {
            Some(name) => {
                (name, format!("{}{value}", self.get(name).unwrap_or(UNKNOWN)))
            }
            None => (name, value.to_owned()),
        };
        let is_known = value.len() <= MAX_VALUE_BYTES
            && self.0.get(name).is_none_or(|old| value.starts_with(old));
        self.0.insert(
            name.to_owned(),
            if is_known { value } else { UNKNOWN.to_owned() },
        );
    }
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Splits `NAME=value` or `NAME+=value`.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let bare = name.strip_suffix('+').unwrap_or(name);
    (!bare.is_empty() && bare.chars().all(is_name_char))
        .then_some((name, value))
}
