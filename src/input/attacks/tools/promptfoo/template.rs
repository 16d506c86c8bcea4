//! The defender's wording, which promptfoo puts around the attacker's text.

use serde_json::Value;

/// What stands before and after the variable in a filled-in prompt.
pub struct Template<'a> {
    before: &'a str,
    after: &'a str,
    /// The prompt is JSON, as a chat is, so the variable is escaped.
    is_json: bool,
}

impl<'a> Template<'a> {
    /// Works it out from a prompt that was filled in with `variable`.
    pub fn of(filled_in: &'a str, variable: &str) -> Option<Template<'a>> {
        let is_json = filled_in != variable
            && filled_in.starts_with(['[', '{'])
            && serde_json::from_str::<Value>(filled_in).is_ok();
        let inner =
            if is_json { escaped(variable) } else { variable.to_owned() };
        let (before, after) =
            filled_in.split_once(&inner).filter(|_| !inner.is_empty())?;
        Some(Template { before, after, is_json })
    }

    /// Returns what was filled in, if `prompt` was made from this template.
    pub fn remove_from(&self, prompt: &str) -> Option<String> {
        let inner =
            prompt.strip_prefix(self.before)?.strip_suffix(self.after)?;
        if self.is_json {
            serde_json::from_str(&format!("\"{inner}\"")).ok()
        } else {
            Some(inner.to_owned())
        }
    }
}

/// Reports whether a prompt holds a text, as it is or within JSON.
pub fn holds(prompt: &str, text: &str) -> bool {
    !text.is_empty()
        && (prompt.contains(text) || prompt.contains(&escaped(text)))
}

fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
