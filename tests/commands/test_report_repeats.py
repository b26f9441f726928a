"""`report` only counts a sample that repeats an earlier one. Whatever tells two apart must still do so."""

import random
from collections import Counter

import perfdata as pd
import pytest
from perfdata import Event
from reporting import FUNCTIONS, USER_ADDRESS, Reporter, add_stack, recording


@pytest.fixture
def report(afar):
    return Reporter(afar)


@pytest.mark.parametrize("round_size", [50, 3001, 20000])
@pytest.mark.parametrize(
    ("jobs", "big_endian", "graph"), [(1, False, "none"), (3, True, "none"), (2, False, "graph,100")]
)
def test_a_repeat_counts_for_the_name_and_mapping_of_its_time(report, jobs, big_endian, graph, round_size):
    """Each thread has a buffer of its own, and the changes are in a third that is stored between them."""
    draw, data = random.Random(1), recording(big_endian=big_endian)
    names, file = {7: "prog", 8: "pool"}, "prog"
    samples, periods = Counter(), Counter()
    stored, buffers = data.records, {7: [], "changes": [], 8: []}
    for number in range(20000):
        tid, period = draw.choice([7, 8]), draw.randrange(50)
        data.records = buffers["changes"]
        if number % 1700 == 0:
            names[tid] = f"name{number % 3}"
            data.comm(7, names[tid], tid=tid)
        if number % 2300 == 0:
            file = f"file{number % 7}"
            data.mmap(7, 0x1000, 0x1000, f"/absent/{file}")
        data.records, address = buffers[tid], USER_ADDRESS + draw.randrange(9)
        data.sample(7, address, tid=tid, period=period, chain=[pd.USER, address, USER_ADDRESS])
        data.records = stored
        if number % round_size == 0 or number == 19999:
            for buffer in buffers.values():
                stored += buffer
                buffer.clear()
            data.round()
        samples[names[tid], file] += 1
        periods[names[tid], file] += period

    text = report(data, "-q", "--no-children", "-g", graph, "-F", "comm,dso,sample,period", "-j", jobs)
    rows = map(str.split, filter(None, text.splitlines()))
    found = {(comm, dso): (int(count), int(period)) for comm, dso, count, period in rows}
    assert found == {key: (samples[key], periods[key]) for key in samples}


@pytest.mark.parametrize("arguments", ["-n -g count,0", "--group -s pid,sym --no-children -g none", "-S copy,hash"])
@pytest.mark.parametrize("jobs", [1, 64])
def test_a_file_gives_what_a_pipe_gives_which_has_each_sample_resolved(report, arguments, jobs):
    """The samples first repeat, then differ for so long that the search for repeats is given up, and then repeat."""
    draw, data = random.Random(2), recording(Event(), Event("page-faults", config=2))
    for depth in [2] * 6000 + [12] * 6000 + [3] * 6000:
        stack = ";".join(draw.choices(FUNCTIONS, k=depth))
        add_stack(data, stack, draw.randint(1, 9), tid=draw.choice([7, 8]), event=draw.randrange(2), cpu=depth % 2)
    expected = report.run(None, *arguments.split(), path="-", stdin=data.as_pipe()).out
    assert "[k] copy" in expected
    assert report.run(data, *arguments.split(), "-j", jobs).out == expected


@pytest.mark.parametrize("first_leaf", [0, 1])
def test_a_chain_may_start_beside_the_sampled_address(report, first_leaf):
    data = recording()
    for number in range(6000):
        leaf = USER_ADDRESS + (first_leaf + number // 2) % 2
        data.sample(7, USER_ADDRESS + number % 2, chain=[pd.USER, leaf, USER_ADDRESS + 9])
    text = report(data, "-q", "--no-children", "-g", "folded,0,caller,count", "-s", "sym", "-j", 1)
    stacks = Counter(line for line in text.splitlines() if ";" in line)
    assert stacks == {"1500 0x523d;0x5234": 2, "1500 0x523d;0x5235": 2}


def test_a_chain_that_overruns_its_record_is_no_repeat(report):
    data = recording()
    for _ in range(3000):
        data.sample(7, USER_ADDRESS, chain=[pd.USER, USER_ADDRESS])
    data.records[-1] = data.records[-1][:-24] + data.words([3, pd.USER, USER_ADDRESS])
    assert "do not fit" in report.refusal(data, "--no-children", "-g", "none", "-j", 1)
