"""`afar script` on what perf records of a real program."""

import re
import shutil
from collections import Counter

import pytest
from harness import ROOT, run

SOURCE = ROOT / "tests/programs/script_load.c"
RECORDINGS = {
    "dwarf": ["-e", "cpu-clock:u", "-c", "2000000", "--call-graph", "dwarf,2048"],
    "fp": ["-e", "cpu-clock:u", "-c", "2000000", "-g"],
    "faults": ["-e", "page-faults:u", "-c", "1", "-d", "--sample-cpu", "--intr-regs", "-k", "CLOCK_MONOTONIC"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    folder = tmp_path_factory.mktemp("script")
    run("gcc", "-O1", "-g", "-fno-omit-frame-pointer", SOURCE, "-o", folder / "load")
    for name, flags in RECORDINGS.items():
        command = ["perf", "record", "-N", "--no-bpf-event", *flags, "-o", name, "./load"]
        done = run(*command, cwd=folder, env={"HOME": str(folder)}, status=None)
        if done.returncode:
            pytest.skip(f"perf cannot record here: {done.err[:200]}")
    return folder


def commonest_stack(text):
    """Reads the text as flame graph tools do: a heading, then frames up to a blank line."""
    stacks = Counter()
    for block in text.removesuffix("\n\n").split("\n\n"):
        heading, *lines = block.split("\n")
        assert re.fullmatch(r"load +\d+ +\d+\.\d{6}: +\d+ cpu-clock:u: ", heading)
        frames = [re.fullmatch(r"\t *[0-9a-f]+ (.+?)(?:\+0x[0-9a-f]+)? \((\S+)\)", line) for line in lines]
        assert all(frames), block
        stacks[tuple((frame[1], frame[2].rsplit("/")[-1]) for frame in frames)] += 1
    return list(stacks.most_common(1)[0][0])


@pytest.mark.parametrize("name", ["dwarf", "fp"])
def test_inlined_frames_are_on_by_default(afar, folder, name):
    real = [("host", "load"), ("outer", "load"), ("main", "load")]
    inlined = [("folded_leaf", "inlined"), ("folded_caller", "inlined")]
    assert commonest_stack(afar("script", "-i", folder / name).out)[:5] == inlined + real
    assert commonest_stack(afar("script", "-i", folder / name, "--no-inline").out)[:3] == real


def test_source_lines(afar, folder):
    lines = SOURCE.read_text().splitlines()
    hot, call, host_call = (
        1 + next(number for number, line in enumerate(lines) if text in line)
        for text in ("the hot line", "\tfolded_leaf();", "\tfolded_caller();")
    )
    arguments = ["script", "-i", folder / "dwarf", "-F", "ip,sym,srcline"]
    stacks = re.sub(r"\t *[0-9a-f]+ ", "", afar(*arguments).out)
    assert f"folded_caller\n  {SOURCE.name}:{call} (inlined)\nhost\n  {SOURCE.name}:{host_call}\n" in stacks
    assert re.search(f" host\n  {re.escape(str(SOURCE))}:({hot}|{hot - 1})\n",
                     afar(*arguments, "-G", "--full-source-path").out)  # fmt: skip


def test_a_stack_can_stop_at_an_inlined_function(afar, folder):
    stack = commonest_stack(afar("script", "-i", folder / "dwarf", "--stop-bt", "folded_caller").out)
    assert stack == [("folded_leaf", "inlined"), ("folded_caller", "inlined")]


def test_report_shows_the_same_inlined_calls_and_lines(afar, folder):
    def report(*arguments):
        return afar("report", "-i", folder / "dwarf", "-q", *arguments).out

    graph = ["--no-children", "-S", "host", "-s", "sym", "-g", "folded,caller"]
    assert ";main;outer;host;folded_caller (inlined);folded_leaf (inlined)\n" in report(*graph)
    assert ";main;outer;host\n" in report(*graph, "--no-inline")
    assert re.search(r"%  +0\.00%  \[\.\] folded_leaf \(inlined\)\n", report("-s", "sym", "-g", "none"))

    hot = 1 + SOURCE.read_text().split("the hot line")[0].count("\n")
    _, file, line = report("--no-children", "-s", "srcfile,srcline", "-g", "none").split()[:3]
    assert file == SOURCE.name
    assert line in (f"{file}:{hot}", f"{file}:{hot - 1}")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("faults", "-F comm,pid,tid,cpu,misc,tod,time,period,event,addr,ip --ns"),
        ("faults", "-F time,iregs --deltatime"),
        ("faults", "-F +addr -S touch_pages"),
        ("dwarf", "-G -F tid,time,ip,dso,uregs --reltime"),
        ("fp", "-G -S host"),
    ],
)
def test_agrees_with_perf(afar, folder, name, arguments):
    """Versions of perf differ in the widths of columns, so this compares words."""
    arguments = ["script", "-i", folder / name, *arguments.split()]
    theirs = [line.split() for line in run("perf", *arguments, env={"HOME": str(folder)}).out.splitlines()]
    assert theirs
    assert [line.split() for line in afar(*arguments).out.splitlines()] == theirs
