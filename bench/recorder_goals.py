"""The recorder beside perf's: what it takes from a small board, and its own CPU time here."""

from __future__ import annotations

import signal
import statistics
import subprocess
import time
from pathlib import Path

import board_costs
from recordings import FOLDER, build_loads
from timing import NEW_PERF, bare_environment, print_heading, print_row

ROUNDS = 3
SETTLING_SECONDS = 1.5
MEASURED_SECONDS = 6
DATA = FOLDER / "attached.data"
# afar's mode, perf's, and the goal.
MODES = [
    ("fp", "fp", "at most perf's"),
    ("dwarf", "dwarf", "at most perf's"),
    ("unwind", "dwarf", "two thirds of perf's `dwarf`"),
]


def cpu_milliseconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6


def cost_per_second(tool: str, mode: str) -> float:
    """In milliseconds of the recorder's CPU time, without its start and its end."""
    load = [str(FOLDER / "templates-fp"), str(2 * MEASURED_SECONDS)]
    environment = bare_environment(FOLDER)
    with subprocess.Popen(load, env=environment) as first, subprocess.Popen(load, env=environment) as second:
        flags = ["-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", "4000", "--call-graph", mode]
        words = [tool, "record", *flags, "-o", str(DATA), "-p", f"{first.pid},{second.pid}"]
        with subprocess.Popen(words, env=environment) as recorder:
            time.sleep(SETTLING_SECONDS)
            before = cpu_milliseconds(recorder.pid)
            time.sleep(MEASURED_SECONDS)
            spent = cpu_milliseconds(recorder.pid) - before
            has_failed = recorder.poll() is not None
            recorder.send_signal(signal.SIGINT)
            first.kill()
            second.kill()
    if has_failed:
        raise SystemExit(f"bench: failed: {' '.join(words)}")
    DATA.unlink()
    return spent / MEASURED_SECONDS


def cpu_rows(afar: str) -> list[board_costs.Row]:
    build_loads()
    rows = []
    for mode, perf_mode, goal in MODES:
        rounds = [(cost_per_second(NEW_PERF, perf_mode), cost_per_second(afar, mode)) for _ in range(ROUNDS)]
        perf, own = (f"{statistics.median(costs):.2f} ms/s" for costs in zip(*rounds, strict=True))
        in_other_mode = f" with `{perf_mode}`" if perf_mode != mode else ""
        rows.append((f"The recorder's CPU, `{mode}`", perf + in_other_mode, own, goal))
    return rows


def print_table(rows: list[board_costs.Row]) -> None:
    print_heading("", "perf", "afar", "Goal")
    for row in rows:
        print_row(*row)


def cpu_only(afar: str) -> None:
    print_table(cpu_rows(afar))


def all_goals(afar: str) -> None:
    *first_rows, cache_row = board_costs.rows(afar)
    print_table([*first_rows, *cpu_rows(afar), cache_row])
