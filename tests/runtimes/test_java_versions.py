"""Known stacks under each JDK of $JDKS."""

import os
from pathlib import Path

import pytest
from harness import run
from java_programs import (
    SCRIPT,
    chains,
    check_stacks,
    compile_work,
    has_false_frame,
    is_whole,
    jdk_home,
    methods_in,
    stacks_in,
)
from recording import CLOCK, record, started, wait_until

VERSIONS = os.environ.get("JDKS", "").split()
UNWIND = ("-N", *CLOCK, "-F", "2000", "--call-graph", "unwind")
KINDS = ("deoptimise", "calls", "dispatch", "stubs", "allocate", "jni", "inlined")
INTERPRETED = [f"-XX:CompileCommand=exclude,known.Work{name}" for name in ("::odd", "$Circle::area", "::middle")]
# Each has other frames, stubs or barriers. In a mix, calls go through adapters.
MODES = {
    "interpreter": ["-Xint"],
    "c1": ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"],
    "mix": ["-XX:-TieredCompilation", "-XX:+UseParallelGC", *INTERPRETED],
}


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    return compile_work(jdk_home(min(VERSIONS)), tmp_path_factory.mktemp("classes"))


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return int(request.param)


@pytest.fixture(scope="module")
def java(version, classes):
    """A command that still needs a class to run."""
    return [jdk_home(version) / "bin/java", "-Xmx64m", *classes]


def worker_stacks(afar, *options):
    return stacks_in(afar(*SCRIPT, "--comms", "worker", "-i", "perf.data", *options).out)


def test_known_stacks(afar, java, version):
    record(afar, *UNWIND, *java, "-XX:+UseG1GC", "known.Work", 300, *KINDS)
    stacks = worker_stacks(afar)
    check_stacks(stacks)
    print(f"JDK {version}: {sum(map(is_whole, stacks)) / len(stacks):.2%} of {len(stacks)} stacks are whole")
    assert chains(stacks) >= {
        "spin middle inlined once work run",
        "spin surprise trusting deoptimise once work run",
        "area dispatch once work run",
        "spin up down jni once work run",
    }
    assert any(frame.is_inlined and frame.method == "middle" for stack in stacks for frame in stack)
    assert any(stack[0].name == "native_spin" and is_whole(stack) for stack in stacks)
    assert any(stack[0].name.startswith("StubRoutines") and is_whole(stack) for stack in stacks)
    # perf reads the file, and sees the native frames.
    assert "native_spin" in run("perf", "script", "-i", "perf.data", "-F", "ip,sym", cwd=afar.folder).out


@pytest.mark.parametrize("mode", MODES)
def test_other_compilers_and_collectors(afar, java, mode):
    record(afar, *UNWIND, *java, *MODES[mode], "known.Work", 150, *KINDS[1:])
    check_stacks(worker_stacks(afar))


def test_a_jvm_that_describes_all_its_code_gives_inlined_calls_without_safepoints(afar, java):
    flags = ("-XX:+UseSerialGC", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", "-Xbatch")
    record(afar, *UNWIND, *java, *flags, "known.Work", 400, "inlined", "calls")
    stacks = worker_stacks(afar)
    check_stacks(stacks)
    leaves = [stack[0] for stack in stacks if any(frame.method == "inlined" for frame in stack)]
    assert sum(leaf.method == "spin" and leaf.line > 0 for leaf in leaves) >= 0.9 * len(leaves) > 0


def test_a_class_in_the_place_of_an_unloaded_one(afar, java):
    record(afar, *UNWIND, *java, "-XX:+UseSerialGC", "known.Work", 400, "unload", "inlined")
    stacks = worker_stacks(afar)
    assert not any(map(has_false_frame, stacks))
    assert "spin middle inlined once work run" in chains(stacks)


def test_a_running_jvm_in_a_container(afar, java):
    """Its JDK is at a path that is empty outside it, and it is gone before the recording is read."""
    (afar.folder / "box").mkdir()
    inside = 'mount --rbind "$0" box && exec box/"$@"'
    prefix = java[0].parents[3]
    command = (
        "unshare",
        "-pm",
        "--kill-child",
        "--mount-proc",
        "sh",
        "-c",
        inside,
        prefix,
        java[0].relative_to(prefix),
    )
    with started(*command, *java[1:], "-XX:+UseG1GC", "known.Work", 600_000, "jni", cwd=afar.folder) as box:
        assert box.stdout.readline() == "ready\n"
        pid = Path(f"/proc/{box.pid}/task/{box.pid}/children").read_text().strip()

        def has_enough_samples():
            record(afar, *UNWIND[1:], "-p", pid, "sleep", "0.5")
            return len(worker_stacks(afar)) >= 100

        wait_until(has_enough_samples)
    stacks = worker_stacks(afar)
    check_stacks(stacks)
    assert "spin up down jni once work run" in chains(stacks)


def test_no_runtimes(afar, java):
    record(afar, *UNWIND, "--no-runtimes", *java, "known.Work", 100, "inlined")
    assert chains(worker_stacks(afar)) == {""}


@pytest.mark.parametrize("version", [int(each) for each in VERSIONS if int(each) >= 21], indirect=True)
def test_a_virtual_thread_has_its_newest_frames(afar, java):
    record(afar, *UNWIND, *java, "-XX:+UseG1GC", "known.Parked")
    stacks = [methods_in(stack) for stack in stacks_in(afar(*SCRIPT, "-i", "perf.data").out)]
    spinning = [[frame.method for frame in stack] for stack in stacks if stack and stack[0].method == "spin"]
    assert len(spinning) >= 100
    assert all(stack[:4] == ["spin", "middle", "inlined", "descend"] for stack in spinning)
    # Where the frames in the heap are missing, none of the carrier's may take their place.
    assert all(stack.count("descend") == 21 or stack[-1] == "descend" for stack in spinning)
