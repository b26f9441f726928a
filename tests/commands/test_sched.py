"""sched timehist, latency and map, on recordings whose every number is known."""

import pytest
from perfdata import KERNEL, PerfData
from scheduling import Trace, at, one_program, two_threads

HISTORY = """\
           time    cpu  task name                       wait time  sch delay   run time
                        [tid/pid]                          (msec)     (msec)     (msec)
--------------- ------  ------------------------------  ---------  ---------  ---------
     100.000000 [0000]  <idle>                              0.000      0.000      0.000
     100.002000 [0000]  reader[10]                          0.000      0.000      2.000
     100.005000 [0000]  writer[20]                          0.000      1.000      3.000
     100.009000 [0000]  reader[10]                          3.000      3.000      4.000
     100.012000 [0000]  <idle>                              9.000      9.000      3.000
     100.017000 [0000]  writer[20]                          7.000      0.500      5.000
     100.018000 [0000]  reader[10]                          8.000      2.000      1.000
""".splitlines()


@pytest.fixture
def sched(afar):
    def run(trace, *arguments, **options):
        done = afar("sched", "-i", trace.write(afar.folder / "sched.data"), *arguments, **options)
        done.lines = [line.rstrip() for line in done.out.splitlines()]
        done.rows = [" ".join(line.split()) for line in done.lines]
        return done

    return run


@pytest.mark.parametrize("options", [{}, {"big_endian": True}, {"backward": True}])
def test_timehist_reads_fields_by_name_in_either_byte_order(sched, options):
    done = sched(two_threads(Trace(**options)), "timehist")
    assert (done.lines, done.err) == (HISTORY, "")


def test_old_kernels_have_sched_wakeup_and_other_state_bits(sched):
    states = {"S": 1, "D": 2, "x": 64, "K": 128, "N": 1024}
    trace = Trace("sched:sched_switch", "sched:sched_wakeup", states=states)
    trace.change(0, 0, 0, "R", 10)
    trace.wake(0.5, 0, 10, 20, "sched:sched_wakeup", success=0)
    trace.wake(1, 0, 10, 20, "sched:sched_wakeup")
    trace.change(2, 0, 10, "DK", 20)
    trace.change(3, 0, 20, "DN", 30)
    trace.change(4, 0, 30, "x", 0)
    assert sched(trace, "timehist", "--state").rows[4:] == [
        "100.002000 [0000] other10[10] 0.000 0.000 2.000 D",
        "100.003000 [0000] other20[20] 0.000 1.000 1.000 I",
        "100.004000 [0000] other30[30] 0.000 0.000 1.000 X",
    ]


def test_wakeups_migrations_and_further_columns(sched):
    trace = Trace()
    trace.thread(11, "worker", pid=10)
    trace.change(0, 1, 0, "R", 30)
    trace.wake(1, 0, 20, 11)
    trace.migrate(3, 0, 20, 11, to=1)
    trace.change(4, 1, 30, "S", 11)
    trace.change(9, 1, 11, "D", 0, process=10)
    assert sched(trace, "timehist", "-wMnP", "--state", "--show-prio", "-t", "11").rows[3:] == [
        "100.001000 [0000] [20] awakened: worker[11/10]",
        "100.003000 [0000] [20] migrated: worker[11/10] cpu 0 => 1",
        "100.009000 [0001] worker[11/10] 120 0.000 3.000 5.000 2.000 D next: swapper[0]",
    ]
    assert "[0001]   s     worker" in sched(trace, "timehist", "-V", "-p", "10").out
    assert sched(trace, "timehist", "-C", "0").rows[3:] == []


def test_summary(sched):
    trace = two_threads(Trace())
    done = sched(trace, "timehist", "-s")
    assert done.rows[5:7] == [
        "reader[10] -1 3 7.000 1.000 2.333 4.000 37.80 0",
        "writer[20] -1 2 8.000 3.000 4.000 5.000 25.00 0",
    ]
    assert "CPU 0 idle for 3.000 msec ( 16.67%)" in done.rows
    assert "Total number of context switches: 5" in done.rows
    assert sched(trace, "timehist", "-S").lines == HISTORY + done.lines
    assert "reader[10] -1 3 7.000 0.000 8.000 3.000 5.000" in sched(trace, "timehist", "-s", "--state").rows


