//! Running git as the evaluator orders. The launcher would not do: it gives a child no input.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::program::Program;
use crate::cancel::Cancel;
use crate::engine::wit::sources::{GitAnswer, GitExit, GitOutcome, GitRun};
use crate::engine::wit::types::{Document, ReadFailure};
use crate::observe::file::CHUNK_BYTES;
use crate::observe::{Folder, Sha256, parallel};

const MAX_ERROR_BYTES: u64 = 64 << 10;
const CANCEL_CHECK: Duration = Duration::from_millis(50);

pub struct Runner<'a> {
    path: &'a Path,
    target: &'a Folder,
    cancel: &'a Cancel,
    program: OnceLock<Option<Program>>,
    /// By the folder that git runs in.
    scratch: Mutex<BTreeMap<String, TempDir>>,
}

impl<'a> Runner<'a> {
    pub fn new(path: &'a Path, target: &'a Folder, cancel: &'a Cancel) -> Self {
        Self { path, target, cancel, program: OnceLock::new(), scratch: Mutex::default() }
    }

    /// Makes the runs side by side.
    pub fn answers(&self, runs: &[GitRun]) -> Vec<GitAnswer> {
        let mut answers = vec![None; runs.len()];
        parallel::for_each(
            runs.iter().zip(&mut answers),
            || (),
            |(), (run, answer)| {
                let outcome = match self.target.descend(&run.folder) {
                    Ok(_) => self.run(run).unwrap_or_else(|it| GitOutcome::Failed(it.to_string())),
                    Err(failure) => GitOutcome::NoFolder(failure),
                };
                let (folder, topic) = (run.folder.clone(), run.topic.clone());
                *answer = Some(GitAnswer { folder, topic, outcome });
            },
        );
        answers.into_iter().flatten().collect()
    }

    fn run(&self, run: &GitRun) -> io::Result<GitOutcome> {
        let program = self.program.get_or_init(|| Program::find(self.path)).as_ref();
        let program =
            program.ok_or_else(|| io::Error::other("not on PATH, outside the project"))?;
        let mut command = Command::new(&program.executable);
        command.arg("-C").arg(self.path.join(&run.folder)).args(&run.args);
        command.env_clear().envs(program.env.iter().cloned());
        command.envs(run.variables.iter().cloned());
        if run.scratch_index {
            command.env("GIT_INDEX_FILE", self.scratch_index(&run.folder)?);
        }
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn()?;
        let printed = self.exchange(&mut child, run);
        if printed.is_err() {
            let _ = child.kill();
        }
        let (status, (out, err)) = (child.wait(), printed?);
        let status = match out {
            Document::Failed(_) => Some(0),
            _ => status?.code().and_then(|code| code.try_into().ok()),
        };
        let status = status.ok_or_else(|| io::Error::other("ended by a signal"))?;
        Ok(GitOutcome::Exited(GitExit { status, out, err }))
    }

    fn scratch_index(&self, folder: &str) -> io::Result<PathBuf> {
        let mut scratch = self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        let made = scratch.remove(folder).map_or_else(tempfile::tempdir, Ok)?;
        std::path::absolute(scratch.entry(folder.to_owned()).or_insert(made).path().join("index"))
    }

    /// Feeds the child, and takes both its outputs. The threads end when its pipes close.
    fn exchange(&self, child: &mut Child, run: &GitRun) -> io::Result<(Document, String)> {
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), mut stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let (input, hash_objects, max_bytes) = (run.input.clone(), run.hash_objects, run.max_bytes);
        if !input.is_empty() {
            thread::Builder::new().spawn(move || stdin.write_all(&input))?;
        } else {
            drop(stdin);
        }
        let errors = thread::Builder::new().spawn(move || {
            let mut start = Vec::new();
            let _ = stderr.by_ref().take(MAX_ERROR_BYTES).read_to_end(&mut start);
            let _ = io::copy(&mut stderr, &mut io::sink());
            String::from_utf8_lossy(&start).into_owned()
        })?;
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let out = if hash_objects { digests(stdout) } else { bounded(stdout, max_bytes) };
            sender.send(out.map(|out| (out, errors.join().unwrap_or_default())))
        })?;
        let limit = Duration::from_millis(run.timeout_ms.into());
        let deadline = Instant::now() + limit;
        while !self.cancel.is_cancelled() {
            match receiver.recv_timeout(CANCEL_CHECK) {
                Ok(printed) => return printed,
                Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
                Err(_) => return Err(io::Error::other(format!("no answer within {limit:?}"))),
            }
        }
        Err(io::Error::other("cancelled"))
    }
}

fn bounded(from: impl Read, max_bytes: u32) -> io::Result<Document> {
    let mut bytes = Vec::new();
    let size = from.take(u64::from(max_bytes) + 1).read_to_end(&mut bytes)?;
    let fits = size <= max_bytes as usize;
    Ok(if fits { Document::Bytes(bytes) } else { Document::Failed(ReadFailure::TooLarge) })
}

/// Each object is a line that ends in its size, then its bytes and a newline. A missing or short one
/// ends the list.
fn digests(from: impl Read) -> io::Result<Document> {
    let (mut from, mut lines) = (BufReader::with_capacity(CHUNK_BYTES, from), String::new());
    loop {
        let mut header = String::new();
        from.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok());
        let Some(size) = size else { break };
        let mut digest = Sha256::new();
        if io::copy(&mut from.by_ref().take(size), &mut digest)? != size {
            break;
        }
        from.skip_until(b'\n')?;
        lines.extend([&digest.hex(), "\n"]);
    }
    io::copy(&mut from, &mut io::sink())?;
    Ok(Document::Text(lines))
}

impl Write for Sha256 {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
