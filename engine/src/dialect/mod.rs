//! Translates a rule's pattern into the syntax of fancy-regex.
//!
//! Patterns mean what they mean to Python's `regex` module with IGNORECASE
//! on. JavaScript's `\u{...}`, surrogate pairs and `\k<name>` are understood
//! too, because rules are written for both.
//!
//! The translation leaves nothing to flags or defaults: every letter becomes
//! the class of its cases, and `.`, `^` and `$` are spelled out. What the
//! engine cannot run exactly is refused with a reason.

mod class;
mod cursor;
mod escape;
pub mod pieces;

use fancy_regex::Expr;

use self::{class::Class, cursor::Cursor, escape::Escape};

/// Returns the equivalent of `pattern` for fancy-regex, or why there is none.
pub fn translate(pattern: &str) -> Result<String, String> {
    let mut translator = Translator::new(pattern);
    while let Some(c) = translator.input.next() {
        translator.token(c)?;
    }
    Ok(translator.out)
}

#[derive(Clone, Copy)]
struct Flags {
    ignore_case: bool,
    multi_line: bool,
    dot_all: bool,
    verbose: bool,
}

struct Translator<'a> {
    input: Cursor<'a>,
    out: String,
    flags: Flags,
    /// For each open group, the flags to restore and where in `out` it starts.
    outer: Vec<(Flags, usize)>,
    /// Where in `out` the thing starts that a quantifier would repeat.
    atom: usize,
}

