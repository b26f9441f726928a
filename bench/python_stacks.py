"""Python's stacks beside py-spy: what each costs the program at 1 kHz, and which functions each finds hottest."""

from __future__ import annotations

import re
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recorder import describe_loss
from switching import kept_speeds
from timing import ROOT, bare_environment, print_heading, print_row

SLICE_SECONDS = 0.03
# py-spy cannot be switched, so it starts anew for each round.
ROUNDS = 24
SECONDS = 0.3
SECONDS_TO_ATTACH = 0.3
SECONDS_FOR_SHARES = 15


def conda_program(package: str, name: str) -> str:
    return subprocess.check_output([ROOT / "scripts/conda-prefix", package], text=True).strip() + f"/bin/{name}"


@contextmanager
def running(command: list[str], folder: str) -> Iterator[subprocess.Popen[str]]:
    pipe, environment = subprocess.PIPE, bare_environment(folder)
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()


def answer(load: subprocess.Popen[str]) -> str:
    assert load.stdout
    return str(load.stdout.readline())


def speed(load: subprocess.Popen[str], seconds: float) -> float:
    print(seconds, file=load.stdin, flush=True)
    return float(answer(load))


def speed_under(profiler: list[str], load: subprocess.Popen[str], seconds: float, folder: str) -> float:
    with running([*profiler, "-p", str(load.pid)], folder) as process:
        time.sleep(SECONDS_TO_ATTACH)
        result = speed(load, seconds)
        if process.poll() is not None:
            raise SystemExit(f"bench: failed: {' '.join(profiler)}")
    return result


def innermost_by_afar(afar: str, folder: str) -> Counter[str]:
    script = [afar, "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym,dso"]
    printed = subprocess.check_output(script, cwd=folder, env=bare_environment(folder), text=True)
    found = (re.search(r"([^ .]+) \(\[python\]\)", stack) for stack in printed.split("\n\n"))
    return Counter(match[1] for match in found if match)


def innermost_by_spy(folder: str) -> Counter[str]:
    samples: Counter[str] = Counter()
    for name, count in re.findall(r"([^;\s]+) \([^;\n]*\) (\d+)$", Path(folder, "spy.txt").read_text(), re.MULTILINE):
        samples[name] += int(count)
    return samples


def print_shares(own: Counter[str], peer: Counter[str]) -> None:
    totals = sum(own.values()), sum(peer.values())
    print_heading("Innermost Python function", f"afar, of {totals[0]:,}", f"py-spy, of {totals[1]:,}")
    for name, _ in own.most_common(10):
        print_row(f"`{name}`", f"{own[name] / totals[0]:.1%}", f"{peer[name] / totals[1]:.1%}")


def tables(afar: str) -> None:
    own = [afar, "record", "-N", "-o", "perf.data", "-F", "1000", "--call-graph", "unwind"]
    spy = [conda_program("py-spy", "py-spy"), "record", "--rate", "1000", "--format", "raw", "-o", "spy.txt"]
    command = [conda_program("python=3.13", "python3"), str(ROOT / "bench/loads/reviewer.py")]
    with tempfile.TemporaryDirectory() as folder, running(command, folder) as load:
        answer(load)
        print_heading("Profiler, at 1 kHz", "The program is slowed by")
        for name, words in {"afar": own, "afar `--no-runtimes`": [*own, "--no-runtimes"]}.items():
            kept = kept_speeds(words, load.pid, lambda: 1 / speed(load, SLICE_SECONDS), folder)
            print_row(name, describe_loss(kept))
        for name, words in {"py-spy": spy, "py-spy `--nonblocking`": [*spy, "--nonblocking"]}.items():
            kept = [speed_under(words, load, SECONDS, folder) / speed(load, SECONDS) for _ in range(ROUNDS)]
            print_row(name, describe_loss(kept))
        for profiler in (own, spy):
            speed_under(profiler, load, SECONDS_FOR_SHARES, folder)
        print_shares(innermost_by_afar(afar, folder), innermost_by_spy(folder))
