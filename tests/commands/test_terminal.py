"""Pager, colour, progress and closed pipes, through a pseudo-terminal."""

import contextlib
import fcntl
import os
import select
import signal
import struct
import subprocess
import sys
import termios
import tty

import pytest
from harness import SANITIZER_SETTINGS
from perfdata import PerfData

ERASE = "\r\x1b[K"
PATIENCE = 60


class Terminal:
    """afar with its output on a terminal."""

    def __init__(self, afar, *arguments, env=None, columns=80, stdin=subprocess.DEVNULL, stdout=None):
        self.screen, device = os.openpty()
        self.text = ""
        tty.setraw(device)
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.process = subprocess.Popen(
            [afar.path, *arguments],
            cwd=afar.folder,
            env={
                "PATH": str(afar.folder),
                "HOME": str(afar.home),
                "TERM": "xterm",
                **SANITIZER_SETTINGS,
                **(env or {}),
            },
            stdin=stdin,
            stdout=stdout or device,
            stderr=device,
            start_new_session=True,
        )
        os.close(device)

    def read(self):
        assert select.select([self.screen], [], [], PATIENCE)[0], self.text
        with contextlib.suppress(OSError):  # all writers have gone
            piece = os.read(self.screen, 65536)
            self.text += piece.decode()
            return piece
        return b""

    def wait_for(self, words):
        while words not in self.text:
            assert self.read(), self.text

    def finish(self, status=0):
        while self.read():
            pass
        os.close(self.screen)
        assert self.process.wait() == status, self.text
        return self.text


def install_pager(
    afar, name, body="print(f'[{name} {sys.argv[1:]} {os.getenv(\"LESS\")}]' + sys.stdin.read(), end='[end]')"
):
    path = afar.folder / name
    path.write_text(f"#!{sys.executable} -IS\nimport os, signal, sys\nname = {name!r}\n{body}\n")
    path.chmod(0o755)


def recording(samples=1):
    data = PerfData()
    data.comm(7, "prog")
    for _ in range(samples):
        data.sample(7, 0x1234)
    return data


def write_large(afar):
    """Its script overflows a pipe, and it is cut, which earns a warning."""
    data = recording()
    data.records += data.records[-1:] * 10000
    (afar.folder / "perf.data").write_bytes(data.as_pipe()[:-3])


@pytest.mark.parametrize(
    ("env", "start"),
    [
        ({}, "[less [] FRSX]"),
        ({"LESS": "i"}, "[less [] i]"),
        ({"PAGER": "more -s 'a b' c\\ d \"\""}, "[more ['-s', 'a b', 'c d', ''] FRSX]"),
        ({"PAGER": "less", "PERF_PAGER": "more"}, "[more [] FRSX]"),
    ],
)
def test_the_pager_is_chosen_as_in_perf(afar, env, start):
    install_pager(afar, "less")
    install_pager(afar, "more")
    assert Terminal(afar, "help", env=env).finish() == start + afar("help").out + "[end]"


@pytest.mark.parametrize(
    ("words", "env"), [("--no-pager help", {}), ("help", {"PAGER": ""}), ("help", {"PAGER": "cat"})]
)
def test_the_pager_can_be_refused(afar, words, env):
    install_pager(afar, "less")
    assert Terminal(afar, *words.split(), env=env).finish() == afar("help").out


def test_only_a_terminal_gets_a_pager_and_short_output_only_if_asked(afar):
    install_pager(afar, "less")
    assert afar("help", env={"PAGER": str(afar.folder / "less")}).out.startswith("Usage")
    assert Terminal(afar, "version").finish().startswith("afar version")
    assert Terminal(afar, "-p", "version").finish().startswith("[less")


def test_a_board_without_less_needs_no_warning(afar):
    assert Terminal(afar, "help").finish() == afar("help").out


@pytest.mark.parametrize(
    ("pager", "cause"),
    [
        ("none", "none: No such file or directory"),
        ("a | b", "'|' needs a shell, and afar starts none"),
        ("'a", "a quote is not closed"),
    ],
)
def test_a_pager_that_cannot_start_loses_no_output(afar, pager, cause):
    expected = f"afar: cannot start the pager in PAGER: {cause}\n" + afar("help").out
    assert Terminal(afar, "help", env={"PAGER": pager}).finish() == expected


@pytest.mark.parametrize("read", ["sys.stdin.read()", "sys.stdin.read(1)"])
def test_warnings_wait_for_the_pager_even_if_it_is_left_early(afar, read):
    install_pager(afar, "less", f"{read}; print('[end]')")
    write_large(afar)
    end, warning = Terminal(afar, "script").finish().splitlines()
    assert end == "[end]"
    assert warning.startswith("afar: perf.data: cut off")


def test_an_interrupt_waits_for_the_pager(afar):
    body = "signal.signal(2, signal.SIG_IGN); parent = os.getppid(); print('[ready]', flush=True); "
    body += "os.kill(parent, 2); sys.stdin.read(); "
    install_pager(afar, "less", body + "print('[parent alive]', os.getppid() == parent)")
    write_large(afar)
    assert Terminal(afar, "script").finish(-signal.SIGINT) == "[ready]\n[parent alive] True\n"


def test_a_closed_pipe_ends_quietly(afar):
    write_large(afar)
    terminal = Terminal(afar, "script", stdout=subprocess.PIPE)
    assert terminal.process.stdout.read(4) == b"prog"
    terminal.process.stdout.close()
    assert "afar:" not in terminal.finish()


def test_a_full_disk_is_an_error(afar):
    with open("/dev/full", "wb") as full:
        assert Terminal(afar, "help", stdout=full).finish(1) == "afar: standard output: No space left on device\n"


@pytest.mark.parametrize(
    ("env", "coloured"), [({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_on_a_terminal(afar, env, coloured):
    recording().write(afar.folder / "perf.data")
    assert ("\x1b[31m" in Terminal(afar, "report", env=env).finish()) == coloured
    assert "\x1b" not in afar("report", "-i", "perf.data").out


def stalled(afar, **options):
    """A report that waits for more of its pipe, and has begun to show progress."""
    terminal = Terminal(afar, "report", stdin=subprocess.PIPE, **options)
    terminal.process.stdin.write(recording().as_pipe())
    terminal.process.stdin.flush()
    terminal.wait_for(ERASE + "Reading")
    return terminal


def test_progress_starts_late_and_is_erased_before_the_output(afar):
    terminal = stalled(afar)
    terminal.process.stdin.close()
    _, first, *_, output = terminal.finish().split(ERASE)
    assert first == "Reading standard input: 0.5 s"
    assert output.startswith("# ")
    assert "prog" in output


def test_progress_fits_the_line_and_is_erased_before_an_error(afar):
    terminal = stalled(afar, columns=12)
    terminal.process.stdin.write(struct.pack("<IHH", 9, 0, 0))
    terminal.process.stdin.close()
    _, *drawn, last = terminal.finish(1).split(ERASE)
    assert set(drawn) == {"Reading sta"}
    assert "afar: standard input: offset" in last


def test_progress_is_erased_by_an_interrupt(afar):
    terminal = stalled(afar)
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.finish(-signal.SIGINT).endswith(ERASE)
    terminal.process.stdin.close()


def test_a_terminal_is_not_read_as_a_recording(afar):
    keyboard, device = os.openpty()
    assert "standard input is a terminal" in Terminal(afar, "evlist", "-i", "-", stdin=device).finish(1)
    os.close(keyboard)
    os.close(device)
