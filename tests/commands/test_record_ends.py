"""afar record in odd surroundings: a failed start, a blocked reader, ssh, another personality or clock."""

import fcntl
import os
import re
import shutil
import signal
import struct
import subprocess
import termios
from contextlib import contextmanager

import pytest
from harness import SANITIZER_SETTINGS, run
from recording import CLOCK, FAULTS, needs_root, record, recorder, script, stacks, wait_until


def run_under(afar, wrapper, *arguments):
    return run(*wrapper, afar.path, *arguments, cwd=afar.folder, env={"HOME": str(afar.home)})


@pytest.mark.parametrize("options", [(), ("--switch-output",), ("-p", str(os.getpid()))])
def test_a_command_that_cannot_start_displaces_nothing(afar, load, options):
    files = {"perf.data": "newer", "perf.data.old": "older", "broken": "#!/no/such/interpreter\n"}
    for name, text in files.items():
        (afar.folder / name).write_text(text)
    (afar.folder / "broken").chmod(0o755)
    assert "interpreter is missing" in record(afar, *CLOCK, *options, "./broken", status=1).err
    assert {path.name: path.read_text() for path in afar.folder.iterdir() if path.is_file()} == files


def test_the_command_does_not_run_if_the_output_cannot_be_made(afar, load):
    assert "cannot write nowhere/out" in afar("record", *CLOCK, "-o", "nowhere/out", "touch", "ran", status=1).err
    assert not (afar.folder / "ran").exists()


@pytest.mark.parametrize("when", ["1G", "1h"])
def test_the_signal_switches_files_beside_a_size_or_time(afar, load, when):
    with recorder(afar, *FAULTS, f"--switch-output={when}", load) as running:
        running.ask("touch 10")
        running.send_signal(signal.SIGUSR2)
        wait_until(lambda: list(afar.folder.glob("perf.data.2*")))
        running.communicate("")
    assert len(list(afar.folder.glob("perf.data.2*"))) == 2


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_file_and_its_name_are_synced_before_it_is_called_written(afar, load):
    run(
        *("strace", "-y", "-o", "calls", "-e", "fsync,write", afar.path, "record", "-N", *CLOCK, "-o", "out", "true"),
        cwd=afar.folder,
        env={"ASAN_OPTIONS": "detect_leaks=0"},
    )
    calls = (afar.folder / "calls").read_text()
    assert re.findall(r"fsync\(\d+<(.*)>", calls[: calls.index("wrote")]) == [f"{afar.folder}/out", str(afar.folder)]


@contextmanager
def streaming(afar, *arguments, **options):
    command = [str(word) for word in (afar.path, "record", "-N", *arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    environment = {"PATH": "/usr/bin:/bin", **SANITIZER_SETTINGS}
    with subprocess.Popen(command, cwd=afar.folder, env=environment, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def is_half_full(pipe):
    [waiting] = struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))
    return waiting > fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ) / 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_a_recorder_whose_reader_is_stuck(afar, load, number):
    with streaming(afar, *CLOCK, "--call-graph", "dwarf", "-o", "-", load, "deep", 60000) as running:
        wait_until(lambda: is_half_full(running.stdout))
        running.send_signal(number)
        assert running.wait(50) == -number
        assert b"nothing is reading it" in running.stderr.read()


def test_a_signal_ends_a_recorder_whose_fifo_is_never_opened(afar, load):
    os.mkfifo(afar.folder / "fifo")
    with streaming(afar, "-v", *CLOCK, "-o", "fifo", "true") as running:
        running.stderr.readline()
        running.terminate()
        assert running.wait(50) == -signal.SIGTERM


def test_a_reader_that_goes_on_gets_the_whole_recording(afar, load):
    with streaming(afar, *CLOCK, "--call-graph", "dwarf", "-o", "-", load, "deep", 60000) as running:
        wait_until(lambda: is_half_full(running.stdout))
        running.terminate()
        data, said = running.communicate()
    done = afar("script", "-i", "-", "-G", "-F", "tid", stdin=data)
    assert f"wrote {len(done.out.split())} samples" in said.decode()


def test_the_pipe_of_an_ssh_session_gets_the_stream(afar, load):
    done = run("setsid", "-w", afar.path, "record", "-N", *CLOCK, load, "spin", cwd=afar.folder)
    assert " spin\n" in afar("script", "-i", "-", "-F", "ip,sym", stdin=done.stdout).out


@pytest.mark.parametrize("disguise", ["--uname-2.6", "linux32"])
def test_a_personality_does_not_disguise_the_kernel(afar, load, disguise):
    recording = ("record", *CLOCK, "--call-graph", "unwind", "-o", "perf.data", load, "spin")
    run_under(afar, ("setarch", disguise), *recording)
    assert any(stack[0] == "spin" and "main" in stack for stack in stacks(afar))
    header = afar("report", "-i", "perf.data", "--header-only").out
    assert f": {os.uname().machine}\n" in header and f": {os.uname().release}\n" in header


@needs_root
@pytest.mark.parametrize("clock", ["monotonic", "monotonic_raw", "boottime"])
def test_a_time_namespace_shifts_neither_the_end_nor_the_time_of_day(afar, load, clock):
    namespace = ("unshare", "--time", "--monotonic", "86400", "--boottime", "172800", "--fork")
    if run(*namespace, "true", status=None).returncode:
        pytest.skip("needs time namespaces")
    before = run("date", "-u", "+%F %T").out
    recording = ("record", "-k", clock, "--off-cpu", *CLOCK, "-o", "perf.data")
    run_under(afar, namespace, *recording, "sh", "-c", "sleep 1 >&- 2>&- & sleep 0.3")
    waits = [words for words in script(afar, "tod,period,event", "--utc") if words[-1] == "offcpu-time:"]
    assert max(int(words[2]) for words in waits) < 3600 * 10**9
    assert all(before[:19] <= " ".join(words)[:19] <= run("date", "-u", "+%F %T").out for words in waits)


def test_each_run_of_stat_has_the_users_file_limit(afar, load):
    done = run_under(
        afar, ("prlimit", "--nofile=200:400"), "stat", "-r3", "-e", "task-clock:u", "sh", "-c", "ulimit -Sn"
    )
    assert done.out.split() == ["200"] * 3
