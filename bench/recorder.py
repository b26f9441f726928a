"""What recording costs: start-up, bytes, lost samples, and the load's own speed."""

from __future__ import annotations

import json
import statistics
from pathlib import Path
from typing import NamedTuple

from recordings import FOLDER, build_loads, run_in_folder, size_of
from timing import NEW_PERF, measure_own, print_heading, print_row

ROUNDS = 40
LOAD = ("./templates-fp", "1")
DATA = str(FOLDER / "recorded.data")


class Progress(NamedTuple):
    work: float
    cpu_seconds: float


def run_load(*recorder: str) -> Progress:
    """The load runs for a fixed time on both cores."""
    return Progress(*map(float, run_in_folder(*recorder, *LOAD).split()))


def describe_loss(kept_shares: list[float]) -> str:
    """The mean, and twice its standard error."""
    margin = 2 * statistics.stdev(kept_shares) / len(kept_shares) ** 0.5
    return f"{1 - statistics.mean(kept_shares):.1%} ± {margin:.1%}"


def start_up(afar: str) -> None:
    print_heading("Job", "Installed perf", "Newest perf", "afar", "Times as fast")
    for flags in ((), ("-e", "cpu-clock:u")):
        *peers, own = (measure_own([tool, "record", *flags, "--", "true"]) for tool in ("perf", NEW_PERF, afar))
        ratio = min(peer.seconds for peer in peers) / own.seconds
        print_row(f"`{' '.join(['record', *flags, '-- true'])}`", *peers, own, f"{ratio:.1f}")


def sampling(afar: str) -> None:
    tools = {"Newest perf": NEW_PERF, "afar": afar}
    modes = [(name, mode) for mode in ("fp", "dwarf") for name in tools]
    modes += [("Newest perf", "dwarf,65528"), ("afar", "unwind")]
    kept: dict[tuple[str, str], list[Progress]] = {key: [] for key in modes}
    facts = {}
    lost = dict.fromkeys(modes, 0)
    # The modes take turns, so that a change in the machine's speed meets them all.
    for _ in range(ROUNDS):
        alone = run_load()
        for name, mode in modes:
            flags = ["-q", "-N", "-e", "cpu-clock", "-F", "4000", "--call-graph", mode, "-o", DATA]
            recorded = run_load(tools[name], "record", *flags, "--")
            kept[name, mode].append(Progress(recorded.work / alone.work, recorded.cpu_seconds / alone.cpu_seconds))
            found = json.loads(run_in_folder(afar, "doctor", "--json", "-i", DATA))
            facts[name, mode] = (size_of(DATA, 1), f"{found['samples']:,}", f"{found['complete_percent']:.1f}%")
            lost[name, mode] += found["lost"]
            # Writing it back to the disk would slow the next run.
            Path(DATA).unlink()
    titles = ("File", "Samples", "Whole stacks", "Lost in all runs", "Less work done", "Less CPU time given")
    print_heading("Recorder", "`--call-graph`", *titles)
    for key in modes:
        print_row(
            *key, *facts[key], lost[key], *(describe_loss(list(shares)) for shares in zip(*kept[key], strict=True))
        )


def beside_perf(afar: str) -> None:
    build_loads()
    start_up(afar)
    sampling(afar)
