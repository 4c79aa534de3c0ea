//! What every kind of resource can do.

use crate::berth::Berth;
use crate::berth::resources::Resource;
use anyhow::Result;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Removal {
    /// Frees every name at once, and leaves the slow deleting to the background pass.
    Quick,
    Thorough,
    /// Thorough, and past the trash, since no one has been given this worktree.
    Rollback,
}

/// Resources are released in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Teardown,
    Servers,
    Processes,
    /// Outside the repository. A failure here is tried again later, and does not keep the name.
    Service,
    Files,
    Checkout,
    Branch,
}

#[derive(Default)]
pub struct Released {
    /// What the user should hear.
    pub said: Option<String>,
    /// What the background pass has still to release.
    pub left: Option<Resource>,
}

pub trait Lifecycle: Sync {
    fn stage(&self) -> Stage;

    /// It has to be safe to call twice, and for a resource that was recorded but never made.
    fn release(&self, berth: &Berth, removal: Removal) -> Result<Released>;

    /// What the user and the agent are told of it, without any password.
    fn facts(&self, _berth: &Berth) -> Vec<String> {
        Vec::new()
    }

    /// What has been lost, if it is known to be, so that `treeberth setup` has to make it again.
    fn loss(&self, _berth: &Berth) -> Option<String> {
        None
    }
}

/// A kind that only a later version knows. It stays recorded for that version to release.
impl Lifecycle for serde_json::Value {
    fn stage(&self) -> Stage {
        Stage::Service
    }

    fn release(&self, _: &Berth, removal: Removal) -> Result<Released> {
        let said = format!("left a resource of the kind {} for a newer treeberth to release", self["kind"]);
        Ok(Released {
            said: (removal == Removal::Quick).then_some(said),
            left: Some(Resource::Unknown(self.clone())),
        })
    }
}
