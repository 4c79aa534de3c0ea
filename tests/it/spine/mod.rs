//! The hook from end to end, and its commands.

mod client;
