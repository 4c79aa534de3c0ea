"""Times contenders in turn, round after round, so that a slow spell hits all of them."""

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from . import report
from .contender import Contender, Worktree
from .process import Command, expect, progress, time_together, wait_for_quiet

_serial = itertools.count(1)


def fresh_name() -> str:
    """Valid as a branch, a folder and a database, so that no tool has to translate it."""
    return f"task{next(_serial)}"


@dataclass
class Lane:
    """One contender's timings in one case, in milliseconds."""

    contender: Contender
    rounds: int
    # Untimed: brings about the case before each create.
    before: Callable[[], object] = lambda: None
    at_once: int = 1
    create: list[float] = field(default_factory=list)
    remove: list[float] = field(default_factory=list)
    after_create: list[float] = field(default_factory=list)
    after_remove: list[float] = field(default_factory=list)

    def run_round(self) -> None:
        self.before()
        self.remove_worktrees(self.create_worktrees())
        removal = f", remove {self.remove[-1]:,.1f} ms" if self.remove else ""
        progress(f"{self.contender.label}: create {self.create[-1]:,.1f} ms{removal}")

    def create_worktrees(self) -> list[Worktree]:
        names = [fresh_name() for _ in range(self.at_once)]
        commands = [self.contender.create(name) for name in names]
        outputs = self._time(commands, self.create, self.after_create)
        worktrees = list(map(self.contender.check_created, names, outputs))
        databases = [worktree.database for worktree in worktrees if worktree.database]
        expect(len(set(databases)) == len(databases), f"worktrees share a database: {databases}")
        return worktrees

    def remove_worktrees(self, worktrees: Sequence[Worktree]) -> None:
        commands = list(map(self.contender.remove, worktrees))
        if len(commands) == 1:
            self._time(commands, self.remove, self.after_remove)
        else:
            # Untimed and one by one: not every peer can remove several at once.
            for command in commands:
                command.run()
            wait_for_quiet(self.contender.project.world.root)
        for worktree in worktrees:
            self.contender.check_removed(worktree)

    def _time(self, commands: list[Command], wait: list[float], rest: list[float]) -> list[str]:
        world = self.contender.project.world
        world.settle()
        if len(commands) == 1:
            results = [commands[0].time()]
            wait.append(results[0].ms)
        else:
            ms, results = time_together(commands)
            wait.append(ms)
        returned = time.perf_counter()
        busy = wait_for_quiet(world.root)
        rest.append((time.perf_counter() - returned) * 1000 if busy else 0)
        return [result.stdout for result in results]


def race(lanes: Sequence[Lane]) -> None:
    """Spreads each lane's rounds evenly over the whole run."""
    turns = [((turn + 0.5) / lane.rounds, lane) for lane in lanes for turn in range(lane.rounds)]
    for _, lane in sorted(turns, key=lambda turn: turn[0]):
        lane.run_round()


def creates(lane: Lane | None) -> list[float]:
    return lane.create if lane else []


def removes(lane: Lane | None) -> list[float]:
    return lane.remove if lane else []


def print_lanes(lanes: Sequence[Lane]) -> None:
    """Medians with their ranges, and ratios to the first lane."""

    def background(samples: list[float]) -> str:
        return report.spread(samples) if any(samples) else ""

    header = ["Tool", "Rounds", "Create, ms", "Ratio", "Remove, ms", "Ratio"]
    report.table(
        [*header, "Background after create, ms", "After remove, ms"],
        [
            [
                lane.contender.label,
                str(len(lane.create)),
                report.spread(lane.create),
                report.ratio(lane.create, lanes[0].create),
                report.spread(lane.remove),
                report.ratio(lane.remove, lanes[0].remove),
                background(lane.after_create),
                background(lane.after_remove),
            ]
            for lane in lanes
        ],
    )
