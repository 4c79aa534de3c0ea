//! Random sequences of commands, checked against a model of what each name should have.

use super::helpers::*;
use crate::support::World;
use std::collections::BTreeSet;

/// Each edit makes a file of a new name, so a set of names is a worktree's contents.
#[derive(Clone, Default, Debug)]
struct Contents {
    committed: BTreeSet<String>,
    loose: BTreeSet<String>,
}

#[derive(Default, Debug)]
struct Model {
    name: &'static str,
    live: Option<Contents>,
    /// What its kept branch has.
    kept: BTreeSet<String>,
    /// The newest last.
    trash: Vec<Contents>,
    /// Whether its database has a table, and its Redis index a key.
    has_data: bool,
}

/// A walk goes on until each of these has come up.
const MOVES: [&str; 5] = ["remake", "rename", "dump and load", "disk away", "squash"];
const IN_CREATE: [&str; 5] =
    ["record:2", "checkout:staged", "checkout:placed", "port:claimed", "redis:claimed"];
const IN_REMOVE: [&str; 5] =
    ["remove:begun", "trash:described", "trash:files", "trash:admin", "released:branch"];

impl Model {
    fn note_gc(&mut self) {
        if !self.has_data {
            self.live.take_if(|it| it.loose.is_empty() && it.committed.is_empty());
        }
    }

    /// Changes its database or its index, as a person or a tool would.
    fn change_data(&mut self, world: &World, choice: u8, foreign: &mut Vec<String>) -> &'static str {
        let path = place(world, self.name);
        let database = world.database(&path);
        let index = redis_index(world, &path);
        println!("data change {choice} on {self:?}");
        self.has_data = choice > 1;
        match choice {
            0 => {
                remake(world, &database);
                on_redis::remake(world, index);
                "remake"
            }
            1 => {
                let name = format!("taken_{}", foreign.len());
                rename(world, &database, &name);
                on_redis::rename(world, index, &name);
                foreign.push(name);
                world.create(self.name);
                "rename"
            }
            _ => {
                world.sql(&database, "CREATE TABLE IF NOT EXISTS typed (n int)");
                world.redis().ask(index, &["INCR", "key"]);
                load_schema_into_main(world, &database);
                on_redis::load_into_main(world, index);
                "dump and load"
            }
        }
    }

    /// Whether all that it has is committed on its branch.
    fn can_land(&self) -> bool {
        let is_committed = |it: &Contents| {
            it.loose.is_empty() && !it.committed.is_empty() && it.committed.is_superset(&self.kept)
        };
        self.trash.is_empty() && self.live.as_ref().is_some_and(is_committed)
    }

    fn note_removal(&mut self) {
        self.has_data = false;
        if let Some(contents) = self.live.take() {
            self.kept.extend(contents.committed.clone());
            self.trash.extend((!contents.loose.is_empty()).then_some(contents));
        }
    }

    fn step(&mut self, world: &World, random: &mut fastrand::Rng, file: String) {
        let (name, path) = (self.name, place(world, self.name));
        let action = random.u8(0..8);
        println!("action {action} on {self:?}");
        match (&mut self.live, action) {
            (None, 0) => {
                kill_at(IN_CREATE[random.usize(..IN_CREATE.len())], world.create_hook(name));
                background_pass(world);
            }
            (None, 1..=4) if !self.trash.is_empty() => {
                restore(world, name);
                self.live = self.trash.pop();
            }
            (None, _) => {
                world.create(name);
                self.live = Some(Contents { committed: self.kept.clone(), ..Contents::default() });
            }
            (Some(contents), 0..=3) => {
                let staging = if action == 0 { "git add -A" } else { "" };
                world.sh(&path, &format!("echo {file} > {file}; {staging}"));
                contents.loose.insert(file);
            }
            // On a detached HEAD, after its branch has moved on, the model could not say what is kept.
            (Some(contents), 4)
                if !contents.loose.is_empty() && contents.committed.is_superset(&self.kept) =>
            {
                world.sh(&path, "git add -A && git commit -qm work");
                contents.committed.append(&mut contents.loose);
            }
            (Some(_), 4 | 5) => {
                kill_at(IN_REMOVE[random.usize(..IN_REMOVE.len())], world.remove_hook(&path));
                background_pass(world);
                self.note_removal();
            }
            (Some(_), _) => {
                world.remove(&path);
                self.note_removal();
            }
        }
    }

    fn check(&self, world: &World) {
        let path = place(world, self.name);
        assert_eq!(path.exists(), self.live.is_some(), "{self:?}");
        let edits =
            |script: &str| world.sh(&path, script).lines().map(str::to_owned).collect::<BTreeSet<_>>();
        if let Some(Contents { committed, loose }) = &self.live {
            assert_eq!(&edits("git ls-tree --name-only HEAD | sed -n '/^edit/p'"), committed);
            assert_eq!(edits("find . -name 'edit*' -exec cat {} +"), committed | loose);
            let keys = world.redis().ask(redis_index(world, &path), &["DBSIZE"]);
            assert_eq!(keys, i64::from(self.has_data), "{self:?}");
        }
        if self.has_data {
            assert_eq!(world.sql(&world.database(&path), "SELECT count(*) FROM typed"), "0");
        }
        assert_eq!(trash(world).iter().filter(|it| *it == self.name).count(), self.trash.len(), "{self:?}");
    }
}

