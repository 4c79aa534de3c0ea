//! Setup steps: deciding what each needs, and doing that.

mod advance;
mod build;
mod capture;
mod changes;
pub mod decide;
pub mod due;
mod execute;
pub mod fenced;
mod history;
pub mod inputs;
pub mod lookup;
mod made;
mod nearest;
mod observe;
pub mod recipe;
pub mod resolved;
pub mod run;
pub mod runner;
mod seed;
pub mod test_databases;
mod together;
mod watch;
