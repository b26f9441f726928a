"""doctor --machine says what record then does, whoever asks and under whatever limits."""

import json
import os
import shutil
import tempfile

import pytest
from harness import run
from recording import CLOCK, need_events

USER = 61923  # nothing else runs as it, so its allowance of locked memory is whole
UNPRIVILEGED = ("setpriv", "--clear-groups", f"--reuid={USER}", f"--regid={USER}")
NO_LOCKED_MEMORY = ("prlimit", "--memlock=0", *UNPRIVILEGED)
RECORD = ("./afar", "record", "-N", "-q", "-o", "perf.data")
OPTIONS_OF_CHECK = {
    "sampling": (),
    "stack-copies": ("--call-graph", "dwarf"),
    "unwinding": ("--call-graph", "unwind"),
    "kernel-samples": ("-e", "cpu-clock:k"),
    "tracepoints": ("-e", "sched:sched_switch"),
}


@pytest.fixture
def folder(afar):
    """One that the user may write in, with a copy of afar."""
    need_events(*CLOCK)
    if os.geteuid():
        pytest.skip("only root can become another user")
    with tempfile.TemporaryDirectory() as name:
        os.chown(name, USER, USER)
        shutil.copy(afar.path, name)
        yield name


@pytest.mark.parametrize(
    "prefix",
    [
        (),
        UNPRIVILEGED,
        NO_LOCKED_MEMORY,
        (*NO_LOCKED_MEMORY, *RECORD, "-o", "outer.data", "--"),
    ],
    ids=["root", "a user", "no locked memory", "another recorder has it all"],
)
def test_each_check_passes_only_if_record_works(folder, prefix):
    done = run(*prefix, "./afar", "doctor", "--machine", "--json", cwd=folder, status=None)
    found = json.loads(done.out)
    said = {check["check"]: check["passes"] for check in found["checks"] if check["check"] in OPTIONS_OF_CHECK}
    tried = {key: run(*prefix, *RECORD, *OPTIONS_OF_CHECK[key], "true", cwd=folder, status=None) for key in said}
    assert said == {key: recorded.returncode == 0 for key, recorded in tried.items()}
    assert (found["can_record"], done.returncode) == ((True, 0) if said["sampling"] else (False, 2))
    assert (found["checks"][0]["remedy"] or "") in tried["sampling"].err


def test_the_fewest_descriptors_that_it_accepts_are_enough(folder):
    def works(limit, *command):
        return run("prlimit", f"--nofile={limit}", *command, cwd=folder, status=None).returncode == 0

    fewest = next(limit for limit in range(4, 10000) if works(limit, "./afar", "doctor", "--machine"))
    assert works(fewest, *RECORD, "true")
