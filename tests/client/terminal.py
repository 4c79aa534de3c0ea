"""A person at a terminal: reads what the interactive client shows, and types."""

import os
import re
import termios
import time
from collections.abc import Callable
from contextlib import suppress

ESCAPES = re.compile(rb"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|.)")
KEYS = {"enter": b"\r", "down": b"\x1b[B"}
QUIET = 0.4  # seconds without output, after which the client takes the next key on its own


def squeezed(text: str) -> str:
    """The client draws spaces by moving the cursor, so text is compared without them."""
    return "".join(text.split())


class Terminal:
    def __init__(self, deadline: float) -> None:
        self.keyboard, self.device = os.openpty()
        termios.tcsetwinsize(self.device, (50, 200))
        self.deadline = deadline
        self.output = b""
        self.typed_at = 0  # how much output there was at the last key
        self.drawn = time.monotonic()

    def record(self) -> None:
        """Keep what the client draws, until it has gone."""
        with suppress(OSError):
            while data := os.read(self.keyboard, 65536):
                self.output += data
                self.drawn = time.monotonic()

    def text(self, start: int = 0) -> str:
        return ESCAPES.sub(b" ", self.output[start:]).decode(errors="replace")

    def wait(self, holds: Callable[[], bool]) -> None:
        while not holds():
            if time.monotonic() > self.deadline:
                raise TimeoutError
            time.sleep(0.02)

    def see(self, text: str) -> None:
        """Wait for `text` to be drawn after the last key."""
        self.wait(lambda: squeezed(text) in squeezed(self.text(self.typed_at)))

    def send(self, keys: bytes) -> None:
        self.wait(lambda: time.monotonic() - self.drawn > QUIET)
        self.typed_at, self.drawn = len(self.output), time.monotonic()
        os.write(self.keyboard, keys)

    def press(self, key: str) -> None:
        self.send(KEYS[key])

    def enter(self, line: str) -> None:
        self.send(line.encode())
        self.see(line)
        self.press("enter")
