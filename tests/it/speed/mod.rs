//! The step cache and the spares.
