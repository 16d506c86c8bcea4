//! A detector that runs in its maker's Python package, behind a script of ours.
//!
//! The script is given its settings as an argument. It answers `{}` with a description of
//! what it has loaded, or with an error and its remedy, and then judges batches.

use std::{env, path::Path, time::Duration};

use serde_json::{Value, json};

use super::{
    backend::Backend,
    batches::Batches,
    query::{Query, Scope},
    reply::{Labels, Reply},
};
use crate::{
    model::{DetectError, Error, Identity, RuleInfo},
    remote::{
        command::{Config, Pool},
        failure::Failure,
    },
};

/// Keeps files in the current folder from being imported.
pub const NO_LOCAL_IMPORTS: &str =
    "import sys; sys.path = [folder for folder in sys.path if folder]\n";
/// How many texts are handed over at once.
const BATCH_SIZE: usize = 256;
/// The same in bytes, as a tokenizer needs a hundred times a text's size.
const BATCH_BYTES: usize = 512 << 10;
/// For a download, or a batch of long texts on a slow machine.
const TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Extra {
    pool: Pool,
    pub batches: Batches,
    pub identity: Identity,
    pub rules: Vec<RuleInfo>,
    pub scope: Scope,
}

/// Returns the interpreter that runs our scripts.
pub fn interpreter() -> String {
    env::var("SLIPGAUGE_PYTHON").unwrap_or("python3".to_owned())
}

impl Extra {
    /// Starts a script, and returns it with its description. `extra` is what pip calls the
    /// packages that it needs, and `timeout` is for one text.
    pub fn start(
        script: &str,
        extra: &str,
        settings: &Value,
        timeout: Option<Duration>,
    ) -> Result<(Extra, Value), Error> {
        let python = interpreter();
        let code =
            [NO_LOCAL_IMPORTS, include_str!("serve.py"), script].concat();
        let pool = Pool::new(Config {
            argv: vec![
                python.clone(),
                "-c".to_owned(),
                code,
                settings.to_string(),
            ],
            directory: None,
            timeout: timeout.map_or(TIMEOUT, |timeout| {
                timeout.saturating_mul(BATCH_SIZE as u32)
            }),
            startup_timeout: TIMEOUT,
            max_reply_bytes: u32::MAX as usize,
        });
        let install = format!(
            "run `{python} -m pip install 'slipgauge[{extra}]'`, or name \
             another interpreter in SLIPGAUGE_PYTHON"
        );
        let description = pool
            .call(&json!({}), |_, reply| Ok(reply))
            .map_err(|failure| {
                Error::settings(
                    format_args!(
                        "{python} cannot run the detector: {failure}"
                    ),
                    &install,
                )
            })?;
        if let Some(package) = description["missing"].as_str() {
            return Err(Error::settings(
                format_args!("{python} lacks the package {package}"),
                install,
            ));
        }
        if let Some((problem, remedy)) =
            description["problem"].as_str().zip(description["remedy"].as_str())
        {
            return Err(Error::settings(problem, remedy));
        }
        Ok((
            Extra {
                pool,
                batches: Batches::default(),
                identity: Identity::new(extra),
                rules: Vec::new(),
                scope: Scope::Text,
            },
            description,
        ))
    }
}

impl Backend for Extra {
    fn ask(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        let ask = |batch: &[Query]| {
            let requests = Vec::from_iter(
                batch.iter().map(|&query| self.scope.request(query)),
            );
            self.batches.ask(&self.pool, &requests, &Labels::default())
        };
        by_bytes(queries).flat_map(ask).collect()
    }

    fn scope(&self) -> Scope {
        self.scope
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    /// A model in a folder has a SHA-256 as its revision, which says all.
    fn cache_identity(&self, mut identity: Identity, _: &Path) -> Identity {
        let revision =
            identity.settings.get("revision").and_then(Value::as_str);
        if revision.is_some_and(|revision| revision.len() == 64) {
            identity.settings.remove("model");
        }
        identity
    }

    fn batch_size(&self) -> Option<usize> {
        Some(BATCH_SIZE)
    }

    fn is_built_in(&self) -> bool {
        true
    }

    fn rules(&self) -> Vec<RuleInfo> {
        self.rules.clone()
    }

    fn close(&self) -> Result<(), DetectError> {
        self.pool.close()
    }
}

/// Splits queries into batches of at most [`BATCH_BYTES`], or of one text.
fn by_bytes<'a, 'q>(
    mut rest: &'a [Query<'q>],
) -> impl Iterator<Item = &'a [Query<'q>]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = rest.iter().take_while(|query| {
            bytes += query.text().len();
            bytes <= BATCH_BYTES
        });
        let size = fitting.count().max(1);
        rest.split_off(..size)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_bounded_by_bytes_and_no_text_is_lost() {
        let [half, huge] =
            [BATCH_BYTES / 2, BATCH_BYTES + 1].map(|len| "a".repeat(len));
        let queries = [&half, &half, "a", &huge, "b", ""].map(Query::Text);
        let sizes = Vec::from_iter(by_bytes(&queries).map(<[_]>::len));
        assert_eq!(sizes, [2, 1, 1, 2]);
    }
}
