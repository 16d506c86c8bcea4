//! Takes a line of shell apart into the commands that it would run.

use std::{iter::Peekable, mem, str::Chars};

/// Programs and keywords that run the command after their own arguments.
const WRAPPERS: &str = "sudo doas env nohup nice time timeout xargs busybox \
    command exec if then elif else while until do { !";
pub const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ksh"];
/// Stands for the output of a substitution.
const UNKNOWN: &str = "$_";
/// A line may nest so many scripts before it is taken to be hiding one.
const MAX_SCRIPTS: usize = 64;

/// One program with its arguments.
#[derive(Default)]
pub struct Command {
    /// Without its folder.
    pub program: String,
    pub arguments: Vec<String>,
    /// The files that its input or output is redirected to.
    pub redirects: Vec<String>,
    /// Whether it reads a pipe or a here-document.
    pub is_fed: bool,
}

/// The words of one command, as they are read.
#[derive(Default)]
struct Words {
    words: Vec<String>,
    redirects: Vec<String>,
    word: String,
    /// The operator whose operand the next word is.
    operator: String,
    is_fed: bool,
}

#[derive(Default)]
struct Parser {
    commands: Vec<Command>,
    scripts: usize,
}

/// Returns the commands of a line, those in substitutions and `sh -c` too. A
/// script that cannot be seen comes out as a shell that is fed.
pub fn commands(line: &str) -> Vec<Command> {
    let mut parser = Parser::default();
    parser.script(line);
    parser.commands
}

fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

impl Parser {
    fn script(&mut self, text: &str) {
        self.scripts += 1;
        if self.scripts > MAX_SCRIPTS || text.trim() == UNKNOWN {
            let program = SHELLS[0].to_owned();
            return self.commands.push(Command {
                program,
                is_fed: true,
                ..Command::default()
            });
        }
        let mut current = Words::default();
        let mut quote = None;
        let mut heredoc = None;
        let chars = &mut text.chars().peekable();
        while let Some(c) = chars.next() {
            let opens =
                c == '$' && quote != Some('\'') || c == '<' && quote.is_none();
            match c {
                '\\' if quote != Some('\'') => {
                    current.word.extend(chars.next().filter(|&c| c != '\n'))
                }
                '"' | '\'' if quote.is_none_or(|open| open == c) => {
                    quote = quote.xor(Some(c))
                }
                '`' if quote != Some('\'') => {
                    self.substitute(chars, '`', &mut current)
                }
                _ if opens && chars.next_if_eq(&'(').is_some() => {
                    self.substitute(chars, ')', &mut current)
                }
                _ if quote.is_some() => current.word.push(c),
                '#' if current.word.is_empty() => {
                    while chars.next_if(|&c| c != '\n').is_some() {}
                }
                '<' | '>' => {
                    current.end_word(&mut heredoc);
                    current.operator.push(c);
                }
                '&' if !current.operator.is_empty() => {}
                ';' | '&' | '|' | '\n' | '(' | ')' => {
                    current.end_word(&mut heredoc);
                    // A pipe reaches over `|&` and over a line break.
                    let is_fed = c == '|' && chars.next_if_eq(&'|').is_none()
                        || current.is_fed && current.words.is_empty();
                    self.add(mem::replace(
                        &mut current,
                        Words { is_fed, ..Words::default() },
                    ));
                    heredoc
                        .take_if(|_| c == '\n')
                        .into_iter()
                        .for_each(|end| skip_lines(chars, &end));
                }
                _ if c.is_whitespace() => current.end_word(&mut heredoc),
                _ => current.word.push(c),
            }
        }
        current.end_word(&mut heredoc);
        self.add(current);
    }

    fn substitute(
        &mut self,
        chars: &mut Peekable<Chars>,
        close: char,
        current: &mut Words,
    ) {
        let mut depth = 0;
        let is_inside = |&c: &char| {
            depth +=
                i32::from(c == '(' && close == ')') - i32::from(c == close);
            depth >= 0
        };
        self.script(&String::from_iter(chars.take_while(is_inside)));
        current.word += UNKNOWN;
    }

    fn add(&mut self, Words { words, redirects, is_fed, .. }: Words) {
        let starts = starts(&words);
        if starts.is_empty() {
            self.commands.push(Command {
                redirects: redirects.clone(),
                ..Command::default()
            });
        }
        for start in starts {
            let name = program(&words[start]);
            let arguments = &words[start + 1..];
            let is_c =
                |word: &String| word.starts_with('-') && word.ends_with('c');
            match arguments.iter().position(is_c) {
                Some(at) if SHELLS.contains(&name) => {
                    self.script(&arguments[at + 1..].join(" "))
                }
                _ if name == "eval" => self.script(&arguments.join(" ")),
                _ => self.commands.push(Command {
                    program: name.to_owned(),
                    arguments: arguments.to_vec(),
                    redirects: redirects.clone(),
                    is_fed,
                }),
            }
        }
    }
}

impl Words {
    fn end_word(&mut self, heredoc: &mut Option<String>) {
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
            _ => self.redirects.push(word),
        }
    }
}

/// Passes over the lines up to one that is `end`.
fn skip_lines(chars: &mut Peekable<Chars>, end: &str) {
    while chars.peek().is_some()
        && String::from_iter(chars.take_while(|&c| c != '\n')).trim() != end
    {
    }
}

/// Returns where among some words a program may be named.
fn starts(words: &[String]) -> Vec<usize> {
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
        if !(is_wrapper || is_option || word.contains('=')) {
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
