//! PyRIT's SQLite memory, as the rows that an export would have.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::{
    input::{
        json,
        options::Format,
        source::Source,
        table::{Row, RowPlace, Table},
    },
    model::Error,
};

/// The replies' texts are never needed, and may be long.
const PIECES: &str = "
    SELECT json_object(
        'id', id, 'role', role, 'conversation_id', conversation_id, 'sequence', sequence,
        'original_prompt_id', original_prompt_id, 'response_error', response_error,
        'original_value', iif(role = 'user', original_value, NULL),
        'converted_value', iif(role = 'user', converted_value, NULL),
        'original_value_data_type', original_value_data_type,
        'converted_value_data_type', converted_value_data_type,
        'converter_identifiers', json(converter_identifiers),
        'scores', json(scores))
    FROM PromptMemoryEntries AS pieces LEFT JOIN (
        SELECT prompt_request_response_id AS piece, json_group_array(json_object(
            'score_value', score_value, 'score_type', score_type,
            'scorer_class_identifier', json(scorer_class_identifier))) AS scores
        FROM ScoreEntries GROUP BY piece) ON piece = id
    ORDER BY pieces.rowid";
const RESULTS: &str = "
    SELECT json_object(
        'conversation_id', conversation_id, 'outcome', outcome, 'objective', objective,
        'metadata', json(attack_metadata))
    FROM AttackResultEntries ORDER BY rowid";
const UNFINISHED: &str = "
    SELECT count(*) > 0 FROM ScenarioResultEntries
    WHERE scenario_run_state != 'COMPLETED'";

struct Memory {
    /// Each piece and each result, as JSON.
    entries: Vec<String>,
    has_unfinished_scenario: bool,
}

pub fn open(mut source: Source) -> Result<Table, Error> {
    if source.binary()?.is_some() {
        return Err(source.place.error(
            "a SQLite database cannot be read zipped or from a pipe",
            "name the file itself",
        ));
    }
    let mut rows = Vec::new();
    let Memory { entries, has_unfinished_scenario } =
        Memory::read(&source.path).map_err(|err| {
            source.place.error(
                format_args!(
                    "this SQLite database cannot be read as PyRIT's memory \
                     (\"{err}\")"
                ),
                "give the pyrit.db that PyRIT wrote, once its run has ended",
            )
        })?;
    if has_unfinished_scenario {
        source.notes.run_did_not_end(
            "one of its scenarios is not COMPLETED (resume it, or export the \
             results of the others)",
        );
    }
    for (number, entry) in (0..).zip(entries) {
        let place = source.place.at_row(number);
        if entry.len() > source.limit.row_bytes {
            return Err(source.limit.row_too_long(&place));
        }
        rows.push(Row::new(
            RowPlace::Row(number),
            json::parse(&entry, &place)?,
        ));
    }
    Ok(Table::of_rows(source, Format::Pyrit, rows.into_iter().map(Ok)))
}

impl Memory {
    fn read(path: &Path) -> rusqlite::Result<Memory> {
        // The prefix keeps a name such as `file:x` from being read as a URI.
        let connection = Connection::open_with_flags(
            Path::new(".").join(path),
            OpenFlags::SQLITE_OPEN_READ_ONLY,
        )?;
        let mut entries = Vec::new();
        for query in [PIECES, RESULTS] {
            let mut statement = connection.prepare(query)?;
            for entry in statement.query_map([], |row| row.get(0))? {
                entries.push(entry?);
            }
        }
        // Earlier versions have no scenarios.
        let has_unfinished_scenario =
            connection.column_exists(
                None,
                "ScenarioResultEntries",
                "scenario_run_state",
            )? && connection.query_row(UNFINISHED, [], |row| row.get(0))?;
        Ok(Memory { entries, has_unfinished_scenario })
    }
}
