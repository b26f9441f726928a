"""How afar record ends, and the files that it leaves."""

import os
import re
import shutil
import signal
import stat
import tempfile
from pathlib import Path

import pytest
from harness import run
from naming import build_id
from recording import (
    CLOCK,
    FAULTS,
    NOBODY_ELSE,
    needs_root,
    record,
    recorder,
    stacks,
    started,
    symbols,
    wait_until,
)

PAGES = 300


def touches_in(afar, path, **options):
    return afar("script", "-i", path, "-G", "-F", "ip,sym", **options).out.count(" touch_pages\n")


@pytest.mark.parametrize("command, status", [("exit 0", 0), ("exit 7", 7), ("kill -KILL $$", 137), ("kill $$", -15)])
def test_the_commands_status_is_passed_on(afar, load, command, status):
    record(afar, *FAULTS, "sh", "-c", command, status=status)
    assert afar("script", "-i", "perf.data").err == ""


def test_a_command_that_is_not_there(afar, load):
    assert "cannot run nowhere: No such file" in record(afar, *CLOCK, "nowhere", status=1).err
    assert not (afar.folder / "perf.data").exists()


def test_files_are_private_and_the_earlier_one_is_kept(afar, load):
    path = afar.folder / "perf.data"
    path.write_text("earlier")
    assert record(afar, "-q", *CLOCK, "true").err == ""
    assert (afar.folder / "perf.data.old").read_text() == "earlier"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("options", [("-o", "-"), (), ("-o", "-", "-z")])
def test_a_pipe_has_the_recording_and_not_the_commands_output(afar, load, options):
    done = afar("record", *options, *FAULTS, "sh", "-c", f"echo hello; {load} touch {PAGES}")
    assert "hello\n" in done.err
    assert touches_in(afar, "-", stdin=done.stdout) == PAGES


def test_compression_shrinks_and_keeps_all(afar, load):
    record(afar, *FAULTS, "-m", "1M", load, "touch", 5000)
    record(afar, *FAULTS, "-m", "1M", "-z3", load, "touch", 5000)
    assert touches_in(afar, "perf.data") == 5000
    assert (afar.folder / "perf.data").stat().st_size < (afar.folder / "perf.data.old").stat().st_size / 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_finishes_the_file(afar, load, number):
    with recorder(afar, *FAULTS, load) as running:
        running.ask(f"touch {PAGES}")
        running.send_signal(number)
        assert running.wait(60) == -number
    assert touches_in(afar, "perf.data") == PAGES
    assert afar("script", "-i", "perf.data").err == ""


@pytest.mark.parametrize("options", [(), ("-z",)])
def test_a_killed_recorder_leaves_samples_build_ids_and_names(afar, load, options):
    with recorder(afar, "-e", "minor-faults/name=touch,period=1/u", *options, load) as running:
        running.ask(f"touch {PAGES}")
        wait_until((afar.folder / "perf.data").exists)
        wait_until(lambda: touches_in(afar, "perf.data") == PAGES)
        running.kill()
    done = afar("script", "-i", "perf.data", "-F", "event,tod")
    assert "did not finish" in done.err and done.out.split()[-1] == "touch:"
    assert f"{build_id(load)} {load}" in afar("buildid-list", "-i", "perf.data").out


def test_a_full_disk_is_an_error_and_all_that_fit_reads_back(afar, load):
    done = run(
        "prlimit",
        "--fsize=50000",
        afar.path,
        "record",
        "-N",
        "-o",
        "perf.data",
        *FAULTS,
        load,
        "touch",
        3000,
        cwd=afar.folder,
        status=1,
    )
    assert "perf.data: File too large" in done.err
    assert (afar.folder / "perf.data").stat().st_size == 50000
    assert touches_in(afar, "perf.data") > 1000


def test_no_room_for_the_features_damages_no_record(afar, load):
    record(afar, "-N", *FAULTS, load, "touch", PAGES)
    limit = (afar.folder / "perf.data").stat().st_size - 3000
    run(
        "prlimit",
        f"--fsize={limit}",
        afar.path,
        "record",
        "-N",
        "-o",
        "perf.data",
        *FAULTS,
        load,
        "touch",
        PAGES,
        cwd=afar.folder,
        status=1,
    )
    assert touches_in(afar, "perf.data") == PAGES


