"""A board records a program's system calls, and the desk gives their names, paths, counts and durations."""

import pytest
from calling import check_calls, check_paths, counts_of, lines_of, matching, only, strace_counts
from harness import ROOT, run

COMPAT_COMPILERS = {"arm64": "arm-linux-gnueabihf-gcc", "amd64": "i686-linux-gnu-gcc"}


def prepare(board):
    board.compile("caller", "caller.c")
    compiler = COMPAT_COMPILERS.get(board.target, f"{board.cross}gcc")
    run(compiler, "-O2", "-static", "-o", board.overlay / "usr/local/bin/child", ROOT / "tests/programs/caller.c")


JOB = """
step record afar trace record -o calls.data -- caller /tmp
step disk afar trace record -o disk.data -- dd if=/dev/zero of=/dev/vda bs=4096 count=3 conv=fsync
step strace strace -f -c -o strace.txt caller /tmp
step chosen afar trace record -a -e 'pread*,execve' -o chosen.data -- sh -c 'caller /tmp; true'
step child afar trace record -o child.data -- sh -c 'child /tmp; true'

probes=/sys/kernel/tracing/kprobe_events
afar trace record -o killed.data -- sh -c "cat $probes >while-recording; kill -9 \\$PPID"
for try in $(seq 100); do grep -q vfs_getname $probes || break; sleep 0.1; done
cat $probes >afterwards
"""


def test_names_arguments_and_durations(guest):
    check_calls(guest.afar("trace", "-i", "calls.data").err, guest.step("record").out)


@pytest.mark.usefixtures("kprobes")
def test_paths_and_descriptors(guest):
    check_paths(guest.afar("trace", "-i", "calls.data").err)


@pytest.mark.usefixtures("kprobes")
def test_writes_to_a_disk(guest):
    guest.step("disk")
    lines = lines_of(guest.afar("trace", "-i", "disk.data").err)
    assert [line.result for line in matching(lines, r"write\(fd: 1</dev/vda>, .*")] == ["4096"] * 3
    assert only(lines, r"fsync\(fd: 1</dev/vda>\)").milliseconds > 0


def test_counts_agree_with_strace(guest):
    guest.step("strace")
    calls, errors = counts_of(guest.afar("trace", "-s", "-i", "calls.data").err)
    assert calls["getppid"] == 100
    traced_calls, traced_errors = strace_counts(guest.text("strace.txt"))
    # Where segments are aligned beyond a page, the loader trims one end or both, as the address falls.
    assert abs(calls.pop("munmap", 0) - traced_calls.pop("munmap", 0)) <= 1
    assert (calls, errors) == (traced_calls, traced_errors)


@pytest.mark.usefixtures("kprobes")
def test_the_kernel_filters_the_calls_of_the_whole_machine(guest):
    guest.step("chosen")
    lines = lines_of(guest.afar("trace", "-i", "chosen.data").err)
    assert only(lines, r"pread64\(fd: 3<final.txt>, .*").thread == "caller"
    assert only(lines, r'execve\(filename: "/usr/local/bin/caller", .*').milliseconds > 0
    assert not matching(lines, r"(clock_)?nanosleep.*")


def test_a_program_that_a_shell_starts(guest):
    """It is a 32-bit one where the kernel is arm64 or amd64."""
    text = guest.afar("trace", "-i", "child.data").err
    own = "\n".join(line for line in text.splitlines() if "): child/" in line)
    check_calls(own, guest.step("child").out)
    if guest.target != "riscv64":  # which has no probes on returns
        check_paths(own)


@pytest.mark.usefixtures("kprobes")
def test_no_probe_is_left_even_by_a_killed_recorder(guest):
    assert "vfs_getname" in guest.text("while-recording")
    assert "vfs_getname" not in guest.text("afterwards")