impl<'a> Translator<'a> {
    fn new(pattern: &'a str) -> Translator<'a> {
        Translator {
            input: Cursor(pattern),
            out: String::with_capacity(pattern.len() * 4),
            flags: Flags {
                ignore_case: true,
                multi_line: false,
                dot_all: false,
                verbose: false,
            },
            outer: Vec::new(),
            atom: 0,
        }
    }

    fn token(&mut self, c: char) -> Result<(), String> {
        let flags = self.flags;
        let start = self.out.len();
        match c {
            '#' if flags.verbose => {
                if self.input.until("\n").is_err() {
                    self.input = Cursor("");
                }
            }
            _ if flags.verbose && c.is_whitespace() => {}
            '\\' => self.escape()?,
            '[' => Class::parse(&mut self.input, flags.ignore_case)?
                .write(&mut self.out),
            '(' => self.open_group()?,
            ')' => {
                (self.flags, self.atom) =
                    self.outer.pop().ok_or("a `)` has no `(`")?;
                self.out.push(')');
                return Ok(());
            }
            '{' => self.brace()?,
            '*' | '+' | '?' => self.quantifier(c.encode_utf8(&mut [0; 4]))?,
            '|' => self.out.push('|'),
            '.' if flags.dot_all => self.out.push_str(r"[\s\S]"),
            '.' => self.out.push_str(r"[^\n]"),
            '^' if flags.multi_line => self.out.push_str(r"(?<![^\n])"),
            '^' => self.out.push_str(r"\A"),
            '$' if flags.multi_line => self.out.push_str(r"(?![^\n])"),
            '$' => self.out.push_str(r"(?=\n?\z)"),
            _ => self.literal(c.into()),
        }
        if self.out.len() > start {
            self.atom = start;
        }
        Ok(())
    }

    fn literal(&mut self, point: u32) {
        Class::of(point, point, self.flags.ignore_case).write(&mut self.out);
    }

    fn escape(&mut self) -> Result<(), String> {
        match Escape::parse(&mut self.input, false)? {
            Escape::Point(point) => self.point(point),
            Escape::Named(named) => {
                let source = named.spell(self.flags.ignore_case);
                self.out.extend(["[", &source, "]"]);
            }
            Escape::Assertion(source) => self.out.push_str(source),
            Escape::Backref(group) => self.backref(group),
        }
        Ok(())
    }

    /// Writes an escaped code point. A high surrogate before a class of low
    /// ones, as in `\uDB40[\uDC00-\uDC7F]`, means the characters so encoded.
    fn point(&mut self, point: u32) {
        let mut ahead = self.input;
        if escape::HIGH.contains(&point)
            && ahead.eat("[")
            && let Ok(lows) = Class::parse(&mut ahead, false)
        {
            self.input = ahead;
            lows.after_high(point, self.flags.ignore_case)
                .write(&mut self.out);
        } else {
            self.literal(point);
        }
    }

    fn backref(&mut self, group: &str) {
        let flag = if self.flags.ignore_case { "i" } else { "" };
        self.out.push_str(&format!(r"(?{flag}:\k<{group}>)"));
    }

    fn open_group(&mut self) -> Result<(), String> {
        if self.input.eat("?#") {
            return self.input.until(")").map(drop);
        }
        if self.input.eat("?P=") {
            return self.input.until(")").map(|name| self.backref(name));
        }
        self.outer.push((self.flags, self.out.len()));
        let kinds = ["?:", "?=", "?!", "?<=", "?<!", "?>"];
        if let Some(kind) = kinds.into_iter().find(|k| self.input.eat(k)) {
            self.out.push('(');
            self.out.push_str(kind);
        } else if self.input.eat("?P<") || self.input.eat("?<") {
            let name = self.input.until(">")?;
            self.out.push_str(&format!("(?<{name}>"));
        } else if self.input.eat("?") {
            self.flag_group()?;
        } else {
            self.out.push('(');
        }
        Ok(())
    }

    fn flag_group(&mut self) -> Result<(), String> {
        let mut on = true;
        loop {
            match self.input.next().ok_or("a closing `)` is missing")? {
                'i' => self.flags.ignore_case = on,
                'm' => self.flags.multi_line = on,
                's' => self.flags.dot_all = on,
                'x' => self.flags.verbose = on,
                'u' if on => {}
                '-' if on => on = false,
                ':' => {
                    self.out.push_str("(?:");
                    return Ok(());
                }
                ')' => {
                    self.outer.pop();
                    return Ok(());
                }
                other => return Err(format!("`(?{other}` is not supported")),
            }
        }
    }

    /// Handles `{`, which is a literal unless a whole quantifier follows.
    fn brace(&mut self) -> Result<(), String> {
        let mut ahead = self.input;
        let min = ahead.take(usize::MAX, u8::is_ascii_digit);
        let comma = if ahead.eat(",") { "," } else { "" };
        let max = ahead.take(usize::MAX, u8::is_ascii_digit);
        if (min, comma) != ("", "") && ahead.eat("}") {
            self.input = ahead;
            let min = if min.is_empty() { "0" } else { min };
            if [min, max].iter().any(|count| count.len() > 9) {
                return Err("a repeat count is too large".into());
            }
            return self.quantifier(&format!("{{{min}{comma}{max}}}"));
        }
        let mut ahead = self.input;
        let costs = ahead.take(usize::MAX, |b| {
            b.is_ascii_digit() || b"deis<=,+".contains(b)
        });
        let fuzzy = matches!(costs, "d" | "e" | "i" | "s")
            || costs.contains('<') && costs.contains(['d', 'e', 'i', 's']);
        if fuzzy && ahead.eat("}") {
            return Err(format!(
                "`{{{costs}}}` asks for fuzzy matching, which is not \
                 supported; write `\\{{` for a brace"
            ));
        }
        self.literal('{'.into());
        Ok(())
    }

    fn quantifier(&mut self, source: &str) -> Result<(), String> {
        // Literal punctuation is always written inside a class, so the last
        // character tells what kind of token came before.
        if self.out.is_empty()
            || self.out.ends_with(['(', '|', ':', '=', '!', '>'])
        {
            return Err(format!("`{source}` has nothing to repeat"));
        }
        if self.out.ends_with(['*', '+', '?', '}']) {
            return Err(format!("`{source}` repeats a repeat"));
        }
        if is_bare_assertion(&self.out[self.atom..]) {
            // fancy-regex will not repeat one, unless it is in a group.
            self.out.insert_str(self.atom, "(?>");
            self.out.push(')');
        }
        self.out.push_str(source);
        if let Some(mode) = ["?", "+"].iter().find(|m| self.input.eat(m)) {
            self.out.push_str(mode);
        }
        Ok(())
    }
}

/// Reports whether a translated atom is an assertion or nothing at all.
fn is_bare_assertion(atom: &str) -> bool {
    let is_bare = |expr| {
        matches!(expr, Expr::Empty | Expr::Assertion(_) | Expr::LookAround(..))
    };
    !atom.trim_start_matches("(?:").starts_with('[')
        && Expr::parse_tree(atom).is_ok_and(|tree| is_bare(tree.expr))
}
