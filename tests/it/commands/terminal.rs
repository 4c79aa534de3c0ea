//! A real terminal of 100 columns, through tmux, and how progress looks on and off it.

use super::assert_has;
use crate::support::{Cmd, World, eventually, write};

pub struct Terminal<'a>(&'a World);

impl<'a> Terminal<'a> {
    /// Runs `command` in the main checkout, then prints `status N`.
    pub fn run(world: &'a World, command: &str) -> Self {
        let terminal = Self(world);
        let script = format!("trap : INT; {command}; echo status $?; read -r _");
        let session = ["-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "50", "sh", "-c", &script];
        terminal.tmux(&session).ok();
        terminal
    }

    fn tmux(&self, args: &[&str]) -> Cmd {
        self.0.command("tmux").args(["-u", "-S", "../tmux.socket"]).args(args)
    }

    /// The screen, once `text` is on it.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        let mut screen = String::new();
        eventually(text, || {
            screen = self.tmux(&["capture-pane", "-p"]).ok();
            assert!(
                screen.contains(text) || !screen.contains("status "),
                "it ended without {text:?}:\n{screen}"
            );
            screen.contains(text)
        });
        screen
    }

    pub fn with_colours(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-e"]).ok()
    }

    pub fn press(&self, key: &str) {
        self.tmux(&["send-keys", key]).ok();
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]).run();
    }
}

#[test]
fn a_long_step_has_a_spinner_on_a_terminal_and_a_plain_line_elsewhere() {
    let world = World::new();
    world.configure(
        "[[setup]]\nname = 'slow'\nrun = 'until [ -e \"$TREEBERTH_MAIN/go\" ]; do sleep 0.05; done'",
    );

    let terminal = Terminal::run(&world, "treeberth new seen");
    // The time ticks while the step is still running.
    let screen = terminal.wait_for("running the step `slow` ");
    assert!(!screen.starts_with("running"), "no spinner in:\n{screen}");
    write(world.main.join("go"), "");
    let screen = terminal.wait_for("status 0");
    assert_eq!(screen.matches("running the step").count(), 1, "the spinner was left behind:\n{screen}");
    assert_has(&screen, &["running the step `slow` (", " s)"]);

    let piped = world.treeberth(&["new", "unseen"]).run();
    assert_eq!(piped.path(), world.main.join(".claude/worktrees/unseen"));
    assert!(piped.stderr.lines().any(|line| line == "running the step `slow`..."), "{}", piped.stderr);
    assert!(!piped.stderr.contains(['\x1b', '\r']));
}
