"""What recording costs: start-up, bytes, lost samples, and the load's own speed."""

from __future__ import annotations

import json
import statistics

from recordings import FOLDER, build_loads, run_in_folder, size_of
from timing import NEW_PERF, measure_own, print_heading, print_row

ROUNDS = 9
LOAD = ("./templates-fp", "1")
DATA = str(FOLDER / "recorded.data")


def work_done(*recorder: str) -> int:
    """The load runs for a fixed time on both cores, and prints how much each thread got done."""
    return sum(map(int, run_in_folder(*recorder, *LOAD).split()))


def start_up(afar: str) -> None:
    print_heading("Job", "Installed perf", "Newest perf", "afar", "Times as fast")
    for flags in ((), ("-e", "cpu-clock:u")):
        *peers, own = (measure_own([tool, "record", *flags, "--", "true"]) for tool in ("perf", NEW_PERF, afar))
        ratio = min(peer.seconds for peer in peers) / own.seconds
        print_row(f"`{' '.join(['record', *flags, '-- true'])}`", *peers, own, f"{ratio:.1f}")


def sampling(afar: str) -> None:
    tools = {"Newest perf": NEW_PERF, "afar": afar}
    modes = [(name, mode) for mode in ("fp", "dwarf") for name in tools] + [("afar", "unwind")]
    work: dict[tuple[str, str], list[float]] = {key: [] for key in modes}
    facts = {}
    lost = dict.fromkeys(modes, 0)
    # The modes take turns, so that a change in the machine's speed meets them all.
    for _ in range(ROUNDS):
        alone = work_done()
        for name, mode in modes:
            flags = ["-q", "-N", "-e", "cpu-clock", "-F", "4000", "--call-graph", mode, "-o", DATA]
            work[name, mode].append(work_done(tools[name], "record", *flags, "--") / alone)
            found = json.loads(run_in_folder(afar, "doctor", "--json", "-i", DATA))
            facts[name, mode] = (size_of(DATA, 1), f"{found['samples']:,}", f"{found['complete_percent']:.1f}%")
            lost[name, mode] += found["lost"]
    print_heading("Recorder", "`--call-graph`", "File", "Samples", "Whole stacks", "Lost in all runs", "Load slowed by")
    for key in modes:
        print_row(*key, *facts[key], lost[key], f"{1 - statistics.median(work[key]):.1%}")


def beside_perf(afar: str) -> None:
    build_loads()
    start_up(afar)
    sampling(afar)
