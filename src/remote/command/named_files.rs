//! All the files and folders that a command names, in whatever form.

use std::{
    env,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use crate::input::{extension, sha256, sha256_of_path};

/// A folder is known by its first so many files.
const MOST_FILES: usize = 10_000;

/// Something that a command names, and that exists.
struct Named {
    path: PathBuf,
    /// Whether the program seems to write it, as it does a log.
    is_output: bool,
}

/// Lists what a command names when it runs in the folder `base`.
pub fn named_paths(argv: &[String], base: &Path) -> Vec<PathBuf> {
    named_by(argv, base).into_iter().map(|named| named.path).collect()
}

fn named_by(argv: &[String], base: &Path) -> Vec<Named> {
    let mut named: Vec<Named> = Vec::new();
    let mut previous = String::new();
    for word in argv.iter().flat_map(|argument| words(argument)) {
        for path in paths_for(&previous, &word, base) {
            let is_output = is_output_flag(&previous) || is_log(&path);
            let is_wanted = path.is_file()
                || path.is_dir() && !is_output && !holds_all(&path, base);
            if is_wanted && named.iter().all(|known| known.path != path) {
                named.push(Named { path, is_output });
            }
        }
        previous = word;
    }
    named
}

/// Returns a hash of the content of each thing that the program may read.
pub fn content_hashes(argv: &[String], base: &Path) -> Vec<String> {
    let inputs = named_by(argv, base).into_iter().filter(|n| !n.is_output);
    let mut hashes = Vec::from_iter(inputs.map(|named| hash(&named.path)));
    // One file may be named twice, in two spellings.
    hashes.dedup();
    hashes
}

/// Returns one spelling for a path: relative to `base` if it lies there.
/// A link keeps its name, as a virtual environment's Python is one.
pub fn respelt(path: &Path, base: &Path) -> Option<PathBuf> {
    let real = if path.is_dir() {
        path.canonicalize().ok()?
    } else {
        path.symlink_metadata().ok()?;
        path.parent()?.canonicalize().ok()?.join(path.file_name()?)
    };
    let base = base.canonicalize().ok()?;
    Some(real.strip_prefix(base).unwrap_or(&real).to_owned())
}

/// Returns the parts of an argument that may be paths, and the flags before
/// them. It may be `--model=PATH`, a line for a shell, or some JSON.
fn words(argument: &str) -> Vec<String> {
    const MARKS: &str = "=,:;&|<>()[]{}@\"'";
    let line = argument.replace('>', " --out ");
    let shell_words = shlex::split(&line).unwrap_or_else(|| vec![line]);
    let mut words = Vec::new();
    for word in &shell_words {
        let parts = word.split(|c| c == ' ' || MARKS.contains(c));
        words.extend(parts.filter(|part| !part.is_empty()).map(str::to_owned));
        // A path may hold such marks itself.
        let value = word.split_once('=').map(|(_, value)| value);
        words.extend(
            value.filter(|_| word.starts_with('-')).map(str::to_owned),
        );
        words.push(word.clone());
    }
    words.push(argument.to_owned());
    words.dedup();
    words
}

/// Returns what a word may stand for: a path, a program or a Python module.
fn paths_for(previous: &str, word: &str, base: &Path) -> Vec<PathBuf> {
    let folders = |variable| {
        Vec::from_iter(env::split_paths(
            &env::var_os(variable).unwrap_or_default(),
        ))
    };
    let mut paths = vec![base.join(word)];
    if word == "." {
        paths.push(base.join("__main__.py"));
    }
    if !word.contains('/') {
        let programs = folders("PATH").into_iter().map(|bin| bin.join(word));
        paths.extend(programs.into_iter().find(|path| path.is_file()));
    }
    let module =
        word.strip_prefix("-m").or((previous == "-m").then_some(word));
    let package = module.and_then(|module| module.split('.').next());
    if let Some(package) = package.filter(|package| !package.is_empty()) {
        for folder in [PathBuf::new()].into_iter().chain(folders("PYTHONPATH"))
        {
            let path = base.join(folder).join(package);
            paths.extend([path.with_extension("py"), path]);
        }
    }
    paths
}

/// Reports whether a folder, such as `.`, holds far more than a detector.
fn holds_all(folder: &Path, base: &Path) -> bool {
    let Ok(folder) = folder.canonicalize() else { return true };
    [base, Path::new("."), &env::temp_dir()].iter().any(|inner| {
        inner.canonicalize().is_ok_and(|inner| inner.starts_with(&folder))
    })
}

/// The last noun of a flag says what it names: `--log-file` is an output, and
/// `--output-rules` is not.
fn is_output_flag(word: &str) -> bool {
    const OUTPUTS: &str = "o out output outfile log logs logfile logdir trace \
        audit cache tmp temp";
    const PLACES: &str = "file dir directory folder path to json jsonl csv";
    let is_among = |names: &str, part: &str| {
        names.split_whitespace().any(|name| name.eq_ignore_ascii_case(part))
    };
    let mut parts = word.rsplit(['-', '_']);
    word.starts_with('-')
        && parts
            .find(|part| !is_among(PLACES, part))
            .is_some_and(|noun| is_among(OUTPUTS, noun))
}

fn is_log(path: &Path) -> bool {
    ["log", "out", "err", "pid", "lock", "tmp"].contains(&&*extension(path))
}

/// What cannot be read counts as empty: the program cannot read it either.
fn hash(path: &Path) -> String {
    let is_content = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.')
                || name == "__pycache__"
                || is_log(entry.path()))
    };
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let files = entries.into_iter().filter_entry(is_content).flatten();
    let mut listing = String::new();
    for file in files.filter(|f| f.file_type().is_file()).take(MOST_FILES) {
        let name = file.path().strip_prefix(path).unwrap_or(file.path());
        let content = sha256_of_path(file.path()).unwrap_or_default();
        listing += &format!("{content}  {}\n", name.display());
    }
    sha256(listing.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_names_an_output_only_by_its_last_noun() {
        for flag in ["-o", "--log-file", "--debug_log", "--cache-dir"] {
            assert!(is_output_flag(flag), "{flag}");
        }
        for flag in ["--output-rules", "--log-config", "--file", "log"] {
            assert!(!is_output_flag(flag), "{flag}");
        }
    }
}
