"""Runs commands, and measures their wall time and their own memory."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


class Failure(Exception):
    """A command failed or made the wrong thing, so its timing means nothing."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def progress(message: str) -> None:
    print(f"[{time.strftime('%H:%M:%S')}] {message}", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Result:
    ms: float
    stdout: str


@dataclass(frozen=True)
class Command:
    argv: Sequence[str | Path]
    cwd: Path
    env: Mapping[str, str]
    stdin: str = ""
    status: int = 0
    user: str | None = None

    def run(self) -> str:
        return self.time().stdout.strip()

    def time(self) -> Result:
        """From the spawn until the process has exited and closed its pipes, as a client waits."""
        program = self._program()
        started = time.perf_counter()
        done = subprocess.run(
            [program, *self.argv[1:]],
            cwd=self.cwd,
            env=self.env,
            user=self.user,
            input=self.stdin.encode(),
            capture_output=True,
            check=False,
        )
        ms = (time.perf_counter() - started) * 1000
        self._expect_status(done.returncode, done.stdout + done.stderr)
        return Result(ms, done.stdout.decode())

    def peak_memory(self) -> tuple[int, str]:
        """Peak resident bytes and stdout. Sampled, because getrusage counts children in."""
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            stdin.write(self.stdin.encode())
            stdin.seek(0)
            child = subprocess.Popen(
                [self._program(), *self.argv[1:]], cwd=self.cwd, env=self.env, stdin=stdin, stdout=stdout, stderr=stderr
            )
            peak = watch_memory(child.pid, lambda: child.poll() is None)
            stdout.seek(0)
            stderr.seek(0)
            self._expect_status(child.wait(), stderr.read())
            return peak, stdout.read().decode()

    def _program(self) -> str:
        program = shutil.which(self.argv[0], path=self.env["PATH"])
        if program is None:
            raise Failure(f"{self.argv[0]} is not installed")
        return program

    def _expect_status(self, status: int, output: bytes) -> None:
        if status != self.status:
            line = " ".join(map(str, self.argv))
            tail = output.decode(errors="replace")[-3000:]
            raise Failure(f"`{line}` in {self.cwd} exited {status}, not {self.status}:\n{tail}")


def time_together(commands: Sequence[Command]) -> tuple[float, list[Result]]:
    """Starts all at once. Gives the milliseconds until the last has ended, and each result."""
    with ThreadPoolExecutor(len(commands)) as pool:
        started = time.perf_counter()
        results = list(pool.map(Command.time, commands))
        return (time.perf_counter() - started) * 1000, results


def watch_memory(pid: int, running: Callable[[], bool] = lambda: True) -> int:
    """The most resident bytes seen before the process ends; 0 if it was never seen."""
    peak = 0
    while running() and (resident := _resident(pid)):
        peak = max(peak, resident)
        time.sleep(0.0002)
    return peak


def _resident(pid: int) -> int:
    if sys.platform == "linux":
        try:
            status = Path(f"/proc/{pid}/status").read_text()
        except OSError:
            return 0
        _, found, rest = status.partition("VmHWM:")
        return int(rest.split()[0]) * 1024 if found else 0
    ps = subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True, check=False)
    return int(ps.stdout.strip() or 0) * 1024


def background_pids(under: Path) -> list[int]:
    """treeberth's detached passes over the repositories in a folder."""
    listing = Command(["ps", "-A", "-ww", "-o", "pid=,args="], Path("/"), os.environ).run()
    return [int(line.split()[0]) for line in listing.splitlines() if f" background {under}" in line]


def wait_for_quiet(under: Path, limit_s: float = 900) -> bool:
    """Says whether there was anything to wait for."""
    deadline, waited = time.monotonic() + limit_s, False
    while pids := background_pids(under):
        expect(time.monotonic() < deadline, f"background work {pids} ran for over {limit_s} s")
        time.sleep(0.05)
        waited = True
    return waited
