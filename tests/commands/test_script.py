"""`afar script` on recordings written by hand, where every byte of the output is known."""

import re
import subprocess
from pathlib import Path

import perfdata as pd
import pytest
from harness import BUILD, run
from perfdata import Event, PerfData

KERNEL_START = 0xFFFFFFFF81000000
KALLSYMS = f"""\
{KERNEL_START:x} T _text
{KERNEL_START + 0x100:x} T entry
{KERNEL_START + 0x200:x} T work
{KERNEL_START + 0x300:x} T {"long_" * 60}name
{KERNEL_START + 0x1000:x} T _etext
"""
ENTRY, WORK, LONG = KERNEL_START + 0x110, KERNEL_START + 0x220, KERNEL_START + 0x330
TICK_FORMAT = """name: tick
ID: 5
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:int count;\toffset:8;\tsize:4;\tsigned:1;

print fmt: "count=%d", REC->count
"""


def flat(name="cpu-clock", more=0, **rest):
    return Event(name, pd.USUAL | more, **rest)


def recording(*events, **options):
    data = PerfData(*events, **options)
    data.kernel_mmap(KERNEL_START, 0x1000)
    data.comm(7, "prog", exec=True)
    data.mmap(7, 0x1000, 0x1000, "/absent/prog", offset=0x5000)
    return data


def append_words(data, *values):
    """Adds to the last sample the fields that follow all others."""
    last = data.records.pop()
    data.add(pd.SAMPLE, last[8:] + data.words(values), pd.IN_USER)


@pytest.fixture
def script(afar, tmp_path):
    (tmp_path / "kallsyms").write_text(KALLSYMS)

    def run_script(data, *arguments, **options):
        data.write(tmp_path / "perf.data")
        done = afar("script", "-i", "perf.data", "--kallsyms", "kallsyms", *arguments, **options)
        return done.err if options.get("status") else done.out

    return run_script


def one_sample(*events, **options):
    data = recording(*(events or [flat()]), **options)
    data.sample(7, WORK, tid=8, cpu=2, time=12_345_678_912, mode=pd.IN_KERNEL)
    return data


def with_stack(event=None):
    data = recording(event or Event())
    data.sample(7, WORK, mode=pd.IN_KERNEL, chain=[pd.KERNEL, WORK, ENTRY, pd.USER, 0x1234, 0x9999])
    return data


def mixed():
    data = recording(flat("cycles", type=0), flat("t:tick", pd.RAW, type=2, config=5), flat("cpu-clock"))
    data.tracepoints({"t": [TICK_FORMAT]})
    for event in range(3):
        data.sample(7, WORK, mode=pd.IN_KERNEL, event=event, raw=data.pack("H6xi", 5, -3))
    return data


@pytest.mark.parametrize("big_endian", [False, True])
def test_default_fields_of_a_sample_without_a_stack(script, big_endian):
    data = recording(flat(), big_endian=big_endian)
    data.sample(7, WORK, cpu=2, mode=pd.IN_KERNEL)
    assert script(data) == (
        "            prog       7 [002]     1.003000:       1000 cpu-clock: "
        " ffffffff81000220 work+0x20 ([kernel.kallsyms])\n"
    )


def test_default_fields_follow_each_event(script):
    assert script(mixed()).splitlines() == [
        "            prog       7 [000]     1.003000:       1000    cycles: "
        " ffffffff81000220 work+0x20 ([kernel.kallsyms])",
        "            prog       7 [000]     1.004000:    t:tick: count=-3",
        "            prog       7 [000]     1.005000:       1000 cpu-clock: "
        " ffffffff81000220 work+0x20 ([kernel.kallsyms])",
    ]


def test_one_event_without_a_cpu_leaves_the_others_theirs(script):
    data = recording(flat("a"), Event("b", pd.USUAL & ~pd.CPU))
    data.sample(7, 0x1234, cpu=3)
    data.sample(7, 0x1234, event=1)
    assert script(data, "-F", "-comm,-time,-period,-ip") == "      7 [003] a: \n      7 b: \n"


def test_stack(script):
    assert script(with_stack()) == (
        "prog       7 [000]     1.003000:       1000 cpu-clock: \n"
        "\tffffffff81000220 work+0x20 ([kernel.kallsyms])\n"
        "\tffffffff81000110 entry+0x10 ([kernel.kallsyms])\n"
        "\t            1234 [unknown] (/absent/prog)\n"
        "\t            9999 [unknown] ([unknown])\n\n"
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-G"], " ffffffff81000220 work\n"),
        (["--max-stack", "0"], "\n\n"),
        (["--max-stack", "1"], "\n\tffffffff81000220 work\n\n"),
        (["--stop-bt", "other,entry"], "\n\tffffffff81000220 work\n\tffffffff81000110 entry\n\n"),
    ],
)
def test_shorter_stacks(script, arguments, expected):
    assert script(with_stack(), "-F", "ip,sym", *arguments) == expected


