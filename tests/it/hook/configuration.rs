//! The layers, and mistakes in them.

use crate::support::{World, write};

fn settings(world: &World, variables: &[(&str, &str)]) -> toml::Value {
    let command = variables
        .iter()
        .fold(world.treeberth(&["config"]), |command, (name, value)| command.env(name, value));
    toml::from_str(&command.ok()).unwrap()
}

#[test]
fn each_layer_beats_the_one_below() {
    let world = World::new();
    let prefix =
        |variables| settings(&world, variables)["worktree"]["branch_prefix"].as_str().unwrap().to_owned();
    assert_eq!(prefix(&[]), "worktree-");
    let files = [
        world.home.join(".config/treeberth/config.toml"),
        world.main.join(".claude/treeberth.toml"),
        world.main.join(".claude/treeberth.local.toml"),
    ];
    for (layer, file) in files.iter().enumerate() {
        write(file, format!("[worktree]\nbranch_prefix = 'layer{layer}/'"));
        assert_eq!(prefix(&[]), format!("layer{layer}/"));
    }
    assert_eq!(
        prefix(&[
            ("TREEBERTH_WORKTREE__BRANCH_PREFIX", "env/"),
            ("TREEBERTH_NAME", "x"),
            ("TREEBERTH_PATH", "/x")
        ]),
        "env/"
    );
}

#[test]
fn printed_settings_can_be_used_and_a_step_adds_to_the_profiles() {
    let world = World::new();
    world.write("package.json", r#"{ "scripts": { "db:migrate": "node migrate.js" } }"#);
    world.write("package-lock.json", "{}");
    let commands = || {
        settings(&world, &[])["setup"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step["run"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert!(
        matches!(&commands()[..], [install, migrate] if install.starts_with("npm ci") && migrate == "npm run db:migrate")
    );
    // What `config` prints is itself a configuration.
    let printed = world.treeberth(&["config"]).ok();
    world.configure(&printed);
    assert_eq!(world.treeberth(&["config"]).ok(), printed);
    world.configure("[[setup]]\nrun = 'make'");
    assert_eq!(commands()[1..], ["npm run db:migrate", "make"]);
}

#[test]
fn the_worktrees_own_configuration_is_never_read() {
    let world = World::new();
    world.configure("[[setup]]\nrun = 'touch planted'");
    world.push();
    world.configure("");
    assert!(!world.create("x").join("planted").exists());
}

#[test]
fn a_file_as_windows_saves_it_reads_the_same() {
    let world = World::new();
    let clean = "[[setup]]\nrun = '''\none\ntwo'''\n\n[cache]\nmax_size = '2 gb'\n";
    world.configure(clean);
    let expected = settings(&world, &[]);
    world.configure(&format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n")));
    assert_eq!(settings(&world, &[]), expected);
}

#[test]
fn a_mistake_names_the_file_and_the_key() {
    let world = World::new();
    for (toml, phrases) in [
        ("[database]\nform = 'main'", &["treeberth.toml", "database.form"][..]),
        ("[[setup]]\nrun = 'x'\ninput = []", &["treeberth.toml", "input"]),
        ("[cache]\nmax_size = 'lots'", &["treeberth.toml", "cache.max_size"]),
        ("[Cache]", &["treeberth.toml", "Cache", "`cache`"]),
        ("\n[env]\nKEY = hunter2", &["treeberth.toml", "line 3"]),
        ("stack = 'cobol'", &["cobol", "node"]),
        ("[env]\n'A B' = 'x'", &["`A B`"]),
        ("[env]\nA = '{{ ports.wbe }}'", &["ports.wbe"]),
        ("[[setup]]\nrun = 'x'\noutputs = ['../up']", &["../up"]),
        ("[[setup]]\nrun = 'x'\ninputs = ['[']", &["glob"]),
    ] {
        world.configure(toml);
        let run = world.create_hook("x").run();
        run.refused(phrases);
        assert!(!run.stderr.contains("hunter2"));
        world.audit();
    }
    world.configure("");
    world.create_hook("x").env("TREEBERTH_CACHE__SPARE", "1").run().refused(&["TREEBERTH_", "spare"]);
}
