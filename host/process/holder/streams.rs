//! A command's three streams.
//!
//! It never holds a file or terminal of the visitor's: through `/proc/self/fd` it could open the file
//! for writing, and a process that it left behind could read what the user types next. It gets pipes and
//! a pseudo-terminal of the sandbox's, which are passed on here.

use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::thread;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{self, FileType, Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes, Termios};

use crate::console;
use crate::process::Stream;

const BUFFER_BYTES: usize = 64 << 10;
/// More than a pipe can hold when its writer ends.
const MAX_LAST_BYTES: usize = 2 << 20;

pub struct Streams {
    pub theirs: [OwnedFd; 3],
    pub input: Input,
    pub outputs: Vec<Output>,
    pub terminal: Option<Terminal>,
}

pub enum Input {
    /// The command is to open the sandbox's `/dev/null`. Ripgrep, for one, would search an empty pipe.
    Nothing,
    File(InputFile),
    /// Its descriptor needs no more care.
    Given,
}

/// A file that goes through a pipe, of which only what the command reads counts as read.
pub struct InputFile {
    file: File,
    reader: PipeReader,
    writer: PipeWriter,
}

pub struct Output {
    pub stream: Stream,
    pub source: File,
    pub destination: Option<OwnedFd>,
}

/// Puts the user's terminal back as it was when it is dropped.
pub struct Terminal {
    /// Of the first stream that is the terminal.
    pub index: usize,
    users: OwnedFd,
    master: File,
    /// Only while it is raw, so that keys are passed on.
    before: Option<Termios>,
}

impl Streams {
    pub fn captured() -> io::Result<Self> {
        let mut outputs = Vec::new();
        let out = pipe_to(&mut outputs, Stream::Out, None)?;
        let theirs = [no_input()?, out, pipe_to(&mut outputs, Stream::Err, None)?];
        Ok(Self { theirs, input: Input::Nothing, outputs, terminal: None })
    }

    /// `shared` is the folder of the holder's mounts.
    pub fn own(shared: &OwnedFd) -> io::Result<Self> {
        let (input, out, err) = (io::stdin(), io::stdout(), io::stderr());
        let ours = [input.as_fd(), out.as_fd(), err.as_fd()];
        let mut outputs = Vec::new();
        let terminal = ours.iter().position(IsTerminal::is_terminal);
        let terminal =
            terminal.map(|index| Terminal::open(shared, ours, index, &mut outputs)).transpose()?;
        let through_terminal = |stream: BorrowedFd<'_>| {
            terminal.as_ref().filter(|_| stream.is_terminal()).map(|(_, theirs)| theirs.try_clone())
        };
        let [input, out, err] = ours;
        let (their_input, input) = match through_terminal(input) {
            Some(theirs) => (theirs?, Input::Given),
            None => pass_input(input)?,
        };
        let their_out = through_terminal(out)
            .unwrap_or_else(|| pipe_to(&mut outputs, Stream::Out, Some(out)))?;
        let identity = |stream| fs::fstat(stream).map(|stat| (stat.st_dev, stat.st_ino));
        // Two pipes would lose the order of the lines.
        let their_err = match identity(out)? == identity(err)? {
            true => their_out.try_clone(),
            false => through_terminal(err)
                .unwrap_or_else(|| pipe_to(&mut outputs, Stream::Err, Some(err))),
        };
        let theirs = [their_input, their_out, their_err?];
        Ok(Self { theirs, input, outputs, terminal: terminal.map(|(terminal, _)| terminal) })
    }
}

fn no_input() -> io::Result<OwnedFd> {
    Ok(io::pipe()?.0.into())
}

fn pass_input(input: BorrowedFd<'_>) -> io::Result<(OwnedFd, Input)> {
    let (stat, mut file) = (fs::fstat(input)?, File::from(input.try_clone_to_owned()?));
    match FileType::from_raw_mode(stat.st_mode) {
        FileType::Fifo | FileType::Socket => Ok((file.into(), Input::Given)),
        FileType::CharacterDevice if stat.st_rdev == fs::stat("/dev/null")?.st_rdev => {
            Ok((no_input()?, Input::Nothing))
        }
        FileType::RegularFile => {
            let (reader, writer) = io::pipe()?;
            rustix::io::ioctl_fionbio(&writer, true)?;
            Ok((reader.try_clone()?.into(), Input::File(InputFile { file, reader, writer })))
        }
        _ => {
            let (reader, mut writer) = io::pipe()?;
            thread::Builder::new().spawn(move || io::copy(&mut file, &mut writer))?;
            Ok((reader.into(), Input::Given))
        }
    }
}

impl InputFile {
    /// Until `ended` closes. The file's offset is then just past what the command has read.
    pub fn pass_on(self, ended: &PipeReader) -> io::Result<()> {
        let Self { mut file, reader, mut writer } = self;
        let (start, mut written, mut buffer) = (file.stream_position()?, 0, vec![0; BUFFER_BYTES]);
        loop {
            let mut ends =
                [PollFd::new(&writer, PollFlags::OUT), PollFd::new(ended, PollFlags::IN)];
            rustix::io::retry_on_intr(|| poll(&mut ends, None))?;
            let [_, has_ended] = ends.map(|end| !end.revents().is_empty());
            let length = file.read_at(&mut buffer, start + written)?;
            if has_ended || length == 0 {
                break;
            }
            match writer.write(buffer.get(..length).unwrap_or_default()) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                length => written += length? as u64,
            }
        }
        drop(writer);
        readable([ended.as_fd(); 2], true)?;
        let read = written.saturating_sub(rustix::io::ioctl_fionread(&reader)?);
        file.seek(SeekFrom::Start(start + read)).map(drop)
    }
}

