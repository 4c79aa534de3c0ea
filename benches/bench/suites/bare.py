"""treeberth's own overhead: no steps and no spares, against the two commands that it replaces."""

from .. import generate, peers, report
from ..race import Lane, creates, print_lanes, race
from ..treeberth import Hook
from ..workloads import Workload, checkout, repository
from ..world import World

CONFIG = "setup = []\n\n[cache]\nspares = 0\n"
ALLOWANCE_MS = 100


def run(world: World) -> None:
    files = generate.tiny_app(generate.POSTGRES_ENV, CONFIG, tracked=2_000)
    workload = Workload(repository(world, files))
    rounds = world.options.rounds * 2
    ours = theirs = None
    if world.options.wants("treeberth"):
        ours = Lane(Hook(checkout(world, workload)), rounds)
    if world.options.wants("shell"):
        create = f'{peers.ADD_WORKTREE}; createdb "$name"'
        remove = f'{peers.REMOVE_WORKTREE}; dropdb "$name"'
        label = "git worktree add, createdb"
        theirs = Lane(peers.Script(checkout(world, workload), label, create, remove), rounds)
    lanes = [lane for lane in (ours, theirs) if lane]
    race(lanes)

    report.heading("No steps", "2,000 tracked files and an empty database.")
    print_lanes(lanes)
    targets = report.Targets()
    targets.compare(
        "Create",
        f"at most {ALLOWANCE_MS} ms more than git and createdb",
        creates(ours),
        creates(theirs),
        lambda a, b: (f"{a - b:+.0f} ms", a - b <= ALLOWANCE_MS),
    )
    targets.print()
