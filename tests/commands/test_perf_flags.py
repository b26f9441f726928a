"""The rarer flags and small commands of perf that scripts use, on recordings whose every number is known."""

import json
import re

import perfdata as pd
import pytest
from harness import ROOT
from naming import put
from reporting import KALLSYMS, Reporter, add_stack, address_in, flat, recording
from scheduling import Trace, two_threads

EXAMPLES = ROOT / "examples"
EXAMPLE = ["-i", EXAMPLES / "mandelbrot-armhf.data", "--symfs", EXAMPLES / "sysroot"]
INHERIT_STAT, CONTEXT_SWITCH = 11, 26
READ_RECORD = 8


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


@pytest.fixture
def report(afar):
    reporter = Reporter(afar)
    reporter.rows = lambda data, *arguments: rows(reporter(data, "-q", *arguments))
    return reporter


@pytest.fixture
def script(afar):
    put(afar.folder / "kallsyms", KALLSYMS)

    def run(data, *arguments, **options):
        return afar(
            "script", "-i", data.write(afar.folder / "perf.data"), "--kallsyms", "kallsyms", *arguments, **options
        )

    return run


def hit(data, function, **rest):
    data.sample(7, address_in(function), mode=pd.IN_KERNEL, **rest)


def test_tasks_are_a_tree_and_exec_clears_mappings(report):
    data = recording(flat())
    data.fork(20, 7)
    data.fork(21, 20)
    data.comm(21, "new\033[2J", exec=True)
    data.mmap(21, 0x4000, 0x1000, "/bin/new", build_id=b"\xab" * 20)
    data.fork(20, 9)
    tasks = [
        "         7        7       -1 | prog",
        "        20       20        7 |  prog",
        "        21       21       20 |   new\\x1b[2J",
        "         7        8       -1 | pool",
        "         9        9       -1 | other",
        "        20       20        9 |  other",
    ]
    assert report.run(data, "--tasks").out.splitlines() == ["#      pid      tid     ppid  comm", *tasks]
    assert report.run(data, "--tasks", "--pid", "21").out.splitlines()[1:] == tasks[2:3]
    old, new = "00001000-00002000 r-xp 00005000 0 /absent/prog", f"00004000-00005000 r-xp 00000000 {'ab' * 20} /bin/new"
    tasks = rows("\n".join(tasks))
    assert rows(report.run(data, "--mmaps").out)[1:] == [tasks[0], old, tasks[1], old, tasks[2], new, *tasks[3:]]


@pytest.mark.parametrize("big_endian", [False, True])
def test_counts_of_threads_are_summed_over_cpus(report, big_endian):
    options = {"flags": (pd.SAMPLE_ID_ALL, INHERIT_STAT), "read_format": pd.READ_ID | 3}
    data = recording(flat(**options), flat("faults", config=2, **options), big_endian=big_endian)
    hit(data, "copy")
    for tid, event, count in [(8, 0, 5), (7, 0, 40), (8, 0, 6), (8, 1, 3)]:
        body = data.pack("ii", 7, tid) + data.words([count, 1, 1, data.events[event].id])
        data.add_with_trailer(READ_RECORD, body, pid=7, tid=tid, event=event)
    assert report.rows(data, "-T")[-3:] == ["# PID TID cpu-clock faults", "7 7 40 0", "7 8 11 3"]
    assert report.rows(data, "-T", "--pretty", "raw")[-2:] == ["7 8 cpu-clock 0 11", "7 8 faults 2 3"]
    assert "record with -s" in report.refusal(recording(flat()), "-T")
    assert "goes with -T" in report.refusal(data, "--pretty", "raw")


def serial_then_parallel():
    """parse runs alone for 1000, then hash on two threads for 1500 each, then copy alone for 500."""
    data = recording(flat(flags=(pd.SAMPLE_ID_ALL, CONTEXT_SWITCH)))
    data.features[7] = data.pack("II", 4, 4)
    hit(data, "parse", period=1000)
    data.switch(7, out=False, tid=8)
    hit(data, "hash", period=1500)
    hit(data, "hash", period=1500, tid=8)
    data.exit(7, tid=8)
    hit(data, "copy", period=500)
    return data


