"""Building the Go programs in tests/programs, and reading their stacks."""

import os

from harness import BUILD, ROOT, run
from naming import need

SOURCES = ROOT / "tests/programs"


def go_build(folder, source, *flags, **settings):
    need("go")
    env = {"PATH": os.environ["PATH"], "GOCACHE": str(BUILD / "go-cache"), "GOPATH": str(folder / "go"), **settings}
    run("go", "build", *flags, "-o", folder / "program", SOURCES / source, env=env)
    return folder / "program"


def stack_ends(recording, *root):
    """Why each stack ends, and its functions."""
    lines = [line.split("\t") for line in run(BUILD / "tests/print_stack_ends", recording, *root).out.splitlines()]
    return [(end, [frame.split("@")[0].removesuffix(".abi0") for frame in frames.split()]) for end, frames in lines]
