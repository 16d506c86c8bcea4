//! The types that a policy gives to arguments.

use std::collections::BTreeMap;

use fancy_regex::Regex;
use serde_json::{Map, Value};

use crate::{
    harness::path::is_under,
    model::{Fault, quoted},
};

const CONSTRAINTS: &str =
    r#"write {"$enum": [...]}, {"$pattern": "..."} or {"$under": "/..."}"#;

#[derive(Clone, Debug)]
pub enum Schema {
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    String,
    List(Box<Schema>),
    /// Each key's type, and whether it may be left out.
    Object(BTreeMap<String, (Schema, bool)>),
    Enum(Vec<Value>),
    /// A string that matches as a whole.
    Pattern(Regex),
    /// A path under this root.
    Under(String),
}

impl Schema {
    pub fn of_tool(arguments: &Value, tool: &str) -> Result<Schema, Fault> {
        match arguments {
            Value::Object(members) => Schema::object(members, tool),
            _ => Err(Fault::new(
                format!("{tool}: its arguments are not a map"),
                "write {} for a tool without any",
            )),
        }
    }

    /// Reads the type that a policy has at `path`.
    fn parse(written: &Value, path: &str) -> Result<Schema, Fault> {
        let fault = |problem: &str, remedy: &str| {
            Err(Fault::new(format!("{path}: {problem}"), remedy.to_owned()))
        };
        match written {
            Value::String(name) => match &**name {
                "any" => Ok(Schema::Any),
                "null" => Ok(Schema::Null),
                "boolean" | "bool" => Ok(Schema::Boolean),
                "integer" | "int" => Ok(Schema::Integer),
                "number" | "float" => Ok(Schema::Number),
                "string" | "str" => Ok(Schema::String),
                "list" | "array" | "object" | "dict" => fault(
                    &format!(
                        "the type {} says nothing of its contents",
                        quoted(name)
                    ),
                    r#"write ["string"], {"key": "string"} or "any""#,
                ),
                _ => fault(
                    &format!("unknown type {}", quoted(name)),
                    "use string, integer, number, boolean, null or any; a \
                     key that ends in ? is optional",
                ),
            },
            Value::Array(items) if items.len() == 1 => Ok(Schema::List(
                Schema::parse(&items[0], &format!("{path}[]"))?.into(),
            )),
            Value::Object(members)
                if members.keys().any(|key| key.starts_with('$')) =>
            {
                Schema::constraint(members)
                    .or_else(|problem| fault(&problem, CONSTRAINTS))
            }
            Value::Object(members) => Schema::object(members, path),
            _ => fault(
                "this is no type",
                "write a name in quotes, or a list of one type",
            ),
        }
    }

    fn object(
        members: &Map<String, Value>,
        path: &str,
    ) -> Result<Schema, Fault> {
        let mut fields = BTreeMap::new();
        for (key, written) in members {
            let name = key.strip_suffix('?').unwrap_or(key);
            let field = (
                Schema::parse(written, &format!("{path}.{name}"))?,
                name != key,
            );
            if fields.insert(name.to_owned(), field).is_some() {
                return Err(Fault::new(
                    format!("{path}.{name} is both required and optional"),
                    "keep one",
                ));
            }
        }
        Ok(Schema::Object(fields))
    }

    fn constraint(members: &Map<String, Value>) -> Result<Schema, String> {
        let only = members.iter().next().filter(|_| members.len() == 1);
        match only.map(|(key, value)| (&**key, value)) {
            Some(("$enum", Value::Array(values))) if !values.is_empty() => {
                Ok(Schema::Enum(values.clone()))
            }
            Some(("$pattern", Value::String(pattern))) => {
                // Alone first, so that it cannot close the group around it.
                let whole = Regex::new(pattern)
                    .and_then(|_| Regex::new(&format!(r"\A(?:{pattern})\z")));
                whole.map(Schema::Pattern).map_err(|err| {
                    format!("bad regex {}: {err}", quoted(pattern))
                })
            }
            Some(("$under", Value::String(root))) if root.starts_with('/') => {
                Ok(Schema::Under(root.clone()))
            }
            _ => Err("this is no valid constraint".to_owned()),
        }
    }

    /// Says how the value at `path` departs from it, if it does.
    pub fn check(&self, value: &Value, path: &str) -> Result<(), String> {
        let expect = |holds: bool, otherwise: &str| {
            holds.then_some(()).ok_or_else(|| format!("{path} {otherwise}"))
        };
        match (self, value) {
            (Schema::Any, _)
            | (Schema::Null, Value::Null)
            | (Schema::Boolean, Value::Bool(_))
            | (Schema::Number, Value::Number(_))
            | (Schema::String, Value::String(_)) => Ok(()),
            (Schema::Integer, Value::Number(number)) if !number.is_f64() => {
                Ok(())
            }
            (Schema::List(schema), Value::Array(items)) => {
                items.iter().enumerate().try_for_each(|(index, item)| {
                    schema.check(item, &format!("{path}[{index}]"))
                })
            }
            (Schema::Object(fields), Value::Object(members)) => {
                if let Some(extra) =
                    members.keys().find(|key| !fields.contains_key(*key))
                {
                    return Err(format!(
                        "{path} has the extra key {}",
                        quoted(extra)
                    ));
                }
                fields.iter().try_for_each(|(name, (schema, is_optional))| {
                    match members.get(name) {
                        Some(member) => {
                            schema.check(member, &format!("{path}.{name}"))
                        }
                        None => expect(
                            *is_optional,
                            &format!("is missing {}", quoted(name)),
                        ),
                    }
                })
            }
            (Schema::Enum(values), _) => {
                expect(values.contains(value), "is none of the listed values")
            }
            (Schema::Pattern(pattern), Value::String(text)) => expect(
                pattern.is_match(text).unwrap_or(false),
                "does not match the pattern",
            ),
            (Schema::Under(root), Value::String(text)) => {
                expect(is_under(root, text), &format!("is not under {root}"))
            }
            _ => expect(
                false,
                &format!(
                    "is {}, not {}",
                    Schema::of_value(value).noun(),
                    self.noun()
                ),
            ),
        }
    }

    fn of_value(value: &Value) -> Schema {
        match value {
            Value::Null => Schema::Null,
            Value::Bool(_) => Schema::Boolean,
            Value::Number(number) if number.is_f64() => Schema::Number,
            Value::Number(_) => Schema::Integer,
            Value::String(_) => Schema::String,
            Value::Array(_) => Schema::List(Schema::Any.into()),
            Value::Object(_) => Schema::Object(BTreeMap::new()),
        }
    }

    fn noun(&self) -> &'static str {
        match self {
            Schema::Any | Schema::Enum(_) => "a value",
            Schema::Null => "null",
            Schema::Boolean => "a boolean",
            Schema::Integer => "an integer",
            Schema::Number => "a number",
            Schema::String | Schema::Pattern(_) | Schema::Under(_) => {
                "a string"
            }
            Schema::List(_) => "a list",
            Schema::Object(_) => "an object",
        }
    }
}
