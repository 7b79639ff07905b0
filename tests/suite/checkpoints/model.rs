//! Seeded edits, turns and undos against a model, and kills at many points of an undo.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::time::Instant;

use fastrand::Rng;

use super::*;
use crate::agents::on;

const NAMES: [&str; 5] = ["a", "b", "c.db", "with space", "odd\r\\"];

/// Puts something else, or nothing, at a path up to three levels below `work`.
fn edit(rig: &Rig, random: &mut Rng) {
    let mut path = rig.path("work");
    for _ in 0..random.usize(1..=3) {
        if !fs::symlink_metadata(&path).is_ok_and(|found| found.is_dir()) {
            let _ = fs::remove_file(&path);
            fs::create_dir(&path).unwrap();
        }
        path.push(random.choice(NAMES).unwrap());
    }
    let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    match random.u8(0..7) {
        0 => {}
        1 => fs::create_dir(&path).unwrap(),
        2 => symlink(random.choice(NAMES).unwrap(), &path).unwrap(),
        3 => _ = rig.write(".gitignore", random.choice(["", "*.db\n", "a\n", "*\n"]).unwrap()),
        _ => {
            fs::write(&path, format!("{:016x}", random.u64(..))).unwrap();
            let mode = random.choice([0o644, 0o600, 0o755, 0o400]).unwrap();
            fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        }
    }
}

#[test]
fn every_state_that_was_saved_can_be_reached_again() {
    let seed = std::env::var("HOLDSHORT_MODEL_SEED").map_or(23, |seed| seed.parse().unwrap());
    let (rig, random) = (project(), &mut Rng::with_seed(seed));
    let mut saved: Vec<(String, Tree)> = Vec::new();
    for step in 0..30 {
        (0..random.usize(0..5)).for_each(|_| edit(&rig, random));
        let present = tree(&rig);
        let context = format!("seed {seed}, step {step}");
        match random.u8(0..4) {
            0 if let Some((id, wanted)) =
                random.choice(&saved).filter(|(_, tree)| *tree != present) =>
            {
                undo(&rig, &[id]);
                assert_eq!(&tree(&rig), wanted, "{context}");
                saved.push((newest(&rig), present));
            }
            1 => {
                rig.write("doomed", &context);
                assert_eq!(on(&rig, "claude", "rm doomed"), "allow", "{context}");
                rig.sh("rm doomed");
                undo(&rig, &[&newest(&rig)]);
                assert_eq!(rig.read("doomed"), context);
            }
            _ => {
                prompt(&rig);
                saved.push((newest(&rig), present.clone()));
                (0..6).for_each(|_| edit(&rig, random));
                let changed = tree(&rig);
                if random.bool() {
                    stop(&rig);
                }
                if changed != present && random.bool() {
                    undo(&rig, &[]);
                    assert_eq!(tree(&rig), present, "{context}");
                    saved.push((newest(&rig), changed));
                }
            }
        }
    }
    for (id, wanted) in saved {
        undo(&rig, &[&id]);
        assert_eq!(tree(&rig), wanted, "seed {seed}, {id}");
    }
}

#[test]
fn a_kill_at_any_point_of_an_undo_loses_nothing() {
    const KILLS: u32 = 12;
    let rig = project();
    let fill = |word: &str, numbers: std::ops::Range<u32>| {
        for number in numbers {
            rig.write(&format!("work/{}/{number}", number / 20), format!("{word} {number}"));
        }
    };
    fill("before", 0..200);
    let before = tree(&rig);
    prompt(&rig);
    let target = newest(&rig);
    let mut cut_midway = 0;
    for kill in 0..KILLS {
        // Each round's files are new, so that only this round's undo can have saved them.
        rig.sh("rm -r work");
        fill(&format!("after {kill}"), 100..300);
        let (after, known) = (tree(&rig), newest(&rig));
        let mut child = rig.spawn(&["undo", "--yes", &target]);
        // The first kills come before any change, and the others once a chosen file has changed.
        let watched = rig.path(&format!("work/{}", [14, 12, 10, 0, 2, 4][kill as usize % 6]));
        let (started, was_there) = (Instant::now(), watched.exists());
        let is_due = || match kill {
            0..3 => started.elapsed().as_millis() >= u128::from(kill) * 40,
            _ => watched.exists() != was_there,
        };
        while !is_due() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();

        let left = tree(&rig);
        let is_draft = |path: &Path| path.to_string_lossy().contains(".holdshort-undo-");
        for (path, (_, content)) in left.iter().filter(|(path, _)| !is_draft(path)) {
            let versions =
                BTreeSet::from_iter([&before, &after].map(|tree| Some(&tree.get(path)?.1)));
            assert!(versions.contains(&Some(content)), "{path:?} is torn");
        }
        cut_midway += usize::from(left != before && left != after);
        if left != after {
            assert_ne!(newest(&rig), known, "it changed files before it had saved them");
            undo(&rig, &[]);
            assert!(tree(&rig) == after, "kill {kill} was not reverted");
        }
        undo(&rig, &[&target]);
        assert!(tree(&rig) == before, "kill {kill} was not finished");
    }
    assert!(cut_midway > 0, "no kill came while files were being changed");
}
