"""Names, lines and inlined calls of stripped Go programs, from the runtime's table of functions."""

import json
import re

import pytest
from go_programs import SOURCES, go_build
from harness import run
from naming import UNKNOWN, ask, offset_of
from perfdata import PerfData

BUILDS = {
    "amd64": ([], {"GOARCH": "amd64"}),
    "linked-by-gcc": (["-ldflags=-linkmode=external"], {}),
    # lld leaves the pointers in the runtime's data to the loader.
    "relocated": (["-ldflags=-linkmode=external -extldflags=-fuse-ld=lld", "-buildmode=pie"], {}),
    "big-endian-32": ([], {"GOARCH": "mips"}),
}


@pytest.fixture(scope="module", params=BUILDS)
def programs(request, tmp_path_factory):
    flags, settings = BUILDS[request.param]
    whole = go_build(tmp_path_factory.mktemp("go"), "inlines.go", *flags, **settings)
    run("llvm-objcopy", "--strip-all", whole, whole.with_name("stripped"))
    return whole, whole.with_name("stripped")


def functions(program):
    """The file offsets of each function of the runtime and of main, by the symbol table."""
    found = re.findall(
        r"(?m)^ *\d+: (\w+) +([1-9]\d*) FUNC .* ((?:runtime|main)\.\w+)$", run("readelf", "-sW", program).out
    )
    shift = offset_of(program, int(found[0][0], 16)) - int(found[0][0], 16)
    return {name: range(start := int(value, 16) + shift, start + int(size)) for value, size, name in found}


def line_of(words):
    lines = (SOURCES / "inlines.go").read_text().splitlines()
    return f"inlines.go:{next(number for number, line in enumerate(lines, 1) if words in line)}"


def test_names_and_bounds_are_those_of_the_symbols(programs):
    whole, stripped = programs
    places = [place for code in functions(whole).values() for place in (code[0], code[-1], code.stop)]
    wanted = [name.removesuffix(".abi0") for name in ask(places, file=whole).names]
    assert len(set(wanted)) > 500
    # The table keeps the middle dot of a few names.
    assert [name.replace("·", ".") for name in ask(places, file=stripped).names] == wanted


def test_lines_and_inlined_calls(programs):
    whole, stripped = programs
    rows = ask(functions(whole)["main.outer"], file=stripped, lines=1, inlines=1).rows
    calls = [f"main.{name} {line_of(f'the {name} line')}" for name in ("inner", "middle", "outer")]
    assert [line_of("the inner line"), *calls] in [row[2:] for row in rows]
    assert all(row[0] == "main.outer" and row[-1].startswith("main.outer inlines.go:") for row in rows)


def test_a_file_without_section_headers(programs):
    whole, _ = programs
    run("llvm-objcopy", "--strip-sections", whole, whole.with_name("bare"))
    assert ask(functions(whole)["main.outer"][:1], file=whole.with_name("bare")).names == ["main.outer"]


def test_a_table_of_an_unknown_version_gives_no_names(programs):
    whole, stripped = programs
    content = re.sub(rb"[\xf0\xf1](\xff{3}\0\0)|(\xff{3})[\xf0\xf1](\0\0)", rb"\2\0\1\3", stripped.read_bytes())
    whole.with_name("future").write_bytes(content)
    assert ask(functions(whole)["main.outer"][:1], file=whole.with_name("future")).names == [UNKNOWN]


def test_doctor_misses_no_debug_file(afar, tmp_path):
    start = functions(go_build(tmp_path, "inlines.go", GOARCH="amd64"))["main.outer"][0]
    run("strip", tmp_path / "program")
    data = PerfData()
    data.mmap(7, 0x400000, 0x100000, "/program")
    data.sample(7, 0x400000 + start)
    data.write(tmp_path / "perf.data")
    (file,) = json.loads(afar("doctor", "--json", "--symfs", tmp_path).out)["files"]
    assert (file["symbols"], file["lines"], file["problem"]) == (".gopclntab", ".gopclntab", None)
