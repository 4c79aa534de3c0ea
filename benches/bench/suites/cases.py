"""The standard workload when no spare fits, under bursts, and at rest."""

import itertools
import shlex
import shutil
from collections.abc import Callable

from .. import generate, peers, report, workloads
from ..contender import Contender
from ..footprint import Memory, time_idle_commands
from ..process import Command, progress
from ..race import Lane, creates, print_lanes, race
from ..treeberth import Cache, Hook
from ..workloads import Project, checkout
from ..world import World

BURST = 8
COMMITS_PER_MOVE = 3


class NpmCalls:
    """An `npm` first on the world's PATH, which notes each call and passes it on."""

    def __init__(self, world: World) -> None:
        real = str(shutil.which("npm", path=world.env["PATH"]))
        self._log = world.root / "npm-calls"
        self._log.touch()
        shim = world.root / "bin/npm"
        note = f'echo "$1" >> {shlex.quote(str(self._log))}'
        shim.write_text(f'#!/bin/sh\n{note}\nexec {shlex.quote(real)} "$@"\n')
        shim.chmod(0o755)

    def installs(self) -> int:
        return sum(verb in ("ci", "install", "i") for verb in self._log.read_text().splitlines())


def _base_mover(project: Project) -> Callable[[], None]:
    serial = itertools.count()

    def move() -> None:
        project.world.settle()
        for step in itertools.islice(serial, COMMITS_PER_MOVE):
            edited = [generate.source_path(step * 5 + offset) for offset in range(5)]
            text = f"export const revision = {step};\n"
            project.push(dict.fromkeys([*edited, f"src/added/part{step}.ts"], text))

    return move


class Cases:
    def __init__(self, world: World) -> None:
        self.world, self.options = world, world.options
        self.workload = workloads.standard(world)
        self.project = checkout(world, self.workload)
        self.npm = NpmCalls(world)
        self.lanes: list[tuple[Lane | None, ...]] = []
        self.targets = report.Targets()
        self.memory = Memory()
        self.notes: list[str] = []
        self.cache = Cache(self.project) if self.options.wants("treeberth") else None

    def peer(self, name: str, set_up: Callable[[Project], Contender], share: float) -> Lane | None:
        if not self.options.wants(name):
            return None
        return Lane(set_up(checkout(self.world, self.workload)), self.options.share(share))

    def ours(self, case: str, share: float) -> Lane | None:
        if not self.cache:
            return None
        return Lane(Hook(self.project, f"treeberth, {case}"), self.options.share(share))

    def race(self, *lanes: Lane | None) -> None:
        race([lane for lane in lanes if lane])
        self.lanes.append(lanes)

    def empty_cache(self) -> None:
        self.world.settle()
        self.world.run(self.project.repo, "treeberth", "gc", "--all")

    def at_rest(self) -> None:
        if self.cache:
            time_idle_commands(Hook(self.project), self.targets)
            self.memory.watch_life(Hook(self.project), "a spare ready")

    def moved_base(self) -> None:
        ours = self.ours("base moved", 0.6)
        theirs = self.peer("warmtree", peers.WarmtreeFromBase, 0.6)
        for lane in filter(None, (ours, theirs)):
            lane.before = _base_mover(lane.contender.project)
        self.race(ours, theirs)
        self.targets.faster("Base moved", creates(ours), 2, "warmtree", creates(theirs))

    def new_migration(self) -> None:
        ours = self.ours("one new migration", 0.4)
        if not ours:
            return
        # Migrated alongside, this says what each worktree must have and what migrating costs.
        project, postgres = self.project, self.world.postgres
        postgres.sql(f"CREATE DATABASE reference TEMPLATE {project.database} OWNER trusted")
        url = {"DATABASE_URL": f"postgres://trusted@127.0.0.1:{postgres.port}/reference"}
        migrate = Command(workloads.NPM_MIGRATE.split(), project.repo, {**self.world.env, **url})
        alone: list[float] = []

        def add_migration() -> None:
            self.world.settle()
            number = generate.SMALL_TABLES + 1 + len(alone)
            project.push(generate.migration(number, generate.small_table(number)))
            alone.append(migrate.time().ms)
            project.tables = postgres.tables("reference")

        ours.before, before = add_migration, self.npm.installs()
        self.race(ours)
        postgres.sql("DROP DATABASE reference")
        installs = self.npm.installs() - before
        times = f"{report.spread(ours.create)} ms; the migration alone {report.spread(alone)} ms"
        measured = f"{installs} installs; {times}"
        self.targets.add("One new migration", "no install", measured, installs == 0)

    def no_spare(self) -> None:
        ours, theirs = self.ours("no spare", 0.6), self.peer("worktrunk", peers.Worktrunk, 0.6)
        if ours:
            without_spares = Hook(self.project, ours.contender.label)
            without_spares.env["TREEBERTH_CACHE__SPARES"] = "0"
            ours.contender = without_spares
            self.empty_cache()
            self.memory.watch_life(without_spares, "nothing cached")
        self.race(ours, theirs)
        self.targets.faster("Cache but no spare", creates(ours), 1, "worktrunk", creates(theirs))

    def nothing_cached(self) -> None:
        ours, theirs = self.ours("nothing cached", 0.6), self.peer("shell", peers.shell_hook, 0.6)
        if ours:
            ours.before = self.empty_cache
        self.race(ours, theirs)
        self.targets.compare(
            "Nothing cached",
            "at most 1.1x the shell hook",
            creates(ours),
            creates(theirs),
            lambda a, b: (f"{a / b:.2f}x", a / b <= 1.1),
        )

    def bursts(self) -> None:
        """The uncached burst is also the first, from which the pool learns its size."""
        first = self.ours(f"{BURST} at once, nothing cached", 0.2)
        if first and self.cache:
            first.rounds, first.at_once, first.before = 1, BURST, self.empty_cache
            before = self.npm.installs()
            self.race(first)
            installs = self.npm.installs() - before
            case = f"{BURST} at once, nothing cached"
            self.targets.add(case, "one install", f"{installs} installs", installs == 1)
            self.notes.append(f"After a burst of {BURST} they held {self.cache.size()}.")
        ours = self.ours(f"{BURST} at once, again", 0.2)
        theirs = self.peer("worktrunk", peers.Worktrunk, 0.2)
        for lane in filter(None, (ours, theirs)):
            lane.at_once = BURST
        if theirs:
            theirs.contender.label += f", {BURST} at once"
        self.race(ours, theirs)
        case = f"{BURST} at once, the second burst"
        self.targets.faster(case, creates(ours), 10, "worktrunk", creates(theirs))

    def print(self) -> None:
        cost = [self.cache.cost] if self.cache else []
        report.heading("Other cases, standard workload", " ".join(cost + self.notes))
        for lanes in self.lanes:
            print_lanes([lane for lane in lanes if lane])
        self.memory.judge(self.targets)
        self.targets.print()


def run(world: World) -> None:
    cases = Cases(world)
    try:
        # Bursts come last, since the pool that they grow would make every later refill slow.
        for case in (
            cases.at_rest,
            cases.moved_base,
            cases.new_migration,
            cases.no_spare,
            cases.nothing_cached,
            cases.bursts,
        ):
            progress(f"case: {case.__name__}")
            case()
    finally:
        cases.print()
