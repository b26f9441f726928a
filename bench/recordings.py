"""The recordings that are analysed. perf makes each once, of processes that are started here."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import kernel_recording
import made_up
from timing import ROOT, bare_environment

FOLDER = Path(os.environ.get("BENCH_DIR", Path.home() / ".cache/afar-bench"))
PROGRAMS = {
    "templates": "g++ -O2 -g -pthread templates.cpp",
    "templates-fp": "g++ -O2 -g -pthread -fno-omit-frame-pointer templates.cpp",
    "shapes": "gcc -O2 -g -fno-omit-frame-pointer shapes.c",
    "slowdown": "gcc -O2 -g slowdown.c",
    "handovers": "gcc -O2 -pthread handovers.c",
    "calls": "gcc -O2 calls.c",
}
DWARF = "-e cpu-clock --call-graph dwarf"
CHAINS = "-e cpu-clock -g"
SWITCHES = "-e sched:sched_switch -e sched:sched_waking --switch-events"
RECORDINGS = {
    "cxx-dwarf": f"{DWARF} -F 4999 -- ./templates 8",
    "cxx-dwarf-long": f"{DWARF} -F 4999 -- ./templates 80",
    "python-dwarf": f"{DWARF},16384 -F 4999 -- /usr/bin/python3.11 interpreter.py 8",
    "build-dwarf": f"{DWARF} -F 2999 -- sh -c 'for i in $(seq 120); do gcc -O2 -c shapes.c; done'",
    "cxx-fp": f"{CHAINS} -F 25000 -- ./templates-fp 20",
    "cxx-fp-long": f"{CHAINS} -F 25000 -- ./templates-fp 200",
    "small-user": "-e cpu-clock:u -F 500 -- ./templates-fp 1",
    "small": "-e cpu-clock -F 500 -- sh -c './templates-fp 1; head -c 1G /dev/zero >/dev/null'",
    "sched": "-e sched:sched_switch -e sched:sched_waking -- perf bench sched pipe -l 250000",
    "handovers": f"{SWITCHES} -- ./handovers 1000000",
    "handovers-stacks": f"{SWITCHES} -g -- ./handovers 1000000",
    **{f"processes-{n}": f"{CHAINS} -F 9999 -- ./shapes processes {n}" for n in (1000, 10000)},
    **{f"mappings-{n}": f"{CHAINS} -F 9999 -- ./shapes mappings {n}" for n in (10000, 100000)},
    **{f"depth-{n}": f"{DWARF},65528 -F 1999 -- ./shapes depth {n}" for n in (100, 1000)},
}


def run_in_folder(*words: str) -> str:
    """Gives the standard output."""
    return subprocess.check_output(words, cwd=FOLDER, env=bare_environment(FOLDER), text=True)


def build_loads() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for source in (ROOT / "bench/loads").iterdir():
        shutil.copyfile(source, FOLDER / source.name)
    for name, command in PROGRAMS.items():
        if not (FOLDER / name).exists():
            run_in_folder(*command.split(), "-o", name)


def recording(name: str) -> str:
    """One of RECORDINGS, or else SHAPE-SAMPLES for one that is made up."""
    data = FOLDER / f"{name}.data"
    if not data.exists():
        print(f"bench: recording {name}", file=sys.stderr)
        build_loads()
        if name in RECORDINGS:
            run_in_folder(*shlex.split(f"perf record -q -N -m 4096 -o partial.data {RECORDINGS[name]}"))
        else:
            shape, sample_count = name.split("-")
            made_up.write_shape(FOLDER / "partial.data", shape, int(sample_count))
        (FOLDER / "partial.data").rename(data)
    # Every tool then finds the file in the page cache.
    subprocess.run(["cat", data], stdout=subprocess.DEVNULL, check=True)
    return str(data)


def kernel_files(function_count: int) -> tuple[Path, Path]:
    """A vmlinux, and a recording that lies in so many of its functions."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    vmlinux = kernel_recording.fetch_vmlinux(FOLDER / "kernel-debug")
    data = FOLDER / f"kernel-functions-{function_count}.data"
    if not data.exists():
        kernel_recording.write(data, vmlinux, function_count)
    return vmlinux, data


def size_of(data: str, decimals: int = 0) -> str:
    size = Path(data).stat().st_size
    return f"{size / 2**20:,.{decimals}f} MiB" if size >= 2**20 else f"{size / 2**10:,.0f} KiB"


def count_samples(afar: str, data: str) -> int:
    words = [afar, "script", "-G", "-F", "tid", "-i", data]
    # Line by line, since a child's peak of memory starts at the size of its parent.
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as script:
        return sum(1 for _ in script.stdout or ())
