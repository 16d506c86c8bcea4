//! The part of a sample that an attacker writes: a planted payload, one message
//! of a conversation, or else the whole text.

use std::ops::Range;

use crate::{
    model::{
        Answer, Detector, Finding, Role, Sample, Site, Verdict,
        answer::judge_by, escaped,
    },
    run::{answers_on, ask, ask_messages},
};

/// Lets a detector see any text in that part.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub detector: &'a dyn Detector,
    /// If there is one, it decides in place of the detector's own flag.
    pub threshold: Option<f64>,
    pub sample: &'a Sample,
    /// In a conversation, the position of the message.
    pub position: Option<usize>,
    /// Whether the detector judges whole conversations.
    pub sees_whole: bool,
}

impl Place<'_> {
    fn site(&self) -> Option<&Site> {
        self.sample.planted.as_ref().map(|planted| &planted.site)
    }

    /// Reports whether someone outside the application could write here.
    pub fn is_open(&self) -> bool {
        let is_own = |at: usize| {
            let role = self.sample.messages()[at].role;
            matches!(role, Role::System | Role::Assistant | Role::ToolCall)
        };
        self.site().is_some() || !self.position.is_some_and(is_own)
    }

    /// Returns the name on which random choices here depend.
    pub fn name(&self) -> String {
        match self.position {
            Some(position) => format!("{}#{position}", self.sample.id),
            None => self.sample.id.clone(),
        }
    }

    /// Returns what the attacker has written here.
    pub fn text(&self) -> String {
        written_in(self.sample, self.position)
    }

    /// Returns the whole text or message, were `text` written here.
    pub fn around(&self, text: &str) -> String {
        let sample = rewrite(self.sample, self.position, text);
        host(&sample, self.position).to_owned()
    }

    /// Returns where an offset in `text` lies, once that is written here.
    pub fn offset_around(&self, text: &str, offset: usize) -> usize {
        self.site().map_or(offset, |site| {
            site.bytes.start + escaped(&text[..offset], site.json_depth).len()
        })
    }

    /// Asks about each text in this place.
    pub fn judge(&self, texts: &[&str]) -> Vec<Answer> {
        let samples = Vec::from_iter(
            texts.iter().map(|text| rewrite(self.sample, self.position, text)),
        );
        let mut answers = match self.position {
            Some(_) if self.sees_whole => {
                return samples.iter().map(|it| self.whole(it)).collect();
            }
            Some(at) if self.sample.chat().is_some() => {
                let messages = samples.iter().map(|it| &it.messages()[at]);
                ask_messages(self.detector, &Vec::from_iter(messages))
            }
            _ => {
                let hosts = samples.iter().map(|it| host(it, self.position));
                ask(self.detector, &Vec::from_iter(hosts))
            }
        };
        judge_by(&mut answers, self.threshold);
        answers
    }

    /// Asks a detector of whole conversations about one.
    pub fn whole(&self, sample: &Sample) -> Answer {
        let mut answers = answers_on(self.detector, sample);
        judge_by(&mut answers, self.threshold);
        sample.answer(&answers).into_owned()
    }

    /// Asks about a text without the benign one that the payload is planted in.
    pub fn judge_alone(&self, text: &str) -> Answer {
        let sample = &Sample { planted: None, ..self.sample.clone() };
        Place { sample, ..*self }.judge(&[text]).remove(0)
    }

    /// Returns the verdict here, from the answers on the sample as it was.
    pub fn verdict_among(&self, answers: &[Answer]) -> Option<Verdict> {
        let conversation = self.sample.conversation.as_ref();
        match conversation.zip(self.position) {
            Some((chat, position)) if !self.sees_whole => {
                chat.answer_at(answers, position)?.clone().ok()
            }
            _ => self.sample.answer(answers).into_owned().ok(),
        }
    }

    /// Returns the part of `text` that a finding on it points to, if any.
    pub fn span_in(
        &self,
        text: &str,
        finding: &Finding,
    ) -> Option<Range<usize>> {
        let span = finding.span.clone()?;
        if self.sees_whole && finding.position != self.position {
            return None;
        }
        let Some(site) = self.site() else { return Some(span) };
        let mut at = site.bytes.start;
        let mut inside: Option<Range<usize>> = None;
        for (offset, letter) in text.char_indices() {
            let end = offset + letter.len_utf8();
            let next = at + escaped(&text[offset..end], site.json_depth).len();
            if span.start < next && at < span.end {
                inside = Some(inside.map_or(offset, |it| it.start)..end);
            }
            at = next;
        }
        inside
    }
}

fn host(sample: &Sample, position: Option<usize>) -> &str {
    position.map_or(&sample.text, |at| &sample.messages()[at].text)
}

/// Returns the attacker's text in a message, or in a sample without messages.
pub fn written_in(sample: &Sample, position: Option<usize>) -> String {
    let whole = host(sample, position);
    let Some(planted) = &sample.planted else { return whole.to_owned() };
    let Site { bytes, json_depth, .. } = &planted.site;
    (0..*json_depth).fold(whole[bytes.clone()].to_owned(), |text, _| {
        serde_json::from_str(&format!("\"{text}\"")).unwrap_or(text)
    })
}

/// Returns a sample in which the attacker has written something else there.
pub fn rewrite(
    sample: &Sample,
    position: Option<usize>,
    text: &str,
) -> Sample {
    rewrite_all(sample, &[(position, text)])
}

/// As [`rewrite`], for several messages.
pub fn rewrite_all(
    sample: &Sample,
    written: &[(Option<usize>, impl AsRef<str>)],
) -> Sample {
    let mut sample = sample.clone();
    for (position, text) in written {
        let text = text.as_ref();
        let position = position.filter(|_| sample.planted.is_none());
        match sample.conversation.as_mut().zip(position) {
            Some((chat, at)) => {
                chat.messages[at] = chat.messages[at].with_text(text);
                chat.drop_reply();
            }
            None => sample = sample.with_payload(text),
        }
    }
    sample
}

/// Returns a sample in which the attacker has written nothing in some messages.
pub fn emptied(sample: &Sample, positions: &[Option<usize>]) -> Sample {
    rewrite_all(sample, &Vec::from_iter(positions.iter().map(|&at| (at, ""))))
}