fn pipe_to(
    outputs: &mut Vec<Output>,
    stream: Stream,
    to: Option<BorrowedFd<'_>>,
) -> io::Result<OwnedFd> {
    let (reader, writer) = io::pipe()?;
    let destination = to.map(|to| to.try_clone_to_owned()).transpose()?;
    outputs.push(Output { stream, source: OwnedFd::from(reader).into(), destination });
    Ok(writer.into())
}

/// Which of the two can be read. With no `wait`, it answers at once.
fn readable(ends: [BorrowedFd<'_>; 2], wait: bool) -> io::Result<[bool; 2]> {
    let mut polled = ends.map(|end| PollFd::from_borrowed_fd(end, PollFlags::IN));
    rustix::io::retry_on_intr(|| poll(&mut polled, (!wait).then_some(&Timespec::default())))?;
    Ok(polled.map(|end| !end.revents().is_empty()))
}

impl Output {
    /// Passes on all that comes until `ended` closes, and what is waiting then. Gives itself back if a
    /// descendant of the command can still write to it.
    pub fn pass_on(mut self, ended: &PipeReader, seen: impl Fn(Stream, &[u8])) -> Option<Self> {
        let (mut buffer, mut left) = (vec![0; BUFFER_BYTES], MAX_LAST_BYTES);
        let mut is_over = false;
        loop {
            let [has_bytes, has_ended] =
                readable([self.source.as_fd(), ended.as_fd()], !is_over).ok()?;
            if is_over && (!has_bytes || left == 0) {
                return Some(self);
            }
            is_over = has_ended;
            if has_bytes {
                let length = self.source.read(&mut buffer).ok().filter(|length| *length > 0)?;
                let bytes = buffer.get(..length)?;
                seen(self.stream, bytes);
                // Closing the source then breaks the command's pipe, as ours is broken.
                self.destination.iter().try_for_each(|to| console::write_all(to, bytes)).ok()?;
                left = left.saturating_sub(if is_over { length } else { 0 });
            }
        }
    }
}

impl Terminal {
    /// With the command's end of it.
    fn open(
        shared: &OwnedFd,
        ours: [BorrowedFd<'_>; 3],
        index: usize,
        outputs: &mut Vec<Output>,
    ) -> io::Result<(Self, OwnedFd)> {
        let users =
            ours.iter().rfind(|stream| stream.is_terminal()).ok_or(io::ErrorKind::NotFound)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let master = File::from(fs::openat(shared, "dev/pts/ptmx", flags, Mode::empty())?);
        pty::unlockpt(&master)?;
        let theirs = pty::ioctl_tiocgptpeer(
            &master,
            OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC,
        )?;
        let [input, out, _] = ours;
        let is_foreground =
            termios::tcgetpgrp(input).ok().is_none_or(|group| group == rustix::process::getpgrp());
        let takes_keys = input.is_terminal() && is_foreground;
        let before = termios::tcgetattr(users)?;
        let (mut inner, mut outer) = (before.clone(), before.clone());
        outer.make_raw();
        // Line ends are translated once. Where a pipeline prints too, that must stay the user's terminal's job.
        if !takes_keys || !out.is_terminal() {
            inner.output_modes -= OutputModes::OPOST;
            outer.output_modes = before.output_modes;
        }
        termios::tcsetattr(&theirs, OptionalActions::Now, &inner)?;
        let destination = Some(users.try_clone_to_owned()?);
        outputs.push(Output { stream: Stream::Out, source: master.try_clone()?, destination });
        let terminal = Self {
            index,
            users: users.try_clone_to_owned()?,
            master,
            before: takes_keys.then_some(before),
        };
        if takes_keys {
            termios::tcsetattr(users, OptionalActions::Now, &outer)?;
        }
        terminal.follow_size();
        Ok((terminal, theirs))
    }

    /// The kernel signals the command only if that changes it.
    pub fn follow_size(&self) {
        let _ = termios::tcgetwinsize(&self.users)
            .and_then(|size| termios::tcsetwinsize(&self.master, size));
    }

    /// Until `ended` closes.
    pub fn pass_keys(&self, ended: &PipeReader) -> Option<()> {
        self.before.as_ref()?;
        let (input, mut keys) = (io::stdin(), [0; 1024]);
        while readable([input.as_fd(), ended.as_fd()], true).ok()? == [true, false] {
            let length = rustix::io::read(&input, &mut keys).ok().filter(|length| *length > 0)?;
            (&self.master).write_all(keys.get(..length)?).ok()?;
        }
        Some(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Some(before) = &self.before {
            let _ = termios::tcsetattr(&self.users, OptionalActions::Drain, before);
        }
    }
}
