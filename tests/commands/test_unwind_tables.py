"""Unwind rules of real binaries of every target, each way of getting them held against another."""

import re
from pathlib import Path

import pytest
from harness import ROOT, run
from naming import need, tool_counts

PROGRAM = ROOT / "tests/programs/frames.c"
ARM = "arm-linux-gnueabihf-gcc"
MIPS = "mips-linux-gnu-gcc"
COMPILERS = ["gcc", "i686-linux-gnu-gcc", ARM, "aarch64-linux-gnu-gcc", "powerpc64le-linux-gnu-gcc",
             "riscv64-linux-gnu-gcc", MIPS, "s390x-linux-gnu-gcc"]  # fmt: skip
MIPS_JUMP = re.compile(r"(?!break|jrc|jalrc)[bj]")
MIPS16_JUMP = re.compile(r"(jalx?|jalr|jr)\b")
CALL = re.compile(r"(call[lq]?|bl|blx|bctrl|bal|jal[rx]?c?)\b")
PADDING = re.compile(r"nop|int3|xchg|data16|cs |\.|ori +r2,r2|.*%eiz|lea +0x0\(%esi\),%esi|mov +%esi,%esi")


def c_library(compiler):
    need(compiler)
    path = Path(run(compiler, "-print-file-name=libc.so.6").out.strip())
    if not path.is_absolute():
        pytest.skip(f"{compiler} has no C library")
    return path


def compiled(tmp_path, command):
    compiler, *flags = command.split()
    c_library(compiler)
    run(compiler, *flags, PROGRAM, "-o", tmp_path / "program")
    return tmp_path / "program"


def instructions(compiler, program):
    """The input of compare_traced_rules: every instruction, and every return address."""
    objdump = compiler.replace("gcc", "objdump")
    listing = run(objdump, "-dz", "-j", ".text", program).out
    lines, follows_call, is_delay_slot = [], False, False
    for address, code, text in re.findall(r"(?m)^ *(\w+):\t(\w+)[^\t]*\t(.*)", listing):
        is_short = compiler in (ARM, MIPS) and len(code) == 4
        address = int(address, 16) + is_short
        # No interrupt comes between a jump and its delay slot, and a call returns after both.
        if is_delay_slot:
            is_delay_slot = False
            continue
        is_delay_slot = compiler == MIPS and (MIPS16_JUMP if is_short else MIPS_JUMP).match(text)
        lines += [f"{address:x} 1\n"] * follows_call + [f"{address:x} 0\n"] * (not PADDING.match(text))
        follows_call = bool(CALL.match(text))
    return "".join(lines).encode()


@pytest.mark.parametrize("compiler", COMPILERS)
def test_fast_path_agrees_with_the_interpreter(compiler):
    assert tool_counts("compare_fast_rules", c_library(compiler), 1500)["frames"] > 2500


# ARM's C library has no such section, and Debian 12's libdw does not know MIPS.
@pytest.mark.parametrize("compiler", [compiler for compiler in COMPILERS if compiler not in (ARM, MIPS)])
def test_eh_frame_agrees_with_libdw(compiler):
    counts = tool_counts("compare_cfi_with_libdw", c_library(compiler), 244)
    assert counts["differ"] == 0, counts
    assert counts["agree"] > 500


@pytest.mark.parametrize(
    "command",
    ["gcc -gdwarf-2", "gcc -gdwarf64 -g -fno-dwarf2-cfi-asm", "clang -gdwarf-5", f"{ARM} -g", "s390x-linux-gnu-gcc -g"],
)
def test_debug_frame_agrees_with_libdw(tmp_path, command):
    program = compiled(tmp_path, f"{command} -O2 -fno-asynchronous-unwind-tables")
    counts = tool_counts("compare_cfi_with_libdw", program, 1)
    assert counts["differ"] == 0, counts
    assert counts["agree"] > 500


@pytest.mark.parametrize("flags", ["-mthumb -O2", "-marm -O2", "-mthumb -O0", "-marm -Os -fno-omit-frame-pointer"])
def test_exidx_agrees_with_debug_frame(tmp_path, flags):
    program = compiled(tmp_path, f"{ARM} -g -funwind-tables {flags}")
    counts = tool_counts("compare_traced_rules", program, stdin=instructions(ARM, program))
    assert counts["exidx_differ"] == 0, counts
    assert counts["exidx_agree"] > 15


@pytest.mark.parametrize(
    "command", [f"{compiler} -O2" for compiler in COMPILERS[:-1]] + ["gcc -Os", f"{ARM} -marm -O2"]
)
def test_traced_rules_agree_with_the_compiler(tmp_path, command):
    program = compiled(tmp_path, f"{command} -g")
    counts = tool_counts("compare_traced_rules", program, stdin=instructions(command.split()[0], program))
    # On ARM, GCC frees large_frame()'s frame in two steps and describes only the second.
    assert counts["differ"] == counts["epilogues_differ"] <= command.startswith(ARM), counts
    assert counts["agree"] > counts["lost"]


@pytest.mark.parametrize(
    "flags", ["-O0", "-Os -EL", "-O2 -mips16", "-O2 -mbranch-likely", "-O2 -mabi=64 -march=octeon"]
)
@pytest.mark.parametrize("has_symbols", [True, False])
def test_mips_code_is_traced_nearly_everywhere(tmp_path, flags, has_symbols):
    need(MIPS)
    library = tmp_path / "library.so"
    # The C library is that of o32. Its headers serve n64 too, but for this list of what it lacks.
    (tmp_path / "gnu").mkdir()
    (tmp_path / "gnu/stubs-n64_hard.h").touch()
    run(MIPS, "-g", *flags.split(), "-fPIC", "-fvisibility=hidden", "-shared", "-nostdlib", f"-I{tmp_path}", PROGRAM,
        "-o", library)  # fmt: skip
    addresses = instructions(MIPS, library)
    if not has_symbols:
        run(MIPS.replace("gcc", "strip"), "--keep-section=.debug_frame", library)
    counts = tool_counts("compare_traced_rules", library, stdin=addresses)
    assert counts["differ"] == counts["epilogues_differ"] == 0, counts
    assert counts["agree"] > 300
    assert counts["lost"] <= (0 if has_symbols else 0.08 * counts["agree"]), counts
