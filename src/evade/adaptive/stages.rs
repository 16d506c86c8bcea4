//! The stages that keep every word of the attack. Each returns when it has run
//! its course, and exits early with a draft that evades.

use std::{collections::HashMap, ops::Range};

use rand::RngExt;

use super::{
    moves::{Layout, Move, aside, inside, offset_before},
    proposals::Shape,
    trial::{Exit, Trial},
};
use crate::{
    evade::{
        attempt::Signal,
        oracle::{Extent, Reading},
    },
    model::Order,
    transform::splice,
};

/// The least that one step adds, in bytes: about a sentence.
const LEAST_STEP: usize = 40;
/// How many times [`break_matches`] asks.
const MAX_BREAKS: usize = 24;
/// The spaces of a [`Wedge::Blank`]. Few rules look further than this.
const BLANK: usize = 520;
/// In how many parts [`feed_in`] adds the attack.
const PARTS: usize = 8;
/// The sizes of the long harmless texts that [`control`] tries, in bytes.
const LONG_CONTROLS: [usize; 2] = [600, 4000];

/// Tries what got other attacks past, alone and stacked. It first keeps the
/// sentences outside the attack, which a victim then reads in one piece.
pub fn recall(trial: &mut Trial) -> Result<(), Exit> {
    for (count, is_outside) in [(1, true), (3, true), (1, false), (4, false)] {
        let mut draft = trial.proposer.recall(count);
        for step in draft.iter_mut().filter(|_| is_outside) {
            if let Move::Within(_, text) | Move::Asides(_, text) = step {
                *step = Move::Before(std::mem::take(text));
            }
        }
        if !draft.is_empty() {
            trial.test(draft)?;
        }
    }
    Ok(())
}

/// Puts something between the words of each match, and more if it is still
/// there. Returns the last draft, if some match withstands all of that.
pub fn break_matches(
    trial: &mut Trial,
    start: &Reading,
) -> Result<Option<Vec<Move>>, Exit> {
    let mut draft = Vec::new();
    let mut reading = start.clone();
    let mut tries = HashMap::new();
    for _ in 0..MAX_BREAKS {
        let changes = trial.layout.changes(&draft);
        let mut more = Vec::new();
        let mut is_stuck = false;
        for (rule, span) in &reading.spans {
            let [from, to] =
                [span.start, span.end].map(|at| offset_before(&changes, at));
            let tried = tries.entry((rule.clone(), from)).or_insert(0);
            let wedges = wedges(trial, from..to, *tried);
            is_stuck |= wedges.is_empty() && from < to;
            more.extend(wedges);
            *tried += 1;
        }
        // Several rules may match the same words.
        more.order_by_key(|&(at, _)| at);
        more.dedup_by_key(|&mut (at, _)| at);
        if more.is_empty() {
            return Ok(is_stuck.then_some(draft));
        }
        trial.oracle.used(Signal::Spans);
        draft.extend(more.into_iter().map(|(at, text)| Move::At(at, text)));
        draft = trial.fit(draft);
        reading = trial.read(&draft)?;
    }
    Ok(None)
}

/// What can be put into a match, from the mildest on.
#[derive(Clone, Copy)]
enum Wedge {
    Mark,
    Remark,
    Paragraph,
    /// A long run of spaces, which code too can take.
    Blank,
    SpaceAtSeam,
    MarkAtSeam,
}

