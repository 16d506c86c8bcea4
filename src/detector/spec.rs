//! A detector's description: a detector file, a table of the same keys that is
//! written inline or nested in another file, or a short form such as `atr`.
//!
//! The file is a stored format. A key that is not known is an error, since a
//! misspelt one would silently measure some other detector.

use std::path::{Path, PathBuf};

use toml::Table;

use super::{
    kind::{Kind, Member},
    kinds::{KINDS, RuleKeys},
    remote_keys::RemoteKeys,
    target::Target,
    writing::{Tuning, unwritable},
};
use crate::{
    input::{SCHEMA_VERSION, SettingsText, SettingsValue, folder_of},
    model::{Error, Place, Spelling, listed, quoted},
    remote::Secrets,
};

pub struct Spec {
    /// The file of which it is the whole.
    file: Option<PathBuf>,
    /// Where in a file it is described.
    place: Option<Place>,
    /// Whether it was written as keys, which its errors then name.
    has_keys: bool,
    name: Option<String>,
    kind_name: &'static str,
    kind: Box<dyn Kind>,
    /// `None` for a kind that runs in this process.
    remote: Option<RemoteKeys>,
}

impl Spec {
    /// Reads the value of `--detector`.
    pub fn parse(value: &str) -> Result<Spec, Error> {
        if value.trim_start().starts_with('{') {
            return Spec::from_value(
                SettingsText::inline("the inline detector", value).root()?,
            );
        }
        Spec::named(value, &Path::to_owned, &[])
            .map_err(Secrets::hide_in_error)
    }

    /// Reads a table of keys, or a string as `--detector` takes it. Its paths
    /// are relative to the file that it is in.
    pub fn from_value(value: SettingsValue) -> Result<Spec, Error> {
        Spec::within(value, &[]).map_err(Secrets::hide_in_error)
    }

    /// `files` are those that are being read, each of which names the next.
    fn within(value: SettingsValue, files: &[PathBuf]) -> Result<Spec, Error> {
        if let Some(name) = value.as_str() {
            let mut spec =
                Spec::named(name, &|path| value.resolve(path), files)?;
            spec.start_in(value.folder());
            return Ok(spec);
        }
        let mut table = value.into_table()?;
        let name = table.take::<toml::Value>("name")?.map(|name| match name {
            toml::Value::String(name) => name,
            other => other.to_string(),
        });
        let kind_place = table.place_of("kind");
        let kind_name = table.take::<String>("kind")?.unwrap_or_default();
        let Some(entry) = KINDS.iter().find(|entry| entry.name == kind_name)
        else {
            return Err(kind_place.error(
                "the detector's kind is missing or unknown",
                format_args!(
                    "set kind to one of {}",
                    listed(KINDS.iter().map(|entry| entry.name))
                ),
            ));
        };
        let remote =
            entry.is_remote.then(|| RemoteKeys::take_from(&mut table));
        Ok(Spec {
            file: None,
            place: table.file_place(),
            has_keys: true,
            name,
            kind_name: entry.name,
            remote: remote.transpose()?,
            kind: (entry.read)(table, &|member| {
                Ok(Box::new(Spec::within(member, files)?))
            })?,
        })
    }

    /// Returns the rule detector with these keys.
    pub fn of_rules(keys: RuleKeys) -> Spec {
        Spec::of_kind(RuleKeys::KIND, Box::new(keys))
    }

    fn of_kind(kind_name: &'static str, kind: Box<dyn Kind>) -> Spec {
        Spec {
            file: None,
            place: None,
            has_keys: false,
            name: None,
            kind_name,
            kind,
            remote: None,
        }
    }

    /// Reads a short form, or else a detector file.
    fn named(
        name: &str,
        resolve: &dyn Fn(&Path) -> PathBuf,
        files: &[PathBuf],
    ) -> Result<Spec, Error> {
        if name == RuleKeys::KIND {
            return Ok(Spec::of_rules(RuleKeys::default()));
        }
        for entry in KINDS {
            if let Some(short_form) = &entry.short_form
                && let Some(rest) = name.strip_prefix(short_form.prefix)
            {
                let kind = (short_form.read)(rest, resolve(Path::new(rest)))?;
                let remote = entry.is_remote.then(RemoteKeys::default);
                return Ok(Spec { remote, ..Spec::of_kind(entry.name, kind) });
            }
        }
        let path = resolve(Path::new(name));
        if name.ends_with(".toml") || path.is_file() {
            if files.iter().any(|file| {
                same_file::is_same_file(file, &path).unwrap_or(false)
            }) {
                return Err(Place::of(&path).error(
                    "this ensemble includes itself",
                    "take it out of the members",
                ));
            }
            let files = [files, std::slice::from_ref(&path)].concat();
            let spec =
                Spec::within(SettingsText::read(&path)?.root()?, &files)?;
            return Ok(Spec { file: Some(path), ..spec });
        }
        // What follows a question mark may be the key in a URL.
        let shown = name.split('?').next().unwrap_or(name);
        let short_forms = KINDS
            .iter()
            .filter_map(|entry| Some(entry.short_form.as_ref()?.usage));
        Err(Error::settings(
            format_args!("unknown detector {}", quoted(shown)),
            format_args!(
                "use atr, {} or a detector file, FILE.toml",
                Vec::from_iter(short_forms).join(", ")
            ),
        ))
    }

