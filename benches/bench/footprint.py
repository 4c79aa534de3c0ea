"""What treeberth costs when it has nothing to do, and how much memory it takes."""

import shutil
from dataclasses import replace

from . import report
from .process import Command, background_pids, watch_memory
from .race import Lane, fresh_name
from .treeberth import Hook

IDLE_LIMIT_MS = 5
MEMORY_LIMIT = 50e6


def time_idle_commands(hook: Hook, targets: report.Targets) -> None:
    world, repo = hook.project.world, hook.project.repo
    lane = Lane(hook, rounds=1)
    [worktree] = lane.create_worktrees()
    commands = {
        "`env` in a worktree": hook.cli("env", cwd=worktree.path),
        "`env` in the main checkout": hook.cli("env"),
        "`SubagentStop` in the main checkout": hook.event("SubagentStop", repo, agent_id="a1"),
        "An unknown event": hook.event("Notification", worktree.path),
    }
    nothing = hook.command("true")
    samples: dict[str, list[float]] = {case: [] for case in commands}
    floor: list[float] = []
    world.settle()
    for _ in range(world.options.rounds * 20):
        floor.append(nothing.time().ms)
        for case, command in commands.items():
            samples[case].append(command.time().ms)
    for case, command in commands.items():
        targets.under(case, samples[case], IDLE_LIMIT_MS)
        if shutil.which("strace"):
            children, connections = _trace(command)
            seen = f"{children} children, {connections} connections"
            targets.add(case, "no child, no network", seen, children == connections == 0)
        else:
            targets.add(case, "no child, no network", "needs strace", None)
    targets.notes.append(f"Starting `true` in the same way takes {report.spread(floor)} ms.")
    lane.remove_worktrees([worktree])


def _trace(command: Command) -> tuple[int, int]:
    log = f"{command.env['HOME']}/strace.log"
    strace = ["strace", "-f", "-o", log, "-e", "trace=execve,connect"]
    replace(command, argv=[*strace, *command.argv]).run()
    with open(log) as file:
        calls = file.read()
    # The first execve is the command itself.
    return calls.count("execve(") - 1, calls.count("connect(")


class Memory:
    """Peaks of treeberth's own processes. Sampling takes a core, so these runs are not timed."""

    def __init__(self) -> None:
        self._peaks: dict[str, int] = {}

    def watch_life(self, hook: Hook, case: str) -> None:
        name = fresh_name()
        worktree = hook.check_created(name, self._watch(hook, f"create, {case}", hook.create(name)))
        self._watch(hook, "ls", hook.cli("ls"))
        self._watch(hook, "remove", hook.remove(worktree))
        hook.check_removed(worktree)

    def _watch(self, hook: Hook, label: str, command: Command) -> str:
        world = hook.project.world
        world.settle()
        peak, stdout = command.peak_memory()
        self._note(label, peak)
        for pid in background_pids(world.root):
            self._note("background", watch_memory(pid))
        world.settle()
        return stdout

    def _note(self, label: str, peak: int) -> None:
        # A process that ended before the first sample says nothing.
        if peak:
            self._peaks[label] = max(peak, self._peaks.get(label, 0))

    def judge(self, targets: report.Targets) -> None:
        for label, peak in self._peaks.items():
            limit = f"under {MEMORY_LIMIT / 1e6:g} MB"
            targets.add(f"Peak memory: {label}", limit, report.megabytes(peak), peak < MEMORY_LIMIT)
