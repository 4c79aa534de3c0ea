//! Setup steps: deciding what each needs, and doing that.

pub mod capture;
pub mod changes;
pub mod fenced;
pub mod keys;
pub mod made;
pub mod resolved;
pub mod run;
pub mod stand_ins;
