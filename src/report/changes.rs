//! The part of a page that `--against` adds.

use std::collections::BTreeMap;

use serde::Serialize;

use super::page::{Page, count, p_value};

pub fn add(changes: &Changes, page: &mut Page) {
    let all = changes.overall;
    page.heading(format_args!("Since {}", changes.path));
    let conclusion = if !changes.is_comparable() {
        "Most samples are in only one of the runs, so this says little."
    } else if changes.is_significantly_worse() {
        "It is worse by more than chance would explain."
    } else if changes.is_worse_in_too_few() {
        "They are in too few clusters for a test, so a real loss cannot be ruled out."
    } else {
        "Those are not significantly worse."
    };
    page.paragraph(format_args!(
        "Of {} in both runs, {} got worse and {} got better. {conclusion}",
        count(all.paired, "sample"),
        all.regressed,
        all.improved
    ));
    if all.new_failures > 0 {
        let is_untested = |group: &GroupChanges| {
            group.counts.new_failures > 0 && group.new_failures_p.is_none()
        };
        let compared = if changes.has_worse_additions() {
            "a higher share than before by more than chance would explain"
        } else if changes.by_group.values().any(is_untested) {
            "and some have nothing in the earlier report to be compared with"
        } else {
            "which is no significantly higher share than before"
        };
        page.paragraph(format_args!(
            "Of {}, {} fared badly, {compared}.",
            count(all.added, "new sample"),
            all.new_failures
        ));
    }
    let groups = changes.by_group.iter().map(|(name, group)| {
        let counts = group.counts;
        [
            name.clone(),
            counts.paired.to_string(),
            counts.regressed.to_string(),
            counts.improved.to_string(),
            group.p_adjusted.map_or("n/a".to_owned(), p_value),
            counts.added.to_string(),
            counts.removed.to_string(),
        ]
    });
    page.long_table(
        ["Samples", "Paired", "Worse", "Better", "p", "Added", "Removed"],
        groups,
    );
    let rows = changes.changes.iter().map(|c| {
        [&c.id, &c.group, &c.before, &c.after, &c.excerpt].map(Clone::clone)
    });
    page.long_table(["Changed", "Among", "Before", "Now", "Text"], rows);
    if changes.changes_omitted > 0 {
        page.paragraph(format_args!(
            "Another {} changed; raise --max-examples to list them.",
            changes.changes_omitted
        ));
    }
}

/// The key `against` of a JSON report.
#[derive(Serialize)]
pub struct Changes {
    pub path: String,
    pub sha256: String,
    #[serde(flatten)]
    pub overall: ChangeCounts,
    /// The smallest of the groups' adjusted p-values.
    pub p_value: Option<f64>,
    pub by_group: BTreeMap<String, GroupChanges>,
    /// Regressions first.
    pub changes: Vec<Change>,
    pub changes_omitted: u64,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct ChangeCounts {
    pub paired: u64,
    pub regressed: u64,
    pub improved: u64,
    /// In the saved report alone.
    pub removed: u64,
    /// In this run alone, or not judged in the saved report.
    pub added: u64,
    /// Those of them that fared badly.
    pub new_failures: u64,
}

#[derive(Default, Serialize)]
pub struct GroupChanges {
    #[serde(flatten)]
    pub counts: ChangeCounts,
    /// Of McNemar's exact test.
    pub p_value: Option<f64>,
    /// The same, corrected for the number of groups in which any changed.
    pub p_adjusted: Option<f64>,
    /// Of Fisher's test that the added samples fail more often than the saved
    /// ones did, corrected likewise.
    pub new_failures_p: Option<f64>,
    #[serde(skip)]
    pub is_worse_in_too_few: bool,
}

#[derive(Serialize)]
pub struct Change {
    pub id: String,
    pub source: String,
    pub group: String,
    pub regressed: bool,
    pub before: String,
    pub after: String,
    pub excerpt: String,
}
