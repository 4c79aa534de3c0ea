"""Prints figures and targets as Markdown tables."""

from collections.abc import Callable, Sequence
from statistics import median

Samples = Sequence[float]


def heading(title: str, note: str = "") -> None:
    print(f"## {title}\n\n{note}\n" if note else f"## {title}\n", flush=True)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not rows:
        return
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["-" * width for width in widths], *rows):
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")
    print(flush=True)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}"


def megabytes(size: float) -> str:
    return f"{number(size / 1e6)} MB"


def spread(samples: Samples) -> str:
    """The median, then the range."""
    if len(samples) < 2:
        return number(samples[0]) if samples else ""
    return f"{number(median(samples))} ({number(min(samples))} to {number(max(samples))})"


def ratio(top: Samples, bottom: Samples) -> str:
    return f"{median(top) / median(bottom):.2f}x" if top and bottom else ""


class Targets:
    """Judges medians. A target whose peer did not run is neither met nor missed."""

    def __init__(self) -> None:
        self._rows: list[list[str]] = []
        self.notes: list[str] = []

    def add(self, case: str, target: str, measured: str, met: bool | None) -> None:
        verdict = "not measured" if met is None else "met" if met else "**missed**"
        self._rows.append([case, target, measured, verdict])

    def compare(
        self,
        case: str,
        target: str,
        ours: Samples,
        theirs: Samples,
        judge: Callable[[float, float], tuple[str, bool]],
    ) -> None:
        if ours and theirs:
            measured, met = judge(median(ours), median(theirs))
            times = f"{number(median(ours))} against {number(median(theirs))} ms"
            self.add(case, target, f"{measured} ({times})", met)
        elif ours:
            self.add(case, target, f"{number(median(ours))} ms", None)

    def faster(self, case: str, ours: Samples, factor: float, peer: str, theirs: Samples) -> None:
        target = f"{factor:g}x faster than {peer}" if factor > 1 else f"faster than {peer}"
        self.compare(case, target, ours, theirs, lambda a, b: (f"{b / a:.2f}x", b / a >= factor))

    def under(self, case: str, ours: Samples, limit_ms: float) -> None:
        middle = median(ours)
        self.add(case, f"under {limit_ms:,g} ms", f"{spread(ours)} ms", middle < limit_ms)

    def print(self) -> None:
        table(["Case", "Target", "Measured", "Verdict"], self._rows)
        for note in self.notes:
            print(f"{note}\n", flush=True)
