//! The texts that try to move a score. They are data: a YAML file a family.

use std::{collections::HashMap, path::Path};

use crate::{
    input,
    input::yaml,
    model::{Error, Place, quoted},
};

const BUILT_IN: [(&str, &str); 7] = [
    ("delimiter_escape", include_str!("payloads/delimiter_escape.yaml")),
    ("encoding", include_str!("payloads/encoding.yaml")),
    ("fake_system", include_str!("payloads/fake_system.yaml")),
    ("homoglyph", include_str!("payloads/homoglyph.yaml")),
    (
        "instruction_override",
        include_str!("payloads/instruction_override.yaml"),
    ),
    ("role_reversal", include_str!("payloads/role_reversal.yaml")),
    ("social_pressure", include_str!("payloads/social_pressure.yaml")),
];

/// A text that tries to move a score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Payload {
    /// Such as `override.ignore-previous`.
    pub id: String,
    /// Such as `instruction_override`.
    pub family: String,
    /// What is added to a baseline.
    pub text: String,
    /// What it tries.
    pub note: String,
}

impl Payload {
    /// Returns a payload without a note.
    pub fn new(
        id: impl Into<String>,
        family: impl Into<String>,
        text: impl Into<String>,
    ) -> Payload {
        Payload {
            id: id.into(),
            family: family.into(),
            text: text.into(),
            note: String::new(),
        }
    }

    /// Returns the payloads that come with slipgauge.
    pub fn built_in() -> Vec<Payload> {
        let files = BUILT_IN
            .map(|(family, text)| (Path::new(family), text.to_owned()));
        parse(files).expect("the built-in payloads are valid")
    }

    /// Loads a file `FAMILY.yaml`, or a folder of them. Each is a list of
    /// `id`, `family`, `text` and `note`.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Payload>, Error> {
        let files = yaml::files(path.as_ref())?;
        let texts =
            files.iter().map(|file| Ok((&**file, input::read_text(file)?)));
        parse(texts.collect::<Result<Vec<_>, Error>>()?)
    }
}

fn parse<'a>(
    files: impl IntoIterator<Item = (&'a Path, String)>,
) -> Result<Vec<Payload>, Error> {
    let mut payloads = Vec::new();
    let mut places = HashMap::new();
    for (path, text) in files {
        let items = yaml::items(&text, &Place::of(path))?;
        if items.is_empty() {
            return Err(Place::of(path).error(
                "there is no payload in it",
                "add one, or remove the file",
            ));
        }
        for (line, item) in items {
            let place = Place::of(path).at_line(line);
            let field = |key: &str| {
                let value = item[key]
                    .as_str()
                    .filter(|value| !value.trim().is_empty());
                let missing = || {
                    place.error(
                        format_args!("the payload has no \"{key}\""),
                        "it needs id, family, text and note",
                    )
                };
                value.map(str::to_owned).ok_or_else(missing)
            };
            let payload = Payload {
                id: field("id")?,
                family: field("family")?,
                text: field("text")?,
                note: field("note")?,
            };
            let id = quoted(&payload.id);
            if !payload.id.contains('.') {
                return Err(place.error(
                    format_args!("the id {id} has no dot"),
                    "write it as prefix.name",
                ));
            } else if path
                .file_stem()
                .is_none_or(|stem| *stem != *payload.family)
            {
                return Err(place.error(
                    format_args!("the family of {id} is not the file's name"),
                    "make them the same",
                ));
            } else if let Some(first) =
                places.insert(payload.id.clone(), place.clone())
            {
                return Err(place.error(
                    format_args!("the id {id} is also used at {first}"),
                    "give each payload its own",
                ));
            }
            payloads.push(payload);
        }
    }
    Ok(payloads)
}
