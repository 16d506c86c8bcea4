//! One text's result, written as soon as it is known.

use std::{io, io::Write};

use serde::{Deserialize, Serialize};

use super::hidden::visible;
use crate::model::{
    Answer, Excerpt, Finding, Sample, Severity, redact::withhold,
};

/// A line of `scan --json`. It is part of the JSON report's format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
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
    score: Option<f64>,
    pub findings: Vec<Shown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A finding with its context.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shown {
    #[serde(flatten)]
    pub finding: Finding,
    /// The line of the file that it is on, or that its row starts on.
    pub line: Option<u64>,
    pub excerpt: Option<Excerpt>,
}

impl Shown {
    /// Returns `RULE#CONDITION`, or just the rule.
    pub fn name(&self) -> String {
        let Finding { rule_id, condition, .. } = &self.finding;
        condition.map_or(rule_id.clone(), |index| format!("{rule_id}#{index}"))
    }
}

impl Row {
    pub fn new(sample: &Sample, answer: &Answer) -> Row {
        let (verdict, origin) = (answer.as_ref().ok(), sample.origin.as_ref());
        let line = |finding: &Finding| {
            let span = finding
                .span
                .as_ref()
                .filter(|_| origin.is_some_and(|own| own.is_document));
            let before =
                span.and_then(|span| sample.text.as_bytes().get(..span.start));
            let breaks =
                memchr::memchr_iter(b'\n', before.unwrap_or_default());
            Some(origin?.line? + breaks.count() as u64)
        };
        let show = |finding: &Finding| Shown {
            excerpt: finding
                .span
                .as_ref()
                .map(|span| Excerpt::new(&sample.text, Some(span))),
            line: line(finding),
            finding: finding.clone(),
        };
        Row {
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
        self.findings.iter_mut().for_each(|shown| shown.excerpt = None);
        self.error.iter_mut().for_each(withhold);
    }

    /// Writes nothing for a text that was fully evaluated and not flagged.
    pub fn write_text(
        &self,
        with_source: bool,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let status = match (&self.error, self.flagged) {
            (Some(error), _) => format!("ERROR: {error}"),
            (_, Some(true)) => "flagged".to_owned(),
            _ if !self.complete => "UNDETERMINED".to_owned(),
            _ => return Ok(()),
        };
        let source = if with_source && self.source != self.id {
            format!("{}: ", self.source)
        } else {
            String::new()
        };
        let score = self
            .score
            .map(|score| format!(", score {score}"))
            .unwrap_or_default();
        let mut lines = vec![format!("{source}{}: {status}{score}", self.id)];
        for shown in &self.findings {
            let Finding { severity, category, span, .. } = &shown.finding;
            let at = span
                .as_ref()
                .map(|span| format!(", bytes {}..{}", span.start, span.end));
            lines.push(format!(
                "  {} ({severity}, {category}){}",
                shown.name(),
                at.unwrap_or_default()
            ));
            lines.extend(
                shown.excerpt.iter().map(|excerpt| format!("    {excerpt}")),
            );
        }
        if !self.not_evaluated.is_empty() {
            lines.push(format!(
                "  not evaluated: {}",
                self.not_evaluated.join(" ")
            ));
        }
        lines
            .iter()
            .try_for_each(|line| writeln!(out, "{}", visible(line)))?;
        writeln!(out)
    }
}
