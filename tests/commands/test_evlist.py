"""afar evlist."""

import pytest
from perfdata import FREQ, IDENTIFIER, IP, RAW, SAMPLE_ID_ALL, TRANSACTION, Event, PerfData

FORMAT = """name: wake
ID: 77
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:int pid;\toffset:8;\tsize:4;\tsigned:1;
\tfield:int prio;\toffset:12;\tsize:4;\tsigned:1;

print fmt: "pid=%d", REC->pid
"""
GROUP_TIP = "# Tip: 'afar evlist -g' shows the groups"
FIELDS_TIP = "# Tip: 'afar evlist --trace-fields' shows the fields of tracepoints"


@pytest.fixture(params=["little", "big", "pipe"])
def evlist(afar, tmp_path, request):
    data = PerfData(
        Event("cycles:pp", IP | IDENTIFIER | TRANSACTION, 0, 7 << 32, 99, flags=(FREQ, SAMPLE_ID_ALL), precise=2),
        Event("miss\x1b", IDENTIFIER, type=3, config=0x10102, read_format=4 | 64, branch_sample_type=9),
        Event("sched:wake", IDENTIFIER | RAW, type=2, config=77, period=1),
        Event("spe//", IDENTIFIER, type=8, config=0, period=0),
        big_endian=request.param == "big",
    )
    data.group(0, 2, "pair")
    data.round()
    data.tracepoints({"sched": [FORMAT]})
    data.features[16] = data.pack("II", 2, 7) + data.string("cpu_atom") + data.pack("I", 8) + data.string("spe")
    (tmp_path / "perf.data").write_bytes(data.as_pipe() if request.param == "pipe" else data.as_file())
    return lambda *arguments: afar("evlist", "-i", "perf.data", *arguments).out.splitlines()


def test_names_and_groups(evlist):
    assert evlist() == ["cycles:pp", r"miss\x1b", "sched:wake", "spe//", FIELDS_TIP, GROUP_TIP]
    assert evlist("-g") == [r"pair{cycles:pp,miss\x1b}", "sched:wake", "spe//", FIELDS_TIP]


def test_frequencies_and_trace_fields(evlist):
    assert evlist("-F")[:2] == ["cycles:pp: sample_freq=99", r"miss\x1b: sample_period=1000"]
    assert evlist("--trace-fields")[2:] == [
        "sched:wake: trace_fields: pid,prio",
        "spe//: (not a tracepoint)",
        GROUP_TIP,
    ]
    assert evlist("-F", "--trace-fields")[2] == "sched:wake: sample_period=1, trace_fields: pid,prio"


def test_attrs_are_explained_from_the_recording_alone(evlist):
    assert evlist("-v")[:4] == [
        "cycles:pp: type: 0 (PERF_TYPE_HARDWARE), size: 128, config: 0x700000000 (cpu_atom/PERF_COUNT_HW_CPU_CYCLES/), "
        "{ sample_period, sample_freq }: 99, sample_type: IP|IDENTIFIER|TRANSACTION, freq: 1, precise_ip: 2, "
        "sample_id_all: 1",
        r"miss\x1b: type: 3 (PERF_TYPE_HW_CACHE), size: 128, config: 0x10102 (PERF_COUNT_HW_CACHE_RESULT_MISS | "
        "PERF_COUNT_HW_CACHE_OP_WRITE | PERF_COUNT_HW_CACHE_LL), { sample_period, sample_freq }: 1000, "
        "sample_type: IDENTIFIER, read_format: ID|0x40, sample_id_all: 1, branch_sample_type: USER|ANY",
        "sched:wake: type: 2 (PERF_TYPE_TRACEPOINT), size: 128, config: 0x4d (sched:wake), "
        "{ sample_period, sample_freq }: 1, sample_type: RAW|IDENTIFIER, sample_id_all: 1",
        "spe//: type: 8 (spe), size: 128, config: 0, sample_type: IDENTIFIER, sample_id_all: 1",
    ]


def test_groups_go_with_no_other_option(afar):
    assert "-g cannot be combined" in afar("evlist", "-gv", status=1).err
