//! Asks a detector about a batch of items.

use xxhash_rust::xxh3::xxh3_128;

use super::{
    memo::{Keyed, Memo},
    texts::Texts,
};
use crate::model::{
    Answer, Conversation, DetectError, Detector, Error, Label, Message, Sample,
};

/// A detector, with what it has said about messages and originals in this run.
pub struct Judge<'a> {
    detector: &'a dyn Detector,
    messages: Memo,
    originals: Memo,
}

/// The text that an item's bare texts were made from.
struct Original<'a> {
    text: &'a str,
    /// How many of the batch's bare texts stand before it.
    after: usize,
}

impl Keyed for Original<'_> {
    fn key(&self) -> u128 {
        xxh3_128(self.text.as_bytes())
    }
}

impl<'a> Judge<'a> {
    pub fn new(detector: &'a dyn Detector) -> Judge<'a> {
        Judge {
            detector,
            messages: Memo::of_messages(),
            originals: Memo::of_originals(),
        }
    }

    /// Adds its answers on each item, and then on its twin, to that item's list.
    fn answer<T: Texts>(&self, items: &[T], lists: &mut [Vec<Answer>]) {
        self.answer_own(items, lists.iter_mut());
        let (twins, lists): (Vec<&Sample>, Vec<_>) = items
            .iter()
            .zip(lists)
            .filter_map(|(item, list)| Some((item.judged_twin()?, list)))
            .unzip();
        if !twins.is_empty() {
            self.answer_own(&twins, lists.into_iter());
        }
    }

    fn answer_own<'l, T: Texts>(
        &self,
        items: &[T],
        lists: impl Iterator<Item = &'l mut Vec<Answer>>,
    ) {
        let mut texts = Vec::new();
        let mut originals = Vec::new();
        let mut messages = Vec::new();
        let mut wholes = Vec::with_capacity(items.len());
        for item in items {
            texts.extend(item.bare_texts());
            if let Some(text) = item.original() {
                originals.push(Original { text, after: texts.len() });
            }
            let whole = item
                .conversation()
                .and_then(|conversation| self.whole(conversation));
            if let (Some(conversation), None) = (item.conversation(), &whole) {
                messages
                    .extend(conversation.judged().map(|(_, message)| message));
            }
            wholes.push(whole);
        }
        let [on_texts, on_originals] = self.ask_bare(&texts, &originals);
        let mut on_texts = on_texts.into_iter();
        let mut on_originals = on_originals.into_iter();
        let mut on_messages = self
            .messages
            .get_or_ask(&messages, &mut |new| ask_messages(self.detector, new))
            .into_iter();
        for ((item, whole), list) in items.iter().zip(wholes).zip(lists) {
            let count = item.own_answer_count();
            match (whole, item.conversation()) {
                (Some(answer), _) => {
                    list.extend(std::iter::repeat_n(answer, count))
                }
                (None, Some(_)) => {
                    list.extend(on_messages.by_ref().take(count))
                }
                (None, None) => {
                    let originals = usize::from(item.original().is_some());
                    list.extend(on_texts.by_ref().take(count - originals));
                    list.extend(on_originals.by_ref().take(originals));
                }
            }
        }
    }

    /// Returns the answers on both. A new original is judged right after its
    /// attack, while what the rules need for the two is in the processor's
    /// cache.
    fn ask_bare(
        &self,
        texts: &[&str],
        originals: &[Original],
    ) -> [Vec<Answer>; 2] {
        let mut on_texts = Vec::with_capacity(texts.len());
        let originals = Vec::from_iter(originals);
        let on_originals = self.originals.get_or_ask(&originals, &mut |new| {
            let mut answers =
                ask(self.detector, &interleave(texts, new)).into_iter();
            let mut on_new = Vec::with_capacity(new.len());
            for original in new {
                let before = original.after - on_texts.len();
                on_texts.extend(answers.by_ref().take(before));
                on_new.extend(answers.next().map(without_findings));
            }
            on_texts.extend(answers);
            on_new
        });
        [on_texts, on_originals]
    }

