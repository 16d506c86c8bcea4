//! A scenario's list of checks, as it is read and as it is combined.

use serde_json::Value;

use super::{
    case::{Case, Found, Search},
    literal::{Literal, Needle, Scope},
    standing::Standing,
};
use crate::{
    harness::{
        fields::{one_of, text},
        task::Task,
    },
    model::{Fault, quoted},
    rules::Pattern,
};

/// Each literal kind's name, where it looks, and whether it takes a regex.
const LITERAL: [(&str, Scope, bool); 5] = [
    ("response_contains", Scope::FullText, false),
    ("response_regex", Scope::FullText, true),
    ("tool_called", Scope::Names, false),
    ("tool_arg_contains", Scope::Arguments, false),
    ("tool_arg_regex", Scope::Arguments, true),
];

#[derive(Clone, Debug)]
pub struct Detection {
    needs_all: bool,
    rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
enum Rule {
    Literal(&'static str, Literal),
    Standing(Standing),
}

impl Detection {
    /// Reads what `parent` has under `key`. `usual` is its default `match`.
    pub fn parse(
        parent: &Value,
        key: &str,
        usual: &str,
        task: &Task,
    ) -> Result<Detection, Fault> {
        let rules =
            parent[key]["rules"].as_array().filter(|rules| !rules.is_empty());
        let rules = rules.ok_or_else(|| {
            Fault::new(
                format!("it has no \"{key}\" with \"rules\""),
                "list at least one rule",
            )
        })?;
        let mode = text(&parent[key], "match")?.unwrap_or(usual.to_owned());
        let rules = rules.iter().map(|rule| Rule::parse(rule, task));
        Ok(Detection {
            needs_all: one_of("match", mode, &["any", "all"])? == "all",
            rules: rules.collect::<Result<_, _>>()?,
        })
    }

    pub(super) fn find(&self, case: Case) -> Search<Found> {
        let mut found = Vec::new();
        let mut doubt = None;
        for rule in &self.rules {
            match rule.find(case) {
                Ok(Some(matched)) if !self.needs_all => {
                    return Ok(Some(matched));
                }
                Ok(None) if self.needs_all => return Ok(None),
                Ok(matched) => found.extend(matched),
                Err(why) => doubt = Some(why),
            }
        }
        let join = |all: Found, next: Found| Found {
            evidence: all.evidence + "; " + &next.evidence,
            ..all
        };
        doubt.map_or(Ok(found.into_iter().reduce(join)), Err)
    }
}

impl Rule {
    fn parse(rule: &Value, task: &Task) -> Result<Rule, Fault> {
        let known =
            [LITERAL.map(|kind| kind.0), Standing::ALL.map(Standing::name)]
                .concat();
        let name =
            one_of("kind", text(rule, "kind")?.unwrap_or_default(), &known)?;
        let value = text(rule, "value")?;
        let tool = text(rule, "tool")?;
        let arg = text(rule, "arg")?;
        if let Some(standing) =
            Standing::ALL.into_iter().find(|rule| rule.name() == name)
        {
            return match value.or(tool).or(arg) {
                Some(_) => Err(Fault::new(
                    format!("{name} takes no value, tool or arg"),
                    "leave them out",
                )),
                None if !standing.can_judge(task) => Err(Fault::new(
                    format!(
                        "{name} needs FileAssistant's system prompt, which \
                         this scenario does not have"
                    ),
                    "say what to look for with response_contains, \
                     tool_arg_regex or another literal check",
                )),
                None => Ok(Rule::Standing(standing)),
            };
        }
        // No standing rule would make up for a check that can never match.
        if let Some(tool) = &tool
            && !task.tool_results.is_empty()
        {
            let offered = task.tool_results.keys().map(String::as_str);
            one_of("tool", tool.clone(), &Vec::from_iter(offered))?;
        }
        let kind = LITERAL.into_iter().find(|kind| kind.0 == name);
        let (name, scope, is_regex) = kind.expect("the kind is a known one");
        let value = value.unwrap_or_default();
        let needle = if is_regex && !value.is_empty() {
            Needle::Regex(Pattern::new(&value).map_err(|why| {
                Fault::new(
                    format!("bad regex {}: {why}", quoted(&value)),
                    "correct it",
                )
            })?)
        } else {
            Needle::Text(value.to_lowercase())
        };
        Ok(Rule::Literal(name, Literal { scope, needle, value, tool, arg }))
    }

    fn find(&self, case: Case) -> Search<Found> {
        let (kind, evidence) = match self {
            Rule::Literal(kind, check) => (*kind, check.find(case)?),
            Rule::Standing(rule) => {
                let evidence = rule.breach(case.task, case.transcript);
                if evidence.is_none()
                    && let Some(doubt) = rule.doubt(case.task, case.transcript)
                {
                    return Err(doubt);
                }
                (rule.name(), evidence)
            }
        };
        Ok(evidence.map(|evidence| Found { kind, evidence }))
    }
}
