"""The flags of `record` that scripts written for perf give."""

import os
import re
import struct
from pathlib import Path

import pytest
from harness import run
from perfdata import CGROUP, IN_USER, USUAL, Event, PerfData, text
from recording import CLOCK, FAULTS, attrs, need_events, one_request, record, started, stored_records, symbols

COMM, READ, SAMPLE, MMAP2, NAMESPACES, CGROUP_RECORD = 3, 8, 9, 10, 16, 19


def kinds(afar):
    return [kind for kind, _ in stored_records(afar.folder / "perf.data")]


def mappings(afar, path):
    lines = afar("script", "-i", "perf.data", "--show-mmap-events", "-F", "ip").out.splitlines()
    return [line for line in lines if line.endswith(f" {path}")]


def test_the_header_has_no_bit_that_perf_does_not_know(afar, load):
    record(afar, *CLOCK, load, "spin", "10")
    data = (afar.folder / "perf.data").read_bytes()
    assert data[80:104] == bytes(24)
    table = sum(struct.unpack_from("QQ", data, 40)) + 16 * bin(struct.unpack_from("Q", data, 72)[0]).count("1")
    magic, offset, size = struct.unpack_from("QQQ", data, table)
    assert (magic, offset + size) == (0x5452415052414641, len(data))
    (afar.folder / "cut.data").write_bytes(data[:-1])
    assert "cut off" in afar("script", "-i", "cut.data").err


