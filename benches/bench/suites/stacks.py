"""Each example app against its own install and migrate, and an app on MariaDB."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import generate, peers, report, servers, workloads
from ..process import Failure, expect, progress
from ..race import Lane, creates, print_lanes, race
from ..treeberth import Cache, Hook
from ..workloads import Workload, checkout
from ..world import World

FACTOR = 10


def _runs_from_worktree(launcher: str) -> Callable[[Path], None]:
    def check(path: Path) -> None:
        own = f"{path}/" in (path / launcher).read_text()
        expect(own, f"{path / launcher} points outside its worktree")

    return check


# Each source is a folder of examples/.
STACKS = [
    Workload(Path("nextjs"), "npm ci", workloads.NPM_MIGRATE, ["node_modules"]),
    Workload(
        Path("pnpm-vite"),
        "pnpm install --frozen-lockfile",
        "cd packages/db; pnpm exec drizzle-kit migrate",
        ["node_modules", "apps/web/node_modules", "packages/db/node_modules"],
        check=_runs_from_worktree("packages/db/node_modules/.bin/drizzle-kit"),
    ),
    Workload(
        Path("django"),
        "uv sync --frozen",
        ".venv/bin/python manage.py migrate",
        [".venv"],
        check=_runs_from_worktree(".venv/bin/django-admin"),
    ),
    Workload(
        Path("fastapi"),
        "python3 -m venv .venv; .venv/bin/pip install -r requirements.txt",
        ".venv/bin/alembic upgrade head",
        [".venv"],
        check=_runs_from_worktree(".venv/bin/alembic"),
    ),
    Workload(
        Path("rails"),
        "bundle check || bundle install",
        "bin/rails db:schema:load db:migrate",
        secrets={"config/master.key": secrets.token_hex(16)},
    ),
    Workload(Path("axum"), "cargo fetch --locked", "sqlx migrate run"),
]


def _example(world: World, targets: report.Targets, stack: Workload) -> None:
    name = stack.source.name
    workload = replace(stack, source=workloads.example(world, name))
    # The script only reads the main checkout, so the two can share it.
    project = checkout(world, workload, password=True)
    ours = theirs = None
    if world.options.wants("treeberth"):
        targets.notes.append(f"{name}: {Cache(project).cost}")
        ours = Lane(Hook(project, f"treeberth, {name}"), world.options.share(0.6))
    if world.options.wants("shell"):
        script = peers.shell_hook(project)
        script.label += f", {name}"
        theirs = Lane(script, world.options.share(0.2))
    lanes = [lane for lane in (ours, theirs) if lane]
    race(lanes)
    print_lanes(lanes)
    targets.faster(name, creates(ours), FACTOR, "its own set-up", creates(theirs))


def _mariadb(world: World, targets: report.Targets) -> None:
    with servers.mariadb(world.root / "mariadb", world.env) as server:
        login = f"--no-defaults -h127.0.0.1 -P{server.port} -uapp -papp"
        url = "url=${DATABASE_URL:-$(sed -n 's/^DATABASE_URL=//p' .env)}"
        migrate = f'{url}; mariadb {login} "${{url##*/}}" < schema.sql'
        # As in the examples, 5432 stands for the port of the server.
        env = "DATABASE_URL=mysql://app:app@127.0.0.1:5432/shop\n"
        schema = "".join(map(generate.small_table, range(29))) + (
            "CREATE TABLE orders (id integer PRIMARY KEY, note text NOT NULL);\n"
            "INSERT INTO orders SELECT seq, repeat(md5(seq), 4) FROM seq_1_to_200000;\n"
        )
        files = generate.tiny_app(env, generate.migrate_step(migrate)) | {"schema.sql": schema}
        workload = Workload(workloads.repository(world, files), migrate=migrate)
        fresh = partial(checkout, world, workload, password=True, server=server)
        rounds = world.options.share(0.6)
        lanes = []
        if world.options.wants("treeberth"):
            spare, none = (Hook(fresh(), f"MariaDB, {case}") for case in ("a spare", "no spare"))
            targets.notes.append(f"MariaDB: {Cache(spare.project).cost}")
            none.env["TREEBERTH_CACHE__SPARES"] = "0"
            Lane(none, rounds=1).run_round()  # fills the cache
            lanes += [Lane(spare, rounds), Lane(none, rounds)]
        if world.options.wants("shell"):
            client = f"mariadb {login}"
            create = f'{client} -e "CREATE DATABASE $name"; {client} "$name" < schema.sql'
            remove = f'{peers.REMOVE_WORKTREE}; {client} -e "DROP DATABASE $name"'
            label = "MariaDB, shell hook"
            script = peers.Script(fresh(), label, f"{peers.ADD_WORKTREE}; {create}", remove)
            lanes.append(Lane(script, rounds))
        race(lanes)
        print_lanes(lanes)


def run(world: World) -> None:
    report.heading("Stacks", "Password logins, with each package manager's downloads cached.")
    targets = report.Targets()
    cases = {stack.source.name: partial(_example, world, targets, stack) for stack in STACKS}
    failed = []
    for name, case in (cases | {"MariaDB": partial(_mariadb, world, targets)}).items():
        progress(f"stack: {name}")
        # One broken stack should not cost the figures of the others.
        try:
            case()
        except Failure as failure:
            progress(f"{name} failed: {failure}")
            failed.append(name)
    targets.print()
    expect(not failed, f"no figures for {', '.join(failed)}")
