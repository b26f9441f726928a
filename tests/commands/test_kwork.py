"""afar kwork on made-up recordings. tests/guests/test_latency.py compares real ones with perf."""

import pytest
from latencies import work_rows
from scheduling import FIELDS, Trace, at

EVENTS = [name for name in FIELDS if name.startswith(("irq:", "workqueue:"))]
FLUSH = 0xFFFFFFFF81000100


def irq(trace, start, end, cpu=0, number=5, name=b"eth0"):
    if start is not None:
        trace.hit("irq:irq_handler_entry", start, cpu, 0, irq=number, name=name)
    if end is not None:
        trace.hit("irq:irq_handler_exit", end, cpu, 0, irq=number)


def busy_kernel(**options):
    trace = Trace(*EVENTS, **options)
    trace.kernel_mmap(0xFFFFFFFF81000000, 0x1000)
    irq(trace, 0, 1)
    for time, step in ((2, "raise"), (3, "raise"), (4, "entry")):
        trace.hit(f"irq:softirq_{step}", time, 0, 0, vec=9)
    irq(trace, 5, 7)
    trace.hit("irq:softirq_exit", 8, 0, 0, vec=9)
    for time, cpu, step in ((9, 0, "activate_work"), (10, 1, "execute_start"), (20, 0, "execute_end")):
        trace.hit(f"workqueue:workqueue_{step}", time, cpu, 30, work=0x1234, function=FLUSH)
    return trace


@pytest.fixture
def kwork(afar):
    (afar.folder / "kallsyms").write_text(f"ffffffff81000000 T _text\n{FLUSH:x} t flush\nffffffff81000fff T _etext\n")

    def run(trace, *words, **options):
        trace.write(afar.folder / "perf.data")
        return afar("kwork", *words, "--kallsyms", "kallsyms", "-i", "perf.data", **options)

    return run


@pytest.mark.parametrize("big_endian", [False, True])
def test_report_sums_each_work_on_each_cpu(kwork, big_endian):
    text = kwork(busy_kernel(big_endian=big_endian, backward=big_endian), "report", "-S").out
    assert work_rows(text) == [
        ("(w)flush", "0001", "10.000 ms", "1", "10.000 ms", "100.010000 s", "100.020000 s"),
        ("(s)RCU:9", "0000", "4.000 ms", "1", "4.000 ms", "100.004000 s", "100.008000 s"),
        ("eth0:5", "0000", "3.000 ms", "2", "2.000 ms", "100.005000 s", "100.007000 s"),
    ]
    assert "17.000 (85.000% load average)" in text


def test_a_delay_counts_from_the_first_raise_and_across_cpus(kwork):
    rows = work_rows(kwork(busy_kernel(), "latency").out)
    assert [row[:3] for row in rows] == [("(s)RCU:9", "0000", "2.000 ms"), ("(w)flush", "0001", "1.000 ms")]


def test_a_table_without_delays_says_why(kwork):
    assert kwork(busy_kernel(), "latency").err == ""
    done = kwork(busy_kernel(), "-k", "irq", "latency")
    assert work_rows(done.out) == []
    assert "no run has a known delay" in done.err


def test_timehist_lists_runs_by_their_ends(kwork):
    assert [line.split() for line in kwork(busy_kernel(), "timehist").out.splitlines()[3:]] == [
        ["100.000000", "100.001000", "[0000]", "eth0:5", "1.000"],
        ["100.005000", "100.007000", "[0000]", "eth0:5", "2.000"],
        ["100.004000", "100.008000", "[0000]", "(s)RCU:9", "4.000", "2.000"],
        ["100.010000", "100.020000", "[0001]", "(w)flush", "10.000", "1.000"],
    ]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("-k irq,softirq report", "(s)RCU:9 eth0:5"),
        ("report -k workqueue", "(w)flush"),
        ("report -n RCU", "(s)RCU:9"),
        ("report -C 1", "(w)flush"),
        ("report --time ,100.0075", "eth0:5"),
        ("report -s count,max", "eth0:5 (w)flush (s)RCU:9"),
    ],
)
def test_choosing_and_sorting(kwork, words, names):
    assert [row[0] for row in work_rows(kwork(busy_kernel(), *words.split()).out)] == names.split()


def test_no_duration_is_made_of_two_runs(kwork):
    trace = Trace(*EVENTS)
    irq(trace, None, 0)
    irq(trace, 1, 2)
    irq(trace, 3, None)
    irq(trace, None, 50, number=6)
    irq(trace, 60, None)
    trace.lost(2, time=at(90), cpu=0)
    irq(trace, None, 91)
    irq(trace, 92, None)
    assert [row[2:4] for row in work_rows(kwork(trace, "report").out)] == [("1.000 ms", "1")]


def test_names_stay_text(kwork):
    trace = Trace(*EVENTS)
    irq(trace, 0, 1, name=b"\x1b[2J")
    assert work_rows(kwork(trace, "report").out)[0][0] == r"\x1b[2J:5"


def test_mistakes_are_named(kwork):
    assert "none of runtime, max and count" in kwork(busy_kernel(), "report", "-s", "avg", status=1).err
    assert "none of irq, softirq and workqueue" in kwork(busy_kernel(), "-k", "sched", "report", status=1).err
    assert "afar kwork record" in kwork(Trace(), "report", status=1).err
