//! The pages of the `rules` commands.

use crate::{
    model::{Excerpt, count},
    report::page::{Page, cell},
    rules::{
        Logic, Pin, Rule,
        explain::{Account, Explanation},
        measurement, selftest,
    },
};

/// How many misses of `rules test` are explained on its page.
const EXPLAINED: usize = 10;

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

fn logic(rule: &Rule) -> String {
    match (&rule.expression, rule.logic) {
        (Some(expression), _) => expression.to_string(),
        (None, Logic::All) => "all its conditions hold".to_owned(),
        (None, _) => "any condition holds".to_owned(),
    }
}

pub fn show(rule: &Rule, excluded: &[(String, String)]) -> Page {
    let mut page = Page::default();
    page.facts([
        ("Rule", rule.id.clone()),
        ("Title", or_unknown(&rule.title)),
        ("Category", rule.category.clone()),
        ("Severity", rule.severity.to_string()),
        ("Maturity", or_unknown(&rule.maturity)),
        ("Fires when", logic(rule)),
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

pub fn explain(rule: &Rule, explanation: &Explanation) -> Page {
    let mut page = Page::default();
    let result = match explanation.fired {
        Some(true) => "fires",
        Some(false) => "does not fire",
        None => "ran out of time",
    };
    page.title = Some(format!("{} {result}", rule.id));
    page.facts([
        ("Rule", rule.id.clone()),
        ("Title", or_unknown(&rule.title)),
        ("Fires when", logic(rule)),
        ("On this text", format!("it {result}")),
    ]);
    for condition in &explanation.conditions {
        page.paragraph(account(condition));
    }
    page
}

fn account(account: &Account) -> String {
    let mut line = format!("Condition {}", account.index);
    if let Some(field) = &account.field {
        line += &format!(" ({field})");
    }
    if let Some(reason) = &account.not_selected {
        line += &format!(" is not selected, as {reason}. If it were");
    }
    line += &format!(": {}", account.why);
    match (&account.excerpt, &account.expected) {
        (Some(excerpt), Some(_)) => format!("{line}. So far: {excerpt}"),
        (Some(excerpt), None) => format!("{line}: {excerpt}"),
        (None, _) => line + ".",
    }
}

/// Says of each case that should have fired why no condition made it.
fn explain_misses(page: &mut Page, failures: &[selftest::FailedCase]) {
    let mut misses =
        failures.iter().filter(|case| case.kind == selftest::Mistake::Missed);
    for case in misses.by_ref().take(EXPLAINED) {
        page.heading(format_args!(
            "Why {} missed {}",
            case.rule_id, case.case
        ));
        for condition in &case.conditions {
            page.paragraph(account(condition));
        }
    }
    let more = misses.count();
    if more > 0 {
        page.paragraph(format_args!("--json explains the other {more}."));
    }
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
    explain_misses(&mut page, &summary.failures);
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
