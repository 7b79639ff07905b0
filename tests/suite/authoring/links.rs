//! Every relative link in the project's Markdown leads to a file, and to a heading if it names one.

use std::fs;
use std::path::Path;

use crate::support::Scratch;

/// The directories that hold pages.
const DIRECTORIES: [&str; 5] = [".", "docs", "bench", "embed/js", "embed/python"];

/// The lines of `page` that are outside code blocks.
fn prose(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let outside = text.split("```").step_by(2);
    outside.flat_map(str::lines).map(String::from).collect()
}

/// The anchor that GitHub gives a line, if it is a heading.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    Some(title.replace(' ', "-").chars().filter(is_kept).collect())
}

fn is_alive(page: &Path, link: &str) -> bool {
    let (file, heading) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_path_buf() } else { page.with_file_name(file) };
    let is_heading = |line: &String| anchor(line).as_deref() == Some(heading);
    target.exists() && (heading.is_empty() || prose(&target).iter().any(is_heading))
}

fn dead_links(page: &Path) -> Vec<String> {
    let text = prose(page).join("\n");
    let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    links.filter(|link| !link.contains("://") && !is_alive(page, link)).map(String::from).collect()
}

#[test]
fn no_page_has_a_dead_link() {
    let mut dead = Vec::new();
    for directory in DIRECTORIES {
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(directory)).unwrap() {
            let page = entry.unwrap().path();
            if page.extension().is_some_and(|extension| extension == "md") {
                for link in dead_links(&page) {
                    dead.push(format!("{}: {link}", page.display()));
                }
            }
        }
    }
    assert!(dead.is_empty(), "{}", dead.join("\n"));
}

#[test]
fn a_missing_file_or_heading_is_caught() {
    let scratch = Scratch::new();
    let page = scratch.root().join("a.md");
    let text = "## The `first` step\n[a](#the-first-step) [b](a.md#second) [c](b.md) [d](a.md)\n";
    fs::write(&page, text).unwrap();
    assert_eq!(dead_links(&page), ["a.md#second", "b.md"]);
}
