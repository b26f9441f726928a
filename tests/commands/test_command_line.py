"""The commands, their help, and how a recording is found."""

import os
import re

import pytest
from harness import ROOT, run
from perfdata import Event, PerfData

VERSION = f"afar version {(ROOT / 'VERSION').read_text().strip()}\n"
STRANGER = 54321


@pytest.mark.parametrize("words", ["version", "--version", "-v", "--no-pager version"])
def test_version(afar, words):
    assert afar(*words.split()).out == VERSION


def test_build_options_have_perfs_layout(afar):
    first, *options = afar("version", "--build-options").out.splitlines(keepends=True)
    assert first == VERSION
    assert all(re.fullmatch(r"[ \w-]{22}: \[ (on |OFF) \]  # .+\n", line) for line in options)
    assert "zstd: [ on  ]" in "".join(options)
    assert afar("-vv").out == first + "".join(options)


def test_a_link_named_perf_behaves_the_same(afar, tmp_path):
    (tmp_path / "perf").symlink_to(afar.path)
    assert run(tmp_path / "perf", "help").out == afar("help").out


def test_every_command_has_help_that_fits_a_terminal(afar):
    overview = afar("--help").out
    assert overview == afar("help").out == afar(status=1).out
    commands = afar("--list-cmds").out.split()
    assert {"evlist", "help", "report", "script", "version"} <= set(commands)
    for command in commands:
        text = afar("help", command).out
        assert f"\n  {command} " in overview
        assert text.startswith(f"Usage: afar {command} ")
        assert text == afar(command, "--help").out == afar("-h", command).out
        assert max(len(line) for line in text.splitlines()) <= 80


def test_help_lists_shared_options_and_not_missing_ones(afar):
    text = afar("script", "-h").out
    assert "  -i, --input FILE " in text
    assert "      --time RANGES " in text
    assert "--dlfilter" not in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("reprot", "'reprot' is not a command of afar; did you mean 'report'?"),
        ("help scirpt", "'scirpt' is not a command of afar; did you mean 'script'?"),
        ("frobnicate", "'frobnicate' is not a command of afar; see 'afar help'"),
        ("help version x", "'x' is not a command of version; see 'afar help version'"),
        ("daemon", "'daemon' is a command of perf that afar does not have"),
        ("--exec-path", "--exec-path is an option of perf that afar does not have"),
        ("help --man", "--man is an option of perf help that afar does not have"),
        ("evlist perf.data", "evlist takes only options, and 'perf.data' is not one"),
        ("script -j0", "-j: '0' is not a number from 1 to 256"),
        ("script --kallsyms none", "--kallsyms: none: No such file or directory"),
        ("evlist -i none", "none: No such file or directory"),
        ("\x1b[2J", r"'\x1b[2J' is not a command of afar; see 'afar help'"),
    ],
)
def test_a_mistake_gets_one_line(afar, words, message):
    done = afar(*words.split(), status=1)
    assert (done.out, done.err) == ("", f"afar: {message}\n")


def test_without_an_input_a_pipe_is_read_and_else_perf_data(afar, tmp_path):
    assert "there is no perf.data here" in afar("evlist", stdin=None, status=1).err
    in_file = PerfData(Event("in-file"))
    in_file.round()
    in_file.write(tmp_path / "perf.data")
    assert afar("evlist", stdin=None).out == "in-file\n"
    assert afar("evlist", stdin=PerfData(Event("in-pipe")).as_pipe()).out == "in-pipe\n"
    assert "without -i, a pipe is read" in afar("evlist", status=1).err


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_strangers_file_needs_force_only_where_anyone_can_write(afar, tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir(0o755)
    path = PerfData().write(folder / "perf.data")
    os.chown(path, STRANGER, STRANGER)
    assert afar("evlist", "-i", path).out == "cpu-clock\n"
    folder.chmod(0o1777)
    assert f"another user (uid {STRANGER})" in afar("evlist", "-i", path, status=1).err
    assert afar("evlist", "-f", "-i", path).out == "cpu-clock\n"


def test_ones_own_file_is_read_where_anyone_can_write(afar, tmp_path):
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o1777)
    assert afar("evlist", "-i", PerfData().write(tmp_path / "open/perf.data")).out == "cpu-clock\n"