def test_latency_divides_samples_among_the_running_threads(report):
    data = serial_then_parallel()
    assert rows(report(data, "--latency", "-s", "sym")) == [
        *("# Latency Symbol", "# ........ .........", "#"),
        *("50.00% [k] hash", "33.33% [k] parse", "16.67% [k] copy"),
    ]
    assert report.rows(data, "-s", "parallelism") == ["66.67% 2", "33.33% 1"]
    assert report.rows(data, "-s", "sym", "--parallelism", "2-8") == ["66.67% [k] hash"]
    assert "record with --switch-events" in report.refusal(recording(flat()), "--latency")
    assert "are called latency" in report.refusal(data, "--latency", "-F", "overhead")


def test_symbol_filter(report):
    data = recording()
    add_stack(data, "start;parse", 600)
    add_stack(data, "start;hash", 300)
    add_stack(data, "start;render", 100)
    options = ["-g", "none", "-s", "sym", "--symbol-filter"]
    assert report.rows(data, *options, "ar") == ["100.00% 0.00% [k] start", "60.00% 60.00% [k] parse"]
    assert report.rows(data, *options, "s", "--no-children", "--percentage", "relative") == [
        "66.67% [k] parse",
        "33.33% [k] hash",
    ]
    assert "needs sym" in report.refusal(data, "-s", "comm", "--symbol-filter", "a")


def on_two_sockets():
    data = recording(flat())
    data.features[7] = data.pack("II", 3, 3)
    data.features[13] = (data.pack("I", 1) + data.string("0-2")) * 2 + data.pack("6I", 0, 0, 0, 1, 1, 1)
    for cpu, function in [(0, "parse"), (1, "hash"), (2, "hash"), (2, "copy")]:
        hit(data, function, cpu=cpu)
    return data


def test_sockets(report):
    data = on_two_sockets()
    assert report.rows(data, "-s", "socket") == ["75.00% 001", "25.00% 000"]
    assert report.rows(data, "-s", "sym", "--socket-filter", "1") == ["66.67% [k] hash", "33.33% [k] copy"]
    assert report.rows(data, "-s", "sym", "--socket-filter", "1", "-C", "0-1") == ["100.00% [k] hash"]
    assert "socket 5 has none" in report.refusal(data, "--socket-filter", "5")
    assert "which socket" in report.refusal(recording(flat()), "-s", "socket")


@pytest.mark.parametrize(
    ("arguments", "periods"),
    [
        ("--switch-on begin", [3, 4, 5, 6, 7]),
        ("--switch-off end", [1, 2, 3]),
        ("--switch-on begin --switch-off end", [3, 7]),
        ("--switch-on begin --switch-off end --show-on-off-events", [2, 3, 4, 6, 7]),
    ],
)
def test_events_switch_samples_on_and_off(report, script, arguments, periods):
    data = recording(flat(), flat("begin", config=2), flat("end", config=5))
    for period, event in enumerate([0, 1, 0, 2, 0, 1, 0], 1):
        hit(data, "copy", event=event, period=period)
    assert [int(word) for word in script(data, "-F", "period", *arguments.split()).out.split()] == periods
    assert sum(int(row.split()[0]) for row in report.rows(data, "-F", "period,sym", *arguments.split())) == sum(periods)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--switch-on absent", "--switch-on: no event 'absent'"),
        ("--show-on-off-events", "needs --switch-on or --switch-off"),
        ("--switch-on cpu-clock --wall", "cannot go with"),
        ("--addr-range 4", "needs a 0x address"),
        ("-g perl", "only python"),
        ("-d -D", "only one of"),
        ("record flamegraph", "'script record' is a command of perf"),
    ],
)
def test_refusals_of_script(script, arguments, message):
    assert message in script(recording(flat()), *arguments.split(), status=1).err


