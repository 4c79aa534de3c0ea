"""Throwaway database servers on free loopback ports, with their usual durability."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from .process import Command, Failure

# `app` is the login that the examples' env files name.
PASSWORD_LOGIN = "app:app"
TRUST_LOGIN = "trusted"

HBA = """\
host all app samehost scram-sha-256
host all postgres,trusted samehost trust
"""


class Server(Protocol):
    @property
    def port(self) -> int: ...

    def create(self, database: str) -> None: ...

    def databases(self) -> set[str]: ...

    def size(self, database: str) -> int: ...

    def tables(self, database: str) -> dict[str, int]:
        """Each table's exact number of rows."""


@dataclass(frozen=True)
class Postgres:
    port: int
    folder: Path
    env: Mapping[str, str]

    def sql(self, statement: str, database: str = "postgres") -> list[str]:
        login = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres", "-d", database]
        argv = ["psql", *login, "-XAtq", "-v", "ON_ERROR_STOP=1"]
        return Command(argv, self.folder, self.env, stdin=statement).run().splitlines()

    def create(self, database: str) -> None:
        self.sql(f'CREATE DATABASE "{database}" OWNER {TRUST_LOGIN}')

    def databases(self) -> set[str]:
        return set(self.sql("SELECT datname FROM pg_database"))

    def size(self, database: str) -> int:
        return int(self.sql(f"SELECT pg_database_size('{database}')")[0])

    def tables(self, database: str) -> dict[str, int]:
        counts = r"""
            SELECT format('SELECT %L, count(*) FROM %I.%I', tablename, schemaname, tablename)
            FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema') \gexec"""
        return _counts(self.sql(counts, database), "|")


@dataclass(frozen=True)
class MariaDb:
    port: int
    folder: Path
    env: Mapping[str, str]

    def sql(self, statement: str) -> list[str]:
        argv = ["mariadb", "--no-defaults", f"--socket={self.folder}/socket", "-uroot", "-NB"]
        return Command(argv, self.folder, self.env, stdin=statement).run().splitlines()

    def create(self, database: str) -> None:
        self.sql(f"CREATE DATABASE `{database}`")

    def databases(self) -> set[str]:
        return set(self.sql("SHOW DATABASES"))

    def size(self, database: str) -> int:
        # information_schema's sizes lag behind a bulk load.
        return sum(file.stat().st_size for file in (self.folder / "data" / database).glob("*"))

    def tables(self, database: str) -> dict[str, int]:
        names = self.sql(f"SHOW TABLES FROM `{database}`")
        counts = "".join(f"SELECT '{name}', count(*) FROM `{database}`.`{name}`;" for name in names)
        return _counts(self.sql(counts), "\t")


def _counts(lines: list[str], separator: str) -> dict[str, int]:
    return {table: int(rows) for table, rows in (line.split(separator) for line in lines)}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _make_folder(folder: Path, account: str) -> str | None:
    """Gives the account to run the server as: neither of them runs as root."""
    folder.mkdir()
    if os.geteuid() != 0:
        return None
    shutil.chown(folder, account)
    return account


@contextmanager
def postgres(folder: Path, port: int, env: Mapping[str, str]) -> Iterator[Postgres]:
    user = _make_folder(folder, "postgres")
    data = folder / "data"

    def run(*argv: str | Path) -> None:
        Command([*argv, "-D", data], folder, env, user=user).run()

    run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
    (data / "pg_hba.conf").write_text(HBA)
    options = f"-p {port} -c listen_addresses=localhost -c unix_socket_directories= -c fsync=on"
    run("pg_ctl", "start", "-w", "-l", folder / "log", "-o", options)
    try:
        server = Postgres(port, folder, env)
        server.sql(f"""
            SET password_encryption = 'scram-sha-256';
            CREATE ROLE {TRUST_LOGIN} LOGIN CREATEDB;
            CREATE ROLE app LOGIN CREATEDB PASSWORD 'app' IN ROLE {TRUST_LOGIN};""")
        yield server
    finally:
        run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def mariadb(folder: Path, env: Mapping[str, str]) -> Iterator[MariaDb]:
    user = _make_folder(folder, "mysql")
    server = MariaDb(free_port(), folder, env)
    common = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", "--skip-name-resolve"]
    install = ["mariadb-install-db", *common, "--auth-root-authentication-method=normal"]
    Command([*install, "--skip-test-db"], folder, env, user=user).run()
    listen = ["--bind-address=127.0.0.1", f"--port={server.port}", f"--socket={folder}/socket"]
    with (folder / "log").open("w") as log:
        daemon = subprocess.Popen(
            ["mariadbd", *common, *listen], cwd=folder, env=env, user=user, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + 60
        while "ready for connections" not in (said := (folder / "log").read_text()):
            if daemon.poll() is not None or time.monotonic() > deadline:
                raise Failure(f"MariaDB did not start:\n{said}")
            time.sleep(0.1)
        server.sql("GRANT ALL ON *.* TO app@'127.0.0.1' IDENTIFIED BY 'app'")
        yield server
    finally:
        daemon.kill()
        daemon.wait()
