"""Many berths: what they add to create and remove, and what `ls` and `conflicts` then cost."""

import json
from dataclasses import replace
from pathlib import Path

from .. import generate, report
from ..process import expect, progress
from ..race import Lane, fresh_name, print_lanes, race
from ..treeberth import Cache, Hook
from ..workloads import Workload, checkout, repository
from ..world import World

CROWD = 200
BUSY = 20
MIGRATE = '. ./.env; psql -Xq -v ON_ERROR_STOP=1 -f schema.sql "$DATABASE_URL"'
SCHEMA = generate.small_table(0) + "INSERT INTO lookup0 VALUES (1, 'one');\n"


def _warmed(world: World, label: str, tracked: int) -> Hook:
    files = generate.tiny_app(generate.POSTGRES_ENV, generate.migrate_step(MIGRATE), tracked)
    source = repository(world, files | {"schema.sql": SCHEMA})
    project = checkout(world, Workload(source, migrate=MIGRATE))
    Cache(project)
    return Hook(project, label)


def run(world: World) -> None:
    if not world.options.wants("treeberth"):
        return
    alone = _warmed(world, "no other berth", tracked=10)
    crowded = _warmed(world, f"{CROWD} other berths", tracked=10)
    progress(f"making {CROWD} berths")
    for _ in range(CROWD):
        crowded.cli("new", fresh_name()).run()
    lanes = [Lane(hook, world.options.rounds * 2) for hook in (alone, crowded)]
    race(lanes)
    berths = crowded.berths()
    ports = {port for berth in berths for port in berth["ports"].values()}
    expect(len(berths) == len(ports) == CROWD, f"{len(berths)} berths have {len(ports)} ports")

    report.heading("Many berths")
    print_lanes(lanes)
    _time_overviews(world, _warmed(world, "busy", tracked=2_000))


def _time_overviews(world: World, hook: Hook) -> None:
    names = [fresh_name() for _ in range(BUSY)]
    contested = "src/contested.ts"
    paths = []
    for index, name in enumerate(names):
        path = Path(hook.cli("new", name).run())
        paths.append(path)
        *committed, edited = (generate.source_path(index * 4 + step) for step in range(4))
        text = f"export const author = '{name}';\n"
        # The first two worktrees collide, so that there is an answer to get right.
        for file in [*committed, contested] if index < 2 else committed:
            generate.write(path, {file: text})
            world.run(path, "git", "add", file)
            world.run(path, "git", "commit", "-m", f"Change {file}")
        generate.write(path, {edited: text})

    def time_ls() -> float:
        world.settle()
        listing = hook.cli("ls").time()
        expect(all(name in listing.stdout for name in names), f"ls misses some:\n{listing.stdout}")
        return listing.ms

    ls: list[float] = []
    conflicts: list[float] = []
    for _ in range(world.options.rounds):
        ls.append(time_ls())
        world.settle()
        answer = replace(hook.cli("conflicts", "--json"), status=1).time()
        found = [(set(pair["worktrees"]), pair["files"]) for pair in json.loads(answer.stdout)]
        expect(found == [(set(names[:2]), [contested])], f"conflicts found {found}")
        conflicts.append(answer.ms)

    # Git reads every file whole while the index dates from the second of the checkout, as many do here.
    for path in paths:
        world.run(path, "git", "status")
    refreshed = [time_ls() for _ in range(world.options.rounds)]

    targets = report.Targets()
    targets.under(f"`ls`, {BUSY} worktrees with work", ls, 300)
    targets.under("`ls`, once `git status` has run in each", refreshed, 300)
    targets.under(f"`conflicts`, {BUSY} worktrees with work", conflicts, 2_000)
    targets.notes.append("Each has 2,000 tracked files, commits and an uncommitted edit.")
    targets.print()
