"""afar latency, on made-up recordings and on a program that the test starts."""

import re
from pathlib import Path

import pytest
from harness import ROOT, run
from latencies import check_causes, mix_of, planted_and_found, rows_of
from recording import need_events
from scheduling import FIELDS, INTERRUPT, Trace, at, one_program, two_threads

CALLS = ("raw_syscalls:sys_enter", "raw_syscalls:sys_exit")
SCHEDULER = ("sched:sched_switch", "sched:sched_waking", "sched:sched_migrate_task")
READ, WRITE = 0, 1


def events(prefix):
    return [name for name in FIELDS if name.startswith(prefix)]


def call(trace, start, end, number=READ, tid=10, cpus=(0, 0)):
    if start is not None:
        trace.hit(CALLS[0], start, cpus[0], tid, id=number, args=b"")
    if end is not None:
        trace.hit(CALLS[1], end, cpus[1], tid, id=number)


@pytest.fixture
def report(afar):
    def read(trace, *words, **options):
        trace.write(afar.folder / "perf.data")
        return afar("latency", "report", "-i", "perf.data", *words, **options)

    return read


def many_calls():
    trace = Trace(*CALLS)
    trace.thread(10, "reader")
    for length in range(1, 201):
        call(trace, length * 1000, length * 1000 + length)
    call(trace, 300_000, 300_000.5, WRITE, tid=20)
    return trace


def test_figures_histogram_and_slowest(report):
    text = report(many_calls()).out
    assert rows_of(text) == {
        "read": (200, 20100, 100, 198, 200),
        "write": (1, 0.5, 0.5, 0.5, 0.5),
        "(all)": (201, pytest.approx(20100, abs=1), 100, 198, 200),
    }
    assert [int(count) for count in re.findall(r" to .*s +(\d+) #", text)] == [1, 1, 3, 5, 10, 30, 50, 100, 1]
    assert re.findall(r"#(\d) +(\d+)", text) == [("1", "200"), ("2", "199"), ("3", "198")]
    assert "200.000 ms  read  at 300.000000 in reader[10] on CPU 0" in text


@pytest.mark.parametrize("words", ["-n w*", "-t 20", "-p 20", "--time 350,"])
def test_filters(report, words):
    assert list(rows_of(report(many_calls(), *words.split()).out)) == ["write"]


def test_a_pipe_gives_the_same(afar, report):
    piped = afar("latency", "report", "-i", "-", stdin=bytes(many_calls().as_pipe()))
    assert piped.out == report(many_calls()).out


def test_no_false_duration_from_missing_events(report):
    trace = Trace(*CALLS)
    call(trace, None, 0)
    call(trace, 1, None)
    call(trace, 10, 11)
    trace.hit(CALLS[1], 12, 1, 99, id=READ)
    # The thread returns and calls again on CPU 1, whose loss is told only later.
    call(trace, 20, 80, cpus=(0, 0))
    trace.lost(2, time=at(90), cpu=1)
    call(trace, 95, None)
    assert rows_of(report(trace).out) == {"read": (1, 1, 1, 1, 1)}


def test_disk_requests(report):
    trace = Trace(*events("block:"))
    steps = [
        (0, "complete", 8, 8, b"W"),
        (1, "issue", 16, 8, b"FWS"),
        (2, "issue", 24, 8, b"W"),
        (3, "complete", 24, 8, b"W"),
        (6, "complete", 16, 8, b"WS"),
        (7, "issue", 0, 0, b"FF"),
        (9, "complete", 2**64 - 1, 0, b"FF"),
        (10, "issue", 32, 8, b"R"),
        (11, "requeue", 32, 8, b"R"),
        (20, "issue", 32, 8, b"R"),
        (23, "complete", 32, 8, b"R"),
        # Two reads of one sector, of which either may end first.
        *((time, step, 40, 8, b"R") for time, step in enumerate(["issue"] * 2 + ["complete"] * 2, 30)),
    ]
    for time, step, sector, count, letters in steps:
        trace.hit(f"block:block_rq_{step}", time, 0, 10, dev=8 << 20 | 16, sector=sector, nr_sector=count, rwbs=letters)
    text = report(trace).out
    found = {name: row[:2] for name, row in rows_of(text).items()}
    assert found == {"8:16 write": (2, 6), "8:16 read": (1, 3), "8:16 flush": (1, 2), "(all)": (4, 11)}
    assert "5.000 ms  8:16 write of 4096 bytes" in text


def test_recursion_and_calls_that_never_return(report):
    trace = Trace(*events("probe:"))
    entries, returns = (
        [(1, 900), (2, 800), (4, 800), (5, 700), (20, 900), (30, 900)],
        [(0, 908), (3, 808), (9, 908), (31, 908)],
    )
    for time, stack in sorted(entries + returns):
        trace.hit("probe:parse" if (time, stack) in entries else "probe:parse__return", time, 0, 10, sp=stack)
    assert rows_of(report(trace).out) == {"parse": (3, 10, 1, 8, 8)}


def test_wakeups(report):
    rows = rows_of(report(two_threads(Trace())).out)
    assert (rows["writer"][:2], rows["reader"][:2]) == ((2, 1.5), (1, 2))


