//! Setup steps: deciding what each needs, and doing that.

pub mod capture;
pub mod changes;
pub mod keys;
pub mod resolved;
pub mod run;
pub mod stand_ins;
pub mod twins;
