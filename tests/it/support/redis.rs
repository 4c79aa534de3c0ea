//! A real Redis on a free port.

use super::postgres::PASSWORD;
use super::{eventually, free_port};
use std::process::{Child, Command, Stdio};

pub struct Redis {
    pub port: u16,
    server: Child,
}

impl Redis {
    pub fn new(databases: u16) -> Self {
        let port = free_port();
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--save", "", "--requirepass", PASSWORD]);
        command.args(["--port", &port.to_string(), "--databases", &databases.to_string()]);
        let redis = Self { port, server: command.stdout(Stdio::null()).spawn().unwrap() };
        eventually("Redis to start", || redis::Client::open(redis.url(0)).unwrap().get_connection().is_ok());
        redis
    }

    pub fn url(&self, index: u16) -> String {
        format!("redis://:{PASSWORD}@localhost:{}/{index}", self.port)
    }

    pub fn ask(&self, index: u16, words: &[&str]) -> i64 {
        let mut connection = redis::Client::open(self.url(index)).unwrap().get_connection().unwrap();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}
