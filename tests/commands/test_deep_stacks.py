"""A stack that afar unwinds keeps its root wherever it goes, however deep it is."""

import gzip
import json

import pytest
from embedding import build_setting
from exporting import page_data
from harness import BUILD, ROOT, run
from perfdata import CALLCHAIN, REGS_USER, SAMPLE_ID_ALL, STACK_USER, USUAL, Event, PerfData
from test_stack_ends import BASE, STACK, X86, Program, function

DEPTH = 4080  # about as many as fit in a record
WHOLE = ["leaf", *["middle"] * DEPTH, "_start"]
EXCLUDE_CALLCHAIN_USER = 22
REGISTERS = {"bp": 6, "sp": 7, "ip": 8}


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    """The options that read it."""
    program = Program(tmp_path_factory.mktemp("deep"), "x86_64-linux", "x86_64", X86, REGISTERS)
    words = [program.at(".in_middle"), 0] * DEPTH + [program.at(".in_start")]
    flags = (SAMPLE_ID_ALL, EXCLUDE_CALLCHAIN_USER)
    data = PerfData(Event(sample_type=USUAL | CALLCHAIN | REGS_USER | STACK_USER, user_registers=3 << 7, flags=flags))
    data.mmap(7, BASE, 0x100000, "/program")
    data.sample(7, program.at("leaf"), registers=[STACK, program.at("leaf")], stack=data.words(words))
    data.write(program.folder / "perf.data")
    return ("-i", program.folder / "perf.data", "--symfs", program.folder)


def test_script_report_and_doctor(afar, deep):
    assert afar("script", *deep, "-F", "ip,sym").out.split()[1::2] == WHOLE
    assert ";".join(WHOLE[::-1]) in afar("report", *deep, "--stdio", "--no-children", "-g", "folded,caller").out
    assert "] _start" in afar("report", *deep, "--stdio").out
    assert json.loads(afar("doctor", *deep, "--json").out)["complete"] == 1


@pytest.mark.parametrize("kind", ["html", "svg", "folded", "pprof", "firefox", "speedscope", "jsonl"])
def test_exports(afar, deep, kind):
    def has_root(*options):
        afar("export", *deep, "--format", kind, "-o", "out", *options)
        if kind == "html":
            return "_start" in json.dumps(page_data(afar.folder / "out"))
        stored = (afar.folder / "out").read_bytes()
        return b"_start" in (gzip.decompress(stored) if stored.startswith(b"\x1f\x8b") else stored)

    assert has_root()
    assert not has_root("--max-stack", "200")


def test_inject_keeps_it_whole(afar, deep):
    afar("inject", *deep, "--convert-callchain", "-o", "unwound.data")
    assert afar("script", "-i", "unwound.data", *deep[2:], "-F", "ip,sym").out.split()[1::2] == WHOLE


@pytest.mark.skipif(bool(build_setting("AFAR_SANITIZE")), reason="Python has no sanitizer's runtime")
def test_the_library_through_python(deep, tmp_path):
    code = (
        "import afar, sys\n"
        "print(*(frame.symbol for frame in next(afar.open(sys.argv[2], symfs=sys.argv[4]).samples()).frames))"
    )
    found = {"PYTHONPATH": ROOT / "python", "LD_LIBRARY_PATH": BUILD, "HOME": tmp_path}
    assert run("python3", "-B", "-c", code, *deep, env=found).out.split() == WHOLE


def test_a_rule_that_leads_to_itself_without_reading_the_stack_ends_soon(tmp_path):
    source = function("circle", ".cfi_register rip, rbp; call circle; .in_circle: ud2")
    ended = Program(tmp_path, "x86_64-linux", "x86_64", source, REGISTERS).unwind([0], ip="circle", bp=".in_circle")
    assert ended.startswith("no progress") and ended.count("circle") < 50
