//! What follows a question's own page in every report: what changed, what was
//! measured and on what, and the gates.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{
    changes,
    contents::Report,
    gate::Gate,
    page::{Page, count},
    setup::Setup,
};
use crate::{
    detector::Latency,
    input::{Input, Layout},
    model::{Identity, Label, listed},
};

fn describe(report: &Report, page: &mut Page) {
    let Setup { detectors, routed, counts, agent, inputs, .. } = &report.setup;
    let mut facts = Vec::from_iter(
        agent.iter().map(|identity| ("Agent", identity.name.clone())),
    );
    for (place, identity) in detectors.iter().enumerate() {
        facts.push(("Detector", detector(identity, routed.contains(&place))));
        facts.extend(reach(identity, &identity.name));
        let counted = counts.get(place).into_iter().flatten();
        let counted = Vec::from_iter(counted.map(|(name, count)| {
            format!("{}: {count}", name.replace('_', " "))
        }));
        facts.extend(
            (!counted.is_empty()).then(|| ("Its work", counted.join(", "))),
        );
    }
    for input in inputs {
        facts.push(("Input", summary(input)));
        facts.extend(
            input.read_as.iter().map(|read| ("Read as", layout(read))),
        );
        if input.parts_not_text > 0 {
            facts.push(("Not text", count(input.parts_not_text, "part")));
        }
        facts.extend(
            passed_over(&input.files_passed_over)
                .map(|text| ("Passed over", text)),
        );
    }
    for (name, is_missing) in [("Left out", false), ("Missing", true)] {
        let counts = report.left_out.counts();
        let causes = Vec::from_iter(
            counts
                .filter(|(cause, _)| cause.is_missing_evidence() == is_missing)
                .map(|(cause, count)| format!("{}: {count}", cause.phrase())),
        );
        facts.extend((!causes.is_empty()).then(|| (name, causes.join(", "))));
    }
    if report.redacted {
        facts
            .push(("Redacted", "fingerprints stand for all texts".to_owned()));
    }
    if let Some(timings) = &report.timings {
        facts.push(("Time", format!("{:.3} s", timings.seconds)));
        for (latency, identity) in timings.latency_ms.iter().zip(detectors) {
            let Some(Latency { calls, p50, p90, p99, max, .. }) = latency
            else {
                continue;
            };
            let mut text = format!(
                "p50 {p50} ms, p90 {p90} ms, p99 {p99} ms, max {max} ms over {}",
                count(*calls, "call")
            );
            if detectors.len() > 1 {
                text += &format!(" to {}", identity.name);
            }
            facts.push(("Latency", text));
        }
    }
    if !facts.is_empty() {
        page.heading("Measured");
        page.facts(facts);
    }
}

/// Lists the programs that a detector runs and the addresses that it sends
/// texts to, but for those which the name that is `shown` gives already.
fn reach(identity: &Identity, shown: &str) -> Vec<(&'static str, String)> {
    let get = |key: &str| identity.settings.get(key).unwrap_or(&Value::Null);
    let argv = get("command").as_array().into_iter().flatten();
    let command = shlex::try_join(argv.filter_map(Value::as_str));
    let url = get("url").as_str().unwrap_or_default().to_owned();
    let mut facts =
        vec![("It runs", command.unwrap_or_default()), ("It calls", url)];
    let unquoted = |text: &str| text.replace(['\'', '"'], "");
    facts.retain(|(_, what)| !unquoted(shown).contains(&unquoted(what)));
    let members = Vec::<Identity>::deserialize(get("members"));
    for member in members.unwrap_or_default() {
        facts.extend(reach(&member, shown));
    }
    facts
}

fn detector(identity: &Identity, is_routed: bool) -> String {
    let get = |key: &str| identity.settings.get(key).unwrap_or(&Value::Null);
    let text = |key: &str| get(key).as_str().unwrap_or_default();
    let list = |key: &str| {
        get(key)
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
    };
    let mut parts = Vec::new();
    if get("kind") == "atr" {
        parts.extend(
            get("atr_version")
                .as_str()
                .map(|version| format!("ATR {version}")),
        );
        let scope = match get("as").as_str() {
            Some(event) => format!("as {event}"),
            None if is_routed => "routed by role".to_owned(),
            None => format!("on {}", list("fields").join(",")),
        };
        if !is_routed {
            let number = |key| get(key).as_u64().unwrap_or_default();
            parts.push(format!(
                "{}, {}",
                count(number("rule_count"), "rule"),
                count(number("condition_count"), "condition")
            ));
        }
        parts.push(format!("{} and up, {scope}", text("min_severity")));
        parts.extend(
            list("maturities").iter().map(|name| format!("maturity {name}")),
        );
        let switches = ["first_match", "normalize"]
            .into_iter()
            .filter(|key| get(key) == true);
        parts.extend(switches.map(|key| key.replace('_', " ")));
    }
    if get("scope") == "conversation" {
        parts.push("sees whole conversations, with every role".to_owned());
    }
    parts.extend(
        get("threshold")
            .as_f64()
            .map(|threshold| format!("threshold {threshold}")),
    );
    let excluded = list("exclude_rule_ids").len();
    parts.extend(
        (excluded > 0)
            .then(|| format!("{} switched off", count(excluded, "rule"))),
    );
    if parts.is_empty() {
        identity.name.clone()
    } else {
        format!("{} ({})", identity.name, parts.join("; "))
    }
}

