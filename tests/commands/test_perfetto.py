"""`export --format perfetto`, and what it shares with the page's timeline."""

import json

import pytest
from exporting import page_data, story
from scheduling import Trace, at, one_program, two_threads


def calls_with_a_loss():
    """`reader` reads for 2 ms, starts a read whose end may have been lost, and from 8 ms writes for 2."""
    trace = Trace("raw_syscalls:sys_enter", "raw_syscalls:sys_exit")
    trace.thread(10, "reader")
    for start, end, number in [(0, 2, 0), (3, 7, 0), (8, 10, 1)]:
        trace.hit("raw_syscalls:sys_enter", start, 0, 10, id=number, args=b"")
        if start == 3:
            trace.lost(2, time=at(6), cpu=0)
        trace.hit("raw_syscalls:sys_exit", end, 0, 10, id=number)
    return trace


class Events:
    def __init__(self, text):
        self.all = json.loads(text)["traceEvents"]
        self.names = {e["tid"]: e["args"]["name"] for e in self.all if e["name"] == "thread_name"}

    def slices(self, track):
        """Names, with start and end in milliseconds."""
        found = [e for e in self.all if e["ph"] == "X" and self.names[e["tid"]] == track]
        return [(e["name"], e["ts"] / 1000, (e["ts"] + e["dur"]) / 1000) for e in sorted(found, key=lambda e: e["ts"])]

    def arrows(self):
        tails = {e["id"]: self.names[e["tid"]] for e in self.all if e["ph"] == "s"}
        return sorted((e["ts"] / 1000, tails[e["id"]], self.names[e["tid"]]) for e in self.all if e["ph"] == "f")


@pytest.fixture
def perfetto(afar):
    def export(data, *options):
        afar("export", "-i", data.write(afar.folder / "perf.data"), "-o", "out.perfetto.json", *options)
        return Events((afar.folder / "out.perfetto.json").read_text())

    return export


def test_states_of_threads_and_cpus_and_wakeups(perfetto):
    events = perfetto(two_threads(Trace()))
    assert events.slices("reader") == [
        ("running", 0, 2), ("runnable", 2, 5), ("running", 5, 9), ("blocked", 9, 15), ("runnable", 15, 17),
        ("running", 17, 18),
    ]  # fmt: skip
    assert events.slices("CPU 0") == [
        ("reader", 0, 2), ("writer", 2, 5), ("reader", 5, 9), ("writer", 12, 17), ("reader", 17, 18),
    ]  # fmt: skip
    assert events.arrows() == [(1, "reader", "writer"), (15, "writer", "reader")]


def test_what_a_filter_leaves_out_is_unknown_and_has_no_name(perfetto):
    events = perfetto(two_threads(Trace()), "--comms", "reader", "--time", "100.001,100.016")
    assert events.slices("CPU 0") == [("reader", 0, 1), ("unknown", 1, 4), ("reader", 4, 8), ("unknown", 11, 15)]
    assert "writer" not in json.dumps(events.all) and events.arrows() == []


def test_a_loss_is_unknown(perfetto):
    trace = Trace()
    trace.thread(10, "reader")
    trace.change(0, 0, 0, "R", 10)
    trace.change(2, 0, 10, "S", 0)
    trace.lost(50, time=at(6), cpu=0)
    trace.change(7, 0, 0, "R", 10)
    trace.change(10, 0, 10, "S", 0)
    events = perfetto(trace)
    assert events.slices("reader") == [("running", 0, 2), ("unknown", 2, 7), ("running", 7, 10)]
    assert ("unknown", 2, 7) in events.slices("CPU 0")
    assert [e["ts"] for e in events.all if e["cat"] == "loss"] == [2000]


def test_threads_that_were_not_recorded_get_no_states(perfetto):
    events = perfetto(one_program(Trace()))
    assert events.slices("hopper") == [("running", 0, 1), ("sleeping", 1, 9), ("running", 9, 10)]
    assert sorted(events.names.values()) == ["CPU 0", "CPU 1", "hopper"]
    assert events.slices("CPU 1") == [("hopper", 0, 1), ("unknown", 1, 10)]


def test_spans_are_whole_or_absent(perfetto):
    assert perfetto(calls_with_a_loss()).slices("spans of reader 10") == [
        ("syscall read", 0, 2),
        ("syscall write", 8, 10),
    ]
    assert perfetto(calls_with_a_loss(), "--time", "100.001,").slices("spans of reader 10") == [("syscall write", 0, 2)]


def test_samples_have_their_stacks(perfetto):
    events = perfetto(story(), "-e", "cpu-clock")
    samples = [(events.names[e["tid"]], e["ts"], e["args"]["stack"]) for e in events.all if e["cat"] == "sample"]
    assert (len(samples), samples[3]) == (5, ("pool", 3000, ["copy", "render", "main"]))


def test_a_page_has_a_timeline_only_if_there_is_more_than_samples(afar):
    for data, has_one in [(story(), False), (two_threads(Trace()), True)]:
        afar("export", "-i", data.write(afar.folder / "perf.data"), "-o", "out.html")
        assert ("timeline" in page_data(afar.folder / "out.html")) == has_one


def test_a_pipe_gives_a_page_without_a_timeline_and_says_so(afar):
    data = two_threads(Trace()).as_pipe()
    assert "the page has no timeline" in afar("export", "-i", "-", "-o", "out.html", stdin=data).err
    assert "timeline" not in page_data(afar.folder / "out.html")
    assert "save it to a file first" in afar("export", "-i", "-", "-o", "out.trace.json", stdin=data, status=1).err
