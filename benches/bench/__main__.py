"""The command line: runs the chosen suites, tables to stdout and progress to stderr."""

import argparse
import os
import platform
import signal
import sys
import time
from pathlib import Path

from . import install
from .process import Failure, progress
from .suites import SUITES
from .world import Options, open_world

TOOLS = ["treeberth", *install.VERSIONS, "shell"]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benches/run",
        description="Times treeberth and its peers, and prints Markdown tables.",
        epilog="Exits 1 if a command fails or a result is wrong; a missed target is only reported.",
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)")
    add("--rounds", type=int, default=5, metavar="N", help="slow tools run fewer (default: 5)")
    add("--treeberth", type=Path, metavar="PATH", help="time this binary instead of building one")
    add("--against", type=Path, metavar="PATH", help="the other binary, for the suite versus")
    add("--app", type=Path, metavar="PATH", help="a git repository, for the suite replay")
    add("--prepare", default="", metavar="COMMAND", help="writes its .env, installs and migrates, after each commit")
    add("--only", default="", metavar="TOOL,...", help=f"any of {', '.join(TOOLS)}")
    add("--keep", action="store_true", help="leave each suite's scratch folder behind")
    arguments = parser.parse_intermixed_args()
    arguments.only = frozenset(filter(None, arguments.only.split(",")))
    for kind, given, known in (("suite", arguments.suites, SUITES), ("tool", arguments.only, TOOLS)):
        if unknown := set(given) - set(known):
            parser.error(f"no {kind} {', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.treeberth and not arguments.treeberth.is_file():
        parser.error(f"there is no file {arguments.treeberth}")
    if "versus" in arguments.suites and not (arguments.against and arguments.against.is_file()):
        parser.error("versus needs --against, with the path of another treeberth")
    if "replay" in arguments.suites and not (arguments.app and arguments.app.is_dir() and arguments.prepare):
        parser.error("replay needs --app and --prepare")
    return arguments


def main() -> int:
    arguments = _arguments()
    # Unwinding is what stops the servers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    treeberth = None
    if not arguments.only or "treeberth" in arguments.only:
        treeberth = arguments.treeberth or install.build_treeberth()
    options = Options(
        arguments.rounds,
        arguments.only,
        treeberth,
        arguments.against,
        arguments.app and arguments.app.resolve(),
        arguments.prepare,
        arguments.keep,
    )

    versions = ", ".join(f"{name} {version}" for name, version in install.VERSIONS.items())
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"# Benchmark\n\n{machine}. Medians, with their ranges. Peers: {versions}.\n", flush=True)
    status = 0
    for name in arguments.suites or SUITES:
        progress(f"suite: {name}")
        started = time.monotonic()
        try:
            with open_world(options) as world:
                SUITES[name](world)
        except Failure as failure:
            progress(f"{name} failed: {failure}")
            print(f"**The {name} suite failed.**\n", flush=True)
            status = 1
        progress(f"{name} took {time.monotonic() - started:.0f} s")
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
