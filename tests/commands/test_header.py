"""--header-only and -I."""

import os

import pytest
from perfdata import IDENTIFIER, Event, PerfData

LONG = ["CPU_TOPOLOGY", "NUMA_TOPOLOGY", "CACHE", "MEM_TOPOLOGY", "HYBRID_TOPOLOGY", "CPU_DOMAIN_INFO"]


def bpf_program(data, number, btf, types):
    """A bpf_prog_info with a function for each of the BTF `types`."""
    count = len(types)
    arrays = data.words([0x1000 * (i + 1) for i in range(count)]) + data.pack(f"{count}I", *[64] * count)
    arrays += b"".join(data.pack("II", 0, kind) for kind in types) + bytes(range(8 * count))
    info = data.pack("4xI56x16s24xIIQQIIQI32xIQ", number, b"short", count, count, 0, 8 * count, btf, 8, 12 * count,
                     count, count, 20 * count)  # fmt: skip
    return data.pack("IIQ", len(info), len(arrays), 0b100011100 << 0) + info + arrays


def btf(data):
    """An int, a prototype with one parameter, and the functions `entry` and `helper`."""
    types = data.pack("4I", 0, 1 << 24, 4, 32) + data.pack("5I", 0, 13 << 24 | 1, 1, 0, 1)
    types += data.pack("6I", 1, 12 << 24, 2, 7, 12 << 24, 2)
    names = b"\0entry\0helper\0"
    return data.pack("HBB5I", 0xEB9F, 1, 0, 24, 0, len(types), len(types), len(names)) + types + names


def with_every_feature(big_endian):
    data = PerfData(Event("a", IDENTIFIER), Event("b", IDENTIFIER, config=2), big_endian=big_endian)
    pack, words = data.pack, data.words

    def strings(*values):
        return b"".join(map(data.string, values))

    def listed(*values):
        return pack("I", len(values)) + strings(*values)

    data.group(0, 2)
    data.clock(86400_000_001_999, 5_000_000_007)
    data.features |= {
        5: strings("6.1"),
        7: pack("II", 2, 1),
        8: strings("Core\x1b"),
        9: strings("id"),
        10: words([2048]),
        11: listed("perf", "record"),
        13: listed("0-1") + listed("0", "1") + pack("4i", 0, 0, -1, 3) + listed("0-1") + pack("II", 0, 2),
        14: pack("IIQQ", 1, 0, 9, 4) + strings("0-1"),
        15: b"",
        16: pack("II", 2, 4) + strings("cpu") + pack("I", 1) + strings("software"),
        18: words([0]),
        19: b"",
        20: pack("6I", 1, 1, 2, 64, 8, 8) + strings("Unified", "512K", "0-1"),
        21: words([1_000_001_999, 3_500_002_000]),
        22: words([1, 1 << 27, 1, 0, 66, 66, 1 | 1 << 63, 3]),
        23: words([1]),
        24: words([0]),
        25: pack("I", 2) + bpf_program(data, 11, 0, [0]) + bpf_program(data, 12, 5, [3, 4]),
        26: pack("III", 1, 5, len(btf(data))) + btf(data),
        27: pack("5I", 0, 1, 3, 9, 4096),
        28: pack("I", 2) + strings("branches", "32", "max_precise", "3"),
        30: pack("I", 1) + strings("cpu_core", "0-1"),
        31: pack("II", 1, 1) + strings("slots", "4", "armv8"),
        32: pack("5I", 17, 1, 0, 1, 0) + strings("MC", "3", "0-1"),
        33: pack("II", 40, 5),
        34: pack("I", 64),
    }
    return data


def event_line(name, number, config):
    return (
        f"# event : name = {name}, , id = {{ {number} }}, type = 1 (PERF_TYPE_SOFTWARE), size = 128, "
        f"config = {config}, {{ sample_period, sample_freq }} = 1000, sample_type = IDENTIFIER, sample_id_all = 1"
    )


