"""One suite's sealed surroundings: a scratch folder, a private HOME and its own Postgres."""

import math
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import servers
from .install import KEPT
from .process import Command, Failure, progress, wait_for_quiet

GITCONFIG = """\
[user]
name = Benchmark
email = benchmark@example.com
[init]
defaultBranch = main
[protocol "file"]
allow = always
[gc]
auto = 0
[maintenance]
auto = false
"""

# Inherited variables that would point a tool outside the world, or slow a peer down.
DROPPED = (
    *("PG", "MYSQL", "DATABASE_", "DB_", "PORT", "REDIS_", "TREEBERTH_", "CLAUDE", "XDG_"),
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_CONFIG", "DOCKER_"),
    *("CARGO_TARGET_DIR", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH"),
)


@dataclass(frozen=True)
class Options:
    rounds: int
    only: frozenset[str]
    treeberth: Path | None
    against: Path | None
    app: Path | None
    prepare: str
    keep: bool

    def wants(self, tool: str, by_default: bool = True) -> bool:
        return tool in self.only if self.only else by_default

    def share(self, fraction: float) -> int:
        """Slow contenders run only a fraction of the rounds."""
        return math.ceil(self.rounds * fraction)


@dataclass(frozen=True)
class World:
    options: Options
    root: Path
    env: Mapping[str, str]
    postgres: servers.Postgres

    def run(self, cwd: Path, *argv: str | Path) -> str:
        return Command(argv, cwd, self.env).run()

    def folder(self, label: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{label}-", dir=self.root))

    def settle(self) -> None:
        """Ends all deferred work, so that no command pays for the one before it."""
        wait_for_quiet(self.root)
        self.postgres.sql("CHECKPOINT")
        os.sync()


def _postgres_bin() -> Path:
    """First on PATH, it spares the peers Debian's slow Perl wrappers for createdb and dropdb."""
    initdb = shutil.which("initdb")
    if initdb is None:
        raise Failure("initdb is not on PATH: start the benchmark with benches/run")
    return Path(initdb).resolve().parent


def _environment(root: Path, port: int) -> dict[str, str]:
    downloads = KEPT / "downloads"
    # Registry settings stay the user's own.
    defaults = {"NPM_CONFIG_USERCONFIG": Path.home() / ".npmrc"}
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(DROPPED)}
    ours = {
        "HOME": root / "home",
        "PATH": f"{root}/bin:{_postgres_bin()}:{os.environ['PATH']}",
        "GIT_CONFIG_NOSYSTEM": 1,
        "PGHOST": "127.0.0.1",
        "PGPORT": port,
        "PGUSER": servers.TRUST_LOGIN,
        # Some peers clean up containers on removal: they must not find the user's.
        "DOCKER_HOST": f"unix://{root}/no-docker",
        "npm_config_cache": downloads / "npm",
        "npm_config_prefer_offline": "true",
        "UV_CACHE_DIR": downloads / "uv",
        "UV_PYTHON_INSTALL_DIR": downloads / "python",
        "PNPM_HOME": downloads / "pnpm",
    }
    return {key: str(value) for key, value in (defaults | inherited | ours).items()}


@contextmanager
def open_world(options: Options) -> Iterator[World]:
    # /tmp is often in memory, where copies and fsync cost nothing.
    parent = os.environ.get("TMPDIR", "/var/tmp")
    root = Path(tempfile.mkdtemp(prefix="treeberth-bench-", dir=parent)).resolve()
    try:
        root.chmod(0o755)
        (root / "bin").mkdir()
        (root / "home").mkdir()
        (root / "home/.gitconfig").write_text(GITCONFIG)
        if options.treeberth:
            # A copy, so that a rebuild during the run changes nothing.
            shutil.copy(options.treeberth, root / "bin/treeberth")
        port = servers.free_port()
        env = _environment(root, port)
        with servers.postgres(root / "postgres", port, env) as postgres:
            try:
                yield World(options, root, env, postgres)
            finally:
                wait_for_quiet(root)
    finally:
        if options.keep:
            progress(f"kept {root}")
        else:
            shutil.rmtree(root)
