//! All that the client's own creation does, what it leaves out, and other version control.

mod adopting;
mod bases;
mod built_in;
mod git_hooks;
mod helpers;
mod included;
mod lfs;
mod links;
mod names;
mod options;
mod other_systems;
mod planted;
mod pulls;
mod real_git;
mod remotes;
mod shapes;
mod sparse;
mod submodules;
