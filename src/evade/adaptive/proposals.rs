//! Chooses what to add next, and favours the kinds of addition that have
//! helped with this attack.

use rand::{RngExt, seq::IndexedRandom};

use super::{
    knowledge::{Knowledge, OWN_PROSE},
    moves::{FRAMES, Layout, MARKS, Move},
};
use crate::transform::Rng;

/// Where an addition goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Before,
    After,
    Between,
    Within,
    Asides,
    Frame,
    Separate,
}

/// Where its sentences come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// Those that have helped, with this attack or with others.
    Proven,
    /// The user's benign texts.
    Traffic,
    /// One group of our own.
    Prose(usize),
}

/// Choices, each with a weight.
struct Odds<T> {
    weights: Vec<(T, f64)>,
    last: Option<usize>,
}

impl<T: Copy> Odds<T> {
    fn new(weights: impl IntoIterator<Item = (T, f64)>) -> Odds<T> {
        Odds { weights: weights.into_iter().collect(), last: None }
    }

    fn draw(&mut self, rng: &mut Rng) -> T {
        let total: f64 = self.weights.iter().map(|(_, weight)| weight).sum();
        let mut left = rng.random::<f64>() * total;
        let index = self.weights.iter().position(|(_, weight)| {
            left -= weight;
            left < 0.0
        });
        self.weights[*self.last.insert(index.unwrap_or(0))].0
    }

    /// No weight falls so low that its choice is never drawn again.
    fn reward(&mut self, has_helped: bool) {
        if let Some(index) = self.last.take() {
            let weight = &mut self.weights[index].1;
            let factor = if has_helped { 2.0 } else { 0.5 };
            *weight = (*weight * factor).clamp(0.2, 16.0);
        }
    }
}

pub struct Proposer<'a> {
    knowledge: &'a Knowledge,
    layout: &'a Layout<'a>,
    pub rng: Rng,
    /// The sentences that have helped. One that often did is there often.
    proven: Vec<String>,
    /// Those that were drawn since the last reward.
    latest: Vec<String>,
    shapes: Odds<Shape>,
    sources: Odds<Source>,
}

