"""afar stat on processes of our own. Whole CPUs and shared counters are in tests/guests."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, run

PAGES = 1000
START_UP = 200  # at most this many faults are not the program's own doing
FAULTS = "minor-faults:u"
NO_SUCH_EVENT = "software/config=9999/u"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("stat") / "known_counts"
    run("gcc", "-O1", "-pthread", "-o", path, ROOT / "tests/programs/known_counts.c")
    return path


@pytest.fixture
def running(program):
    """The program, waiting for a line; `one_round` is a command that gives it one."""
    with subprocess.Popen([program, str(PAGES)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={}) as process:
        process.stdin.write(b"\n")
        process.stdin.flush()
        process.stdout.readline()
        process.one_round = ["sh", "-c", f"echo >/proc/{process.pid}/fd/0; read line </proc/{process.pid}/fd/1"]
        process.second = max(set(map(int, os.listdir(f"/proc/{process.pid}/task"))) - {process.pid})
        yield process


def rows(done):
    return [line.split(",") for line in done.err.splitlines() if not line.startswith("afar: ")]


def is_about(count, pages):
    return pages <= float(count) < pages + START_UP


def test_default_layout(afar):
    text = afar("stat", "true").err.replace(":u", "  ")
    number = r" *\d+\.\d{9} "
    assert "\n Performance counter stats for 'true':\n\n" in text
    assert re.search(r"^[ \d]{15}\.\d\d msec task-clock {23}# +\d\.\d{3} CPUs utilized {10}$", text, re.M)
    assert re.search(r"^[ \d]{18}      page-faults {22}# +\d+\.\d{3} [KM]/sec", text, re.M)
    assert re.search(f"\n\n{number}seconds time elapsed\n\n{number}seconds user\n{number}seconds sys\n\n\n$", text)
    names = [line[24:56].strip() for line in text.splitlines() if len(line) > 80 and not line.startswith("afar")]
    assert " ".join(name for name in names if name and not name.startswith("stalled")) == (
        "task-clock context-switches cpu-migrations page-faults cycles instructions branches branch-misses"
    )


def test_counts_threads_and_children(afar, program):
    [row] = rows(afar("stat", "-x,", "-e", FAULTS, "sh", "-c", f"{program} {PAGES}; :", stdin=b"\n"))
    assert 3 * PAGES <= int(row[0]) < 3 * PAGES + 2 * START_UP
    assert row[1:3] + row[4:] == ["", FAULTS, "100.00", "", ""]


def test_no_inherit_and_kernel_only(afar, program):
    assert is_about(rows(afar("stat", "-x,", "-i", "-e", FAULTS, program, PAGES, stdin=b"\n"))[0][0], PAGES)
    done = afar("stat", "-x,", "--all-user", "-e", "minor-faults:k", program, PAGES, stdin=b"\n")
    assert is_about(rows(done)[0][0], 3 * PAGES)


def test_process_and_thread(afar, running):
    def count(*target):
        return rows(afar("stat", "-x,", "-e", FAULTS, *target, *running.one_round))

    assert is_about(count("-p", running.pid)[0][0], 3 * PAGES)
    assert is_about(count("-t", running.second)[0][0], 2 * PAGES)
    by_thread = {row[0]: row[1] for row in count("-p", running.pid, "--per-thread")}
    assert is_about(by_thread[f"known_counts-{running.pid}"], PAGES)
    assert is_about(by_thread[f"known_counts-{running.second}"], 2 * PAGES)


def start(afar, *arguments):
    process = subprocess.Popen([afar.path, "stat", *map(str, arguments)], stderr=subprocess.PIPE, text=True, env={})
    process.first_line = process.stderr.readline()
    return process


def test_ends_with_the_process_and_intervals_add_up(afar, running):
    with start(afar, "-x,", "-I", 20, "--summary", "-e", FAULTS, "-p", running.pid) as stat:
        running.stdin.write(b"\n\n")
        running.stdin.close()
        *intervals, summary = [line.split(",") for line in [stat.first_line, *stat.stderr]]
    assert stat.returncode == 0
    assert summary[0] == "summary" and is_about(summary[1], 6 * PAGES)
    assert sum(int(row[1]) for row in intervals if row[1] != "<not counted>") == int(summary[1])
    assert [float(row[0]) for row in intervals] == sorted(float(row[0]) for row in intervals)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_prints_the_counts(afar, running, number):
    with start(afar, "-I", 20, "--summary", "-e", FAULTS, "-p", running.pid) as stat:
        stat.send_signal(number)
        text = stat.stderr.read()
    assert stat.first_line == "#           time             counts unit events\n"
    assert f"Performance counter stats for process id '{running.pid}':" in text
    assert stat.returncode == 0


def test_interval_count_and_timeout_end_the_command(afar):
    assert len(rows(afar("stat", "-x,", "-I", 10, "--interval-count", 3, "-e", FAULTS, "sleep", 1000))) == 3
    assert len(rows(afar("stat", "-x,", "--timeout", 10, "-e", FAULTS, "sleep", 1000))) == 1


def test_delay_skips_the_start(afar):
    assert rows(afar("stat", "-x,", "-D", 1000000, "-e", FAULTS, "true"))[0][0] == "<not counted>"


def test_what_follows_a_delay_is_counted(afar, program):
    touch = f"echo | {program} {PAGES}"
    [row] = rows(afar("stat", "-x,", "-D", 600, "-e", FAULTS, "sh", "-c", f"{touch}; sleep 1.2; {touch}"))
    assert 3 * PAGES <= int(row[0]) < 3 * PAGES + 2 * START_UP


def test_repeat_gives_the_mean_and_its_error(afar, program):
    # The runs touch 3000, 6000 and 9000 pages: the standard error is 3000 / sqrt(3).
    script = f"echo >>lines; exec {program} {PAGES} <lines"
    [row] = rows(afar("stat", "-x,", "-r", 3, "-e", FAULTS, "sh", "-c", script))
    assert 6 * PAGES <= int(row[0]) < 6 * PAGES + 2 * START_UP
    assert float(row[3].rstrip("%")) == pytest.approx(100 * 3 * PAGES / 3**0.5 / int(row[0]), abs=0.3)


def test_table_of_runs(afar):
    text = afar("stat", "-n", "-r", 4, "--table", "true").err
    lengths = [float(length) for length in re.findall(r"(\S+) \([-+]\S+\) #", text)]
    assert "'true' (4 runs):" in text and len(lengths) == 4
    assert float(re.search(r"(\S+) \+- \S+ seconds time elapsed", text)[1]) == pytest.approx(sum(lengths) / 4, abs=1e-8)


def test_every_run_gets_signals(afar):
    masks = afar("stat", "-r", 2, "-n", "grep", "SigBlk", "/proc/self/status").out.split()[1::2]
    assert [int(mask, 16) for mask in masks] == [0, 0]


def test_json_and_derived_figures(afar):
    done = afar("stat", "-j", "-e", f"task-clock:u,{FAULTS},duration_time,{NO_SUCH_EVENT}", "true")
    clock, faults, duration, missing = map(json.loads, done.err.splitlines())
    milliseconds = float(clock["counter-value"])
    assert (clock["unit"], clock["metric-unit"], duration["unit"]) == ("msec", "CPUs utilized", "ns")
    assert clock["metric-value"] == pytest.approx(milliseconds * 1e6 / float(duration["counter-value"]), abs=1e-3)
    assert faults["metric-value"] * {"/sec": 1, "K/sec": 1e3, "M/sec": 1e6}[faults["metric-unit"]] == pytest.approx(
        float(faults["counter-value"]) / milliseconds * 1e3, rel=1e-3
    )
    assert missing["counter-value"] == "<not supported>"


@pytest.mark.parametrize("group", [f"{{{NO_SUCH_EVENT},{FAULTS}}}", f"{{{FAULTS},{NO_SUCH_EVENT},task-clock:u}}"])
def test_a_group_counts_what_it_can(afar, program, group):
    counts = {row[2]: row[0] for row in rows(afar("stat", "-x,", "-e", group, program, PAGES, stdin=b"\n"))}
    assert counts[NO_SUCH_EVENT] == "<not supported>"
    assert is_about(counts[FAULTS], 3 * PAGES)


def test_detail_adds_cache_events(afar):
    counts = [len(rows(afar("stat", "-x,", "-e", FAULTS, flag, "true"))) for flag in ("-d", "-dd", "-ddd")]
    assert counts == [5, 11, 13]


def test_output_file(afar):
    assert afar("stat", "-o", "counts", "-x", r"\t", "-e", FAULTS, "true").err == ""
    afar("stat", "-o", "counts", "--append", "-x;", "-e", FAULTS, "true")
    assert re.fullmatch(
        f"# started on .*\n\n\\d+\t\t{FAULTS}\t.*\n# started on .*\n\n\\d+;;{FAULTS};.*\n",
        Path(afar.folder, "counts").read_text(),
    )
    assert FAULTS in afar("stat", "--log-fd", 1, "-e", FAULTS, "true").out
    assert afar("stat", "--quiet", "true").err == ""


def test_exit_status_is_the_commands(afar):
    afar("stat", "-n", "sh", "-c", "exit 3", status=3)
    assert "sh: Killed" in afar("stat", "-n", "sh", "-c", "kill -9 $$", status=137).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent-program", "cannot run absent-program: No such file"),
        ("-e nonsense true", "no such event"),
        ("-e cs/period=5/ true", "terms for sampling"),
        ("-A true", "need -a or -C"),
        ("-r 2 -I 10 true", "-r and -I exclude"),
        ("-r 2", "needs a command"),
        ("-x, -j true", "-x and -j exclude"),
        ("--summary true", "need -I"),
        ("-p 999999999", "999999999"),
        ("-o /dev/full -e cs:u true", "/dev/full: No space left"),
        ("--iostat true", "--iostat"),
    ],
)
def test_refusals(afar, arguments, message):
    assert message in afar("stat", *arguments.split(), status=1).err


@pytest.mark.parametrize("first_line", [b"#!/bin/sh\r\n", b"#!/absent/interpreter\n"])
def test_a_command_that_is_there_but_lacks_its_interpreter(afar, first_line):
    script = afar.folder / "job"
    script.write_bytes(first_line)
    script.chmod(0o755)
    assert "interpreter is missing" in afar("stat", "-e", FAULTS, "./job", status=1).err