def test_a_thread_that_is_not_recorded_has_no_wakeups(report):
    assert report(one_program(Trace(), switch_records=False)).out.endswith(": none\n")


def test_explain_divides_a_call_exactly(report):
    trace = Trace(*CALLS, *SCHEDULER, *events("irq:"))
    for tid, name in ((10, "reader"), (20, "hog"), (30, "waker")):
        trace.thread(tid, name)
    trace.change(0, 1, 0, "R", 30)
    call(trace, 1, None)
    trace.hit("irq:softirq_entry", 2, 0, 10, vec=1)
    trace.hit("irq:irq_handler_entry", 3, 0, 10, irq=5, name=b"eth0")
    trace.hit("irq:irq_handler_exit", 4, 0, 10, irq=5)
    trace.hit("irq:softirq_exit", 5, 0, 10, vec=1)
    trace.change(11, 0, 10, "D", 20)
    trace.wake(31, 1, 30, 10)
    trace.migrate(36, 1, 30, 10, 0)
    trace.change(44, 0, 20, "R", 10)
    trace.wake(45, 1, 30, 10, common_flags=INTERRUPT)
    trace.change(46, 0, 10, "S", 20)
    trace.change(48, 0, 20, "R", 10)
    call(trace, None, 51)
    text = report(trace, "--explain").out
    assert mix_of(text) == [12, 15, 20, 3]
    for cause in ("10.000 ms  hog[20]", "5.000 ms  waker[30]", "20.000 ms  woken by waker[30]"):
        assert cause in text
    assert "2.000 ms  softirq TIMER" in text
    assert "1.000 ms  irq eth0" in text
    assert mix_of(report(trace, "--wakeups", "--explain", "1").out) == [0, 13, 0, 0]


def test_a_wakeup_that_cancelled_one_sleep_does_not_end_the_next(report):
    trace = Trace(*CALLS, *SCHEDULER)
    call(trace, 1, None)
    trace.wake(2, 1, 30, 10)
    trace.change(5, 0, 10, "S", 0)
    trace.switch(10, False, time=at(105), cpu=0)
    call(trace, None, 106)
    text = report(trace, "--syscalls", "--explain").out
    assert mix_of(text) == [5, 0, 100]
    assert "no wake-up was recorded" in text


def test_explain_does_not_guess_when_a_thread_came_back(report):
    trace = Trace(*CALLS, *SCHEDULER)
    call(trace, 1, None)
    trace.change(2, 0, 10, "S", 20)
    call(trace, None, 9)
    assert "when the thread got a CPU" in report(trace, "--explain", status=1).err


def test_mistakes_are_named(afar, report):
    assert "needs sched:sched_switch" in report(many_calls(), "--explain", status=1).err
    assert "lists 3 spans" in report(many_calls(), "--explain=4", status=1).err
    assert "of the chosen kinds" in report(many_calls(), "--block", status=1).err
    assert "say what to time" in afar("latency", "record", "true", status=1).err


@pytest.fixture(scope="session")
def slow_call(tmp_path_factory):
    need_events("-e", "raw_syscalls:sys_enter,sched:sched_switch")
    program = tmp_path_factory.mktemp("slow_call") / "slow_call"
    run("gcc", "-O2", "-g", "-pthread", "-o", program, ROOT / "tests/programs/slow_call.c")
    return program


def test_a_planted_slow_call_is_explained(afar, slow_call):
    chosen = ("--function", "handle", "--function", "descend", "--syscalls")
    done = afar("latency", "record", "-o", "perf.data", *chosen, slow_call)
    text = afar("latency", "report", "-i", "perf.data").out
    rows = rows_of(text)
    assert (rows["handle"][0], rows["descend"][0], rows["clock_nanosleep"][0]) == (21, 3, 6)
    assert rows["descend"][1] >= 60
    assert rows["rival"][0] >= 1
    assert re.search(r"#1 .* handle  at .*\n +handle <- main <- ", text)
    explanation = afar("latency", "report", "-i", "perf.data", "--explain").out
    planted, found = planted_and_found(done.out, explanation)
    assert found == pytest.approx(planted, abs=0.1 * sum(planted))
    check_causes(explanation)
    assert str(slow_call) not in Path("/sys/kernel/tracing/uprobe_events").read_text()


@pytest.mark.parametrize("words", ["--no-stacks --no-explain", "-g", "--call-graph dwarf"])
def test_other_ways_to_record_a_function(afar, slow_call, words):
    afar("latency", "record", "-o", "perf.data", "--function", f"{slow_call}:handle", *words.split(), slow_call)
    text = afar("latency", "report", "--functions", "-i", "perf.data").out
    assert rows_of(text)["handle"][0] == 21
    assert ("handle <- main" in text) == ("--no-stacks" not in words)


def test_a_board_s_function_is_timed_from_the_desk(afar, slow_call):
    build = afar.folder / "build"
    build.write_text(f'#!/bin/sh\nexec {afar.path} "$@"\n')
    words = ("--via", "sh -c", "--function", "descend", "--no-explain", "-o", "board.data", slow_call)
    afar("latency", "record", *words, env={"AFAR_BOARD_BUILD": str(build)})
    count, total, *_ = rows_of(afar("latency", "report", "-i", "board.data").out)["descend"]
    assert count == 3
    assert total >= 60
