//! No work is lost, and nothing leaks.