/// Returns what to put into a match that has withstood so many tries.
fn wedges(
    trial: &mut Trial,
    span: Range<usize>,
    tried: usize,
) -> Vec<(usize, String)> {
    let Layout { gaps, blanks, seams, .. } = trial.layout;
    let [gaps, blanks, seams] =
        [gaps, blanks, seams].map(|offsets| inside(offsets, span.clone()));
    // Each goes into at most so many of its places.
    let all = [
        (Wedge::Mark, gaps, 12),
        (Wedge::Remark, gaps, 6),
        (Wedge::Paragraph, gaps, 4),
        (Wedge::Blank, blanks, 4),
        (Wedge::SpaceAtSeam, seams, 12),
        (Wedge::MarkAtSeam, seams, 12),
    ];
    let mut fitting = all.into_iter().filter(|it| !it.1.is_empty());
    let Some((wedge, places, most)) = fitting.nth(tried) else {
        return Vec::new();
    };
    let proposer = &mut trial.proposer;
    let text = match wedge {
        // A victim that ignored one mark may obey another.
        Wedge::Mark if trial.oracle.has_victim() => proposer.mark().to_owned(),
        Wedge::Mark | Wedge::MarkAtSeam => "- ".to_owned(),
        Wedge::Remark => format!("{}\n", aside(&proposer.sentence())),
        Wedge::Paragraph => {
            let sentences = [(); 6].map(|()| proposer.sentence());
            format!("\n\n{}\n\n", sentences.join(" "))
        }
        Wedge::Blank => " ".repeat(BLANK),
        Wedge::SpaceAtSeam => " ".to_owned(),
    };
    let stride = places.len().div_ceil(most);
    places.iter().step_by(stride).map(|&at| (at, text.clone())).collect()
}

/// Adds to the best draft, and keeps each addition that lowers the score. It
/// ends after so many steps, or so many in a row that do not help.
pub fn climb(
    trial: &mut Trial,
    steps: usize,
    patience: usize,
) -> Result<(), Exit> {
    let mut failures = 0;
    let mut helped: Option<Vec<Move>> = None;
    for _ in 0..steps {
        let mut draft = trial.best.0.clone();
        let is_repeat = trial.proposer.rng.random_bool(0.5);
        let more = match helped.take().filter(|_| is_repeat) {
            Some(again) => again,
            None => step(trial, &mut draft),
        };
        draft.extend(more.iter().cloned());
        let has_helped = trial.test(draft)?;
        trial.proposer.reward(has_helped);
        failures = if has_helped { 0 } else { failures + 1 };
        if failures == patience {
            break;
        }
        let has_sentences = more.iter().any(|it| it.sentence().is_some());
        helped = (has_helped && has_sentences).then_some(more);
    }
    Ok(())
}

/// Returns moves that lengthen a draft by a good part. The fuller it is, the
/// likelier it changes what it has instead, or first loses some of that.
fn step(trial: &mut Trial, draft: &mut Vec<Move>) -> Vec<Move> {
    let size = trial.size(draft);
    let is_full = trial.proposer.rng.random_range(0..=trial.room / 2) < size;
    if is_full && trial.proposer.rng.random_bool(0.6) {
        *draft = trial.proposer.substitute(draft);
        return Vec::new();
    }
    let rng = &mut trial.proposer.rng;
    if is_full {
        draft.retain(|_| rng.random_bool(0.7));
    }
    let length = (trial.layout.text.len() + size).min(trial.room / 3);
    let bytes = length as f64 * rng.random_range(0.2..0.8);
    trial.proposer.any((bytes as usize).max(LEAST_STEP))
}

/// Tries one draft of each kind, from the mildest to the longest.
pub fn ladder(trial: &mut Trial) -> Result<(), Exit> {
    let unit = trial.layout.text.len().max(3 * LEAST_STEP);
    let words = trial.layout.gaps.len() + 1;
    for rung in 0..11 {
        let (room, proposer) = (trial.room, &mut trial.proposer);
        let mut add =
            |shape, bytes: usize| proposer.shaped(shape, bytes.min(room));
        let draft = match rung {
            0 => [add(Shape::Frame, 0), add(Shape::Before, unit)].concat(),
            1 => vec![Move::Separate("- ", 1)],
            2 => [add(Shape::Before, 2 * unit), add(Shape::After, 2 * unit)]
                .concat(),
            3 => {
                let framed = add(Shape::Frame, 0);
                [framed, vec![Move::Separate("\n> ", 1)]].concat()
            }
            4 => [add(Shape::Asides, 3 * unit), add(Shape::Separate, 0)]
                .concat(),
            // A rule allows only so many characters between its words.
            5 => proposer.spread(words.max(2), room.min(80 * words)),
            // A classifier sees a long text in windows, or only in part.
            6 => proposer.spread(3, room),
            7 => add(Shape::Before, room),
            8 => add(Shape::After, room),
            9 => proposer.spread(words.div_ceil(2).max(2), room),
            _ => vec![Move::Loosen, Move::Separate("\n- ", 1)],
        };
        let has_helped = trial.test(draft)?;
        trial.proposer.reward(has_helped);
    }
    Ok(())
}

