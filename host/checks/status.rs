//! `status`, for programs that embed Holdshort.

use std::path::Path;

use crate::cancel::Cancel;
use crate::engine::Image;
use crate::engine::wit::session::{Command, StatusCommand, VerifyOptions};
use crate::engine::wit::types::Style;
use crate::report::Report;
use crate::session::{Silent, drive};

/// `holdshort status --format json`, as run in `folder`. The report's status is 0 only for `passed`.
///
/// No `ids` means every check, and `commit` is as for `--commit`. It runs no check.
pub fn status(folder: &Path, ids: &[&str], commit: Option<&str>) -> Report {
    Image::as_data().install();
    let options = VerifyOptions {
        clean: false,
        ids: ids.iter().map(|id| (*id).to_owned()).collect(),
        style: Style::Json,
        show_output: false,
        expect_policy: None,
        expect_settings: None,
        unconfined: false,
    };
    let command = StatusCommand { options, commit: commit.map(str::to_owned), signed: None };
    drive(&Command::Status(command), folder, &mut Silent, &Cancel::new())
}
