//! `route-check` and `catalog-check`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::usage::{NoEchoCommand, path};
use crate::signals::interruptible;
use crate::{CatalogRoute, Report, Route};

pub const ROUTE_FLAG: &str = "action-route-check-json";
pub const ROUTE_HELP: &str = "\
It launches, grants and writes nothing. Stdout is one line of JSON that never holds your input.
Exit 0: the files are valid and the route is usable, even for a deny. 2: not so. 1: bad arguments.

Example:
  holdshort route-check direct policy.json request.json";

pub const CATALOG_FLAG: &str = "action-catalog-check-json";
pub const CATALOG_HELP: &str = "\
It launches, grants and writes nothing. Exit statuses are those of route-check.

Example:
  holdshort catalog-check mcp-stdio catalog.json";

const ROUTE: NoEchoCommand =
    NoEchoCommand { name: "route-check", flag: ROUTE_FLAG, error: Some("route-check") };
const CATALOG: NoEchoCommand =
    NoEchoCommand { name: "catalog-check", flag: CATALOG_FLAG, error: Some("catalog-check") };

#[derive(Args)]
pub struct RouteCheck {
    /// The entry that would launch the action
    route: Route,
    /// The rules
    policy: PathBuf,
    /// The action to judge
    request: PathBuf,
}

#[derive(Args)]
pub struct CatalogCheck {
    /// The entry that would serve the catalog
    route: CatalogRoute,
    /// The manifest
    catalog: PathBuf,
}

impl RouteCheck {
    pub fn run(&self) -> Report {
        interruptible(|cancel| {
            crate::actions::route_report(self.route, &self.policy, &self.request, cancel)
        })
    }

    pub fn capture(&self) -> Report {
        interruptible(|cancel| {
            crate::actions::capture_route(self.route, &self.policy, &self.request, cancel)
        })
    }

    fn from_words(words: &[OsString]) -> Option<Self> {
        let [route, policy, request] = words else { return None };
        Some(Self { route: word(route)?, policy: path(policy)?, request: path(request)? })
    }
}

impl CatalogCheck {
    pub fn run(&self) -> Report {
        interruptible(|cancel| crate::actions::catalog_report(self.route, &self.catalog, cancel))
    }

    pub fn capture(&self) -> Report {
        interruptible(|cancel| crate::actions::capture_catalog(self.route, &self.catalog, cancel))
    }

    fn from_words(words: &[OsString]) -> Option<Self> {
        let [route, catalog] = words else { return None };
        Some(Self { route: word(route)?, catalog: path(catalog)? })
    }
}

/// Runs either check without clap, whose errors would echo arguments and whose `--help`, in a
/// path's place, would exit 0. Help is left to clap when it is the only argument.
pub fn run_if_named(arguments: &[OsString]) -> Option<Report> {
    if let Some(words) = ROUTE.words(arguments) {
        let refuse = || ROUTE.refuse(&expected::<Route>("POLICY REQUEST"));
        return Some(RouteCheck::from_words(words).map_or_else(refuse, |it| it.run()));
    }
    let refuse = || CATALOG.refuse(&expected::<CatalogRoute>("CATALOG"));
    Some(CatalogCheck::from_words(CATALOG.words(arguments)?).map_or_else(refuse, |it| it.run()))
}

fn expected<Routes: ValueEnum>(paths: &str) -> String {
    let routes = Routes::value_variants().iter().filter_map(Routes::to_possible_value);
    let routes = Vec::from_iter(routes.map(|route| route.get_name().to_owned())).join(", ");
    format!("expected ROUTE {paths}, where ROUTE is one of {routes}; ")
}

fn word<T: ValueEnum>(given: &OsString) -> Option<T> {
    T::from_str(given.to_str()?, false).ok()
}
