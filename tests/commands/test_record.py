"""What afar record samples: targets, events and their options. Whole CPUs are in tests/guests."""

import os
import re
import time
from collections import Counter

import pytest
from harness import run
from naming import addresses
from recording import (
    CLOCK,
    FAULTS,
    NOBODY_ELSE,
    attrs,
    compile_load,
    need_events,
    needs_root,
    one_request,
    record,
    recorder,
    script,
    started,
    symbols,
    wait_until,
    written,
)

PAGES = 300


def touches(afar):
    return symbols(afar).count("touch_pages")


def test_default_event_is_cycles_or_else_the_clock(afar, load):
    done = record(afar, load, "spin")
    [attr] = attrs(afar)
    assert "sample_freq }: 4000" in attr or "perf_event_max_sample_rate" in done.err
    assert attr.startswith("cpu-clock" if "using cpu-clock" in done.err else "cycles")
    names = symbols(afar)
    assert Counter(names).most_common(1)[0][0] == "spin"
    assert f"wrote {len(names)} samples" in done.err


def test_children_are_followed_unless_told(afar, load):
    command = ["sh", "-c", f"{load} touch {PAGES}; :"]
    record(afar, *FAULTS, *command)
    assert touches(afar) == PAGES
    record(afar, *FAULTS, "-i", *command)
    assert {words[0] for words in script(afar, "comm")} == {"sh"}


def test_period_and_terms(afar, load):
    events = "minor-faults/period=10,name=tenth/u,minor-faults:u"
    record(afar, "-e", events, "-c", "100", load, "touch", 1000)
    counts = Counter((words[0], words[1]) for words in script(afar, "period,event,ip,sym") if "touch_pages" in words)
    # Each CPU counts apart, and may keep a remainder.
    assert set(counts) == {("10", "tenth:"), ("100", "minor-faults:u:")}
    assert abs(counts["10", "tenth:"] - 100) <= os.cpu_count()


def test_a_group_sampled_by_its_leader(afar, load):
    record(afar, "-e", "{minor-faults,page-faults}:uS", "-c", "1", load, "touch", PAGES)
    assert afar("evlist", "-g", "-i", "perf.data").out == "{minor-faults,page-faults}\n"
    events = Counter(words[0] for words in script(afar, "event,ip,sym") if "touch_pages" in words)
    assert events == {"minor-faults:": PAGES, "page-faults:": PAGES}


def test_data_addresses(afar, load):
    record(afar, *FAULTS, "-d", "--sample-cpu", load, "touch", PAGES)
    touched = [words for words in script(afar, "cpu,addr,ip,sym") if words[-1] == "touch_pages"]
    assert all(re.fullmatch(r"\[\d+\]", words[0]) for words in touched)
    pages = [int(words[1], 16) for words in touched]
    assert pages == [pages[0] + i * os.sysconf("SC_PAGESIZE") for i in range(PAGES)]


def test_a_breakpoint(afar, load, tmp_path):
    program = compile_load(tmp_path / "fixed", "-no-pie")
    event = f"mem:{addresses(program)['watched']:#x}/4:w:u"
    need_events("-e", event)
    record(afar, "-e", event, program, "write", 37)
    assert len(symbols(afar)) == 37


def test_tracepoints_with_a_wildcard_and_a_filter(afar, load):
    need_events("-e", "sched:sched_process_exec")
    events = ["-e", "sched:sched_process_exe?", "--filter", 'filename ~ "*/recorded"', "-e", "sched:sched_process_exit"]
    record(afar, *events, "env", load, "touch", 1)
    assert [words[:2] for words in script(afar, "event,trace")] == [
        ["sched:sched_process_exec:", f"filename={load}"],
        ["sched:sched_process_exit:", "comm=recorded"],
    ]


@pytest.mark.parametrize("name, clock", [(None, time.CLOCK_MONOTONIC), ("CLOCK_REALTIME", time.CLOCK_REALTIME)])
def test_clock(afar, load, name, clock):
    before = time.clock_gettime(clock)
    record(afar, *FAULTS, *(["-k", name] if name else []), "true")
    after = time.clock_gettime(clock)
    times = [float(words[0].rstrip(":")) for words in script(afar, "time")]
    assert times and before <= min(times) and max(times) <= after


def test_a_delay_leaves_out_the_start_but_not_its_mappings(afar, load):
    record(afar, *FAULTS, "-D", "3600000", load, "touch", PAGES)
    assert symbols(afar) == []
    with recorder(afar, *CLOCK, "-D", "1", load) as running:
        assert running.ask("spin 100") == "done"
        running.communicate()
    assert "spin" in symbols(afar)