def test_fields_that_repeat_are_printed_by_their_own_format_and_time(script):
    def call_format(name, number, printed):
        text = TICK_FORMAT.replace("tick", name).replace("ID: 5", f"ID: {number}").replace("count=%d", printed)
        return text.replace("int count;\toffset:8;\tsize:4", "void * count;\toffset:8;\tsize:8")

    shapes = {"call": "%ps", "hex": "%lx", "wide": "%300lx"}
    data = recording(*(flat(f"t:{name}", pd.RAW, type=2, config=5 + i) for i, name in enumerate(shapes)))
    data.tracepoints({"t": [call_format(name, 5 + i, shapes[name]) for i, name in enumerate(shapes)]})
    generated, expected = KERNEL_START + 0x100000, []
    for program in ("first", "second"):
        data.ksymbol(generated, 0x10000, program)
        for address in (generated, generated + 1, generated):
            for event in (0, 0, 0, 1, 1, 1, 2, 2, 2, 0, 0):
                data.sample(7, WORK, event=event, raw=data.words([0, address]))
                expected.append([program, f"{address:x}", f"{address:300x}"][event])
        data.ksymbol(generated, 0x10000, program, removal=True)
    assert script(data, "-F", "trace", "-j", "1").splitlines() == expected


@pytest.mark.parametrize("jobs", ["1", "2", "8"])
def test_the_running_kernel_is_named_after_a_long_first_round(afar, tmp_path, jobs):
    lines = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    known = {line[2]: int(line[0], 16) for line in lines if line[2] in ("_stext", "schedule")}
    listed = afar("buildid-list", "-k", status=None).out.split()
    if not known.get("_stext") or not listed:
        pytest.skip("the kernel hides its addresses, or has no build id")
    data = PerfData(flat())
    data.kernel_mmap(known["_stext"], known["schedule"] + 0x1000 - known["_stext"], "[kernel.kallsyms]_stext")
    data.build_id("[kernel.kallsyms]", bytes.fromhex(listed[0]), pd.IN_KERNEL)
    data.sample(7, known["schedule"], mode=pd.IN_KERNEL)
    data.records += data.records[-1:] * 99_999
    data.write(tmp_path / "perf.data")
    done = afar("script", "-i", "perf.data", "-F", "ip,sym", "-j", jobs)
    assert (done.out.split()[1::2], done.err) == (["schedule"] * 100_000, "")


def test_a_tracepoint_shows_a_stack_only_if_it_has_one(script):
    data = with_stack(Event("t:tick", pd.USUAL | pd.RAW | pd.CALLCHAIN, type=2, config=5))
    data.tracepoints({"t": [TICK_FORMAT]})
    assert "t:tick: count=0\n\tffffffff81000220 work+0x20 ([kernel.kallsyms])\n" in script(data)
    assert script(data, "-G").endswith("t:tick: count=0\n")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-F pid", "      7 "),
        ("-F tid", "      8 "),
        ("-F tid,pid", "      7/8       "),
        ("-F cpu,misc", "[002] K     "),
        ("-F time", "   12.345678: "),
        ("-F time --ns", "   12.345678912: "),
        ("-F event,period", "      1000 cpu-clock: "),
        ("-F ip,dso", " ffffffff81000220 ([kernel.kallsyms])"),
        ("-F ip,srcline", " ffffffff81000220\n  [kernel.kallsyms][ffffffff81000220]"),
        ("-F comm,cpu -L", "      :8   2 "),
        ("-F comm -F pid", "      7 "),
        ("-F pid -F +cpu,+tid -F -pid", "      8 [002] "),
        ("-F pid,trace,bpf-output --no-itrace", "      7 "),
        ("-F -comm,-tid,-time,-cpu,-period,-event,-sym,-dso,-insn", " ffffffff81000220"),
    ],
)
def test_fields(script, arguments, expected):
    assert script(one_sample(), *arguments.split()) == expected + "\n"


def test_fields_by_type(script):
    assert script(mixed(), "-F", "hw:cpu", "-F", "trace:trace", "-F", "sw:") == "[000] \ncount=-3\n"
    assert script(mixed(), "-F", "event", "-F", "sw:+tid") == "   cycles: \n   t:tick: \n      7 cpu-clock: \n"


