"""script -s, with perf as the oracle where it has Python."""

import ast
import shutil
import textwrap

import pytest
from embedding import EXAMPLE_OPTIONS, stacks_of_script, write_mixed_recording
from harness import run
from perfdata import READ, READ_GROUP, READ_ID, USUAL, Event, PerfData

IMPORTS = """
import os, sys
sys.path.append(os.environ["PERF_EXEC_PATH"] + "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")
from perf_trace_context import *
from Core import *
from Util import *

def show(*values):
    print("=", ascii(values).replace("bytearray", ""))
"""
EVERYTHING = """
    def trace_begin():
        show(sys.argv, __name__)
    def demo__thing(event, context, *rest):
        show(event, *rest, common_pc(context), common_flags(context))
        show([flag_str(event, "state", bits) for bits in (0, 1, 3, 4)], symbol_str(event, "delta", 1))
    def process_event(entries):
        del entries["sample"]["values"]
        show(entries)
    def context_switch(*arguments):
        show(*arguments)
    def trace_end():
        totals = {}
        for value in (4, 10, 1):
            add_stats(totals, "key", value)
        show(totals, nsecs(1, 2), strerror(-2), trace_flag_str(9), taskState(2), FUTEX_CMD_MASK)
"""
THROTTLE, UNTHROTTLE = 5, 6
CHAIN = [{"ip": 0x400010, "dso": "/absent/app"}, {"ip": 0x1234}]


def shown(done):
    return [ast.literal_eval(line[2:]) for line in done.out.splitlines() if line.startswith("= ")]


@pytest.fixture
def script(afar):
    write_mixed_recording(afar.folder / "perf.data")

    def start(code, *arguments, options=("-i", "perf.data"), **rest):
        (afar.folder / "s.py").write_text(IMPORTS + textwrap.dedent(code))
        return afar("script", *options, "-s", "s.py", *arguments, **rest)

    return start


@pytest.mark.parametrize("big_endian", [False, True])
def test_every_handler_gets_its_arguments(afar, script, big_endian):
    write_mixed_recording(afar.folder / "perf.data", big_endian)
    begin, thing, names, (entries,), switch, end = shown(script(EVERYTHING, "$(a b)", "-x"))
    arguments = (
        (2**63 + 2 << 64 | 1).to_bytes(16, "little") if not big_endian else (1 << 64 | 2**63 + 2).to_bytes(16, "big")
    )
    assert begin == (["s.py", "$(a b)", "-x"], "__main__")
    assert thing == (
        "demo__thing",
        1,
        3,
        123,
        5,
        "app",
        CHAIN,
        "abc",
        -5,
        "/p\udcff",
        arguments,
        b"\1\2\3\xff",
        3,
        2,
        1,
    )
    assert names == (["R", "A", "A | B", ""], "MORE")
    assert entries["callchain"] == CHAIN and entries["dso_bid"] == "ab" * 20
    assert entries["uregs"] == "   AX:0x1    BX:0x2    IP:0x3 "
    assert entries["brstacksym"] == [{"from": "[unknown]", "to": "[unknown]", "pred": "M", "in_tx": "-", "abort": "-"}]
    assert [entries["sample"][key] for key in ("addr", "weight", "time")] == [77, 9, 3_100_000_000]
    assert switch == (3_200_000_000, 0, 5, 5, -1, -1, -1, True, False, 0, -1)
    assert end == ({"key": (1, 10, 4.0, 3)}, 1_000_000_002, "ENOENT", "IRQS_OFF | HARDIRQ", "D", -385)


def test_all_that_perf_passes_is_passed(afar, script):
    features = run("perf", "version", "--build-options", status=None).out if shutil.which("perf") else ""
    if "libpython: [ on" not in features:
        pytest.skip("needs a perf with Python")
    # perf drops the sign of a short field, and does not survive text that is not UTF-8.
    write_mixed_recording(afar.folder / "perf.data", delta=1, file=b"/pq")
    ours = shown(script(EVERYTHING))
    theirs = shown(run("perf", "script", "-i", "perf.data", "-s", "s.py", cwd=afar.folder, env={"HOME": afar.home}))

    def is_part(part, whole):
        if isinstance(part, dict):
            return all(key == "uregs" or is_part(value, whole[key]) for key, value in part.items())
        if isinstance(part, (list, tuple)):
            return len(part) == len(whole) and all(map(is_part, part, whole))
        return part == whole

    assert len(theirs) == 6 and is_part(theirs, ours), f"{theirs}\n{ours}"


