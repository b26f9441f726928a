"""Recordings, archives and a cache that a released afar wrote. tests/released/README.md describes them."""

import pytest
from embedding import SYSROOT
from harness import ROOT, run

STORED = ROOT / "tests/released/0.1.0"


def folded(afar, name, *options):
    return afar("export", "--format", "folded", "--weight", "samples", "-o", "-", "-i", STORED / name, *options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("unwind.data", ("--symfs", SYSROOT, "-e", "cpu-clock")),
        *((f"unwind.tar.{packing}", ("-e", "cpu-clock")) for packing in ("gz", "bz2", "xz", "zst")),
        ("pipe.data", ("--symfs", SYSROOT)),
        ("deleted.data", ()),
        ("no-id.tar", ()),
    ],
)
def test_the_stacks_are_those_that_it_showed(afar, name, options):
    assert folded(afar, name, *options).out == (STORED / f"{name.split('.')[0]}.folded").read_text()


def test_times_of_day_and_waits_are_kept(afar):
    lines = afar("script", "-i", STORED / "unwind.data", "-G", "--utc", "-F", "tod,event").out.splitlines()
    assert [line.split()[1] for line in (lines[0], lines[-1])] == ["01:23:13.865503Z", "01:23:18.514752Z"]
    assert sum("offcpu-time" in line for line in lines) == 24


def test_the_cache_serves_its_program(afar):
    def problems():
        return afar("doctor", "--json", "-i", STORED / "pipe.data").out

    assert '"file-missing"' in problems()
    run("tar", "-C", afar.home, "-xf", STORED / "cache.tar")
    assert '"file-missing"' not in problems()
    assert "/usr/bin/mandelbrot" in afar("buildid-cache", "-l").out
