"""A file that is made from a recording is as private as the recording."""

import os

import pytest
from scheduling import Trace

INPUT = ["-i", "perf.data"]
WRITERS = {
    **{f"out.{ending}": ["export", *INPUT, "-o"] for ending in ("html", "svg", "folded", "pb.gz", "jsonl")},
    **{f"out.{ending}.json": ["export", *INPUT, "-o"] for ending in ("firefox", "speedscope")},
    "diff.svg": ["diff", "public.data", "perf.data", "-o"],
    "diff.html": ["diff", "perf.data", "public.data", "-o"],
    "chart.svg": ["timechart", *INPUT, "-o"],
    "perf.data.sched:sched_switch.dump": ["script", *INPUT, "--per-event-dump"],
}


@pytest.fixture(autouse=True)
def recordings(tmp_path):
    before = os.umask(0o022)
    trace = Trace("sched:sched_switch")
    trace.threads[5] = "work"
    trace.change(1, 0, 0, "R", 5)
    trace.change(2, 0, 5, "S", 0)
    for name in ("perf.data", "public.data"):
        trace.write(tmp_path / name)
    yield
    os.umask(before)


def mode_after(afar, command, name, **options):
    afar(*command, *([name] if command[-1] == "-o" else []), **options)
    return (afar.folder / name).stat().st_mode & 0o777


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_is_public_only_while_the_recording_is(afar, name):
    assert mode_after(afar, WRITERS[name], name) == 0o644
    (afar.folder / "perf.data").chmod(0o640)
    assert mode_after(afar, WRITERS[name], name) == 0o600
    (afar.folder / name).unlink()
    assert mode_after(afar, WRITERS[name], name) == 0o600


@pytest.mark.parametrize("command", [["inject", *INPUT, "-o"], ["archive", "--all", "-o"]])
def test_a_copy_of_a_recording_is_always_private(afar, command):
    (afar.folder / "copy").write_text("public")
    assert mode_after(afar, command, "copy") == 0o600


def test_what_is_made_from_a_pipe_is_private(afar, product):
    assert mode_after(afar, ["export", "-o"], "out.jsonl", stdin=product.recording().as_pipe()) == 0o600