def test_room_for_one_more_argument_gets_the_sample(script):
    fields = "event, context, cpu, secs, nsecs, pid, comm, chain, name, delta, path, args, mac, state"
    code = f"def demo__thing({fields}, sample): show(sample['ev_name'], symbol_str(event, 'delta', delta))"
    assert shown(script(code)) == [("demo:thing", "LESS")]
    [(event, by_name, period)] = shown(script("def trace_unhandled(a, b, c, d): show(a, c, d['sample']['period'])"))
    assert (event, period) == ("demo__thing", 1000)
    assert list(by_name.items())[:7] == [
        ("common_cpu", 1), ("common_s", 3), ("common_ns", 123), ("common_pid", 5),
        ("common_comm", "app"), ("common_callchain", CHAIN), ("name", "abc"),
    ]  # fmt: skip
    assert shown(script("def trace_unhandled(a, b, c): show(c['state'])")) == [(3,)]


def test_stacks_and_lines_are_those_of_script(afar, script):
    code = """
        def process_event(entries):
            names = [frame["sym"]["name"] if "sym" in frame else "[unknown]" for frame in entries["callchain"]]
            show(names, perf_sample_srcline(perf_script_context))
    """
    samples = shown(script(code, options=EXAMPLE_OPTIONS))
    assert [names for names, _ in samples] == stacks_of_script(afar)
    assert samples[-1][1] == ("examples/mandelbrot.c", 24)
    assert {
        len(names) for names, _ in shown(script(code, options=(*EXAMPLE_OPTIONS, "--no-inline", "--max-stack", "2")))
    } == {2}


def test_inlined_frames_have_their_lines(script):
    code = "def process_event(entries): show(entries['callchain'][0].get('sym_srcline'))"
    assert shown(script(code, options=EXAMPLE_OPTIONS))[-1] == ("mandelbrot.c:24",)


def test_the_members_of_a_group_have_their_own_ids(afar, script):
    shape = {"sample_type": USUAL | READ, "read_format": READ_GROUP | READ_ID}
    data = PerfData(Event("cpu-clock", **shape), Event("page-faults", config=2, **shape))
    data.group(0, 2)
    data.sample(5, 0x1000, counts=(10, 3))
    data.write(afar.folder / "perf.data")
    code = "def process_event(entries): show(entries['sample']['id'], entries['sample']['period'])"
    assert shown(script(code)) == [(data.events[0].id, 10), (data.events[1].id, 3)]


def test_throttling_reaches_its_handlers(afar, script):
    data = PerfData()
    for kind, time in ((THROTTLE, 100), (UNTHROTTLE, 200)):
        data.add_with_trailer(kind, data.words([time, 8, 9]), pid=5, tid=6, cpu=1, time=time)
    data.write(afar.folder / "perf.data")
    code = "def throttle(*all): show('on', *all)\ndef unthrottle(*all): show('off', *all)"
    assert shown(script(code)) == [("on", 100, 8, 9, 1, 5, 6), ("off", 200, 8, 9, 1, 5, 6)]


def test_a_script_ends_the_run_in_its_own_way(afar, script):
    data = PerfData()
    for _ in range(10000):
        data.sample(5, 0x1000)
    data.write(afar.folder / "perf.data")
    assert script("def process_event(entries): sys.exit(7)", status=7).err == ""
    failed = script("def process_event(entries): 1 / 0", status=1).err
    assert 'File "s.py"' in failed and "ZeroDivisionError" in failed and "runner" not in failed
    interrupted = """
        def process_event(entries):
            os.kill(os.getppid(), 2)
            os.kill(os.getpid(), 2)
        def trace_end():
            show("end")
    """
    assert shown(script(interrupted)) == [("end",)]


def test_a_piped_recording_and_a_module_in_the_working_folder(afar, script):
    (afar.folder / "pickle.py").write_text("raise SystemExit(9)")
    data = PerfData()
    data.sample(5, 0x1000)
    done = script("def process_event(entries): show(entries['comm'])", options=("-i", "-"), stdin=data.as_pipe())
    assert shown(done) == [(":5",)]


def test_what_cannot_be_done_is_refused(afar, script):
    assert "perf_db_export_mode" in script("perf_db_export_mode = True", status=1).err
    assert "shapes" in script("", options=("-F", "comm"), status=1).err
    assert "python3 on PATH" in script("", env={"PATH": "/absent"}, status=1).err
    assert "absent.py: No such file" in afar("script", "-s", "absent.py", status=1).err
    assert "only Python" in afar("script", "-s", "old.pl", status=1).err
    assert "'flamegraph' is not one" in afar("script", "flamegraph", status=1).err
