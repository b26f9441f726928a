"""afar trace on programs that the test starts."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
from calling import check_calls, check_paths, counts_of, lines_of, matching, only, strace_counts
from harness import ROOT, SANITIZER_SETTINGS, run
from recording import need_events


@pytest.fixture(scope="session")
def caller(tmp_path_factory):
    need_events("-e", "raw_syscalls:sys_enter")
    program = tmp_path_factory.mktemp("caller") / "caller"
    run("gcc", "-O2", "-g", "-o", program, ROOT / "tests/programs/caller.c")
    return program


def kernel_gives_paths():
    tracefs = Path("/sys/kernel/tracing")
    openat = tracefs / "events/syscalls/sys_enter_openat/format"
    return (tracefs / "kprobe_events").exists() or (openat.exists() and "__filename_val" in openat.read_text())


def check_paths_or_their_absence(text):
    """The guests' kernels always give them."""
    if kernel_gives_paths():
        check_paths(text)
    else:
        assert "paths are not recorded" in text
        assert len(matching(lines_of(text), r"write\(fd: 3, .*")) == 7


def test_a_command_is_traced_with_paths_and_counted_as_by_strace(afar, caller):
    done = afar("trace", "-S", caller, ".")
    check_calls(done.err, done.out)
    check_paths_or_their_absence(done.err)
    run("strace", "-f", "-c", "-o", "strace.txt", caller, ".", cwd=afar.folder)
    assert counts_of(done.err) == strace_counts((afar.folder / "strace.txt").read_text())


def test_a_recording_of_chosen_calls_with_stacks_and_faults(afar, caller):
    chosen = ("-e", "*sleep,getppid", "--pf", "min", "--call-graph", "unwind")
    afar("trace", "record", "-o", "perf.data", "--no-paths", *chosen, caller, ".")
    text = afar("trace", "-i", "perf.data", "-e", "*sleep").err
    assert re.search(r"nanosleep\(.*\n(.*\(.*libc.*\n)+ {39}take_nap \(.*caller\)\n {39}main ", text)
    assert "kernel" not in text
    short = afar("trace", "-i", "perf.data", "-e", "*sleep", "--max-stack", "1").err
    assert len(short.splitlines()) == 2
    assert afar("trace", "-i", "perf.data", "-e", "*sleep", "--min-stack", "50").err == ""
    faults = afar("trace", "-i", "perf.data", "--no-syscalls", "-F", "min").err
    assert re.search(r"minfault \[\w+\+0x\w+\] => .*libc.so.6@0x\w+ \(x\.\)", faults)
    calls, _ = counts_of(afar("trace", "-i", "perf.data", "-s").err)
    assert (calls["getppid"], calls["write"]) == (100, 0)


def test_a_32_bit_program(afar, caller):
    run("i686-linux-gnu-gcc", "-O2", "-static", "-o", afar.folder / "old", ROOT / "tests/programs/caller.c")
    try:
        run("./old", ".", cwd=afar.folder)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    done = afar("trace", "--no-paths", "./old", ".")
    check_calls(done.err, done.out)


def test_a_running_process_is_shown_as_it_goes(afar, caller):
    bare = {"cwd": afar.folder, "env": {"HOME": str(afar.home), **SANITIZER_SETTINGS}, "stdout": subprocess.PIPE}
    with subprocess.Popen([caller, ".", "wait"], stdin=subprocess.PIPE, bufsize=0, **bare) as program:
        assert program.stdout.readline() == b"ready\n"
        command = [afar.path, "trace", "-S", "-o", "live.txt", "-e", "lseek", "-p", str(program.pid)]
        with subprocess.Popen(command, **bare) as tracer:
            output = afar.folder / "live.txt"
            while not (output.exists() and output.read_text().count("lseek(") > 1):
                program.stdin.write(b"x")
                with pytest.raises(subprocess.TimeoutExpired):
                    tracer.wait(0.3)
            tracer.terminate()
        assert tracer.returncode == -signal.SIGTERM
        assert program.poll() is None
    text = output.read_text()
    name = "</.*/early.txt>" if kernel_gives_paths() else ""
    assert matching(lines_of(text), rf"lseek\(fd: 3{name}, offset: 77, whence: SET\)")
    assert counts_of(text)[0]["lseek"] == text.count("lseek(")
    assert output.stat().st_mode & 0o777 == 0o600


def test_descriptors_have_no_names_if_other_threads_could_close_them(afar, caller):
    text = afar("trace", "--no-inherit", "-e", "open*,fsync", caller, ".").err
    assert ('"draft.txt"' in text) == kernel_gives_paths()
    assert " ms): fsync(fd: 3) " in text


def test_an_event_inside_a_call(afar, caller):
    text = afar("trace", "--no-paths", "--sched", "-e", "*nanosleep,sched:sched_switch", caller, ".").err
    assert re.search(r"nanosleep\(.* \.\.\.\n(.*sched_switch\(prev_comm: \"caller\".*\n)+.*\[continued\]", text)
    assert only(lines_of(text), r" \.\.\. \[continued\]: \w*nanosleep.*").milliseconds >= 50
    assert max(map(float, re.findall(r"events, [\d.]+%, ([\d.]+) msec", text))) > 0


@pytest.mark.usefixtures("caller")
def test_the_command_is_ended_or_gives_its_status(afar):
    assert len(lines_of(afar("trace", "--no-paths", "--max-events", "3", "sleep", "1000").err)) == 3
    afar("trace", "-s", "sh", "-c", "exit 3", status=3)
    assert afar("trace", "-s", "no-such-program", status=1).err.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("-c", "5"), "-F, -c"),
        (("--control", "fifo:orders"), "--control could"),
        (("-D", "1-2,3-4"), "several ranges"),
        (("-e", "!raed"), "'raed' is no system call"),
    ],
)
def test_recordings_with_gaps_are_refused(afar, options, message):
    assert message in afar("trace", "record", *options, "true", status=1).err


def test_a_board_is_traced_from_the_desk(afar, caller):
    build = afar.folder / "build"
    build.write_text(f'#!/bin/sh\nexec {afar.path} "$@"\n')
    board, env = ("--via", "sh -c"), {"AFAR_BOARD_BUILD": str(build)}
    done = afar("trace", *board, caller, afar.folder, env=env)
    check_calls(done.err, done.out)
    check_paths_or_their_absence(done.err)
    done = afar("trace", "record", *board, "--no-paths", "-o", "board.data", caller, afar.folder, env=env)
    check_calls(afar("trace", "-i", "board.data").err, done.out + done.err)
