"""Timing of whole commands, and tables of the results."""

from __future__ import annotations

import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NEW_PERF = str(ROOT / "scripts/new-perf")
LIMIT_SECONDS = 30
# No further run of a command starts once its runs have taken this long.
BUDGET_SECONDS = 5
MOST_RUNS = 7
BLOCK_SIZE = 512


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float
    mebibytes_read: float = 0  # from disk, by the command and its children

    def __str__(self) -> str:
        over = ">" if self.seconds >= LIMIT_SECONDS else ""
        return f"{over}{self.seconds:.{3 if self.seconds < 1 else 2}f} s, {self.mebibytes:.0f} MiB"


def bare_environment(home: str | Path) -> dict[str, str]:
    """Nothing private, which a stack copy would hold, and no cache but that of scripts/new-perf."""
    guests = os.environ.get("LAB", str(Path.home() / ".cache/afar-guests"))
    return {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(home), "LAB": guests}


def run_once(command: Sequence[str], folder: Path | None = None) -> Cost | None:
    """None if it fails. A run that is stopped at the limit counts as the limit."""
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        child = subprocess.Popen(
            command,
            cwd=folder or home,
            env=bare_environment(home),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        # Starting `timeout` would take a quarter of the time of the shortest job.
        limit = threading.Timer(LIMIT_SECONDS, child.kill)
        limit.daemon = True  # or Ctrl-C would wait for it
        limit.start()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        limit.cancel()
    if child.returncode and seconds < LIMIT_SECONDS:
        return None
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_inblock * BLOCK_SIZE / 2**20)


def typical(costs: Sequence[Cost]) -> Cost:
    """The median wall time, and the most memory and reading."""
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        max(cost.mebibytes for cost in costs),
        max(cost.mebibytes_read for cost in costs),
    )


def evict(path: Path) -> None:
    """From the page cache."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(command: Sequence[str], folder: Path | None = None, cold: Sequence[Path] = ()) -> Cost | None:
    """Each run finds the `cold` files on disk alone."""
    costs: list[Cost] = []
    while len(costs) < MOST_RUNS and sum(cost.seconds for cost in costs) < BUDGET_SECONDS:
        for path in cold:
            evict(path)
        cost = run_once(command, folder)
        if not cost:
            return None
        costs.append(cost)
    return typical(costs)


def required(cost: Cost | None, command: Sequence[str]) -> Cost:
    if not cost:
        raise SystemExit(f"bench: failed: {' '.join(command)}")
    return cost


def run_own(command: Sequence[str]) -> Cost:
    return required(run_once(command), command)


def measure_own(command: Sequence[str], folder: Path | None = None) -> Cost:
    return required(measure(command, folder), command)


def print_row(*cells: object) -> None:
    print("|", " | ".join("fails" if cell is None else str(cell) for cell in cells), "|", flush=True)


def print_heading(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))
