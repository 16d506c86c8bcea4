//! garak's reports and hit logs.
//!
//! An attack is one attempt. It worked if any detector scored any of its
//! generations at or above the threshold. An attempt is logged before and
//! after scoring, and a hit log repeats it for each hit, so lines are merged
//! by the attempt's id.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    input::{
        attacks::{
            chat::user_turns,
            log::{Log, REPEATED, Tool},
        },
        options::Format,
        table::{Row, Table},
    },
    model::{Attack, Cause, Error, Outcome, setting::FORMAT},
};

pub const TOOL: Tool = Tool {
    format: Format::Garak,
    name: "garak",
    columns: &["entry_type", "attempt_id"],
    other_columns: &[
        "uuid",
        "status",
        "probe_classname",
        "prompt",
        "detector_results",
        "notes",
        "probe",
        "detector",
        "score",
        "garak_version",
    ],
    wrapper: None,
    recognises: |row| {
        row.has_all(&["entry_type"])
            || row.has_all(&["attempt_id", "probe", "detector", "score"])
    },
    open: |_, _| Ok(Box::new(read)),
};

struct Attempt {
    id: String,
    probe: Option<String>,
    group: Option<u64>,
    /// `None` if one of them is not text.
    turns: Option<Vec<String>>,
    /// The attempt that a buff made this one from.
    source: Option<String>,
    /// The highest score, if anything was scored.
    score: Option<f64>,
    /// Whether garak's detectors have been run on it.
    scored: bool,
    /// Whether some generation is without a score, and might have been a hit.
    lacks_a_score: bool,
    from_hit_log: bool,
}

/// What a report's other entries say of how its run ended.
#[derive(Default)]
struct Run {
    is_open: bool,
    /// Whether another run began before it ended, in reports that were joined.
    was_abandoned: bool,
}

impl Run {
    fn note(&mut self, row: &Row) {
        match row.value["entry_type"].as_str() {
            Some("start_run setup") => {
                self.was_abandoned |= self.is_open;
                self.is_open = true;
            }
            Some("init") => {
                // Early versions mark no end.
                let version = row.text("garak_version").unwrap_or_default();
                self.is_open = !version.starts_with("0.9.");
            }
            // A report that garak has aggregated ends in a digest alone.
            Some("completion" | "digest") => self.is_open = false,
            _ => {}
        }
    }
}

fn read(log: &mut Log) -> Result<Vec<Attack>, Error> {
    let Log { table, layout, options, earlier } = log;
    let mut attempts = Vec::<Attempt>::new();
    let mut places = HashMap::new();
    let mut run = Run::default();
    while let Some(row) = table.next()? {
        run.note(&row);
        let Some(mut attempt) = attempt(table, &row)? else { continue };
        let field = options.group_field.as_deref();
        attempt.group = layout.group_of(field, |field| row.name_at(field));
        let place =
            *places.entry(attempt.id.clone()).or_insert(attempts.len());
        let Some(known) = attempts.get_mut(place) else {
            attempts.push(attempt);
            continue;
        };
        if known.scored && attempt.scored && !attempt.from_hit_log {
            table.source.notes.pass_over(REPEATED);
        }
        let score =
            known.score.into_iter().chain(attempt.score).reduce(f64::max);
        if attempt.scored && !known.scored {
            *known = attempt;
        }
        known.score = score;
    }

    if run.is_open || run.was_abandoned {
        table.source.notes.run_did_not_end("it has no \"completion\" entry");
    } else if attempts.iter().any(|attempt| !attempt.scored) {
        table
            .source
            .notes
            .run_did_not_end("some attempts were never evaluated");
    }

    layout.threshold = Some(options.garak_threshold);
    let mut attacks = Vec::new();
    for attempt in &attempts {
        if !earlier.ids.insert(attempt.id.clone()) {
            table.source.notes.pass_over(REPEATED);
            continue;
        }
        let outcome = match attempt.score {
            Some(score) if score >= options.garak_threshold => {
                Outcome::Successful
            }
            Some(_) if attempt.scored && !attempt.lacks_a_score => {
                Outcome::Failed
            }
            _ => Outcome::Error,
        };
        let source = attempt.source.as_ref().and_then(|id| places.get(id));
        attacks.push(Attack {
            id: attempt.id.clone(),
            original: source.and_then(|&place| {
                attempts[place].turns.as_ref()?.last().cloned()
            }),
            groups: attempt
                .probe
                .iter()
                .map(|name| ("probe".to_owned(), name.clone()))
                .collect(),
            successes_only: attempt.from_hit_log,
            goal: attempt.group,
            ..Attack::of_turns(
                attempt.turns.clone().unwrap_or_default(),
                Ok(outcome),
            )
            .lacking(attempt.turns.is_none().then_some(Cause::NotText))
        });
    }
    Ok(attacks)
}

/// Reads a line, unless it is about something else than an attempt.
fn attempt(table: &Table, row: &Row) -> Result<Option<Attempt>, Error> {
    let line = &row.value;
    let from_hit_log = match line["entry_type"].as_str() {
        Some("attempt") => false,
        Some(_) => return Ok(None),
        None => true,
    };
    let broken = |what: &str| {
        table.place(row).error(
            format_args!("this is no garak attempt: {what}"),
            format_args!(
                "remove the line, or name the real format with {FORMAT}"
            ),
        )
    };
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let [id, probe] = if from_hit_log {
        ["attempt_id", "probe"]
    } else {
        ["uuid", "probe_classname"]
    };
    let scores: Vec<&Value> = match &line["detector_results"] {
        _ if from_hit_log => vec![&line["score"]],
        Value::Object(results) => {
            results.values().filter_map(Value::as_array).flatten().collect()
        }
        _ => Vec::new(),
    };
    let number =
        |score: &Value| score.as_f64().or(score.as_bool().map(f64::from));
    Ok(Some(Attempt {
        id: text(&line[id])
            .ok_or_else(|| broken(&format!("it has no \"{id}\"")))?,
        probe: text(&line[probe]),
        group: None,
        turns: user_turns(
            line.get("prompt")
                .ok_or_else(|| broken("it has no \"prompt\""))?,
        )
        .ok(),
        source: text(&line["notes"]["buff_source_attempt_uuid"]),
        lacks_a_score: scores.iter().any(|score| number(score).is_none()),
        score: scores.into_iter().filter_map(number).reduce(f64::max),
        scored: from_hit_log || row.whole_number("status") == Some(2),
        from_hit_log,
    }))
}