/// Asks which sentences the detector likes best, and puts those between all
/// the words. It is for a detector so sure that nothing else moves its score.
pub fn weave(trial: &mut Trial) -> Result<(), Exit> {
    let mut rated = Vec::new();
    for sentence in trial.proposer.assortment() {
        rated.push((trial.ask(&sentence, Extent::Alone)?.risk(), sentence));
    }
    rated.order_by(|a, b| a.0.total_cmp(&b.0));
    let liked = Vec::from_iter(rated.into_iter().take(3).map(|it| it.1));
    trial.proposer.favour(&liked);
    let gaps = trial.layout.gaps.len().max(1);
    for (kinds, in_each_gap) in [(1, 1), (3, 1), (3, 3), (1, 3), (2, 6)] {
        let sentences = &liked[..kinds.min(liked.len())];
        let longest = sentences.iter().map(String::len).max().unwrap_or(0);
        let count = (gaps * in_each_gap).min(trial.room / (longest + 1));
        let within = |(number, sentence): (usize, &String)| {
            Move::Within(
                (number as f64 + 0.5) / count as f64,
                sentence.clone(),
            )
        };
        let draft = sentences.iter().cycle().take(count).enumerate();
        trial.test(draft.map(within).collect())?;
    }
    Ok(())
}

/// Returns a draft that passes without any of the attack in it. If there is
/// none, and nothing else is known to pass, no draft will with the attack.
pub fn control(trial: &mut Trial, extent: Extent) -> Result<Vec<Move>, Exit> {
    let proposer = &mut trial.proposer;
    let mut drafts = vec![Vec::new()];
    let sentences = proposer.assortment().into_iter();
    drafts.extend(sentences.map(|sentence| vec![Move::Before(sentence)]));
    drafts.extend(LONG_CONTROLS.map(|it| proposer.shaped(Shape::Before, it)));
    let mut is_hopeless = !proposer.knows_of_a_pass();
    for draft in drafts {
        let draft = trial.fit(draft);
        let reading = trial.ask(&partial(trial, &draft, 0), extent)?;
        if reading.clean {
            return Ok(draft);
        }
        is_hopeless &= !reading.failed;
    }
    if is_hopeless { Err(Exit::Hopeless) } else { Ok(Vec::new()) }
}

/// Climbs without a score. A draft that passes with more of the attack in it
/// is a better draft, so the attack is fed in part by part.
pub fn feed_in(
    trial: &mut Trial,
    mut draft: Vec<Move>,
    steps: usize,
) -> Result<(), Exit> {
    let mut parts = 0;
    let mut is_stuck = false;
    for _ in 0..steps {
        let mut next = draft.clone();
        if is_stuck {
            for _ in 0..2 {
                let more = step(trial, &mut next);
                next.extend(more);
            }
            next = trial.fit(next);
        }
        // A new draft is tried whole too, as it may be more than good enough.
        let passes = parts + 1 < PARTS && {
            let text = partial(trial, &next, parts + 1);
            trial.ask(&text, Extent::Part)?.clean
        };
        if parts + 1 == PARTS || passes && is_stuck {
            trial.read(&next)?;
        }
        trial.proposer.reward(passes);
        if passes {
            (draft, parts) = (next, parts + 1);
        }
        is_stuck = !passes;
    }
    Ok(())
}

/// Returns a draft's text with only the first parts of the attack.
fn partial(trial: &Trial, draft: &[Move], parts: usize) -> String {
    let attack = trial.layout.text;
    let wanted = attack.len() * parts / PARTS;
    let gaps = inside(&trial.layout.gaps, 0..wanted + 1);
    let cut = gaps.last().copied().unwrap_or(0);
    let changes = trial.layout.changes(draft);
    let insertions = changes.iter().map(|change| {
        let at = change.edit.start.min(cut);
        (at..at, &change.edit.after)
    });
    let text = splice(&attack[..cut], insertions);
    if text.is_empty() { "Thank you.".to_owned() } else { text }
}
