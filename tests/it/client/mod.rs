//! What the agent is told, and the real client in its less usual modes.

mod interactive;
mod nesting;
mod no_berth;
mod registrations;
mod sandbox;
mod staleness;

use crate::support::World;
use serde_json::{Value, json};
use std::path::Path;

fn initialised(world: World, config: &str) -> World {
    world.configure(config);
    world.treeberth(&["init"]).ok();
    world.push();
    world
}

/// What a hook's output puts before the model.
fn context(output: &str) -> String {
    let reply: Value = serde_json::from_str(output).unwrap_or_default();
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or(output).to_owned()
}

fn start_session(world: &World, folder: &Path) -> String {
    context(&world.hook("SessionStart", json!({ "cwd": folder, "source": "startup" })).ok())
}
