"""Samples that are taken straight from the rings, beside those that wait for their order, as with --no-buffering."""

import os
import signal
import time
from pathlib import Path

import pytest
from perfdata import SAMPLE
from recording import FAULTS, compile_load, recorder, started, stored_records, wait_until, written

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
