//! What a berth's steps and teardowns may reach.

use crate::app::services::MainDatabase;
use crate::berth::Berth;
use crate::command::fence::Policy;

/// `mains` are the main checkout's databases.
pub fn policy(berth: &Berth, mains: &[MainDatabase]) -> Policy {
    let record = &berth.record;
    let mut policy = Policy {
        worktree: record.path.clone(),
        own_ports: record.ports().into_values().collect(),
        ..Policy::default()
    };
    for (server, own) in record.databases() {
        policy.add_own(server, &own.name);
        // The main checkout's env files may have changed since, or be unreadable.
        if let Some(main) = own.main.strip_prefix(&format!("{}/", server.id())) {
            policy.add_main(server, main);
        }
    }
    for redis in record.redis_indexes() {
        policy.add_own(&redis.server, &redis.index.to_string());
    }
    for main in mains {
        policy.add_main(&main.server, &main.name);
    }
    policy
}
