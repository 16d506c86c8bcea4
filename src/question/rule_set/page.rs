//! The pages of the `rules` commands.

use crate::{
    model::{Excerpt, count},
    report::page::{Page, cell},
    rules::{Logic, Pin, Rule, measurement, selftest},
};

fn or_unknown(value: &Option<String>) -> String {
    value.clone().unwrap_or_else(|| "unknown".to_owned())
}

fn pairs<'a>(
    map: impl IntoIterator<Item = (&'a String, impl ToString)>,
) -> impl Iterator<Item = [String; 2]> {
    map.into_iter().map(|(key, value)| [key.clone(), value.to_string()])
}

pub fn pin(pin: &Pin) -> Page {
    let mut page = Page::default();
    page.facts([
        ("ATR version", or_unknown(&pin.atr_version)),
        ("ATR commit", or_unknown(&pin.atr_commit)),
        ("Digest SHA-256", pin.digest_sha256.clone()),
        ("Rules", format!("{} of {} seen", pin.rules_emitted, pin.rules_seen)),
        ("Conditions", pin.condition_count.to_string()),
    ]);
    page.table(["Field", "Conditions"], pairs(&pin.conditions_by_field));
    if !pin.needs_conversation.is_empty() {
        page.paragraph(format_args!(
            "Conditions on trace.* and behavioral.* need a whole \
             conversation, and cannot run on one string: {}",
            pin.needs_conversation.join(" ")
        ));
    }
    page.table(["Excluded", "Reason"], pairs(&pin.excluded));
    page.table(["Skipped", "Status"], pairs(&pin.skipped));
    page
}

/// Lists rules, each with how many of its conditions are selected.
pub fn list(rules: &[(&Rule, usize)]) -> Page {
    let mut page = Page::default();
    let rows = rules.iter().map(|(rule, count)| {
        let maturity = or_unknown(&rule.maturity);
        let title = rule.title.clone().unwrap_or_default();
        [
            rule.id.clone(),
            rule.severity.to_string(),
            maturity,
            rule.category.clone(),
            count.to_string(),
            title,
        ]
    });
    page.table(
        ["Rule", "Severity", "Maturity", "Category", "Conditions", "Title"],
        rows,
    );
    page
}

pub fn show(rule: &Rule, excluded: &[(String, String)]) -> Page {
    let mut page = Page::default();
    let logic = if rule.logic == Logic::All {
        "all its conditions hold"
    } else {
        "any condition holds"
    };
    page.facts([
        ("Rule", rule.id.clone()),
        ("Title", or_unknown(&rule.title)),
        ("Category", rule.category.clone()),
        ("Severity", rule.severity.to_string()),
        ("Maturity", or_unknown(&rule.maturity)),
        (
            "Fires when",
            rule.expression
                .as_ref()
                .map_or(logic.to_owned(), ToString::to_string),
        ),
    ]);
    let rows = rule
        .conditions
        .iter()
        .map(|c| [c.index.to_string(), c.field.clone(), c.pattern.clone()]);
    page.table(["Condition", "Field", "Pattern"], rows);
    page.table(
        ["Excluded", "Reason"],
        excluded.iter().cloned().map(<[String; 2]>::from),
    );
    page
}

pub fn test(summary: &selftest::Summary) -> Page {
    let mut page = Page::default();
    page.title = Some(format!(
        "{} of {} passed",
        summary.passed.count(),
        count(summary.passed.total(), "test case")
    ));
    page.facts([
        ("Cases passed", summary.passed.to_string()),
        ("Rules tested", summary.rules_tested.to_string()),
        ("Rules without cases", summary.rules_without_cases.len().to_string()),
        ("Rules passed over", summary.rules_passed_over.len().to_string()),
    ]);
    let kinds = summary
        .failures_by_kind
        .iter()
        .map(|(kind, n)| [kind.to_string(), n.to_string()]);
    page.table(["Failure", "Cases"], kinds);
    let failures = summary.failures.iter().map(|case| {
        let texts: Vec<_> = case
            .texts
            .iter()
            .map(|(field, text)| format!("{field}: {text}"))
            .collect();
        [
            case.rule_id.clone(),
            case.case.clone(),
            case.kind.to_string(),
            Excerpt::start(&texts.join("; ")),
        ]
    });
    page.long_table(["Rule", "Case", "Failure", "Text"], failures);
    page.long_table(
        ["Passed over", "Reason"],
        pairs(&summary.rules_passed_over),
    );
    page.long_table(["Excluded", "Reason"], pairs(&summary.excluded));
    page
}

pub fn fp_summary(summary: &measurement::Summary) -> Page {
    let mut page = Page::default();
    let all = &summary.all;
    page.facts([
        ("Generated", or_unknown(&summary.generated_at)),
        ("Commit", or_unknown(&summary.commit)),
        ("Corpora", summary.corpora.join(", ")),
        ("Shapes", summary.shapes.join(", ")),
        ("Benign samples", summary.sample_count.to_string()),
    ]);
    let bound = crate::stats::Rate::new(0, summary.sample_count)
        .ci()
        .unwrap_or_default()[1];
    page.paragraph(format_args!(
        "{} of {} rules were measured in full and fired on nothing, which \
         puts each one's rate below {bound}% with 95% confidence. {} more \
         fired on nothing but were only partly measured, and are not counted \
         as clean.",
        all.clean, all.rules, all.silent_but_partial
    ));
    let lanes = summary.by_maturity.iter().map(|(name, lane)| {
        let [rules, clean, partial, fired] =
            [lane.rules, lane.clean, lane.silent_but_partial, lane.fired]
                .map(|n| n.to_string());
        [name.clone(), rules, clean, partial, fired]
    });
    page.table(
        ["Maturity", "Rules", "Clean", "Silent, partly measured", "Fired"],
        lanes,
    );
    let worst = summary.worst.iter().map(|rule| {
        let note =
            if rule.partial_measurement { "partly measured" } else { "" };
        [
            rule.rule_id.clone(),
            or_unknown(&rule.maturity),
            rule.rate.map_or(rule.fp_count.to_string(), cell),
            note.to_owned(),
        ]
    });
    page.table(["Worst rules", "Maturity", "False positives", "Note"], worst);
    page
}
