//! A list of JSON values that moves to a temporary file as it grows.

use std::{
    fmt, io,
    io::{BufRead, BufReader, BufWriter, Seek, Write},
    sync::{Mutex, PoisonError},
};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer, de,
    de::DeserializeOwned, ser, ser::SerializeSeq,
};
use serde_json::value::RawValue;
use tempfile::SpooledTempFile;

use crate::model::lock;

const IN_MEMORY: usize = 1 << 20;

/// One value a line. Reading moves the file's cursor, hence the lock.
pub struct Spool(Mutex<BufWriter<SpooledTempFile>>);

impl Default for Spool {
    fn default() -> Spool {
        Spool(Mutex::new(BufWriter::new(SpooledTempFile::new(IN_MEMORY))))
    }
}

impl Spool {
    pub fn push(&self, value: &impl Serialize) -> io::Result<()> {
        let out = &mut *lock(&self.0);
        serde_json::to_writer(&mut *out, value)?;
        out.write_all(b"\n")
    }

    pub fn each<T: DeserializeOwned>(
        &self,
        mut visit: impl FnMut(T) -> io::Result<()>,
    ) -> io::Result<()> {
        let file = &mut *lock(&self.0);
        file.rewind()?;
        let visited = BufReader::new(file.get_mut())
            .lines()
            .try_for_each(|line| visit(serde_json::from_str(&line?)?));
        file.seek(io::SeekFrom::End(0))?;
        visited
    }

    /// Returns the JSON of each value.
    pub fn into_lines(
        self,
    ) -> io::Result<impl Iterator<Item = io::Result<String>>> {
        let file = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut file = file.into_inner()?;
        file.rewind()?;
        Ok(BufReader::new(file).lines())
    }

    /// Adds another's values, as they are.
    pub fn append(&self, later: &Spool) -> io::Result<()> {
        let later = &mut *lock(&later.0);
        later.rewind()?;
        let copied = io::copy(later.get_mut(), &mut *lock(&self.0));
        later.seek(io::SeekFrom::End(0))?;
        copied.map(drop)
    }

    /// Writes the list, holding one value at a time as a `T`.
    pub fn serialize_as<T: Serialize + DeserializeOwned, S: Serializer>(
        &self,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(None)?;
        let mut failure = None;
        let read = self.each(|value: T| {
            // The serialiser's own error says whether a disk is full.
            list.serialize_element(&value).map_err(|err| {
                failure = Some(err);
                io::ErrorKind::Other.into()
            })
        });
        read.map_err(|err| {
            failure.unwrap_or_else(|| ser::Error::custom(err))
        })?;
        list.end()
    }
}

impl Serialize for Spool {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.serialize_as::<Box<RawValue>, S>(out)
    }
}

impl<'de> Deserialize<'de> for Spool {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Spool, D::Error> {
        from.deserialize_seq(Spool::default())
    }
}

/// Takes in a list, holding one value at a time.
impl<'de> de::Visitor<'de> for Spool {
    type Value = Spool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(
        self,
        mut list: A,
    ) -> Result<Spool, A::Error> {
        while let Some(value) = list.next_element::<Box<RawValue>>()? {
            // A line break in JSON is only ever white space.
            let line = value.get().replace('\n', " ");
            writeln!(lock(&self.0), "{line}").map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}
