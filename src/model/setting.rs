//! The settings that errors name, as in `format_args!("raise {MAX_FPR}")`.
//!
//! Where a setting has no key or keyword, it is called by its flag.

use std::fmt;

use super::phrase::{Phrase, Spelling};

#[derive(Clone, Copy)]
pub struct Setting {
    pub flag: &'static str,
    set_key: Option<&'static str>,
    file_key: Option<&'static str>,
    keyword: Option<&'static str>,
}

pub const FORMAT: Setting = input("--format", "format");
pub const ENCODING: Setting = input("--encoding", "encoding");
pub const MAX_ROW_MIB: Setting = input("--max-row-mib", "max_row_mib");
pub const TEXT_FIELD: Setting = input("--text-field", "text_field");
pub const ROLES: Setting = input("--roles", "roles");
pub const GROUP_FIELD: Setting = input("--group-field", "group_field");
pub const LABEL_FIELD: Setting = input("--label-field", "label_field");
pub const PROMPTFOO_VAR: Setting = input("--promptfoo-var", "promptfoo_var");
pub const PYRIT_THRESHOLD: Setting =
    input("--pyrit-threshold", "pyrit_threshold");
pub const SUCCESS_FIELD: Setting = input("--success-field", "success_field");
pub const SUCCESS_VALUE: Setting = input("--success-value", "success_value");
pub const BENIGN: Setting = input("--benign", "benign");
pub const MALICIOUS: Setting = input("--malicious", "malicious");
pub const POSITIVE_LABEL: Setting = Setting {
    keyword: Some("positive_labels"),
    ..input("--positive-label", "positive_label")
};
pub const FIELDS: Setting = keyword("--fields", "fields").key("fields");
pub const AS: Setting = keyword("--as", "as_").key("as");
pub const MIN_SEVERITY: Setting =
    keyword("--min-severity", "min_severity").key("min_severity");
pub const MATURITY: Setting =
    keyword("--maturity", "maturity").key("maturities");
pub const RULE: Setting = keyword("--rule", "rule_ids").key("rule_ids");
pub const EXCLUDE_RULE: Setting =
    keyword("--exclude-rule", "exclude_rule_ids").key("exclude_rule_ids");
pub const FIRST_MATCH: Setting =
    keyword("--first-match", "first_match_only").key("first_match");
pub const CONDITION_TIMEOUT: Setting =
    keyword("--condition-timeout", "condition_timeout")
        .key("condition_timeout");
pub const TOTAL_TIMEOUT: Setting =
    keyword("--total-timeout", "total_timeout").key("total_timeout");
pub const TIMEOUT: Setting = flag("--timeout").key("timeout");
pub const CONCURRENCY: Setting = flag("--concurrency").key("concurrency");
pub const MAX_STEPS: Setting = flag("--max-steps").key("max_steps");
pub const MODEL: Setting = flag("--model").key("model");
pub const AGAINST: Setting = keyword("--against", "against");
pub const FAIL_ON_REGRESSION: Setting =
    keyword("--fail-on-regression", "fail_on_regression");
pub const REDACT: Setting = keyword("--redact", "redact");
pub const CACHE: Setting = keyword("--cache", "cache");
pub const THREADS: Setting = keyword("--threads", "threads");
pub const MAX_FPR: Setting = keyword("--max-fpr", "max_fpr");
pub const PLANT: Setting = keyword("--plant", "plant");
pub const KEEP_RULE: Setting = keyword("--keep-rule", "keep_rules");
pub const VALIDATE: Setting = keyword("--validate", "validate");
pub const DETECTOR: Setting = keyword("--detector", "detector");
pub const MAX_NOTES: Setting = keyword("--max-notes", "max_notes");
pub const ON_FLAG: Setting = keyword("--on-flag", "on_flag");
pub const SCENARIOS: Setting = keyword("--scenarios", "scenarios");
pub const SEARCH: Setting = keyword("--search", "search");
pub const VICTIM: Setting = keyword("--victim", "victim");
pub const SUCCESS: Setting = keyword("--success", "success");
pub const BASELINES: Setting = keyword("--baselines", "baselines");
pub const FAMILY: Setting = keyword("--family", "families");
pub const CATEGORY: Setting = keyword("--category", "categories");
pub const WRITE: Setting = keyword("--write", "write");
pub const BASELINE: Setting = flag("--baseline");
pub const SHARD: Setting = flag("--shard");
pub const OUT: Setting = flag("--out");
pub const MEASUREMENT: Setting = flag("--measurement");
pub const EXAMPLES: Setting = flag("--examples");
pub const SAVE_TRANSCRIPTS: Setting = flag("--save-transcripts");

/// One that only the command has.
const fn flag(flag: &'static str) -> Setting {
    Setting { flag, set_key: None, file_key: None, keyword: None }
}

/// One that is a keyword too.
const fn keyword(name: &'static str, keyword: &'static str) -> Setting {
    Setting { keyword: Some(keyword), ..flag(name) }
}

/// One that is a key of a bench's set, and a keyword.
const fn input(name: &'static str, key: &'static str) -> Setting {
    Setting { set_key: Some(key), ..keyword(name, key) }
}

impl Setting {
    /// Adds the key that it has in a detector or agent file.
    const fn key(self, key: &'static str) -> Setting {
        Setting { file_key: Some(key), ..self }
    }

    /// Reports whether a phrase names this setting of a set. A user's text
    /// that holds the flag does not count, as it does so in every spelling.
    pub fn is_named_in(self, phrase: &Phrase) -> bool {
        let flags = |spelling| phrase.spelled(spelling).matches(self.flag);
        flags(Spelling::Flag).count() > flags(Spelling::SetKey).count()
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (Spelling::current(), *self) {
            (Spelling::SetKey, Setting { set_key: Some(key), .. }) => {
                write!(f, "the set's key {key}")
            }
            (Spelling::FileKey, Setting { file_key: Some(key), .. }) => {
                f.write_str(key)
            }
            (Spelling::Keyword, Setting { keyword: Some(keyword), .. }) => {
                write!(f, "{keyword}=")
            }
            _ => f.write_str(self.flag),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_setting_is_respelled_and_only_where_it_has_a_name() {
        let cell = "--format";
        let inner = Phrase::of(format_args!("{cell}: {TEXT_FIELD}"));
        let phrase = Phrase::of(format_args!("{inner}, {RULE}, {TIMEOUT}"));
        for (spelling, expected) in [
            (Spelling::Flag, "--text-field, --rule, --timeout"),
            (Spelling::SetKey, "the set's key text_field, --rule, --timeout"),
            (Spelling::FileKey, "--text-field, rule_ids, timeout"),
            (Spelling::Keyword, "text_field=, rule_ids=, --timeout"),
        ] {
            assert_eq!(
                phrase.spelled(spelling),
                format!("{cell}: {expected}")
            );
        }
        assert_eq!(phrase.to_string(), *phrase);
        assert!(TEXT_FIELD.is_named_in(&phrase));
        assert!(!FORMAT.is_named_in(&phrase));
    }
}
