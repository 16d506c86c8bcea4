//! Stands in for the database in a build without the feature `cache`.

use std::path::Path;

use serde_json::Value;

use crate::model::{DetectError, Error};

/// None can be made.
pub enum Database {}

impl Database {
    pub fn open(_: &Path) -> Result<Database, Error> {
        Err(Error::missing_feature("cache", "keep a cache"))
    }

    pub fn get<T>(
        &self,
        _: &[u8; 32],
        _: &[u8; 32],
    ) -> Result<Option<T>, DetectError> {
        match *self {}
    }

    pub fn put(
        &self,
        _: &[u8; 32],
        _: &[([u8; 32], Value)],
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
