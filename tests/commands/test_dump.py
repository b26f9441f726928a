"""-D, --stats, and the text of each kind of record."""

import re

import perfdata as p
import pytest
from perfdata import Event, PerfData


@pytest.fixture(params=[False, True], ids=["little", "big"])
def big_endian(request):
    return request.param


def report(afar, data, *arguments):
    data.write(afar.folder / "perf.data")
    return afar("report", "-i", "perf.data", "-q", *arguments).out


def descriptions(dump):
    """What is said of each record, after "PERF_RECORD_"."""
    return re.findall(r"\]: PERF_RECORD_(.*?)\n(?=\n)", dump, re.DOTALL)


# Type, misc, layout and values of the body, and its text.
RECORDS = [
    (1, 0x2002, "iiQQQ8s", (7, 8, 4096, 16, 0, b"/a\n"), r"MMAP 7/8: [0x1000(0x10) @ 0]: r /a\x0a"),
    (10, 2, "iiQQQIIQQII8s", (7, 8, 4096, 16, 32, 8, 1, 3, 4, 7, 1, b"/a"),
     "MMAP2 7/8: [0x1000(0x10) @ 0x20 08:01 3 4]: rwxs /a"),
    (10, 0x4002, "iiQQQB3x20sII8s", (7, 8, 4096, 16, 0, 2, b"\xab\xcd", 5, 2, b"/a"),
     "MMAP2 7/8: [0x1000(0x10) @ 0 <abcd>]: r-xp /a"),
    (2, 0, "QQ", (5, 9), "LOST: id:5: lost:9"),
    (3, 0x2000, "ii8s", (7, 8, b"sh"), "COMM exec: sh:7/8"),
    (7, 0, "iiiiQ", (9, 7, 10, 8, 0), "FORK(9:10):(7:8)"),
    (4, 0, "iiiiQ", (9, 7, 10, 8, 0), "EXIT(9:10):(7:8)"),
    (5, 0, "QQQ", (1, 5, 6), "THROTTLE time: 1 id: 5 stream_id: 6"),
    (8, 0, "iiQ", (7, 8, 99), "READ: 7 8 cpu-clock 99"),
    (11, 0, "QQQ", (16, 32, 13), "AUX offset: 0x10 size: 0x20 flags: 0xd [TPC]"),
    (12, 0, "ii", (7, 8), "ITRACE_START pid: 7 tid: 8"),
    (13, 0x8000, "Q", (9,), "LOST_SAMPLES: id:100: lost samples :9 (BPF)"),
    (14, 0x2000, "", (), "SWITCH OUT        "),
    (15, 0x6000, "ii", (1, 2), "SWITCH_CPU_WIDE OUT preempt  next pid/tid:     1/2    "),
    (15, 0, "ii", (1, 2), "SWITCH_CPU_WIDE IN           prev pid/tid:     1/2    "),
    (16, 0, "iiQ10Q", (7, 8, 5, *range(10)),
     "NAMESPACES 7/8 - nr_namespaces: 5\n"
     "\t\t[0/net: 0/0x1, 1/uts: 2/0x3, 2/ipc: 4/0x5, 3/pid: 6/0x7, \n\t\t 4/user: 8/0x9]"),
    (17, 0, "QIHH8s", (4096, 32, 1, 1, b"bpf_x"), "KSYMBOL addr 1000 len 32 type 1 flags 0x1 name bpf_x"),
    (18, 0, "HHI8x", (1, 0, 12), "BPF_EVENT type 1, flags 0, id 12"),
    (19, 0, "Q8s", (1, b"/"), "CGROUP cgroup: 1 /"),
    (20, 0, "QHH4s", (4096, 1, 2, b"\x90\xeb\x01"),
     "TEXT_POKE 1000  old len 1 new len 2\n            Old bytes: 90\n            New bytes: eb 01"),
    (21, 0, "Q", (77,), "AUX_OUTPUT_HW_ID hw_id: 0x4d"),
    (22, 2, "QQ", (9, 0), "CALLCHAIN_DEFERRED(IP, 0x2): 7/8: 0x9"),
    (67, 0x8002, "i20sB3x4s", (-1, b"\xab\xcd", 2, b"/a"), "BUILD_ID abcd /a"),
    (69, 0, "QQQqq", (1, 5, 0, -1, 2), "ID_INDEX nr: 1\n ... id: 5  idx: 0  cpu: -1  tid: 2"),
    (69, 0, "7Q", (1, 5, 0, 1, 2, 3, 4), "ID_INDEX nr: 1\n ... id: 5  idx: 0  cpu: 1  tid: 2  machine_pid: 3  vcpu: 4"),
    (70, 0, "II", (1, 0), "AUXTRACE_INFO type: 1"),
    (71, 0, "QQQ4I", (0, 2, 3, 4, 5, 6, 0), "AUXTRACE size: 0  offset: 0x2  ref: 0x3  idx: 4  tid: 5  cpu: 6"),
    (72, 0, "6IQQ8s", (1, 2, 3, 4, 5, 1, 16, 9, b"oops"),
     "AUXTRACE_ERROR type 1 time 9 cpu 3 pid 4 tid 5 ip 0x10 code 2: oops"),
    (73, 0, "QQ16xQ16x", (2, 7, 8), "THREAD_MAP nr: 2 threads: 7, 8"),
    (74, 0, "5H6x", (0, 3, 0, 2, 3), "CPU_MAP: 0,2-3"),
    (74, 0, "3H2x", (0, 1, 65535), "CPU_MAP: -1"),
    (74, 0, "3HII2x", (1, 2, 4, 1 << 31 | 1, 1), "CPU_MAP: 0,31-32"),
    (74, 0, "3H4xQ6x", (1, 1, 8, 1 << 40), "CPU_MAP: 40"),
    (74, 0, "HBxHH", (2, 1, 0, 3), "CPU_MAP: -1,0-3"),
    (75, 0, "7Q", (3, 0, 2, 1, 100, 2, 1), "STAT_CONFIG\n... aggr_mode 2\n... scale     1\n... interval  100"),
    (76, 0, "QII3Q", (5, 1, 2, 3, 4, 5), "STAT\n... id 5, cpu 1, thread 2\n... value 3, enabled 4, running 5"),
    (77, 0, "QQ", (1, 55), "STAT_ROUND\n... time 55, type FINAL"),
    (78, 0, "QQ8s", (0, 100, b"msec"), "EVENT_UPDATE\n... id:    100\n... unit:  msec"),
    (78, 0, "QQd", (1, 100, 0.5), "EVENT_UPDATE\n... id:    100\n... scale: 0.500000"),
    (79, 0, "3Q", (1, 2, 3), "TIME_CONV\n... Time Shift      1\n... Time Multiplier 2\n... Time Zero       3"),
    (80, 0, "QI4s", (3, 4, b"vm"), "FEATURE, # hostname : vm"),
    (82, 0, "", (), "FINISHED_INIT"),
    (84, 0, "256sQ64s256s", (b"p", 1, b"k", b"v"), f"BPF_METADATA prog p\n  entry 0: {'k':>20} = v"),
    (84, 0, "512sQ64s256s", (b"p", 1, b"k", b"v"), f"BPF_METADATA prog p\n  entry 0: {'k':>20} = v"),
    (85, 0, "QIHH6I3Q", (1, 2, 17, 0, *range(1, 10)), "SCHEDSTAT_CPU\ncpu2 1 2 3 4 5 6 7 8 9"),
    (86, 0, "QIHH36I", (1, 2, 15, 3, *[1] * 36), "SCHEDSTAT_DOMAIN\ndomain3" + " 1" * 36),
    (16, 0, "iiQ", (7, 8, 2**63), "NAMESPACES: malformed"),
    (69, 0, "Q", (2**63,), "ID_INDEX: malformed"),
    (73, 0, "Q", (2**63,), "THREAD_MAP: malformed"),
    (74, 0, "3H2x", (1, 1, 200), "CPU_MAP: malformed"),
]  # fmt: skip


