//! Env files are edited without loss, and the real loaders read back what was written.

use crate::support::{World, read, tools, write};
use serde_json::Value;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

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
