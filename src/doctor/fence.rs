//! Whether steps can be fenced on this machine.

use super::finding::Finding;
use crate::command::fence;

pub fn self_test() -> Finding {
    match fence::why_unavailable() {
        Ok(None) => Finding::Passed("the fence works: steps cannot log in to the main databases".to_owned()),
        Ok(Some(reason)) => Finding::Note(format!(
            "there is no fence: {reason}. A step can reach the main databases, and is reported if it changes one. \
             Warming runs a step only after a create has run it"
        )),
        Err(error) => Finding::Failed(error),
    }
}
