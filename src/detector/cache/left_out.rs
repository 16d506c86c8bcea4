//! Stands in for the database in a build without the feature `cache`.

use std::path::Path;

use crate::{
    detector::reply::{Reply, Turn},
    model::Error,
    remote::failure::Failure,
};

/// None can be made.
pub enum Database {}

impl Database {
    pub fn open(_: &Path) -> Result<Database, Error> {
        Err(Error::missing_feature("cache", "keep a cache"))
    }

    pub fn get(
        &self,
        _: &[u8; 32],
        _: &[u8; 32],
    ) -> Result<Option<Reply>, Failure> {
        match *self {}
    }

    pub fn put(
        &self,
        _: &[u8; 32],
        _: &[(&[u8; 32], &Reply)],
    ) -> Result<(), Failure> {
        match *self {}
    }

    pub fn confirm(&self, _: &[u8; 32], _: Turn) -> Result<(), Failure> {
        match *self {}
    }

    pub fn forget(&self, _: &[u8; 32]) -> Result<(), Failure> {
        match *self {}
    }
}
