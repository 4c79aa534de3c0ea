//! Random sequences of commands, checked against a model of what each name should have.

use super::helpers::*;
use crate::support::{World, names_in};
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
}

const IN_CREATE: [&str; 5] =
    ["record:2", "checkout:staged", "checkout:placed", "port:claimed", "create:provisioned"];
const IN_REMOVE: [&str; 5] =
    ["remove:begun", "trash:described", "trash:files", "trash:admin", "released:branch"];

impl Model {
    fn note_removal(&mut self) {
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
        }
        assert_eq!(trash(world).iter().filter(|it| *it == self.name).count(), self.trash.len(), "{self:?}");
    }
}

#[test]
fn random_sequences_match_the_model() {
    for seed in 0..rounds(1, 8) {
        println!("seed {seed}");
        let (world, mut random) = (plain_world().with_postgres(), fastrand::Rng::with_seed(seed));
        let mut models = ["a", "b"].map(|name| Model { name, ..Model::default() });
        for step in 0..60 {
            if random.u8(..10) == 0 {
                prune(&world);
                gc(&world);
                let is_idle = |it: &mut Contents| it.loose.is_empty() && it.committed.is_empty();
                models.iter_mut().for_each(|model| drop(model.live.take_if(is_idle)));
            } else {
                models[random.usize(..2)].step(&world, &mut random, format!("edit{step}"));
            }
            world.settle();
            models.iter().for_each(|model| model.check(&world));
            let live = models.iter().filter(|model| model.live.is_some()).count();
            let ports = names_in(world.home.join(".local/state/treeberth/registry/ports"));
            assert_eq!([world.ls().len(), world.pg().databases().len() - 1, ports.len()], [live; 3]);
        }
    }
}
