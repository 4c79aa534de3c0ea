"""The last commits of a real app, one by one, with a create at each and no time to warm."""

import statistics
from pathlib import Path

from .. import peers, report
from ..process import expect, progress
from ..race import Lane
from ..treeberth import Cache, Hook
from ..workloads import Project, Workload, database_in
from ..world import World

COMMITS = 50
PACKAGES = ("node_modules", ".venv")


def _pull(project: Project, commit: str, prepare: str) -> None:
    project.git("reset", "--hard", commit)
    project.git("push", "--force", "origin", "main")
    project.git("fetch")
    project.world.run(project.repo, "sh", "-ec", prepare)
    project.database = database_in((project.repo / ".env").read_text())
    expect(project.database, "--prepare must write a .env that names the database")
    project.tables = project.server.tables(str(project.database))


def _percentile_90(samples: list[float]) -> float:
    return statistics.quantiles(samples, n=10, method="inclusive")[-1]


def run(world: World) -> None:
    app, prepare = world.options.app, world.options.prepare
    if app is None:
        return
    folder = world.folder("project")
    repo = folder / "app"
    world.run(folder, "git", "init", "--bare", "origin.git")
    world.run(folder, "git", "clone", app, repo)
    world.run(repo, "git", "checkout", "-B", "main")
    world.run(repo, "git", "remote", "remove", "origin")
    world.run(repo, "git", "remote", "add", "origin", folder / "origin.git")
    history = world.run(repo, "git", "rev-list", "--first-parent", "--reverse", f"-{COMMITS + 1}", "HEAD")
    first, *commits = history.split()

    def installed(checkout: Path) -> list[str]:
        return [name for name in PACKAGES if (checkout / name).is_dir()]

    def check(path: Path) -> None:
        expect(installed(path) == installed(repo), f"{path} has {installed(path)}, not {installed(repo)}")

    project = Project(world, Workload(app, check=check), repo, world.postgres, [".env"], None)
    _pull(project, first, prepare)
    project.git("remote", "set-head", "origin", "main")
    Cache(project)
    lanes = [Lane(Hook(project), len(commits)), Lane(peers.Worktrunk(project), len(commits))]
    for commit in commits:
        progress(project.git("log", "-1", "--format=%h %s", commit))
        _pull(project, commit, prepare)
        for lane in lanes:
            lane.run_round()

    report.heading(f"The last {len(commits)} commits of {app.name}, up to {commits[-1][:7]}")
    figures = (statistics.median, _percentile_90, max)
    report.table(
        ["Tool", "Create, median ms", "90th percentile", "Slowest"],
        [[lane.contender.label, *(report.number(figure(lane.create)) for figure in figures)] for lane in lanes],
    )
