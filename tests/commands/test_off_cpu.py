"""The events offcpu-time and wall-time, on recordings whose every number is known."""

import pytest
from perfdata import IN_KERNEL, KERNEL, SAMPLE_ID_ALL, Event, PerfData
from scheduling import Trace, at

CONTEXT_SWITCH = 26
FUNCTIONS = {name: 0xFFFF0010 + 0x100 * number for number, name in enumerate(["main", "nap", "work", "doze"])}


def name_functions(data):
    for name, address in FUNCTIONS.items():
        data.ksymbol(address - 0x10, 0x100, name, time=0)
    return data


def chain(function):
    return [KERNEL, FUNCTIONS[function], FUNCTIONS["main"]]


class Recording(PerfData):
    """As `record --off-cpu` makes it."""

    def __init__(self, **options):
        clock = Event(period=10**6, flags=(SAMPLE_ID_ALL, CONTEXT_SWITCH))
        super().__init__(clock, Event("context-switches", config=3, period=1), **options)
        name_functions(self)

    def leave(self, time, tid, function, preempted=False):
        self.sample(tid, FUNCTIONS[function], time=at(time), event=1, mode=IN_KERNEL, chain=chain(function))
        self.switch(tid, out=True, preempted=preempted, time=at(time) + 1)

    def come(self, time, tid):
        self.switch(tid, out=False, time=at(time))

    def run(self, time, tid, function):
        self.sample(tid, FUNCTIONS[function], time=at(time), mode=IN_KERNEL, chain=chain(function))


def story(**options):
    data = Recording(**options)
    data.comm(7, "prog", exec=True, time=at(0))
    data.leave(1, 8, "doze")
    data.run(2, 7, "work")
    data.leave(3, 7, "nap")
    data.come(103, 7)
    data.run(104, 7, "work")
    data.leave(105, 7, "work", preempted=True)
    data.come(125, 7)
    data.exit(7, time=at(126))
    return data


@pytest.fixture
def samples(afar):
    def read(data, *arguments):
        """Each as "TID EVENT MILLISECONDS FRAME...", for script's samples."""
        path = data.write(afar.folder / "t.data")
        text = afar("script", "-i", path, "-F", "tid,period,event,ip,sym", *arguments).out
        blocks = [block.split() for block in text.split("\n\n") if block]
        return [" ".join([words[0], words[2][:-1], f"{int(words[1]) / 1e6:g}", *words[4::2]]) for words in blocks]

    return read


@pytest.mark.parametrize("big_endian", [False, True])
def test_absences_are_samples_and_a_thread_asleep_at_the_end_counts(samples, big_endian):
    assert samples(story(big_endian=big_endian)) == [
        "7 cpu-clock 1 work main",
        "7 offcpu-time 100 [blocked] nap main",
        "7 cpu-clock 1 work main",
        "7 offcpu-time 20 [preempted] work main",
        "8 offcpu-time 125 [blocked] doze main",
    ]


def test_wall_time_accounts_for_all_of_a_thread(samples):
    assert samples(story(), "--wall", "--tid", "7") == [
        "7 wall-time 2 work main",
        "7 wall-time 100 [blocked] nap main",
        "7 wall-time 2 work main",
        "7 wall-time 20 [preempted] work main",
        "7 wall-time 2 [running]",
    ]


def test_filters_cut_absences_to_their_times(samples):
    assert samples(story(), "--time", "100.050,100.060 100.070,100.075", "--max-stack", "2") == [
        "7 offcpu-time 15 [blocked] nap",
        "8 offcpu-time 15 [blocked] doze",
    ]
    assert samples(story(), "-S", "[preempted]") == ["7 offcpu-time 20 [preempted] work main"]


def test_report_weighs_by_time(afar):
    path = story().write(afar.folder / "t.data")
    out = afar("report", "-i", path, "--stdio", "-g", "none", "--sort", "sym").out
    table = [" ".join(line.split()) for line in out.split("of event 'offcpu-time'")[1].splitlines()]
    assert "# Event count (approx.): 245000000" in table
    assert {"91.84% 91.84% [k] [blocked]", "8.16% 8.16% [k] [preempted]", "40.82% 0.00% [k] nap"} <= set(table)
    assert "context-switches" not in out
    assert afar("report", "-i", path, "--stdio", "--wall").out.count("of event") == 1


def test_the_recorded_events_stay_in_reach(afar, samples):
    assert [line.split()[1] for line in samples(story(), "--no-off-cpu")].count("context-switches") == 3
    for command in (["script", "-D"], ["report", "--stats"], ["doctor"]):
        out = afar(*command, "-i", "t.data").out
        assert "offcpu" not in out and "[blocked]" not in out


def test_a_copy_has_only_the_recorded_events(afar, samples):
    samples(story())
    afar("inject", "-b", "-i", "t.data", "-o", "copy.data")
    assert afar("evlist", "-i", "copy.data").out == "cpu-clock\ncontext-switches\noffcpu-time\n"
    assert "offcpu" not in afar("report", "--header-only", "-i", "copy.data").out
    assert afar("script", "-i", "copy.data").out == afar("script", "-i", "t.data").out


def test_lost_records_are_no_long_sleep(samples):
    data = Recording()
    data.leave(0, 7, "nap")
    data.run(10, 8, "work")
    data.lost(5, time=at(500))
    data.come(600, 7)
    assert samples(data, "--tid", "7") == ["7 offcpu-time 10 [blocked] nap main", "7 offcpu-time 590 [lost]"]


def switches(arrivals):
    trace = name_functions(Trace("sched:sched_switch", stacks=True))
    trace.change(3, 0, 7, "S", 0, chain=chain("nap"))
    if arrivals:
        trace.change(103, 0, 0, "R", 7)
    trace.change(105, 0, 7, "R", 0, chain=chain("work"))
    if arrivals:
        trace.change(125, 0, 0, "R", 7)
    trace.change(126, 0, 7, "Z", 0)
    trace.change(200, 0, 0, "R", 9)
    return trace


def test_sched_switch_gives_the_same_view(afar, samples):
    found = [line for line in samples(switches(arrivals=True), "--off-cpu") if "offcpu" in line]
    assert found == [line for line in samples(story(), "--tid", "7") if "offcpu" in line]
    path = switches(arrivals=True).write(afar.folder / "t.data")
    assert "offcpu-time" in afar("report", "-i", path, "--stdio").out
    assert "offcpu-time" not in afar("script", "-i", path).out


def test_missing_returns_are_told(afar, samples):
    assert "7 offcpu-time 102 [blocked] nap main" in samples(switches(arrivals=False), "--off-cpu")
    assert "lacks a thread's return to the CPU 2 times" in afar("report", "-i", "t.data", "--stdio").err


def test_stacks_are_named_across_batches_on_any_number_of_threads(samples):
    data = Recording()
    data.leave(0, 8, "doze")
    for step in range(1000):
        data.leave(step, 7, "nap")
        data.come(step + 0.5, 7)
    found = samples(data, "-j1")
    assert found == ["7 offcpu-time 0.5 [blocked] nap main"] * 1000 + ["8 offcpu-time 999.5 [blocked] doze main"]
    assert samples(data, "-j4") == found


def test_wall_needs_switches(afar):
    data = PerfData()
    data.sample(7, 0x1000)
    path = data.write(afar.folder / "t.data")
    assert "record with --off-cpu" in afar("report", "-i", path, "--wall", status=1).err
