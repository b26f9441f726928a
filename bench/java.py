"""What recording costs a Java program, and its hottest methods beside Java Flight Recorder's."""

from __future__ import annotations

import json
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from recorder import describe_loss
from recordings import FOLDER
from switching import kept_speeds
from timing import ROOT, bare_environment, print_heading, print_row

WORK = FOLDER / "java"
JDK = "openjdk=21"
RECORD = ("record", "-q", "-N", "-e", "cpu-clock", "-F", "1000", "--call-graph", "unwind", "-o", "run.data")
WARM_UP_ROUNDS = 300
TIMED_ROUNDS = 2
PROFILED_ROUNDS = 800
SETTLING_SECONDS = 0.3
FLIGHT_RECORDING = "-XX:StartFlightRecording:filename=run.jfr,method-profiling=max"
ALL_CODE_DESCRIBED = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
CLASS_ADDRESS = re.compile(r"[.+]0x\w+")  # in the name of a lambda's class


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=WORK, env=bare_environment(WORK), text=True)


@contextmanager
def ledger(jdk: Path, *flags: str) -> Iterator[tuple[int, Callable[[int], float]]]:
    """Its pid, and a function that has it do so many rounds and gives their time."""
    command = [str(jdk / "bin/java"), "-XX:+UseG1GC", "-Xms512m", "-Xmx512m", "-Xlog:disable", *flags, "Ledger"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=WORK, env=bare_environment(WORK), stdin=pipe, stdout=pipe, text=True) as jvm:

        def work(rounds: int) -> float:
            assert jvm.stdin and jvm.stdout
            print(rounds, file=jvm.stdin, flush=True)
            return float(next(line for line in jvm.stdout if line[0].isdigit()))

        work(WARM_UP_ROUNDS)
        yield jvm.pid, work


@contextmanager
def recording(afar: str, pid: int) -> Iterator[None]:
    with subprocess.Popen([afar, *RECORD, "-p", str(pid)], cwd=WORK, env=bare_environment(WORK)) as recorder:
        time.sleep(SETTLING_SECONDS)
        try:
            yield
        finally:
            recorder.send_signal(signal.SIGINT)


def print_slowdown(afar: str, jdk: Path) -> None:
    """One JVM serves all runs, since two of them differ by more than the effect."""
    with ledger(jdk) as (pid, work):
        kept = kept_speeds([afar, *RECORD], pid, lambda: work(TIMED_ROUNDS), WORK)
    print_heading("Profiler, at 1 kHz", "The program is slowed by")
    print_row("afar", describe_loss(kept))


def shares(names: list[str]) -> dict[str, float]:
    counts = Counter(CLASS_ADDRESS.sub("", name) for name in names)
    return {name: count / len(names) for name, count in counts.most_common()}


def own_leaves(afar: str) -> list[str]:
    printed = output_of(afar, "script", "-i", "run.data", "-F", "ip,sym")
    # The address of a runtime's frame has 16 digits, and starts with 4.
    stacks = [re.findall(r"^\t4\w{15} (\S+)", block, re.MULTILINE) for block in printed.split("\n\n")]
    # Flight Recorder has no frames for the JVM's stubs, whose names have no class.
    return [next(name for name in stack if "." in name) for stack in stacks if "Ledger.main" in stack]


def flight_recorder_leaves(jdk: Path) -> list[str]:
    flags = ("--json", "--events", "jdk.ExecutionSample", "--stack-depth", "1")
    events = json.loads(output_of(jdk / "bin/jfr", "print", *flags, "run.jfr"))["recording"]["events"]
    samples = [event["values"] for event in events if event["values"]["sampledThread"]["javaName"] == "main"]
    methods = [sample["stackTrace"]["frames"][0]["method"] for sample in samples]
    return [f"{method['type']['name'].replace('/', '.')}.{method['name']}" for method in methods]


def profile(afar: str, jdk: Path, *flags: str) -> list[dict[str, float]]:
    """Both watch one JVM, so they see the same compiled code."""
    with ledger(jdk, FLIGHT_RECORDING, *flags) as (pid, work), recording(afar, pid):
        work(PROFILED_ROUNDS)
    return [shares(flight_recorder_leaves(jdk)), shares(own_leaves(afar))]


def tables(afar: str) -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    jdk = Path(subprocess.check_output([ROOT / "scripts/conda-prefix", JDK], text=True).strip()) / "lib/jvm"
    output_of(jdk / "bin/javac", "-d", ".", ROOT / "bench/loads/Ledger.java")
    print_slowdown(afar, jdk)
    columns = [*profile(afar, jdk, *ALL_CODE_DESCRIBED), *profile(afar, jdk)]
    print_heading("Method", "JFR, `DebugNonSafepoints`", "afar, `DebugNonSafepoints`", "JFR, no flag", "afar, no flag")
    for name in list(columns[0])[:10]:
        print_row(f"`{name}`", *(f"{column.get(name, 0):.1%}" for column in columns))
