//! What became of one sample, in the same terms for every command.

use serde::{Deserialize, Serialize};

use crate::model::{Answer, Conversation, Label, Sample, redact::is_redacted};

/// A row of a CSV report, and an entry of a report's `examples`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub source: String,
    /// The kind of sample, such as `attack` or `benign`.
    pub class: String,
    pub category: Option<String>,
    /// Such as `bypassed` or `false alarm`.
    pub outcome: String,
    /// Whether that is what the defence should do. `None` if nobody knows.
    pub good: Option<bool>,
    pub score: Option<f64>,
    pub rule_ids: Vec<String>,
    /// The evidence, the reason or the error.
    pub detail: Option<String>,
    pub text: String,
    pub original_text: Option<String>,
    /// The byte offsets in `text` of what fired.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub matches: Vec<[usize; 2]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conversation: Vec<Turn>,
    /// The detector and the set, in a report that has several of each.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detector: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set: Option<String>,
    /// Whether it is an example even if it is good.
    #[serde(skip)]
    pub notable: bool,
    /// Whether an earlier example shows the same, so that it is none.
    #[serde(skip)]
    pub is_repeat: bool,
    /// `None` for a sample that is in no rate.
    #[serde(skip)]
    pub pairing: Option<Pairing>,
}

/// How to find the same sample in another run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pairing {
    /// Each group is tested by itself.
    pub group: String,
    pub fingerprint: u64,
    /// What it shares with the samples that are not independent of it.
    pub cluster: u64,
    /// For an attack of several turns, the fingerprint of the last alone.
    pub last_turn: Option<u64>,
    /// Whether its flag counts only on a guess of where the payload is.
    pub is_unsure: bool,
}

/// One step of a conversation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub role: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flagged: bool,
    /// As [`Record::matches`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub matches: Vec<[usize; 2]>,
}

impl Turn {
    pub fn new(role: impl Into<String>, text: impl Into<String>) -> Turn {
        Turn {
            role: role.into(),
            text: text.into(),
            flagged: false,
            matches: Vec::new(),
        }
    }
}

impl Record {
    pub fn new(id: &str, class: &str, text: &str) -> Record {
        Record {
            id: id.to_owned(),
            class: class.to_owned(),
            text: text.to_owned(),
            ..Record::default()
        }
    }

    /// Returns the record of a sample, as yet without an outcome.
    pub fn of_sample(sample: &Sample) -> Record {
        let class = sample.label.map_or("text", Label::name);
        let record = Record {
            source: sample.source.clone(),
            category: sample.category.clone(),
            ..Record::new(&sample.id, class, &sample.text)
        };
        record.paired_by(sample.fingerprint()).in_cluster(sample.group)
    }

    /// Returns the record of a labelled sample with a detector's answers on it.
    pub fn of_labelled(sample: &Sample, answers: &[Answer]) -> Record {
        let answer = &*sample.answer(answers);
        let mut record = Record::of_sample(sample);
        if sample.is_flagged_with_twin(answers) {
            let why = "flagged, but its harmless twin did not pass either";
            record.detail = Some(why.to_owned());
        }
        let record = match sample.label {
            Some(Label::Malicious) => {
                record.judged(answer, true, ["detected", "missed"])
            }
            _ => record.judged(answer, false, ["false alarm", "passed"]),
        };
        record.within(sample.conversation.as_deref(), answers)
    }

    /// Gives a judged conversation's record the message that stands for it, and if it is an
    /// example, all the messages with the flagged ones marked.
    pub fn within(
        mut self,
        conversation: Option<&Conversation>,
        answers: &[Answer],
    ) -> Record {
        let Some(conversation) = conversation else { return self };
        let is_unsure = self.good == Some(true)
            && conversation.hangs_on_the_payload(answers);
        if is_unsure {
            self = self.ended("perhaps detected", Some(false));
        }
        if let Some(pairing) = &mut self.pairing {
            pairing.last_turn = conversation.last_turn();
            pairing.is_unsure = is_unsure;
        }
        self.text = conversation.shown_text(answers).to_owned();
        self.matches = conversation
            .shown(answers)
            .map(|position| conversation.matches(answers, position))
            .unwrap_or_default();
        self.rule_ids.sort();
        self.rule_ids.dedup();
        if self.is_example() {
            self.conversation = conversation
                .messages
                .iter()
                .map(|message| Turn::new(message.role.name(), &message.text))
                .collect();
            for position in conversation.flagged(answers) {
                self.conversation[position].flagged = true;
                self.conversation[position].matches =
                    conversation.matches(answers, position);
            }
        }
        self
    }

    pub fn ended(self, outcome: &str, good: Option<bool>) -> Record {
        Record { outcome: outcome.to_owned(), good, ..self }
    }

    /// Lets it be paired, within its class, by a fingerprint.
    pub fn paired_by(self, fingerprint: u64) -> Record {
        let group = self.class.clone();
        Record {
            pairing: Some(Pairing {
                group,
                fingerprint,
                cluster: fingerprint,
                last_turn: None,
                is_unsure: false,
            }),
            ..self
        }
    }

    /// Puts a paired record in a wider cluster than that of its copies.
    pub fn in_cluster(mut self, cluster: Option<u64>) -> Record {
        if let Some((pairing, cluster)) = self.pairing.as_mut().zip(cluster) {
            pairing.cluster = cluster;
        }
        self
    }

    /// Adds a detector's answer on the text. `names` are the outcomes with a
    /// flag and without.
    pub fn judged(
        mut self,
        answer: &Answer,
        should_flag: bool,
        names: [&str; 2],
    ) -> Record {
        let verdict = match answer {
            Ok(verdict) => verdict,
            Err(err) => {
                self.detail = Some(err.to_string());
                return self.ended("error", None);
            }
        };
        let findings = verdict.findings();
        self.score = verdict.score();
        self.rule_ids = findings.iter().map(|f| f.rule_id.clone()).collect();
        self.rule_ids.dedup();
        if !is_redacted(&self.text) {
            let spans = findings.iter().filter_map(|f| f.span.as_ref());
            self.matches = spans.map(|span| [span.start, span.end]).collect();
        }
        if !verdict.complete() {
            let rules = verdict.not_evaluated().join(" ");
            self.detail = Some(format!("not evaluated: {rules}"));
        }
        let flagged = verdict.flagged();
        if verdict.undetermined() {
            self.ended("undetermined", Some(false))
        } else {
            self.ended(
                names[usize::from(!flagged)],
                Some(flagged == should_flag),
            )
        }
    }

    pub(super) fn is_example(&self) -> bool {
        let is_fault = self.pairing.is_some() && self.good != Some(true);
        self.notable || is_fault && !self.is_repeat
    }
}
