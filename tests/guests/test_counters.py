"""Hardware counters, which QEMU emulates exactly: a loop of known length, counted and sampled."""

import pytest
from truth import parse_stacks

NEEDS_KVM = True
ROUNDS = 150_000_000
INSTRUCTIONS = 2 * ROUNDS
SHARED = 10  # more events than the seven counters


def prepare(board):
    board.compile("known_loop", "known_loop.c", "-fomit-frame-pointer")


JOB = f"""
for tool in afar perf; do
    step $tool $tool stat -x, -e instructions:u,cycles:u known_loop {ROUNDS}
    step shared_$tool $tool stat -x, -e {",".join(["instructions:u"] * SHARED)} known_loop {ROUNDS}
done
pmu=$(basename /sys/bus/event_source/devices/armv8*)
step named afar stat -x, -e $pmu/cycles,name=named:u/u known_loop {ROUNDS}
for mode in dwarf unwind; do
    step $mode afar record -o $mode.data -e cycles:u -c 500000 --call-graph $mode known_loop 25000000
done
"""


def counts(guest, step):
    """Each event's count, and the percentage of the time for which it had a counter."""
    rows = [line.split(",") for line in guest.step(step).err.splitlines() if ":u," in line]
    return [(int(row[0]), float(row[4])) for row in rows]


def test_counts_agree_with_the_loop_and_with_perf(guest):
    ours, perfs = counts(guest, "afar"), counts(guest, "perf")
    assert [share for _, share in ours] == [100, 100]
    assert [count for count, _ in ours] == pytest.approx([INSTRUCTIONS] * 2, rel=0.01)
    assert [count for count, _ in ours] == pytest.approx([count for count, _ in perfs], rel=0.01)


def test_a_generic_event_counts_on_a_pmu_that_is_named(guest):
    assert counts(guest, "named") == [(pytest.approx(INSTRUCTIONS, rel=0.01), 100)]


def test_multiplexed_counts_agree_too(guest):
    ours, perfs = counts(guest, "shared_afar"), counts(guest, "shared_perf")
    assert all(share < 100 for _, share in ours)
    assert [count for count, _ in ours] == pytest.approx([INSTRUCTIONS] * SHARED, rel=0.01)
    assert [count for count, _ in ours] == pytest.approx([count for count, _ in perfs], rel=0.01)


@pytest.mark.parametrize("mode", ["dwarf", "unwind"])
def test_cycle_samples_unwind(guest, mode):
    guest.step(mode)
    assert "cycles:u" in guest.afar("evlist", "-i", f"{mode}.data").out.split()
    done = guest.afar("script", "-i", f"{mode}.data", "--symfs", guest.sysroot, "--no-inline", "-F", "ip,sym,dso")
    stacks = [[frame.name for frame in stack if "known_loop" in frame.file] for stack in parse_stacks(done.out)]
    in_loop = [stack for stack in stacks if "count_down" in stack]
    assert len(in_loop) == pytest.approx(100, abs=2)
    assert in_loop == [["count_down", "inner", "outer", "main", "_start"]] * len(in_loop)
