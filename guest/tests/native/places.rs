//! What the sandbox shows and opens of a machine.

use holdshort_evaluator::io::process::Launch;
use holdshort_evaluator::sandbox::{LINUX, Occupant, Places, caches, git, hidden, home, system};
use holdshort_evaluator::wit::confinement::{Access, Level};
use holdshort_evaluator::wit::types::ReadFailure;

use crate::machine::Machine;

const TOP: &str = "/home/me/app";
const CACHE: &str = "/home/me/.cache";

fn launch(variable: &str, value: &str) -> Launch {
    Launch {
        executable: "/bin/sh".into(),
        args: Vec::new(),
        cwd: TOP.into(),
        env: vec![(variable.into(), value.into())],
        timeout_ms: 1,
        max_output_bytes: 1,
    }
}

fn occupant(launch: &Launch) -> Occupant<'_> {
    Occupant { top: TOP, checkout: None, launch, network: false }
}

fn places(all: &[(&str, Access)]) -> Places {
    all.iter().map(|&(path, access)| (path.to_owned(), access)).collect()
}

#[test]
fn a_check_gets_what_commands_cached_only_from_a_real_folder_over_an_open_cache() {
    let mut machine = Machine::linux();
    machine.folder("/home/me/.cache/bin").folder("/home/me/.npm").folder("/home/me/.ssh");
    let launch = launch("PATH", "/home/me/.cache/bin");
    let open = places(&[(CACHE, Access::Overlaid), ("/home/me/.npm", Access::Overlaid)]);
    let layers = machine.observe(|queries| {
        caches::make_lasting(&mut open.clone(), queries, &occupant(&launch), "/state")
    });
    machine.folder(&layers[0].folder).link(&layers[1].folder, "/home/me/.ssh");
    let stacked = |before: &Places| {
        machine.observe(|queries| {
            let mut places = before.clone();
            let stacked = caches::stack(&mut places, queries, &occupant(&launch), "/state");
            (stacked, places.remove("/home/me/.cache/bin"))
        })
    };
    assert_eq!(stacked(&open), (vec![layers[0].clone()], Some(Access::ReadOnly)));
    assert_eq!(stacked(&places(&[(CACHE, Access::Hidden)])), (Vec::new(), None));
}

#[test]
fn a_cache_is_opened_where_the_user_moved_it_unless_it_is_hidden() {
    let mut machine = Machine::linux();
    machine.folder("/data/cache").variables.insert("XDG_CACHE_HOME", "/data/cache");
    let launch = launch("XDG_CACHE_HOME", "/data/cache");
    for (before, after) in [(Access::ReadOnly, Access::Overlaid), (Access::Hidden, Access::Hidden)]
    {
        let found = machine.observe(|queries| {
            let mut places = places(&[("/data/cache", before)]);
            caches::add(&mut places, queries, &occupant(&launch), Level::Isolated);
            places
        });
        assert_eq!(found, places(&[("/data/cache", after)]));
    }
    let is_in_a_cache =
        |path| machine.observe(|queries| caches::is_in_a_cache(queries, LINUX, path));
    assert_eq!(["/data/cache/a", "/data/a"].map(is_in_a_cache), [true, false]);
}

#[test]
fn gits_settings_show_only_what_git_reads_in_at_most_32_files() {
    let mut machine = Machine::linux();
    let settings = "[core]\neditor = ~/private\nexcludesFile = ~/ignore\n[include]\n";
    machine.file("/config", &(settings.to_owned() + &"path = /more\n".repeat(40)));
    let named = machine
        .observe(|queries| git::named(queries, vec!["/config".into()], Some("/home/me"), TOP));
    assert_eq!((named.files.len(), named.read), (32, vec!["/home/me/ignore".to_owned()]));
}

#[test]
fn a_credential_that_cannot_be_located_stops_a_launch_unless_the_user_is_denied_it_too() {
    for (failure, starts) in [(ReadFailure::PermissionDenied, true), (ReadFailure::Other, false)] {
        let mut machine = Machine::linux();
        machine.failures.insert("/home/me/.ssh", failure);
        assert_eq!(machine.observe(|queries| hidden::secrets(queries, TOP, &[]).is_ok()), starts);
    }
}

#[test]
fn a_system_folder_stays_even_as_a_home_and_documents_do_not() {
    let paths = ["/usr/a", "/var/lib/a", "/srv/a", "/var/www/a"];
    assert_eq!(paths.map(home::is_of_the_system), [true, true, false, false]);
    let mut machine = Machine::linux();
    machine.folder("/usr").variables.insert("HOME", "/usr");
    let found = machine.observe(|queries| {
        let mut places = Places::new();
        home::hide(&mut places, queries);
        places
    });
    assert_eq!(found, places(&[("/home", Access::Hidden)]));
}

#[test]
fn naming_the_services_folder_does_not_show_it_and_devices_are_closed_when_shared() {
    let mut machine = Machine::linux();
    machine.folder("/run");
    let launch = launch("SOCKETS", "/run");
    for (level, devices) in [(Level::Restricted, Some(Access::Hidden)), (Level::Isolated, None)] {
        let mut found =
            machine.observe(|queries| system::places(queries, &occupant(&launch), level));
        assert_eq!([found.remove("/run"), found.remove("/dev")], [Some(Access::Hidden), devices]);
    }
}

#[test]
fn tmpdir_may_lead_through_a_link_that_no_command_could_have_made() {
    let mut machine = Machine::linux();
    machine.folder("/data/tmp").link("/scratch", "/data/tmp").link("/tmp/link", "/data/tmp");
    for (named, expected) in [("/scratch", "/data/tmp /tmp"), ("/tmp/link", "/tmp")] {
        machine.variables.insert("TMPDIR", named);
        let found = machine.observe(|queries| system::places_of_a_command(queries).1.join(" "));
        assert_eq!(found, expected);
    }
}
