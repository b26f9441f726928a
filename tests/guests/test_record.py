"""Recordings made on each target give the true stacks and kernel names here."""

import pytest
from harness import run
from truth import STACKS, ZRAM, ZRAM_MODULES, Kallsyms, parse_stacks

MODULES = ZRAM_MODULES
FRAME_POINTER_FLAGS = {"armhf": ["-marm", "-mapcs-frame"], "s390x": ["-mbackchain"]}


def prepare(board):
    board.compile("known_stacks", "known_stacks.c", "-pthread")
    flags = FRAME_POINTER_FLAGS.get(board.target, [])
    board.compile("known_stacks_fp", "known_stacks.c", "-pthread", "-fno-omit-frame-pointer", *flags)
    board.compile("known_counts", "known_counts.c", "-pthread")

    # On this one the board has neither names nor rules: they are in a debug file that stays here.
    bare = board.compile("known_stacks_bare", "known_stacks.c", "-pthread", "-fno-asynchronous-unwind-tables")
    debug = board.sysroot / "usr/lib/debug/usr/local/bin/known_stacks_bare.debug"
    debug.parent.mkdir(parents=True)
    run(f"{board.cross}objcopy", "--only-keep-debug", bare, debug)
    run(f"{board.cross}objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", bare)


JOB = f"""
{ZRAM}
record="afar record -e cpu-clock -F 200"
step fp $record -o fp.data -g known_stacks_fp
step dwarf $record -o dwarf.data --call-graph dwarf,32768 known_stacks
step unwind $record -o unwind.data --call-graph unwind known_stacks
step bare $record -o bare.data --call-graph unwind known_stacks_bare
step script afar script -i unwind.data --no-inline -F ip,sym,dso
step report afar report -i unwind.data --stdio --no-children -g none -s sym
step perf perf script -i fp.data -G -F ip,sym

zram_start
step system $record -F 500 -o system.data -a -g sh -c "$zram_work; $zram_work; $zram_work"
cat /proc/kallsyms >kallsyms
zram_stop

mkdir $CGROUPS/recorded
step cpu $record -o cpu.data -C 1 sh -c 'taskset 1 known_stacks 40 & taskset 2 known_stacks_fp 40; wait'
step cgroup $record -o cgroup.data -a -G recorded \
    sh -c "known_stacks 40; echo \\$\\$ >$CGROUPS/recorded/cgroup.procs; known_stacks_fp 40"
echo >line
step trace afar record -o trace.data -e 'syscalls:sys_e*_getppid' -e sched:sched_process_exec \
    --filter 'filename ~ "*counts"' env known_counts 50 <line
"""


def stacks_of(guest, name):
    guest.step(name)
    done = guest.afar("script", "-i", f"{name}.data", "--symfs", guest.sysroot, "--no-inline", "-F", "ip,sym,dso")
    return parse_stacks(done.out)


def callers_by_burner(stacks):
    """For each burn_* function, the program's own frames above it in each of its samples."""
    callers = {name: [] for name in STACKS}
    for stack in stacks:
        names = [frame.name for frame in stack if "known_stacks" in frame.file and "_start" not in frame.name]
        if stack[0].name in STACKS:
            callers[stack[0].name].append(names[1:])
    assert all(callers.values()), "a function has no samples"
    return callers


@pytest.mark.parametrize("name", ["dwarf", "unwind", "bare"])
def test_every_unwound_stack_is_true(guest, name):
    for burner, found in callers_by_burner(stacks_of(guest, name)).items():
        assert found == [STACKS[burner]] * len(found), burner


def test_frame_pointer_stacks(guest):
    if guest.target in ("s390x", "mipsel", "mips64el"):
        pytest.skip("this kernel does not walk user stacks")
    callers = callers_by_burner(stacks_of(guest, "fp"))
    # That kernel takes the first caller from the link register, which the last call has overwritten.
    first = 1 if guest.target == "riscv64" else 0
    # Only these do not pass through libc. A sample in a prologue lacks a caller.
    for burner in ("burn_nested", "burn_deep", "burn_threaded", "burn_forked"):
        found = [stack[first:] for stack in callers[burner]]
        assert found.count(STACKS[burner][first:]) >= 0.8 * len(found), burner


def test_the_board_reads_its_own_recording(guest):
    on_board = callers_by_burner(parse_stacks(guest.step("script").out))
    assert on_board["burn_deep"] == callers_by_burner(stacks_of(guest, "unwind"))["burn_deep"]
    assert set(STACKS) <= set(guest.step("report").out.split())


def test_the_boards_perf_reads_it(guest):
    theirs = [line.split()[1] for line in guest.step("perf").out.splitlines()]
    done = guest.afar("script", "-i", "fp.data", "--symfs", guest.sysroot, "-G", "-F", "ip,sym")
    ours = [line.split()[1] for line in done.out.splitlines()]
    assert len(theirs) == len(ours)
    assert [name for name in theirs if name in STACKS] == [name for name in ours if name in STACKS]


def test_kernel_frames_are_named_without_kallsyms(guest):
    kallsyms = Kallsyms(guest.text("kallsyms"))
    frames = {
        frame
        for stack in stacks_of(guest, "system")
        for frame in stack
        if frame.file == "[kernel.kallsyms]" or frame.file == "[zram]" or ".ko" in frame.file
    }
    assert len(frames) > 20
    for frame in frames:
        # A return address is named after the call before it.
        assert frame.name in [name for name, _ in kallsyms.at(frame.address) + kallsyms.at(frame.address - 2)], frame
    in_zram = {frame.name for frame in frames if "zram" in frame.file}
    assert in_zram and in_zram <= kallsyms.functions_of("[zram]")


def test_one_cpu(guest, second_cpu):
    guest.step("cpu")
    samples = [line.split() for line in guest.afar("script", "-i", "cpu.data", "-F", "comm,cpu").out.splitlines()]
    assert {sample[-1] for sample in samples} == {"[001]"}
    assert {sample[0] for sample in samples} & {"known_stacks", "known_stacks_fp"} == {"known_stacks_fp"}


def test_one_cgroup(guest):
    guest.step("cgroup")
    names = set(guest.afar("script", "-i", "cgroup.data", "-F", "comm").out.split())
    # A task at the very end of its exit has no tid.
    assert names - {"sh", ":-1"} == {"known_stacks_fp"}


def test_tracepoints_with_wildcards_and_a_filter(guest, named_calls):
    guest.step("trace")
    lines = guest.afar("script", "-i", "trace.data", "-F", "event,trace").out.splitlines()
    events = [line.split()[0] for line in lines]
    assert events.count("syscalls:sys_enter_getppid:") == events.count("syscalls:sys_exit_getppid:") == 150
    assert [line.split()[1] for line in lines if "exec" in line] == ["filename=/usr/local/bin/known_counts"]
