"""The first create after a commit arrives, with no time to warm, in an app that has scripts of its own."""

import itertools
import json
from collections.abc import Callable

from .. import generate, peers, report, workloads
from ..process import expect
from ..race import Lane, print_lanes
from ..treeberth import Cache, Cli, Hook
from ..workloads import Project, Workload, checkout, files_in
from ..world import World

# Small, and with no dependencies. Each pull takes the next.
PACKAGES = "left-pad@1.3.0 mitt@3.0.1 clsx@2.1.1 dequal@2.0.3 klona@2.0.6 kleur@4.1.5 dlv@1.1.3 dset@3.1.4".split()

POSTINSTALL = """\
const fs = require("node:fs");
fs.mkdirSync("node_modules/.theme", { recursive: true });
fs.writeFileSync("node_modules/.theme/index.css", fs.readFileSync("theme.css"));
"""


def _add_own_scripts(project: Project) -> None:
    manifest = json.loads((project.repo / "package.json").read_text())
    migrator = manifest["scripts"]["db:migrate"]
    manifest["scripts"] |= {"postinstall": "node scripts/theme.cjs", "db:migrate": "sh scripts/migrate.sh"}
    project.push(
        {
            "package.json": json.dumps(manifest, indent=2) + "\n",
            "scripts/theme.cjs": POSTINSTALL,
            "scripts/migrate.sh": f"exec {migrator}\n",
            "theme.css": "body { color: teal }\n",
            generate.source_path(0): "export {};\n",
        }
    )
    # It is a hard link into the kept packages, and npm writes it in place.
    (project.repo / "node_modules/.package-lock.json").unlink()
    _install(project)


def _install(project: Project, *packages: str) -> None:
    project.world.run(project.repo, "npm", "install", "--save-exact", *packages)
    project.world.run(project.repo, "npm", "run", "postinstall")
    project.packages = files_in(project.repo, project.workload.outputs)


class Pulls:
    """Gives every main checkout the same commit, and installs and migrates there, untimed."""

    def __init__(self, projects: list[Project]) -> None:
        self._projects = projects
        self._serial = itertools.count(1)
        self._packages = iter(PACKAGES)

    def sources(self) -> None:
        number = next(self._serial)
        paths = [*map(generate.source_path, range(5)), f"src/added/part{number}.ts"]
        for project in self._projects:
            project.push(dict.fromkeys(paths, f"export const revision = {number};\n"))

    def migration(self) -> None:
        number = 200_000_000_000 + next(self._serial)
        for project in self._projects:
            project.push(generate.migration(number, generate.small_table(number)))
            project.world.run(project.repo, "sh", "-ec", project.workload.migrate)
            project.tables = project.server.tables(str(project.database))

    def package(self) -> None:
        package = next(self._packages, None)
        expect(package, "there are not enough packages for so many rounds")
        for project in self._projects:
            _install(project, str(package))
            project.push({name: (project.repo / name).read_text() for name in ("package.json", "package-lock.json")})


def _run(world: World, title: str, workload: Workload) -> None:
    options = world.options
    ours, theirs = checkout(world, workload), checkout(world, workload)
    for project in (ours, theirs):
        _add_own_scripts(project)
    note = Cache(ours).cost
    pulls = Pulls([ours, theirs])
    cases: list[tuple[str, Callable[[], None], int]] = [
        ("Nothing new", lambda: None, 66),
        ("Source edits and a new file", pulls.sources, 20),
        ("A new migration", pulls.migration, 2),
        ("A new package", pulls.package, 1),
    ]
    worktrunk = [peers.Worktrunk(theirs)] if options.wants("worktrunk") else []
    results = []
    for case, pull, factor in cases:
        hook = Lane(Hook(ours, f"{case}: hook"), options.rounds, pull)
        cli = Lane(Cli(ours, f"{case}: CLI"), options.share(0.3), pull)
        rivals = [Lane(peer, options.rounds) for peer in worktrunk]
        for turn in range(options.rounds):
            for lane in (hook, *rivals, cli):
                if turn < lane.rounds:
                    lane.run_round()
        results.append((factor, [hook, cli, *rivals]))

    report.heading(f"After a pull, {title} workload with its own scripts", note)
    targets = report.Targets()
    for factor, lanes in results:
        print_lanes(lanes)
        for lane in lanes[:2]:
            targets.faster(lane.contender.label, lane.create, factor, "worktrunk", lanes[2].create if worktrunk else [])
    targets.print()


def standard(world: World) -> None:
    _run(world, "standard", workloads.standard(world))


def large(world: World) -> None:
    _run(world, "large", workloads.next_app(world, tracked=20_000, rows=2_000_000))


def small(world: World) -> None:
    _run(world, "small", workloads.npm_workload(workloads.example(world, "nextjs")))
