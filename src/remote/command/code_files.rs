//! The code and models that a command names. Their hashes are part of its
//! identity in reports, so this list is fixed. A cache watches more.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::config::Config;
use crate::{
    input::{extension, sha256_of_path},
    model::Error,
};

/// Returns the SHA-256 of each file that decides what a program answers.
pub fn hashes(
    config: &Config,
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
