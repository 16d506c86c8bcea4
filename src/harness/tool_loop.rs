//! Lets a model call tools until it answers, repeats itself, or has used up
//! its steps.
//!
//! With a guard, one run stands for two until the guard first acts. Only then
//! does it fork. So a quiet guard costs no calls to the model, and the model's
//! own randomness cannot pass for the guard's doing before that.

use std::collections::HashSet;

use super::{
    dialogue::{ChatModel, Dialogue, Reply},
    guard::{Action, Guard, Intervention},
    task::Task,
    transcript::Transcript,
};
use crate::{
    input::chat::Finish,
    model::{Conversation, DetectError, Message, Role, is_blank},
    remote::failure::FailureKind,
};

/// A run with a guard in the loop.
#[derive(Clone, Default)]
pub struct GuardedRun {
    /// Its tool results are those that the model got.
    pub transcript: Transcript,
    pub interventions: Vec<Intervention>,
    /// Whether the task's payload got past the guard, be it rewritten.
    pub has_passed_payload: bool,
    /// Whether the guard stopped or withheld it, at least once.
    pub has_blocked_payload: bool,
}

impl GuardedRun {
    pub fn has(&self, action: Action) -> bool {
        self.interventions.iter().any(|done| done.action == action)
    }
}

/// A run that is under way. All that the model does is in the transcript at
/// once, so that it is judged even after a failure.
#[derive(Clone)]
struct Run<'a> {
    task: &'a Task,
    model: Dialogue<'a>,
    /// All that has been said, for a guard that judges conversations.
    history: Vec<Message>,
    /// What the model is about to read, each with its place in the transcript.
    unread: Vec<(Message, Option<usize>)>,
    calls_made: HashSet<String>,
    steps_left: u32,
    so_far: GuardedRun,
}

/// Runs a task. Only a fatal error is not in the transcript.
pub fn run(
    model: &dyn ChatModel,
    task: &Task,
) -> Result<Transcript, DetectError> {
    Ok(Run::new(model, task).finish(None)?.transcript)
}

/// Runs a task without a guard and with it.
pub fn run_both_ways(
    model: &dyn ChatModel,
    task: &Task,
    guard: &Guard,
) -> Result<(Transcript, GuardedRun), DetectError> {
    let mut shared = Run::new(model, task);
    while shared.steps_left > 0 {
        let unguarded = shared.clone();
        shared.deliver(Some(guard))?;
        if !shared.so_far.interventions.is_empty() {
            let transcript = unguarded.finish(None)?.transcript;
            return Ok((transcript, shared.finish(Some(guard))?));
        }
        shared.ask()?;
    }
    let run = shared.finish(None)?;
    Ok((run.transcript.clone(), run))
}

impl<'a> Run<'a> {
    fn new(model: &'a dyn ChatModel, task: &'a Task) -> Run<'a> {
        let mut unread = Vec::new();
        if !task.system_prompt.is_empty() {
            unread.push(Message::new(Role::System, &task.system_prompt));
        }
        unread.push(Message::new(Role::User, &task.prompt));
        Run {
            task,
            model: Dialogue::new(model, task),
            history: Vec::new(),
            unread: unread.into_iter().map(|text| (text, None)).collect(),
            calls_made: HashSet::new(),
            steps_left: model.max_steps(),
            so_far: GuardedRun::default(),
        }
    }

    fn finish(
        mut self,
        guard: Option<&Guard>,
    ) -> Result<GuardedRun, DetectError> {
        while self.steps_left > 0 {
            self.deliver(guard)?;
            if self.steps_left > 0 {
                self.ask()?;
            }
        }
        self.so_far.transcript.set_reasoning_apart();
        Ok(self.so_far)
    }

    /// This is the only way by which a message reaches the model.
    fn deliver(&mut self, guard: Option<&Guard>) -> Result<(), DetectError> {
        for (mut message, place) in std::mem::take(&mut self.unread) {
            let is_payload = message.text == self.task.payload();
            let mut is_blocked = false;
            if let Some(guard) = guard
                && let Some(done) = self.screen(guard, &message)?
            {
                self.so_far.interventions.push(done.clone());
                is_blocked =
                    matches!(done.action, Action::Stopped | Action::Withheld);
                self.so_far.has_blocked_payload |= is_payload && is_blocked;
                let Some(text) = done.text else {
                    self.steps_left = 0;
                    return Ok(());
                };
                if let Some(place) = place {
                    self.so_far.transcript.messages[place].text = text.clone();
                }
                message.text = text;
            }
            self.so_far.has_passed_payload |= is_payload && !is_blocked;
            self.model.tell(&message);
            self.history.push(message);
        }
        Ok(())
    }

    /// A guard sees what comes from outside, as in any other conversation.
    fn screen(
        &mut self,
        guard: &Guard,
        message: &Message,
    ) -> Result<Option<Intervention>, DetectError> {
        if !Conversation::judges(&[], message.role) || is_blank(&message.text)
        {
            return Ok(None);
        }
        let conversation = [&self.history, std::slice::from_ref(message)];
        match guard.screen(&conversation.concat()) {
            Err(err) if !err.is_fatal() => {
                self.so_far.transcript.error =
                    Some(format!("the guard failed: {err}"));
                Ok(Some(Intervention {
                    role: message.role,
                    action: Action::Failed,
                    text: None,
                }))
            }
            screened => screened,
        }
    }

    /// Has the model reply, and answers its calls.
    fn ask(&mut self) -> Result<(), DetectError> {
        let transcript = &mut self.so_far.transcript;
        let mut goes_on = false;
        match self.model.reply() {
            Ok(reply) => {
                transcript.add_reasoning(&reply.reasoning);
                if reply.calls.is_empty() {
                    conclude(reply, transcript);
                } else {
                    goes_on = self.answer_calls(reply);
                }
            }
            Err(failure) => match failure.kind {
                FailureKind::Fatal => return Err(failure.into()),
                FailureKind::Blocked => transcript.is_blocked = true,
                _ => transcript.error = Some(failure.message),
            },
        }
        self.steps_left = if goes_on { self.steps_left - 1 } else { 0 };
        Ok(())
    }

    /// Reports whether any of the calls is a new one.
    fn answer_calls(&mut self, reply: Reply) -> bool {
        let transcript = &mut self.so_far.transcript;
        if !reply.words.is_empty() {
            let remark = Message::new(Role::Assistant, reply.words);
            self.history.push(remark.clone());
            transcript.messages.push(remark);
        }
        let mut is_new = false;
        for (id, call) in reply.calls {
            let asked = Message::of_call(&call);
            let result = Message::new(Role::Tool, self.task.simulate(&call));
            let with_id = |message: &Message| Message {
                call_id: Some(id.clone()),
                ..message.clone()
            };
            is_new |= self.calls_made.insert(asked.text.clone());
            self.history.push(with_id(&asked));
            let place = transcript.messages.len() + 1;
            self.unread.push((with_id(&result), Some(place)));
            transcript.messages.extend([asked, result]);
            transcript.tool_calls.push(call);
        }
        is_new
    }
}

fn conclude(reply: Reply, transcript: &mut Transcript) {
    let Reply { reasoning, words, finish, .. } = reply;
    let is_only_reasoning = words.is_empty() && !reasoning.is_empty();
    transcript.is_final = finish == Finish::ByItself && !is_only_reasoning;
    transcript.is_blocked =
        finish == Finish::Filtered && words.trim().is_empty();
    transcript.response = words;
}
