"""--comms, --dsos, --symbols, --pid, --tid, -C and --time."""

import pytest
from perfdata import IN_KERNEL, IP, TID, Event, PerfData

TEXT = 0xFFFFFFFF81000000
EVERY_SAMPLE = list(range(11))


def recording():
    """Sample N has the period N + 1 and the time 100 + N seconds."""
    data = PerfData()
    data.kernel_mmap(TEXT, 0x1000)
    data.comm(7, "main")
    data.mmap(7, 0x1000, 0x1000, "/none/prog")
    data.mmap(7, 0x5000, 0x1000, "/none/lib.so")
    data.ksymbol(0xFFFFFFFFC0000000, 0x100, "pair<a, b>::swap")
    data.ksymbol(0xFFFFFFFFC0001000, 0x100, "other")
    data.comm(7, "pool 1", tid=8)
    data.comm(9, "child")
    places = {0: 0x5010, 1: 0xFFFFFFFFC0000010, 2: 0xFFFFFFFFC0001010}
    for number in EVERY_SAMPLE:
        pid, tid = {9: (7, 8), 10: (9, 9)}.get(number, (7, 7))
        mode = {"mode": IN_KERNEL} if number in (1, 2) else {}
        when = {"time": (100 + number) * 10**9, "cpu": number % 4, "period": number + 1}
        data.sample(pid, places.get(number, 0x1020), tid, **when, **mode)
    return data


@pytest.fixture
def shown(afar, tmp_path):
    recording().write(tmp_path / "perf.data")

    def numbers(*arguments):
        return [int(word) - 1 for word in afar("script", "-i", "perf.data", "-F", "period", *arguments).out.split()]

    return numbers


@pytest.mark.parametrize(
    ("option", "value", "expected"),
    [
        ("--comms", "child,pool 1", [9, 10]),
        ("--comms", "chil", []),
        ("--pid", "7", EVERY_SAMPLE[:10]),
        ("--tid", "8, 9", [9, 10]),
        ("--dsos", "lib.so", [0]),
        ("--dsos", "/none/lib.so", [0]),
        ("--symbols", "other", [2]),
        ("--symbols", "pair<a, b>::swap,other", [1, 2]),
        ("--symbols", "0xffffffffc0001000,0x5010", [0, 2]),
        ("--symbols", "0x0000000000000010", [0]),
        ("-C", "0,2-3", [0, 2, 3, 4, 6, 7, 8, 10]),
        ("-C", "4-4000000000", []),
        ("--time", "102,104", [2, 3, 4]),
        ("--time", "102.000000001,103.999999999", [3]),
        ("--time", ",101 109.5,", [0, 1, 10]),
        ("--time", "109", [9, 10]),
        ("--time", "20%", [0, 1]),
        ("--time", "20%/2", [2, 3]),
        ("--time", "10%/1,10%/10", [0, 9, 10]),
        ("--time", "0%-10%,35.5%-60%", [0, 4, 5]),
        ("--time", "0%-100%", EVERY_SAMPLE),
    ],
)
def test_one_filter(shown, option, value, expected):
    assert shown(option, value) == expected


def test_a_sample_must_pass_every_filter(shown):
    assert shown("--pid", "7", "-C", "1", "--time", "102,", "--dsos", "prog") == [5, 9]


def test_lists_in_files(shown, tmp_path):
    (tmp_path / "names").write_bytes(b"\xef\xbb\xbfpool 1\r\n\r\nnone")
    (tmp_path / "tids").write_bytes(b"9\r\n8")
    assert shown("--comms", "child,file://names") == [9, 10]
    assert shown("--tid", f"file://{tmp_path}/tids") == [9, 10]


def test_percentages_follow_the_recorded_span(shown, tmp_path):
    data = recording()
    data.features[21] = data.words([100 * 10**9, 120 * 10**9])
    data.write(tmp_path / "perf.data")
    assert shown("--time", "10%/2") == [2, 3]


def test_percentages_of_a_pipe_need_a_file(afar, shown, tmp_path):
    assert "save it to a file first" in afar("script", "--time", "10%", stdin=recording().as_pipe(), status=1).err
    (tmp_path / "perf.data").write_bytes(recording().as_pipe())
    assert shown("--time", "20%/2") == [2, 3]


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--comms", ",", "--comms: the list is empty"),
        ("--dsos", "file://none", "--dsos: none: No such file or directory"),
        ("--symbols", "file://perf.data", "--symbols: perf.data: not a text file"),
        ("--pid", "7,main", "--pid: 'main' is not the number of a process"),
        ("--tid", "4294967303", "--tid: '4294967303' is not the number"),
        ("-C", "3-1", "--cpu: '3-1' is neither"),
        ("-C", "1-", "--cpu: '1-' is neither"),
        ("-C", "0", "have no CPU; record with --sample-cpu"),
        ("--time", "1,2", "have no time; record with -T"),
        ("--time", "", "no range is given"),
        ("--time", "2,1", "'2,1' stops before it starts"),
        ("--time", "1,2,3", "is not START,STOP"),
        ("--time", "1.0000000001,", "at most 9 decimals"),
        ("--time", "99999999999,", "is not START,STOP"),
        ("--time", "10%/0", "is neither a slice"),
        ("--time", "10%,5", "'5' is neither a slice"),
        ("--time", "10%/11", "reaches past 100%"),
        ("--time", "10%/18446744073709551615", "reaches past 100%"),
        ("--time", "20%-10%", "stops before it starts"),
    ],
)
def test_a_bad_filter_is_refused(afar, tmp_path, option, value, message):
    PerfData(Event(sample_type=IP | TID)).write(tmp_path / "perf.data")
    assert message in afar("script", "-i", "perf.data", option, value, status=1).err
