"""The suites, by name. Each gets a world of its own and prints its own tables."""

from collections.abc import Callable

from ..world import World
from . import bare, cases, git, pull, replay, scale, sizes, stacks, versus

SUITES: dict[str, Callable[[World], None]] = {
    "pull": pull.standard,
    "pull-large": pull.large,
    "pull-small": pull.small,
    "standard": sizes.standard,
    "large": sizes.large,
    "small": sizes.small,
    "cases": cases.run,
    "bare": bare.run,
    "scale": scale.run,
    "git": git.run,
    "stacks": stacks.run,
    "versus": versus.run,
    "replay": replay.run,
}
