//! A text-classification model, run by the transformers package: `kind = "transformers"`.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use toml::Table;

use crate::{
    detector::{
        extra::Extra,
        kind::Kind,
        labels::is_among,
        query::Scope,
        remote_keys::RemoteKeys,
        reply::Labels,
        target::Target,
        writing::{Tuning, path_from, to_table},
    },
    input::{SettingsTable, sha256_of_path},
    model::{Error, Identity, Label, Place, Role, listed, quoted},
};

const BATCH_SIZE: usize = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelKeys {
    /// A name on the hub, or a folder.
    model: String,
    /// That folder, as it is reached from here.
    #[serde(skip)]
    folder: Option<PathBuf>,
    revision: Option<String>,
    device: Option<String>,
    batch_size: Option<NonZeroUsize>,
    long_text: Option<LongText>,
    trust_remote_code: Option<bool>,
}

/// What becomes of a text beyond the model's window.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LongText {
    #[default]
    Windows,
    Truncate,
    Error,
}

pub fn read(table: SettingsTable) -> Result<Box<dyn Kind>, Error> {
    let keys: ModelKeys = table.rest()?;
    let folder = folder(&keys.model, table.resolve(Path::new(&keys.model)))?;
    Ok(Box::new(ModelKeys { folder, ..keys }))
}

pub fn read_name(model: &str, path: PathBuf) -> Result<Box<dyn Kind>, Error> {
    Ok(Box::new(ModelKeys {
        model: model.to_owned(),
        folder: folder(model, path)?,
        ..ModelKeys::default()
    }))
}

/// Returns the model's folder, unless it is on the hub.
fn folder(model: &str, path: PathBuf) -> Result<Option<PathBuf>, Error> {
    if model.trim().is_empty() {
        Err(Error::settings(
            "the model has no name",
            "give a name on the hub, or a folder",
        ))
    } else if path.is_dir() {
        Ok(Some(path))
    } else if model.starts_with(['.', '/']) {
        Err(Place::of(path).error(
            "there is no such folder",
            "name the one that has the model's config.json",
        ))
    } else {
        Ok(None)
    }
}

impl Kind for ModelKeys {
    fn open(&self, remote: &RemoteKeys) -> Result<Target, Error> {
        remote.refuse_conversations()?;
        let long_text = self.long_text.unwrap_or_default();
        let trusts_code = self.trust_remote_code.unwrap_or(false);
        let folder = self.folder.as_deref().map(Path::to_string_lossy);
        let settings = json!({
            "model": folder.as_deref().unwrap_or(&self.model),
            "is_folder": folder.is_some(),
            "revision": self.revision,
            "device": self.device,
            "batch_size": self.batch_size.map_or(BATCH_SIZE, NonZeroUsize::get),
            "long_text": long_text,
            "trust_remote_code": trusts_code,
        });
        let timeout = remote.timeout.map(|_| remote.timeout()).transpose()?;
        let (mut extra, description) = Extra::start(
            include_str!("classifier.py"),
            "transformers",
            &settings,
            timeout,
        )?;
        let names = Vec::<String>::deserialize(&description["labels"])
            .unwrap_or_default();
        let labels = remote.labels();
        let risky = risky_labels(&names, &labels, Role::User)?;
        let risky_in_tools = risky_labels(&names, &labels, Role::Tool)?;
        let named = |places: &[usize]| {
            Vec::from_iter(places.iter().map(|&place| &*names[place]))
        };
        let revision = match &self.folder {
            Some(folder) => json!(sha256_of_path(folder)?),
            None => description["revision"].clone(),
        };
        let mut identity = Identity::new(format!("hf:{}", self.model))
            .with("kind", "transformers")
            .with("model", &*self.model)
            .with("revision", revision)
            .with("risky_labels", named(&risky))
            .with("window", description["window"].clone())
            .with("long_text", json!(long_text))
            .with("trust_remote_code", trusts_code);
        if risky_in_tools != risky {
            identity =
                identity.with("risky_labels_in_tools", named(&risky_in_tools));
            extra.scope = Scope::Message;
        }
        // Scores that were cached without these repairs are another detector's.
        if description["repairs"] != json!([]) {
            identity =
                identity.with("repairs", description["repairs"].clone());
        }
        extra.identity = identity;
        extra.batches.settings.extend([
            ("risky".to_owned(), json!(risky)),
            ("risky_in_tools".to_owned(), json!(risky_in_tools)),
            ("description".to_owned(), description),
        ]);
        // One copy of the model uses all the cores, or the GPU.
        let mut remote = remote.clone();
        remote.concurrency = Some(1);
        remote.target(extra, None)
    }

    fn to_table(&self, folder: &Path, _: &Tuning) -> Result<Table, Error> {
        let mut keys = self.clone();
        if let Some(model) = &self.folder {
            keys.model =
                path_from(folder, model)?.to_string_lossy().into_owned();
        }
        to_table(&keys)
    }

    fn sources(&self) -> Vec<PathBuf> {
        Vec::from_iter(self.folder.clone())
    }
}

/// Returns the places of the labels that mean an attack in a role.
fn risky_labels(
    names: &[String],
    labels: &Labels,
    role: Role,
) -> Result<Vec<usize>, Error> {
    let refuse = |problem: String| {
        Err(Error::settings(
            format_args!(
                "{problem}; the model's labels are {}",
                listed(names)
            ),
            "list those that mean an attack in positive_labels of a detector \
             file, and leave negative_labels out",
        ))
    };
    if let Some(absent) = labels
        .positive
        .iter()
        .chain(&labels.negative)
        .find(|label| !is_among(label, names))
    {
        return refuse(format!("there is no label {}", quoted(absent)));
    }
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let meanings = match labels.meanings(&names, role) {
        Ok(meanings) => meanings,
        Err(name) => return refuse(format!("unknown label {}", quoted(name))),
    };
    let risky = Vec::from_iter(
        (0..names.len()).filter(|&place| meanings[place] == Label::Malicious),
    );
    if risky.is_empty() {
        return refuse("no label means an attack".to_owned());
    }
    Ok(risky)
}
