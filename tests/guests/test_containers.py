"""Containers, the kernel's code, and other flags that need the whole machine."""

import re

import pytest

CALLS = 3000
CALL = "syscalls:sys_enter_getppid"
ID = "0" * 52
OLD, NEW = f"system.slice/docker-aaaaaaaaaaaa{ID}.scope", f"docker/bbbbbbbbbbbb{ID}"


def prepare(board):
    board.compile("known_counts", "known_counts.c", "-pthread")


JOB = f"""
echo >line
cat >load <<'END'
mkdir -p /sys/fs/cgroup/$1
echo $$ >/sys/fs/cgroup/$1/cgroup.procs
exec known_counts $2 <line
END
mkdir -p $CGROUPS/{OLD}
both="sh load {OLD} {CALLS // 3}; sh load {NEW} {CALLS // 30}"
step record afar record -a --all-cgroups --namespaces -e {CALL} -o cgroups.data sh -c "$both"
step each afar stat -x, -a -e '{{{CALL},cs}}' --for-each-cgroup '{OLD},^docker/' sh -c "$both"
step no-match afar stat -a --for-each-cgroup '^nowhere' true
step threads afar stat -x, -a --per-thread -e {CALL} known_counts {CALLS // 3} <line
step stat-record afar stat record -x, -a -o stat.data -e {CALL},duration_time known_counts {CALLS // 3} <line
step intervals afar stat record -x, --per-thread -p 1 -I 50 --interval-count 2 -o thread.data -e cs,task-clock
for part in core die socket; do step per-$part afar stat record -x, -a --per-$part -o $part.data -e cs true; done
step kcore afar record --kcore -r 5 -e cpu-clock -F 500 -o kcore.data dd if=/dev/zero of=/dev/null bs=64k count=3000
step has-kcore sh -c 'ls /proc/kcore || true'
"""


def rows(done):
    return [line.split(",") for line in done.err.splitlines() if "," in line]


def test_samples_by_container(guest, named_calls):
    guest.step("record")
    table = guest.afar("report", "-i", "cgroups.data", "-q", "-s", "cgroup", "-F", "sample,cgroup").out
    counts = {name: int(count) for count, name in re.findall(r"(\d+) +(\S+)", table)}
    assert (counts["docker-aaaaaaaaaaaa"], counts["docker-bbbbbbbbbbbb"]) == (CALLS, CALLS // 10)
    assert "unknown" not in counts
    assert guest.afar("script", "-i", "cgroups.data", "-F", "cgroup").out.split().count(f"/{OLD}") == CALLS


def test_namespaces(guest):
    records = guest.afar("script", "-i", "cgroups.data", "--show-namespace-events", "-F", "tid").out
    assert "PERF_RECORD_NAMESPACES 1/1 - nr_namespaces: 7" in records


def test_counts_for_each_cgroup(guest, named_calls):
    lines = rows(guest.step("each"))
    assert [row[2:4] for row in lines] == [[event, cgroup] for cgroup in (OLD, NEW) for event in (CALL, "cs")]
    assert [int(row[0]) for row in lines[::2]] == [CALLS, CALLS // 10]
    assert "matches '^nowhere'" in guest.step("no-match", status=1).err


def test_counts_for_each_thread_of_the_machine(guest, named_calls):
    counts = {row[0].rpartition("-")[0]: int(row[1]) for row in rows(guest.step("threads"))}
    assert counts["known_counts"] == CALLS and 0 not in counts.values()


def test_stored_counts_of_cpus(guest, cpus, named_calls):
    live = [row[:3] for row in rows(guest.step("stat-record"))]
    assert [row[:3] for row in rows(guest.afar("stat", "report", "-x,", "-i", "stat.data"))] == live
    by_cpu = [row for row in rows(guest.afar("stat", "report", "-x,", "-A", "-i", "stat.data")) if row[3] == CALL]
    assert (len(by_cpu), sum(int(row[1]) for row in by_cpu)) == (cpus, CALLS)


def test_stored_intervals_of_a_thread(guest):
    live = rows(guest.step("intervals"))
    assert len(live) == 4 and rows(guest.afar("stat", "report", "-x,", "--per-thread", "-i", "thread.data")) == live


@pytest.mark.parametrize("part", ["core", "die", "socket"])
def test_stored_counts_of_parts_of_the_machine(guest, part):
    stored = rows(guest.afar("stat", "report", "-x,", f"--per-{part}", "-i", f"{part}.data"))
    assert stored and stored == rows(guest.step(f"per-{part}"))


def test_the_kernel_is_annotated_without_a_vmlinux(guest):
    if not guest.step("has-kcore").out:
        assert "CONFIG_PROC_KCORE" in guest.step("kcore", status=1).err
        return
    guest.step("kcore")
    table = guest.afar("report", "-i", "kcore.data", "-q", "-d", "[kernel.kallsyms]", "-F", "sample,sym").out
    samples, function = max((int(count), name) for count, name in re.findall(r"(\d+) +\[k\] (\S+)", table))
    listing = guest.afar("annotate", "-i", "kcore.data", "--stdio", "-n", "-s", function).out
    assert sum(map(int, re.findall(r"^ +(\d+) +: +[0-9a-f]+: +[a-z]", listing, re.M))) == samples
