//! The [`Study`] trait: what a question counts, records and gates on.

use serde::{Serialize, de::DeserializeOwned};

use super::{measured::Measured, options::Options};
use crate::{
    model::{Error, LeftOut},
    report::Record,
};

/// A question that measures each sample by itself. A shard stores it with its
/// items, so that `merge` has only to count them again in their first order, and
/// so equals the whole run.
/// Its limits are named as their flags are, so that `merge` can set them.
pub trait Study: Serialize + DeserializeOwned + Send + Sync {
    const COMMAND: &'static str;
    /// One sample, with all that was measured on it.
    type Item: Serialize + DeserializeOwned + Send;
    type Tally: Send;
    type Summary;

    fn start(&self, options: &Options) -> Self::Tally;

    fn count(
        &self,
        tally: &mut Self::Tally,
        item: &Self::Item,
    ) -> Result<(), Error>;

    /// Describes an item that has been counted.
    fn records(&self, item: &Self::Item) -> Vec<Record>;

    /// Removes all sample text from an item.
    fn redact(item: &mut Self::Item);

    /// `unread` is what the readers left out, which its headline has to allow for.
    fn finish(
        &self,
        tally: Self::Tally,
        unread: &LeftOut,
    ) -> Measured<Self::Summary>;

    /// Refuses a whole run that measured nothing. A shard may be empty.
    fn check(&self, _: &Self::Tally) -> Result<(), Error> {
        Ok(())
    }
}

/// Returns the error for an item that no run could have made.
pub fn damaged() -> Error {
    Error::settings(
        "a sample's answers do not fit the plan",
        "run this shard again",
    )
}
