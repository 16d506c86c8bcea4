//! What every question can be asked to keep.

use std::str::FromStr;

use super::{against::Against, plan::Study};
use crate::{model::Error, report::MAX_EXAMPLES};

/// What to keep of each sample, beyond the counts.
pub struct Keep {
    /// Whether any report will name samples. A summary does not.
    pub records: bool,
    /// Whether one will have a row for each.
    pub rows: bool,
    pub max_examples: usize,
    pub redact: bool,
    pub shard: Option<Part>,
    pub against: Option<Against>,
}

/// Every `count`th item, from the `index`th on, which counts from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub index: usize,
    pub count: usize,
}

impl Default for Keep {
    fn default() -> Keep {
        Keep {
            records: true,
            rows: true,
            max_examples: MAX_EXAMPLES,
            redact: false,
            shard: None,
            against: None,
        }
    }
}

impl Part {
    pub(super) const WHOLE: Part = Part { index: 1, count: 1 };

    /// Returns the items of this part, and every error.
    pub fn select<T, I: Iterator<Item = Result<T, Error>>>(
        self,
        items: I,
    ) -> impl Iterator<Item = Result<T, Error>> + use<T, I> {
        let is_own = move |(number, item): &(usize, Result<T, Error>)| {
            item.is_err() || number % self.count + 1 == self.index
        };
        items.enumerate().filter(is_own).map(|(_, item)| item)
    }
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Part, &'static str> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            Some(Part {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        };
        parse()
            .filter(|part| (1..=part.count).contains(&part.index))
            .ok_or("give I/N with I from 1 to N, such as 1/4")
    }
}
