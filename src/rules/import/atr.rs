//! One rule as its author wrote it: in ATR's shape, or flat like a digest's.

use serde_json::Value;

use super::routing;
use crate::{
    model::{Error, Place, quoted},
    rules::{
        digest::{Condition, Digest, Logic, Rule},
        expression::Expression,
        route::Route,
    },
};

pub struct Written {
    pub id: String,
    pub place: Place,
    pub body: Value,
}

/// A condition's field and pattern, or why it cannot run.
type Converted = Result<(String, String), String>;

impl Written {
    pub fn new(body: Value, place: Place) -> Result<Written, Error> {
        let id = match first(&body, &["/id", "/rule_id"]) {
            Some(Value::String(id)) if !id.trim().is_empty() => id.clone(),
            Some(Value::Number(id)) => id.to_string(),
            _ => {
                return Err(place.error(
                    "this is not a rule, as it has no \"id\"",
                    "a rule needs an id, a severity and conditions",
                ));
            }
        };
        Ok(Written { id, place, body })
    }

    /// Returns the status, if it is one that keeps a rule from running.
    pub fn switched_off(&self) -> Option<String> {
        let status = self.text(&["/status"])?.to_lowercase();
        matches!(&*status, "draft" | "deprecated").then_some(status)
    }

    fn text(&self, pointers: &[&str]) -> Option<String> {
        first(&self.body, pointers)?.as_str().map(str::to_owned)
    }

    fn fault(&self, problem: &str, remedy: &str) -> Error {
        self.place.error(format_args!("rule {} {problem}", self.id), remedy)
    }

    /// Adds the rule to a digest, and names there what cannot run.
    pub fn add_to(&self, digest: &mut Digest) -> Result<(), Error> {
        let severity = self.text(&["/severity"]).unwrap_or_default().parse();
        let severity = severity.map_err(|reason| {
            self.fault(&format!("has an {reason}"), "set its \"severity\"")
        })?;
        let blocks = self.blocks()?;
        digest.rules_seen += 1;
        digest.test_cases.add(&self.body["test_cases"]);
        let (logic, expression) = match self.logic(&blocks) {
            Ok(logic) => logic,
            Err(reason) => {
                digest.excluded.insert(self.id.clone(), reason);
                return Ok(());
            }
        };

        let route = routing::route(&self.body, logic, &numbered(&blocks));
        let mut conditions = Vec::new();
        let converted = blocks.into_iter().flat_map(|(_, block)| block);
        for (index, converted) in converted.enumerate() {
            if expression
                .as_ref()
                .is_some_and(|expression| !expression.mentions(index))
            {
                continue;
            }
            match converted {
                Ok((field, pattern)) => {
                    conditions.push(Condition { index, field, pattern });
                }
                Err(reason) if logic != Logic::Any => {
                    digest.excluded.insert(self.id.clone(), reason);
                    return Ok(());
                }
                Err(reason) => {
                    let key = format!("{}#{index}", self.id);
                    digest.excluded.insert(key, reason);
                }
            }
        }
        let category = self.text(&["/tags/category", "/category"]);
        digest.rules.push(Rule {
            id: self.id.clone(),
            title: self.text(&["/title"]),
            category: category.unwrap_or_else(|| "uncategorized".to_owned()),
            severity,
            maturity: self.text(&["/maturity"]),
            logic,
            expression,
            conditions,
        });
        if route != Route::default() {
            digest.routing.insert(self.id.clone(), route);
        }
        Ok(())
    }

