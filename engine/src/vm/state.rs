//! All that one search keeps, and where it stands in the text.

use super::memo::Memo;
use crate::{
    budget::Budget,
    charset::CharSets,
    haystack::Haystack,
    program::{Pc, Program},
};

/// The matcher's buffers, kept from search to search.
#[derive(Debug, Default)]
pub struct Cache {
    pub(super) memo: Memo,
    /// Forks that fail while the `referenced` registers stay as they are.
    pub(super) provisional: Memo,
    /// The registers that back-references have read in this search.
    pub(super) referenced: Vec<u32>,
    pub(super) stack: Vec<Frame>,
    pub(super) registers: Vec<Register>,
}

/// The search for one pattern in one text.
pub struct Matcher<'a> {
    pub(super) program: &'a Program,
    pub(super) sets: &'a CharSets,
    pub(super) text: &'a Haystack,
    pub(super) budget: &'a mut Budget,
    pub(super) cache: &'a mut Cache,
    /// Frames above this depth may fail because of what a group captured, so
    /// their failures are provisional.
    pub(super) lasting: usize,
}

/// Where to go on, or `None` to backtrack.
pub type Next = Option<(Pc, u32)>;

/// Something to come back to when the current attempt fails.
#[derive(Clone, Copy, Debug)]
pub enum Frame {
    /// The arms of a fork from `arm` on are untried.
    Fork {
        pc: Pc,
        at: u32,
        arm: u32,
    },
    /// A run may end from `first` to `last`, and `end` is being tried.
    Run {
        pc: Pc,
        first: u32,
        last: u32,
        end: u32,
    },
    Restore {
        register: u32,
        value: Register,
    },
    /// A choice inside a look-around or atomic group that has matched.
    Spent,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Register {
    /// A position, or 0 while unset.
    pub(super) position: u32,
    /// Where on the stack the frame lies that undoes this value.
    pub(super) depth: u32,
}

impl Matcher<'_> {
    /// Converts between a position and its count in the given direction.
    #[inline]
    pub(super) fn mirror<const BACK: bool>(&self, at: u32) -> u32 {
        if BACK { self.text.last_position() + 1 - at } else { at }
    }

    /// Returns the position of the character that would be consumed next.
    #[inline]
    pub(super) fn ahead<const BACK: bool>(&self, at: u32) -> u32 {
        self.mirror::<BACK>(at) - u32::from(BACK)
    }

    #[inline]
    pub(super) fn peek<const BACK: bool>(&self, at: u32) -> u8 {
        self.text.codes[self.ahead::<BACK>(at) as usize]
    }
}
