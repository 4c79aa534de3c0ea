use super::common;
use crate::doctor;
use crate::doctor::Finding;
use crate::sys::redact;
use anstyle::AnsiColor;
use anyhow::Result;
use std::io::Write;
use std::process::ExitCode;

pub fn run() -> Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    doctor::examine(&common::project()?, &mut |finding| match finding {
        Finding::Passed(text) => show("ok", AnsiColor::Green, &text),
        Finding::Note(text) => show("note", AnsiColor::Yellow, &text),
        Finding::Failed(error) => {
            show("FAIL", AnsiColor::Red, &format!("{error:#}"));
            status = ExitCode::FAILURE;
        }
    });
    Ok(status)
}

fn show(verdict: &str, colour: AnsiColor, text: &str) {
    let style = colour.on_default();
    let text = redact::urls(text).replace('\n', "\n      ");
    let _ = writeln!(anstream::stdout(), "{style}{verdict:<4}{style:#}  {text}");
}