def test_address_range(script):
    data = recording(flat())
    for address in (0xFF, 0x100, 0x10F, 0x110):
        data.sample(7, address)
    assert script(data, "-F", "ip", "-S", "0x100", "--addr-range", "16").out.split() == ["100", "10f"]


def test_debug_mode_counts_late_and_lost_records(script):
    data = recording(flat())
    for _ in range(3):
        hit(data, "copy")
        data.round()
    hit(data, "copy", time=5)
    data.lost(9)
    assert script(data, "-d").out == "Misordered timestamps: 1\nLost events: 9\n"


def test_max_blocks_keeps_the_newest(script):
    data = recording(flat(more=pd.BRANCH_STACK, branch_sample_type=8))
    data.sample(7, 0x70, branches=[(0x70, 0x80), (0x50, 0x60), (0x30, 0x40), (0x10, 0x20)])

    def blocks(*arguments):
        return re.findall(r"\w+-\w+", script(data, "-F", "brstackinsn", *arguments).out)

    assert blocks() == ["10-10", "20-30", "40-50", "60-70"]
    assert blocks("--max-blocks", "1") == ["50-50", "60-70"]


def test_source_code_is_printed_when_the_line_changes(afar):
    text = afar("script", *EXAMPLE, "-G", "-S", "escape_time", "-F", "ip,srcline,srccode", "--source-dir", EXAMPLES).out
    source = (EXAMPLES / "mandelbrot.c").read_text().splitlines()
    samples = re.findall(r"mandelbrot\.c:(\d+)\n(?:\|(\d+) +(.*)\n)?", text)
    assert len(samples) > 100
    for (before, _, _), (line, number, code) in zip([("", "", ""), *samples], samples):
        assert (number, code) == (("", "") if line == before else (line, source[int(line) - 1].lstrip(" ")))


def test_generated_script_runs_and_is_not_overwritten(afar):
    path = two_threads(Trace("sched:sched_switch", "sched:sched_waking")).write(afar.folder / "perf.data")
    afar("script", "-i", path, "-g", "python")
    assert "def sched__sched_switch(" in (afar.folder / "perf-script.py").read_text()
    lines = afar("script", "-i", path, "-s", "perf-script.py").out.splitlines()
    assert len(lines) == 2 + len(afar("script", "-i", path).out.splitlines())
    assert any(re.search(r"sched__sched_switch: prev_comm='.*', prev_pid=\d+", line) for line in lines)
    assert "File exists" in afar("script", "-i", path, "-g", "python", status=1).err
    (afar.folder / "perf-script.py").unlink()
    afar("script", *EXAMPLE, "-g", "py")
    assert "symbol='escape_time'" in afar("script", *EXAMPLE, "-s", "perf-script.py").out


def test_installed_scripts_are_listed_and_run(afar):
    folder, env = afar.folder / "core/scripts/python", {"PERF_EXEC_PATH": str(afar.folder / "core")}
    put(folder / "bin/tally-report", "#!/bin/sh\r\n# description: counts samples\r\n# args: [word]\r\n")
    put(
        folder / "tally.py",
        "import sys\nseen = []\nprocess_event = seen.append\ndef trace_end(): print(len(seen), *sys.argv[1:])\n",
    )
    assert rows(afar("script", "-l", env=env).out)[1:] == ["tally [word] counts samples"]
    assert afar("script", "report", "tally", "hello", *EXAMPLE[:2], env=env).out == "525 hello\n"
    assert "no script 'absent'" in afar("script", "report", "absent", env=env, status=1).err
    assert "come with perf" in afar("script", "-l", env={"PERF_EXEC_PATH": "/absent"}, status=1).err


