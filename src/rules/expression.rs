//! The logic of a rule that is more than any or all of its conditions.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::quoted;

const MAX_DEPTH: usize = 24;

/// This is a stored format, as part of a digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expression {
    /// By its index in the rule as written.
    Condition(usize),
    Not(Box<Expression>),
    Any(Vec<Expression>),
    All(Vec<Expression>),
    AtLeastTwo(Vec<Expression>),
}

/// Gives the meaning of a name.
type Names<'a> = &'a dyn Fn(&str) -> Option<Expression>;

impl Expression {
    pub fn any_of(conditions: &[usize]) -> Expression {
        Expression::Any(
            conditions.iter().copied().map(Expression::Condition).collect(),
        )
    }

    /// Reads names joined by `AND`, `OR`, `NOT` and parentheses. As in ATR's
    /// engine, a `NOT` at the start negates all that follows it.
    pub fn parse(written: &str, names: Names) -> Result<Expression, String> {
        let spaced = written.replace('(', " ( ").replace(')', " ) ");
        parse(&Vec::from_iter(spaced.split_whitespace()), names, 0).map_err(
            |problem| format!("its logic, {}, {problem}", quoted(written)),
        )
    }

    /// `None` stands for a condition, or a result, that is not known.
    pub fn holds(
        &self,
        condition: &dyn Fn(usize) -> Option<bool>,
    ) -> Option<bool> {
        let (parts, needed) = match self {
            Expression::Condition(index) => return condition(*index),
            Expression::Not(inner) => {
                return inner.holds(condition).map(|holds| !holds);
            }
            Expression::Any(parts) => (parts, 1),
            Expression::All(parts) => (parts, parts.len()),
            Expression::AtLeastTwo(parts) => (parts, 2),
        };
        let mut held = 0;
        let mut unknown = 0;
        for part in parts {
            match part.holds(condition) {
                Some(true) => held += 1,
                Some(false) => {}
                None => unknown += 1,
            }
        }
        if held >= needed {
            Some(true)
        } else if held + unknown >= needed {
            None
        } else {
            Some(false)
        }
    }

    pub fn mentions(&self, condition: usize) -> bool {
        match self {
            Expression::Condition(index) => *index == condition,
            Expression::Not(inner) => inner.mentions(condition),
            Expression::Any(parts)
            | Expression::All(parts)
            | Expression::AtLeastTwo(parts) => {
                parts.iter().any(|part| part.mentions(condition))
            }
        }
    }
}

/// Writes a condition as `#INDEX`.
impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: &[Expression], word: &str| {
            Vec::from_iter(parts.iter().map(Expression::to_string)).join(word)
        };
        match self {
            Expression::Condition(index) => write!(f, "#{index}"),
            Expression::Not(inner) => write!(f, "(NOT {inner})"),
            Expression::Any(parts) | Expression::All(parts)
                if parts.len() == 1 =>
            {
                parts[0].fmt(f)
            }
            Expression::Any(parts) => write!(f, "({})", joined(parts, " OR ")),
            Expression::All(parts) => {
                write!(f, "({})", joined(parts, " AND "))
            }
            Expression::AtLeastTwo(parts) => {
                write!(f, "two of ({})", joined(parts, ", "))
            }
        }
    }
}

fn parse(
    words: &[&str],
    names: Names,
    depth: usize,
) -> Result<Expression, String> {
    if depth > MAX_DEPTH {
        return Err(format!("is nested over {MAX_DEPTH} deep"));
    }
    let parse_all = |parts: Vec<&[&str]>| -> Result<Vec<_>, _> {
        parts.into_iter().map(|part| parse(part, names, depth + 1)).collect()
    };
    if let [first, rest @ ..] = words
        && first.eq_ignore_ascii_case("not")
    {
        return Ok(Expression::Not(Box::new(parse(rest, names, depth + 1)?)));
    }
    if let Some(parts) = split(words, "or") {
        return parse_all(parts).map(Expression::Any);
    }
    if let Some(parts) = split(words, "and") {
        return parse_all(parts).map(Expression::All);
    }
    match words {
        ["(", inner @ .., ")"] => parse(inner, names, depth + 1),
        [name] => names(name).ok_or_else(|| {
            format!("names {}, which is none of its conditions", quoted(name))
        }),
        _ => {
            Err("is not names joined by AND, OR, NOT and parentheses"
                .to_owned())
        }
    }
}

/// Splits at an operator outside parentheses, if there is one.
fn split<'a>(
    words: &'a [&'a str],
    operator: &str,
) -> Option<Vec<&'a [&'a str]>> {
    let mut depth = 0;
    let is_operator = |word: &&str| {
        depth += i64::from(*word == "(") - i64::from(*word == ")");
        depth == 0 && word.eq_ignore_ascii_case(operator)
    };
    let parts: Vec<_> = words.split(is_operator).collect();
    (parts.len() > 1).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(written: &str) -> Result<Expression, String> {
        Expression::parse(written, &|name| {
            ["a", "b", "c"]
                .iter()
                .position(|known| *known == name)
                .map(Expression::Condition)
        })
    }

    #[test]
    fn and_binds_tighter_than_or_and_a_leading_not_takes_the_rest() {
        type Meaning = fn(bool, bool, bool) -> bool;
        let cases: [(&str, Meaning); 5] = [
            ("a OR b AND c", |a, b, c| a || b && c),
            ("(a or b) and (c)", |a, b, c| (a || b) && c),
            ("a AND NOT b AND c", |a, b, c| a && !b && c),
            ("NOT a AND b", |a, b, _| !(a && b)),
            ("(NOT a) AND b", |a, b, _| !a && b),
        ];
        for (written, meaning) in cases {
            for bits in 0..8 {
                let held = [1, 2, 4].map(|bit| bits & bit != 0);
                let holds =
                    read(written).unwrap().holds(&|index| Some(held[index]));
                assert_eq!(
                    holds,
                    Some(meaning(held[0], held[1], held[2])),
                    "{written}"
                );
            }
        }
    }

    #[test]
    fn an_unknown_condition_matters_only_if_it_could_decide() {
        let with = |a| {
            read("a AND NOT b")
                .unwrap()
                .holds(&|index| (index == 0).then_some(a))
        };
        assert_eq!([with(true), with(false)], [None, Some(false)]);
    }

    #[test]
    fn what_cannot_be_read_is_refused() {
        for written in
            ["", "a b", "a AND", "(a", "a OR d", &"NOT ".repeat(10_000)]
        {
            assert!(read(written).is_err(), "{written}");
        }
    }
}
