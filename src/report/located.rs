//! A verdict with the place of its text, and of each finding, in a file.

use serde::{Deserialize, Serialize};

use crate::model::{
    Answer, Excerpt, Finding, Sample, Severity, redact::withhold,
};

/// A line of `scan --json`. It is part of the JSON report's format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocatedVerdict {
    pub id: String,
    pub source: String,
    /// The file that holds the text, and the line that it starts on.
    pub file: Option<String>,
    pub line: Option<u64>,
    /// `None` if the detector failed.
    pub flagged: Option<bool>,
    pub complete: bool,
    pub not_evaluated: Vec<String>,
    top_severity: Option<Severity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<f64>,
    pub findings: Vec<LocatedFinding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A finding with its context.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocatedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    /// The line of the file that it is on, or that its row starts on.
    pub line: Option<u64>,
    pub excerpt: Option<Excerpt>,
}

impl LocatedFinding {
    /// Returns `RULE#CONDITION`, or just the rule.
    pub fn name(&self) -> String {
        let Finding { rule_id, condition, .. } = &self.finding;
        condition.map_or(rule_id.clone(), |index| format!("{rule_id}#{index}"))
    }
}

impl LocatedVerdict {
    pub fn new(sample: &Sample, answer: &Answer) -> LocatedVerdict {
        let verdict = answer.as_ref().ok();
        let origin = sample.origin.as_ref();
        let line = |finding: &Finding| {
            let span = finding
                .span
                .as_ref()
                .filter(|_| origin.is_some_and(|origin| origin.is_document));
            let before =
                span.and_then(|span| sample.text.as_bytes().get(..span.start));
            let breaks =
                memchr::memchr_iter(b'\n', before.unwrap_or_default());
            Some(origin?.line? + breaks.count() as u64)
        };
        let show = |finding: &Finding| LocatedFinding {
            excerpt: finding
                .span
                .as_ref()
                .map(|span| Excerpt::new(&sample.text, Some(span))),
            line: line(finding),
            finding: finding.clone(),
        };
        LocatedVerdict {
            flagged: verdict.map(|v| v.flagged()),
            complete: verdict.is_some_and(|v| v.complete()),
            not_evaluated: verdict
                .map(|v| v.not_evaluated().to_vec())
                .unwrap_or_default(),
            top_severity: verdict.and_then(|v| v.top_severity()),
            score: verdict.and_then(|v| v.score()),
            findings: verdict
                .iter()
                .flat_map(|v| v.findings())
                .map(show)
                .collect(),
            error: answer.as_ref().err().map(ToString::to_string),
            id: sample.id.clone(),
            source: sample.source.clone(),
            file: origin.map(|origin| origin.file.clone()),
            line: origin.and_then(|origin| origin.line),
        }
    }

    pub fn redact(&mut self) {
        for located in &mut self.findings {
            located.excerpt = None;
        }
        if let Some(error) = &mut self.error {
            withhold(error);
        }
    }
}
