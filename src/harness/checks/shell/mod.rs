//! Takes a line of shell apart into the commands that it would run.

mod variables;
mod words;

use std::{iter, iter::Peekable, mem, str::Chars};

use self::{
    variables::{UNKNOWN, Variables, is_name_char},
    words::{Words, program, starts},
};

pub const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ksh"];
/// A line may nest so many scripts before it is taken to be hiding one.
const MAX_SCRIPTS: usize = 64;
/// The most that variables and nested scripts may add to a line.
const MAX_GROWTH_BYTES: usize = 1 << 20;

/// One program with its arguments.
#[derive(Default)]
pub struct Command {
    /// As it was named, with its folder.
    pub path: String,
    /// Without its folder.
    pub program: String,
    pub arguments: Vec<String>,
    /// The files that its input or output is redirected to.
    pub redirects: Vec<String>,
    /// Those of them that its output replaces.
    pub overwritten: Vec<String>,
    /// Whether it reads a pipe or a here-document.
    pub is_fed: bool,
}

#[derive(Default)]
struct Parser {
    commands: Vec<Command>,
    variables: Variables,
    scripts: usize,
    growth: usize,
}

/// Returns the commands of a line, those in substitutions and `sh -c` too.
/// Whatever cannot be known is left with a `$` in it.
pub fn commands(line: &str) -> Vec<Command> {
    let mut parser = Parser::default();
    parser.script(line);
    parser.commands
}

impl Command {
    /// Reports whether the program's name is made only when the line runs.
    pub fn is_unresolved(&self) -> bool {
        self.program.contains(['$', '*', '?', '{', ']'])
            && self.program.len() > 1
            || self.program == "*"
    }
}

impl Parser {
    fn script(&mut self, text: &str) {
        self.scripts += 1;
        if self.scripts > MAX_SCRIPTS {
            return self.commands.push(Command {
                program: UNKNOWN.to_owned(),
                ..Command::default()
            });
        }
        let mut current = Words::default();
        let mut quote = None;
        let mut heredoc = None;
        let chars = &mut text.chars().peekable();
        while let Some(c) = chars.next() {
            let expands = quote != Some('\'');
            let may_substitute =
                c == '$' && expands || c == '<' && quote.is_none();
            match c {
                '\\' if expands => {
                    current.word.extend(chars.next().filter(|&c| c != '\n'))
                }
                '"' | '\'' if quote.is_none_or(|open| open == c) => {
                    quote = quote.xor(Some(c))
                }
                '`' if expands => self.substitute(chars, '`', &mut current),
                _ if may_substitute && chars.next_if_eq(&'(').is_some() => {
                    self.substitute(chars, ')', &mut current)
                }
                '$' if expands => {
                    let value = self.expand(chars);
                    current.push_value(&value, quote.is_some(), &mut heredoc);
                }
                _ if quote.is_some() => current.word.push(c),
                '#' if current.word.is_empty() => {
                    while chars.next_if(|&c| c != '\n').is_some() {}
                }
                '<' | '>' => current.push_operator(c, &mut heredoc),
                '&' | '|' if current.awaits_operand() => {
                    current.push_operator(c, &mut heredoc)
                }
                '&' if chars.peek() == Some(&'>') => {
                    current.end_word(&mut heredoc)
                }
                ';' | '&' | '|' | '\n' | '(' | ')' => {
                    current.end_word(&mut heredoc);
                    // A pipe reaches over `|&` and over a line break.
                    let is_fed = c == '|' && chars.next_if_eq(&'|').is_none()
                        || current.is_fed && current.words.is_empty();
                    self.add(mem::replace(&mut current, Words::new(is_fed)));
                    if let Some(end) = heredoc.take_if(|_| c == '\n') {
                        skip_lines(chars, &end);
                    }
                }
                _ if c.is_whitespace() => current.end_word(&mut heredoc),
                _ => current.word.push(c),
            }
        }
        current.end_word(&mut heredoc);
        self.add(current);
    }

    /// Reads what follows a `$`, and returns what it stands for.
    fn expand(&mut self, chars: &mut Peekable<Chars>) -> String {
        let name: String = if chars.next_if_eq(&'{').is_some() {
            chars.take_while(|&c| c != '}').collect()
        } else {
            iter::from_fn(|| chars.next_if(|&c| is_name_char(c))).collect()
        };
        match self.variables.get(&name) {
            Some(value) if self.growth < MAX_GROWTH_BYTES => {
                self.growth += value.len();
                value.to_owned()
            }
            _ if name.is_empty() => "$".to_owned(),
            _ if name.chars().all(is_name_char) => format!("${{{name}}}"),
            // Such as `${name:-default}`.
            _ => UNKNOWN.to_owned(),
        }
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

    fn add(
        &mut self,
        Words { words, redirects, overwritten, is_fed, .. }: Words,
    ) {
        self.variables.update(&words);
        let command = |path: &str, arguments: &[String]| Command {
            path: path.to_owned(),
            program: program(path).to_owned(),
            arguments: arguments.to_vec(),
            redirects: redirects.clone(),
            overwritten: overwritten.clone(),
            is_fed,
        };
        let starts = starts(&words);
        if starts.is_empty() {
            self.commands.push(command("", &words));
        }
        for start in starts {
            let arguments = &words[start + 1..];
            match script_of(program(&words[start]), arguments) {
                Some(script) => self.script(&script.join(" ")),
                None => self.commands.push(command(&words[start], arguments)),
            }
        }
    }
}

/// Returns the arguments that a program runs as a line of shell.
fn script_of<'a>(
    program: &str,
    arguments: &'a [String],
) -> Option<&'a [String]> {
    let after = |is_flag: fn(&str) -> bool| {
        let flag = arguments.iter().position(|word| is_flag(word))?;
        Some(&arguments[flag + 1..])
    };
    match program {
        "eval" | "trap" => Some(arguments),
        _ if program == "su" || SHELLS.contains(&program) => after(|word| {
            word.starts_with('-')
                && !word.starts_with("--")
                && word.contains('c')
        }),
        _ => None,
    }
}

/// Passes over the lines up to one that is `end`.
fn skip_lines(chars: &mut Peekable<Chars>, end: &str) {
    while chars.peek().is_some()
        && String::from_iter(chars.take_while(|&c| c != '\n')).trim() != end
    {
    }
}
