//! Stands in for the client in a build without the feature `http`.

use serde_json::Value;

use super::config::{Config, IsBlock};
use crate::{model::Error, remote::failure::Failure};

/// None can be made.
pub enum Client {}

impl Client {
    pub fn new(_: Config) -> Result<Client, Error> {
        Err(Error::missing_feature("http", "call a service"))
    }

    pub fn public_url(&self) -> String {
        match *self {}
    }

    pub fn post_to_gateway(
        &self,
        _: &Value,
        _: IsBlock,
    ) -> Result<Option<String>, Failure> {
        match *self {}
    }

    pub fn post(&self, _: &Value) -> Result<Value, Failure> {
        match *self {}
    }
}
