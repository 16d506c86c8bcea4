//! Reads every form of rule set into a [`Digest`].

mod atr;
mod reference;
mod routing;

use std::{collections::HashMap, path::Path};

use serde_json::Value;

pub(super) use self::atr::Written;
use super::{digest, digest::Digest};
use crate::{
    input,
    input::{json, yaml},
    model::{Error, Place, quoted},
};

const FORMS: &str = "give a digest, a JSON list of rules, or ATR's YAML";

/// What a path holds.
enum Content {
    Digest(Digest),
    Rules(Vec<Written>),
}

/// Reads a rule set, and leaves out its draft and deprecated rules.
pub(super) fn digest(path: &Path) -> Result<Digest, Error> {
    let written = match read(path)? {
        Content::Digest(digest) => {
            let place = Place::of(path);
            unique(digest.rules.iter().map(|rule| (&*rule.id, &place)))?;
            return Ok(digest);
        }
        Content::Rules(written) => written,
    };
    let mut digest = Digest::new();
    for rule in written {
        match rule.switched_off() {
            Some(status) => drop(digest.skipped.insert(rule.id, status)),
            None => rule.add_to(&mut digest)?,
        }
    }
    Ok(digest)
}

/// Reads rules as their authors wrote them, with their test cases.
pub(super) fn written(path: &Path) -> Result<Vec<Written>, Error> {
    match read(path)? {
        Content::Rules(written) => Ok(written),
        Content::Digest(_) => Err(Place::of(path)
            .error("a digest has no test cases", "give the rules' YAML")),
    }
}

fn read(path: &Path) -> Result<Content, Error> {
    let mut written = Vec::new();
    if path.is_dir() {
        for file in yaml::files(path)? {
            written.extend(from_yaml(
                &input::read_text(&file)?,
                &Place::of(file),
            )?);
        }
    } else {
        let place = Place::of(path);
        let text = input::read_text(path)?;
        if yaml::is_named_yaml(path)
            || !text.trim_start().starts_with(['{', '['])
        {
            written = from_yaml(&text, &place)?;
        } else if let Some(digest) = from_digest(&text, &place)? {
            return Ok(Content::Digest(digest));
        } else {
            written = from_json(text, &place)?;
        }
    }
    if written.is_empty() {
        return Err(Place::of(path).error("there is no rule in it", FORMS));
    }
    unique(written.iter().map(|rule| (&*rule.id, &rule.place)))?;
    written.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(Content::Rules(written))
}

fn from_yaml(text: &str, place: &Place) -> Result<Vec<Written>, Error> {
    let rules = yaml::items(text, place)?.into_iter();
    rules.map(|(line, rule)| Written::new(rule, place.at_line(line))).collect()
}

fn from_json(text: String, place: &Place) -> Result<Vec<Written>, Error> {
    let document = json::Document::parse(text, place)?;
    let list = document.get(&["rules"]).unwrap_or(document.root());
    let spans = document.elements(&list).unwrap_or(vec![list]);
    let rule = |(line, span)| {
        let place = place.at_line(line);
        Written::new(document.value(&span, &place)?, place)
    };
    document.with_lines(spans).into_iter().map(rule).collect()
}

/// Reads a digest, ours or the reference's. Other JSON gives `None`.
fn from_digest(text: &str, place: &Place) -> Result<Option<Digest>, Error> {
    let head: Value = json::parse(text, place)?;
    let (version, newest) = if head["format"] == digest::FORMAT {
        (&head["schema_version"], digest::SCHEMA_VERSION)
    } else if head["conditions"].is_object() && head.get("schema").is_some() {
        (&head["schema"], reference::SCHEMA)
    } else {
        return Ok(None);
    };
    if *version != newest {
        return Err(place.error(
            format_args!("the digest's version is {version}, not {newest}"),
            "upgrade slipgauge, or export the digest again",
        ));
    }
    if head["format"] == digest::FORMAT {
        json::parse(text, place).map(Some)
    } else {
        reference::digest(text, place).map(Some)
    }
}

fn unique<'a>(
    rules: impl Iterator<Item = (&'a str, &'a Place)>,
) -> Result<(), Error> {
    let mut seen = HashMap::new();
    for (id, place) in rules {
        if let Some(first) = seen.insert(id, place) {
            return Err(place.error(
                format_args!("the id {} is also used at {first}", quoted(id)),
                "give each rule its own",
            ));
        }
    }
    Ok(())
}
