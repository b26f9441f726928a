"""--control and -D -1, of record and of stat."""

import os
from contextlib import contextmanager

import pytest
from recording import FAULTS, started, symbols


@contextmanager
def controlled(afar, channel, *arguments):
    """The running afar, whose `tell` sends a command and waits for its acknowledgement."""
    paths = [afar.folder / "control", afar.folder / "ack"]
    for path in paths:
        os.mkfifo(path)
    commands, acks = (os.open(path, os.O_RDWR) for path in paths)
    option = "--control=" + ("fifo:control,ack" if channel == "fifo" else f"fd:{commands},{acks}")
    place = {"cwd": afar.folder, "env": {"HOME": str(afar.home)}, "pass_fds": (commands, acks)}

    def tell(command):
        os.write(commands, command.encode())
        assert os.read(acks, 5) == b"ack\n\0"

    with started(afar.path, arguments[0], option, *arguments[1:], **place) as running:
        running.tell = tell
        yield running
    os.close(commands)
    os.close(acks)


def touch_with_and_without(running, enable, disable):
    running.ask("touch 1000")
    running.tell(enable)
    running.ask("touch 200")
    running.tell(disable)
    running.ask("touch 4000")


@pytest.mark.parametrize(
    ("channel", "enable", "disable"),
    [("fifo", "enable\n", "disable\r\n"), ("fd", "enable minor-faults:u\0", "disable minor-faults:u")],
)
def test_record_samples_only_while_enabled(afar, load, channel, enable, disable):
    with controlled(afar, channel, "record", "-o", "perf.data", *FAULTS, "-D", "-1", load) as running:
        touch_with_and_without(running, enable, disable)
        for command in ("ping\n", "evlist\n", "enable nothing\n", "dance\n", "stop\n"):
            running.tell(command)
        assert running.wait() == 0
        said = running.stderr.read()
    assert "afar: minor-faults:u\n" in said and "no event 'nothing'" in said and "'dance' is not" in said
    assert symbols(afar).count("touch_pages") == 200


def test_stat_counts_only_while_enabled(afar, load):
    with controlled(afar, "fifo", "stat", "-x,", "-o", "counts", "-e", "minor-faults:u", "-D", "-1", load) as running:
        touch_with_and_without(running, "enable\n", "disable\n")
        running.tell("stop\n")
        assert running.wait() == 0
    assert 200 <= int((afar.folder / "counts").read_text().splitlines()[-1].split(",")[0]) < 1000


def test_snapshot_dumps(afar, load):
    with controlled(afar, "fifo", "record", *FAULTS, "--last", "1m", "--when", "SIGUSR2", load) as running:
        running.ask("touch 10")
        running.tell("snapshot\n")
        running.communicate("")
    [dump] = afar.folder.glob("perf.data.2*")
    assert "# Trigger: snapshot, at " in afar("report", "--stdio", "-i", dump).out


@pytest.mark.parametrize("command", ["record", "stat"])
@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("pipe:a", "is neither"),
        ("fifo:missing", "No such file"),
        ("fifo:/dev/null", "not a FIFO"),
        ("fd:987", "Bad file"),
    ],
)
def test_refusals(afar, load, command, value, complaint):
    assert complaint in afar(command, "-e", "cpu-clock:u", "--control", value, load, status=1).err
