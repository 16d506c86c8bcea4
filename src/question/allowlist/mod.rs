//! Which tool calls may pass?
//!
//! A call passes only if its tool is listed and its arguments match exactly,
//! at every depth. Whatever is not understood is dropped.
//!
//! ```
//! use slipgauge::allowlist::Policy;
//!
//! let policy: Policy = r#"{"search": {"limit": "integer"}}"#.parse()?;
//!
//! let call = r#"{"name": "search", "arguments": {"limit": 3}}"#;
//! assert!(policy.check(call).is_ok());
//! assert_eq!(
//!     policy.check(&call.replace('3', "true")).unwrap_err().to_string(),
//!     "arguments.limit is a boolean, not an integer"
//! );
//! # Ok::<(), slipgauge::Error>(())
//! ```

mod calls;
mod policy;
mod schema;

use serde_json::{Value, json, value::RawValue};

pub use self::policy::{Policy, Reason};
use crate::{
    input::json,
    model::{
        Error, Excerpt,
        redact::{redact, withhold},
    },
    report::{Gate, Record, Report, Setup, page::Page},
    study::{Keep, Records},
};

pub const COMMAND: &str = "allowlist";

/// Checks calls, each in JSON as it was written.
pub fn report(
    policy: &Policy,
    calls: &[&str],
    max_dropped: Option<u64>,
    keep: Keep,
    setup: Setup,
) -> Result<Report, Error> {
    let (is_redacted, mut records) =
        (keep.redact, Records::new(COMMAND, keep)?);
    let (mut allowed, mut dropped, mut rows) =
        (Vec::new(), Vec::new(), Vec::new());
    for (index, &call) in calls.iter().enumerate() {
        let (mut text, mut reason) = (
            call.to_owned(),
            policy.check(call).err().map(|own| own.to_string()),
        );
        if is_redacted {
            redact(&mut text);
            reason.iter_mut().for_each(withhold);
        }
        let record = Record {
            detail: reason.clone(),
            notable: reason.is_some(),
            ..Record::new(&index.to_string(), "call", &text)
        };
        let outcome = if reason.is_some() { "dropped" } else { "allowed" };
        // Only the user knows whether a call should have passed.
        records.extend(|| vec![record.ended(outcome, None)])?;
        let Some(reason) = reason else {
            allowed.push(if is_redacted {
                json!(text).to_string()
            } else {
                text
            });
            continue;
        };
        rows.push([index.to_string(), reason.clone(), Excerpt::start(&text)]);
        // What does not parse whole is given as the text that it is.
        let call = json::exact(&text).unwrap_or(Value::String(text));
        dropped.push(json!({"index": index, "call": call, "reason": reason}));
    }

    let mut page = Page::listing_samples();
    page.headline([("Allowed", allowed.len()), ("Dropped", dropped.len())]);
    page.long_table(["Call", "Dropped because", "Text"], rows);
    let gate = |most| {
        Gate::count("max-dropped", "dropped calls", dropped.len() as u64, most)
    };
    let mut report = Report::new(COMMAND, json!({"dropped": dropped}), page);
    report.gates.extend(max_dropped.map(gate));
    let allowed =
        RawValue::from_string(format!("[{}]", allowed.join(",\n    ")));
    report
        .verbatim
        .insert("allowed", allowed.expect("each of them has parsed"));
    Ok(records.complete(report, setup))
}
