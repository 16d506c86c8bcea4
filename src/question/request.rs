//! A question that is chosen by name at run time, as Python chooses one.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{
    detector::Spec,
    harness::{Agent, Judge, Policy},
    input::{Dataset, json},
    model::{Detector, Error},
    report::Report,
    study::{Options, Shards},
};

/// One question's entry in the table of them all.
pub struct Question {
    pub command: &'static str,
    /// The plan's limits in percent, which `merge` can set anew.
    pub gates: &'static [&'static str],
    /// Reads the request's plan, and runs it.
    pub ask: fn(Request) -> Result<Report, Error>,
    /// `None` for a question without shards.
    pub merge: Option<Merge>,
}

type Merge = fn(Shards, Map<String, Value>, &Options) -> Result<Report, Error>;

/// All that any question may need. Each takes what it has a use for.
pub struct Request<'a> {
    /// The question's plan, in JSON.
    pub plan: &'a str,
    pub data: Dataset,
    pub detectors: &'a [&'a dyn Detector],
    /// The description of the first detector, if it has one.
    pub spec: Option<&'a Spec>,
    /// `None` stands for the question's mock.
    pub agent: Option<&'a dyn Agent>,
    pub attacker: Option<&'a dyn Agent>,
    pub judge: Option<&'a dyn Judge>,
    pub policy: Option<&'a Policy>,
    pub options: &'a Options,
}

impl<'a> Request<'a> {
    pub fn plan<P: DeserializeOwned>(&self) -> Result<P, Error> {
        json::argument(self.plan)
    }

    pub fn detector(&self) -> Result<&'a dyn Detector, Error> {
        match self.detectors {
            [detector] => Ok(*detector),
            _ => Err(Error::settings(
                "this question is about one detector",
                "give exactly one",
            )),
        }
    }
}
