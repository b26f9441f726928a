"""What needs no JDK. The real ones are in tests/runtimes."""

from harness import ROOT, run
from recording import CLOCK, need_events, record, started


def test_an_unknown_version_is_reported_once_with_its_fix(afar):
    need_events(*CLOCK)
    run("gcc", "-O2", "-rdynamic", "-o", afar.folder / "java", ROOT / "tests/programs/future_jvm.c")
    with started(afar.folder / "java") as jvm:
        done = record(afar, *CLOCK, "--call-graph", "unwind", "-p", jvm.pid, "sleep", "1")
    assert done.err.count("is HotSpot 99, an unknown version") == 1
    assert "use JDK 11 to 25" in " ".join(afar("doctor", "-i", "perf.data", status=None).out.split())
