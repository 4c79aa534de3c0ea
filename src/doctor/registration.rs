//! Whether the client will call us, and us alone.

use crate::host::claude::register::Registered;
use crate::host::claude::{register, settings};
use crate::project::Project;
use crate::sys::{problem, shell};
use anyhow::Result;

pub fn hooks(project: &Project) -> Result<String> {
    let [user, shared, local] = settings::settings_files(&project.main)?;
    let read = |file: &std::path::Path, init: &str| {
        let registered = Registered::read(file)?;
        if registered.has_other_create_hook() {
            return Err(register::other_create_hook(file));
        }
        if registered.has_any() && !registered.is_current() {
            let cause = format!("the entries in {} are stale or incomplete", file.display());
            return Err(problem(cause, format!("run `treeberth {init}`")));
        }
        Ok(registered)
    };
    let layers = [read(&user, "init --user")?, read(&shared, "init")?, read(&local, "init")?];
    let [user, shared, local] = &layers;
    if layers.iter().rev().find_map(|it| it.disables_hooks) == Some(true) {
        return Err(problem(
            "the client's settings turn every hook off",
            "remove `disableAllHooks` from them",
        ));
    }
    let has_plugin = layers.iter().rev().find_map(|it| it.enables_plugin) == Some(true);
    if has_plugin && layers.iter().any(Registered::has_any) {
        Ok("the hooks come from the plugin and from the settings, so each runs twice; one would do"
            .to_owned())
    } else if has_plugin {
        Ok("the hooks come from the plugin".to_owned())
    } else if user.has_any() || local.has_any() {
        Ok("the hooks are registered".to_owned())
    } else if shared.has_any() {
        let cause = "the hooks are only in the shared settings, which the client skips in a subfolder";
        Err(problem(cause, "run `treeberth init`"))
    } else {
        Err(problem("the hooks are not registered", "run `treeberth init`"))
    }
}

pub fn program() -> Result<String> {
    let path = shell::find_program("treeberth").ok_or_else(|| {
        problem(
            "treeberth is not on PATH, where the hooks look for it",
            "add its folder, usually ~/.cargo/bin, to PATH",
        )
    })?;
    Ok(format!("treeberth is on PATH, at {}", path.display()))
}