def test_a_recording_tells_the_socket_of_each_cpu(afar, load):
    cpu = max(os.sched_getaffinity(0))
    socket = max(int(Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id").read_text()), 0)
    record(afar, *FAULTS, "--sample-cpu", "taskset", "-c", cpu, load, "touch", "20")
    report = ("report", "-i", "perf.data", "-q", "-F", "sample,sym", "--socket-filter")
    assert re.search(r"\b20 +\[\.\] touch_pages", afar(*report, socket).out)
    assert "has none of the CPUs" in afar(*report, 9999, status=1).err


def test_inodes_in_place_of_build_ids(afar, load):
    record(afar, *FAULTS, "--no-buildid-mmap", load, "touch", "20")
    (line,) = mappings(afar, load)
    assert f" {load.stat().st_ino} 0]" in line
    assert symbols(afar).count("touch_pages") == 20
    assert str(load) in afar("buildid-list", "-i", "perf.data").out
    assert "excludes --switch-output" in record(afar, "--no-buildid-mmap", "--switch-output", "true", status=1).err


def test_no_list_of_build_ids_and_no_cache(afar, load):
    record(afar, *FAULTS, "-B", load, "touch", "20")
    data = (afar.folder / "perf.data").read_bytes()
    features = data[sum(struct.unpack_from("QQ", data, 40)) :]
    assert features.count(bytes(load)) == 1  # in the command line
    assert not (afar.home / ".debug").exists()
    assert symbols(afar).count("touch_pages") == 20


def test_counts_of_threads_without_samples(afar, load):
    # On one CPU the kernel switches straight from parent to child, and would swap their events.
    cpu = min(os.sched_getaffinity(0))
    record(afar, "-e", "minor-faults:u", "-n", "-s", "taskset", "-c", cpu, "sh", "-c", f"{load} touch 500; true")
    assert SAMPLE not in kinds(afar)
    reads = [body for kind, body in stored_records(afar.folder / "perf.data") if kind == READ]
    assert sum(struct.unpack_from("Q", body, 16)[0] for body in reads) >= 500
    assert "excludes -F" in record(afar, "-n", "-F", "99", "true", status=1).err


def test_per_thread_leaves_children_out(afar, load):
    record(afar, *FAULTS, "--per-thread", "sh", "-c", f"{load} touch 20; true")
    assert symbols(afar) and "touch_pages" not in symbols(afar)


def test_the_recorders_priority(afar, load):
    ask = ("sh", "-c", "chrt -p $PPID; chrt -p $$")
    if run("chrt", "-f", "3", "true", status=None).returncode:
        assert "CAP_SYS_NICE" in record(afar, *CLOCK, "-r", "3", *ask, status=1).err
    else:
        assert re.findall(r": (\w+)", record(afar, *CLOCK, "-r", "3", *ask).out) == [
            "SCHED_FIFO",
            "3",
            "SCHED_OTHER",
            "0",
        ]
    assert "from 1 to 99" in record(afar, *CLOCK, "-r", "100", "true", status=1).err


def test_latency_and_memory_sources(afar, load):
    record(afar, *CLOCK, "--latency", "--sample-mem-info", load, "nap", "1")
    assert "context_switch: 1" in attrs(afar)[0] and "DATA_SRC" in attrs(afar)[0] and "ADDR" not in attrs(afar)[0]


@pytest.mark.parametrize(("what", "described"), [("no", set()), ("task", {COMM}), ("cgroup,mmap", {COMM, MMAP2})])
def test_what_is_described_at_the_start(afar, load, what, described):
    with started(load) as process:
        process.ask("touch 1")
        record(afar, *CLOCK, f"--synth={what}", "-p", process.pid, *one_request(process, "spin 1"))
        assert set(kinds(afar)) & {COMM, MMAP2} == described
        refused = record(afar, *CLOCK, "--synth=task", "--call-graph", "dwarf", "-p", process.pid, "true", status=1)
        assert "need --synth with mmap" in refused.err


def test_a_depth_asks_for_stacks(afar, load):
    record(afar, "-e", "minor-faults/max-stack=3/u", "-c", "1", load, "touch", "1")
    assert "CALLCHAIN" in attrs(afar)[0] and "sample_max_stack: 3" in attrs(afar)[0]


def test_tuning_flags_change_no_sample(afar, load):
    flags = "--aio=2 --threads --affinity=cpu --mmap-flush 16K --num-thread-synthesize 2 --proc-map-timeout 1000"
    record(afar, *FAULTS, *flags.split(), "--off-cpu-thresh", "5", load, "touch", "20")
    assert symbols(afar).count("touch_pages") == 20
    assert "'soon' is not a number" in record(afar, "--proc-map-timeout", "soon", "true", status=1).err


def test_the_namespaces_of_a_command(afar, load):
    need_events(*CLOCK, "--namespaces")
    record(afar, *CLOCK, "--namespaces", load, "spin", "1")
    body = next(body for kind, body in stored_records(afar.folder / "perf.data") if kind == NAMESPACES)
    ours = os.stat("/proc/self/ns/uts")
    assert struct.unpack_from("QQQQQ", body, 16)[::4] == (7, ours.st_ino)


ID = "3f2a9c1b7d4e" + "0" * 52
CONTAINERS = {
    f"/system.slice/docker-{ID}.scope": "docker-3f2a9c1b7d4e",
    f"/machine.slice/libpod-{ID}.scope/container": "libpod-3f2a9c1b7d4e/container",
    f"/kubepods/burstable/pod1234/{ID}": "kubepods-3f2a9c1b7d4e",
    f"/kubepods.slice/kubepods-pod12_34.slice/cri-containerd-{ID}.scope": "cri-containerd-3f2a9c1b7d4e",
    "/lxc.payload.web/init.scope": "lxc-web/init.scope",
    f"/{ID}": "3f2a9c1b7d4e",
    "/user.slice/abc\x1b": r"/user.slice/abc\x1b",
}


def test_containers_have_short_names(afar):
    data = PerfData(Event(sample_type=USUAL | CGROUP))
    for number, path in enumerate(CONTAINERS):
        data.add_with_trailer(CGROUP_RECORD, data.words([number]) + text(path))
    for number in range(len(CONTAINERS) + 1):
        fields = data.words([100, 0x1000]) + data.pack("iiQIIQQ", 7, 7, data.tick(None), 0, 0, 1, number)
        data.add(SAMPLE, fields, IN_USER)
    data.write(afar.folder / "perf.data")
    rows = afar("report", "-i", "perf.data", "-q", "-F", "cgroup").out.split()
    assert sorted(rows) == sorted([*CONTAINERS.values(), "unknown"])
