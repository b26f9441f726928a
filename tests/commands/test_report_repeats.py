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


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("jobs", [1, 3])
def test_a_repeat_counts_for_the_name_and_mapping_of_its_time(report, jobs, big_endian):
    draw, data = random.Random(1), recording(big_endian=big_endian)
    names, file = {7: "prog", 8: "pool"}, "prog"
    samples, periods = Counter(), Counter()
    for number in range(20000):
        tid, period = draw.choice([7, 8]), draw.randrange(50)
        if number % 1700 == 0:
            names[tid] = f"name{number % 3}"
            data.comm(7, names[tid], tid=tid)
        if number % 2300 == 0:
            file = f"file{number % 7}"
            data.mmap(7, 0x1000, 0x1000, f"/absent/{file}")
        data.sample(7, USER_ADDRESS, tid=tid, period=period, chain=[pd.USER, USER_ADDRESS])
        samples[names[tid], file] += 1
        periods[names[tid], file] += period

    text = report(data, "-q", "--no-children", "-g", "none", "-F", "comm,dso,sample,period", "-j", jobs)
    found = {
        (comm, dso): (int(count), int(period)) for comm, dso, count, period in map(str.split, text.split("\n")[1:-1])
    }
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


def test_a_chain_that_overruns_its_record_is_no_repeat(report):
    data = recording()
    for _ in range(3000):
        data.sample(7, USER_ADDRESS, chain=[pd.USER, USER_ADDRESS])
    data.records[-1] = data.records[-1][:-24] + data.words([3, pd.USER, USER_ADDRESS])
    assert "do not fit" in report.refusal(data, "--no-children", "-g", "none", "-j", 1)
