//! One part of a run that is split over machines.

use std::str::FromStr;

use crate::model::Error;

/// Every `N`th sample, from the `I`th on. It is parsed from `I/N`, such as `1/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl Shard {
    pub(crate) const WHOLE: Shard = Shard { index: 1, count: 1 };

    /// Returns the items of this part, and every error.
    pub(crate) fn select<T>(
        self,
        items: impl Iterator<Item = Result<T, Error>>,
    ) -> impl Iterator<Item = Result<T, Error>> {
        let belongs = move |(number, item): &(usize, Result<T, Error>)| {
            item.is_err() || number % self.count + 1 == self.index
        };
        items.enumerate().filter(belongs).map(|(_, item)| item)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        if let Some((index, count)) = text.split_once('/')
            && let (Ok(index), Ok(count)) = (index.parse(), count.parse())
            && (1..=count).contains(&index)
        {
            return Ok(Shard { index, count });
        }
        Err("give I/N with I from 1 to N, such as 1/4".to_owned())
    }
}
