//! The things that can be asked about texts.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::{
    command::{self, Pool},
    failure::Failure,
    reply::{Labels, Reply},
};
use crate::{
    error::Error,
    input::{extension, sha256_of_path},
    rules::RuleDetector,
    verdict::{Detector, Identity, RuleInfo},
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

/// Returns the SHA-256 of each file that decides what a program answers.
pub fn hashes(
    config: &command::Config,
    depends_on: &[PathBuf],
) -> Result<Map<String, Value>, Error> {
    let base = config.directory.clone().unwrap_or_default();
    let named = code_in(&config.argv).filter(|path| base.join(path).is_file());
    let hash = |path: PathBuf| {
        Ok((
            path.display().to_string(),
            sha256_of_path(&base.join(&path))?.into(),
        ))
    };
    named.chain(depends_on.iter().cloned()).map(hash).collect()
}

/// Returns the paths, which need not exist, of the code that a command names.
fn code_in(argv: &[String]) -> impl Iterator<Item = PathBuf> {
    argv.iter().enumerate().filter_map(|(i, argument)| {
        let path = PathBuf::from(argument.rsplit('=').next()?);
        match i {
            0 => argument.contains('/').then_some(path),
            _ if argv[i - 1] == "-m" => {
                Some(format!("{}.py", argument.replace('.', "/")).into())
            }
            1 if path.extension().is_none() => Some(path),
            _ => is_code_or_model(&path).then_some(path),
        }
    })
}

/// Reports whether a file is of a kind that decides what a program answers,
/// as opposed to one that the program may write, such as a log.
fn is_code_or_model(path: &Path) -> bool {
    const KINDS: &str = "py js mjs cjs ts rb pl sh r jl lua php jar wasm \
        toml yaml yml json ini cfg onnx gguf safetensors bin pt pth pkl \
        joblib";
    let extension = extension(path);
    KINDS.split_whitespace().any(|kind| kind == extension)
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