@pytest.mark.parametrize("command", ["report", "script", "annotate"])
def test_tuning_flags_change_nothing(afar, command):
    flags = ["--addr2line", "/absent", "--addr2line-style", "llvm", "--unwind-style", "libdw", "--modules"]
    assert afar(command, *EXAMPLE, *flags).out == afar(command, *EXAMPLE).out != ""


def test_annotate_dumps_records(afar):
    assert afar("annotate", *EXAMPLE, "-D").out in afar("report", *EXAMPLE, "-D").out
    assert "PERF_RECORD_SAMPLE" in afar("annotate", *EXAMPLE, "-D").out


def test_json_has_headers_stacks_and_fields(afar):
    put(afar.folder / "kallsyms", KALLSYMS)
    data = recording()
    add_stack(data, "start;parse", 1, time=10**14, cpu=3)
    convert = ["data", "convert", "-i", data.write(afar.folder / "perf.data"), "--kallsyms", "kallsyms", "--to-json"]
    afar(*convert, "out.json")
    document = json.loads((afar.folder / "out.json").read_text())
    chain = [{"ip": hex(address_in(name)), "symbol": name, "dso": "[kernel.kallsyms]"} for name in ("parse", "start")]
    assert (document["linux-perf-json-version"], document["headers"]["arch"]) == (1, "x86_64")
    assert document["samples"] == [
        {"timestamp": 10**14, "pid": 7, "tid": 7, "cpu": 3, "comm": "prog", "callchain": chain}
    ]
    assert "use -f" in afar(*convert, "out.json", status=1).err
    afar(*convert, "out.json", "-f", "--time", "5,6")
    assert json.loads((afar.folder / "out.json").read_text())["samples"] == []

    trace = Trace("sched:sched_switch")
    trace.thread(5, 'a"b')
    trace.change(1, 0, 5, "S", 0)
    trace.write(afar.folder / "perf.data")
    (sample,) = json.loads(afar(*convert, "-").out)["samples"]
    assert (sample["prev_comm"], sample["prev_pid"]) == ('a"b', "5")


def test_kallsyms_finds_the_kernels_and_modules_symbols(afar):
    put(afar.folder / "table", KALLSYMS + "ffffffffc0000000 t hash\t[zram]\nffffffffc0000040 t last\t[zram]\n")
    core, module = "0xffffffff81000500-0xffffffff81000600", "0xffffffffc0000000-0xffffffffc0000040"
    assert afar("kallsyms", "--kallsyms", "table", "hash", "has").out.splitlines() == [
        f"hash: [kernel] [kernel.kallsyms] {core} ({core})",
        f"hash: [zram] [zram] {module} ({module})",
        "has: not found",
    ]


def test_check_feature_tells_by_its_status(afar):
    assert [row.split()[:3] for row in rows(afar("check", "feature", "DWARF,zstd").out)] == [
        ["dwarf:", "[", "on"],
        ["zstd:", "[", "on"],
    ]
    assert "[ OFF ]" in afar("check", "feature", "dwarf,libperl", status=1).out
    assert "'warp' is not a feature" in afar("check", "feature", "warp", status=1).err
    quiet = afar("check", "-q", "feature", "warp,dwarf", status=1)
    assert quiet.out + quiet.err == ""


@pytest.mark.parametrize("command", ["c2c", "kmem", "ftrace", "bench", "daemon", "iostat", "lock info", "kvm diff"])
def test_missing_commands_are_refused_by_name(afar, command):
    assert f"'{command}' is a command of perf that afar does not have" in afar(*command.split(), status=1).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("script --dlfilter a.so", "--dlfilter is an option of perf script"),
        ("script --insn-trace", "--insn-trace is an option of perf script"),
        ("annotate --data-type", "--data-type is an option of perf annotate"),
        ("record -e intel_pt/cyc/u true", "intel_pt/cyc/u: it is a hardware trace"),
        ("record -e arm_spe_0// true", "arm_spe_0//: it is a hardware trace"),
    ],
)
def test_missing_features_are_refused_by_name(afar, words, message):
    assert message in afar(*words.split(), status=1).err
