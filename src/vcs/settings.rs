//! How checkouts are made. The program that calls us has these among its own settings.

use serde::Deserialize;
use std::path::PathBuf;

#[derive(Deserialize, Default, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum BaseRef {
    /// The remote's default branch.
    #[default]
    Fresh,
    /// The commit of the checkout that the caller is in.
    Head,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct CheckoutSettings {
    pub base_ref: BaseRef,
    pub sparse_paths: Vec<String>,
    pub symlink_directories: Vec<PathBuf>,
}
