//! All that the user has chosen, in our configuration and in the client's.

use crate::config::Settings;
use crate::vcs::settings::CheckoutSettings;

pub struct AllSettings {
    pub settings: Settings,
    pub checkout: CheckoutSettings,
}