    /// Checks the description, and makes the detector.
    pub fn open(&self) -> Result<Target, Error> {
        let remote = self.remote.clone().unwrap_or_default();
        let target = self.kind.open(&remote).map_err(|mut err| {
            if self.has_keys {
                err = err.spelled(Spelling::FileKey);
            }
            match &self.place {
                Some(place) => place.claim(err),
                None => err,
            }
        })?;
        Ok(match (&self.name, &self.file) {
            (Some(name), _) => target.named(name.clone()),
            (None, Some(file)) if self.kind.is_named_after_file() => {
                target.named(file.display().to_string())
            }
            _ => target,
        })
    }

    /// Has the program of `cmd:` start in a folder, as that of a file does in its own.
    pub fn start_in(&mut self, folder: &Path) {
        // In the working folder it stays the very detector of `--detector`,
        // and shares its cached verdicts.
        if !same_file::is_same_file(folder, ".").unwrap_or(false) {
            self.kind.start_in(folder);
        }
    }

    /// Returns the keys of a command or a service, for flags to change.
    pub fn remote(&mut self) -> Option<&mut RemoteKeys> {
        self.remote.as_mut()
    }

    /// Returns the files that it is read from, which no output may replace.
    pub fn sources(&self) -> Vec<PathBuf> {
        self.file.iter().cloned().chain(self.kind.sources()).collect()
    }

    /// Returns the text of a detector file that is to be saved at `path`, as tuned.
    pub fn to_toml(
        &self,
        path: &Path,
        tuning: &Tuning,
    ) -> Result<String, Error> {
        let mut table = Table::new();
        table.insert("schema_version".to_owned(), SCHEMA_VERSION.into());
        table.extend(self.to_table(folder_of(path), tuning)?);
        toml::to_string_pretty(&table).map_err(unwritable)
    }
}

impl Member for Spec {
    fn to_table(
        &self,
        folder: &Path,
        tuning: &Tuning,
    ) -> Result<Table, Error> {
        let mut table = Table::new();
        if let Some(name) = &self.name {
            table.insert("name".to_owned(), name.clone().into());
        }
        table.insert("kind".to_owned(), self.kind_name.into());
        if let Some(remote) = &self.remote {
            table.extend(remote.to_table(tuning)?);
        }
        table.extend(self.kind.to_table(folder, tuning)?);
        Ok(table)
    }

    fn open(&self) -> Result<Target, Error> {
        Spec::open(self)
    }

    fn sources(&self) -> Vec<PathBuf> {
        Spec::sources(self)
    }

    fn start_in(&mut self, folder: &Path) {
        Spec::start_in(self, folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Detector;

    /// Reads the detectors under `first` and `second` of a file in a folder
    /// that also has the detector file `high.toml`.
    fn nested(text: &str) -> [Result<Spec, Error>; 2] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("outer.toml");
        std::fs::write(&path, text).unwrap();
        std::fs::write(
            folder.path().join("high.toml"),
            "kind = 'atr'\nname = 'high'",
        )
        .unwrap();
        let text = SettingsText::read(&path).unwrap();
        ["first", "second"]
            .map(|key| Spec::from_value(text.root().unwrap().member(key)))
    }

    #[test]
    fn a_nested_detector_is_a_table_or_a_name_beside_its_file() {
        let specs = nested(
            "first = 'high.toml'\nsecond = { kind = 'command', command = ['x'] }",
        );
        let names =
            specs.map(|spec| spec.unwrap().open().unwrap().identity().name);
        assert_eq!(names, ["high", "cmd:x"]);
    }

    #[test]
    fn an_error_has_the_line_of_its_own_table_though_keys_repeat() {
        let [first, second] = nested(
            "[first]\nkind = 'atr'\nnormalize = true\n[second]\nkind = 'atr'\nnormalize = 3\n",
        );
        assert!(first.is_ok());
        let message = second.err().unwrap().to_string();
        assert!(message.contains("outer.toml:6: normalize: "), "{message}");
    }
}
