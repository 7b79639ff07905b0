//! Fingerprints of the checks' programs, and of the interpreters of those that are scripts.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;

use super::fields::is_text;
use super::format::{Format, LIFTED};
use super::shebang;
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::base::search_path::{candidates, endings, is_batch_file};
use crate::wit::gate::{ToolFile, ToolProbe, ToolState, WantedTool};
use crate::wit::types::{Platform, ReadFailure};

pub const MAX_TOOL_BYTES: u64 = 256 << 20;
/// Over all tools and the executor.
pub const MAX_TOTAL_BYTES: u64 = 512 << 20;
pub const MAX_INTERPRETERS: usize = 8;
const MAX_PROBES: usize = 1_024;
const NAME_INTERPRETER: &str = "name its interpreter as the tool, and the script as an argument";
const ANY_EXECUTE: u32 = 0o111;
/// ELF, PE, and Mach-O in both widths and byte orders, thin and universal.
const MAGIC: [&[u8]; 10] = [
    b"\x7fELF",
    b"MZ",
    b"\xfe\xed\xfa\xce",
    b"\xfe\xed\xfa\xcf",
    b"\xce\xfa\xed\xfe",
    b"\xcf\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
    b"\xca\xfe\xba\xbf",
    b"\xbe\xba\xfe\xca",
    b"\xbf\xba\xfe\xca",
];

pub type Tools = BTreeMap<String, Tool>;

/// The fields are in alphabetical order, because the approval digest covers this JSON.
#[derive(Serialize, PartialEq, Eq)]
pub struct Tool {
    pub canonical_path: String,
    /// In format 2: all that runs a script, in order. An interpreter has no list of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interpreters: Option<Vec<Tool>>,
    pub mode: u32,
    pub path: String,
    pub runtime_version: (),
    pub sha256: Digest,
    pub size_bytes: u64,
}

/// Why there is no fingerprint yet.
pub enum Unresolved {
    Probe(WantedTool),
    Refuse(Error),
}

impl From<Error> for Unresolved {
    fn from(error: Error) -> Self {
        Self::Refuse(error)
    }
}

/// What a host has seen of the machine's programs.
pub struct Probes<'a> {
    pub platform: Platform,
    pub probed: &'a [ToolProbe],
}

/// What decides how a tool is started.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub format: Format,
    /// The check's PATH, on which `env` finds a script's interpreter.
    pub search_path: &'a str,
}

