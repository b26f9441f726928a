"""System calls: reading a recording of them, and what a live summary costs the program."""

from __future__ import annotations

import re
import statistics

from recordings import FOLDER, build_loads, run_in_folder
from timing import NEW_PERF, measure, measure_own, print_heading, print_row

RECORDED_CALLS = 1_000_000
LIVE_CALLS = 100_000
LIVE_RUNS = 3


def reading(afar: str) -> None:
    data = str(FOLDER / "calls.data")
    run_in_folder("perf", "trace", "record", "-q", "-N", "-o", data, "./calls", str(RECORDED_CALLS))
    print_heading("A million calls", "Installed perf", "Newest perf", "afar", "Times as fast")
    for options in ("", "-o text", "-s"):
        words = ["trace", *options.split(), "-i", data]
        peers, own = [measure([perf, *words]) for perf in ("perf", NEW_PERF)], measure_own([afar, *words])
        fastest = min(peer.seconds for peer in peers if peer)
        print_row(f"`{' '.join(words[:-1])}`", *peers, own, f"{fastest / own.seconds:.1f}")


def seconds_under(*tool: str) -> float:
    """By the program's own clock, so without the tool's start and end."""
    return statistics.median(float(run_in_folder(*tool, "./calls", str(LIVE_CALLS))) for _ in range(LIVE_RUNS))


def live(afar: str) -> None:
    alone = seconds_under()
    summary = FOLDER / "summary.txt"
    print_heading("Live summary", "Added to a call", "Times as long as alone", "Calls counted")
    tools = {
        "afar": [afar, "trace", "-s"],
        "Installed perf": ["perf", "trace", "-s"],
        "Newest perf": [NEW_PERF, "trace", "-s"],
    }
    for name, tool in tools.items():
        seconds = seconds_under(*tool, "-o", str(summary))
        counted = 4 * int(re.findall(r"getppid +(\d+)", summary.read_text())[0])
        added = f"{(seconds - alone) / LIVE_CALLS * 1e6:.2f} µs"
        print_row(name, added, f"{seconds / alone:.1f}", f"{counted / LIVE_CALLS:.0%}")


def calls(afar: str) -> None:
    build_loads()
    reading(afar)
    live(afar)