EXPECTED = f"""\
# ========
# captured on    : Fri Jan  2 00:00:00 1970
# header version : 1
# data offset    : 408
# data size      : 8
# feat offset    : 416
# hostname : board
# os release : 6.1.0-test
# perf version : 6.1
# arch : x86_64
# nrcpus online : 1
# nrcpus avail : 2
# cpudesc : Core\\x1b
# cpuid : id
# total memory : 2048 kB
# cmdline : perf record\x20
{event_line("a", 100, "0 (PERF_COUNT_SW_CPU_CLOCK)")}
{event_line("b", 101, "0x2 (PERF_COUNT_SW_PAGE_FAULTS)")}
# sibling sockets : 0-1
# sibling dies    : 0-1
# sibling threads : 0
# sibling threads : 1
# CPU 0: Core ID 0, Die ID 0, Socket ID 0
# CPU 1: Core ID -1, Die ID 2, Socket ID 3
# node0 meminfo  : total = 9 kB, free = 4 kB
# node0 cpu list : 0-1
# contains samples with branch stack
# pmu mappings: cpu = 4, software = 1
# group: {{a,b}}
# contains AUX area data (e.g. instruction trace)
# contains stat data
# CPU cache info:
#  L2 Unified             512K [0-1]
# time of first sample : 1.000001
# time of last sample : 3.500002
# sample duration :   2500.000 ms
# memory nodes (nr 1, block size 0x8000000):
#    0 [512M]: 0,63-65
# clockid frequency: 1000 MHz
# directory data version : 0
# bpf_prog_info 11: bpf_prog_0001020304050607_short addr 0x1000 size 64
# bpf_prog_info 12:
# \tsub_prog 0: bpf_prog_0001020304050607_entry addr 0x1000 size 64
# \tsub_prog 1: bpf_prog_08090a0b0c0d0e0f_helper addr 0x2000 size 64
# btf info of id 5
# compressed : Zstd, level = 3, ratio = 9
# cpu pmu capabilities: branches=32, max_precise=3
# clockid: monotonic (1)
# reference time: 1970-01-02 00:00:00.000001 = 86400.000001 (TOD) = 5.000000007 (monotonic)
# hybrid cpu system:
# cpu_core cpu list : 0-1
# armv8 pmu capabilities: slots=4
# schedstat version\t: 17
# Maximum sched domains\t: 1
# cpu\t\t: 0
# nr_domains\t: 1
# Domain\t\t: 0
# Domain name      : MC
# Domain cpu map   : 3
# Domain cpu list  : 0-1
# e_machine : 40
#   e_flags : 5
# cacheline size: 64
# missing features: TRACING_DATA BUILD_ID\x20
# ========
#
"""


def header(afar, data, *arguments):
    data.round()
    os.utime(data.write(afar.folder / "perf.data"), (86400, 86400))
    return afar("report", "-i", "perf.data", "--header-only", *arguments, env={"TZ": "UTC"})


@pytest.mark.parametrize("big_endian", [False, True])
def test_every_feature(afar, big_endian):
    done = header(afar, with_every_feature(big_endian), "-I")
    assert (done.out, done.err) == (EXPECTED, "")


def test_long_features_are_only_named_without_the_flag(afar):
    lines = header(afar, with_every_feature(False)).out.splitlines()
    assert [line for line in lines if "use -I" in line] == [
        f"# {name} info available, use -I to display" for name in LONG
    ]
    assert not any("sibling" in line for line in lines)


def test_the_features_of_a_pipe_follow_the_block(afar):
    lines = afar("report", "--header-only", stdin=PerfData().as_pipe()).out.splitlines()
    assert lines[5:9] == ["# feat offset    : 0", "# ========", "#", "# hostname : board"]


def test_an_old_topology_has_no_cores(afar):
    data = PerfData()
    data.features[13] = 2 * (data.pack("I", 1) + data.string("0-3"))
    assert "# sibling threads : 0-3\n# Core ID and Socket ID information is not" in header(afar, data, "-I").out


@pytest.mark.parametrize(
    ("feature", "name"),
    [(8, "CPUDESC"), (13, "CPU_TOPOLOGY"), (14, "NUMA_TOPOLOGY"), (16, "PMU_MAPPINGS"), (20, "CACHE"),
     (22, "MEM_TOPOLOGY"), (25, "BPF_PROG_INFO"), (26, "BPF_BTF"), (28, "CPU_PMU_CAPS"), (30, "HYBRID_TOPOLOGY"),
     (31, "PMU_CAPS"), (32, "CPU_DOMAIN_INFO")],
)  # fmt: skip
def test_a_feature_with_huge_counts_spoils_only_itself(afar, feature, name):
    data = PerfData()
    data.features[feature] = b"\xff" * 64
    done = header(afar, data, "-I")
    assert f"\n# {name} is malformed\n" in done.out
    assert "\n# event : name = cpu-clock," in done.out
    assert f"the feature section {name} is malformed" in done.err
