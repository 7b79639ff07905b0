//! What the documentation says about paths, snapshots and digests, in both formats.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Directory,
    /// `size` may exceed the content's, to stand for a large file in a capture.
    File {
        content: String,
        size: u64,
        mode: u32,
    },
    Link(String),
    Special,
}

#[derive(Clone, Debug)]
pub struct Project {
    pub format: u8,
    pub inputs: Vec<String>,
    pub exclude: Vec<String>,
    pub cwd: String,
    /// Every path, `.` among them.
    pub tree: BTreeMap<String, Node>,
}

/// A path, its kind, and the text that its digest covers.
pub type Entry = (String, &'static str, Option<String>);

impl Project {
    /// The entries of the plan in their order, or why there is none.
    pub fn snapshot(&self) -> Result<Vec<Entry>, &'static str> {
        let one = self.format == 1;
        let (max_file, max_total) = if one { (2_000_000, 64_000_000) } else { (4 << 30, 64 << 30) };
        for input in &self.inputs {
            require(self.admits(input) || (!one && input == "."), "bad input")?;
            require(!self.hides(input) && !self.excludes(input), "excluded input")?;
            require(self.tree.contains_key(input), "missing input")?;
        }
        require(self.admits(&self.cwd) || self.cwd == ".", "bad cwd")?;
        require(self.tree.get(&self.cwd) == Some(&Node::Directory), "bad cwd")?;

        let (mut entries, mut total) = (Vec::new(), 0);
        for (path, node) in self.walked().filter(|(path, _)| !self.excludes(path)) {
            require(self.admits(path) || path == ".", "bad name")?;
            let shallowest =
                self.inputs.iter().filter(|it| within(path, it)).map(|it| depth(it)).min();
            require(depth(path) - shallowest.unwrap() <= 64, "over a bound")?;
            let (kind, covered) = match node {
                Node::Directory => ("directory", None),
                Node::File { content, size, mode } => {
                    total += size;
                    require(*size <= max_file && total <= max_total, "over a bound")?;
                    (if !one && mode & 0o100 != 0 { "executable" } else { "file" }, Some(content))
                }
                Node::Link(target) if !one => ("symlink", Some(target)),
                // What an agent's sandbox mounts on a missing dotfile counts as absent.
                Node::Special if path.split('/').any(|name| name.starts_with('.')) => continue,
                Node::Link(_) | Node::Special => return Err("bad kind"),
            };
            entries.push((path.clone(), kind, covered.cloned()));
        }
        Ok(entries)
    }

    /// All that a walk meets: what is excluded too, but nothing below it.
    pub fn walked(&self) -> impl Iterator<Item = (&String, &Node)> {
        let declared = |path: &str| self.inputs.iter().any(|input| within(path, input));
        self.tree.iter().filter(move |(path, _)| declared(path) && !self.hides(path))
    }

    pub fn excludes(&self, path: &str) -> bool {
        let parts: Vec<_> = path.split('/').collect();
        self.exclude.iter().any(|glob| matches_parts(&glob.split('/').collect::<Vec<_>>(), &parts))
    }

    fn hides(&self, path: &str) -> bool {
        path.match_indices('/').any(|(end, _)| self.excludes(&path[..end]))
    }

    fn admits(&self, path: &str) -> bool {
        let one = self.format == 1;
        let admits_name = |name: &str| {
            let lowercase = name.to_ascii_lowercase();
            let private =
                lowercase == ".git" || lowercase == ".env" || lowercase.starts_with(".env.");
            if one {
                name.chars().all(|it| it.is_ascii_alphanumeric() || "_. -".contains(it))
                    && !(private || name.starts_with(' ') || name.ends_with([' ', '.']))
            } else {
                !name.chars().any(|it| it.is_control() || it == '\\')
                    && (!private
                        || [".env.example", ".env.sample", ".env.template"].contains(&name))
            }
        };
        path.len() <= if one { 512 } else { 4096 }
            && path.split('/').all(|name| !["", ".", ".."].contains(&name) && admits_name(name))
    }

    pub fn source_digest(&self, entries: &[Entry]) -> String {
        let fields = entries.iter().flat_map(|(path, kind, covered)| {
            [path.clone(), kind.to_string(), covered.as_ref().map(digest).unwrap_or_default()]
        });
        frame(
            if self.format == 1 { "ah-check-inputs-v1" } else { "holdshort-check-inputs-v2" },
            fields,
        )
    }

    pub fn review_digest(&self, policy_source_planner: [String; 3]) -> String {
        let domain = if self.format == 1 { "ah-check-plan-v1" } else { "holdshort-check-plan-v2" };
        frame(domain, policy_source_planner)
    }
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub fn within(path: &str, folder: &str) -> bool {
    folder == "."
        || path.strip_prefix(folder).is_some_and(|it| it.is_empty() || it.starts_with('/'))
}

fn depth(path: &str) -> usize {
    if path == "." { 0 } else { path.split('/').count() }
}

/// Globs of `**` and `*`, which are all that the generator writes.
fn matches_parts(glob: &[&str], path: &[&str]) -> bool {
    match (glob, path) {
        (["**", rest @ ..], _) => (0..=path.len()).any(|skip| matches_parts(rest, &path[skip..])),
        ([pattern, glob @ ..], [name, path @ ..]) => {
            let matches = pattern.split_once('*').map_or(pattern == name, |(start, end)| {
                name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
            });
            matches && matches_parts(glob, path)
        }
        _ => glob.is_empty() && path.is_empty(),
    }
}

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)
        .iter()
        .fold("sha256:".to_owned(), |text, byte| text + &format!("{byte:02x}"))
}

fn frame(domain: &str, fields: impl IntoIterator<Item = String>) -> String {
    let mut bytes = format!("{domain}\0").into_bytes();
    for field in fields {
        bytes.extend((field.len() as u64).to_be_bytes());
        bytes.extend(field.as_bytes());
    }
    digest(bytes)
}
