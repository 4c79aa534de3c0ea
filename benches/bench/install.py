"""Builds treeberth, and installs each peer once into the kept folder."""

import json
import os
import shutil
import sys
from pathlib import Path

from .process import Command, progress

ROOT = Path(__file__).resolve().parents[2]
KEPT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "treeberth-bench"
TOOLS = KEPT / "tools"

VERSIONS = {"worktrunk": "0.67.0", "warmtree": "0.9.0", "tokenbooks": "0.6.1", "workz": "0.11.0"}
PROGRAMS = {
    "worktrunk": "bin/wt",
    "warmtree": "bin/warmtree",
    "tokenbooks": "node_modules/.bin/wt",
    "workz": "bin/workz",
}


def _run(*argv: str | Path) -> str:
    return Command(argv, ROOT, os.environ).run()


def build_treeberth() -> Path:
    progress("building treeberth")
    messages = _run("cargo", "build", "--release", "--locked", "--message-format=json")
    built = (json.loads(line).get("executable") for line in messages.splitlines())
    return next(Path(path) for path in built if path and Path(path).name == "treeberth")


def peer(name: str) -> Path:
    """The peer's executable, installed if need be."""
    version = VERSIONS[name]
    prefix = TOOLS / f"{name}-{version}"
    program = prefix / PROGRAMS[name]
    if program.exists():
        return program
    progress(f"installing {name} {version} into {prefix}")
    cargo: list[str | Path] = ["cargo", "install", "--locked", "--root", prefix, f"{name}@{version}"]
    match name:
        case "worktrunk":
            _run(*cargo, "--no-default-features", "--features", "cli")
        case "workz":
            _run(*cargo)
        case "tokenbooks":
            _run("npm", "install", "--prefix", prefix, f"@tokenbooks/wt@{version}")
        case "warmtree":
            _make_python_312_venv(prefix)
            _run(prefix / "bin/python", "-m", "pip", "install", f"warmtree=={version}")
    return program


def _make_python_312_venv(folder: Path) -> None:
    if sys.version_info >= (3, 12):
        _run(sys.executable, "-m", "venv", folder)
    elif shutil.which("micromamba"):
        python = TOOLS / "python/bin/python"
        if not python.exists():
            _run("micromamba", "create", "-yp", TOOLS / "python", "-c", "conda-forge", "python=3.12")
        _run(python, "-m", "venv", folder)
    else:
        _run("uv", "venv", "--seed", "--python", "3.12", folder)