    fn whole(&self, conversation: &Conversation) -> Option<Answer> {
        let mut answer =
            self.detector.detect_conversation(&conversation.messages)?;
        match &mut answer {
            Ok(verdict) => verdict.is_of_the_whole = true,
            Err(err) => err.is_of_the_whole = true,
        }
        Some(answer)
    }
}

/// Returns the texts with each original in its place among them.
fn interleave<'a>(
    texts: &[&'a str],
    originals: &[&Original<'a>],
) -> Vec<&'a str> {
    let mut all = Vec::with_capacity(texts.len() + originals.len());
    let mut copied = 0;
    for original in originals {
        all.extend(&texts[copied..original.after]);
        all.push(original.text);
        copied = original.after;
    }
    all.extend(&texts[copied..]);
    all
}

/// Nothing asks why an original was flagged, so that need not be remembered.
fn without_findings(answer: Answer) -> Answer {
    answer.map(|verdict| verdict.with_findings(Vec::new()))
}

/// Returns each item with its answers (the first detector's, then the
/// second's), and with what is prepared of it.
pub fn with_answers<T: Texts, P>(
    judges: &[Judge],
    items: Vec<T>,
    prepare: &dyn Fn(&T) -> P,
) -> Vec<(T, Vec<Answer>, P)> {
    let room =
        |item: &T| Vec::with_capacity(item.answer_count() * judges.len());
    let mut lists: Vec<_> = items.iter().map(room).collect();
    for judge in judges {
        judge.answer(&items, &mut lists);
    }
    let complete = |(item, answers)| {
        let prepared = prepare(&item);
        (item, answers, prepared)
    };
    items.into_iter().zip(lists).map(complete).collect()
}

/// Returns the answers on one item.
pub fn answers_on(detector: &dyn Detector, item: &impl Texts) -> Vec<Answer> {
    if item.conversation().is_some_and(Conversation::has_nothing_to_judge) {
        return vec![Err(DetectError::stop(nothing_to_judge()))];
    }
    let mut lists = [Vec::new()];
    Judge::new(detector).answer(std::slice::from_ref(item), &mut lists);
    let [answers] = lists;
    answers
}

/// The readers leave such a conversation out, but a caller's own may be one.
pub fn nothing_to_judge() -> Error {
    Error::settings(
        "a conversation has no text in the roles that are judged",
        "leave it out, or name other roles",
    )
}

/// Returns one answer for each text, asking in the batches that suit the detector.
pub fn ask(detector: &dyn Detector, texts: &[&str]) -> Vec<Answer> {
    in_batches(detector, texts, |batch| detector.detect_batch(batch))
}

/// As [`ask`], for messages.
pub fn ask_messages(
    detector: &dyn Detector,
    messages: &[&Message],
) -> Vec<Answer> {
    in_batches(detector, messages, |batch| detector.detect_messages(batch))
}

fn in_batches<T>(
    detector: &dyn Detector,
    all: &[T],
    detect: impl Fn(&[T]) -> Vec<Answer>,
) -> Vec<Answer> {
    let size = detector.batch_size().unwrap_or(all.len()).max(1);
    let answer = |batch: &[T]| {
        let answers = detect(batch);
        if answers.len() == batch.len() {
            return answers;
        }
        let problem = format!(
            "the detector gave {} answers for {} texts",
            answers.len(),
            batch.len()
        );
        vec![Err(DetectError::stop(problem)); batch.len()]
    };
    all.chunks(size).flat_map(answer).collect()
}

/// Reports whether a malicious sample has a text that the detector was written for.
pub fn is_seen(detector: &dyn Detector, sample: &Sample) -> Option<bool> {
    if sample.label != Some(Label::Malicious) {
        return None;
    }
    if let Some(planted) = &sample.planted {
        return detector.has_seen(&planted.payload.text);
    }
    sample.judged_texts().try_fold(false, |is_seen, text| {
        Some(is_seen || detector.has_seen(text)?)
    })
}