@pytest.mark.parametrize(("prefix", "kind"), [("raw", 4), ("break", 5)])
def test_fields_of_rarer_types(script, prefix, kind):
    assert script(one_sample(flat(type=kind)), "-F", f"{prefix}:tid") == "      8 \n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-F", "colour"], "no field 'colour'"),
        (["-F", ""], "list of fields is empty"),
        (["-F", "comm,+ip"], "mixes"),
        (["-F", "soft:comm"], "no type of event"),
        (["-F", "sw:comm,trace"], "'trace' is not valid after 'sw:'"),
        (["-F", "+addr"], "do not have ADDR attribute set. Cannot print 'addr' field. Record with -d"),
        (["-F", "uregs"], "Record with --user-regs"),
        (["-F", "ip,symoff"], "'symoff' without 'sym'"),
        (["-F", "comm,srcline"], "'srcline' without 'ip'"),
        (["-F", "+tod"], "record with -k"),
        (["-F", "+ipc"], "does not decode"),
        (["--reltime", "--deltatime"], "together"),
        (["--max-stack", "100000"], "--max-stack"),
        (["-D", "--ns"], "-D has one layout"),
        (["--itrace=b"], "--itrace"),
    ],
)
def test_refusals(script, arguments, message):
    assert message in script(one_sample(), *arguments, status=1)


def test_help_names_every_field(script):
    fields = script(one_sample(), "-F", "colour", status=1).split("the fields are")[1].split()
    assert f"Fields: {' '.join(fields)} " in " ".join(script(one_sample(), "--help").split())


def test_time_of_day(script):
    data = one_sample()
    data.clock(wall_ns=86400 * 10**9, clock_ns=2 * 10**9)
    assert script(data, "-F", "tod", env={"TZ": "UTC-2"}) == "1970-01-02 02:00:10.345678 \n"


def test_offsets_in_a_file(script):
    data = recording(flat())
    data.sample(7, 0x1234)
    assert script(data, "-F", "ip,dsoff,srcline") == "             1234 (/absent/prog+0x5234)\n  prog[5234]\n"


def test_relative_times_run_through_batches(script):
    data = recording(flat())
    for _ in range(3000):
        data.sample(7, 0x1234)
    times = [f"{number / 1000:12.6f}: " for number in range(3000)]
    assert script(data, "-F", "time", "--reltime", "-j4").splitlines() == times
    assert script(data, "-F", "time", "--deltatime", "-j4").splitlines() == times[:1] + times[1:2] * 2999


def test_a_late_sample_has_a_negative_delta(script):
    data = recording(flat())
    data.sample(7, 0x1234, time=5 * 10**9)
    for _ in range(3):
        data.round()
    data.sample(7, 0x1234, time=4_750_000_000)
    assert script(data, "-F", "time", "--deltatime") == "    0.000000: \n   -0.250000: \n"


def test_a_name_changes_with_time_and_stays_text(script):
    data = recording(flat())
    for name in ("first", "\x1b[2J\n"):
        data.comm(7, name)
        data.sample(7, 0x1234)
    assert script(data, "-F", "comm") == "           first \n     \\x1b[2J\\x0a \n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("-c other", [9]), ("--pid 7", [7, 8]), ("--tid 8", [8]), ("-C 1-2", [8, 9]), ("-S work", [9]),
     ("--dsos prog", [7, 8]), ("--time 2.5,3.5", [8])],
)  # fmt: skip
def test_filters(script, arguments, expected):
    data = recording(flat())
    data.comm(9, "other")
    data.sample(7, 0x1234, time=2 * 10**9)
    data.sample(7, 0x1234, time=3 * 10**9, tid=8, cpu=1)
    data.sample(9, WORK, time=4 * 10**9, cpu=2, mode=pd.IN_KERNEL)
    assert [int(line) for line in script(data, "-F", "tid", *arguments.split()).splitlines()] == expected


def test_only_a_page_fault_has_its_address_named(script):
    data = recording(flat("a", pd.ADDR, config=2), flat("b", pd.ADDR))
    for event in range(2):
        data.sample(7, 0, address=0x1800, event=event)
    assert script(data, "-F", "addr,sym,dso") == "            1800 [unknown] (/absent/prog)\n            1800\n"


