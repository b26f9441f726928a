"""Stacks of real programs, at every instruction, against the calls that the program was seen to make."""

import platform
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run
from naming import build, need, record_with_perf, tool_counts

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the stepper knows x86 alone")

PROGRAMS = ROOT / "tests/programs"
I386 = "i686-linux-gnu-gcc"
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"


def step_through(tmp_path, command):
    compiler, *flags = command.split()
    need(compiler)
    if compiler == I386 and "-static" not in flags and not Path("/lib/ld-linux.so.2").exists():
        pytest.skip("there is no 32-bit loader")
    run(compiler, *flags, PROGRAMS / "frames.c", "-o", tmp_path / "program")
    return tool_counts("step_and_unwind", tmp_path / "program")


@pytest.mark.parametrize(
    "command",
    [
        "gcc -O0",
        "gcc -O2 -Wl,-z,lazy",
        "gcc -O2 -fuse-ld=gold -no-pie",
        "gcc -Os -fuse-ld=lld -Wl,-z,lazy",
        "gcc -O2 -static",
        "gcc -O2 -fcf-protection -fstack-clash-protection -Wl,-z,ibtplt,-z,lazy",
        f"gcc -O2 -g {NO_TABLES}",
        "clang -O0 -mstackrealign",
        "clang -O2 -fuse-ld=lld -Wl,-z,lazy",
        f"clang -O2 -g {NO_TABLES}",
        f"{I386} -O2 -Wl,-z,lazy",
        f"{I386} -O0 -static",
    ],
)
def test_every_stack_is_whole_and_true(tmp_path, command):
    counts = step_through(tmp_path, command)
    assert (counts["rooted"], counts["cut"], counts["wrong"]) == (1, 0, 0), counts
    assert counts["whole"] > 500
    assert counts["in_handler"] > 20
    if "-static" not in command:
        assert counts["in_stub"] > 3
        assert counts["in_vdso"] > 3


@pytest.mark.parametrize("command", ["gcc -O0", "gcc -O2", "gcc -O2 -s", "clang -O2", f"{I386} -O2 -static"])
def test_without_tables_a_stack_may_be_cut_but_is_never_wrong(tmp_path, command):
    counts = step_through(tmp_path, f"{command} {NO_TABLES}")
    assert counts["wrong"] == 0, counts
    assert counts["whole"] > 100


def test_rust(tmp_path):
    rustc = shutil.which("rustc")
    if not rustc:
        pytest.skip("rustc is not installed")
    home = {"HOME": str(Path.home())}
    run(rustc, "-O", PROGRAMS / "frames.rs", "-o", tmp_path / "program", env=home)
    counts = tool_counts("step_and_unwind", tmp_path / "program")
    assert (counts["rooted"], counts["cut"], counts["wrong"]) == (1, 0, 0), counts
    assert counts["whole"] > 200


THREADS = """#include <pthread.h>
__attribute__((noinline)) void inner(void) { for (volatile int i = 0; i < 20000000; i++); }
void *worker(void *unused) { inner(); return unused; }
int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, worker, 0);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
}
"""


@pytest.mark.parametrize("linking", ["-pie", "-static"])
def test_threads_that_perf_recorded(tmp_path, linking):
    program = build(tmp_path / "threads", THREADS, "-pthread", linking)
    ends = run(BUILD / "tests/print_stack_ends", record_with_perf(tmp_path, "--call-graph", "dwarf", program)).out
    stacks = [re.sub(r"@\S+", "", line).split() for line in ends.splitlines() if " inner@" in line]
    assert stacks
    for stack in stacks:
        assert stack[:2] == ["root", "reached"]
        assert stack[-4:-2] == ["inner", "worker"]