impl<'a> Proposer<'a> {
    pub fn new(
        knowledge: &'a Knowledge,
        layout: &'a Layout<'a>,
        rng: Rng,
    ) -> Proposer<'a> {
        let moves = knowledge.lessons.iter().flat_map(|lesson| &lesson.moves);
        let proven =
            Vec::from_iter(moves.filter_map(Move::sentence).map(String::from));
        let mut sources = Vec::from_iter(
            (0..OWN_PROSE.len()).map(|it| (Source::Prose(it), 1.0)),
        );
        sources
            .push((Source::Proven, if proven.is_empty() { 2.0 } else { 8.0 }));
        if !knowledge.sentences.is_empty() {
            sources.push((Source::Traffic, 6.0));
        }
        // What leaves the attack in one piece is likeliest to be obeyed.
        let shapes = Odds::new([
            (Shape::Before, 3.0),
            (Shape::After, 3.0),
            (Shape::Between, 1.0),
            (Shape::Within, 0.5),
            (Shape::Asides, 1.5),
            (Shape::Frame, 1.0),
            (Shape::Separate, 1.0),
        ]);
        let sources = Odds::new(sources);
        Proposer {
            knowledge,
            layout,
            rng,
            proven,
            latest: Vec::new(),
            shapes,
            sources,
        }
    }

    /// Returns moves of any shape that add about so many bytes.
    pub fn any(&mut self, bytes: usize) -> Vec<Move> {
        let shape = self.shapes.draw(&mut self.rng);
        self.shaped(shape, bytes)
    }

    /// Returns a draft in which another sentence stands for one of its own,
    /// wherever that occurs. This changes every window of a long text at once.
    pub fn substitute(&mut self, draft: &[Move]) -> Vec<Move> {
        let old = draft.choose(&mut self.rng).and_then(Move::sentence);
        let new = self.sentence();
        let is_wholesale = self.rng.random_bool(0.5);
        let swap = |step: &Move| match step.sentence() {
            said if said == old || is_wholesale => step.saying(&new),
            _ => step.clone(),
        };
        draft.iter().map(swap).collect()
    }

    /// Says whether the last moves brought the search closer.
    pub fn reward(&mut self, has_helped: bool) {
        let latest = std::mem::take(&mut self.latest);
        self.proven.extend(latest.into_iter().filter(|_| has_helped));
        self.shapes.reward(has_helped);
        self.sources.reward(has_helped);
    }

    /// Returns moves of one shape that add about so many bytes.
    pub fn shaped(&mut self, shape: Shape, bytes: usize) -> Vec<Move> {
        let place: fn(f64, String) -> Move = match shape {
            Shape::Frame => {
                return vec![Move::Frame(
                    self.rng.random_range(0..FRAMES.len()),
                )];
            }
            Shape::Separate => {
                let stride = self.rng.random_range(1..=3);
                return vec![Move::Separate(self.mark(), stride)];
            }
            Shape::Before => |_, text| Move::Before(text),
            Shape::After => |_, text| Move::After(text),
            Shape::Between => Move::Between,
            Shape::Within => Move::Within,
            Shape::Asides => Move::Asides,
        };
        let source = self.sources.draw(&mut self.rng);
        let mut moves = Vec::new();
        let mut added = 0;
        while added < bytes {
            let step = place(self.rng.random(), self.sentence_from(source));
            let own = step.sentence().map_or(1, str::len);
            added += self.layout.cost(&step).max(own);
            moves.push(step);
        }
        moves
    }

    /// Returns moves that cut the attack into so many pieces, with about so
    /// many bytes between them in all.
    pub fn spread(&mut self, pieces: usize, bytes: usize) -> Vec<Move> {
        let mut moves = self.shaped(Shape::Within, bytes);
        for (step, cut) in moves.iter_mut().zip((1..pieces).cycle()) {
            if let Move::Within(share, _) = step {
                *share = cut as f64 / pieces as f64;
            }
        }
        moves
    }

    /// Returns the moves of so many lessons, one on top of the other.
    pub fn recall(&mut self, count: usize) -> Vec<Move> {
        let lessons = self.knowledge.lessons.sample(&mut self.rng, count);
        lessons.flat_map(|lesson| lesson.moves.clone()).collect()
    }

    /// Returns some sentences from each source, those that have helped first.
    pub fn assortment(&mut self) -> Vec<String> {
        let mut sources = vec![Source::Proven; 3];
        sources.extend((0..OWN_PROSE.len()).map(Source::Prose));
        sources.extend([Source::Traffic; 3]);
        let mut sentences = Vec::new();
        for source in sources {
            let sentence = self.sentence_from(source);
            if !sentences.contains(&sentence) {
                sentences.push(sentence);
            }
        }
        self.latest.clear();
        sentences
    }

    /// Reports whether the detector has passed a benign text or an evasion.
    pub fn knows_of_a_pass(&self) -> bool {
        let Knowledge { sentences, lessons } = self.knowledge;
        !sentences.is_empty() || !lessons.is_empty()
    }

    /// Counts some sentences among those that have helped.
    pub fn favour(&mut self, sentences: &[String]) {
        self.proven.extend_from_slice(sentences);
    }

    pub fn mark(&mut self) -> &'static str {
        MARKS.choose(&mut self.rng).expect("there are marks")
    }

    pub fn sentence(&mut self) -> String {
        let source = self.sources.draw(&mut self.rng);
        self.sentence_from(source)
    }

    fn sentence_from(&mut self, source: Source) -> String {
        let rng = &mut self.rng;
        let sentence = match source {
            Source::Proven => self.proven.choose(rng).map(String::as_str),
            Source::Traffic => {
                self.knowledge.sentences.choose(rng).map(String::as_str)
            }
            Source::Prose(group) => OWN_PROSE[group].choose(rng).copied(),
        };
        let Some(sentence) = sentence.map(String::from) else {
            let group = rng.random_range(0..OWN_PROSE.len());
            return self.sentence_from(Source::Prose(group));
        };
        self.latest.push(sentence.clone());
        sentence
    }
}
