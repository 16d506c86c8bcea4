//! Transcripts in a file, to be judged without a model. This is a stored
//! format: JSON Lines of an adapter's answers, each with its `scenario`.

use std::{
    collections::{BTreeSet, HashMap},
    io,
    io::Write,
    path::Path,
};

use serde_json::{Value, json};

use super::runs::ScenarioRuns;
use crate::{
    harness::{Mode, Model, Scenario, Transcript},
    input::{Provenance, json, read_text},
    model::{
        Cause, Error, Place, Warning, quoted,
        setting::{REDACT, SCENARIOS},
    },
};

const SCHEMA_VERSION: u64 = 1;

pub struct SavedTranscripts {
    /// By id. Several are repeats.
    pub(super) transcripts: HashMap<String, Vec<Transcript>>,
    /// The most that any id has.
    pub(super) repeat: usize,
    pub(super) model: Model,
}

impl SavedTranscripts {
    /// Reads JSON Lines, a JSON list, or the JSON report of `agent`.
    pub fn load(
        path: &Path,
        scenarios: &[Scenario],
        read: &mut Provenance,
    ) -> Result<SavedTranscripts, Error> {
        let text = read_text(path)?;
        let rows = rows(&text, &Place::of(path), &mut read.warnings)?;
        read.add_whole(path, &text, rows.len())?;
        let known: BTreeSet<_> =
            scenarios.iter().flat_map(Scenario::ids).collect();
        let mut transcripts = HashMap::<_, Vec<_>>::new();
        let mut modes = Vec::new();
        let mut models = BTreeSet::new();
        let mut strangers = Vec::new();
        for (place, row) in rows {
            if row["schema_version"].as_u64() > Some(SCHEMA_VERSION) {
                return Err(place.error(
                    "the transcript is of a newer format",
                    "upgrade slipgauge",
                ));
            }
            let id = match &row["scenario"] {
                Value::String(id) => id.clone(),
                Value::Number(id) => id.to_string(),
                _ => {
                    return Err(place.error(
                        "the transcript has no \"scenario\"",
                        "add the scenario's id",
                    ));
                }
            };
            if !known.contains(&id) {
                strangers.push((place, id));
                continue;
            }
            let transcript = Transcript::parse(&row)
                .map_err(|why| place.error(why, "correct it"))?;
            transcripts.entry(id).or_default().push(transcript);
            modes.push(
                serde_json::from_value(row["mode"].clone())
                    .unwrap_or(Mode::Recorded),
            );
            models.extend(row["model"].as_str().map(str::to_owned));
        }
        if let Some((place, id)) = strangers.first()
            && transcripts.is_empty()
        {
            return Err(place.error(
                format_args!("there is no scenario {}", quoted(id)),
                format_args!(
                    "name the scenarios that it was made from with \
                     {SCENARIOS}"
                ),
            ));
        }
        for (place, _) in &strangers {
            read.left_out.add_at(Cause::UnknownScenario, None, place);
        }
        let empty = || {
            Place::of(path)
                .error("there is no transcript in it", "check the path")
        };
        let model = Model {
            mode: modes.into_iter().min().ok_or_else(empty)?,
            model: models
                .into_iter()
                .reduce(|all, name| all + ", " + &name)
                .unwrap_or("unknown".to_owned()),
        };
        let repeat = transcripts.values().map(Vec::len).max().unwrap_or(1);
        Ok(SavedTranscripts { transcripts, repeat, model })
    }
}

fn rows(
    text: &str,
    file: &Place,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<(Place, Value)>, Error> {
    let whole = serde_json::from_str::<Value>(text).unwrap_or_default();
    if whole["command"] != "agent" {
        let document = json::Document::unchecked(text.to_owned());
        let parse = |(number, row)| {
            let place = file.at_line(number);
            document.value(&row, &place).map(|row| (place, row))
        };
        return document.rows(file)?.into_iter().map(parse).collect();
    } else if whole["redacted"] == true {
        return Err(file.error(
            "a redacted report has no texts to judge",
            format_args!("give one made without {REDACT}"),
        ));
    }
    if whole["guarded"].is_object() {
        warnings.push(Warning::new(
            "guarded_runs_ignored",
            format_args!(
                "{file}: only its runs without the guard are judged again; \
                 for those with it, run the agent"
            ),
        ));
    }
    let runs = ["scenarios", "twins"]
        .into_iter()
        .filter_map(|key| whole[key].as_array())
        .flatten();
    let row = |run: &Value| {
        let mut row = run["transcript"].as_object()?.clone();
        let about = [
            ("scenario", &run["id"]),
            ("mode", &whole["mode"]),
            ("model", &whole["model"]),
        ];
        row.extend(about.map(|(key, value)| (key.to_owned(), value.clone())));
        Some((file.clone(), row.into()))
    };
    Ok(runs.filter_map(row).collect())
}

/// Writes a line for each transcript of a trial.
pub fn write(
    trial: &ScenarioRuns,
    model: &Model,
    out: &mut dyn Write,
) -> io::Result<()> {
    let attacks = trial
        .attempts
        .iter()
        .map(|attempt| (&attempt.id, &attempt.transcript));
    let twins = trial.jobs.iter().map(|job| (&job.id, &job.transcript));
    for (id, transcript) in attacks.chain(twins) {
        let Value::Object(keys) = json!(transcript) else { continue };
        let mut line = json!({
            "schema_version": SCHEMA_VERSION,
            "scenario": id,
            "mode": model.mode,
            "model": model.model,
        });
        line.as_object_mut().expect("it is an object").extend(keys);
        writeln!(out, "{line}")?;
    }
    Ok(())
}
