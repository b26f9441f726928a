"""Times of day: in script's output, and in --time."""

from datetime import datetime

import pytest
from perfdata import PerfData

BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}


def recording(afar, start, step=1, count=6):
    """Samples at 100 s, 100 + step s and so on, of which the first is at the moment `start`."""
    data = PerfData()
    data.clock(int(datetime.fromisoformat(start).timestamp()) * 10**9, 100 * 10**9)
    for number in range(count):
        data.sample(7, 0x1000, time=(100 + number * step) * 10**9 + 250_000)
    data.write(afar.folder / "perf.data")
    return data


def script(afar, *arguments, **options):
    return afar("script", "-i", "perf.data", *arguments, **options)


def seconds(afar, *arguments, env=None):
    return [int(float(word[:-1])) for word in script(afar, "-F", "time", *arguments, env=env).out.split()]


def test_a_recording_without_a_zone_is_shown_in_ours_with_a_note(afar):
    recording(afar, "2024-03-01T13:00:00+00:00", count=1)
    done = script(afar, "-F", "tod", env=BERLIN)
    assert done.out == "2024-03-01 14:00:00.000250 \n"
    assert "does not tell its time zone" in done.err and "CET, +0100" in done.err


def test_utc_is_labelled(afar):
    recording(afar, "2024-03-01T13:00:00+00:00", count=1)
    done = script(afar, "-F", "tod", "--utc", "--ns", env=BERLIN)
    assert (done.out, done.err) == ("2024-03-01 13:00:00.000250000Z \n", "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("14:00:01,14:00:03", [101, 102]),
        ("14:00:01.0003,14:00:03.0003", [102, 103]),
        ("14:00:04,", [104, 105]),
        (",14:00:01", [100]),
        ("9:00,14:00:02", [100, 101]),
        ("13:00:04Z,15:00:05+02", [104]),
        ("2024-03-01T14:00:02,14:00:04", [102, 103]),
        ("2024-03-01 14:00:02,2024-03-01 08:00:03-05:00", [102]),
        ("2024-03-01,2024-03-02", [100, 101, 102, 103, 104, 105]),
        ("2024-03-02,", []),
        ("1969-01-01,9999-12-31", [100, 101, 102, 103, 104, 105]),
        ("14:00:04,105 100,14:00:01", [100, 104]),
    ],
)
def test_time_takes_the_wall_clock(afar, text, expected):
    recording(afar, "2024-03-01T13:00:00+00:00")
    assert seconds(afar, "--time", text, env=BERLIN) == expected


def test_utc_changes_how_time_is_read(afar):
    recording(afar, "2024-03-01T13:00:00+00:00")
    assert seconds(afar, "--utc", "--time", "13:00:01,13:00:02", env=BERLIN) == [101]
    assert "Samples: 2 " in afar("report", "-i", "perf.data", "--stdio", "--utc", "--time", "13:00:01,13:00:03").out


def test_a_range_may_cross_midnight(afar):
    recording(afar, "2024-02-29T23:59:57+00:00")
    assert seconds(afar, "--utc", "--time", "23:59:59,00:00:01") == [102, 103]


def test_our_zone_may_change_to_summer_time_midway(afar):
    recording(afar, "2024-03-31T00:59:58+00:00")
    assert seconds(afar, "--time", "01:59:59,03:00:01", env=BERLIN) == [101, 102]


@pytest.mark.parametrize(
    "text", ["24:00,", "14:60,", "2024-02-30,", "14:00:01x,", "2024-03-01T,", "14:00:01.0123456789,"]
)
def test_a_bad_time_is_refused(afar, text):
    recording(afar, "2024-03-01T13:00:00+00:00")
    assert f"--time: '{text}' is not START,STOP" in script(afar, "--time", text, status=1).err


def test_a_backward_range_is_refused(afar):
    recording(afar, "2024-03-01T13:00:00+00:00")
    assert "stops before it starts" in script(afar, "--utc", "--time", "13:00:03,13:00:01", status=1).err


@pytest.mark.parametrize("arguments", [("-F", "+tod"), ("--time", "14:00,")])
def test_a_recording_without_clock_data_says_so(afar, arguments):
    data = PerfData()
    data.sample(7, 0x1000)
    data.write(afar.folder / "perf.data")
    assert "perf.data has no clock data" in script(afar, *arguments, status=1).err


def stepped(afar, form, big_endian=False):
    """A board that starts in 1970, is set at 101.5 s and is set back by two seconds at 103.5 s."""
    data = PerfData(big_endian=big_endian)
    data.clock(100 * 10**9, 100 * 10**9)
    steps = {102: "2024-03-01T10:00:00.5Z", 104: "2024-03-01T10:00:00.5Z"}
    data.features[200] = data.pack("I", 1)
    for second in range(100, 106):
        if second in steps:
            wall = int(datetime.fromisoformat(steps[second]).timestamp() * 10) * 10**8
            step = data.pack("IQBx", 8, second * 10**9 - 5 * 10**8, 0) + data.words([8, wall])
            if form == "file":
                data.features[200] += step
            else:
                section = data.pack("I", 1) + step
                head = data.pack("QHHHH", 0x5452415052414641, 0, 200, 0, len(section))
                data.add(65, (head + section).ljust(72, b"\0"))
        data.sample(7, 0x1000, time=second * 10**9)
        data.round()
    (afar.folder / "perf.data").write_bytes(data.as_file() if form == "file" else data.as_pipe())


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("form", ["file", "saved pipe", "pipe"])
def test_times_of_day_follow_the_steps_of_the_clock(afar, form, big_endian):
    stepped(afar, form, big_endian)
    piped = (afar.folder / "perf.data").read_bytes() if form == "pipe" else b""
    done = afar("script", "-i", "-" if piped else "perf.data", "--utc", "-F", "tod", stdin=piped)
    assert [line.strip()[:19] for line in done.out.splitlines()] == [
        "1970-01-01 00:01:40",
        "1970-01-01 00:01:41",
        *["2024-03-01 10:00:01", "2024-03-01 10:00:02"] * 2,
    ]


@pytest.mark.parametrize("form", ["file", "saved pipe"])
@pytest.mark.parametrize(
    "text, expected",
    [
        ("10:00:01.5,10:00:03", [103, 105]),
        ("10:00:00,", [102, 103, 104, 105]),
        (",10:00:01.5", [100, 101, 102, 104]),
        ("00:01:40.5,00:01:50", [101]),
        ("2000-01-01,2001-01-01", []),
        ("103,10:00:01.5", [104]),
    ],
)
def test_time_follows_the_steps_of_the_clock(afar, form, text, expected):
    stepped(afar, form)
    assert seconds(afar, "--utc", "--time", text) == expected


@pytest.mark.parametrize("output", ["-", "copy.data"])
def test_inject_keeps_the_steps_that_a_pipe_tells_of(afar, output):
    stepped(afar, "pipe")
    done = afar("inject", "-i", "-", "-o", output, stdin=(afar.folder / "perf.data").read_bytes())
    assert afar("script", "-i", output, "--utc", "-F", "tod", stdin=done.stdout).out.count("2024-03-01") == 4
