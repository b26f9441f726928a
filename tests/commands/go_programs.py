"""Building the Go programs in tests/programs."""

import os

from harness import BUILD, ROOT, run
from naming import need

SOURCES = ROOT / "tests/programs"


def go_build(folder, source, *flags, **settings):
    need("go")
    env = {"PATH": os.environ["PATH"], "GOCACHE": str(BUILD / "go-cache"), "GOPATH": str(folder / "go"), **settings}
    run("go", "build", *flags, "-o", folder / "program", SOURCES / source, env=env)
    return folder / "program"
