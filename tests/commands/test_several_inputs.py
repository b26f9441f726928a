"""Several -i are read as one recording."""

import signal
import time
from collections import Counter

import pytest
from recording import CLOCK, FAULTS, need_events, record, recorder


def inputs(paths):
    return [word for path in paths for word in ("-i", path)]


def periods(afar, *arguments):
    sums = Counter()
    for line in afar("script", "-G", "-F", "period,event", *arguments).out.splitlines():
        sums[line.split()[1]] += int(line.split()[0])
    return sums


def record_three_files(afar, load, *options):
    with recorder(afar, *options, load) as running:
        for count in (10, 20):
            running.ask(f"touch {count}")
            time.sleep(0.1)
            running.send_signal(signal.SIGUSR2)
            while "wrote" not in running.stderr.readline():
                assert running.poll() is None
        running.ask("touch 40")
        running.communicate("")
    return sorted(afar.folder.glob("perf.data.2*"))


@pytest.mark.parametrize("mode", [["--switch-output"], ["--switch-output", "-z"], ["--last", "1m"]])
def test_files_add_up_in_any_order(afar, load, mode):
    files = record_three_files(afar, load, *FAULTS, "-g", *mode)
    together = afar("script", *inputs(reversed(files)))
    assert together.out == "".join(afar("script", "-i", path).out for path in files) and not together.err
    report = afar("report", "--stdio", "-n", "--no-children", "-g", "none", "-s", "sym", *inputs(files)).out
    assert [line.split()[1] for line in report.splitlines() if "touch_pages" in line] == ["70"]
    assert report.count("# Trigger: SIGUSR2") == (2 if "--last" in mode else 0)


@pytest.mark.parametrize("mode", [["--switch-output"], ["--last", "30ms"]])
def test_waits_are_counted_once_and_gaps_not_at_all(afar, load, mode):
    need_events("-e", "context-switches:k")
    files = record_three_files(afar, load, *CLOCK, "--off-cpu", *mode)
    together = periods(afar, *inputs(files))
    assert together["offcpu-time:"] and together == sum((periods(afar, "-i", path) for path in files), Counter())


def test_separate_runs_add_up_if_their_events_agree(afar, load):
    for name, options in (("a", FAULTS), ("b", FAULTS), ("other", CLOCK)):
        afar("record", "-o", name, *options, load, "touch", "5")
    assert afar("script", "-F", "ip,sym", "-i", "a", "-i", "b").out.count(" touch_pages\n") == 10
    assert (
        "a and other cannot be read as one: their events differ"
        in afar("script", *inputs(["a", "other"]), status=1).err
    )


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["report", "-i", "./perf.data"], "is given twice"),
        (["report", "-i", "copy"], "their times overlap"),
        (["report", "-i", "-"], "only plain files"),
        (["report", "-i", "missing"], "missing: No such file"),
        (["inject", "-o", "out", "-i", "copy"], "cannot be repeated"),
        (["diff", "-i", "copy"], "cannot be repeated"),
        (["archive", "-i", "copy"], "name one input"),
    ],
)
def test_refusals(afar, load, words, complaint):
    record(afar, *FAULTS, load, "touch", "5")
    (afar.folder / "copy").write_bytes((afar.folder / "perf.data").read_bytes())
    assert complaint in afar(*words, "-i", "perf.data", status=1).err