def test_sampling_stays_off_after_a_range(afar, load):
    with recorder(afar, *FAULTS, "-D", "1-2", load) as running:
        assert running.ask("nap 500") == running.ask(f"touch {PAGES}") == "done"
        running.communicate()
    assert touches(afar) == 0


def test_switch_events(afar, load):
    record(afar, *CLOCK, "--switch-events", load, "nap", 20)
    text = afar("script", "-i", "perf.data", "--show-switch-events").out
    assert re.search(r"PERF_RECORD_SWITCH OUT *\n(.*\n)*.*PERF_RECORD_SWITCH IN", text)


def test_attaching_to_a_process(afar, load):
    with started(load) as process:
        process.ask("touch 1")
        record(afar, *FAULTS, "-p", process.pid, *one_request(process, f"touch {PAGES}"))
    assert touches(afar) == PAGES
    assert {tuple(words) for words in script(afar, "comm,tid")} == {("recorded", str(process.pid))}


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_attached_recording_ends_with_its_target(afar, load, option):
    with started(load) as process:
        process.ask("touch 1")
        with recorder(afar, *FAULTS, option, process.pid) as running:
            wait_until(lambda: b"libc" in written(afar))
            process.communicate(f"touch {PAGES}\n")
            assert running.wait(60) == 0
    assert touches(afar) == PAGES


@pytest.mark.parametrize("events", ["minor-faults:u", "{minor-faults,major-faults}:u"])
@pytest.mark.parametrize("mode", ["breed", "relay"])
def test_threads_that_start_while_attaching_are_each_sampled_once(afar, load, mode, events):
    # One attempt in some tens meets a race.
    for _ in range(10):
        with started(load) as process:
            assert process.ask(f"{mode} 0") == "ready"
            done = record(afar, "-N", "-e", events, "-c", 1, "-p", process.pid, *one_request(process, "touch 0"))
        by_thread = Counter(words[0] for words in script(afar, "tid,ip,sym") if words[-1] == "touch_pages")
        assert Counter(by_thread.values()) == {5: int(done.out)}


@needs_root
def test_a_users_processes(afar, load):
    with (
        load.open() as program,
        started(f"/proc/self/fd/{program.fileno()}", user=NOBODY_ELSE, pass_fds=[program.fileno()]) as process,
    ):
        process.ask("touch 1")
        record(afar, *FAULTS, "-u", NOBODY_ELSE, *one_request(process, f"touch {PAGES}"))
    assert touches(afar) == PAGES


def test_a_frequency_above_the_kernels_limit(afar, load):
    assert "kernel.perf_event_max_sample_rate" in record(afar, *CLOCK, "-F", 10**8, "true").err
    assert "max_sample_rate" in record(afar, *CLOCK, "-F", 10**8, "--strict-freq", "true", status=1).err


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("-e nonsense", "no such event"),
        ("-e software/config=9999/u", "does not support it"),
        ("-e cpu-clock:u -b", "cannot record branches"),
        ("-e cpu-clock:u --call-graph lbr", "--call-graph unwind"),
        ("-e cpu-clock:u --call-graph dwarf,70000", "the limit is 65536"),
        ("-e cpu-clock:u --call-graph unwind -m 8", "cannot hold one sample"),
        ("-e cpu-clock:u --user-regs=nose", "no register 'nose'"),
        ("-e cpu-clock:u -G some", "-a or -C"),
        ("-e cpu-clock:u --filter x", "only tracepoints"),
        ("--call-graph sideways", "none of unwind, dwarf, fp and lbr"),
        ("-F 10 -c 10", "exclude each other"),
        ("--running-time", "with :S"),
        ("-F 0", "above 0"),
        ("-k sundial", "none of monotonic"),
        ("-m 2G", "above the limit"),
        ("-D 20-10", "rising ranges"),
        ("-z99", "from 0 to 22"),
        ("--max-size 5", "such as 500K"),
        ("--switch-output=often", "is not signal"),
        ("--switch-max-files 2", "needs --switch-output"),
        ("-p 4194999", "no process 4194999"),
        ("--aux-sample", "does not have"),
    ],
)
def test_refusals_leave_the_earlier_recording_alone(afar, load, arguments, cause):
    (afar.folder / "perf.data").write_text("earlier")
    done = record(afar, *arguments.split(), "--", "touch", "ran", status=1)
    assert cause in done.err
    assert sorted(path.name for path in afar.folder.iterdir()) == ["home", "perf.data"]
    assert (afar.folder / "perf.data").read_text() == "earlier"


def test_the_command_gets_its_words_and_no_descriptor_of_ours(afar, load):
    own = run("ls", "/proc/self/fd").out
    assert record(afar, *CLOCK, "ls", "/proc/self/fd").out == own
    assert record(afar, *CLOCK, "echo", "$HOME", "-g").out == "$HOME -g\n"
