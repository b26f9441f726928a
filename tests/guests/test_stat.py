"""stat and list with whole CPUs, cgroups, tracepoints, and the counters that QEMU emulates."""

import json
import re

import pytest

CALLS = 3000
CALL = "syscalls:sys_enter_getppid"


def prepare(board):
    board.compile("known_counts", "known_counts.c", "-pthread")


JOB = f"""
echo >line
load="known_counts {CALLS // 3}"
step default afar stat $load <line
step command afar stat -x, -e minor-faults,{CALL} -e raw_syscalls:sys_enter --filter 'id < 0' $load <line
step each_cpu afar stat -j -a -A -e cpu-clock,{CALL} taskset 2 $load <line
step one_cpu afar stat -x, -C 0 -e {CALL} taskset 2 $load <line
step sockets afar stat -x, -a --per-socket -e {CALL} $load <line
for level in node cluster; do step $level afar stat -x, -a --per-$level -e {CALL} $load <line; done
step cache afar stat -x, -a --per-cache -e {CALL} $load <line
step levels sh -c 'cat /sys/devices/system/cpu/cpu0/cache/index*/level || true'
step metrics afar stat -j -a --per-core --metric-only -M CPUs_utilized sleep 0.2
step intervals afar stat -x, -a -I 100 --summary -e {CALL} sh -c "$load; sleep 0.3" <line

mkdir $CGROUPS/in $CGROUPS/out
step cgroups afar stat -x, -a -e {CALL},{CALL} -G in,out \
    sh -c "$load <line; echo \\$\\$ >$CGROUPS/in/cgroup.procs; $load <line"

step shared afar stat -x, -e task-clock{",cycles" * 12} dd if=/dev/zero of=/dev/null count=30000
step hardware afar list --raw-dump hw
step pmu afar list pmu
step tracepoints afar list 'sched:sched_sw*'
"""


def rows(guest, step):
    return [line.split(",") for line in guest.step(step).err.splitlines() if "," in line]


def test_a_command(guest, named_calls):
    assert "Performance counter stats for 'known_counts 1000':" in guest.step("default").err
    faults, calls, filtered = (int(row[0]) for row in rows(guest, "command"))
    assert CALLS <= faults < CALLS + 200
    assert (calls, filtered) == (CALLS, 0)


def test_each_cpu(guest, named_calls, second_cpu):
    counts = [json.loads(line) for line in guest.step("each_cpu").err.splitlines()]
    assert [(count["event"], count["cpu"]) for count in counts] == [(e, c) for e in ("cpu-clock", CALL) for c in "01"]
    assert [float(count["counter-value"]) for count in counts[2:]] == [0, CALLS]
    assert rows(guest, "one_cpu")[0][0] == "0"
    sockets = rows(guest, "sockets")
    assert (sum(int(row[1]) for row in sockets), sum(int(row[2]) for row in sockets)) == (2, CALLS)


@pytest.mark.parametrize(("level", "place"), [("node", r"N\d+"), ("cluster", r"S\d+-D\d+-CLS\d+"), ("cache", None)])
def test_places_share_out_the_cpus(guest, named_calls, cpus, level, place):
    levels = guest.step("levels").out.split()
    if level == "cache" and not levels:
        assert "describes no such cache" in guest.step(level, status=1).err
        return
    places = rows(guest, level)
    assert all(re.fullmatch(place or rf"S\d+-D\d+-L{max(levels)}-ID\d+", row[0]) for row in places)
    assert (sum(int(row[1]) for row in places), sum(int(row[2]) for row in places)) == (cpus, CALLS)


def test_a_metric_in_each_place(guest, cpus):
    cores = [json.loads(line) for line in guest.step("metrics").err.splitlines()]
    assert sum(core["aggregate-number"] for core in cores) == cpus
    assert all(float(core["CPUs  CPUs_utilized"]) > 0 for core in cores)


def test_intervals_add_up(guest, named_calls):
    *intervals, summary = rows(guest, "intervals")
    # The shell asks for its parent, too.
    assert sum(int(row[1]) for row in intervals) == int(summary[1]) == pytest.approx(CALLS, abs=2)
    assert len(intervals) > 1


def test_cgroups(guest, named_calls):
    assert [(row[0], row[3]) for row in rows(guest, "cgroups")] == [(str(CALLS), "in"), ("<not counted>", "out")]


def test_events_that_share_counters_are_scaled(guest):
    clock, *cycles = [row for row in rows(guest, "shared") if len(row) == 7]
    if guest.target != "arm64":
        pytest.skip("QEMU has no counters to share on this target")
    assert "cpu-cycles" in guest.step("hardware").out.split()
    assert "cpu_cycles OR armv" in guest.step("pmu").out
    assert len(cycles) == 12 and all(float(row[4]) < 100 for row in cycles)
    # QEMU counts a cycle for each nanosecond.
    for row in cycles:
        assert int(row[0]) / 1e6 == pytest.approx(float(clock[0]), rel=0.2)
        assert row[6] == "GHz"


def test_list_of_tracepoints(guest):
    assert f"  {'sched:sched_switch':50} [Tracepoint event]" in guest.step("tracepoints").out.splitlines()
