"""Each file of --switch-output goes on where the one before it ended."""

import signal
import time
from pathlib import Path

import pytest
from recording import CLOCK, FAULTS, need_events, parse_stacks, recorder, wait_until


def finished_files(afar):
    return sorted(afar.folder.glob("perf.data.2*"))


def switch(running):
    running.send_signal(signal.SIGUSR2)
    while "wrote" not in running.stderr.readline():
        pass


def test_short_processes_keep_their_names_and_mappings(afar, load):
    loop = f"echo started; for i in $(seq 300); do {load} touch 5; done"
    with recorder(afar, "-q", *FAULTS, "-m", "4M", "--switch-output", "sh", "-c", loop) as running:
        running.stdout.readline()
        while running.poll() is None:
            running.send_signal(signal.SIGUSR2)
            time.sleep(0.005)
    text = "".join(afar("script", "-i", path, "-F", "comm,ip,sym,dso").out for path in finished_files(afar))
    assert len(finished_files(afar)) > 2
    assert "([unknown])" not in text
    assert [line.split()[0] for line in text.splitlines() if " touch_pages " in line] == ["recorded"] * 1500


def test_generated_code_is_named_in_a_later_file(afar, load):
    with recorder(afar, *CLOCK, "--switch-output", load) as running:
        path = Path(running.ask("generate 1500"))
        switch(running)
        running.communicate("")
    path.unlink()
    assert " made at run time\n" in afar("script", "-i", finished_files(afar)[1], "-F", "ip,sym").out


@pytest.mark.parametrize("graph", ["dwarf", "unwind"])
def test_a_wait_is_shared_among_the_files_that_it_spans(afar, load, graph):
    need_events("-e", "context-switches:k")
    with recorder(afar, *CLOCK, "--off-cpu", "--call-graph", graph, "--switch-output", load) as running:
        running.ask("spin 1")
        wait_until((afar.folder / "perf.data").exists)
        wait_until(lambda: "switch" in afar("script", "-i", "perf.data", "--show-switch-events").out.lower())
        for _ in range(4):
            time.sleep(0.1)
            switch(running)
        running.communicate("")
    ends = []
    for path in finished_files(afar)[1:-1]:
        [[end, length, event]] = map(
            str.split, afar("script", "-i", path, "--ns", "-G", "-F", "time,period,event").out.splitlines()
        )
        ends.append(int(end[:-1].replace(".", "")))
        assert event == "offcpu-time:" and (len(ends) == 1 or ends[-1] - int(length) == ends[-2])
        [stack] = parse_stacks(afar("script", "-i", path, "--no-inline", "-F", "ip,sym").out)
        assert stack[0] == "[blocked]" and "schedule" in stack and "main" in stack
    assert len(ends) == 3
