//! Replies kept in SQLite, by detector and text.
//!
//! This is a stored format. Each batch is committed as it comes back, so a
//! run that is killed loses only the calls that were under way. The file
//! holds hashes of texts, and never the texts.

use std::{path::Path, sync::Mutex, time::Duration};

use rusqlite::{
    Connection, OptionalExtension, Row, TransactionBehavior, params,
};

use crate::{
    detector::reply::{Reply, Turn},
    model::{Error, Place, lock},
    remote::failure::Failure,
};

/// "SLPG", which tells our files from other SQLite databases.
const APPLICATION_ID: i32 = 0x534C_5047;
const SCHEMA_VERSION: i32 = 1;
const SCHEMA: &str = "CREATE TABLE replies (
    detector BLOB NOT NULL,
    text BLOB NOT NULL,
    reply TEXT NOT NULL,
    PRIMARY KEY (detector, text)
) WITHOUT ROWID";
/// The last reply of each streak of the programs that have not yet been shown
/// to be in step. A file that lacks this table has none.
const UNCHECKED: &str = "CREATE TABLE IF NOT EXISTS unchecked (
    detector BLOB NOT NULL,
    child INTEGER NOT NULL,
    streak INTEGER NOT NULL,
    number INTEGER NOT NULL,
    text BLOB NOT NULL,
    PRIMARY KEY (detector, child, streak)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS unchecked_texts ON unchecked (detector, text)";
const GET: &str = "SELECT reply, child, number, streak
    FROM replies LEFT JOIN unchecked INDEXED BY unchecked_texts USING (detector, text)
    WHERE detector = ? AND text = ?";
const PUT_UNCHECKED: &str = "INSERT INTO unchecked VALUES (?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET number = excluded.number, text = excluded.text
    WHERE excluded.number > number";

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
                "give --cache another path",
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
                    "give --cache another path",
                ));
            }
        }
        // A commit is then one append, which survives the death of the
        // process.
        let quick = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";
        connection.execute_batch(quick).map_err(unusable)?;
        connection.execute_batch(UNCHECKED).map_err(unusable)?;
        Ok(Database { connection: Mutex::new(connection), place })
    }

    pub fn get(
        &self,
        detector: &[u8; 32],
        hash: &[u8; 32],
    ) -> Result<Option<Reply>, Failure> {
        let connection = lock(&self.connection);
        let read = |row: &Row| {
            let turn = match row.get(1)? {
                Some(child) => Some(Turn {
                    child,
                    number: row.get(2)?,
                    streak: row.get(3)?,
                }),
                None => None,
            };
            Ok((row.get::<_, String>(0)?, turn))
        };
        let stored = connection
            .prepare_cached(GET)
            .and_then(|mut query| {
                query.query_row(params![detector, &hash[..]], read).optional()
            })
            .map_err(|err| self.broken(&err))?;
        let Some((json, turn)) = stored else { return Ok(None) };
        let reply =
            serde_json::from_str(&json).map_err(|err| self.broken(&err))?;
        Ok(Some(Reply { turn, ..reply }))
    }

    pub fn put(
        &self,
        detector: &[u8; 32],
        replies: &[(&[u8; 32], &Reply)],
    ) -> Result<(), Failure> {
        let mut connection = lock(&self.connection);
        let mut write = || {
            let batch = connection
                .transaction_with_behavior(TransactionBehavior::Immediate)?;
            for (hash, reply) in replies {
                if let Some(Turn { child, number, streak }) = reply.turn {
                    batch.prepare_cached(PUT_UNCHECKED)?.execute(params![
                        detector,
                        child,
                        streak,
                        number,
                        &hash[..]
                    ])?;
                }
                let json = serde_json::json!(reply).to_string();
                batch
                    .prepare_cached(
                        "INSERT OR IGNORE INTO replies VALUES (?, ?, ?)",
                    )?
                    .execute(params![detector, &hash[..], json])?;
            }
            batch.commit()
        };
        write().map_err(|err| self.broken(&err))
    }

    pub fn confirm(
        &self,
        detector: &[u8; 32],
        turn: Turn,
    ) -> Result<(), Failure> {
        let deleted = lock(&self.connection).execute(
            "DELETE FROM unchecked WHERE detector = ? AND child = ? AND streak <= ?",
            params![detector, turn.child, turn.streak],
        );
        deleted.map(drop).map_err(|err| self.broken(&err))
    }

    pub fn forget(&self, detector: &[u8; 32]) -> Result<(), Failure> {
        let connection = lock(&self.connection);
        for table in ["replies", "unchecked"] {
            connection
                .execute(
                    &format!("DELETE FROM {table} WHERE detector = ?"),
                    [detector],
                )
                .map_err(|err| self.broken(&err))?;
        }
        Ok(())
    }

    fn broken(&self, err: &dyn std::fmt::Display) -> Failure {
        Failure::fatal(self.place.error(
            format_args!("the cache failed: {err}"),
            "check the disk, or give --cache another path",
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
