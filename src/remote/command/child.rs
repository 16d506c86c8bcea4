//! One running program, and the pipes to it.

use std::{
    hash::{BuildHasher, RandomState},
    io,
    io::{ErrorKind, Read, Write},
    os::{fd::AsFd, unix::process::CommandExt},
    process,
    process::{ChildStderr, ChildStdin, ChildStdout, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::{Errno, ioctl_fionbio},
    process::{Pid, Signal, kill_process_group},
};

use super::config::Config;
use crate::remote::{
    failure,
    failure::{Failure, snippet},
};

/// How much of a child's standard error is kept, to show if it fails.
const STDERR_KEPT: usize = 2000;

/// How long a child may take to leave once its input has ended.
pub const GRACE: Duration = Duration::from_secs(1);

pub struct Child {
    /// Random, so that no child of another run has it.
    pub(super) id: i64,
    /// The longest that an answer took, after the first.
    pub(super) slowest: Duration,
    process: process::Child,
    keeper: Option<process::Child>,
    stdin: Option<ChildStdin>,
    stdout: ChildStdout,
    stderr: Option<ChildStderr>,
    stderr_tail: Vec<u8>,
    pub(super) answers: i64,
    pub(super) has_ended: bool,
}

/// Starts the leader of a process group, which kills the whole group when
/// its input ends. That happens however this process dies, even by SIGKILL.
fn keeper() -> io::Result<process::Child> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "read _; kill -s KILL 0"]).process_group(0);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

impl Child {
    pub(super) fn start(config: &Config) -> Result<Child, Failure> {
        let mut keeper = keeper().ok();
        let mut command = Command::new(&config.argv[0]);
        command.args(&config.argv[1..]).process_group(
            keeper.as_ref().map_or(0, |keeper| keeper.id() as i32),
        );
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // Python would otherwise hold its answers back until it exits.
        command.env("PYTHONUNBUFFERED", "1");
        if let Some(directory) = &config.directory {
            command.current_dir(directory);
        }
        let cannot_start = |err: io::Error| {
            Failure::fatal(format_args!(
                "cannot start {}: {err}; check the command, which is run \
                 without a shell",
                config.argv[0]
            ))
        };
        let mut process = command.spawn().map_err(|err| {
            if let Some(keeper) = &mut keeper {
                _ = keeper.wait();
            }
            cannot_start(err)
        })?;
        let child = Child {
            id: RandomState::new().hash_one(process.id()) as i64,
            slowest: Duration::ZERO,
            stdin: process.stdin.take(),
            stdout: process.stdout.take().expect("it was piped"),
            stderr: process.stderr.take(),
            process,
            keeper,
            stderr_tail: Vec::new(),
            answers: 0,
            has_ended: false,
        };
        let stdin = child.stdin.iter().map(AsFd::as_fd);
        let stderr = child.stderr.iter().map(AsFd::as_fd);
        for pipe in stdin.chain(stderr).chain([child.stdout.as_fd()]) {
            ioctl_fionbio(pipe, true)
                .map_err(|err| cannot_start(err.into()))?;
        }
        Ok(child)
    }

    /// Writes a line and reads a line, within the time-out.
    pub(super) fn exchange(
        &mut self,
        line: &str,
        config: &Config,
    ) -> Result<String, Failure> {
        let extra = if self.answers > 0 {
            Duration::ZERO
        } else {
            config.startup_timeout
        };
        let start = Instant::now();
        let timeout = config.timeout.saturating_add(extra);
        let mut unsent = line.as_bytes();
        let mut reply = Vec::new();
        let out_of_step = |reply: &[u8]| {
            let reply = snippet(&String::from_utf8_lossy(reply));
            Failure::wrong(format_args!(
                "it must print one line for each request, and its logs to \
                 stderr, but printed: {reply}"
            ))
        };
        loop {
            let before = reply.len();
            self.has_ended |= !read_some(&mut self.stdout, &mut reply);
            match reply[before..].iter().position(|&byte| byte == b'\n') {
                Some(at)
                    if unsent.is_empty() && before + at + 1 == reply.len() =>
                {
                    if self.answers > 0 {
                        self.slowest = self.slowest.max(start.elapsed());
                    }
                    return String::from_utf8(reply).map_err(|_| {
                        Failure::wrong("the reply is not UTF-8")
                    });
                }
                Some(_) => return Err(out_of_step(&reply)),
                None if self.has_ended => {
                    return Err(Failure::wrong("it ended without answering"));
                }
                None if reply.len() > config.max_reply_bytes => {
                    return Err(Failure::wrong(format_args!(
                        "the reply is over {} bytes",
                        config.max_reply_bytes
                    )));
                }
                None => {}
            }
            if let Some(stdin) =
                self.stdin.as_mut().filter(|_| !unsent.is_empty())
            {
                match stdin.write(unsent) {
                    Ok(len) => unsent = &unsent[len..],
                    Err(err) if is_transient(&err) => {}
                    Err(_) => self.stdin = None,
                }
            }
            let Some(left) = timeout.checked_sub(start.elapsed()) else {
                return Err(Failure::silent(format_args!(
                    "no answer in {timeout:?}; flush each line, or raise \
                     --timeout"
                )));
            };
            self.wait_for_pipes(!unsent.is_empty(), left);
        }
    }

