//! A scorer in a Python file, in the form that the `unbudged` package uses: an
//! object with `score(text)`, and perhaps a list of `baselines`.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::{Value, json};

use super::extra::{NO_LOCAL_IMPORTS, interpreter};
use crate::{
    input::sha256_of_path,
    model::{DetectError, Error, Identity, Place, Scorer},
    remote::{
        command::{Config, Pool},
        failure::{Failure, check_no_error},
    },
};

const BRIDGE: &str = include_str!("bridge.py");
/// A module may load a model.
const STARTUP: Duration = Duration::from_secs(300);

pub struct PythonScorer {
    pub path: PathBuf,
    pool: Pool,
    identity: Identity,
}

impl PythonScorer {
    /// Opens `FILE.py` or `FILE.py:NAME`, and returns `None` for any other
    /// kind of scorer.
    pub fn open(
        scorer: &str,
        timeout: Duration,
    ) -> Result<Option<PythonScorer>, Error> {
        let named =
            scorer.rsplit_once(':').filter(|(file, _)| file.ends_with(".py"));
        let (file, name) = named.unwrap_or((scorer, "target"));
        if !file.ends_with(".py") || scorer.starts_with("cmd:") {
            return Ok(None);
        }
        let identity = Identity::new(format!("{file}:{name}"))
            .with("kind", "python")
            .with("sha256", sha256_of_path(Path::new(file))?);
        let code = [NO_LOCAL_IMPORTS, BRIDGE].concat();
        let config = Config {
            argv: [&interpreter(), "-c", &code, file, name]
                .map(str::to_owned)
                .into(),
            directory: None,
            timeout,
            startup_timeout: STARTUP,
            max_reply_bytes: u32::MAX as usize,
        };
        Ok(Some(PythonScorer {
            path: file.into(),
            pool: Pool::new(config),
            identity,
        }))
    }

    /// Loads the module, and returns its `baselines`, if it has any.
    pub fn baselines(&self) -> Result<Vec<String>, Error> {
        let read = |_, reply: Value| {
            check_no_error(&reply)?;
            serde_json::from_value(reply["baselines"].clone()).map_err(|_| {
                Failure::wrong("baselines is not a list of strings")
            })
        };
        self.pool.call(&json!({}), read).map_err(|failure| {
            Place::of(&self.path).error(
                format_args!("cannot be loaded: {failure}"),
                "mend it, or name another interpreter in SLIPGAUGE_PYTHON",
            )
        })
    }
}

impl Scorer for PythonScorer {
    fn score(&self, text: &str) -> Result<f64, DetectError> {
        let read = |_, reply: Value| {
            check_no_error(&reply)?;
            reply["score"].as_f64().ok_or(Failure::wrong("there is no score"))
        };
        Ok(self.pool.call(&json!({"text": text}), read)?)
    }

    /// One process, so that the module is loaded once.
    fn concurrency(&self) -> Option<usize> {
        Some(1)
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn close(&self) -> Result<(), DetectError> {
        self.pool.close()
    }
}