def test_every_kind_of_record(afar, big_endian):
    data = PerfData(big_endian=big_endian)
    for kind, misc, layout, values, _ in RECORDS:
        if kind < p.HEADER_ATTR:
            data.add_with_trailer(kind, data.pack(layout, *values), misc, 7, 8, time=0)
        else:
            data.add(kind, data.pack(layout, *values), misc)
    assert descriptions(report(afar, data, "-D")) == [record[-1] for record in RECORDS]


def test_the_layout_of_a_dump(afar):
    data = PerfData(Event(sample_type=p.IP | p.TID | p.TIME | p.CPU))
    data.sample(7, 0x7E41, time=5, cpu=3)
    assert report(afar, data, "-D") == (
        "\n0x100@perf.data [0x28]: event: 9\n.\n. ... raw event: size 40 bytes\n"
        ".  0000:  09 00 00 00 02 00 28 00 41 7e 00 00 00 00 00 00  ......(.A~......\n"
        ".  0010:  07 00 00 00 07 00 00 00 05 00 00 00 00 00 00 00  ................\n"
        ".  0020:  03 00 00 00 00 00 00 00                          ........        \n"
        "\n3 5 0x100 [0x28]: PERF_RECORD_SAMPLE(IP, 0x2): 7/7: 0x7e41 period: 1000 addr: 0\n"
        " ... thread: :7:7\n ...... dso: <not found>\n"
        "\nAggregated stats:\n"
        "               TOTAL events:          1\n"
        "              SAMPLE events:          1  (100.0%)\n"
        "cpu-clock stats:\n"
        "              SAMPLE events:          1\n"
    )


