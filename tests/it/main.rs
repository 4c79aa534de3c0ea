//! End-to-end tests, in one program so that they link once.

mod landing;
mod parity;
mod safety;
mod speed;
mod spine;
mod stacks;
mod support;
