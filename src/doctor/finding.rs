//! What one of `doctor`'s checks found.

use anyhow::Result;

pub enum Finding {
    Passed(String),
    Failed(anyhow::Error),
    /// Worth knowing, though worktrees can be made.
    Note(String),
}

impl From<Result<String>> for Finding {
    fn from(outcome: Result<String>) -> Self {
        outcome.map_or_else(Self::Failed, Self::Passed)
    }
}
