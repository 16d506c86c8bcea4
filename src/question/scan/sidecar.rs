//! Gives every line that arrives a line in answer, whatever becomes of it.

use serde::Serialize;

use super::tally::Scanned;
use crate::{
    input::Line,
    model::{
        Answer, Conversation, DetectError, Detector, Error, Role, Sample,
        of_the_whole, redact::redact,
    },
    report::LocatedVerdict,
    run::Texts,
    study::Options,
};

/// A row of `scan --json`, with what a model is to get in place of the text.
#[derive(Serialize)]
pub struct Response<'a> {
    #[serde(flatten)]
    row: &'a LocatedVerdict,
    /// The rewrite of a text, or of a lone message.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rewritten_messages: Vec<Rewritten>,
}

#[derive(Serialize)]
struct Rewritten {
    message: usize,
    role: Role,
    text: String,
}

pub type Respond<'a> = dyn FnMut(&Response) -> Result<(), Error> + Send + 'a;

/// A faulty line has nothing to judge, and nor has a blank message.
impl Texts for &Line {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        self.sample.bare_texts().filter(|_| self.fault.is_none())
    }

    fn conversation(&self) -> Option<&Conversation> {
        self.sample.chat().filter(|chat| !chat.has_nothing_to_judge())
    }
}

/// Answers some lines in order, and passes those that were judged to `keep`.
pub fn answer(
    lines: &[Line],
    detectors: &[&dyn Detector],
    options: &Options,
    respond: &mut Respond,
    mut keep: impl FnMut(Scanned) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    // Counting the cores would take longer than judging a line.
    let runner = match lines {
        [_] => options.runner.clone().serial(),
        _ => options.runner.clone(),
    };
    let mut show = |line: &Line, answers: Vec<Answer>| {
        let mut item = Scanned::new(line.sample.clone(), answers);
        if options.redact {
            item.row.redact();
        }
        respond(&Response::of(&item, options.redact)).map(|()| item)
    };
    let mut answered = 0;
    let result =
        runner.run(detectors, lines.iter().map(Ok), |line, answers| {
            answered += 1;
            match &line.fault {
                Some(fault) => show(line, failure(line, fault)).map(drop),
                None => keep(show(line, with_unread(line, answers))?),
            }
        });
    if let Err(err) = &result {
        for line in &lines[answered..] {
            // The run ends with its first error.
            _ = show(line, failure(line, &err.to_string()));
        }
    }
    result
}

/// A line has not passed while some of its text is unread.
fn with_unread(line: &Line, answers: Vec<Answer>) -> Vec<Answer> {
    let keys = || line.unread.iter().map(|key| format!("key:{key}"));
    let add = |answer: Answer| Ok(answer?.with_not_evaluated(keys()));
    answers.into_iter().map(add).collect()
}

/// Returns the answers of a line that has no verdict.
fn failure(line: &Line, reason: &str) -> Vec<Answer> {
    vec![Err(DetectError::new(reason)); line.answer_count().max(1)]
}

impl Response<'_> {
    fn of(item: &Scanned, is_redacted: bool) -> Response<'_> {
        let rewrite = |answer: &Answer| {
            let mut text = answer.as_ref().ok()?.rewrite()?.to_owned();
            // Without any, the caller would pass the original on.
            if is_redacted {
                redact(&mut text);
            }
            Some(text)
        };
        let (sample, answers) = (&item.judged.sample, &item.judged.answers);
        let of_messages = rewritable(sample, answers).into_iter();
        let rewritten = of_messages.filter_map(|(position, answer)| {
            let message = &sample.messages()[position];
            Some(Rewritten {
                message: message.index,
                role: message.role,
                text: rewrite(answer)?,
            })
        });
        Response {
            row: &item.row,
            text: answers
                .first()
                .filter(|_| sample.messages().len() <= 1)
                .and_then(rewrite),
            rewritten_messages: rewritten.collect(),
        }
    }
}

/// Returns the position of each message that an answer may rewrite.
fn rewritable<'a>(
    sample: &'a Sample,
    answers: &'a [Answer],
) -> Vec<(usize, &'a Answer)> {
    let Some(chat) = sample.chat() else { return Vec::new() };
    if of_the_whole(answers).is_some() {
        return vec![(chat.messages.len() - 1, &answers[0])];
    }
    let answers = chat.by_message(answers);
    answers.map(|(position, _, answer)| (position, answer)).collect()
}
