"""What MIPS has of its own beside unwinding: delay slots, register names, its PLT and its relocations."""

import re

import pytest
from annotation import functions_of, parse, recording
from harness import ROOT, run
from naming import addresses, ask, build, need, offset_of
from probing import sdt_flags

GCC = "mips-linux-gnu-gcc"
PROGRAMS = ROOT / "tests/programs"
SLOTS = r"""
__asm__(".text; .set noreorder; .globl slots; .type slots, @function; slots:\n"
        "bnez $4, 1f; addiu $2, $4, 1; bnezl $5, 1f; addiu $2, $5, 1; 1: jr $31; nop\n"
        ".size slots, . - slots; .set reorder");
__attribute__((mips16)) int small(int number) { return number + 1; }
int main(void) { return 0; }
"""


@pytest.fixture(autouse=True)
def compiler():
    need(GCC)


def compiled(afar, source, *flags):
    run(GCC, "-O2", "-g", "-Wl,--build-id", "-o", afar.folder / "prog", PROGRAMS / source, *flags)
    return afar.folder / "prog"


def definition(afar, program, probe):
    """The offset and the arguments."""
    _, place, *arguments = afar("probe", "-x", program, "-D", probe).out.splitlines()[1].split()
    return int(re.search(r":(0x\w+)", place)[1], 16), arguments


def test_probes_keep_out_of_delay_slots_and_mips16_code(afar):
    program = build(afar.folder / "prog", SLOTS, "-Wl,--build-id", compiler=GCC)
    start = offset_of(program, addresses(program)["slots"])
    assert [definition(afar, program, f"slots+{at}")[0] - start for at in (0, 4, 8, 16, 20)] == [0, 0, 8, 16, 16]
    assert "delay slot" in afar("probe", "-x", program, "-D", "slots+12", status=1).err
    assert "MIPS16" in afar("probe", "-x", program, "-D", "small", status=1).err


def test_probe_arguments_have_the_kernels_register_names(afar):
    program = compiled(afar, "probed.c")
    distance = addresses(program)["visits"] - addresses(program)["measure"]
    assert definition(afar, program, "measure scale visits")[1] == ["scale=%r5:s32", f"visits=+{distance}(%c0_epc):s32"]
    assert definition(afar, program, "measure%return $retval at=+4($retval):u8")[1] == ["%r2", "at=+4(%r2):u8"]
    assert definition(afar, program, "many f")[1] == ["f=+20(%r29):s32"]


def test_a_dollar_in_a_marker_is_a_register(afar):
    program = compiled(afar, "marked.c", *sdt_flags())
    operands = re.search(r"Name: sale\n.*\n *Arguments: (.*)", run("readelf", "-n", program).out)[1]
    registers = re.findall(r"\$(\d+)", operands)
    assert registers
    assert re.findall(r"%r(\d+)", " ".join(definition(afar, program, "%shop:sale")[1])) == registers


def test_plt_stubs_are_named(afar):
    program = compiled(afar, "frames.c", "-no-pie", "-fno-pic", "-mplt")
    stubs = re.findall(r"(?m)^(\w+) <(\w+@plt)>:", run("mips-linux-gnu-objdump", "-d", program).out)
    run("mips-linux-gnu-strip", program)
    assert len(stubs) > 3
    names = ask([offset_of(program, int(address, 16) + 4) for address, _ in stubs], file=program).names
    assert names == [name for _, name in stubs]


@pytest.mark.parametrize("flags", ["-mabi=32", "-mabi=64 -EB", "-mabi=64 -EL"])
def test_dwarf_of_a_module_is_relocated(afar, flags):
    source = "int first(int a) { return a + 1; }\nint second(int wanted) { return wanted * 3; }\n"
    module = build(afar.folder / "two.ko", source, "-O2", "-g", "-c", "-fno-pic", *flags.split(), compiler=GCC)
    assert afar("probe", "-m", module, "-D", "second wanted").out.split()[-2:] == ["two:second+0", "wanted=%r4:s32"]


@pytest.mark.parametrize("flags", [[], ["-EL"], ["-mips16"]])
def test_annotate_agrees_with_binutils(afar, flags):
    library = compiled(afar, "annotated.c", "-shared", "-fPIC", "-nostdlib", *flags)
    start, _ = functions_of(library)["leaf"]
    machine = {"arch": "mips", "big_endian": "-EL" not in flags}
    recording(library, [start], path=str(library), **machine).write(afar.folder / "perf.data")
    [leaf] = parse(afar("annotate", "-i", "perf.data", "--stdio", "--no-source", "--symfs", "/").out)
    listing = run("mips-linux-gnu-objdump", "-dz", "--no-show-raw-insn", "--disassemble=leaf", library).out
    assert [text.split()[0] for text in leaf.texts] == re.findall(r"(?m)^ *\w+:\t(\S+)", listing)
