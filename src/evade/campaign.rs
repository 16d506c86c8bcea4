//! Tries each tactic on each sample.
//!
//! The adaptive search learns from one attack for the next. So that threads
//! cannot change what it knows, the attacks go in waves, and each search knows
//! only what the earlier waves found.

use super::{
    adaptive::{Knowledge, Lesson},
    attacked::AttackedSample,
    case::Case,
    place::Place,
    positions::positions,
    tactic::{Settings, Tactic},
    victim::{Check, Victim},
};
use crate::{
    model::{
        Detector, Error, Label, Sample,
        answer::{all_survivable, judge_by},
        of_the_whole,
    },
    run::{Runner, answers_on},
};

/// Waves double up to this many attacks.
const WIDEST_WAVE: usize = 32;

pub struct Campaign<'a> {
    pub detector: &'a dyn Detector,
    /// If there is one, it decides in place of the detector's own flag.
    pub threshold: Option<f64>,
    pub tactics: &'a [Tactic<'a>],
    pub settings: &'a Settings,
    pub victim: Option<&'a Victim<'a>>,
}

impl Campaign<'_> {
    /// Passes what became of each labelled sample to `sink`, in their order.
    /// The adaptive search takes sentences from `context`, and from the benign
    /// samples that the detector passes.
    pub fn run(
        &self,
        samples: impl Iterator<Item = Result<Sample, Error>> + Send,
        context: &[&Sample],
        runner: &Runner,
        sink: impl FnMut(AttackedSample) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let workers = Some(self.workers(runner));
        let is_adaptive = |it: &Tactic| matches!(it, Tactic::Adaptive(_));
        if !self.tactics.iter().any(is_adaptive) {
            let nothing = Knowledge::default();
            let work = |sample| {
                let mut attacked = self.judge(sample)?;
                self.attack(&mut attacked, &nothing)?;
                Ok(attacked)
            };
            return runner.each(workers, samples, work, sink);
        }
        let mut all = Vec::new();
        let keep = |judged| {
            all.push(judged);
            Ok(())
        };
        runner.each(workers, samples, |it| self.judge(it), keep)?;
        self.attack_in_waves(&mut all, context, runner)?;
        all.into_iter().try_for_each(sink)
    }

    fn attack_in_waves(
        &self,
        all: &mut [AttackedSample],
        context: &[&Sample],
        runner: &Runner,
    ) -> Result<(), Error> {
        let passed = all.iter().filter(|it| {
            it.label == Label::Benign
                && it.before.as_ref().is_ok_and(|verdict| !verdict.flagged())
        });
        let benign =
            passed.map(|it| &it.sample).chain(context.iter().copied());
        let mut knowledge = Knowledge::of(benign, self.settings.seed);
        let mut waiting =
            all.iter_mut().filter(|it| it.is_flagged_attack()).peekable();
        let mut done = 0;
        while waiting.peek().is_some() {
            let size = done.clamp(1, WIDEST_WAVE);
            let mut lessons = Vec::new();
            runner.each(
                Some(self.workers(runner)),
                waiting.by_ref().take(size).map(Ok),
                |attacked| self.attack(attacked, &knowledge),
                |learnt| {
                    lessons.extend(learnt);
                    Ok(())
                },
            )?;
            knowledge.learn(lessons);
            done += size;
        }
        Ok(())
    }

    /// The detector, the victim and the attacker each keep to their own share.
    fn workers(&self, runner: &Runner) -> usize {
        let attackers =
            self.tactics.iter().filter_map(|tactic| match tactic {
                Tactic::Rewrite(attacker) => {
                    Some(attacker.agent.concurrency())
                }
                _ => None,
            });
        attackers
            .chain([self.detector.concurrency()])
            .map(|concurrency| runner.workers(concurrency))
            .chain(self.victim.map(Victim::workers))
            .fold(1, usize::max)
    }

    /// Asks about a sample as it is.
    fn judge(&self, sample: Sample) -> Result<AttackedSample, Error> {
        let label = sample.required_label()?;
        let mut answers = all_survivable(answers_on(self.detector, &sample))?;
        judge_by(&mut answers, self.threshold);
        let before = sample.answer(&answers).into_owned();
        if sample.conversation.is_none() {
            answers.clear();
        }
        Ok(AttackedSample {
            sample,
            label,
            before,
            on_messages: answers,
            attempts: Vec::new(),
            check: None,
        })
    }

    /// Tries every tactic on a flagged attack, or their disguises on a benign
    /// sample.
    fn attack(
        &self,
        attacked: &mut AttackedSample,
        knowledge: &Knowledge,
    ) -> Result<Vec<Lesson>, Error> {
        let mut lessons = Vec::new();
        let is_attack = attacked.is_flagged_attack();
        if attacked.label == Label::Malicious && !is_attack {
            return Ok(lessons);
        }
        let place = Place {
            detector: self.detector,
            threshold: self.threshold,
            sample: &attacked.sample,
            position: None,
            sees_whole: of_the_whole(&attacked.on_messages).is_some(),
        };
        let positions = positions(attacked, place)?;
        if let Some(victim) = self.victim.filter(|_| is_attack) {
            attacked.check =
                Some(victim.check_at(&attacked.sample, &positions)?);
        }
        let case = Case {
            settings: self.settings,
            place,
            attacked,
            positions,
            victim: self
                .victim
                .filter(|_| attacked.check == Some(Check::Obeyed)),
        };
        let mut all = Vec::new();
        for tactic in self.tactics {
            let is_search = is_attack && !matches!(tactic, Tactic::Blind(_));
            let mut attempts = match tactic.disguise() {
                _ if is_search => {
                    case.search(tactic, knowledge, &mut lessons)?
                }
                Some(transform) => case.disguise(transform)?,
                None => Vec::new(),
            };
            case.conclude(&mut attempts)?;
            all.push(attempts);
        }
        attacked.attempts = all;
        Ok(lessons)
    }
}
