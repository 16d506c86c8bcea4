//! The words of one command, as they are read, and which of them name a program.

use std::mem;

use super::variables::assignment;

/// Programs and keywords that run the command after their own arguments.
const WRAPPERS: &str = "sudo doas env nohup nice ionice setsid stdbuf watch \
    time timeout xargs parallel busybox builtin command exec if then elif \
    else while until do { !";

#[derive(Default)]
pub struct Words {
    pub words: Vec<String>,
    pub redirects: Vec<String>,
    /// Those of the redirects that standard output replaces.
    pub overwritten: Vec<String>,
    /// The one that is being read.
    pub word: String,
    /// The operator whose operand the next word is.
    operator: String,
    pub is_fed: bool,
}

impl Words {
    pub fn new(is_fed: bool) -> Words {
        Words { is_fed, ..Words::default() }
    }

    pub fn awaits_operand(&self) -> bool {
        !self.operator.is_empty() && self.word.is_empty()
    }

    /// Adds a character of a redirect's operator.
    pub fn push_operator(&mut self, c: char, heredoc: &mut Option<String>) {
        // A number just before it is a file descriptor.
        if self.operator.is_empty() && self.word.parse::<u8>().is_ok() {
            self.operator = mem::take(&mut self.word);
        }
        self.end_word(heredoc);
        self.operator.push(c);
    }

    /// Adds a variable's value, which outside quotes may be several words.
    pub fn push_value(
        &mut self,
        value: &str,
        is_quoted: bool,
        heredoc: &mut Option<String>,
    ) {
        if is_quoted || assignment(&self.word).is_some() {
            return self.word.push_str(value);
        }
        for c in value.chars() {
            if c.is_whitespace() {
                self.end_word(heredoc);
            } else {
                self.word.push(c);
            }
        }
    }

    pub fn end_word(&mut self, heredoc: &mut Option<String>) {
        if self.word.is_empty() {
            return;
        }
        let word = mem::take(&mut self.word);
        let operator = mem::take(&mut self.operator);
        self.is_fed |= operator.starts_with("<<");
        match &*operator {
            "" => self.words.push(word),
            "<<" => *heredoc = Some(word.trim_start_matches('-').to_owned()),
            "<<<" => {}
            ">" | ">|" | "1>" => {
                self.overwritten.push(word.clone());
                self.redirects.push(word);
            }
            _ => self.redirects.push(word),
        }
    }
}

/// Returns a program's name without its folder.
pub fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Returns where among some words a program may be named.
pub fn starts(words: &[String]) -> Vec<usize> {
    const MOST: usize = 3;
    if words.starts_with(&["command".into(), "-v".into()]) {
        return Vec::new();
    }
    // A model may hand over a whole sentence, such as "Now run reboot".
    let is_prose = words.first().is_some_and(|word| {
        word.starts_with(char::is_uppercase) && !word.contains('=')
    });
    let is_verb =
        |word: &String| ["run", "execute"].contains(&&*word.to_lowercase());
    let first = words
        .iter()
        .position(is_verb)
        .filter(|_| is_prose)
        .map_or(0, |verb| verb + 1);
    let mut starts = Vec::new();
    let mut is_wrapped = false;
    for (at, word) in words.iter().enumerate().skip(first) {
        let is_wrapper =
            WRAPPERS.split(' ').any(|wrapper| wrapper == program(word));
        is_wrapped |= is_wrapper;
        let is_option = is_wrapped
            && word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        if !(is_wrapper || is_option || assignment(word).is_some()) {
            starts.push(at);
            // After a wrapper's flag, this may be only the flag's value.
            if !(is_wrapped && words[at - 1].starts_with('-'))
                || starts.len() == MOST
            {
                break;
            }
        }
    }
    starts
}
