//! Decides what each step needs, and why. Create, `setup`, warming and `doctor` all ask here.

use super::inputs;
use crate::config::Step;
use crate::sys::shell;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Mode {
    /// A new worktree: it takes from the cache and adds to it.
    Fresh,
    /// A new worktree that exists only to fill the cache.
    Warming,
    /// Someone else's code: it takes from the cache, and nothing runs.
    Untrusted,
    /// A worktree that people have worked in: nothing of it enters the cache.
    InUse,
}

/// What the worktree's database holds, as far as a seed is concerned.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum DataUse {
    Unused,
    Seeded,
    /// It was copied from the main database, or someone has written to it.
    Used,
}

#[derive(Clone, Copy)]
pub struct Circumstances<'a> {
    pub mode: Mode,
    pub has_database: bool,
    pub data: DataUse,
    /// The folders that are links to the main checkout's.
    pub links: &'a [PathBuf],
    pub is_installed: fn(&str) -> bool,
}

impl<'a> Circumstances<'a> {
    pub fn of_new_worktree(has_database: bool, data: DataUse, links: &'a [PathBuf]) -> Self {
        let is_installed = |program: &str| shell::find_program(program).is_some();
        Self { mode: Mode::Fresh, has_database, data, links, is_installed }
    }
}

/// What this worktree has had of the step.
#[derive(Clone, PartialEq, Debug)]
pub enum History {
    Nothing,
    Current,
    Outdated(String),
}

/// What the cache has for the step. The texts say why that is not the result itself.
#[derive(PartialEq, Debug)]
pub enum Cached<Exact, Near> {
    Exact(Exact),
    /// A result that the step can start from.
    Near(Near, String),
    Nothing(String),
}

#[derive(PartialEq, Debug)]
pub enum Decision<Exact, Near> {
    /// It does not apply, and the user is told why.
    Skip(String),
    /// The worktree needs nothing from it.
    Keep,
    Restore(Exact),
    Advance(Near, String),
    Build(String),
    /// It would have to run, and may not.
    Withhold,
}

/// `cached` is asked only if the answer depends on it.
pub fn decide<Exact, Near, Error>(
    step: &Step,
    circumstances: &Circumstances<'_>,
    history: History,
    cached: impl FnOnce() -> Result<Cached<Exact, Near>, Error>,
) -> Result<Decision<Exact, Near>, Error> {
    if step.seed && circumstances.data != DataUse::Unused {
        return Ok(Decision::Keep);
    }
    if let Some(reason) = reason_to_skip(step, circumstances) {
        return Ok(Decision::Skip(reason));
    }
    let cached = match &history {
        _ if !step.is_cacheable() => {
            Cached::Nothing("it declares no outputs, so it runs every time".to_owned())
        }
        History::Current if !step.seed => return Ok(Decision::Keep),
        _ => cached()?,
    };
    let reason = |from_cache: String| match history {
        History::Outdated(reason) if step.is_cacheable() => reason,
        _ => from_cache,
    };
    Ok(match cached {
        Cached::Exact(result) => Decision::Restore(result),
        _ if circumstances.mode == Mode::Untrusted => Decision::Withhold,
        // The cache holds only clean installs, so that no difference can build up.
        Cached::Near(_, why) if circumstances.mode == Mode::Warming && step.update.is_some() => {
            Decision::Build(why)
        }
        Cached::Near(result, why) => Decision::Advance(result, reason(why)),
        Cached::Nothing(why) => Decision::Build(reason(why)),
    })
}

/// Why `step` does not apply, if it does not.
pub fn reason_to_skip(step: &Step, circumstances: &Circumstances<'_>) -> Option<String> {
    if step.fills_database() && !circumstances.has_database {
        return Some("the worktree has no database of its own".to_owned());
    }
    if let Some(program) = step.needs.as_ref().filter(|program| !(circumstances.is_installed)(program)) {
        return Some(format!("`{program}` is not installed"));
    }
    let link = circumstances.links.iter().find(|link| could_write_to(step, link))?;
    Some(format!("it could write to {}, which is a link to the main checkout's", link.display()))
}

fn could_write_to(step: &Step, link: &std::path::Path) -> bool {
    let is_named = |output: &String| {
        let path = step.dir.join(output);
        // A workspace's install fills every package's folder of that name.
        let is_alike = link.starts_with(&step.dir) && link.ends_with(output);
        path.starts_with(link) || is_alike
    };
    !step.is_cacheable()
        || (step.dir.starts_with(link) && !step.fills_database())
        || step.outputs.iter().any(is_named)
        || inputs::globs(&step.dir, &step.outputs).is_ok_and(|outputs| outputs.is_match(link))
}

