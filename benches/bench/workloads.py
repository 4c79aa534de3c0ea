"""A workload is a repository with its set-up commands; a project is one main checkout of it."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import generate
from .install import KEPT, ROOT
from .process import expect, progress
from .servers import PASSWORD_LOGIN, TRUST_LOGIN, Server
from .world import World

NPM_MIGRATE = "npm run db:migrate"
# Folders that differ between two fresh installs: bytecode, and shims that pnpm writes only when it builds.
UNSTEADY = re.compile(r"/__pycache__$|/\.pnpm/.*/\.bin$")


@dataclass(frozen=True)
class Workload:
    source: Path
    install: str = ":"
    migrate: str = ":"
    # Folders that the install fills.
    outputs: Sequence[str] = ()
    # Ignored files that the app needs, besides its env files.
    secrets: generate.Files = field(default_factory=dict)
    # Raises if a worktree lacks something that only this workload has.
    check: Callable[[Path], None] | None = None


@dataclass
class Project:
    world: World
    workload: Workload
    repo: Path
    server: Server
    env_files: list[str]
    database: str | None
    # What a fresh set-up gives, and so what every worktree must have.
    tables: Mapping[str, int] = field(default_factory=dict)
    packages: frozenset[str] = frozenset()

    def git(self, *args: str | Path) -> str:
        return self.world.run(self.repo, "git", *args)

    def push(self, files: generate.Files) -> None:
        generate.write(self.repo, files)
        self.git("add", "--", *files)
        self.git("commit", "-m", "Move the base")
        self.git("push", "origin", "main")


def commit_all(world: World, folder: Path) -> Path:
    world.run(folder, "git", "init")
    world.run(folder, "git", "add", "--all")
    world.run(folder, "git", "commit", "-m", "Start")
    world.run(folder, "git", "repack", "-ad")
    return folder


def repository(world: World, files: generate.Files) -> Path:
    folder = world.folder("source")
    generate.write(folder, files)
    return commit_all(world, folder)


def example(world: World, name: str) -> Path:
    """A repository of what git sees in examples/NAME, without anything built there."""
    source, folder = ROOT / "examples" / name, world.folder("source")
    expect(source.is_dir(), f"{source} is missing")
    listed = world.run(source, "git", "-c", "safe.directory=*", "ls-files", "-zco", "--exclude-standard")
    for file in filter(None, listed.split("\0")):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / file, folder / file, follow_symlinks=False)
    return commit_all(world, folder)


def _kept(kind: str, key: str, build: Callable[[Path], object]) -> Path:
    """A folder that is built once for each key, and published whole."""
    folder = KEPT / "workloads" / f"{kind}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    if not folder.exists():
        progress(f"generating {folder}")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            build(draft)
            draft.rename(folder)
    return folder


def npm_workload(source: Path) -> Workload:
    return Workload(source, "npm install", NPM_MIGRATE, ["node_modules"])


def next_app(world: World, tracked: int, rows: int) -> Workload:
    files = generate.next_app(tracked, rows)

    def resolve(folder: Path) -> None:
        generate.write(folder, {"package.json": files["package.json"]})
        world.run(folder, "npm", "install", "--package-lock-only")

    def commit(folder: Path) -> None:
        generate.write(folder, files)
        commit_all(world, folder)

    lockfile = _kept("lockfile", files["package.json"], resolve) / "package-lock.json"
    files["package-lock.json"] = lockfile.read_text()
    return npm_workload(_kept("app", repr(files), commit))


def standard(world: World) -> Workload:
    return next_app(world, tracked=2_000, rows=200_000)


def database_in(env_text: str) -> str | None:
    """The first database that an env file names, in a URL or in a variable of its own."""
    in_url = r"(?:postgres|mysql)[\w+]*://[^/\s]*/"
    alone = r"^(?:PGDATABASE|POSTGRES_DB|DB_NAME|DB_DATABASE)="
    found = re.search(rf"(?:{in_url}|{alone})(\w+)", env_text, re.MULTILINE)
    return found[1] if found else None


def files_in(checkout: Path, folders: Sequence[str]) -> frozenset[str]:
    start = len(str(checkout)) + 1
    return frozenset(
        f"{parent[start:]}/{name}"
        for folder in folders
        for parent, _, names in os.walk(checkout / folder)
        if not UNSTEADY.search(parent)
        for name in names
    )


def checkout(world: World, workload: Workload, *, password: bool = False, server: Server | None = None) -> Project:
    """A developer's main checkout, installed and migrated, with a bare origin of its own.

    Projects on one server share the main database, which nothing writes to after the first.
    """
    server = server or world.postgres
    folder = world.folder("project")
    repo = folder / "shop"
    world.run(folder, "git", "clone", "--bare", workload.source, "origin.git")
    if (lfs := workload.source / ".git/lfs").exists():
        shutil.copytree(lfs, folder / "origin.git/lfs")
    world.run(folder, "git", "clone", "--recurse-submodules", "origin.git", repo)
    # A recent FETCH_HEAD, as in a checkout in use: without one, creation starts with a fetch.
    world.run(repo, "git", "fetch")

    login = PASSWORD_LOGIN if password else TRUST_LOGIN
    env_files = {
        str(sample.relative_to(repo).with_name(".env")): sample.read_text()
        .replace("5432", str(server.port))
        .replace(f"//{PASSWORD_LOGIN}@", f"//{login}@")
        for sample in sorted(repo.rglob(".env.example"))
    }
    generate.write(repo, {**env_files, **workload.secrets})
    database = database_in("\n".join(env_files.values()))
    project = Project(world, workload, repo, server, list(env_files), database)

    first = database is not None and database not in server.databases()
    if database and first:
        server.create(database)
    _install(project)
    if first:
        world.run(repo, "sh", "-ec", workload.migrate)
    project.packages = files_in(repo, workload.outputs)
    project.tables = server.tables(database) if database else {}
    expect(project.packages or not workload.outputs, f"`{workload.install}` installed nothing")
    expect(project.tables or workload.migrate == ":", f"`{workload.migrate}` made no tables")
    return project


def _install(project: Project) -> None:
    world, repo = project.world, project.repo
    if not (repo / "package-lock.json").exists():
        world.run(repo, "sh", "-ec", project.workload.install)
        return
    inputs = {name: (repo / name).read_text() for name in ("package.json", "package-lock.json")}

    def install(folder: Path) -> None:
        generate.write(folder, inputs)
        world.run(folder, "npm", "ci")

    versions = world.run(repo, "sh", "-c", "node --version; npm --version")
    kept = _kept("packages", repr(inputs) + versions, install)
    # A main checkout's packages are only read, so hard links will do.
    same_disk = kept.stat().st_dev == repo.stat().st_dev
    copy: Callable[[str, str], object] = os.link if same_disk else shutil.copy2
    shutil.copytree(kept / "node_modules", repo / "node_modules", True, copy_function=copy)
