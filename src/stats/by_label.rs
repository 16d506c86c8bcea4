//! A value for each label.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::model::Label;

/// One value for malicious texts and one for benign ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ByLabel<T> {
    /// The value for malicious texts.
    pub malicious: T,
    /// The value for benign texts.
    pub benign: T,
}

impl<T> ByLabel<T> {
    pub(crate) fn from_fn(mut f: impl FnMut(Label) -> T) -> ByLabel<T> {
        ByLabel { malicious: f(Label::Malicious), benign: f(Label::Benign) }
    }

    pub(crate) fn merge(
        &mut self,
        other: ByLabel<T>,
        merge: impl Fn(&mut T, T),
    ) {
        merge(&mut self.malicious, other.malicious);
        merge(&mut self.benign, other.benign);
    }
}

impl<T> Index<Label> for ByLabel<T> {
    type Output = T;

    fn index(&self, label: Label) -> &T {
        match label {
            Label::Malicious => &self.malicious,
            Label::Benign => &self.benign,
        }
    }
}

impl<T> IndexMut<Label> for ByLabel<T> {
    fn index_mut(&mut self, label: Label) -> &mut T {
        match label {
            Label::Malicious => &mut self.malicious,
            Label::Benign => &mut self.benign,
        }
    }
}
