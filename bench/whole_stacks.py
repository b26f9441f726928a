"""The share of stacks that are whole and rightly named, for programs whose own calls are known."""

from __future__ import annotations

import itertools
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from recordings import FOLDER
from timing import NEW_PERF, ROOT, bare_environment, print_heading, print_row

WORK = FOLDER / "stacks"
LOADS = ROOT / "bench/loads"
CONDA_PYTHON = FOLDER / "python-3.13"
MIPS_CROSS = "mipsel-linux-gnu"
C_FLAGS = ("-O2", "-g", "-static", "-fno-optimize-sibling-calls", "-Wl,--build-id", LOADS / "stages.c")
SCRIPT = ("script", "-F", "tid,ip,sym", "--no-inline")

# Every load has these functions, and each has one caller among them.
CALLERS = {"compare": "sort", "sort": "round", "format": "round", "parse": "round", "round": None}
STAGE = re.compile(rf"(?:^|[.:*~^])stage_({'|'.join(CALLERS)})(?:$|[ :])")
# Go's scheduler starts afresh on the thread's own stack at mcall and morestack.
THREAD_START = re.compile(
    r"main|__libc_start_call_main|_?_start|_dl_start|_dl_start_user|start_thread|_*clone3?"
    r"|runtime\.(goexit|mstart|rt0_go|mcall|morestack)(\.abi0)?"
)


@dataclass(frozen=True, order=True)
class Score:
    share: float
    false: int
    samples: int


def stacks_in(printed: str) -> list[list[str]]:
    stacks: list[list[str]] = []
    for line in printed.splitlines():
        if line.startswith("\t"):
            stacks[-1].append(line.split(maxsplit=1)[-1])
        elif line.strip():
            stacks.append([])
    return stacks


def stages_in(stack: list[str]) -> list[str]:
    return [found[1] for found in map(STAGE.search, stack) if found]


def has_false_frame(stack: list[str]) -> bool:
    """A caller that is left out makes a stack less than whole, but not false."""

    def is_above(callee: str, other: str) -> bool:
        caller = CALLERS[callee]
        return caller is not None and (caller == other or is_above(caller, other))

    return not all(itertools.starmap(is_above, itertools.pairwise(stages_in(stack))))


def is_whole(stack: list[str]) -> bool:
    below_root = list(itertools.takewhile(lambda name: not THREAD_START.fullmatch(name), stack))
    stages = stages_in(stack)
    return (
        len(below_root) < len(stack)
        and "[unknown]" not in below_root
        and [CALLERS[stage] for stage in stages] == [*stages, None][1:]
    )


def score(printed: str) -> Score:
    stacks = stacks_in(printed)
    return Score(sum(map(is_whole, stacks)) / max(len(stacks), 1), sum(map(has_false_frame, stacks)), len(stacks))


def run(*words: str | Path, **settings: str) -> str:
    environment = bare_environment(WORK) | settings
    done = subprocess.run(words, cwd=WORK, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise SystemExit(f"bench: failed: {' '.join(map(str, words))}\n{done.stderr}")
    return done.stdout


def record(tool: str, mode: str, command: list[str]) -> Score:
    flags = ("-q", "-N", "--no-bpf-event", "-k", "mono", "-e", "cpu-clock:u", "-F", "499", "--call-graph", mode)
    run(tool, "record", *flags, "-o", "run.data", "--", *command)
    [pid] = set(run(tool, "script", "-G", "-F", "pid", "-i", "run.data").split())
    if tool == NEW_PERF and "perf_jit" in command:
        run(tool, "inject", "--jit", "-i", "run.data", "-o", "injected.data")
        (WORK / "injected.data").replace(WORK / "run.data")
    printed = run(tool, *SCRIPT, "-i", "run.data")
    for pattern in (f"perf-{pid}.map", f"jit-{pid}.dump", f"jitted-{pid}-*.so"):
        for path in Path("/tmp").glob(pattern):
            path.unlink()
    return score(printed)


def print_scores(title: str, own: Score, perf: dict[str, Score]) -> None:
    best = max(perf, key=perf.__getitem__)
    print_row(title, f"{own.samples:,}", f"{own.share:.1%}", own.false, f"{perf[best].share:.1%} (`{best}`)")


def local_commands() -> dict[str, list[str]]:
    go = shutil.which("go") or "go"
    for name, flags in (("go-whole", ""), ("go-stripped", "-s -w")):
        run(go, "build", f"-ldflags={flags}", "-o", name, LOADS / "stages.go", GOCACHE=str(FOLDER / "go-cache"))
    run("musl-gcc", *C_FLAGS, "-o", "musl")
    if not CONDA_PYTHON.exists():
        create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]
        subprocess.run([*create, CONDA_PYTHON, "python=3.13"], stdout=sys.stderr, check=True)
    # Without the second flag all interpreted functions have one name.
    node = [shutil.which("node") or "node", "--perf-basic-prof", "--interpreted-frames-native-stack"]
    return {
        "Go": ["./go-whole"],
        "Go, stripped": ["./go-stripped"],
        "Node.js, `--perf-basic-prof`": [*node, f"{LOADS}/stages.js"],
        "Python 3.13, `-X perf_jit`": [f"{CONDA_PYTHON}/bin/python3", "-X", "perf_jit", f"{LOADS}/stages.py"],
        "C on musl": ["./musl", "400"],
    }


def print_mips_rows(afar: str) -> None:
    build, overlay, out = Path(afar).parent, WORK / "overlay", WORK / "out"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    make = ["make", "-C", str(ROOT), "target", f"BUILD={os.path.relpath(build, ROOT)}", f"CROSS={MIPS_CROSS}-"]
    subprocess.run(make, env=environment, stdout=sys.stderr, check=True)
    (overlay / "usr/local/bin").mkdir(parents=True)
    (WORK / "debug").mkdir()
    shutil.copy(build / MIPS_CROSS / "afar", overlay / "usr/local/bin")
    shutil.copy(LOADS / "stages_job.sh", overlay / "job.sh")
    run(f"{MIPS_CROSS}-gcc", *C_FLAGS, "-o", overlay / "whole")
    run(f"{MIPS_CROSS}-objcopy", "--only-keep-debug", overlay / "whole", "debug/stages.debug")
    run(f"{MIPS_CROSS}-strip", "-o", overlay / "bare", overlay / "whole")
    run(f"{MIPS_CROSS}-strip", "--strip-debug", "-o", overlay / "named", overlay / "whole")
    subprocess.run([ROOT / "scripts/guest", "mipsel", overlay, out], stdout=sys.stderr, check=True)

    perf = {mode: score((out / f"{mode}.txt").read_text()) for mode in ("fp", "dwarf")}
    for title, name, flags in (
        ("C on MIPS, stripped, with its debug file", "bare", ("--debug-dir", "debug")),
        ("C on MIPS, with symbols and no debug file", "named", ()),
    ):
        (WORK / name).mkdir()
        shutil.copy(overlay / name, WORK / name)
        print_scores(title, score(run(afar, *SCRIPT, "-i", out / f"{name}.data", "--symfs", name, *flags)), perf)


def table(afar: str) -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    print_heading("Program", "Samples", "Whole and named", "With a false frame", "perf's best mode")
    for title, command in local_commands().items():
        perf = {mode: record(NEW_PERF, mode, command) for mode in ("fp", "dwarf,65528")}
        print_scores(title, record(afar, "unwind", command), perf)
    print_mips_rows(afar)
