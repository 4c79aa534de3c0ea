//! Setting a value changes no other byte of the file.

use super::{EnvFile, Spelling};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

fn seeded(cases: u32) -> TestRunner {
    TestRunner::new_with_rng(
        Config { cases, failure_persistence: None, ..Config::default() },
        TestRng::deterministic_rng(RngAlgorithm::ChaCha),
    )
}

/// A line as `(before, value, after)`. The value is `None` on lines that do not set `TARGET`.
fn line() -> impl Strategy<Value = (String, Option<String>, String)> {
    let value = prop_oneof![
        "[a-z0-9:/@.]{1,12}",
        r#""[a-z #=']{0,8}(\nTARGET=inside\n)?[a-z]{0,3}""#,
        r##"'[a-z #="\\]{0,8}'"##
    ];
    let assignment = (
        "( |\t)?(export )?",
        prop_oneof!["TARGET", "TARGET_2|MY_TARGET|target|export"],
        " ?= ?",
        value,
        "( +| # [a-z='\"]{0,6})?",
    );
    let assignment = assignment.prop_map(|(start, key, sign, value, end)| match key == "TARGET" {
        true => (format!("{start}{key}{sign}"), Some(value), end),
        false => (format!("{start}{key}{sign}{value}"), None, end),
    });
    prop_oneof![4 => assignment, 1 => "|# TARGET=é'|  |no sign here|EMPTY=".prop_map(|text| (text, None, String::new()))]
}

#[test]
fn only_the_values_bytes_change() {
    let file = ("\u{feff}?", prop::collection::vec(line(), 0..8), prop_oneof!["\n", "\r\n"], any::<bool>());
    let outcome = seeded(2000).run(&file, |(bom, mut lines, newline, ends_in_newline)| {
        lines.push(("TARGET=".to_owned(), Some("last".to_owned()), String::new()));
        lines.rotate_right(bom.len() % 2);
        let render = |new: Option<&str>| {
            let lines = lines.iter().map(|(before, value, after)| {
                format!("{before}{}{after}", value.as_deref().map_or("", |old| new.unwrap_or(old)))
            });
            format!(
                "{bom}{}{}",
                lines.collect::<Vec<_>>().join(&newline),
                if ends_in_newline { &newline } else { "" }
            )
        };
        let mut edited = EnvFile::new(render(None).into_bytes());
        edited.set(&[("TARGET".to_owned(), Spelling::of("new", None))].into());
        prop_assert_eq!(String::from_utf8_lossy(edited.bytes()), render(Some("new")));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn any_bytes_survive_and_gain_the_new_key() {
    let pieces = prop::collection::vec(
        prop_oneof![any::<u8>(), prop::sample::select(b"A= \"'`#\\\n\r@:".to_vec())],
        0..60,
    );
    let outcome = seeded(5000).run(&pieces, |bytes| {
        let mut file = EnvFile::new(bytes.clone());
        file.set(&[("NEW_KEY".to_owned(), Spelling::of("1", None))].into());
        prop_assert!(file.bytes().starts_with(&bytes));
        prop_assert_eq!(
            file.entries().pop().map(|entry| (entry.key, entry.spelling.raw)),
            Some(("NEW_KEY".to_owned(), "1".to_owned()))
        );
        Ok(())
    });
    outcome.unwrap();
}
