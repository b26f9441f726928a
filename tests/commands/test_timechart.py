"""timechart: the SVG is parsed, and its bars are measured."""

import re
from xml.etree import ElementTree

import pytest
from scheduling import Trace, at, one_program, two_threads

SVG = "{http://www.w3.org/2000/svg}"
LEFT, PLOT = 220, 960  # pixels, at the default width


@pytest.fixture
def chart(afar):
    def draw(trace, *arguments):
        done = afar("timechart", "-i", trace.write(afar.folder / "t.data"), "-o", "t.svg", *arguments)
        done.size = (afar.folder / "t.svg").stat().st_size
        done.root = ElementTree.parse(afar.folder / "t.svg").getroot()
        done.rows = {row.find(SVG + "text").text: row for row in done.root.iter(SVG + "g")}
        return done

    return draw


def path_of(parent, style):
    return "".join(path.get("d") for path in parent.findall(f"{SVG}path[@class='{style}']"))


def bars(row, style, length):
    """(start, end, height) of each, in milliseconds of a chart that is `length` of them wide."""
    found = re.findall(r"M([\d.]+) \d+H([\d.]+)v(\d+)", path_of(row, style))
    return [(*(round((float(x) - LEFT) * length / PLOT, 1) for x in bar[:2]), int(bar[2])) for bar in found]


def texts(row, tag):
    return [element.text for element in row.iter(SVG + tag)]


def test_each_state_is_where_it_happened(chart):
    done = chart(two_threads(Trace()))
    assert list(done.rows) == ["CPU 0", "reader[10]", "writer[20]"]
    reader, writer = done.rows["reader[10]"], done.rows["writer[20]"]
    assert bars(reader, "running", 18) == [(0, 2, 14), (5, 9, 14), (17, 18, 14)]
    assert bars(reader, "runnable", 18) == [(2, 5, 14), (15, 17, 14)]
    assert bars(reader, "blocked", 18) == [(9, 15, 14)]
    assert bars(writer, "sleeping", 18) == [(5, 11.5, 14), (17, 18, 14)]
    assert texts(reader, "title") == ["reader[10]\nrunning 7.000 ms\nrunnable 5.000 ms\nblocked 6.000 ms"]
    assert texts(done.rows["CPU 0"], "title")[:2] == ["reader[10] 2.000 ms", "writer[20] 3.000 ms"]
    # Of three wake-ups, the interrupt's comes from no thread.
    assert (path_of(done.root, "arrow").count("V"), path_of(done.root, "head").count("l2")) == (2, 3)


def test_process_width_and_time(chart):
    trace = two_threads(Trace())
    assert list(chart(trace, "-p", "writer").rows) == list(chart(trace, "-p", "20").rows) == ["CPU 0", "writer[20]"]
    assert chart(trace, "-w", "2000").root.get("width") == "2000"
    assert bars(chart(trace, "--time", "100.006,100.016").rows["reader[10]"], "running", 10) == [(0, 3, 14)]


def test_idle_states_and_frequencies(chart):
    trace = Trace("power:cpu_idle", "power:cpu_frequency")
    trace.hit("power:cpu_frequency", 0, 0, 0, state=1_000_000, cpu_id=1)
    trace.hit("power:cpu_idle", 2, 1, 0, state=1, cpu_id=1)
    trace.hit("power:cpu_frequency", 5, 0, 0, state=2_000_000, cpu_id=1)
    trace.hit("power:cpu_idle", 10, 1, 0, state=2**32 - 1, cpu_id=1)
    rows = chart(trace, "-P").rows
    assert bars(rows["CPU 1 frequency"], "frequency", 10) == [(0, 5, 7), (5, 10, 14)]
    assert texts(rows["CPU 1 frequency"], "text")[1:] == ["1000 MHz", "2000 MHz"]
    assert (bars(rows["CPU 1 idle"], "idle", 10), texts(rows["CPU 1 idle"], "text")[1]) == ([(2, 10, 14)], "C1")
    assert list(chart(trace, "-T").rows) == ["CPU 0", "CPU 1"]


def test_the_power_events_of_old_kernels(chart):
    trace = Trace("power:power_start", "power:power_end")
    trace.hit("power:power_start", 0, 0, 0, state=2)
    trace.hit("power:power_end", 4, 0, 0)
    assert bars(chart(trace).rows["CPU 0 idle"], "idle", 4) == [(0, 4, 14)]