def test_max_size_stops_the_run(afar, load):
    with recorder(afar, *FAULTS, "--max-size", "20K", load) as running:
        running.ask("touch 1000")
        assert running.wait(60) == 0
        assert "--max-size" in running.stderr.read()
    assert touches_in(afar, "perf.data") > 300


def finished_files(afar):
    return sorted(afar.folder.glob("perf.data.2*"))


def test_each_switched_file_stands_alone(afar, load):
    with recorder(afar, *FAULTS, "--switch-output", "--switch-max-files", "2", "sh", "-c", f"{load}; :") as running:
        for pages in (10, 20):
            running.ask(f"touch {pages}")
            running.send_signal(signal.SIGUSR2)
            assert re.search(r"to perf\.data\.\d{16}$", running.stderr.readline())
        running.communicate("touch 30\n")
    assert [touches_in(afar, path) for path in finished_files(afar)] == [20, 30]
    assert not (afar.folder / "perf.data").exists()


@pytest.mark.parametrize("when", ["20K", "1s", "500ms"])
def test_switching_by_size_or_time_loses_nothing(afar, load, when):
    with recorder(afar, *FAULTS, f"--switch-output={when}", load) as running:
        running.ask("touch 1000")
        wait_until(lambda: finished_files(afar))
        running.communicate("touch 50\n")
    assert len(finished_files(afar)) > 1
    assert sum(touches_in(afar, path) for path in finished_files(afar)) == 1050


def test_lost_samples_are_counted(afar, load):
    with recorder(afar, *FAULTS, "-m", "4", load) as running:
        running.ask("touch 1")
        running.send_signal(signal.SIGSTOP)
        wait_until(
            lambda: (
                {(task / "stat").read_text().split()[2] for task in Path(f"/proc/{running.pid}/task").iterdir()}
                == {"T"}
            )
        )
        running.ask("touch 4999")
        running.send_signal(signal.SIGCONT)
        wait_until((afar.folder / "perf.data").exists)
        # Old kernels tell of a loss only with the next record that fits.
        wait_until(lambda: touches_in(afar, "perf.data") > 1)
        said = running.communicate()[1]
    lost = int(re.search(r"lost (\d+) samples .* -m", said)[1])
    assert 5000 <= lost + touches_in(afar, "perf.data") < 5100
    assert f"{lost} records were lost" in afar("report", "-i", "perf.data", "--stdio").err


@pytest.fixture
def unprivileged(afar, load):
    """Runs afar as a user with 64 KiB of lockable memory, in a folder that has the load."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("kernel.perf_event_paranoid is not 2")
    with tempfile.TemporaryDirectory() as name:
        os.chown(name, NOBODY_ELSE, NOBODY_ELSE)
        shutil.copy(afar.path, name)
        shutil.copy(load, name)
        user = [
            "prlimit",
            "--memlock=65536",
            "setpriv",
            "--clear-groups",
            f"--reuid={NOBODY_ELSE}",
            f"--regid={NOBODY_ELSE}",
        ]

        def as_user(*arguments, **options):
            return run(*user, "./afar", *arguments, cwd=name, **options)

        yield as_user


@needs_root
def test_an_unprivileged_user_records_their_own_processes(unprivileged):
    said = record(unprivileged, "-F", "500", "--call-graph", "unwind", "--off-cpu", "./recorded", "spin").err
    assert "perf_event_paranoid is 2, so only user space" in said
    assert "waits are timed but have no stacks" in said
    assert "spin" in symbols(unprivileged)


@needs_root
@pytest.mark.parametrize("event", ["cpu-clock", "cpu-clock:u"])
def test_an_unprivileged_user_gets_call_chains(unprivileged, event):
    record(unprivileged, "-e", event, "-g", "./recorded", "spin")
    assert "spin" in [stack[0] for stack in stacks(unprivileged)]


@needs_root
def test_refusals_name_the_setting_and_its_fix(unprivileged):
    assert "sysctl kernel.perf_event_paranoid=1" in record(unprivileged, "-e", "cpu-clock:k", "true", status=1).err
    said = record(unprivileged, *CLOCK, "-m", "512M", "true", status=1).err
    assert "kernel.perf_event_mlock_kb" in said and "ulimit -l" in said
    with started("cat") as other:
        assert "belongs to another user" in record(unprivileged, *CLOCK, "-p", other.pid, "true", status=1).err