impl Probes<'_> {
    /// The program at `path`, which a check calls `name`.
    pub fn fingerprint(
        &self,
        lookup: Lookup<'_>,
        name: &str,
        path: &str,
    ) -> Result<Tool, Unresolved> {
        let (tool, runners) = self.program(lookup, name, path)?;
        let mut pending = VecDeque::from(runners);
        let mut interpreters = Vec::new();
        while let Some(path) = pending.pop_front() {
            if interpreters.len() == MAX_INTERPRETERS {
                let cause = format!("more than {MAX_INTERPRETERS} interpreters");
                return Err(Error::new(
                    format!("tool {name}"),
                    cause,
                    "break the loop of #! lines",
                )
                .into());
            }
            let (interpreter, runners) = self.program(lookup, name, &path)?;
            interpreters.push(interpreter);
            pending.extend(runners);
        }
        Ok(Tool { interpreters: lookup.format.features().scripts.then_some(interpreters), ..tool })
    }

    /// The first of `candidates` that the system would start.
    pub fn first_runnable(
        &self,
        candidates: impl IntoIterator<Item = String>,
    ) -> Result<Option<String>, Unresolved> {
        for path in candidates {
            match self.state(&path)? {
                ToolState::Absent(_) | ToolState::Found(ToolFile { runnable: false, .. }) => {}
                ToolState::Found(_) | ToolState::Unread(_) => return Ok(Some(path)),
            }
        }
        Ok(None)
    }

    pub fn search(&self, search_path: &str, name: &str) -> Result<Option<String>, Unresolved> {
        let paths = candidates(self.platform, search_path.as_bytes(), name.as_bytes());
        self.first_runnable(paths.iter().map(|path| String::from_utf8_lossy(path).into_owned()))
    }

    /// The file that the system would start for this path. On Windows its ending may be left out.
    pub fn complete(&self, path: String) -> Result<String, Unresolved> {
        let Some(endings) =
            Some(endings(self.platform, path.as_bytes())).filter(|endings| endings.len() > 1)
        else {
            return Ok(path);
        };
        let found = self.first_runnable(endings.iter().map(|ending| [&path, *ending].concat()))?;
        Ok(found.unwrap_or(path))
    }

    /// The bytes of all distinct files that were read.
    pub fn total_bytes(&self) -> u64 {
        let files = self.probed.iter().filter_map(|probe| match &probe.state {
            ToolState::Found(file) => Some((&file.canonical_path, file.size)),
            _ => None,
        });
        files.collect::<BTreeMap<_, _>>().into_values().fold(0, u64::saturating_add)
    }

    fn state(&self, path: &str) -> Result<&ToolState, Unresolved> {
        if let Some(probe) = self.probed.iter().find(|probe| probe.path == path) {
            return Ok(&probe.state);
        }
        check_total(self.total_bytes())?;
        if self.probed.len() >= MAX_PROBES {
            return Err(Error::new(
                "PATH",
                format!("more than {MAX_PROBES} look-ups"),
                "shorten it",
            )
            .into());
        }
        let head_bytes = shebang::MAX_LINE_BYTES as u32;
        Err(Unresolved::Probe(WantedTool {
            path: path.to_owned(),
            max_bytes: MAX_TOOL_BYTES,
            head_bytes,
        }))
    }

    /// One program's fingerprint, and the paths of what runs it if it is a script.
    fn program(
        &self,
        lookup: Lookup<'_>,
        name: &str,
        path: &str,
    ) -> Result<(Tool, Vec<String>), Unresolved> {
        let subject = format!("tool {name}: {path}");
        let refuse = |cause: &str, fix: &str| Unresolved::from(Error::new(&subject, cause, fix));
        let (file, sha256) = found(&subject, self.state(path)?)?;
        if self.platform != Platform::Windows && file.mode & ANY_EXECUTE == 0 {
            return Err(refuse("no execute bit", "set it, or name another program"));
        }
        if !is_text(&file.canonical_path) {
            return Err(refuse("its real path holds a control character", "rename it"));
        }
        let is_batch_file = self.platform == Platform::Windows && is_batch_file(path);
        let is_script = is_batch_file || file.head.starts_with(b"#!");
        if is_script && !lookup.format.features().scripts {
            let error = Error::new(&subject, "a script, not a native program", NAME_INTERPRETER);
            return Err(error.and(LIFTED).into());
        }
        let runners = if is_batch_file {
            Vec::from_iter(self.node_for(lookup, path)?)
        } else if is_script {
            self.runners(lookup, &subject, &file.head)?
        } else if MAGIC.iter().any(|magic| file.head.starts_with(magic)) {
            Vec::new()
        } else {
            return Err(refuse(
                "not an ELF, PE or Mach-O program, and it has no #! line",
                "name a program",
            ));
        };
        let tool = Tool {
            canonical_path: file.canonical_path.clone(),
            interpreters: None,
            mode: file.mode,
            path: path.to_owned(),
            runtime_version: (),
            sha256,
            size_bytes: file.size,
        };
        Ok((tool, runners))
    }

    /// A batch file does not declare what it starts, and most are npm's wrappers. These take the
    /// Node beside them, or else that on PATH. For any other, evidence only goes stale sooner.
    fn node_for(&self, lookup: Lookup<'_>, batch_file: &str) -> Result<Option<String>, Unresolved> {
        let folder = batch_file.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder);
        self.search(&format!("{folder};{}", lookup.search_path), "node.exe")
    }

    fn runners(
        &self,
        lookup: Lookup<'_>,
        subject: &str,
        head: &[u8],
    ) -> Result<Vec<String>, Unresolved> {
        let line =
            shebang::parse(head).map_err(|cause| Error::new(subject, cause, NAME_INTERPRETER))?;
        let started = match line.through_env {
            Some(name) if !name.starts_with('/') => {
                Some(self.search(lookup.search_path, name)?.ok_or_else(|| {
                    let cause = format!("its interpreter {name} is not on the declared PATH");
                    Error::new(subject, cause, "add its folder to PATH in the settings")
                })?)
            }
            path => path.map(str::to_owned),
        };
        Ok([line.interpreter.to_owned()].into_iter().chain(started).collect())
    }
}

pub fn found<'a>(subject: &str, state: &'a ToolState) -> Result<(&'a ToolFile, Digest), Error> {
    let too_large =
        || Error::new(subject, format!("more than {MAX_TOOL_BYTES} bytes"), "use a smaller build");
    match state {
        ToolState::Found(file) if file.size > MAX_TOOL_BYTES => Err(too_large()),
        ToolState::Unread(ReadFailure::TooLarge) => Err(too_large()),
        ToolState::Absent(failure) | ToolState::Unread(failure) => {
            Err(Error::unread(subject, *failure))
        }
        ToolState::Found(file) => match Digest::from_hex(&file.digest) {
            Some(digest) => Ok((file, digest)),
            None => Err(Error::unread(subject, ReadFailure::Other)),
        },
    }
}

pub fn check_total(bytes: u64) -> Result<(), Error> {
    if bytes > MAX_TOTAL_BYTES {
        return Err(Error::new(
            "tools",
            format!("more than {MAX_TOTAL_BYTES} bytes in all"),
            "use fewer tools",
        ));
    }
    Ok(())
}