def test_stacks_leave_out_the_scheduler(sched):
    trace = Trace(stacks=True)
    names = ["__schedule", "schedule", "pipe_read", "vfs_read", "ksys_read"]
    for number, name in enumerate(names):
        trace.ksymbol(0xFFFF0000 + 0x100 * number, 0x100, name, time=0)
    trace.change(0, 0, 10, "S", 0, chain=[KERNEL, *range(0xFFFF0010, 0xFFFF0500, 0x100)])
    assert sched(trace, "timehist").rows[3].endswith("0.000 pipe_read <- vfs_read <- ksys_read")
    assert sched(trace, "timehist", "-g", "--max-stack", "1").rows[3].endswith("0.000 pipe_read")
    assert sched(trace, "timehist", "--no-call-graph").rows[3].endswith("0.000")


def test_time_cuts_runs_but_knows_what_came_before(sched):
    trace = two_threads(Trace())
    trace.clock(86400 * 10**9, at(0))
    assert sched(trace, "timehist", "--tod", "--utc", "--time", "00:00:00.007,00:00:00.014").rows[3:] == [
        "1970-01-02 00:00:00.009000Z [0000] reader[10] 3.000 3.000 2.000",
        "1970-01-02 00:00:00.012000Z [0000] <idle> 9.000 9.000 3.000",
        "1970-01-02 00:00:00.014000Z [0000] writer[20] 7.000 0.500 2.000",
    ]


def test_a_thread_keeps_its_history_through_its_exit(sched):
    trace = Trace()
    trace.thread(10, "brief")
    trace.change(0, 0, 10, "S", 0)
    trace.change(5, 0, 0, "R", 10)
    trace.exit(10, time=at(6))
    trace.change(7, 0, 10, "Z", 0)
    trace.fork(10, 1, time=at(8))
    trace.change(9, 0, 0, "R", 10)
    trace.change(10, 0, 10, "S", 0)
    rows = sched(trace, "timehist", "-t", "10").rows
    assert rows[4:] == [
        "100.007000 [0000] brief[10] 5.000 0.000 2.000",
        "100.010000 [0000] brief[10] 0.000 0.000 1.000",
    ]


def test_lost_events_are_a_gap_and_no_long_sleep(sched):
    trace = Trace()
    trace.change(0, 0, 10, "R", 20)
    trace.lost(42, time=at(500), cpu=0)
    trace.change(501, 0, 20, "S", 10)
    trace.change(503, 0, 10, "S", 0)
    assert sched(trace, "timehist").rows[4:] == [
        "100.500000 lost 42 events on cpu 0",
        "100.501000 [0000] other20[20] 0.000 0.000 0.000",
        "100.503000 [0000] other10[10] 0.000 0.000 2.000",
    ]
    assert "100.500000 secs lost 42 events on cpu 0" in sched(trace, "map").rows
    assert "TOTAL: | 2.000 ms | 0 |" in sched(trace, "latency").rows


@pytest.mark.parametrize(("records", "row"), [(False, "] 0.000 0.000 0.000"), (True, "97.000 0.000 3.000")])
def test_a_recording_of_one_thread_does_not_call_its_sleep_a_run(sched, records, row):
    trace = Trace()
    trace.change(0, 0, 10, "S", 0)
    if records:
        trace.switch(10, out=False, time=at(97))
    trace.change(100, 0, 10, "S", 0)
    done = sched(trace, "timehist")
    assert done.rows[4].endswith(row)
    assert ("lacks the switch to a thread" in done.err) != records


def test_a_preemption_whose_end_is_not_recorded_is_no_run(sched):
    trace = Trace()
    trace.change(0, 0, 10, "R", 20)
    trace.change(100, 0, 10, "S", 0)
    assert sched(trace, "timehist").rows[4].endswith("] 0.000 0.000 0.000")
    assert not [row for row in sched(trace, "latency").rows if row.startswith("other")]


def test_a_thread_woken_on_an_idle_cpu_starts_at_once_if_the_switch_is_missing(sched):
    trace = Trace()
    trace.change(0, 0, 10, "S", 0)
    trace.wake(7, 1, 20, 10)
    trace.change(10, 0, 10, "S", 0)
    assert sched(trace, "timehist").rows[4].endswith("] 7.000 0.000 3.000")


def test_a_thread_that_is_not_recorded_is_not_left_on_its_cpu(sched):
    trace = one_program(Trace())
    assert [row.split(" 100.")[0] for row in sched(trace, "map").rows] == ["*A0", "*B0", "*."]
    assert "TOTAL: | 2.000 ms | 0 |" in sched(trace, "latency").rows
    assert "CPU 1 idle time was not recorded" in sched(trace, "timehist", "-s").rows