fn walk(world: &World, seed: u64) {
    println!("seed {seed}");
    world.configure(PORT);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut models = ["a", "b"].map(|name| Model { name, ..Model::default() });
    let mut foreign = Vec::new();
    let mut moves = BTreeSet::new();
    fill_main(world);
    for step in 0.. {
        if step >= 60 && moves.len() == MOVES.len() {
            break;
        }
        assert!(step < 600, "of {MOVES:?}, only {moves:?} came up");
        let chosen = random.usize(..2);
        match random.u8(..14) {
            0 => {
                prune(world);
                gc(world);
                models.iter_mut().for_each(Model::note_gc);
            }
            1 => {
                while_disk_is_away(world, || drop(gc(world)));
                moves.extend(models.iter().any(|model| model.live.is_some()).then_some("disk away"));
            }
            2..=4 if models[chosen].live.is_some() => {
                moves.insert(models[chosen].change_data(world, random.u8(..4), &mut foreign));
            }
            5..=9 if models[chosen].can_land() => {
                land(world, models[chosen].name);
                moves.insert("squash");
                models[chosen] = Model { name: models[chosen].name, ..Model::default() };
                models.iter_mut().for_each(Model::note_gc);
            }
            _ => models[chosen].step(world, &mut random, format!("edit{step}")),
        }
        world.settle();
        models.iter().for_each(|model| model.check(world));
        let live = models.iter().filter(|model| model.live.is_some()).count();
        let (others, own): (Vec<_>, Vec<_>) =
            world.databases().into_iter().partition(|name| !name.starts_with("shop_dev_"));
        assert_eq!(others.len(), 1 + foreign.len(), "{others:?}");
        assert_eq!([world.ls().len(), own.len(), world.claims().len()], [live, live, 2 * live]);
        let with_keys = (2..16).filter(|index| world.redis().ask(*index, &["DBSIZE"]) > 0).count();
        assert_eq!(with_keys, models.iter().filter(|model| model.has_data).count());
        assert_eq!(world.redis().ask(on_redis::FOREIGN, &["DBSIZE"]), foreign.len() as i64);
        assert_main_is_whole(world);
    }
}

/// Squashes a branch onto the base, which then deletes its files again. `gc` takes the worktree, whatever data it has.
fn land(world: &World, name: &str) {
    println!("landing {name}");
    squash(world, name);
    world.sh(&world.main, "git rm -q edit* && git commit -qm later && git push -q origin HEAD");
    assert!(gc(world).contains(&format!("removed {name}")));
    // The trash has the commits as they were before the squash.
    let listing = world.treeberth(&["restore"]).ok();
    let id = listing.lines().find(|line| line.starts_with(name)).unwrap().split_whitespace().nth(1).unwrap();
    edit_json(&world.state().join("trash").join(id).join("entry.json"), |it| it["removed"] = 1.into());
    background_pass(world);
}

#[test]
fn random_sequences_match_the_model_on_postgres() {
    (0..rounds(1, 8)).for_each(|seed| walk(&World::new().with_postgres().with_redis(), seed));
}

#[test]
fn random_sequences_match_the_model_on_mariadb() {
    (100..100 + rounds(1, 8)).for_each(|seed| walk(&World::new().with_mariadb().with_redis(), seed));
}