    /// Closes its input, which tells it to leave.
    pub fn end_input(&mut self) {
        self.stdin = None;
    }

    /// Waits for it to leave, and returns an answer that nobody asked for.
    pub fn left_over_answer(&mut self, deadline: Instant) -> Option<String> {
        self.wait_until(deadline);
        let mut output = Vec::new();
        read_some(&mut self.stdout, &mut output);
        let is_answer = |line: &&str| {
            line.starts_with(['{', '[']) && failure::parse_json(line).is_ok()
        };
        String::from_utf8_lossy(&output)
            .lines()
            .find(is_answer)
            .map(str::to_owned)
    }

    /// Reports whether it has left with an error.
    pub fn has_failed(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(Some(status)) if !status.success())
    }

    fn wait_for_pipes(&mut self, writing: bool, most: Duration) {
        let mut pipes = vec![PollFd::new(&self.stdout, PollFlags::IN)];
        pipes.extend(
            self.stderr.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)),
        );
        let stdin = self.stdin.iter().filter(|_| writing);
        pipes.extend(stdin.map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
        let timeout = Timespec::try_from(most.min(GRACE)).unwrap_or_default();
        if poll(&mut pipes, Some(&timeout))
            .is_err_and(|err| err != Errno::INTR)
        {
            thread::sleep(Duration::from_millis(1));
        }
        if pipes.get(1).is_some_and(|pipe| !pipe.revents().is_empty()) {
            self.read_stderr();
        }
    }

    /// Keeps the end of standard error, and keeps its pipe from filling up.
    fn read_stderr(&mut self) {
        self.stderr
            .take_if(|stderr| !read_some(stderr, &mut self.stderr_tail));
        self.stderr_tail
            .drain(..self.stderr_tail.len().saturating_sub(STDERR_KEPT));
    }

    fn wait_until(
        &mut self,
        deadline: Instant,
    ) -> Option<process::ExitStatus> {
        loop {
            let status = self.process.try_wait().ok()?;
            self.read_stderr();
            if status.is_some() || Instant::now() > deadline {
                return status;
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Adds the child's exit status and last words to a failure.
    pub(super) fn explain(&mut self, mut failure: Failure) -> Failure {
        let grace = if self.has_ended { GRACE } else { Duration::ZERO };
        if let Some(status) =
            self.wait_until(Instant::now() + grace).filter(|_| self.has_ended)
        {
            failure.message += &format!(" ({status})");
        }
        let mut stderr = std::mem::take(&mut self.stderr_tail);
        if stderr.len() == STDERR_KEPT {
            // The first word is cut, and may be the end of a key.
            let gap = stderr.iter().position(u8::is_ascii_whitespace);
            stderr.drain(..gap.unwrap_or(STDERR_KEPT));
        }
        if !stderr.trim_ascii().is_empty() {
            failure.message += &format!(
                "; its stderr ends:\n{}",
                String::from_utf8_lossy(stderr.trim_ascii())
            );
        }
        failure
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let leader = self.keeper.as_ref().unwrap_or(&self.process);
        // These fail only if the processes are gone already.
        _ = kill_process_group(Pid::from_child(leader), Signal::KILL);
        _ = self.process.kill();
        _ = self.process.wait();
        if let Some(keeper) = &mut self.keeper {
            _ = keeper.wait();
        }
    }
}

fn is_transient(err: &io::Error) -> bool {
    matches!(err.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Appends what a pipe holds now, and reports whether it is still open.
fn read_some(pipe: &mut impl Read, out: &mut Vec<u8>) -> bool {
    const PIPE_SIZE: u64 = 64 << 10;
    match pipe.take(PIPE_SIZE).read_to_end(out) {
        Ok(len) => len as u64 == PIPE_SIZE,
        Err(err) => is_transient(&err),
    }
}
