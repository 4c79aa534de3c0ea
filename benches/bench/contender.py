"""What a tool must provide to be timed, and the checks on what it made."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from .process import Command, expect
from .workloads import Project, database_in, files_in


@dataclass(frozen=True)
class Worktree:
    name: str
    path: Path
    database: str | None


class Contender(ABC):
    """One tool in one project. Constructing it sets the tool up."""

    label: str
    # A pool keeps its folders, and gives no database.
    is_pool = False

    def __init__(self, project: Project) -> None:
        self.project = project
        self.env = dict(project.world.env)

    @abstractmethod
    def create(self, name: str) -> Command: ...

    @abstractmethod
    def remove(self, worktree: Worktree) -> Command: ...

    def path_of(self, name: str, stdout: str) -> Path:
        return Path(stdout.strip())

    def database_of(self, path: Path) -> str | None:
        files = (path / name for name in (".env.local", *self.project.env_files))
        return database_in("\n".join(file.read_text() for file in files if file.exists()))

    def command(self, *argv: str | Path) -> Command:
        return Command(argv, self.project.repo, self.env)

    def check_created(self, name: str, stdout: str) -> Worktree:
        project, path = self.project, self.path_of(name, stdout)
        expect(path.is_absolute() and path.is_dir(), f"{self.label} made no folder at {path}")
        self._check_files(path)
        self._check_packages(path)
        if project.workload.check:
            project.workload.check(path)
        if self.is_pool or project.database is None:
            return Worktree(name, path, None)
        database = self.database_of(path)
        expect(database not in (None, project.database), f"{path} has no database of its own")
        tables = project.server.tables(str(database))
        expect(tables == project.tables, f"{path} has the rows {tables}, not {project.tables}")
        return Worktree(name, path, database)

    def check_removed(self, worktree: Worktree) -> None:
        expect(self.is_pool or not worktree.path.exists(), f"{self.label} left {worktree.path}")
        left = worktree.database in self.project.server.databases()
        expect(not left, f"{self.label} left the database {worktree.database}")

    def _check_files(self, path: Path) -> None:
        head = self.project.git("-C", path, "rev-parse", "HEAD")
        expect(head == self.project.git("rev-parse", "origin/main"), f"{path} is not at the base")
        # Refreshing the index here would make the timed removal look quicker than it is.
        changed = self.project.git("-C", path, "--no-optional-locks", "status", "--short", "-uno")
        expect(not changed, f"{path} differs from its commit:\n{changed[:500]}")

    def _check_packages(self, path: Path) -> None:
        outputs = self.project.workload.outputs
        expect(not any((path / name).is_symlink() for name in outputs), f"{path} shares packages")
        missing = self.project.packages - files_in(path, outputs)
        expect(not missing, f"{path} lacks {len(missing)} installed files: {sorted(missing)[:5]}")
