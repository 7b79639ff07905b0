//! `status`, for programs that embed Holdshort.

use std::path::Path;

use crate::cancel::Cancel;
use crate::engine::Image;
use crate::engine::wit::types::Style;
use crate::engine::wit::verification::Question;
use crate::report::Report;
use crate::steps::{Nobody, drive};

/// `holdshort status --format json`, as run in `folder`. The report's status is 0 only for `passed`.
///
/// No `ids` means every check, and `commit` is as for `--commit`. It runs no check.
pub fn status(folder: &Path, ids: &[&str], commit: Option<&str>) -> Report {
    Image::as_data().install();
    let question = &Question {
        clean: false,
        ids: ids.iter().map(|id| (*id).to_owned()).collect(),
        style: Style::Json,
        show_output: false,
        expect_policy: None,
        expect_settings: None,
        unconfined: false,
    };
    drive(folder, &mut Nobody, &Cancel::new(), |engine, session| {
        engine.verification(|it, store| it.call_status(store, question, commit, session))
    })
}
