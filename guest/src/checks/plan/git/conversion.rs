//! Whether a checkout might write other bytes than a commit holds. In doubt, it might.

use std::collections::BTreeMap;

use super::runs::FETCH;
use crate::base::error::Error;
use crate::wit::sources::{GitAnswer, GitOutcome};
use crate::wit::types::Platform;

pub const READ_SETTINGS: [&str; 4] =
    ["config", "-z", "--get-regexp", r"^core\.(autocrlf|eol|symlinks)$"];
pub const READ_ATTRIBUTES: [&str; 5] = ["check-attr", "-z", "--cached", "--all", "--stdin"];
const FALSE: [&str; 5] = ["false", "no", "off", "0", ""];
const TRUE: [&str; 4] = ["true", "yes", "on", "1"];
const UNSET: &[u8] = b"unset";

/// What one repository says.
pub struct Conversion<'a> {
    /// Any file that looks like text gets CRLF.
    automatic_crlf: bool,
    /// A file that is marked as text does.
    text_crlf: bool,
    pub keeps_links: bool,
    attributes: BTreeMap<&'a [u8], Attributes<'a>>,
}

#[derive(Clone, Copy, Default)]
struct Attributes<'a> {
    is_rewritten: bool,
    text: Option<&'a [u8]>,
    /// The older name of `text`.
    crlf: Option<&'a [u8]>,
    eol: Option<&'a [u8]>,
}

impl<'a> Conversion<'a> {
    pub fn of(
        platform: Platform,
        settings: &GitAnswer,
        attributes: &'a GitAnswer,
    ) -> Result<Self, Error> {
        let mut conversion = Self {
            automatic_crlf: false,
            text_crlf: platform == Platform::Windows,
            keeps_links: true,
            attributes: BTreeMap::new(),
        };
        // Status 1 says that none of them is set.
        if !matches!(&settings.outcome, GitOutcome::Exited(exit) if exit.status == 1) {
            for record in settings.records("repair git's configuration")? {
                conversion.set(platform, &String::from_utf8_lossy(record).to_ascii_lowercase());
            }
        }
        let mut records = attributes.records(FETCH)?;
        while let Some(name) = records.next() {
            let (key, value) =
                records.next().zip(records.next()).ok_or_else(|| attributes.unreadable())?;
            let known = conversion.attributes.entry(name).or_default();
            match key {
                b"filter" | b"ident" | b"working-tree-encoding" => {
                    known.is_rewritten |= value != UNSET;
                }
                b"text" => known.text = Some(value),
                b"crlf" => known.crlf = Some(value),
                b"eol" => known.eol = Some(value),
                _ => {}
            }
        }
        Ok(conversion)
    }

    /// The last value counts, and a bare key is true.
    fn set(&mut self, platform: Platform, setting: &str) {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
        match key {
            "core.autocrlf" => self.automatic_crlf = value != "input" && !FALSE.contains(&value),
            "core.eol" => {
                self.text_crlf = value == "crlf" || value != "lf" && platform == Platform::Windows;
            }
            _ => self.keeps_links = TRUE.contains(&value),
        }
    }

    /// `name` is a file's path from the folder that git was asked in.
    pub fn keeps_file(&self, name: &[u8]) -> bool {
        let it = self.attributes.get(name).copied().unwrap_or_default();
        let text = it.text.or(it.crlf);
        let gets_crlf = match it.eol {
            _ if text == Some(UNSET) => false,
            Some(b"lf") => false,
            Some(b"crlf") => true,
            _ => self.automatic_crlf || self.text_crlf && text.is_some(),
        };
        !it.is_rewritten && !gets_crlf
    }
}
