"""The other tools, each set up to do as much of treeberth's job as it can."""

import json
import shlex
from abc import abstractmethod
from pathlib import Path

from . import generate, install
from .contender import Contender, Worktree
from .process import Command
from .workloads import Project

ADD_WORKTREE = 'git worktree add --quiet --no-track -b "$name" "$path" origin/main'
REMOVE_WORKTREE = 'git worktree remove --force "$path"; git branch -D "$name"'


def _own_env_files(project: Project, database: str) -> str:
    """Shell that copies the main checkout's env files here, naming another database."""
    rename = rf"s#\([/=]\){project.database}#\1{database}#"
    return "; ".join(
        f'sed "{rename}" {shlex.quote(str(project.repo / file))} > {shlex.quote(file)}' for file in project.env_files
    )


class Script(Contender):
    """Shell commands, which get the worktree's `$name` and `$path`."""

    def __init__(self, project: Project, label: str, create: str, remove: str) -> None:
        super().__init__(project)
        self.label, self._create, self._remove = label, create, remove

    def _run(self, script: str, name: str) -> Command:
        script = f"name=$1 path=$2; {script}"
        return self.command("sh", "-ec", script, "sh", name, self.path_of(name, ""))

    def create(self, name: str) -> Command:
        return self._run(self._create, name)

    def remove(self, worktree: Worktree) -> Command:
        return self._run(self._remove, worktree.name)

    def path_of(self, name: str, stdout: str) -> Path:
        return self.project.repo.parent / name

    def database_of(self, path: Path) -> str | None:
        return path.name


def shell_hook(project: Project) -> Script:
    steps = [
        ADD_WORKTREE,
        'cd "$path"',
        _own_env_files(project, "$name"),
        *(shlex.join(["cp", str(project.repo / file), file]) for file in project.workload.secrets),
        'createdb "$name"',
        project.workload.install,
        project.workload.migrate,
    ]
    return Script(project, "shell hook", "\n".join(steps), f'{REMOVE_WORKTREE}; dropdb "$name"')


class Installed(Contender):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.program = install.peer(self.label)
        self.env["PATH"] = f"{self.program.parent}:{self.env['PATH']}"
        self.configure()

    @abstractmethod
    def configure(self) -> None: ...

    def write_config(self, name: str, text: str) -> None:
        generate.write(self.project.repo, {name: text})


class Worktrunk(Installed):
    label = "worktrunk"

    def configure(self) -> None:
        database = "{{ branch }}"
        start = [
            "wt step copy-ignored",
            _own_env_files(self.project, database),
            f"createdb -T {self.project.database} {database}",
        ]
        config = self.project.repo.parent / "worktrunk.toml"
        config.write_text(f'pre-start = {json.dumps(" && ".join(start))}\npre-remove = "dropdb {database}"\n')
        self.env["WORKTRUNK_CONFIG_PATH"] = str(config)

    def create(self, name: str) -> Command:
        return self.command(self.program, "switch", "--create", name, "--no-cd", "--yes")

    def remove(self, worktree: Worktree) -> Command:
        return self.command(self.program, "remove", "--foreground", "--yes", worktree.name)

    def path_of(self, name: str, stdout: str) -> Path:
        return Path(f"{self.project.repo}.{name}")


class Warmtree(Installed):
    label = "warmtree"
    is_pool = True

    def configure(self) -> None:
        # One slot is enough, since each is released before the next is taken.
        pool = '[pool]\nsize = 1\nlockfiles = ["package-lock.json"]\nrefresh_every = "off"\n'
        self.write_config(".warmtree.toml", f'{pool}[warm]\nrun = ["npm ci"]\ncopy = [".env"]\n')
        self.command(self.program, "fill").run()

    def create(self, name: str) -> Command:
        return self.command(self.program, "take", "--no-refill", name)

    def remove(self, worktree: Worktree) -> Command:
        return self.command(self.program, "release", worktree.name)


class WarmtreeFromBase(Warmtree):
    """Plain `take` gives the commit at which the slot was parked, however old."""

    def create(self, name: str) -> Command:
        return self.command(*super().create(name).argv, "--from", "origin/main")


class Tokenbooks(Installed):
    label = "tokenbooks"

    def configure(self) -> None:
        config = {
            "baseDatabaseName": self.project.database,
            "services": [{"name": "web", "defaultPort": 3000}],
            "envFiles": [{"source": ".env", "patches": [{"var": "DATABASE_URL", "type": "database"}]}],
            "postSetup": [shlex.join(["cp", "-a", f"{self.project.repo}/node_modules", "."])],
        }
        self.write_config("wt.config.json", json.dumps(config))

    def create(self, name: str) -> Command:
        return self.command(self.program, "new", name)

    def remove(self, worktree: Worktree) -> Command:
        return self.command(self.program, "remove", "--force", worktree.path)

    def path_of(self, name: str, stdout: str) -> Path:
        return self.project.repo / ".worktrees" / name


class Workz(Installed):
    label = "workz"

    def configure(self) -> None:
        # Its default, a symlink, is not isolated.
        self.write_config(".workz.toml", '[sync.overrides]\nnode_modules = "copy"\n')

    def create(self, name: str) -> Command:
        database = ["--create-db", "--from-db", str(self.project.database)]
        return self.command(self.program, "start", name, "--isolated", *database)

    def remove(self, worktree: Worktree) -> Command:
        flags = ["--force", "--delete-branch", "--cleanup-db"]
        return self.command(self.program, "done", worktree.name, *flags)

    def path_of(self, name: str, stdout: str) -> Path:
        return Path(f"{self.project.repo}--{name}")