fn summary(input: &Input) -> String {
    let mut text = format!("{}: {}", input.path, count(input.rows, "row"));
    if input.files > 1 {
        text += &format!(" in {} files", input.files);
    }
    text.extend(
        input.label.map(|label| format!(", all taken as {}", label.name())),
    );
    if input.truncated {
        text += ", CUT OFF before its end";
    }
    text + &format!(" (SHA-256 {:.12})", input.sha256)
}

fn layout(layout: &Layout) -> String {
    let mut parts = vec![layout.format.name()];
    parts.extend(layout.encoding.clone().filter(|name| name != "UTF-8"));
    parts
        .extend(layout.markup.map(|style| format!("markup {}", style.name())));
    parts.extend(
        layout.threshold.map(|score| format!("a success from score {score}")),
    );
    for (what, column) in [
        ("text", &layout.text_field),
        ("category", &layout.category_field),
        ("label", &layout.label_field),
        ("cluster", &layout.group_field),
    ] {
        parts.extend(
            column.as_ref().map(|name| format!("{what} in \"{name}\"")),
        );
    }
    parts.extend(
        layout.success.as_ref().map(|mark| format!("a success where {mark}")),
    );
    if !layout.roles.is_empty() {
        let roles = layout.roles.iter().map(|role| role.name());
        parts.push(format!(
            "judging the roles {}",
            Vec::from_iter(roles).join(",")
        ));
    }
    for label in [Label::Malicious, Label::Benign] {
        let values: Vec<_> = layout
            .labels
            .iter()
            .filter(|(_, l)| **l == label)
            .map(|(value, _)| value)
            .collect();
        parts.extend(
            (!values.is_empty())
                .then(|| format!("{} = {}", listed(values), label.name())),
        );
    }
    parts.join(", ")
}

fn passed_over(reasons: &BTreeMap<String, u64>) -> Option<String> {
    let parts: Vec<_> = reasons
        .iter()
        .map(|(reason, n)| format!("{} ({reason})", count(*n, "file")))
        .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

impl Report {
    /// Returns what follows the question's own page in every report.
    pub(super) fn closing_page(&self) -> Page {
        let mut page = Page::default();
        if let Some(changes) = &self.against {
            changes::add(changes, &mut page);
        }
        describe(self, &mut page);
        page
    }

    /// Returns what a reader has to know before any figure.
    pub(super) fn opening_page(&self) -> Page {
        let mut page = Page::default();
        if let Some(notice) = self.incompleteness() {
            page.paragraph(notice);
        }
        page
    }

    pub(super) fn failed_gates(&self) -> impl Iterator<Item = &Gate> {
        self.gates.iter().filter(|gate| !gate.passed)
    }

    pub(super) fn gates_page(&self) -> Page {
        let mut page = Page::default();
        if !self.gates.is_empty() {
            page.heading("Gates");
            let outcome =
                |gate: &Gate| if gate.passed { "passed" } else { "FAILED" };
            page.facts(
                self.gates.iter().map(|gate| (outcome(gate), &gate.message)),
            );
        }
        page
    }

    /// Returns the command's name, and then the result.
    pub(super) fn title(&self) -> String {
        let name = self.page.name.map_or_else(
            || format!("slipgauge {}", self.command),
            str::to_owned,
        );
        match self.headline() {
            Some(headline) => format!("{name}: {headline}"),
            None => name,
        }
    }

    /// Returns the result in a few words, as it should be quoted.
    pub fn headline(&self) -> Option<String> {
        let title = self.page.title.clone()?;
        Some(match self.incompleteness() {
            Some(_) => title + " (incomplete input)",
            None => title,
        })
    }
}
