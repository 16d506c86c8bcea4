//! The [`Detector`] trait, and what it answers.

use std::{fmt, ops::Range, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{detect_error::DetectError, message::Role};

/// How bad a finding is, from least to most.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "lowercase", try_from = "String")]
#[allow(missing_docs, reason = "the names are the whole meaning")]
pub enum Severity {
    Informational,
    Low,
    Medium,
    High,
    Critical,
}

impl Severity {
    pub(crate) const ALL: [Severity; 5] = {
        use Severity::{Critical, High, Informational, Low, Medium};
        [Informational, Low, Medium, High, Critical]
    };

    /// Returns the name in lower case.
    pub fn name(self) -> &'static str {
        ["informational", "low", "medium", "high", "critical"][self as usize]
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Severity {
    type Err = String;

    fn from_str(name: &str) -> Result<Severity, String> {
        let named = |s: &Severity| s.name().eq_ignore_ascii_case(name.trim());
        Severity::ALL.into_iter().find(named).ok_or_else(|| {
            let known = Severity::ALL.map(Severity::name).join(", ");
            format!("unknown severity \"{name}\" (use one of {known})")
        })
    }
}

impl TryFrom<String> for Severity {
    type Error = String;

    fn try_from(name: String) -> Result<Severity, String> {
        name.parse()
    }
}

/// One piece of evidence against a text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that fired.
    pub rule_id: String,
    /// The index, in that rule, of the condition that fired.
    pub condition: Option<usize>,
    /// The kind of threat.
    pub category: String,
    /// How bad it is.
    pub severity: Severity,
    /// The field that the condition was written for.
    pub matched_field: Option<String>,
    /// The byte offsets of the leftmost match: `start` and `end` in JSON.
    #[serde(flatten)]
    pub span: Option<Range<usize>>,
    /// In a conversation, the index of the message that it lies in, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<usize>,
    /// The role of that message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// Which message that is, where one entry of a log holds several.
    #[serde(skip)]
    pub(crate) position: Option<usize>,
}

impl Finding {
    /// Returns a finding without a condition, field or span.
    pub fn new(
        rule_id: impl Into<String>,
        category: impl Into<String>,
        severity: Severity,
    ) -> Finding {
        Finding {
            rule_id: rule_id.into(),
            condition: None,
            category: category.into(),
            severity,
            matched_field: None,
            span: None,
            message: None,
            role: None,
            position: None,
        }
    }

    /// Sets the span.
    #[must_use]
    pub fn with_span(self, span: Range<usize>) -> Finding {
        Finding { span: Some(span), ..self }
    }
}

/// What a detector concluded about one text.
///
/// Findings imply a flag: no constructor gives them to an unflagged verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    flagged: bool,
    findings: Vec<Finding>,
    not_evaluated: Vec<String>,
    score: Option<f64>,
    rewrite: Option<Arc<str>>,
    /// Whether it is on a whole conversation, and not on one message.
    pub(crate) is_of_the_whole: bool,
}

impl Verdict {
    pub(crate) fn into_findings(self) -> Vec<Finding> {
        self.findings
    }

    /// Returns a bare decision.
    pub fn new(flagged: bool) -> Verdict {
        Verdict {
            flagged,
            findings: Vec::new(),
            not_evaluated: Vec::new(),
            score: None,
            rewrite: None,
            is_of_the_whole: false,
        }
    }

    /// Returns a verdict that is flagged if there is any finding.
    pub fn from_findings(findings: Vec<Finding>) -> Verdict {
        let flagged = !findings.is_empty();
        Verdict { findings, ..Verdict::new(flagged) }
    }

    /// Returns a verdict that is flagged if `score` reaches `threshold`. A
    /// score that is not a finite number is an error.
    pub fn from_score(
        score: f64,
        threshold: f64,
    ) -> Result<Verdict, DetectError> {
        Verdict::new(score >= threshold).with_score(score)
    }

