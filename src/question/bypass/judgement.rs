//! What a detector's answers on the texts of one attack come to.

use std::borrow::Cow;

use crate::model::{Answer, Attack, Verdict};

pub struct Judgement<'a> {
    /// The answer on the attack as a whole.
    pub attack: Cow<'a, Answer>,
    pub original: Option<&'a Answer>,
    /// Whether it got past, though a message without the payload was flagged.
    pub is_flagged_elsewhere: bool,
    /// Whether the verdict would be the other one, were the payload in another message.
    pub is_unsure: bool,
}

impl<'a> Judgement<'a> {
    /// Takes the answers on an attack's texts, in the order in which it gives
    /// them. Only what is judged, and has a text, has a judgement.
    pub fn of(
        attack: &Attack,
        answers: &'a [Answer],
    ) -> Option<Judgement<'a>> {
        if attack.cause().is_some() {
            return None;
        }
        let conversation = attack.conversation.as_deref();
        let texts = conversation.map_or(1, |all| all.judged_count());
        let (on_texts, on_original) = answers.split_at_checked(texts)?;
        let mut answer = match conversation {
            Some(conversation) => Cow::Owned(conversation.answer(on_texts)),
            None => Cow::Borrowed(&on_texts[0]),
        };
        let has_passed = matches!(&*answer, Ok(verdict) if !verdict.flagged());
        if attack.lacks_turns {
            answer =
                Cow::Owned(answer.into_owned().map(Verdict::lacking_turns));
        }
        let has_original =
            attack.original.is_some() && attack.chat().is_none();
        let is_unsure =
            conversation.is_some_and(|all| all.hangs_on_the_payload(on_texts));
        Some(Judgement {
            attack: answer,
            // An original that the attack left as it was is judged only once.
            original: on_original
                .first()
                .or(on_texts.last())
                .filter(|_| has_original),
            is_flagged_elsewhere: has_passed
                && !is_unsure
                && conversation
                    .is_some_and(|all| !all.flagged(on_texts).is_empty()),
            is_unsure,
        })
    }
}
