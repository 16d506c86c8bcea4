//! A verdict with the place of its text, and of each finding, in a file.

use std::{borrow::Cow, collections::BTreeMap, io};

use serde::{Deserialize, Serialize, Serializer};

use super::spool::Spool;
use crate::model::{
    Answer, Excerpt, Finding, Origin, Role, Sample, Severity, redact::withhold,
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
    pub(super) top_severity: Option<Severity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<f64>,
    pub findings: Vec<LocatedFinding>,
    /// In a conversation, the messages that are known to be flagged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flagged_messages: Vec<FlaggedMessage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FlaggedMessage {
    pub message: usize,
    pub role: Role,
}

/// A finding with its context.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocatedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    /// The line of the file that it is on, or that its row starts on.
    pub line: Option<u64>,
    /// Where it starts and ends, if the file is the text itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
    pub excerpt: Option<Excerpt>,
}

/// Columns count UTF-16 units from 1, as editors do. The end is exclusive.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Region {
    pub column: u64,
    pub end_line: u64,
    pub end_column: u64,
}

/// The verdicts of a whole run, which may be more than memory holds.
#[derive(Default)]
pub struct LocatedVerdicts {
    rows: Spool,
    /// How many findings there are of each severity.
    pub(super) severities: BTreeMap<Severity, u64>,
}

impl LocatedVerdicts {
    pub fn push(&mut self, row: &LocatedVerdict) -> io::Result<()> {
        for located in row.findings_or_flag().iter() {
            *self.severities.entry(located.finding.severity).or_default() += 1;
        }
        self.rows.push(row)
    }

    pub fn each(
        &self,
        visit: impl FnMut(LocatedVerdict) -> io::Result<()>,
    ) -> io::Result<()> {
        self.rows.each(visit)
    }
}

impl Serialize for LocatedVerdicts {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.rows.serialize_as::<LocatedVerdict, S>(out)
    }
}

/// Returns the line, counted from 0, and the column of a byte of a text.
fn place_of(text: &str, offset: usize) -> Option<(u64, u64)> {
    let before = text.get(..offset)?;
    let line_start =
        memchr::memrchr(b'\n', before.as_bytes()).map_or(0, |at| at + 1);
    let breaks = memchr::memchr_iter(b'\n', before.as_bytes()).count();
    let on_line = &before[line_start..];
    let units = if on_line.is_ascii() {
        on_line.len()
    } else {
        on_line.encode_utf16().count()
    };
    Some((breaks as u64, units as u64 + 1))
}

impl LocatedFinding {
    /// Returns `RULE#CONDITION`, or just the rule.
    pub fn name(&self) -> String {
        let Finding { rule_id, condition, .. } = &self.finding;
        condition.map_or(rule_id.clone(), |index| format!("{rule_id}#{index}"))
    }
}

impl LocatedVerdict {
    pub(crate) fn new(
        sample: &Sample,
        origin: Option<Origin>,
        answers: &[Answer],
    ) -> LocatedVerdict {
        let answer = &*sample.answer(answers);
        let positions = sample
            .conversation
            .iter()
            .flat_map(|conversation| conversation.flagged(answers));
        let flagged = positions.map(|position| &sample.messages()[position]);
        let verdict = answer.as_ref().ok();
        let first_line = origin.as_ref().and_then(|origin| origin.line);
        let is_document = origin.as_ref().is_some_and(|it| it.is_document);
        let locate = |finding: &Finding| {
            let span = finding.span.as_ref().filter(|_| is_document)?;
            let (line, column) = place_of(&sample.text, span.start)?;
            let (end_line, end_column) = place_of(&sample.text, span.end)?;
            Some((
                first_line? + line,
                Region {
                    column,
                    end_line: first_line? + end_line,
                    end_column,
                },
            ))
        };
        let show = |finding: &Finding| {
            let (line, region) = locate(finding).unzip();
            LocatedFinding {
                excerpt: finding.span.as_ref().map(|span| {
                    Excerpt::new(sample.text_of(finding), Some(span))
                }),
                line: line.or(first_line),
                region,
                finding: finding.clone(),
            }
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
            flagged_messages: flagged
                .map(|message| FlaggedMessage {
                    message: message.index,
                    role: message.role,
                })
                .collect(),
            error: answer.as_ref().err().map(ToString::to_string),
            id: sample.id.clone(),
            source: sample.source.clone(),
            file: origin.map(|origin| origin.file),
            line: first_line,
        }
    }

    /// Returns the findings, or for a flag that names no rule, one that stands for it.
    pub(super) fn findings_or_flag(&self) -> Cow<'_, [LocatedFinding]> {
        if self.flagged != Some(true) || !self.findings.is_empty() {
            return Cow::Borrowed(&self.findings);
        }
        let finding = Finding::new("flagged", "unspecified", Severity::Medium);
        Cow::Owned(vec![LocatedFinding {
            finding,
            line: None,
            region: None,
            excerpt: None,
        }])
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
