"""Samples that are taken straight from the rings, beside those that wait for their order, as with --no-buffering."""

import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from embedding import build_setting
from naming import build
from perfdata import SAMPLE
from recording import CLOCK, FAULTS, compile_load, recorder, started, stored_records, wait_until, written

SHOWN = ("script", "-i", "perf.data", "--no-inline", "-F", "comm,tid,ip,sym,symoff,dso")


def wakeups(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(line for line in lines if line.startswith("voluntary_ctxt_switches"))


def sleeps_through_several_lively_rounds(process):
    before = wakeups(process)
    time.sleep(0.2)
    return wakeups(process) == before


def finish(running):
    running.send_signal(signal.SIGINT)
    assert "lost" not in running.communicate()[1]


def touches(afar):
    text = afar(*SHOWN).out
    return sorted(block for block in text.split("\n\n" if "\t" in text else "\n") if " touch_pages+" in block)


@pytest.mark.parametrize("stacks", [(), ("-g",), ("--call-graph", "dwarf"), ("--call-graph", "unwind")])
def test_the_samples_are_the_same(afar, tmp_path, stacks):
    program = compile_load(tmp_path / "framed", "-fno-omit-frame-pointer")
    (afar.folder / "slow").mkdir()
    slow = type(afar)(afar.folder / "slow")
    with started(program) as load:
        load.ask("touch 1")
        options = (*FAULTS, *stacks, "-p", load.pid)
        with recorder(afar, *options) as in_lane, recorder(slow, "--no-buffering", *options) as in_order:
            wait_until(lambda: written(afar) and written(slow))
            for request in ("touch 100", "time 1", "touch 100"):
                load.ask(request)
                load.ask("touch 20")
                load.ask("nap 120")
            finish(in_lane)
            finish(in_order)
    assert len(touches(afar)) >= 260
    assert touches(afar) == touches(slow)
    assert afar("buildid-list", "-i", "perf.data").out == slow("buildid-list", "-i", "perf.data").out


@pytest.mark.skipif(os.cpu_count() > 16, reason="with so many CPUs the recorder is never calm")
def test_a_calm_recorder_sleeps_long_and_still_writes_what_comes(afar, load):
    with recorder(afar, *FAULTS, "--call-graph", "unwind", load) as running:
        running.ask("touch 1")
        wait_until(lambda: sleeps_through_several_lively_rounds(running))
        running.ask("touch 50")
        wait_until(lambda: len(touches(afar)) >= 51)
        running.kill()


def test_a_ring_that_wraps_around_gives_whole_records(afar, load):
    with recorder(afar, *FAULTS, "-m", "1M", "--call-graph", "unwind,30000", load) as running:
        running.ask("nap 200")
        for _ in range(40):
            running.ask("touch 3")
            running.ask("nap 5")
        said = running.communicate("")[1]
    found = touches(afar)
    assert len(found) >= 120 or "lost" in said
    assert found and all(" main+" in block for block in found)
    assert max(len(stored) for kind, stored in stored_records(afar.folder / "perf.data") if kind == SAMPLE) < 30000


def samples_stored(afar):
    return [stored for kind, stored in stored_records(afar.folder / "perf.data") if kind == SAMPLE]


def test_samples_that_are_written_from_a_wrapping_ring_are_whole_and_counted(afar, load):
    with recorder(afar, *FAULTS, "-g", "-m", "512K", load) as running:
        for _ in range(30):
            running.ask("touch 1000")
            running.ask("nap 60")
        said = running.communicate("")[1]
    stored = samples_stored(afar)
    assert f"wrote {len(stored)} samples" in said and len(set(stored)) == len(stored)
    assert len(touches(afar)) >= 30000 or "lost" in said


SLOW_WRITE = """
    #include <fcntl.h>
    #include <sys/syscall.h>
    #include <sys/uio.h>
    #include <unistd.h>
    ssize_t writev(int fd, const struct iovec *pieces, int count) {
        if (count && pieces[count - 1].iov_len >= LEAST && !rename("stall", "stalled"))
            while (!access("stalled", F_OK))
                usleep(10000);
        return syscall(SYS_writev, fd, pieces, count);
    }
"""
needs_preloading = pytest.mark.skipif(
    bool(build_setting("AFAR_SANITIZE")), reason="the sanitizer's library must come first"
)


@contextmanager
def stalled_recorder(afar, load, request, least, *options):
    """Repeats the request until a write of `least` bytes hangs, which it does while the block runs."""
    slow = build(afar.folder / "slow.so", SLOW_WRITE, "-shared", "-fPIC", "-w", f"-DLEAST={least}")
    command, preload = (afar.path, "record", "-N", "-o", "perf.data", *options, "-p"), {"LD_PRELOAD": str(slow)}
    with started(load) as target, started(*command, target.pid, cwd=afar.folder, env=preload) as running:
        wait_until(lambda: written(afar))
        # The first samples tell of new files.
        known_by = len(written(afar)) + 2 * least
        wait_until(lambda: (target.ask(request), len(written(afar)) > known_by)[1], pause=0.1)
        (afar.folder / "stall").touch()
        wait_until(lambda: (target.ask(request), (afar.folder / "stalled").exists())[1], pause=0.1)
        yield target
        (afar.folder / "stalled").unlink()
        running.send_signal(signal.SIGINT)
        running.communicate()


@needs_preloading
def test_a_ring_may_be_overwritten_during_a_slow_write_from_it(afar, load):
    with stalled_recorder(afar, load, "touch 1000", 32768, *FAULTS, "-g", "-m", "1M") as target:
        for _ in range(60):
            target.ask("touch 1000")
            target.ask("nap 5")
    stored = samples_stored(afar)
    assert len(set(stored)) == len(stored) > 40000


@needs_preloading
def test_steady_rounds_that_are_held_up_lose_next_to_nothing(afar, load):
    with stalled_recorder(afar, load, "spin 200", 1000, *CLOCK, "-F", "1000", "--call-graph", "unwind") as target:
        start = time.monotonic()
        target.ask("spin 1000")
    times = afar("script", "-i", "perf.data", "-G", "-F", "time").out.replace(":", "").split()
    assert sum(float(each) > start for each in times) > 500


def test_the_idle_files_of_a_busy_process_are_listed_where_that_stores_nothing(afar, tmp_path):
    program = compile_load(tmp_path / "with-libm", "-Wl,--no-as-needed", "-lm")

    def lists_libm(rounds):
        with started(program) as load:
            load.ask("touch 1")
            with recorder(afar, "-N", *FAULTS, "-g", "-p", load.pid) as running:
                wait_until(lambda: written(afar))
                for _ in range(rounds):
                    load.ask("touch 1000")
                    load.ask("nap 60")
                finish(running)
        listed = afar("buildid-list", "-i", "perf.data").out
        (afar.folder / "perf.data").unlink()
        return "libm.so" in listed

    assert not lists_libm(1) and lists_libm(20)
