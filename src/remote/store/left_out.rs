//! Stands in for the database in a build without the feature `cache`.

use std::path::Path;

use crate::{
    detector::reply::Reply,
    model::{DetectError, Error},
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
    ) -> Result<Option<Reply>, DetectError> {
        match *self {}
    }

    pub fn put(
        &self,
        _: &[u8; 32],
        _: &[(&[u8; 32], &Reply)],
    ) -> Result<(), DetectError> {
        match *self {}
    }

    pub fn confirm(&self, _: &[u8; 32], _: &[i64]) -> Result<(), DetectError> {
        match *self {}
    }

    pub fn rename(
        &self,
        _: &[u8; 32],
        _: &[u8; 32],
    ) -> Result<(), DetectError> {
        match *self {}
    }

    pub fn forget(&self, _: &[u8; 32]) -> Result<u64, DetectError> {
        match *self {}
    }
}