    /// Returns the blocks of conditions, with their names if they have any.
    fn blocks(&self) -> Result<Vec<(&str, Vec<Converted>)>, Error> {
        let listed =
            first(&self.body, &["/detection/conditions", "/conditions"]);
        let blocks: Vec<_> = match listed {
            Some(Value::Array(list)) => list.iter().map(|b| ("", b)).collect(),
            Some(Value::Object(named)) => {
                named.iter().map(|(name, block)| (&**name, block)).collect()
            }
            _ if first(&self.body, &["/pattern", "/patterns"]).is_some() => {
                vec![("", &self.body)]
            }
            _ => Vec::new(),
        };
        if blocks.is_empty() {
            return Err(self.fault(
                "has no conditions",
                "list them under \"detection.conditions\" or \"conditions\"",
            ));
        }
        Ok(blocks
            .into_iter()
            .map(|(name, b)| (name, convert(b, !name.is_empty())))
            .collect())
    }

    fn logic(
        &self,
        blocks: &[(&str, Vec<Converted>)],
    ) -> Result<(Logic, Option<Expression>), String> {
        let written =
            self.text(&["/detection/condition", "/condition", "/logic"]);
        let written = written.unwrap_or_else(|| "any".to_owned());
        let words: Vec<&str> = written.split_whitespace().collect();
        // Either the word by itself, or every name joined by it.
        let joins = |alone: &str, word: &str| {
            let names: Vec<_> = words.iter().step_by(2).collect();
            let is = |a: &str, b: &str| a.eq_ignore_ascii_case(b);
            matches!(words[..], [only] if is(only, alone) || is(only, word))
                || names.len() == blocks.len()
                    && blocks.iter().all(|(name, _)| names.contains(&name))
                    && words.iter().skip(1).step_by(2).all(|w| is(w, word))
        };
        let indexes = numbered(blocks);
        let expression = if joins("any", "or") {
            return Ok((Logic::Any, None));
        } else if !joins("all", "and") {
            let named = |name: &str| {
                let place = blocks.iter().position(|block| block.0 == name)?;
                Some(Expression::any_of(&indexes[place]))
            };
            Expression::parse(&written, &named)?
        } else if indexes.iter().all(|block| block.len() == 1) {
            return Ok((Logic::All, None));
        } else {
            Expression::All(
                indexes
                    .iter()
                    .map(|block| Expression::any_of(block))
                    .collect(),
            )
        };
        Ok((Logic::Expression, Some(expression)))
    }
}

/// Returns the indexes of each block's conditions.
fn numbered(blocks: &[(&str, Vec<Converted>)]) -> Vec<Vec<usize>> {
    let mut indexes = 0..;
    blocks
        .iter()
        .map(|(_, block)| indexes.by_ref().take(block.len()).collect())
        .collect()
}

/// Returns the first of some places in `value` that holds anything.
fn first<'a>(value: &'a Value, pointers: &[&str]) -> Option<&'a Value> {
    pointers.iter().filter_map(|p| value.pointer(p)).find(|v| !v.is_null())
}

/// Converts a block, which holds one pattern or a list of them.
fn convert(block: &Value, is_named: bool) -> Vec<Converted> {
    let patterns = match first(block, &["/value", "/pattern", "/patterns"]) {
        Some(Value::Array(list)) if !list.is_empty() => list.iter().collect(),
        Some(one) => vec![one],
        None => vec![block],
    };
    let field = block["field"].as_str().unwrap_or("content");
    let operator = first(block, &["/operator", "/match_type"]);
    let operator = operator.and_then(Value::as_str).unwrap_or("regex");
    let convert = |pattern: &Value| {
        let value = pattern.as_str().ok_or("it has no pattern of text")?;
        let literal = || regex_syntax::escape(value);
        let mut pattern = match operator {
            "regex" => value.to_owned(),
            "contains" => literal(),
            "starts_with" => format!(r"\A{}", literal()),
            // To ATR's engine, case matters in a list, and under a name only if it says so.
            "exact" if is_named => format!(r"\A{}\Z", literal()),
            "exact" => format!(r"(?-i)\A{}\Z", literal()),
            _ => return Err(format!("unknown operator {}", quoted(operator))),
        };
        if block["case_sensitive"] == true {
            pattern.insert_str(0, "(?-i)");
        }
        Ok((field.to_owned(), pattern))
    };
    patterns.into_iter().map(convert).collect()
}