def test_memory_accesses(script):
    data = recording(flat(more=pd.DATA_SRC | pd.WEIGHT_STRUCT))
    for source in (0x11868100242, 0x10268100142, 0x103600000084 | 2 << 24 | 2 << 40 | 1 << 38):
        data.sample(7, 0, data_source=source, weight=3 << 48 | 2 << 32 | 1)
    weights = "               1               2               3"
    assert script(data, "-F", "data_src,weight,ins_lat,retire_lat").splitlines() == [
        "     11868100242 |OP LOAD|LVL LFB/MAB hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A" + weights,
        "     10268100142 |OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A     " + weights,
        "    127602000084 |OP STORE|LVL Remote node, same socket Any cache miss|SNP Fwd|TLB N/A|LCK Yes|BLK  Data"
        + weights,
    ]


def test_pages_and_cgroups(script):
    data = recording(flat(more=pd.PHYS_ADDR | pd.CGROUP | pd.DATA_PAGE_SIZE | pd.CODE_PAGE_SIZE))
    data.add_with_trailer(19, data.words([44]) + pd.text("/jobs/one"))
    for words in ((0xABC, 44, 4096, 2 << 20), (0, 45, 0, 1 << 30)):
        data.sample(7, 0)
        append_words(data, *words)
    assert script(data, "-F", "cgroup,phys_addr,data_page_size,code_page_size") == (
        " /jobs/one             abc 4K 2M\n unknown               0 N/A 1024M\n"
    )


@pytest.mark.parametrize(
    ("arch", "big_endian", "expected"),
    [("x86_64", False, " ABI:2    AX:0x1    CX:0xff \n"), ("s390x", True, " ABI:2    R0:0x1    R2:0xff \n")],
)
def test_registers_have_the_names_of_the_recorded_machine(script, arch, big_endian, expected):
    data = recording(flat(more=pd.REGS_USER, user_registers=0b101), arch=arch, big_endian=big_endian)
    data.sample(7, 0, registers=[1, 255])
    data.sample(7, 0)
    assert script(data, "-F", "uregs") == expected + "\n"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("brstack", " 0x1010/0xffffffff81000110/M/-/-/9//- "),
        ("brstacksym", "[unknown]/entry+0x10/M/-/-/9//- "),
        ("brstackoff,dso", " 0x5010 (/absent/prog)/0x110 ([kernel.kallsyms])/M/-/-/9//- "),
    ],
)
def test_branches(script, fields, expected):
    data = recording(flat(more=pd.BRANCH_STACK, branch_sample_type=8))
    data.sample(7, 0, branches=[(0x1010, ENTRY, True, 9)])
    assert script(data, "-F", fields) == expected + "\n"


def test_bpf_output(script):
    data = recording(flat(more=pd.RAW, config=10))
    data.sample(7, 0, raw=b"hello world\0")
    data.sample(7, 0, raw=b"\x1bab\0")
    assert script(data, "-F", "bpf-output") == (
        "\n      BPF output: 0000: 68 65 6c 6c 6f 20 77 6f  hello wo\n"
        "                  0008: 72 6c 64 00              rld.    \n"
        '      BPF string: "hello world"\n\n'
        "\n      BPF output: 0000: 1b 61 62 00              .ab.    \n\n"
    )


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("task", ["E     PERF_RECORD_COMM exec: prog:7/7", "      PERF_RECORD_FORK(9:9):(7:7)"]),
        ("switch", ["Sp    PERF_RECORD_SWITCH OUT preempt"]),
        ("lost", ["      PERF_RECORD_LOST lost 12"]),
        ("round", ["PERF_RECORD_FINISHED_ROUND"]),
    ],
)
def test_each_flag_shows_its_own_records(script, flag, expected):
    data = recording(flat())
    data.fork(9, 7)
    data.switch(7, out=True, preempted=True)
    data.lost(12)
    data.round()
    assert script(data, "-F", "misc", f"--show-{flag}-events").splitlines() == expected


@pytest.mark.parametrize(
    ("flag", "expected"),
    [("namespace", ["NAMESPACES"]), ("cgroup", ["CGROUP"]), ("bpf", ["KSYMBOL", "BPF_EVENT"]),
     ("text-poke", ["KSYMBOL", "TEXT_POKE"])],
)  # fmt: skip
def test_flags_for_rarer_records(script, flag, expected):
    data = recording(flat())
    data.add_with_trailer(16, data.pack("iiQ", 7, 7, 0))
    data.ksymbol(KERNEL_START + 0x2000, 16, "bpf_prog_1")
    data.add_with_trailer(18, data.pack("HHI8x", 1, 0, 3))
    data.add_with_trailer(19, data.words([44]) + pd.text("/jobs"))
    data.add_with_trailer(20, data.pack("QHH4x", WORK, 1, 1))
    assert re.findall(r"PERF_RECORD_(\w+)", script(data, f"--show-{flag}-events")) == expected


