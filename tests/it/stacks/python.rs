//! Python projects other than the examples.

use crate::support::World;

#[test]
fn poetry_runs_from_the_cache_with_the_worktrees_own_sources() {
    let world = World::new();
    let project = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['six==1.17.0']\n\
        scripts = { where = 'shop:where' }\n[build-system]\nrequires = ['poetry-core']\nbuild-backend = 'poetry.core.masonry.api'\n";
    world.write_all(&[
        (".gitignore", ".venv\n__pycache__\n"),
        ("pyproject.toml", project),
        ("src/shop/__init__.py", "import six\n\ndef where():\n    print(__file__, six.__file__)\n"),
    ]);
    world.sh(&world.main, "poetry lock");
    world.push();
    for worktree in world.create_cached(["a", "b"]) {
        for command in ["where", "poetry run where"] {
            let files = world.in_berth(&worktree, command);
            assert_eq!(files.matches(&format!("{}/", worktree.display())).count(), 2, "{files}");
        }
        world.assert_unchanged(&worktree);
    }
}

#[test]
fn poetry_installs_an_app_that_is_no_package_but_not_one_that_fails_to_build() {
    let world = World::new();
    let project = "[tool.poetry]\nname = 'shop'\nversion = '1'\n";
    world.write_all(&[(".gitignore", ".venv\n"), ("pyproject.toml", project)]);
    world.sh(&world.main, "poetry lock");
    world.push();
    assert!(world.create("a").join(".venv/bin/python").exists());
    world.write_all(&[("shop.py", ""), ("pyproject.toml", &format!("{project}readme = 'absent.md'\n"))]);
    world.push();
    world.treeberth(&["new", "b"]).run().refused(&["absent.md"]);
}

#[test]
fn pipenv_installs_its_lockfile_into_the_worktree() {
    let world = World::new();
    world.write_all(&[(".gitignore", ".venv\n"), ("Pipfile", "[packages]\nsix = '==1.17.0'\n")]);
    world.sh(&world.main, "pipenv lock");
    world.push();
    let [worktree] = world.create_cached(["a"]);
    let file = world.in_berth(&worktree, "python -B -c 'import six; print(six.__file__)'");
    assert!(file.starts_with(worktree.join(".venv").to_str().unwrap()), "{file}");
    world.assert_unchanged(&worktree);
}

#[test]
fn a_python_backend_and_a_vite_frontend_each_get_a_port_and_find_each_other() {
    let world = World::new();
    let api = "import os\nfrom fastapi import FastAPI\n\napi = FastAPI()\n\n@api.get('/')\ndef index():\n    return os.environ['ORIGIN']\n";
    world.write_all(&[
        (".gitignore", ".env\n.venv\n__pycache__\nnode_modules\n"),
        ("backend/pyproject.toml", "[project]\nname = 'api'\nversion = '1'\nrequires-python = '>=3.10'\ndependencies = ['fastapi', 'uvicorn']\n"),
        ("backend/main.py", api),
        ("backend/.env", "ORIGIN=http://localhost:5173\n"),
        ("frontend/package.json", r#"{"scripts": {"dev": "vite"}, "devDependencies": {"vite": "^6.4.1"}}"#),
        ("frontend/index.html", "<p>%VITE_API_URL%</p>"),
        ("frontend/.env", "VITE_API_URL=http://localhost:8000\n"),
    ]);
    world.sh(&world.main, "(cd backend && uv lock) && cd frontend && npm install --package-lock-only");
    world.push();
    let [worktree] = world.create_cached(["a"]);
    let (ports, mut dev) = (world.ports_of(&worktree), world.dev(&worktree));
    assert_eq!(dev.get(&world, ports["backend"]), format!("\"http://localhost:{}\"", ports["web"]));
    assert!(dev.get(&world, ports["web"]).contains(&format!("<p>http://localhost:{}</p>", ports["backend"])));
    world.assert_unchanged(&worktree);
    world.remove(&worktree);
    world.audit();
}

#[test]
fn django_on_its_default_sqlite_file_is_migrated() {
    let world = World::new().with_postgres().with_example("django");
    let settings = crate::support::read(world.main.join("journal/settings.py")).replace(
        r#"env.db("DATABASE_URL")"#,
        r#"{"ENGINE": "django.db.backends.sqlite3", "NAME": BASE_DIR / "db.sqlite3"}"#,
    );
    world.write_all(&[("journal/settings.py", &settings), (".env", "SECRET_KEY=key\n")]);
    world.push();
    let [worktree] = world.create_cached(["a"]);
    assert_eq!(world.sh(&worktree, "sqlite3 db.sqlite3 'SELECT count(*) FROM notes'"), "0");
    assert!(!world.main.join("db.sqlite3").exists());
    world.assert_unchanged(&worktree);
}
