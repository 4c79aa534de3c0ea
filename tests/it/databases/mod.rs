//! What a berth's Postgres database starts as, and the ways to reach its server.

mod like_main;
mod logins;
