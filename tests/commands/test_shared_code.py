"""Code that has several symbols, or that lies past a symbol without a size."""

import pytest
from harness import run
from naming import UNKNOWN, addresses, ask, build, library, need, offset_of, offsets, put
from perfdata import USER, PerfData

BASE = 0x10000000
STEP = """static inline __attribute__((always_inline)) void {0}_step(volatile int *flag) {{
    while (!*flag) {{}}
}}
"""
WALK = """__attribute__((noinline)) void {0}_walk(volatile int *flag) {{
    {0}_step(flag);
    *flag = 0;
}}
"""
TEMPLATES = """struct zebra { __attribute__((always_inline)) static void zebra_step(volatile int *flag) {
    while (!*flag) {}
} static void go(volatile int *flag) __attribute__((always_inline)) { zebra_step(flag); } };
struct ant { __attribute__((always_inline)) static void ant_step(volatile int *flag) {
    while (!*flag) {}
} static void go(volatile int *flag) __attribute__((always_inline)) { ant_step(flag); } };
template <class Animal> __attribute__((noinline)) void walk(volatile int *flag) { Animal::go(flag); *flag = 0; }
"""
FOLDING = ["-g", "-O2", "-ffunction-sections", "-fno-ipa-icf", "-Wl,--icf=all,--build-id"]


def folded_stack(afar, program):
    """The functions and lines at the start of the folded code, innermost first."""
    starts = {address for name, address in addresses(program).items() if "walk" in name}
    assert len(starts) == 1
    place = BASE + offset_of(program, starts.pop())
    data = PerfData()
    data.mmap(7, BASE, 0x100000, f"/{program.name}")
    data.sample(7, place, chain=[USER, place])
    data.write(program.with_name("perf.data"))
    lines = (
        afar("script", "-i", "perf.data", "--symfs", program.parent, "--inline", "-F", "ip,sym,srcline")
        .out.strip()
        .splitlines()
    )
    names = [line.split(maxsplit=1)[1].removesuffix(" (inlined)") for line in lines[::2]]
    return names, [line.split()[0] for line in lines[1::2]]


@pytest.mark.parametrize("linker", ["gold", "lld"])
@pytest.mark.parametrize("animals", [("zebra", "ant"), ("ant", "zebra")])
@pytest.mark.parametrize("files", ["a.c a.c", "a.c b.c"])
def test_a_folded_function_has_its_own_lines_and_inlined_calls(afar, tmp_path, linker, animals, files):
    need(f"ld.{linker}")
    texts, expected = {}, []
    for animal, file in zip(animals, files.split()):
        before = texts.get(file, "")
        texts[file] = before + (STEP + WALK).format(animal)
        first = before.count("\n")
        expected.append(([f"{animal}_step", f"{animal}_walk"], [f"{file}:{first + 2}", f"{file}:{first + 5}"]))
    sources = [put(tmp_path / file, text) for file, text in texts.items()]
    run("gcc", *FOLDING, f"-fuse-ld={linker}", "-shared", "-fPIC", *sources, "-o", tmp_path / "lib.so")
    names, lines = folded_stack(afar, tmp_path / "lib.so")
    assert (names, lines) in expected
    assert f"{names[0]}(flag);" in afar("annotate", "-i", "perf.data", "--stdio", "--symfs", tmp_path, names[1]).out


@pytest.mark.parametrize("linker", ["gold", "lld"])
@pytest.mark.parametrize("animals", [("zebra", "ant"), ("ant", "zebra")])
def test_folded_instances_of_a_template(afar, tmp_path, linker, animals):
    need(f"ld.{linker}")
    source = TEMPLATES + "".join(f"template void walk<{animal}>(volatile int *);\n" for animal in animals)
    names, lines = folded_stack(afar, library(tmp_path / "lib.so", source, *FOLDING, f"-fuse-ld={linker}",
                                              compiler="g++", language="c++"))  # fmt: skip
    assert (names[0], names[-1], lines[0]) in [
        ("zebra::zebra_step", "walk<zebra>", "lib.so.src:2"),
        ("ant::ant_step", "walk<ant>", "lib.so.src:5"),
    ]


def test_a_deliberate_alias_keeps_the_public_name(tmp_path):
    need("ld.lld")
    source = 'int __take(void) { return 1; }\nint take(void) __attribute__((alias("__take")));\n'
    path = library(tmp_path / "lib.so", source, "-g", "-fuse-ld=lld")
    assert ask(offsets(path, "take"), file=path).names == ["take"]


@pytest.mark.parametrize(
    ("target", "setup", "begin", "end"),
    [
        ("x86_64-linux", "", ".cfi_startproc", ".cfi_endproc"),
        ("aarch64-linux", ".cfi_sections .debug_frame", ".cfi_startproc", ".cfi_endproc"),
        ("armv7a-linux-gnueabihf", "", ".fnstart; .save {r4, lr}", ".fnend"),
    ],
    ids=["eh_frame", "debug_frame", "exidx"],
)
def test_a_symbol_without_a_size_ends_at_the_next_unwind_entry(tmp_path, target, setup, begin, end):
    source = f"{setup}\n.globl wipe; .type wipe, %function; wipe: nop; .in_wipe: nop\n.next: {begin}; nop; {end}\n"
    path = build(tmp_path / "lib.so", source, f"--target={target}", "-fuse-ld=lld", "-shared", "-nostdlib",
                 compiler="clang", language="assembler")  # fmt: skip
    assert ask(offsets(path, "wipe", ".in_wipe", ".next"), file=path).names == ["wipe", "wipe", UNKNOWN]