def test_the_fields_of_a_sample(afar, big_endian):
    fields = p.USUAL | p.ADDR | p.CALLCHAIN | p.BRANCH_STACK | p.REGS_USER | p.STACK_USER | p.WEIGHT_STRUCT | p.DATA_SRC
    data = PerfData(Event(sample_type=fields, user_registers=3 << 14), big_endian=big_endian, arch="armv7l")
    data.comm(7, "prog")
    data.mmap(7, 0x1000, 0x1000, "/none/prog")
    data.sample(7, 0x1010, address=0x20, chain=[p.USER, 0x1010], branches=[(1, 2, True, 7)], registers=[4, 5], abi=1,
                stack=b"12345", weight=3 << 48 | 2 << 32 | 10, data_source=0x42)  # fmt: skip
    data.sample(7, 0x1010)
    full, bare = (text.splitlines() for text in descriptions(report(afar, data, "-D"))[2:])
    assert full == [
        "SAMPLE(IP, 0x2): 7/7: 0x1010 period: 1000 addr: 0x20",
        "... FP chain: nr:2",
        ".....  0: fffffffffffffe00 (PERF_CONTEXT_USER)",
        ".....  1: 0000000000001010",
        "... branch stack: nr:1",
        ".....  0: 0000000000000001 -> 0000000000000002 7 cycles M    0  ",
        "... user regs: mask 0xc000 ABI 32-bit",
        ".... lr    0x0000000000000004",
        ".... pc    0x0000000000000005",
        "... ustack: size 5, offset 0x90",
        "... weight: 10,0x2,0x3",
        " . data_src: 0x42",
        " ... thread: prog:7",
        " ...... dso: /none/prog",
    ]
    assert bare[3:5] == ["... user regs: mask 0xc000 ABI none", "... ustack: size 0, offset 0x58"]


def test_a_groups_counters_are_one_record_and_a_sample_of_each(afar, big_endian):
    events = [Event(name, p.USUAL | p.READ, read_format=p.READ_ID | p.READ_GROUP) for name in "ab"]
    data = PerfData(*events, big_endian=big_endian)
    data.group(0, 2)
    data.sample(7, 0x10, counts=[3, 4])
    data.add_with_trailer(8, data.pack("ii5Q", 7, 7, 2, 3, 100, 4, 101))
    dump = report(afar, data, "-D")
    sample, read = descriptions(dump)
    assert sample.splitlines()[1:5] == [
        "... sample_read:",
        ".... group nr 2",
        "..... id 0000000000000064, value 0000000000000003",
        "..... id 0000000000000065, value 0000000000000004",
    ]
    assert " ".join(read.split()) == "READ: 7 7 a group nr 2 ... value : 3 ... id : 100 ... value : 4 ... id : 101"
    assert re.findall(r"(\w) stats:\n +SAMPLE events: +1\n", dump) == ["a", "b"]


def test_a_dump_obeys_filters_and_is_the_same_on_any_number_of_threads(afar):
    data = PerfData()
    for number in range(5000):
        data.sample(7 + number % 2, number)
    dump = report(afar, data, "-D", "--pid", "8", "-j1")
    assert dump.count("): 8/8: ") == len(descriptions(dump)) == 2500
    assert dump == report(afar, data, "-D", "--pid", "8", "-j4")


def test_statistics_count_losses_and_what_was_skipped(afar, big_endian):
    data = PerfData(Event("a"), Event("idle"), Event("b"), big_endian=big_endian)
    data.sample(7, 0x10)
    data.sample(7, 0x10)
    data.add_with_trailer(13, data.words([9]), event=2)
    data.add_with_trailer(13, data.words([4]), 1 << 15, event=2)
    data.add(40)
    data.add(1000)
    data.add(p.SAMPLE, data.words([999] * 7))
    data.round()
    data.features[99] = b"new"
    assert report(afar, data, "--stats") == (
        "\nAggregated stats:\n"
        "               TOTAL events:          8\n"
        "              SAMPLE events:          3  (37.5%)\n"
        "        LOST_SAMPLES events:          2  (25.0%)\n"
        "      FINISHED_ROUND events:          1  (12.5%)\n"
        "a stats:\n"
        "              SAMPLE events:          2\n"
        "b stats:\n"
        "        LOST_SAMPLES events:          9\n"
        "  LOST_SAMPLES (BPF) events:          4\n"
        "Skipped as unknown:\n"
        "                    records:          2\n"
        "        samples of no event:          1\n"
        "                   features:          1\n"
    )
