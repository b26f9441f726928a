"""Each PLT stub is named after the function that the code calling it meant."""

import re
import shutil

import pytest
from harness import run
from naming import ask, build, library, need, offset_of

IMPORTS = ["pear", "apple", "quince"]
CALLERS = """
void pear(void), apple(void), quince(void);
static void plain(void) {}
static void *choose(void) { return plain; }
void chosen(void) __attribute__((ifunc("choose"), visibility("hidden")));
void *address_of_apple(void) { return apple; }
#define CALL(name) int call_##name(void) { name(); return 1; }
CALL(pear) CALL(apple) CALL(quince) CALL(chosen)
"""
X86, I386, ARM, ARM64 = "x86_64-linux-gnu", "i686-linux-gnu", "arm-linux-gnueabihf", "aarch64-linux-gnu"
PPC64, RISCV, S390X = "powerpc64le-linux-gnu", "riscv64-linux-gnu", "s390x-linux-gnu"
CASES = [
    *((target, linker, "") for target in (X86, I386, ARM, ARM64, PPC64, RISCV) for linker in ("bfd", "lld", "mold")),
    (S390X, "bfd", ""),
    (S390X, "mold", ""),
    (X86, "gold", ""),
    (X86, "bfd", "-z now"),
    (X86, "bfd", "-z ibtplt"),
    (X86, "lld", "-z force-ibt"),
    (X86, "lld", "-z retpolineplt"),
    (I386, "bfd", "-z ibtplt"),
    (I386, "bfd", "-z now"),
    (ARM, "bfd", "--long-plt"),
    (ARM64, "bfd", "-z force-bti -z pac-plt"),
]
CALL = re.compile(r"(?s)<call_(\w+)>:.*?\b(?:call|blx?|brasl|jalr?)\s(?![^\n]*pc_thunk)[^\n]*?\b([0-9a-f]+) <")


def stubs_called(target, path):
    """The offset of the first call in each caller, as the disassembler sees it."""
    listing = run(f"{target}-objdump", "-d", "--no-show-raw-insn", path).out
    return {name: offset_of(path, int(address, 16)) for name, address in CALL.findall(listing)}


@pytest.mark.parametrize(("target", "linker", "flags"), CASES)
def test_stubs_of_a_library(tmp_path, target, linker, flags):
    program = f"{target}-ld" if linker == "bfd" else f"ld.{linker}"
    need(program)
    code = build(tmp_path / "code.o", CALLERS, "-c", "-fPIC", compiler=f"{target}-gcc")
    path = tmp_path / "library.so"
    link = [shutil.which(program), "-shared", *flags.split(), code, "-o", path]
    run(*link)
    called = stubs_called(target, path)
    assert sorted(called) == sorted([*IMPORTS, "chosen"])
    # The linkers of ppc64 give stubs symbols of their own, which are shown while they are there.
    if target != PPC64:
        assert ask([called["chosen"]], file=path).names == ["chosen@plt"]

    run(*link, "--strip-all")
    places = [called[name] + step for name in IMPORTS for step in (0, 4)]
    assert ask(places, file=path).rows == [[f"{name}@plt", step] for name in IMPORTS for step in ("0", "4")]
    assert ask([called["chosen"]], file=path).names == [f"offset_{called['chosen']:#x}@plt"]


@pytest.mark.parametrize("flags", [["-no-pie", "-fno-pic"], ["-static"]])
def test_stubs_of_a_program(tmp_path, flags):
    rest = "int main(void) { return 0; } void pear(void) {} void apple(void) {} void quince(void) {}"
    path = build(tmp_path / "program", CALLERS, build(tmp_path / "rest.o", rest, "-c"), *flags)
    assert ask([stubs_called(X86, path)["chosen"]], file=path).names == ["chosen@plt"]


def test_the_lazy_half_of_a_split_plt_and_its_header(tmp_path):
    path = library(tmp_path / "library.so", "void pear(void); int call(void) { pear(); return 1; }", "-Wl,-z,ibtplt")
    start = int(re.search(r" \.plt +PROGBITS +\w+ (\w+)", run("readelf", "-SW", path).out)[1], 16)
    assert ask([start, start + 15, start + 16, start + 31], file=path).names == [".plt", ".plt", "pear@plt", "pear@plt"]


def test_a_stub_is_demangled(tmp_path):
    source = 'namespace geo { void fill(int); } extern "C" int call_fill() { geo::fill(1); return 1; }'
    path = library(tmp_path / "library.so", source, compiler="g++", language="c++")
    assert ask([stubs_called(X86, path)["fill"]], file=path).names == ["geo::fill@plt"]
