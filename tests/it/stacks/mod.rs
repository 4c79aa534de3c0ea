//! Real stacks and services.
