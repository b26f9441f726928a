"""Recordings from machines with several kinds of core, and the time that samples of cycles stand for."""

import json
import re
import shutil
import subprocess

import pytest
from exporting import Story, pprof, read_firefox, read_folded, read_html, read_jsonl, read_pprof, read_speedscope
from harness import run
from machines import Pretended, hopper, needs_machines
from perfdata import FREQ, SAMPLE_ID_ALL, Event

HYBRID_TOPOLOGY = 30
BIG, LITTLE = ("main", "on_big"), ("main", "on_little")


def cycles(name, extended_type):
    return Event(name, type=0, config=extended_type << 32)


def write(afar, *events, kinds=()):
    """The first half of the events has 100 in on_big, and the second half 300 in on_little."""
    data = Story(*events)
    for index in range(len(events)):
        data.stack(*((BIG, 100) if index < len(events) / 2 else (LITTLE, 300)), event=index)
    if kinds:
        data.features[HYBRID_TOPOLOGY] = data.pack("I", len(kinds)) + b"".join(
            data.string(kind) + data.string(str(cpu)) for cpu, kind in enumerate(kinds)
        )
    data.write(afar.folder / "perf.data")


def tables(afar, *options, keys="sym"):
    """For each event's name, the share of each row."""
    text = afar("report", "-i", "perf.data", "--stdio", "--no-children", "-g", "none", "-s", keys, *options).out
    return {
        name: {row: float(share) for share, row in re.findall(r"^ +([\d.]+)% +(?:\[.\] )?(\S+)", body, re.M)}
        for name, body in re.findall(r"of events? '(.*?)'\n(.*?)(?=# Samples|\Z)", text, re.S)
    }


@pytest.fixture
def hybrid(afar):
    write(afar, cycles("cpu_core/cycles/P", 4), cycles("cpu_atom/cycles/P", 8))
    return afar


@pytest.mark.parametrize(
    ("events", "kinds", "name"),
    [
        ((cycles("cpu_core/cycles/P", 4), cycles("cpu_atom/cycles/P", 8)), (), "cycles:P"),
        ((cycles("cpu_core/cycles:ppp/", 4), cycles("cpu_atom/cycles:ppp/", 8)), (), "cycles:ppp"),
        ((cycles("a76/cycles,period=9/", 0), cycles("a55/cycles,period=9/", 0)), (), "cycles/period=9/"),
        ((cycles("mine", 4), cycles("mine", 8)), (), "mine"),
        ((Event("big/cycles/", type=8, config=17), Event("little/cycles/", type=9)), ("big", "little"), "cycles"),
    ],
)
def test_the_events_of_all_kinds_of_core_are_shown_as_one(afar, events, kinds, name):
    write(afar, *events, kinds=kinds)
    assert tables(afar) == {name: {"on_little": 75, "on_big": 25}}


@pytest.mark.parametrize(
    "events",
    [
        (cycles("cpu_core/cycles/", 4), Event("cpu_atom/instructions/", type=0, config=8 << 32 | 1)),
        (cycles("cpu_core/cycles/", 4), cycles("cpu_core/cycles/p", 4)),
        (Event("ibs_op/period=9/", type=8), Event("ibs_fetch/period=9/", type=9)),
        (Event("cpu_core/event=1/", type=4, config=1), Event("cpu_atom/event=2/", type=8, config=2)),
    ],
)
def test_events_that_differ_otherwise_stay_apart(afar, events):
    write(afar, *events)
    assert list(tables(afar)) == [event.name for event in events]


def test_options_tell_the_kinds_apart(hybrid):
    assert tables(hybrid, keys="pmu") == {"cycles:P": {"cpu_atom": 75, "cpu_core": 25}}
    assert tables(hybrid, "--no-merge") == {
        "cpu_core/cycles/P": {"on_big": 100},
        "cpu_atom/cycles/P": {"on_little": 100},
    }
    assert tables(hybrid, "--cputype", "atom") == {"cpu_atom/cycles/P": {"on_little": 100}}
    said = hybrid("report", "-i", "perf.data", "--cputype", "a55", status=1).err
    assert "no cores of the kind 'a55'; it has cpu_core, cpu_atom" in said


def test_what_describes_or_copies_a_recording_keeps_its_events(hybrid):
    names = ["cpu_core/cycles/P", "cpu_atom/cycles/P"]
    hybrid("inject", "-b", "-i", "perf.data", "-o", "copy.data")
    assert hybrid("evlist", "-i", "copy.data").out.split() == names
    assert hybrid("script", "-i", "perf.data", "-F", "event").out.split() == [f"{name}:" for name in names]
    assert all(name in hybrid("report", "-i", "perf.data", "--stats").out for name in names)


