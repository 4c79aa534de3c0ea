//! The programs that call treeberth.

pub mod claude;
