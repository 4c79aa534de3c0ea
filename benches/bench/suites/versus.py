"""Create with a spare ready, and remove, against another build of treeberth."""

import shutil
from dataclasses import replace

from .. import report, workloads
from ..race import Lane, print_lanes, race
from ..treeberth import Cache, Hook
from ..workloads import checkout
from ..world import World


def run(world: World) -> None:
    other = world.options.against
    if other is None:
        return
    folder = world.folder("other")
    shutil.copy(other, folder / "treeberth")
    others_world = replace(world, env={**world.env, "PATH": f"{folder}:{world.env['PATH']}"})
    workload = workloads.standard(world)
    lanes = []
    for label, its_world in (("this build", world), (str(other), others_world)):
        project = checkout(its_world, workload)
        Cache(project)
        lanes.append(Lane(Hook(project, label), world.options.rounds))
    race(lanes)
    report.heading("Against another build, standard workload")
    print_lanes(lanes)
