//! Real stacks and services, with no configuration.

mod compose;
mod env_files;
mod examples;
mod kit;
mod mariadb;
mod node;
mod own_databases;
mod ports;
mod postgres;
mod profiles;
mod python;
mod redis;
mod sqlite;