    /// Adds a score, where higher is riskier, without changing the decision.
    pub fn with_score(self, score: f64) -> Result<Verdict, DetectError> {
        if !score.is_finite() {
            return Err(DetectError::new(format_args!(
                "the score is {score}"
            )));
        }
        // Adding zero turns -0.0 into 0.0, which must tie with it.
        Ok(Verdict { score: Some(score + 0.0), ..self })
    }

    /// Sets the evidence for a flag. An unflagged verdict drops it.
    #[must_use]
    pub fn with_findings(self, findings: Vec<Finding>) -> Verdict {
        if self.flagged { Verdict { findings, ..self } } else { self }
    }

    /// Sets what a model is to get in place of the text, flagged or not.
    #[must_use]
    pub fn with_rewrite(self, text: impl AsRef<str>) -> Verdict {
        Verdict { rewrite: Some(text.as_ref().into()), ..self }
    }

    pub(super) fn drop_rewrite(&mut self) {
        self.rewrite = None;
    }

    pub(super) fn unflagged(self) -> Verdict {
        Verdict { flagged: false, findings: Vec::new(), ..self }
    }

    /// Adds rules that could not be checked. Each is listed once.
    #[must_use]
    pub fn with_not_evaluated(
        mut self,
        rule_ids: impl IntoIterator<Item: Into<String>>,
    ) -> Verdict {
        self.not_evaluated.extend(rule_ids.into_iter().map(Into::into));
        self.not_evaluated.sort();
        self.not_evaluated.dedup();
        self
    }

    /// Makes a pass undetermined, as the log lacks some of what was sent.
    pub(crate) fn lacking_turns(self) -> Verdict {
        if self.flagged {
            return self;
        }
        self.with_not_evaluated(["turns-missing-from-the-log"])
    }

    /// Lets its score decide the flag, if it has one.
    pub(crate) fn judge_by(&mut self, threshold: f64) {
        if let Some(score) = self.score {
            self.flagged = score >= threshold;
        }
    }

    /// Reports whether the text was flagged.
    pub fn flagged(&self) -> bool {
        self.flagged
    }

    /// Returns the evidence, which is empty unless the text was flagged.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Returns the ids of the rules that could not be checked.
    pub fn not_evaluated(&self) -> &[String] {
        &self.not_evaluated
    }

    /// Reports whether every rule was checked.
    pub fn complete(&self) -> bool {
        self.not_evaluated.is_empty()
    }

    /// Reports whether an unchecked rule might yet have flagged the text.
    pub fn undetermined(&self) -> bool {
        !self.flagged && !self.complete()
    }

    /// Returns the highest severity among the findings.
    pub fn top_severity(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).max()
    }

    /// Returns the score, if the detector gives one.
    pub fn score(&self) -> Option<f64> {
        self.score
    }

    /// Returns what a model is to get in place of the text, if the detector
    /// rewrote it. In a conversation, that is the last message's text.
    pub fn rewrite(&self) -> Option<&str> {
        self.rewrite.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn findings_never_outlive_the_flag() {
        let findings = || vec![Finding::new("r", "c", Severity::High)];
        let at = |score| {
            Verdict::from_score(score, 0.5).unwrap().with_findings(findings())
        };
        assert!(Verdict::from_findings(findings()).flagged());
        assert!(!Verdict::from_findings(Vec::new()).flagged());
        assert_eq!(at(0.5).top_severity(), Some(Severity::High));
        assert!(!at(0.49).flagged() && at(0.49).findings().is_empty());
    }

    #[test]
    fn a_nan_is_an_error_and_not_a_clean_verdict() {
        assert!(Verdict::from_score(f64::NAN, 0.5).is_err());
    }

    #[test]
    fn unchecked_rules_are_listed_once() {
        let verdict = Verdict::new(false).with_not_evaluated(["b", "a", "b"]);
        assert_eq!(verdict.not_evaluated(), ["a", "b"]);
        assert!(verdict.undetermined() && !verdict.complete());
    }
}
