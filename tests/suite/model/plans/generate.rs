//! Small projects whose names, kinds and sizes lie close to a rule.

use fastrand::Rng;

use super::rules::{Node, Project, within};
use crate::model::cases::Draw;
use crate::model::json::{Json, number, object, text, texts};

/// `-`, `.` and space sort before `/`, so whole paths sort unlike their parts.
const NAMES: &[&str] =
    &["a", "b", "ab", "a-b", "a.b", "a b", "a0", "A", "_", "a.pyc", "target", "file"];
const ODD_NAMES: &[&str] = &[
    ".git",
    ".GIT",
    ".gitignore",
    "a.git",
    ".env",
    ".Env",
    ".env.local",
    ".ENV.a",
    ".envrc",
    ".env.",
    ".env.example",
    ".env.sample",
    ".env.template",
    ".env.example.a",
    " a",
    "a ",
    "a.",
    "...",
    "..a",
    "[id].tsx",
    "+page",
    "$a",
    "a@b",
    "a:b",
    "*",
    "\u{e9}",
    "e\u{301}",
    "\u{ff5e}",
    "\u{1f600}",
    "a\\b",
    "a\n",
    "a\u{7f}",
    "a\u{85}",
    "a\"b",
];
const GLOBS: &[&str] = &[
    "target",
    "**/target",
    "**/*.pyc",
    "*.pyc",
    "a/b",
    "a/*",
    "a/**/b",
    "*/a",
    "**/a*b",
    "**/.git",
    "**/.env.*",
    "b*",
    "**/\u{e9}",
];
const CONTENTS: &[&str] = &["", "a", "b", "ab", "a\n", "a\r\n", "a\0", "file", "directory"];

pub fn project(rng: &mut Rng) -> Project {
    let format = rng.pick(&[1, 2]);
    let mut project = Project {
        format,
        inputs: Vec::new(),
        exclude: Vec::new(),
        cwd: ".".to_owned(),
        tree: [(".".to_owned(), Node::Directory), ("a".to_owned(), Node::Directory)].into(),
    };
    (0..1 + rng.below(8)).for_each(|_| add(&mut project, rng));
    project.inputs = (0..1 + rng.below(3)).map(|_| declared(&project, rng)).collect();
    if format == 2 {
        project.exclude = (0..rng.below(3)).map(|_| rng.pick(GLOBS).to_owned()).collect();
    }
    for list in [&mut project.inputs, &mut project.exclude] {
        list.sort();
        list.dedup();
        rng.mix(list);
    }
    if rng.one_in(12) {
        project.cwd = declared(&project, rng);
    }
    project
}

fn declared(project: &Project, rng: &mut Rng) -> String {
    let paths: Vec<_> = project.tree.keys().filter(|path| *path != ".").collect();
    let path = rng.pick(&paths);
    match rng.below(60) {
        0 => format!("{path}{}", rng.pick(&["/", "/.", "/..", "/absent", "//a"])),
        1 => format!("{}{path}", rng.pick(&["/", "./", "../", "absent/"])),
        2 => ".".to_owned(),
        3..20 if project.format == 2 => ".".to_owned(),
        20..40 => "a".to_owned(),
        _ => path.clone(),
    }
}

pub fn file(content: &str, mode: u32) -> Node {
    Node::File { content: content.to_owned(), size: content.len() as u64, mode }
}

fn node(format: u8, rng: &mut Rng) -> Node {
    match rng.below(60) {
        0 => Node::Special,
        roll @ 1..8 if roll == 1 || format == 2 => {
            Node::Link(rng.pick(&["a", "b", "ab", ".."]).into())
        }
        8..28 => Node::Directory,
        _ => file(rng.pick(CONTENTS), rng.pick(&[0o644, 0o644, 0o664, 0o755])),
    }
}

fn vacancy(project: &Project, rng: &mut Rng) -> Option<String> {
    let folders: Vec<_> = project.tree.iter().filter(|it| *it.1 == Node::Directory).collect();
    let names =
        if rng.one_in(if project.format == 1 { 10 } else { 4 }) { ODD_NAMES } else { NAMES };
    let path = match (rng.pick(&folders).0.as_str(), rng.pick(names)) {
        (".", name) => name.to_owned(),
        (folder, name) => format!("{folder}/{name}"),
    };
    (!project.tree.contains_key(&path)).then_some(path)
}

fn add(project: &mut Project, rng: &mut Rng) {
    let node = node(project.format, rng);
    project.tree.extend(vacancy(project, rng).map(|path| (path, node)));
}

/// Adds, removes, moves, swaps or alters one thing.
pub fn edit(project: &mut Project, rng: &mut Rng) {
    let leaves = project
        .tree
        .keys()
        .filter(|path| project.tree.keys().filter(|other| within(other, path)).count() == 1);
    let leaves: Vec<_> = leaves.cloned().collect();
    let (path, other) = (rng.pick(&leaves), rng.pick(&leaves));
    let old = project.tree.remove(&path).unwrap();
    let new = match (rng.below(7), old) {
        (0, _) => return,
        (1, old) => return project.tree.extend(vacancy(project, rng).map(|path| (path, old))),
        (2, old) if other != path => project.tree.insert(other, old).unwrap(),
        (3, Node::File { content, mode, .. }) => file(&content, mode ^ rng.pick(&[0o111, 0o020])),
        (4, Node::File { content, .. }) if content.is_empty() => Node::Directory,
        (4, Node::File { content, .. }) => Node::Link(content),
        (5, _) => node(project.format, rng),
        (_, old) => {
            project.tree.insert(path, old);
            return add(project, rng);
        }
    };
    project.tree.insert(path, new);
}

/// Brings a size, a depth or a path's length to its bound, or one past it.
pub fn stretch(project: &mut Project, rng: &mut Rng) {
    let (max_file, files, max_path) =
        if project.format == 1 { (2_000_000, 32, 512) } else { (4 << 30, 16, 4096) };
    let past = rng.below(2);
    let large = |size| Node::File { content: "a".to_owned(), size, mode: 0o644 };
    let tree = &mut project.tree;
    tree.retain(|path, _| !path.starts_with("a/"));
    match rng.below(4) {
        0 => drop(tree.insert("a/z".to_owned(), large(max_file + past as u64))),
        1 => {
            tree.extend((0..files).map(|index| (format!("a/z{index}"), large(max_file))));
            tree.insert("a/z".to_owned(), large(past as u64));
        }
        2 => tree
            .extend((1..=64 + past).map(|it| (format!("a{}", "/z".repeat(it)), Node::Directory))),
        _ => drop(tree.insert(format!("a/{}", "z".repeat(max_path - 2 + past)), file("", 0o644))),
    }
    project.inputs = vec!["a".to_owned()];
    if tree.contains_key("a/z") && rng.bool() {
        project.inputs.insert(rng.below(2), "a/z".to_owned());
    }
}

pub fn policy(project: &Project) -> Json {
    let check = object([
        ("id", text("unit")),
        ("argv", texts(&["node", "--test"])),
        ("cwd", text(&project.cwd)),
        ("required", Json::Bool(true)),
        ("timeout_ms", number(1000)),
        ("max_output_bytes", number(1000)),
    ]);
    let mut members = vec![
        ("format_version", number(project.format)),
        ("kind", text("check-policy")),
        ("inputs", texts(&project.inputs)),
        ("checks", Json::List(vec![check])),
        ("required_controls", Json::List(Vec::new())),
        ("max_age_ms", number(1000)),
    ];
    if !project.exclude.is_empty() {
        members.push(("exclude", texts(&project.exclude)));
    }
    Json::Object(members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}
