//! Env files are edited without loss, and the real loaders read back what was written.

use crate::support::{World, read, tools, write};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::Value;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use treeberth::app::dotenv::{EnvFile, Spelling};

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

/// What `dotenv`, `@next/env` and `python-dotenv` each make of the `.env` in `dir`.
fn loaded(world: &World, dir: &Path) -> [BTreeMap<String, Value>; 3] {
    let node = |script: &str| {
        world
            .command("node")
            .args(["-p", &format!("JSON.stringify({script})")])
            .env("NODE_PATH", tools().join("node/node_modules"))
    };
    let python = world.command(tools().join("venv/bin/python").to_str().unwrap());
    let loaders = [
        node("require('dotenv').parse(fs.readFileSync('.env'))"),
        node("require('@next/env').loadEnvConfig('.', true).parsedEnv"),
        python.args([
            "-c",
            "import dotenv, json; print(json.dumps(dotenv.dotenv_values('.env', encoding='utf-8-sig')))",
        ]),
    ];
    loaders.map(|loader| serde_json::from_str(&loader.dir(dir).ok()).unwrap())
}

#[test]
fn the_real_loaders_see_the_new_values_and_all_the_old_ones() {
    let world = World::new().with_postgres();
    let url = world.pg().url("shop_dev");
    let texts = [
        format!("\u{feff}DATABASE_URL={url}\r\nPORT=3000\r\n\r\nA=1"),
        format!("# DATABASE_URL=x\nexport DATABASE_URL = \"{url}\" # the main one\nPORT= # none\n"),
        format!(
            "DATABASE_URL={url}_old\nKEY=\"-----BEGIN\nDATABASE_URL=inside\n-----END\"\n  DATABASE_URL='{url}'  \nB='it \"is\"'"
        ),
    ];
    let awkward = [
        ("SPACED", "a b # c"),
        ("QUOTED", "it's \"so\""),
        ("JSON", r#"{"a": [1]}"#),
        ("SLASH", r"a\b"),
        ("EMPTY", ""),
    ];
    world.configure(&format!(
        "[env]\n{}",
        awkward.map(|(key, value)| format!("{key} = {}", Value::from(value))).join("\n")
    ));
    for text in texts {
        world.write(".env", &text);
        let path = world.create("x");
        let changed = [
            ("DATABASE_URL", world.pg().url(&world.database(&path))),
            ("PORT", world.env(&path)["PORT"].clone()),
        ];
        for (mut expected, found) in loaded(&world, &world.main).into_iter().zip(loaded(&world, &path)) {
            expected.extend(
                changed
                    .iter()
                    .map(|(key, value)| (*key, value.as_str()))
                    .chain(awkward)
                    .map(|(key, value)| (key.to_owned(), value.into())),
            );
            assert_eq!(found, expected, "{}", read(path.join(".env")));
        }
        world.remove(&path);
    }
}

#[test]
fn a_linked_file_is_copied_with_its_mode_and_not_written_through() {
    let world = World::new().with_postgres();
    let (shared, text) = (world.root.join("shared.env"), read(world.main.join(".env")));
    write(&shared, [text.as_bytes(), b"# caf\xe9\n"].concat());
    world.sh(&world.main, "chmod 640 ../shared.env && ln -sf ../shared.env .env");
    let copy = world.create("x").join(".env");
    assert_eq!(copy.symlink_metadata().unwrap().permissions().mode(), 0o100640);
    assert!(fs_err::read(copy).unwrap().windows(6).any(|bytes| bytes == b"# caf\xe9"));
    assert!(fs_err::read(shared).unwrap().starts_with(text.as_bytes()));
}

#[test]
fn a_copied_env_file_is_ignored_even_where_the_base_does_not_say_so() {
    let world = World::new();
    world.write(".gitignore", "");
    world.push();
    world.write(".gitignore", ".env\n");
    world.write(".env", "TOKEN=abc\n");
    let path = world.create("x");
    assert_eq!(
        (read(path.join(".env")), world.sh(&path, "git status --short")),
        ("TOKEN=abc\n".to_owned(), String::new())
    );
}
