//! What is opened, listed or changed below a folder, as inotify reports it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    Opened,
    /// A file that is mapped into memory is reported only as opened.
    Read,
    Listed,
    Changed,
}

pub struct Watch {
    inotify: OwnedFd,
    /// Each is relative to the top.
    folders: BTreeMap<i32, PathBuf>,
}

impl Watch {
    pub fn new(top: &Path) -> Self {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).unwrap();
        let (mut folders, mut waiting) = (BTreeMap::new(), vec![PathBuf::new()]);
        let events = WatchFlags::ALL_EVENTS - WatchFlags::CLOSE;
        while let Some(folder) = waiting.pop() {
            let entries = fs::read_dir(top.join(&folder)).unwrap().map(Result::unwrap);
            let inner = entries.filter(|entry| entry.file_type().unwrap().is_dir());
            waiting.extend(inner.map(|entry| folder.join(entry.file_name())));
            folders
                .insert(inotify::add_watch(&inotify, top.join(&folder), events).unwrap(), folder);
        }
        Self { inotify, folders }
    }

    /// What happened since the last call, or nothing if there was too much for the kernel to keep.
    pub fn take(&self) -> Option<BTreeSet<(Touch, PathBuf)>> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.inotify, &mut buffer);
        let (mut touches, mut is_whole) = (BTreeSet::new(), true);
        loop {
            let event = match reader.next() {
                Err(Errno::AGAIN) => return is_whole.then_some(touches),
                event => event.unwrap(),
            };
            let kind = event.events();
            let touch = if kind.contains(ReadFlags::QUEUE_OVERFLOW) {
                is_whole = false;
                continue;
            } else if kind == ReadFlags::ISDIR | ReadFlags::OPEN {
                continue;
            } else if kind == ReadFlags::ISDIR | ReadFlags::ACCESS {
                Touch::Listed
            } else if kind == ReadFlags::OPEN {
                Touch::Opened
            } else if kind == ReadFlags::ACCESS {
                Touch::Read
            } else {
                Touch::Changed
            };
            let mut path = self.folders[&event.wd()].clone();
            path.extend(event.file_name().map(|name| name.to_string_lossy().into_owned()));
            touches.insert((touch, path));
        }
    }
}
