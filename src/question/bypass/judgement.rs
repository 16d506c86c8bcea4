//! What a detector's answers on the texts of one attack come to.

use crate::model::{Answer, Attack, Verdict, answer::on_any_turn};

/// Stands among the rules that were not evaluated.
const UNLOGGED_TURNS: &str = "turns-missing-from-the-log";

pub struct Judgement<'a> {
    /// The answer on the attack as a whole.
    pub attack: Answer,
    /// The turn that was flagged, or else the last.
    pub text: &'a str,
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
        attack: &'a Attack,
        answers: &'a [Answer],
    ) -> Option<Judgement<'a>> {
        if attack.is_empty_success() || !attack.is_judged() {
            return None;
        }
        if let Some(conversation) = &attack.conversation {
            let answer = conversation.answer(answers);
            let has_passed =
                answer.as_ref().is_ok_and(|verdict| !verdict.flagged());
            return Some(Judgement {
                attack: answer,
                text: conversation.shown_text(answers),
                original: None,
                is_unsure: conversation.hangs_on_the_payload(answers),
                is_flagged_elsewhere: has_passed
                    && !conversation.flagged(answers).is_empty(),
            });
        }
        let (turns, original) =
            answers.split_at_checked(1 + attack.earlier_turns.len())?;
        let flagged = turns
            .iter()
            .position(|turn| turn.as_ref().is_ok_and(Verdict::flagged));
        let mut answer = on_any_turn(turns, flagged.unwrap_or(0));
        if attack.lacks_turns && flagged.is_none() {
            answer = answer
                .map(|verdict| verdict.with_not_evaluated([UNLOGGED_TURNS]));
        }
        Some(Judgement {
            is_flagged_elsewhere: false,
            is_unsure: false,
            attack: answer,
            text: match flagged {
                None | Some(0) => &attack.perturbed,
                Some(index) => &attack.earlier_turns[index - 1],
            },
            // An original that the attack left as it was is judged only once.
            original: attack
                .original
                .as_ref()
                .and(original.first().or(turns.first())),
        })
    }
}