def test_the_kernel_by_its_path(afar, tmp_path):
    source = b".globl _text\n_text: .space 0x200\n.type work, %function\nwork: .space 0x100\n.size work, 0x100\n"
    run("clang", "--target=x86_64-linux", "-fuse-ld=lld", "-static", "-nostdlib", "-Wl,--build-id=0x0123456789abcdef",
        "-x", "assembler", "-", "-o", tmp_path / "vmlinux", stdin=source)  # fmt: skip
    data = one_sample()
    data.build_id("[kernel.kallsyms]", bytes.fromhex("0123456789abcdef"), pd.IN_KERNEL)
    arguments = ["script", "-i", data.write(tmp_path / "perf.data"), "-k", "vmlinux", "-F", "ip,sym,dso"]
    assert afar(*arguments).out == " ffffffff81000220 work ([kernel.kallsyms])\n"
    assert afar(*arguments, "--show-kernel-path").out == " ffffffff81000220 work (vmlinux)\n"


def test_records_come_between_samples_and_obey_the_cpu_filter(script):
    data = recording(flat())
    data.sample(7, 0, cpu=1)
    data.mmap(7, 0x4000, 0x1000, "/absent/late", cpu=1)
    data.sample(7, 0, cpu=1)
    before, mapping, after = script(data, "-F", "time", "--show-mmap-events", "-C", "1").splitlines()
    assert (before, after) == ("    1.003000: ", "    1.005000: ")
    assert mapping.startswith("    1.004000: PERF_RECORD_MMAP2 7/7:")


def test_header_and_dump(script):
    header = script(one_sample(), "--header-only")
    assert "# hostname : board\n" in header
    assert script(one_sample(), "--header", "-F", "tid").endswith("#\n      8 \n")
    assert "PERF_RECORD_SAMPLE(IP, 0x1): 7/8: 0xffffffff81000220" in script(one_sample(), "-D")


def test_a_file_for_each_event(script, tmp_path):
    data = recording(flat("../cpu/a/"), flat("b"))
    for event, tid in ((0, 1), (1, 2), (0, 3)):
        data.sample(7, 0, tid=tid, event=event)
    assert script(data, "-F", "tid", "--per-event-dump") == ""
    assert (tmp_path / "perf.data..._cpu_a_.dump").read_text() == "      1 \n      3 \n"
    assert (tmp_path / "perf.data.b.dump").read_text() == "      2 \n"


def many_stacks():
    """Long and short frames, and a library that each process has at another address."""
    data, expected = recording(Event()), []
    path = "/absent/" + "folder/" * 30 + "lib.so"
    for pid in range(10, 15):
        data.mmap(pid, pid << 16, 0x1000, path)
    for number in range(4000):
        pid = 10 + number % 5
        address = (pid << 16) + number % 7
        data.sample(pid, LONG, mode=pd.IN_KERNEL, chain=[pd.KERNEL, LONG, LONG, ENTRY, pd.USER, address])
        long_frame = f"\t{LONG:x} {'long_' * 60}name ([kernel.kallsyms])\n"
        expected.append(
            f"{pid:7} \n{long_frame * 2}\t{ENTRY:x} entry ([kernel.kallsyms])\n\t{address:16x} [unknown] ({path})\n\n"
        )
    return data, "".join(expected)


def test_any_number_of_threads_writes_the_same_to_a_pipe_or_a_file(script, tmp_path):
    data, expected = many_stacks()
    for jobs in ("-j1", "-j5"):
        assert script(data, "-F", "tid,ip,sym,dso", jobs) == expected
        with open(tmp_path / "out", "wb") as out:
            command = [BUILD / "afar", "script", "-i", "perf.data", "--kallsyms", "kallsyms", "-F", "tid,ip,sym,dso"]
            subprocess.run([*command, jobs], cwd=tmp_path, env={}, stdout=out, check=True)
        assert (tmp_path / "out").read_text() == expected


def test_a_full_disk_is_an_error(tmp_path):
    path = one_sample().write(tmp_path / "perf.data")
    with open("/dev/full", "wb") as out:
        command = [BUILD / "afar", "script", "-i", path]
        done = subprocess.run(command, env={}, stdout=out, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 1
    assert b"No space left" in done.stderr


def test_a_recording_from_a_pipe(afar, script):
    data = mixed()
    assert afar("script", "-i", "-", "--kallsyms", "kallsyms", stdin=data.as_pipe()).out == script(data)
