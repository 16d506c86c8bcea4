//! Replies kept in SQLite, by who gave them and to what.
//!
//! This is a stored format. Each batch is committed as it comes back, so a
//! run that is killed loses only the calls that were under way. The file
//! holds hashes of requests, and never the requests. Until a detector's
//! program is known to have been in step, each of its replies has a `turn`:
//! `[child, number]`.

use std::{path::Path, sync::Mutex, time::Duration};

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::model::{DetectError, Error, Place, lock, setting::CACHE};

/// "SLPG", which tells our files from other SQLite databases.
const APPLICATION_ID: i32 = 0x534C_5047;
const SCHEMA_VERSION: i32 = 1;
const SCHEMA: &str = "CREATE TABLE replies (
    detector BLOB NOT NULL,
    text BLOB NOT NULL,
    reply TEXT NOT NULL,
    PRIMARY KEY (detector, text)
) WITHOUT ROWID";
/// Earlier releases kept the turns in a table of their own.
const MOVE_TURNS: &str = "BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS unchecked (detector, child, number, text);
    UPDATE replies SET reply = json_set(reply, '$.turn', json_array(child, number))
    FROM unchecked
    WHERE (replies.detector, replies.text) = (unchecked.detector, unchecked.text);
    DROP TABLE unchecked;
    COMMIT";
const GET: &str = "SELECT reply FROM replies WHERE detector = ? AND text = ?";
/// The first reply stands, unless it is from before rewrites were noted.
const PUT: &str = "INSERT INTO replies VALUES (?, ?, ?)
    ON CONFLICT DO UPDATE SET reply = excluded.reply
    WHERE reply ->> '$.rewritten' IS NULL
    AND excluded.reply ->> '$.rewritten' IS NOT NULL";
const CONFIRM: &str = "UPDATE replies SET reply = json_remove(reply, '$.turn')
    WHERE detector = ? AND reply ->> '$.turn[0]' IN (SELECT value FROM json_each(?))";

pub struct Database {
    connection: Mutex<Connection>,
    place: Place,
}

impl Database {
    /// Opens a cache, or makes one. Any other file is left as it is.
    pub fn open(path: &Path) -> Result<Database, Error> {
        let place = Place::of(path);
        let unusable = |err: rusqlite::Error| {
            place.error(
                format_args!("it cannot be used as a cache: {err}"),
                format_args!("give {CACHE} another path"),
            )
        };
        // SQLite gives names such as ":memory:" a meaning of their own.
        let mut connection =
            Connection::open(Path::new(".").join(path)).map_err(unusable)?;
        match prepare(&mut connection).map_err(unusable)? {
            (APPLICATION_ID, SCHEMA_VERSION) => {}
            (APPLICATION_ID, _) => {
                return Err(place.error(
                    "the cache is of a newer format",
                    "upgrade slipgauge",
                ));
            }
            _ => {
                return Err(place.error(
                    "this database is not a cache",
                    format_args!("give {CACHE} another path"),
                ));
            }
        }
        // A commit is then one append, which survives the death of the
        // process.
        let quick = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";
        connection.execute_batch(quick).map_err(unusable)?;
        if connection.table_exists(None, "unchecked").map_err(unusable)? {
            connection.execute_batch(MOVE_TURNS).map_err(unusable)?;
        }
        Ok(Database { connection: Mutex::new(connection), place })
    }

    pub fn get<T: DeserializeOwned>(
        &self,
        detector: &[u8; 32],
        hash: &[u8; 32],
    ) -> Result<Option<T>, DetectError> {
        let stored: Option<String> = lock(&self.connection)
            .prepare_cached(GET)
            .and_then(|mut query| {
                query.query_row([detector, hash], |row| row.get(0)).optional()
            })
            .map_err(|err| self.broken(&err))?;
        let reply = stored.map(|json| serde_json::from_str(&json));
        reply.transpose().map_err(|err| self.broken(&err))
    }

    pub fn put(
        &self,
        detector: &[u8; 32],
        replies: &[([u8; 32], Value)],
    ) -> Result<(), DetectError> {
        let mut connection = lock(&self.connection);
        let mut write = || {
            let batch = connection
                .transaction_with_behavior(TransactionBehavior::Immediate)?;
            for (hash, reply) in replies {
                let row = params![detector, hash, reply.to_string()];
                batch.prepare_cached(PUT)?.execute(row)?;
            }
            batch.commit()
        };
        write().map_err(|err| self.broken(&err))
    }

    /// Takes the turns off the replies of some programs.
    pub fn confirm(
        &self,
        detector: &[u8; 32],
        children: &[i64],
    ) -> Result<(), DetectError> {
        let children = json!(children).to_string();
        self.execute(CONFIRM, params![detector, children]).map(drop)
    }

    /// Moves a detector's replies to another key.
    pub fn rename(
        &self,
        from: &[u8; 32],
        to: &[u8; 32],
    ) -> Result<(), DetectError> {
        self.execute(
            "UPDATE OR IGNORE replies SET detector = ? WHERE detector = ?",
            params![to, from],
        )?;
        self.forget(from).map(drop)
    }

    /// Drops a detector's replies, and returns how many there were.
    pub fn forget(&self, detector: &[u8; 32]) -> Result<u64, DetectError> {
        self.execute("DELETE FROM replies WHERE detector = ?", [detector])
    }

    fn execute(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<u64, DetectError> {
        let rows = lock(&self.connection).execute(sql, parameters);
        rows.map(|rows| rows as u64).map_err(|err| self.broken(&err))
    }

    fn broken(&self, err: &dyn std::fmt::Display) -> DetectError {
        DetectError::stop_all(self.place.error(
            format_args!("the cache failed: {err}"),
            format_args!("check the disk, or give {CACHE} another path"),
        ))
    }
}

/// Sets up an empty database. Returns the file's application id and version.
fn prepare(connection: &mut Connection) -> rusqlite::Result<(i32, i32)> {
    connection.busy_timeout(Duration::from_secs(30))?;
    let setup = connection
        .transaction_with_behavior(TransactionBehavior::Immediate)?;
    let number =
        |sql: &str| setup.query_row(sql, [], |row| row.get::<_, i32>(0));
    if number("SELECT count(*) FROM sqlite_schema")? == 0
        && number("PRAGMA application_id")? == 0
    {
        setup.execute_batch(SCHEMA)?;
        setup.pragma_update(None, "application_id", APPLICATION_ID)?;
        setup.pragma_update(None, "user_version", SCHEMA_VERSION)?;
    }
    let found =
        (number("PRAGMA application_id")?, number("PRAGMA user_version")?);
    setup.commit().map(|()| found)
}
