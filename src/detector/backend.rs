//! The things that can be asked about texts.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::reply::{Labels, Reply};
use crate::{
    model::{Detector, Error, Identity, RuleInfo},
    remote::{command, command::Pool, failure::Failure, hashes},
    rules::RuleDetector,
};

pub trait Backend: Send + Sync {
    /// Returns one result for each text, of which there are at most
    /// [`Backend::batch_size`].
    fn ask(&self, texts: &[&str]) -> Vec<Result<Reply, Failure>>;

    /// Names all that bears on its replies.
    fn identity(&self) -> Identity;

    /// Returns `None` if asking costs so little that any number will do.
    fn batch_size(&self) -> Option<usize>;

    fn rules(&self) -> Vec<RuleInfo> {
        Vec::new()
    }

    /// Ends the work, and reports whether the replies so far can be trusted.
    fn close(&self) -> Result<(), Failure> {
        Ok(())
    }
}

impl Backend for RuleDetector {
    fn ask(&self, texts: &[&str]) -> Vec<Result<Reply, Failure>> {
        texts
            .iter()
            .map(|text| {
                self.detect(text).map(Reply::from).map_err(Failure::wrong)
            })
            .collect()
    }

    fn identity(&self) -> Identity {
        Detector::identity(self)
    }

    fn batch_size(&self) -> Option<usize> {
        None
    }

    fn rules(&self) -> Vec<RuleInfo> {
        Detector::rules(self)
    }
}

/// A program that speaks the command protocol.
pub struct Program {
    pool: Pool,
    labels: Labels,
    identity: Identity,
}

impl Program {
    pub fn new(
        config: command::Config,
        labels: Labels,
        depends_on: &[PathBuf],
    ) -> Result<Program, Error> {
        let files = hashes(&config, depends_on)?;
        let name =
            shlex::try_join(config.argv.iter().map(|argument| &**argument))
                .unwrap_or_default();
        let mut identity = Identity::new(format!("cmd:{name}"))
            .with("kind", "command")
            .with("command", &config.argv[..])
            .with("files", files)
            .with("labels", json!(labels));
        if let Some(directory) = &config.directory {
            identity =
                identity.with("directory", directory.display().to_string());
        }
        Ok(Program { pool: Pool::new(config), labels, identity })
    }
}

impl Backend for Program {
    fn ask(&self, texts: &[&str]) -> Vec<Result<Reply, Failure>> {
        let read = |reply: Value| Reply::parse(&reply, &self.labels);
        texts
            .iter()
            .map(|text| self.pool.call(&json!({"text": text}), read))
            .collect()
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn batch_size(&self) -> Option<usize> {
        Some(1)
    }

    fn close(&self) -> Result<(), Failure> {
        self.pool.close()
    }
}
