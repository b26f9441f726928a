"""How long afar takes to read recordings: beside its peers, by threads, and by size."""

from __future__ import annotations

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from recordings import count_samples, kernel_files, recording, size_of
from timing import NEW_PERF, Cost, measure, measure_own, print_heading, print_row, required, run_own, typical

THREAD_ROUNDS = 15
FLAT = "report --stdio --no-children -g none --no-inline"
ADDRESSES = "script --no-inline -F tid,ip"
DEEP = "report --stdio --max-stack 1100"


@dataclass(frozen=True)
class Job:
    title: str
    source: str
    arguments: str
    samply_does_it: bool = False

    def words(self) -> list[str]:
        return [*self.arguments.split(), "-i", recording(self.source)]


JOBS = [
    Job("C++, DWARF: `report`", "cxx-dwarf", "report --stdio"),
    Job("C++, DWARF: `script`", "cxx-dwarf", "script"),
    Job("C++, DWARF: unwinding alone", "cxx-dwarf", ADDRESSES, samply_does_it=True),
    Job("CPython, DWARF: `report`", "python-dwarf", "report --stdio"),
    Job("CPython, DWARF: unwinding alone", "python-dwarf", ADDRESSES, samply_does_it=True),
    Job("120 compiler runs, DWARF: `report`", "build-dwarf", "report --stdio"),
    Job("Frame pointers: `report`", "cxx-fp", "report --stdio --no-inline"),
    Job("Frame pointers: flat", "cxx-fp", FLAT),
    Job("Frame pointers: by source line", "cxx-fp", f"{FLAT} --sort srcline"),
    Job("Made up, every stack differs: `report`", "stacks-300000", "report --stdio --no-inline"),
    Job("Scheduler: `script`", "sched", "script"),
]
OTHER_JOBS = [
    Job("Scheduler: `sched timehist`", "sched", "sched timehist"),
    Job("Scheduler: `sched latency`", "sched", "sched latency"),
    Job("Scheduler: `timechart`", "sched", "timechart -o chart.svg"),
    Job("A thousand samples: `report`", "small-user", "report --stdio"),
    Job("The same, some in the running kernel", "small", "report --stdio"),
]
# Title, the smaller and the ten times larger recording, arguments.
GROWTH = [
    ("C++, DWARF, 8 s and 80 s: `report`", "cxx-dwarf", "cxx-dwarf-long", "report --stdio"),
    ("The same: `script`", "cxx-dwarf", "cxx-dwarf-long", "script"),
    ("Frame pointers, 20 s and 200 s: `report`", "cxx-fp", "cxx-fp-long", "report --stdio --no-inline"),
    ("1,000 and 10,000 processes", "processes-1000", "processes-10000", "report --stdio --sort pid,dso,sym"),
    ("10,000 and 100,000 mappings", "mappings-10000", "mappings-100000", "report --stdio"),
    ("Stacks 100 and 1,000 deep", "depth-100", "depth-1000", DEEP),
    ("Made up: 100,000 and a million distinct stacks", "stacks-100000", "stacks-1000000", "report --stdio"),
    ("Made up: 300,000 and 3 million in random order", "disorder-300000", "disorder-3000000", "report --stdio"),
]
# Title, arguments, the functions that the samples lie in, and whether the page cache is cold.
KERNEL_JOBS = [
    ("`report`, 1,000 functions", "report --stdio", 1000, False),
    ("By source line", f"{FLAT} --sort srcline", 1000, False),
    ("Cold: `report`, 30 functions", "report --stdio", 30, True),
    ("Cold: by source line", f"{FLAT} --sort srcline", 30, True),
]


def beside_peers(afar: str) -> None:
    samply = shutil.which("samply")
    print_heading("Job", "Recording", "Installed perf", "Newest perf", "samply", "afar", "Times as fast")
    for job in JOBS + OTHER_JOBS:
        data = recording(job.source)
        peers: list[Cost | str | None] = [measure([perf, *job.words()]) for perf in ("perf", NEW_PERF)]
        use_samply = samply and job.samply_does_it
        peers.append(measure([str(samply), "import", "--save-only", "-o", "out.json", data]) if use_samply else "")
        own = measure_own([afar, *job.words()])
        fastest = min(peer.seconds for peer in peers if isinstance(peer, Cost))
        described = f"{size_of(data)}, {count_samples(afar, data):,} samples"
        print_row(job.title, described, *peers, own, f"{fastest / own.seconds:.1f}")


def on_large_program(afar: str) -> None:
    """The installed perf shows no inlined calls in a kernel, so the ratio leaves its `report` out."""
    print_heading("Job", "Files", "Installed perf", "Newest perf", "afar", "Times as fast")
    for title, arguments, function_count, is_cold in KERNEL_JOBS:
        vmlinux, data = files = kernel_files(function_count)
        words = [*arguments.split(), "-k", str(vmlinux), "-i", str(data)]
        if not is_cold:
            subprocess.run(["cat", *files], stdout=subprocess.DEVNULL, check=True)
        costs = [measure([tool, *words], cold=files if is_cold else ()) for tool in ("perf", NEW_PERF, afar)]
        own = required(costs[-1], [afar, *words])
        fastest = min(peer.seconds for peer in costs[0 if "--no-inline" in words else 1 : -1] if peer)
        cells = [f"{cost}, read {cost.mebibytes_read:.0f} MiB" if cost and is_cold else cost for cost in costs]
        print_row(title, f"{size_of(str(vmlinux))} and {size_of(str(data), 1)}", *cells, f"{fastest / own.seconds:.1f}")


def run_twice_at_once(command: list[str]) -> Cost:
    with ThreadPoolExecutor(2) as pool:
        return max(pool.map(run_own, [command, command]), key=lambda cost: cost.seconds)


def by_threads(afar: str) -> None:
    """Amdahl's law, solved for the serial share. Waiting and moving data between cores count as serial."""
    titles = ("Gain", "Ceiling", "Serial share", "Predicted gain on 16 cores", "Memory with `--jobs 64`")
    print_heading("Job", "One thread", "Two threads", *titles)
    for job in JOBS:
        alone, threaded, crowded = ([afar, *job.words(), "--jobs", count] for count in ("1", "2", "64"))
        # In turns, so that a change in the machine's speed meets them all.
        rounds = [(*map(run_own, (alone, threaded, crowded)), run_twice_at_once(alone)) for _ in range(THREAD_ROUNDS)]
        one, two, many, pair = (typical(costs) for costs in zip(*rounds, strict=True))
        gain = one.seconds / two.seconds
        serial = min(max(2 / gain - 1, 0), 1)
        ceiling = 2 * one.seconds / pair.seconds
        predicted = 1 / (serial + (1 - serial) / 16)
        figures = (f"{gain:.2f}", f"{ceiling:.2f}", f"{serial:.0%}", f"{predicted:.1f}", f"{many.mebibytes:.0f} MiB")
        print_row(job.title, one, two, *figures)


def by_size(afar: str) -> None:
    print_heading("Job", "Smaller", "Larger", "File grows", "Time grows", "Memory grows")
    for title, *sources, arguments in GROWTH:
        files = [recording(source) for source in sources]
        small, large = (measure_own([afar, *arguments.split(), "-i", data]) for data in files)
        growths = (large.seconds / small.seconds, large.mebibytes / small.mebibytes)
        print_row(title, small, large, " to ".join(map(size_of, files)), *(f"{growth:.1f}" for growth in growths))
