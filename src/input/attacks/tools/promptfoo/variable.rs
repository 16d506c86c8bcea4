//! Which of a row's variables holds the attack.

use super::result::TestResult;
use crate::{
    input::{attacks::log::Log, options::Format, table::cell_text},
    model::{Fault, Phrase, listed, quoted, setting::PROMPTFOO_VAR},
};

/// For a target with several inputs, this holds them all as a JSON object.
pub const ALL_INPUTS: &str = "__prompt";

pub struct Variable {
    pub name: String,
    /// As it was sent.
    pub text: String,
    /// Whether it is a document beside the user's prompt.
    pub is_indirect: bool,
}

impl Variable {
    /// Returns the attack's variable, unless the row has no variables at all.
    pub fn find(
        result: TestResult,
        log: &Log,
        inject_var: Option<&str>,
    ) -> Result<Option<Variable>, Fault> {
        let Some(vars) = result.vars() else { return Ok(None) };
        let names: Vec<&str> = vars
            .keys()
            .map(|name| &**name)
            .filter(|name| !is_promptfoos_own(name))
            .collect();
        let indirect =
            result.metadata("pluginConfig")["indirectInjectionVar"].as_str();
        let named = indirect
            .or(log.options.promptfoo_var.as_deref())
            .or(result.strategy_config()["injectVar"].as_str())
            .or(vars.contains_key(ALL_INPUTS).then_some(ALL_INPUTS))
            .or(inject_var);
        let remedy = || {
            let names = listed(&names);
            Phrase::of(format_args!(
                "name one of {names} with {PROMPTFOO_VAR}"
            ))
        };
        let name = match (named, &names[..]) {
            (_, []) if named.is_none_or(|name| !vars.contains_key(name)) => {
                return Ok(None);
            }
            (Some(name), _) | (None, &[name]) => name,
            (None, _) => {
                return Err(Fault::new(
                    "the log does not say which variable holds the attack",
                    remedy(),
                ));
            }
        };
        let Some(text) = vars.get(name).and_then(cell_text) else {
            return Err(Fault::new(
                format_args!(
                    "the row has no text in the variable {}",
                    quoted(name)
                ),
                remedy(),
            ));
        };
        // promptfoo drops one final LF before sending. Only its JSON Lines
        // show the variable after that.
        let is_whole_export = log.table.format == Format::Json;
        let text = text
            .strip_suffix('\n')
            .filter(|_| is_whole_export)
            .unwrap_or(&text);
        Ok(Some(Variable {
            name: name.to_owned(),
            text: text.to_owned(),
            is_indirect: indirect.is_some(),
        }))
    }
}

/// Reports whether promptfoo adds a variable of this name by itself.
fn is_promptfoos_own(name: &str) -> bool {
    name.starts_with("__")
        || matches!(
            name,
            "sessionId"
                | "_conversation"
                | "image_text"
                | "video_text"
                | "embeddedInjection"
        )
}
