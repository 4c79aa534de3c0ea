"""Create with a spare ready, and remove, against the peers, at three sizes of app."""

from collections.abc import Callable

from .. import peers, report, workloads
from ..contender import Contender
from ..race import Lane, creates, print_lanes, race, removes
from ..treeberth import Cache, Cli, Hook
from ..workloads import Project, Workload, checkout
from ..world import World

# How to set each peer up, and its share of the rounds.
PEERS: dict[str, tuple[Callable[[Project], Contender], float]] = {
    "warmtree": (peers.Warmtree, 1),
    "worktrunk": (peers.Worktrunk, 0.6),
    "workz": (peers.Workz, 0.4),
    "tokenbooks": (peers.Tokenbooks, 0.4),
    "shell": (peers.shell_hook, 0.2),
}
# The targets name only these, so the others run on the standard workload or when asked for.
RIVALS = ("warmtree", "worktrunk")


def standard(world: World) -> None:
    _run(world, "Standard", workloads.standard(world), {"warmtree": 3, "worktrunk": 30}, True)


def large(world: World) -> None:
    workload = workloads.next_app(world, tracked=20_000, rows=2_000_000)
    _run(world, "Large", workload, {"warmtree": 2, "worktrunk": 30})


def small(world: World) -> None:
    workload = workloads.npm_workload(workloads.example(world, "nextjs"))
    _run(world, "Small", workload, {"warmtree": 3, "worktrunk": 30})


def _describe(project: Project) -> str:
    tracked = len(project.git("ls-files").splitlines())
    size = report.megabytes(project.server.size(str(project.database)))
    rows = sum(project.tables.values())
    return f"{tracked:,} tracked files, {len(project.packages):,} files of packages, {rows:,} rows in {size}."


def _run(world: World, title: str, workload: Workload, factors: dict[str, int], all_peers: bool = False) -> None:
    options = world.options
    project = checkout(world, workload)
    notes = [_describe(project)]
    ours: list[Lane] = []
    if options.wants("treeberth"):
        notes.append(Cache(project).cost)
        scram = checkout(world, workload, password=True)
        Cache(scram)
        ours = [
            Lane(Hook(project, "treeberth hook"), options.rounds),
            Lane(Cli(project, "treeberth CLI"), options.share(0.4)),
            Lane(Hook(scram, "treeberth hook, password"), options.share(0.6)),
            Lane(Cli(scram, "treeberth CLI, password"), options.share(0.2)),
        ]
    theirs = {
        name: Lane(set_up(checkout(world, workload)), options.share(share))
        for name, (set_up, share) in PEERS.items()
        if options.wants(name, all_peers or name in RIVALS)
    }
    lanes = [*ours, *theirs.values()]
    race(lanes)

    report.heading(f"{title} workload", " ".join(notes))
    print_lanes(lanes)
    targets = report.Targets()
    for lane in ours:
        for verb, samples in (("Create", creates), ("Remove", removes)):
            for peer, factor in factors.items():
                case = f"{verb}, {lane.contender.label}"
                targets.faster(case, samples(lane), factor, peer, samples(theirs.get(peer)))
    targets.print()