def test_ids_from_another_namespace_do_not_misname_threads(sched):
    trace = Trace()
    trace.thread(2, "inside")
    trace.threads |= {2: "kthreadd", 500: "inside"}
    trace.hit("sched:sched_switch", 0, 0, 2, prev_comm=b"inside", prev_pid=500, next_comm=b"kthreadd", next_pid=2)
    trace.hit("sched:sched_switch", 1, 0, 0, prev_comm=b"kthreadd", prev_pid=2, next_comm=b"swapper")
    assert [row.split()[2] for row in sched(trace, "timehist").rows[3:]] == ["inside[500]", "kthreadd[2]"]


def test_a_second_wakeup_shows_that_the_thread_ran_unseen(sched):
    trace = Trace()
    trace.change(0, 0, 0, "R", 10)
    trace.wake(1, 0, 10, 20)
    trace.wake(50, 0, 10, 20)
    trace.change(51, 0, 10, "S", 20)
    trace.change(53, 0, 20, "S", 0)
    assert sched(trace, "timehist").rows[-1].endswith("0.000 1.000 2.000")


def test_a_sample_whose_raw_data_overruns_it_is_an_error(sched):
    trace = two_threads(Trace())
    trace.records[-1] = trace.records[-1][:56] + trace.pack("I", 1000) + trace.records[-1][60:]
    done = sched(trace, "timehist", status=1)
    assert done.lines == HISTORY[:-1] and "do not fit" in done.err


def test_latency(sched):
    trace = two_threads(Trace())
    assert sched(trace, "latency").rows[4:8:1] == [
        "reader:10 | 7.000 ms | 2 | 2.500 ms | 3.000 ms | 100.002000 s | 100.005000 s |",
        "writer:20 | 8.000 ms | 2 | 750.000 us | 1.000 ms | 100.001000 s | 100.002000 s |",
        "-" * 138,
        "TOTAL: | 15.000 ms | 4 |",
    ]
    assert sched(trace, "latency", "-s", "runtime").rows[4].startswith("writer")
    assert "TOTAL: | 4.000 ms | 1 |" in sched(trace, "latency", "--time", "100.014,").rows
    trace.comm(20, "reader", time=at(19))
    assert sched(trace, "latency").rows[4].startswith("reader:(2) | 15.000 ms | 4 | 1.625 ms | 3.000 ms")
    assert sched(trace, "latency", "-p").rows[5].startswith("reader:20 ")


def test_map(sched):
    trace = Trace()
    trace.change(0, 2, 0, "R", 10)
    trace.change(1, 0, 0, "R", 20)
    trace.change(2, 2, 10, "S", 0)
    assert sched(trace, "map").lines == [
        "          *A0     100.000000 secs A0 => other10:10",
        "  *B0      A0     100.001000 secs B0 => other20:20",
        "   B0     *.      100.002000 secs .  => swapper:0",
    ]
    assert sched(trace, "map", "--compact", "--cpus", "0").lines == [
        "   A0 *B0     100.001000 secs B0 => other20:20 (CPU 0)"
    ]


@pytest.mark.parametrize("view", [("timehist", "-wnS"), ("latency",), ("map",)])
def test_output_is_harmless_and_the_same_on_any_number_of_threads(sched, view):
    trace = Trace()
    trace.thread(10, "\x1b[2J")
    for step in range(1500):
        trace.wake(step, 0, 10 + step % 3, 10 + (step + 1) % 3)
        trace.change(step + 0.5, 0, 10 + step % 3, "S", 10 + (step + 1) % 3)
    alone = sched(trace, *view, "-j1").out
    assert "\\x1b[2J" in alone and "\x1b" not in alone
    assert sched(trace, *view, "-j4").out == alone


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["latency", "-s", "size"], "'size' is none of avg"),
        (["timehist", "--tod"], "has no clock data"),
        (["timehist", "-I"], "-I is an option of perf sched timehist"),
        (["replay"], "'sched replay' is a command of perf"),
        ([], "sched needs a command"),
    ],
)
def test_refusals(sched, arguments, message):
    assert message in sched(two_threads(Trace()), *arguments, status=1).err


def test_a_recording_without_switches_is_refused(sched):
    assert "has no sched:sched_switch events" in sched(PerfData(), "timehist", status=1).err


def test_an_impossible_cpu_is_skipped(sched):
    trace = two_threads(Trace())
    trace.change(20, 2**31, 0, "R", 10)
    done = sched(trace, "timehist")
    assert done.lines == HISTORY and "skipped 1 events" in done.err
