"""LFS, sparse and submodule repositories, against plain git doing the same job."""

import json
import random
from pathlib import Path

from .. import generate, report
from ..peers import ADD_WORKTREE, REMOVE_WORKTREE, Script
from ..process import expect
from ..race import Lane, print_lanes, race
from ..treeberth import Cache, Hook
from ..workloads import Workload, checkout, commit_all, repository
from ..world import World

TRACKED = 2_000
LIBRARY = {".claude/treeberth.toml": 'stack = "library"\n'}


def _lfs(world: World) -> tuple[Workload, str]:
    source = world.folder("source")
    world.run(source, "git", "lfs", "install", "--skip-repo")
    attributes = {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"}
    generate.write(source, generate.sources(TRACKED) | LIBRARY | attributes)
    assets = {f"asset{index}.bin": random.Random(index).randbytes(1 << 20) for index in range(20)}
    for name, content in assets.items():
        (source / name).write_bytes(content)
    commit_all(world, source)
    tracked = world.run(source, "git", "lfs", "ls-files").splitlines()
    expect(len(tracked) == len(assets), "the assets did not go into LFS")

    def check(path: Path) -> None:
        for name, content in assets.items():
            expect((path / name).read_bytes() == content, f"{path / name} is not its content")

    return Workload(source, check=check), ADD_WORKTREE


def _sparse(world: World) -> tuple[Workload, str]:
    folders = [f"src/feature{index}" for index in range(4)]
    settings = {".claude/settings.json": json.dumps({"worktree": {"sparsePaths": folders}})}
    source = repository(world, generate.sources(TRACKED) | LIBRARY | settings)

    def check(path: Path) -> None:
        present = sorted(f"src/{folder.name}" for folder in (path / "src").iterdir())
        expect(present == folders, f"{path} has {present}, not {folders}")

    steps = [
        f"{ADD_WORKTREE} --no-checkout",
        f'git -C "$path" sparse-checkout set --cone {" ".join(folders)}',
        'git -C "$path" checkout --quiet',
    ]
    return Workload(source, check=check), "\n".join(steps)


def _submodules(world: World) -> tuple[Workload, str]:
    source = repository(world, generate.sources(TRACKED) | LIBRARY)
    vendored = generate.sources(200)
    modules = [f"vendor/library{index}" for index in range(3)]
    for module in modules:
        world.run(source, "git", "submodule", "add", repository(world, vendored), module)
    world.run(source, "git", "commit", "-m", "Add the libraries")

    def check(path: Path) -> None:
        for module in modules:
            complete = all((path / module / file).is_file() for file in vendored)
            expect(complete, f"{path / module} is not checked out")

    return Workload(source, check=check), f'{ADD_WORKTREE}; git -C "$path" submodule update --init'


def run(world: World) -> None:
    note = "Sparse: a tenth of them. Submodules: three of 200 files. LFS: twenty files of 1 MB."
    report.heading("Git features", f"{TRACKED:,} tracked files each. {note}")
    # LFS comes last, since it installs its filters for the whole world.
    for kind, build in (("sparse", _sparse), ("submodules", _submodules), ("LFS", _lfs)):
        workload, plain = build(world)
        lanes = []
        if world.options.wants("treeberth"):
            project = checkout(world, workload)
            Cache(project)
            lanes.append(Lane(Hook(project, f"treeberth, {kind}"), world.options.rounds))
        if world.options.wants("shell"):
            script = Script(checkout(world, workload), f"git, {kind}", plain, REMOVE_WORKTREE)
            lanes.append(Lane(script, world.options.rounds))
        race(lanes)
        print_lanes(lanes)
