"""treeberth as a contender: through the hook, as the client calls it, or through its CLI."""

import json
import os
import time
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import report
from .contender import Contender, Worktree
from .process import Command, expect, wait_for_quiet
from .workloads import Project, database_in

SESSION = str(uuid.uuid4())


class Hook(Contender):
    def __init__(self, project: Project, label: str = "treeberth") -> None:
        super().__init__(project)
        self.label = label

    def cli(self, *args: str, cwd: Path | None = None) -> Command:
        return Command(["treeberth", *args], cwd or self.project.repo, self.env)

    def event(self, event: str, cwd: Path, **fields: str) -> Command:
        payload = {
            "session_id": SESSION,
            "transcript_path": f"{self.env['HOME']}/{SESSION}.jsonl",
            "cwd": str(cwd),
            "hook_event_name": event,
        }
        client = {"CLAUDE_PID": str(os.getpid()), "CLAUDE_PROJECT_DIR": str(self.project.repo)}
        stdin = json.dumps(payload | fields)
        return replace(self.cli("hook", cwd=cwd), stdin=stdin, env=self.env | client)

    def create(self, name: str) -> Command:
        return self.event("WorktreeCreate", self.project.repo, name=name)

    def remove(self, worktree: Worktree) -> Command:
        return self.event("WorktreeRemove", worktree.path, worktree_path=str(worktree.path))

    def berths(self) -> list[dict[str, Any]]:
        return list(json.loads(self.cli("ls", "--json").run()))

    def database_of(self, path: Path) -> str | None:
        """The database that the app would use, which must be one that the berth owns."""
        database = super().database_of(path)
        owned = [berth["databases"] for berth in self.berths() if berth["path"] == str(path)]
        expect(owned and database in owned[0], f"{path} names {database}, but owns {owned}")
        exported = json.loads(self.cli("env", "--json", cwd=path).run()).get("DATABASE_URL")
        agree = exported is None or database_in(exported) == database
        expect(agree, f"`env` and the env files of {path} name different databases")
        return database


class Cli(Hook):
    def create(self, name: str) -> Command:
        return self.cli("new", name)

    def remove(self, worktree: Worktree) -> Command:
        return self.cli("rm", worktree.name)


class Cache:
    """Initialises and warms a project, and knows what that has cost."""

    def __init__(self, project: Project) -> None:
        self._project = project
        started = time.perf_counter()
        for verb in ("init", "warm"):
            project.world.run(project.repo, "treeberth", verb)
        wait_for_quiet(project.world.root)
        seconds = report.number(time.perf_counter() - started)
        self.cost = f"Warming took {seconds} s. The cache and the spares held {self.size()}."

    def size(self) -> str:
        """As treeberth counts it. After a `du`, the next creates would check the spares that it had entered."""
        summary = json.loads(max(self._project.repo.glob(".git/treeberth/cache/*/summary.json")).read_text())
        return f"{report.megabytes(summary['bytes'])} of files and databases"