#[cfg(test)]
mod tests {
    use super::*;

    const INSTALL: &str = "outputs = ['node_modules']\nupdate = { run = '', inputs = [], marker = '' }";
    const MIGRATE: &str = "database = true";

    fn usual() -> Circumstances<'static> {
        let is_installed = |program: &str| program == "sh";
        Circumstances { is_installed, ..Circumstances::of_new_worktree(true, DataUse::Unused, &[]) }
    }

    fn decided(step: &str, circumstances: Circumstances<'_>, history: History, cached: &str) -> String {
        let step = toml::from_str(&format!("run = 'x'\n{step}")).unwrap();
        let ask = || match cached {
            "exact" => Ok(Cached::Exact(1)),
            "near" => Ok(Cached::Near(2, "a is new".to_owned())),
            "nothing" => Ok(Cached::Nothing("b changed".to_owned())),
            _ => Err("the cache was asked"),
        };
        format!("{:?}", decide(&step, &circumstances, history, ask).unwrap())
    }

    #[test]
    fn the_mode_the_history_and_the_cache_decide() {
        use History::*;
        use Mode::*;
        let outdated = || Outdated("c is gone".to_owned());
        for (step, mode, history, cached, expected) in [
            (INSTALL, Fresh, Nothing, "exact", "Restore(1)"),
            (INSTALL, Fresh, Nothing, "near", r#"Advance(2, "a is new")"#),
            (INSTALL, Fresh, Nothing, "nothing", r#"Build("b changed")"#),
            (INSTALL, Warming, Nothing, "near", r#"Build("a is new")"#),
            (MIGRATE, Warming, Nothing, "near", r#"Advance(2, "a is new")"#),
            (INSTALL, Untrusted, Nothing, "exact", "Restore(1)"),
            (INSTALL, Untrusted, Nothing, "near", "Withhold"),
            ("", Untrusted, Nothing, "", "Withhold"),
            (INSTALL, InUse, Current, "", "Keep"),
            (INSTALL, InUse, outdated(), "exact", "Restore(1)"),
            (MIGRATE, InUse, outdated(), "nothing", r#"Build("c is gone")"#),
            ("", InUse, Current, "", r#"Build("it declares no outputs, so it runs every time")"#),
        ] {
            assert_eq!(
                decided(step, Circumstances { mode, ..usual() }, history, cached),
                expected,
                "{step} {mode:?}"
            );
        }
    }

    #[test]
    fn a_seed_runs_only_on_an_unused_database() {
        for (data, expected) in
            [(DataUse::Unused, "Restore(1)"), (DataUse::Seeded, "Keep"), (DataUse::Used, "Keep")]
        {
            let history = History::Outdated("seed.sql changed".to_owned());
            assert_eq!(decided("seed = true", Circumstances { data, ..usual() }, history, "exact"), expected);
        }
    }

    #[test]
    fn a_step_is_skipped_for_what_it_lacks_or_could_damage() {
        for (step, has_database, link, expected) in [
            (MIGRATE, false, "", "no database"),
            ("seed = true", false, "", "no database"),
            ("database = true\nneeds = 'sqlx'", true, "", "`sqlx` is not installed"),
            ("database = true\nneeds = 'sh'", true, "node_modules", "Restore"),
            ("", true, "uploads", "write to uploads"),
            (INSTALL, true, "node_modules", "write to node_modules"),
            (INSTALL, true, "apps/web/node_modules", "write to apps/web/node_modules"),
            (INSTALL, true, "uploads", "Restore"),
            ("outputs = ['node_modules/.prisma']", true, "node_modules", "write to node_modules"),
            ("outputs = ['**/gen']", true, "src/gen", "write to src/gen"),
            ("outputs = ['out']\ndir = 'vendor/tool'", true, "vendor", "write to vendor"),
        ] {
            let links: Vec<PathBuf> = link.split_whitespace().map(PathBuf::from).collect();
            let circumstances = Circumstances { has_database, links: &links, ..usual() };
            let decision = decided(step, circumstances, History::Nothing, "exact");
            assert!(decision.contains(expected), "{step}: {decision}");
        }
    }
}
