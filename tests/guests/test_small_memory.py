"""Stacks of three busy threads at 4 kHz, in a cgroup of 12 MiB, with a stripped libc and a read-only home."""

import re

import pytest
from truth import parse_stacks

LIMIT = 12 << 20


def prepare(board):
    board.compile("busy_stacks", "busy_stacks.c", "-pthread", "-fasynchronous-unwind-tables")


# The guest's files are in memory, so a reader outside the cgroup stores the large recording.
JOB = f"""
echo +memory >$CGROUPS/cgroup.subtree_control
mkdir -p $CGROUPS/small/inner /small-home
echo {LIMIT} >$CGROUPS/small/memory.max
mount -t tmpfs -o ro none /small-home
[ ! -d /usr/lib/debug ] || mount -t tmpfs -o ro none /usr/lib/debug
cat >small <<END
echo \\$\\$ >$CGROUPS/small/inner/cgroup.procs
HOME=/small-home exec "\\$@"
END

record="afar record -v -F 4000"
step unwind sh small $record -o unwind.data --call-graph unwind busy_stacks 3 2 3000
mkfifo stream
cat stream >dwarf.data &
step dwarf sh small $record -o stream --call-graph dwarf busy_stacks 3 2 3000
wait
step stalled sh -c "sh small $record -o - --call-graph dwarf busy_stacks 3 6 3000 |
    (dd bs=1 count=1 2>/dev/null; sleep 2; cat) >stalled.data"
cp $CGROUPS/small/memory.events events

[ ! -d /usr/lib/debug ] || umount /usr/lib/debug
umount /small-home
rmdir $CGROUPS/small/inner $CGROUPS/small /small-home
echo -memory >$CGROUPS/cgroup.subtree_control
"""


def spinning_stacks(guest, name):
    done = guest.afar("script", "-i", f"{name}.data", "--symfs", guest.sysroot, "--no-inline", "-F", "ip,sym,dso")
    return [[frame.name for frame in stack] for stack in parse_stacks(done.out) if stack[0].name == "spin"]


def test_nothing_is_killed(guest):
    assert "oom_kill 0" in guest.text("events")


@pytest.mark.parametrize("name", ["unwind", "dwarf"])
def test_the_recording_is_finished_and_has_whole_stacks(guest, name):
    said = guest.step(name).err
    assert int(re.search(r"at most (\d+) KiB", said)[1]) << 10 <= LIMIT / 2
    assert "afar: wrote" in said
    stacks = spinning_stacks(guest, name)
    whole = sum(stack[:4] == ["spin", "descend", "descend", "work"] for stack in stacks)
    shortened = re.search(r"shortened (\d+)", said)
    assert whole
    assert len(stacks) - whole <= (int(shortened[1]) if shortened else 0)


def test_a_stalled_reader_costs_samples_and_no_names(guest):
    said = guest.step("stalled").err
    assert "shortened" in said and "dropped" in said and "afar: wrote" in said
    assert spinning_stacks(guest, "stalled")
