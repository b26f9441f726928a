"""--max-memory: what gives way under pressure, and what does not. Cgroups are in tests/guests."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import BUILD, ROOT, SANITIZER_SETTINGS, run
from recording import CLOCK, FAULTS, record, recorder, started, symbols, wait_until

PAGES = 4000
# Each CPU needs a buffer, offline or not.
BOUND_KIB = 6144 + 1024 * os.sysconf("SC_NPROCESSORS_CONF")
BOUND = ("--max-memory", f"{BOUND_KIB}K")
IS_SANITIZED = b"san_init" in (BUILD / "afar").read_bytes()


def number_after(word, text):
    found = re.search(rf"{word} (\d+)", text)
    return int(found[1]) if found else 0


def peak_kib(pid):
    return number_after(r"VmHWM:\s*", Path(f"/proc/{pid}/status").read_text())


def thread_states(pid):
    return {stat.read_text().rpartition(")")[2].split()[0] for stat in Path(f"/proc/{pid}/task").glob("*/stat")}


@contextmanager
def piping_recorder(afar, process, *options):
    """Is attached to the load, and writes to a pipe that nothing reads yet."""
    process.ask("touch 0")
    command = [
        afar.path,
        "record",
        "-N",
        *options,
        *BOUND,
        "-o",
        "-",
        "-p",
        process.pid,
        "sh",
        "-c",
        "echo on; exec cat",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(map(str, command), env={"PATH": os.defpath, **SANITIZER_SETTINGS}, **pipes) as running:
        try:
            assert running.stderr.readline() == b"on\n"
            yield running
        finally:
            running.kill()


@pytest.mark.parametrize("command", [["record", "-o", "perf.data"], ["top", "--stdio"]])
def test_too_small_a_bound_is_refused(afar, load, command):
    with started(load) as process:
        target = [*command, *CLOCK, "-p", process.pid]
        assert "give at least" in afar(*target, "--max-memory", "1M", status=1).err
        assert "or a smaller -m" in afar(*target, *BOUND, "-m", "64M", status=1).err
        assert "is not a size" in afar(*target, "--max-memory", "lots", status=None).err


def test_the_buffers_fit_the_bound(afar, load):
    said = record(afar, "-v", *CLOCK, *BOUND, "--call-graph", "unwind", load, "spin", 20).err
    assert number_after("at most", said) == BOUND_KIB
    assert number_after("buffers of", said) * os.cpu_count() < BOUND_KIB / 2


def test_a_stalled_reader_costs_copies_then_samples_but_no_mappings(afar, load):
    # The kernel copies up to the top of the stack, which is otherwise at a random and often short distance.
    padded = started(load, env={"PADDING": "x" * 8192})
    with padded as process, piping_recorder(afar, process, *FAULTS, "--call-graph", "dwarf") as running:
        for _ in range(PAGES // 10):
            process.ask("touch 10")
            process.ask("nap 1")
            # Else the kernel would lose on a busy machine what the recorder is to shorten.
            wait_until(lambda: "R" not in thread_states(running.pid), pause=0.001)
        Path(process.ask("generate 1")).unlink()
        assert IS_SANITIZED or peak_kib(running.pid) <= BOUND_KIB
        process.stdin.close()
        data, said = running.stdout.read(), running.stderr.read()
    (afar.folder / "perf.data").write_bytes(data)
    shortened, dropped, lost = (number_after(word, said.decode()) for word in ("shortened", "dropped", "lost"))
    assert shortened and dropped
    assert PAGES <= symbols(afar).count("touch_pages") + dropped + lost < PAGES + 200
    done = afar("script", "-i", "perf.data", "-F", "comm", "--show-mmap-events")
    assert re.search(r"rwxp //anon", done.out)
    assert f"shortened {shortened} stack copies and dropped {dropped} samples" in done.err


def test_mappings_that_the_kernel_lost_are_made_up_for(afar, load):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    with recorder(afar, *CLOCK, "-m", "1", *one_cpu, load) as running:
        running.ask("spin 20")
        running.send_signal(signal.SIGSTOP)
        wait_until(lambda: thread_states(running.pid) == {"T"})
        running.ask("spin 300")
        map_file = Path(running.ask("generate 60000"))
        running.send_signal(signal.SIGCONT)
        try:
            wait_until(lambda: "made at run time" in symbols(afar))
        finally:
            running.terminate()
            running.wait()
            map_file.unlink()


def test_ended_tasks_do_not_pile_up(afar, load):
    run("gcc", "-O2", "-pthread", "-o", afar.folder / "busy", ROOT / "tests/programs/busy_stacks.c")
    bound_kib = 7168 + 128 * os.sysconf("SC_NPROCESSORS_CONF")
    churn = ["sh", "-c", "./busy 16 1 0 1000; echo; read line"]
    with recorder(afar, *CLOCK, "-F", "100", "--max-memory", f"{bound_kib}K", *churn) as running:
        running.stdout.readline()
        assert IS_SANITIZED or peak_kib(running.pid) <= bound_kib
        assert "wrote" in running.communicate("\n")[1]


def test_a_large_jit_map_is_carried_within_the_bound(afar, load):
    with started(load) as process, piping_recorder(afar, process, *CLOCK) as running:
        map_file = Path(process.ask("generate 50"))
        with map_file.open("a") as lines:
            lines.writelines(f"{number:x} 1 {'filler' * 20}\n" for number in range(BOUND_KIB * 10))
        process.stdin.close()
        data = running.stdout.read(BOUND_KIB * 1024)
        assert IS_SANITIZED or peak_kib(running.pid) <= BOUND_KIB
        data += running.stdout.read()
    map_file.unlink()
    (afar.folder / "perf.data").write_bytes(data)
    assert "made at run time" in symbols(afar)
