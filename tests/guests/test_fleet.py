"""The agent on a whole machine. Its batches go to a folder and a cluster, with those of an agent here."""

import re
from collections import Counter

import pytest
from fleets import Cluster, compile_service, listed, sample_a_while, stacks, stacks_read_directly
from harness import Afar


def prepare(board):
    board.compile("known_stacks", "known_stacks.c", "-pthread")


JOB = """
mkdir $CGROUPS/box
sh -c "echo \\$\\$ >$CGROUPS/box/cgroup.procs; exec known_stacks 10000000" &
boxed=$!
(while [ ! -e stop ]; do dd if=/dev/zero of=/dev/null bs=64k count=500; done) 2>/dev/null &
step machine afar agent store -F 99 --every 1s --batches 3 --label firmware=2.4 --raw raw
step cgroup afar agent boxed -F 99 --every 1s --batches 1 -G box
touch stop; kill $boxed; wait
rmdir $CGROUPS/box
"""


@pytest.fixture
def afar(tmp_path):
    return Afar(tmp_path)


def test_labels_of_a_whole_machine(guest, afar):
    guest.step("machine")
    labels = listed(afar, guest.folder / "store")
    assert labels[f"host={guest.target}-board"] == labels["firmware=2.4"] == labels["cpu-clock"]
    assert labels["container=/box"] == labels["program=known_stacks"] and "program=swapper" not in labels


def test_one_cgroup(guest, afar):
    guest.step("cgroup")
    labels = listed(afar, guest.folder / "boxed")
    assert labels["container=/box"] == labels["cpu-clock"]


def test_the_kernel_is_named_without_its_files(guest, afar):
    assert any(";vfs_read;" in stack for stack in stacks(afar, guest.folder / "store", "--where", "program=dd"))


def comparable(found):
    """Only the agent had the vdso and busybox, so this drops their frames and all stacks of other programs."""
    kept = Counter()
    for stack, samples in found.items():
        is_ours = stack.startswith(("known_stacks;_", "service;"))
        kept[re.sub(r";(\[vdso\]|\w*vdso_\w+|__(c_)?kernel_\w+)", "", stack) if is_ours else "others"] += samples
    return kept


def test_both_stores_equal_the_samples_read_directly(guest, afar):
    names = ("--symfs", guest.sysroot, "--debug-dir", afar.folder)
    on_board = stacks_read_directly(afar, guest.folder / "raw", *names)
    assert any(";main;first;second;burn_nested" in stack for stack in on_board)
    with Cluster(afar.folder / "cluster") as cluster:
        server = cluster.new_store(afar)
        sample_a_while(afar, "here", compile_service(afar.folder / "service"))
        here = stacks_read_directly(afar, afar.folder / "raw", *names)
        for store in ("folder", server):
            afar("fleet", "push", store, guest.folder / "store", "here")
            assert comparable(stacks(afar, store, *names)) == comparable(on_board + here)
            assert stacks(afar, store, *names, "--where", "program=service") == here != Counter()
        assert stacks(afar, server, *names) == stacks(afar, "folder", *names)