@pytest.mark.parametrize(
    ("kind", "read"),
    [
        ("folded", read_folded),
        ("firefox", read_firefox),
        ("speedscope", read_speedscope),
        ("jsonl", read_jsonl),
        ("html", read_html),
    ],
)
def test_exports_hold_all_kinds_of_core(hybrid, kind, read):
    hybrid("export", "-i", "perf.data", "--format", kind, "-o", "out")
    assert {stack[-2:]: weight for stack, weight in read(hybrid.folder / "out", "period").items()} == {
        BIG: 100,
        LITTLE: 300,
    }


def test_an_export_can_name_the_event_of_one_kind(hybrid):
    text = hybrid("export", "-i", "perf.data", "--format", "folded", "--event", "cpu_atom/cycles/P", "-o", "-").out
    assert ("on_little" in text, "on_big" in text) == (True, False)


def test_a_picture_tells_what_its_filters_kept_of_all_kinds(hybrid):
    for option, note in [
        ("--cputype=atom", "--cputype atom kept 75.00%"),
        ("-Son_big", "--symbols on_big kept 25.00%"),
    ]:
        assert note in hybrid("export", "-i", "perf.data", "--format", "svg", option, "-o", "-").out


def test_diff_compares_mixed_cores_with_cores_of_one_kind(hybrid):
    (hybrid.folder / "perf.data").rename(hybrid.folder / "mixed.data")
    write(hybrid, cycles("cycles:P", 0))
    text = hybrid("diff", "mixed.data", "perf.data").out
    assert re.search(r"25\.00%.*\+75\.00%.*on_big", text)
    assert re.search(r"75\.00%.*on_little", text)


def test_cycles_at_a_frequency_give_time_to_pprof_and_firefox(afar):
    data = Story(Event("cycles:P", type=0, period=4000, flags=(SAMPLE_ID_ALL, FREQ)))
    for period in (10, 2000, 30000):
        data.stack(BIG, period)
    data.write(afar.folder / "perf.data")
    for kind, read in (("pprof", read_pprof), ("firefox", read_firefox)):
        afar("export", "-i", "perf.data", "--format", kind, "-o", kind)
        assert list(read(afar.folder / kind, "period").values()) == [3 * 250_000]
    assert "samples/count cycles:P/count cpu/nanoseconds[dflt]" in pprof(afar.folder / "pprof", "-raw")
    assert json.loads((afar.folder / "firefox").read_text())["threads"][0]["samples"]["weightType"] == "tracing-ms"


@needs_machines
@pytest.mark.parametrize("name", ["intel-hybrid", "big-little-6.1", "three-clusters", "little-offline", "apple"])
def test_a_live_recording_is_one_event_in_every_view(afar, name):
    Pretended(afar, name)("record", "-o", "perf.data", "--off-cpu", "-g", *hopper(40, 40))
    for options, event in (((), "cycles:P"), (("--wall",), "wall-time")):
        assert {"on_first", "on_second"} <= set(tables(afar, *options)[event])
    annotated = afar("annotate", "-i", "perf.data", "--stdio", "-d", "hopper").out
    assert ("on_first" in annotated, "on_second" in annotated, "/cycles/" in annotated) == (True, True, False)
    if shutil.which("perf"):
        assert "on_second" in run("perf", "script", "-i", "perf.data", cwd=afar.folder).out


@needs_machines
def test_a_group_is_sampled_on_each_kind_of_core(afar):
    events = ("-e", "{cycles,instructions,faults}:S", "--no-inherit")
    Pretended(afar, "big-little-6.1")("record", "-o", "perf.data", *events, *hopper(30, 30))
    found = tables(afar, "--no-group")
    assert list(found) == ["cycles", "instructions", "faults"]
    assert {"on_first", "on_second"} <= set(found["cycles"])
    assert set(tables(afar, "--no-group", keys="pmu")["cycles"]) == {"armv8_cortex_a55", "armv8_cortex_a76"}


@needs_machines
@pytest.mark.parametrize(
    ("options", "events"),
    [
        ((), "cycles:P"),
        (("--no-merge",), "cpu_atom/cycles/P/cpu_core/cycles/P"),
        (("--cputype", "core"), "cpu_core/cycles/P"),
    ],
)
def test_top_shows_mixed_cores_as_report_does(afar, options, events):
    with subprocess.Popen(list(map(str, hopper(600_000, 0))), env={}) as load:
        try:
            brief = ("--stdio", "-d", "0.05", "--iterations", "1", "-p", load.pid)
            assert f"Hz {events}]" in Pretended(afar, "intel-hybrid")("top", *brief, *options).out
        finally:
            load.kill()
