//! An untracked env file's berth version: the main checkout's, merged key by key with the user's edits.

use super::dotenv::{EnvFile, Spelling};
use crate::sys::hash;
use std::collections::BTreeMap;

/// A digest of each key's value, by which a later merge tells our values from the user's.
pub type KeyDigests = BTreeMap<String, String>;

pub struct Merged {
    pub file: EnvFile,
    /// The keys whose values are the user's, and stay.
    pub kept: Vec<String>,
}

fn values(file: &EnvFile) -> BTreeMap<String, Spelling> {
    file.entries().into_iter().map(|line| (line.key, line.spelling)).collect()
}

fn digest(spelling: &Spelling) -> String {
    hash::of([&spelling.raw])
}

pub fn digests(file: &EnvFile) -> KeyDigests {
    values(file).into_iter().map(|(key, spelling)| (key, digest(&spelling))).collect()
}

/// `fresh` is what a new worktree would get, `before` what this one last got, and `berths` the
/// values that isolate it. Those win over the user's, which then stay as comments.
pub fn merge(
    mut users: EnvFile,
    before: &KeyDigests,
    fresh: &EnvFile,
    main: &EnvFile,
    berths: &BTreeMap<String, Spelling>,
) -> Merged {
    let in_main = values(main);
    let current = values(&users);
    let mut wanted = values(fresh);
    // A key that we wrote and that is gone was deleted on purpose.
    wanted
        .retain(|key, _| current.contains_key(key) || !before.contains_key(key) || berths.contains_key(key));
    let mut kept = Vec::new();
    let mut dropped = Vec::new();
    for (key, value) in current {
        let is_ours = before.get(&key) == Some(&digest(&value)) || in_main.get(&key) == Some(&value);
        match wanted.get(&key) {
            Some(new) if new.raw == value.raw => drop(wanted.remove(&key)),
            Some(_) if is_ours => {}
            Some(_) if berths.contains_key(&key) => {
                users.add_line(&format!("# was: {key}={}", value.to_string().replace(['\r', '\n'], " ")));
            }
            None if is_ours => dropped.push(key),
            _ => {
                wanted.remove(&key);
                kept.push(key);
            }
        }
    }
    users.remove(&dropped);
    users.set(&wanted);
    Merged { file: users, kept }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mains_changes_arrive_and_the_users_stay() {
        let file = |text: &str| EnvFile::new(text.into());
        let before = digests(&file("ROTATED=old\nEDITED=a\nGONE=1\nDELETED=1\nPORT=20001\n"));
        let users = file("# mine\nROTATED=old\nEDITED=mine\nexport GONE=1 # old\nPORT=9\nMINE=1\n");
        let main = file("ROTATED='n w'\nEDITED=b\nDELETED=1\nPORT=3000\nADDED=1\n");
        let berths = [("PORT".to_owned(), Spelling::of("20001", None))].into();
        let mut fresh = main.clone();
        fresh.set(&berths);

        let merged = merge(users, &before, &fresh, &main, &berths);

        assert_eq!(
            String::from_utf8_lossy(merged.file.bytes()),
            "# mine\nROTATED='n w'\nEDITED=mine\nPORT=20001\nMINE=1\n# was: PORT=9\nADDED=1\n"
        );
        assert_eq!(merged.kept, ["EDITED", "MINE"]);
    }
}
