//! Redis. A berth gets a numbered database that is empty and that no one else has claimed.

use super::runtime::{CONNECT_LIMIT, Unreachable};
use super::url::Server;
use crate::sys::problem;
use crate::sys::registry::Slot;
use anyhow::Result;
use redis::{ConnectionAddr, IntoConnectionInfo, RedisConnectionInfo};

/// The server's default, for one that will not tell.
const USUAL_COUNT: u16 = 16;

pub struct Redis(redis::Connection);

pub fn slot(server: &Server, index: u16) -> Result<Slot> {
    Slot::new(&server.id(), index)
}

impl Redis {
    pub fn connect(server: &Server) -> Result<Self> {
        let open = || {
            let mut login = RedisConnectionInfo::default();
            if let Some(user) = &server.user {
                login = login.set_username(user);
            }
            if let Some(password) = &server.password {
                login = login.set_password(password);
            }
            let address = ConnectionAddr::Tcp(
                server.host.clone().unwrap_or_else(|| "localhost".to_owned()),
                server.port,
            );
            let client = redis::Client::open(address.into_connection_info()?.set_redis_settings(login))?;
            let mut connection = client.get_connection_with_timeout(CONNECT_LIMIT)?;
            connection.set_read_timeout(Some(CONNECT_LIMIT))?;
            redis::cmd("PING").exec(&mut connection)?;
            redis::RedisResult::Ok(Self(connection))
        };
        open().map_err(|error| {
            let fix = "start it or correct its URL; to share it between worktrees, set `enabled = false` under [redis] in .claude/treeberth.toml";
            Unreachable(problem(format!("cannot connect to {server}: {error}"), fix)).into()
        })
    }

    pub fn count(&mut self) -> u16 {
        let answer = redis::cmd("CONFIG").arg("GET").arg("databases").query::<(String, u16)>(&mut self.0);
        answer.map_or(USUAL_COUNT, |(_, count)| count)
    }

    pub fn is_empty(&mut self, index: u16) -> Result<bool> {
        redis::cmd("SELECT").arg(index).exec(&mut self.0)?;
        Ok(redis::cmd("DBSIZE").query::<u64>(&mut self.0)? == 0)
    }

    pub fn empty(&mut self, index: u16) -> Result<()> {
        redis::cmd("SELECT").arg(index).exec(&mut self.0)?;
        Ok(redis::cmd("FLUSHDB").arg("ASYNC").exec(&mut self.0)?)
    }
}
