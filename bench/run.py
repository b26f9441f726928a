"""Measures afar beside its peers, and prints the tables of the manual."""

from __future__ import annotations

import argparse
import multiprocessing
import subprocess
from collections.abc import Callable
from pathlib import Path

import analysis
import fleet
import flight
import java
import others
import python_stacks
import recorder
import recorder_goals
import timeline
import tracing
import whole_stacks
from timing import NEW_PERF

TABLES: dict[str, Callable[[str], None]] = {
    "peers": analysis.beside_peers,
    "threads": analysis.by_threads,
    "size": analysis.by_size,
    "large": analysis.on_large_program,
    "record": recorder.beside_perf,
    "goals": recorder_goals.all_goals,
    "cpu": recorder_goals.cpu_only,
    "flight": flight.in_fork_storm,
    "java": java.tables,
    "export": others.exports,
    "python": others.python,
    "diff": others.verdicts,
    "probe": others.probes,
    "trace": tracing.calls,
    "timeline": timeline.table,
    "stacks": whole_stacks.table,
    "cpython": python_stacks.tables,
    "fleet": fleet.table,
}


def print_table(name: str, afar: Path) -> None:
    """In a process of its own, since a command's peak of memory starts at the largest size that its parent had."""
    process = multiprocessing.Process(target=TABLES[name], args=[str(afar.resolve())])
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(f"bench: the table {name} failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("afar", type=Path)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of: {', '.join(TABLES)}")
    arguments = parser.parse_args()
    for name in set(arguments.tables) - set(TABLES):
        parser.error(f"there is no table {name}")
    for perf in ("perf", NEW_PERF):
        subprocess.run([perf, "version"], check=True)
    for name in arguments.tables or [name for name in TABLES if name != "cpu"]:  # "goals" has its rows
        print_table(name, arguments.afar)


if __name__ == "__main__":
    main()
