"""A board records kernel work, disk requests and a slow call, and the desk times and explains them."""

import re

import pytest
from latencies import check_causes, planted_and_found, rows_of, work_rows

ONLY_ON = ["armhf", "s390x"]


def prepare(board):
    board.compile("slow_call", "slow_call.c", "-pthread", *(["-marm"] if board.target == "armhf" else []))


JOB = """
write="dd if=/dev/zero of=/dev/vda bs=4096 count=5 oflag=direct conv=fsync"
step kwork afar kwork record -g -o kwork.data -- sh -c "$write; sleep 1"
step report perf kwork report -S -i kwork.data
step timehist perf kwork timehist -i kwork.data
step disk afar latency record --block --irq --syscalls --function kernel:vfs_write -o disk.data -- $write
step slow afar latency record --wakeups --function handle --function descend -o slow.data -- slow_call
step tasks afar latency record --block -p 1 -o never.data
step view afar kwork report -i kwork.data
cat /sys/kernel/tracing/[ku]probe_events >probes
"""


def test_kwork_report_agrees_with_perf(guest):
    guest.step("kwork")
    ours, theirs = work_rows(guest.afar("kwork", "report", "-i", "kwork.data").out), work_rows(guest.step("report").out)
    assert {row[0][:3] for row in ours} > {"(s)", "(w)"}
    names = {row[1:]: row[0] for row in theirs}
    assert sorted(row[1:] for row in ours) == sorted(row[1:] for row in theirs)
    assert all(row[0].startswith(names[row[1:]]) for row in ours)  # perf at times cuts a long name


def test_kwork_timehist_agrees_with_perf(guest):
    def runs(text):
        return sorted(line.split()[:5] for line in text.splitlines() if re.search(r"\[\d{4}\]", line))

    assert runs(guest.afar("kwork", "timehist", "-i", "kwork.data").out) == runs(guest.step("timehist").out)
    items = guest.afar("kwork", "-k", "workqueue", "timehist", "-g", "-i", "kwork.data").out
    assert "process_one_work <- " in items


def test_disk_writes_have_durations(guest):
    guest.step("disk")
    writes = guest.afar("latency", "report", "--block", "--slowest", "99", "-i", "disk.data").out
    calls = rows_of(guest.afar("latency", "report", "-c", "dd", "-i", "disk.data").out)
    ((count, total, median, *_),) = (row for name, row in rows_of(writes).items() if name.endswith(" write"))
    assert count == writes.count("write of 4096 bytes") == 5
    assert calls["vfs_write"][0] == calls["write"][0] >= 5
    assert 0 < median <= total < calls["vfs_write"][1] < calls["write"][1]


def test_the_mix_of_a_slow_call_to_a_tenth(guest):
    explanation = guest.afar("latency", "report", "--explain", "--symfs", guest.sysroot, "-i", "slow.data").out
    planted, found = planted_and_found(guest.step("slow").out, explanation)
    assert found == pytest.approx(planted, rel=0.1)
    check_causes(explanation)
    assert re.search(r"Waiting for a CPU .*\n.* rival\[", explanation)


def test_refusals_and_no_probe_is_left(guest):
    assert "needs the whole machine" in guest.step("tasks", status=1).err
    assert "at the desk" in guest.step("view", status=1).err
    assert "afar_when" not in guest.text("probes")
