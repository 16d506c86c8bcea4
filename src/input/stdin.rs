//! Standard input, whose lines can be taken as they arrive.

use std::{
    io,
    io::{Cursor, ErrorKind, Read},
    sync::Mutex,
    time::Duration,
};

use sha2::{Digest, Sha256};

use crate::model::lock;

/// As much as a pipe holds. That is more than the standard library's buffer,
/// which so stays empty, and hides nothing from [`has_more_within`].
const CHUNK: usize = 64 << 10;
/// How much is taken at once from a writer that is ahead of us.
const BURST: usize = 1 << 20;
/// A writer that is silent for so long is taken to wait for an answer.
const PATIENCE: Duration = Duration::from_millis(500);

/// What [`Arrivals::put_back`] has left for the next reader.
static PUT_BACK: Mutex<Option<Box<dyn Read + Send>>> = Mutex::new(None);

/// Returns standard input, from its first byte that nobody has taken.
pub fn open() -> Box<dyn Read + Send> {
    lock(&PUT_BACK).take().unwrap_or_else(|| Box::new(io::stdin()))
}

/// What has arrived and has not been taken.
pub struct Arrivals {
    pending: Vec<u8>,
    /// How many of those bytes are whole lines.
    whole: usize,
    pub has_ended: bool,
    /// A longer line is cut, to one byte more than this.
    longest: usize,
    hasher: Sha256,
}

impl Arrivals {
    pub fn new(longest: usize) -> Arrivals {
        Arrivals {
            pending: Vec::new(),
            whole: 0,
            has_ended: false,
            longest,
            hasher: Sha256::new(),
        }
    }

    /// Returns the whole lines that are there to be taken.
    pub fn peek(&self) -> &[u8] {
        &self.pending[..self.whole]
    }

    /// Waits for a line that is not blank, as long as one is on its way.
    pub fn wait(&mut self) -> io::Result<()> {
        while self.peek().trim_ascii().is_empty()
            && !self.has_ended
            && self.pending.len() <= self.longest
            && (self.pending.is_empty() || !self.is_writer_waiting())
        {
            self.read()?;
        }
        Ok(())
    }

    /// Waits for a line, and takes it with any that are there behind it.
    /// Returns nothing at the end.
    pub fn take(&mut self) -> io::Result<Vec<u8>> {
        while self.whole == 0 && !self.has_ended {
            self.pending.truncate(self.longest.saturating_add(1));
            self.read()?;
        }
        while self.pending.len() < BURST
            && !self.has_ended
            && has_more_within(Duration::ZERO)
        {
            self.read()?;
        }
        let whole = std::mem::take(&mut self.whole);
        Ok(self.pending.drain(..whole).collect())
    }

    /// Reports whether the writer is not within a line, and says no more for
    /// a while.
    pub fn is_writer_waiting(&self) -> bool {
        self.whole == self.pending.len()
            && !self.has_ended
            && !has_more_within(PATIENCE)
    }

    /// Leaves what has been peeked at to whoever calls [`open`].
    pub fn put_back(self) {
        let pending = Cursor::new(self.pending);
        // A terminal would wait for more after the end of its input.
        *lock(&PUT_BACK) = Some(if self.has_ended {
            Box::new(pending)
        } else {
            Box::new(pending.chain(io::stdin()))
        });
    }

    /// Returns the hash of all that has arrived.
    pub fn sha256(&self) -> String {
        hex::encode(self.hasher.clone().finalize())
    }

    fn read(&mut self) -> io::Result<()> {
        let mut chunk = [0; CHUNK];
        let chunk = match io::stdin().read(&mut chunk) {
            Ok(len) => &chunk[..len],
            Err(err) if err.kind() == ErrorKind::Interrupted => return Ok(()),
            Err(err) => return Err(err),
        };
        self.hasher.update(chunk);
        self.has_ended = chunk.is_empty();
        if let Some(at) = memchr::memrchr(b'\n', chunk) {
            self.whole = self.pending.len() + at + 1;
        } else if self.has_ended {
            self.whole = self.pending.len();
        }
        self.pending.extend_from_slice(chunk);
        Ok(())
    }
}

/// Reports whether a read would return within some time.
#[cfg(unix)]
fn has_more_within(time: Duration) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let stdin = io::stdin();
    let timeout = Timespec::try_from(time).unwrap_or_default();
    poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&timeout))
        .is_ok_and(|ready| ready > 0)
}

/// With no way to ask, nothing is read ahead, and no writer is taken to wait.
#[cfg(not(unix))]
fn has_more_within(time: Duration) -> bool {
    !time.is_zero()
}
