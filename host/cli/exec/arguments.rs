//! The arguments of the execution routes. An error here is in fixed words.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};

use crate::actions::execution::{Action, Paths};
use crate::agents::mcp::{Options, Source};
use crate::cli::usage;
use crate::engine::wit::execution::{Bounds, Setting};

type Parsed<T> = Result<T, &'static str>;

#[derive(Args)]
pub struct Exec {
    #[command(flatten)]
    action: Selected,
    /// Stream the child's stdout and stderr to stderr
    #[arg(long)]
    show_output: bool,
}

#[derive(Args)]
pub struct Single {
    #[command(flatten)]
    action: Selected,
    #[command(flatten)]
    serving: Serving,
}

#[derive(Args)]
pub struct Catalog {
    /// The manifest
    #[arg(value_parser = path(), allow_hyphen_values = true)]
    catalog: PathBuf,
    /// Kill a child after this long, such as 90s or 10m. Repeat it for single entries
    #[arg(long, value_name = "[ID=]DURATION", value_parser = |it: &str| setting(it, milliseconds))]
    timeout: Vec<Setting>,
    /// Kill a child that writes more than this. Repeat it for single entries
    #[arg(long, value_name = "[ID=]BYTES", value_parser = |it: &str| setting(it, number))]
    max_output: Vec<Setting>,
    #[command(flatten)]
    serving: Serving,
}

#[derive(Args)]
pub struct Reviewed<Served: Args> {
    #[command(flatten)]
    pub served: Served,
    #[command(flatten)]
    pub at: Endpoint,
}

#[derive(Args)]
pub struct Endpoint {
    /// The file in which the broker leaves its port and token
    #[arg(value_parser = path(), allow_hyphen_values = true)]
    pub endpoint: PathBuf,
}

#[derive(Args)]
struct Selected {
    /// The rules
    #[arg(value_parser = path(), allow_hyphen_values = true)]
    policy: PathBuf,
    /// The action to run
    #[arg(value_parser = path(), allow_hyphen_values = true)]
    request: PathBuf,
    /// Kill the child after this long, such as 90s or 10m
    #[arg(long, value_name = "DURATION", value_parser = milliseconds)]
    timeout: Option<u64>,
    /// Kill the child if it writes more than this
    #[arg(long, value_name = "BYTES", value_parser = number)]
    max_output: Option<u64>,
}

#[derive(Args)]
struct Serving {
    /// Add the end of the child's output to each result
    #[arg(long)]
    show_output: bool,
    /// Refuse every call after this many
    #[arg(long, value_name = "N", value_parser = |it: &str| number(it).and_then(positive))]
    max_calls: Option<u64>,
    /// Stop serving after this long, such as 8h
    #[arg(long, value_name = "DURATION", value_parser = milliseconds)]
    max_lifetime: Option<u64>,
}

impl Exec {
    pub fn shows_output(&self) -> bool {
        self.show_output
    }
}

impl From<Exec> for Action {
    fn from(exec: Exec) -> Self {
        let Selected { policy, request, timeout, max_output } = exec.action;
        let bounds = Bounds { timeout_ms: timeout, max_output_bytes: max_output };
        Self { paths: Paths { policy, request }, bounds }
    }
}

impl From<Single> for Options {
    fn from(single: Single) -> Self {
        let Selected { policy, request, timeout, max_output } = single.action;
        let all =
            |value: Option<u64>| Vec::from_iter(value.map(|value| Setting { id: None, value }));
        single.serving.of(Source::Action(Paths { policy, request }), all(timeout), all(max_output))
    }
}

impl From<Catalog> for Options {
    fn from(it: Catalog) -> Self {
        it.serving.of(Source::Catalog(it.catalog), it.timeout, it.max_output)
    }
}

impl Serving {
    fn of(
        self,
        source: Source,
        timeouts_ms: Vec<Setting>,
        max_output_bytes: Vec<Setting>,
    ) -> Options {
        Options {
            source,
            timeouts_ms,
            max_output_bytes,
            show_output: self.show_output,
            max_calls: self.max_calls,
            max_lifetime: self.max_lifetime.map(Duration::from_millis),
        }
    }
}

fn path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().try_map(|given: OsString| {
        usage::path(&given).ok_or("found an unknown option or empty text in this path's place")
    })
}

fn setting(text: &str, parse: fn(&str) -> Parsed<u64>) -> Parsed<Setting> {
    let (id, value) = text.split_once('=').map_or((None, text), |(id, value)| (Some(id), value));
    Ok(Setting { id: id.map(str::to_owned), value: parse(value)? })
}

fn milliseconds(text: &str) -> Parsed<u64> {
    const UNITS: [(&str, u64); 4] = [("ms", 1), ("s", 1_000), ("m", 60_000), ("h", 3_600_000)];
    let (count, unit) = UNITS
        .iter()
        .find_map(|(name, unit)| Some((number(text.strip_suffix(name)?).ok()?, unit)))
        .ok_or("expected a whole number and a unit (ms, s, m or h), such as 90s")?;
    positive(count)?.checked_mul(*unit).ok_or("too large")
}

fn number(text: &str) -> Parsed<u64> {
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err("expected plain digits");
    }
    text.parse().map_err(|_| "too large")
}

fn positive(number: u64) -> Parsed<u64> {
    if number > 0 { Ok(number) } else { Err("must be more than zero") }
}