def test_lost_events_are_a_gap(chart):
    trace = Trace()
    trace.change(0, 0, 10, "S", 20)
    trace.change(2, 0, 20, "S", 0)
    trace.lost(9, time=at(8), cpu=0)
    trace.change(9, 0, 0, "R", 10)
    trace.change(10, 0, 10, "S", 0)
    done = chart(trace)
    assert bars(done.rows["other10[10]"], "sleeping", 10) == [(0, 2, 14)]
    gap = done.root.findall(f"{SVG}rect[@class='gap']")[-1]
    assert (float(gap.get("x")), float(gap.get("width"))) == (LEFT + 0.2 * PLOT, 0.6 * PLOT)


def test_names_stay_text(chart):
    trace = two_threads(Trace())
    trace.comm(10, b'<a>&"\x1b\xff\xc3\xa9', time=at(1))
    assert '<a>&"\\x1b\\xffé[10]' in chart(trace).rows


def test_what_is_thinner_than_a_pixel_becomes_a_share(chart):
    trace = Trace("sched:sched_switch")
    for step in range(6000):
        trace.change(step, 0, 20, "R", 10)
        trace.change(step + 0.5, 0, 10, "S", 20)
    done = chart(trace)
    assert done.size < 60_000
    assert {height for _, _, height in bars(done.rows["other10[10]"], "running", 6000)[:-1]} <= {6, 7, 8}


def test_too_many_tasks_keep_the_busiest_and_say_so(chart):
    trace = Trace("sched:sched_switch")
    for step in range(20000):
        trace.change(step + 500 * (step > 7000), 0, 100 + step, "S", 101 + step)
    done = chart(trace)
    assert done.size < 5_000_000 and "other7101[7101]" in done.rows
    assert "tasks that ran longest, of 20000" in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-w", "10"], "--width: 10 is not from"),
        (["-p", "nobody"], "no task in the chart's time"),
        (["--time", "200,"], "within --time"),
        (["-o", "missing/t.svg"], "cannot write missing/t.svg"),
        (["-o", "./t.data"], "./t.data: is the input"),
    ],
)
def test_refusals_leave_the_old_chart(afar, arguments, message):
    (afar.folder / "output.svg").write_text("old")
    path = two_threads(Trace()).write(afar.folder / "t.data")
    assert message in afar("timechart", "-i", path, *arguments, status=1).err
    assert (afar.folder / "output.svg").read_text() == "old"


def test_what_a_recording_of_one_program_does_not_show_is_unknown(chart):
    rows = chart(one_program(Trace())).rows
    assert list(rows) == ["CPU 0", "CPU 1", "hopper[10]"]
    assert texts(rows["CPU 0"], "title") == texts(rows["CPU 1"], "title") == ["hopper[10] 1.000 ms"]
    assert (bars(rows["CPU 0"], "unknown", 10), bars(rows["CPU 1"], "unknown", 10)) == ([(0, 9, 14)], [(1, 10, 14)])
    assert bars(rows["hopper[10]"], "sleeping", 10) == [(1, 9, 14)]


def test_a_return_that_is_not_recorded_leaves_the_absence_unknown(chart):
    trace = one_program(Trace(), switch_records=False)
    trace.wake(12, 0, 10, 21)
    trace.change(15, 0, 10, "S", 0)
    rows = chart(trace).rows
    assert texts(rows["CPU 1"], "title") == ["hopper[10] 1.000 ms"]
    assert texts(rows["hopper[10]"], "title") == ["hopper[10]\nrunning 4.000 ms\nunknown 11.000 ms"]


def test_a_recorded_thread_stops_running_when_it_exits(chart):
    trace = one_program(Trace())
    trace.thread(11, "child")
    trace.switch(11, False, time=at(11), cpu=0)
    trace.exit(11, time=at(13))
    trace.switch(10, False, time=at(20), cpu=1)
    assert texts(chart(trace).rows["child[11]"], "title") == ["child[11]\nrunning 2.000 ms"]


def test_a_thread_that_moves_to_a_cpu_that_is_not_recorded_is_unknown_there(chart):
    trace = Trace()
    trace.change(0, 0, 0, "R", 10)
    trace.change(1, 0, 10, "R", 20)
    trace.migrate(2, 0, 20, 10, 3)
    trace.change(9, 0, 20, "S", 10)
    trace.change(10, 0, 10, "S", 0)
    totals = texts(chart(trace).rows["other10[10]"], "title")
    assert totals == ["other10[10]\nrunning 2.000 ms\nrunnable 1.000 ms\nunknown 7.000 ms"]
