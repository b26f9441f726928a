"""At every instruction of programs for MIPS and 32-bit PowerPC, the unwound stack is the true one."""

import pytest
from harness import ROOT, run
from naming import addresses, need
from stepping import MIPS, MIPS64, POWERPC, SIGUSR1, SIGUSR2, step_through

PROGRAM = ROOT / "tests/programs/frames.c"
MIPS_GCC = "mips-linux-gnu-gcc"


def unwound_stacks(afar):
    printed = afar("script", "-i", "perf.data", "-F", "ip", "--no-inline", "--symfs", "/").out
    return [[int(address, 16) for address in sample.split()] for sample in printed.split("\n\n") if sample.strip()]


def agrees(found, truth):
    """`script` prints a return address less one, which lies within the call."""
    return all(true - printed in (0, 1) for printed, true in zip(found, truth))


@pytest.mark.parametrize(
    ("processor", "emulator", "command"),
    [
        (MIPS, "qemu-mips", f"{MIPS_GCC} -O2"),
        (MIPS, "qemu-mips", f"{MIPS_GCC} -O2 -g -fno-pic -mplt"),
        # With ipa-ra, gcc 12 keeps a value in a register that MIPS16 callees overwrite.
        (MIPS, "qemu-mips", f"{MIPS_GCC} -Os -mips16 -fno-ipa-ra"),
        (MIPS64, "qemu-mips64el", "mips64el-linux-gnuabi64-gcc -O2"),
        (POWERPC, "qemu-ppc", "powerpc-linux-gnu-gcc -O2"),
    ],
    ids=["mips", "mips-debug-frame", "mips16", "mips64el", "powerpc"],
)
def test_every_instruction(afar, processor, emulator, command):
    compiler, *flags = command.split()
    need(emulator, compiler)
    program = afar.folder / "program"
    run(compiler, *flags, "-no-pie", PROGRAM, "-o", program)
    where = addresses(program)
    if "-g" not in flags:
        run(compiler.replace("gcc", "strip"), program)
    # PowerPC's signal frames are crossed by the CFI of a vdso, and qemu has none.
    signals = {} if processor is POWERPC else {where["returns_early"]: SIGUSR1, where["switches"]: SIGUSR2}
    truths = step_through(processor, emulator, compiler, program, where["main"], signals)
    stacks = unwound_stacks(afar)
    assert len(stacks) == len(truths) > 700

    # The C library's start-up code lies above main's caller.
    above = stacks[0][2:]
    assert above
    pairs = [(found, truth + above) for found, truth in zip(stacks, truths)]
    false = [(found, truth) for found, truth in pairs if len(found) > len(truth) or not agrees(found, truth)]
    cut = [found for found, truth in pairs if len(found) < len(truth)]
    assert not false, [[hex(address) for address in stack] for stack in false[0]]
    # On PowerPC, _exit() and the first instructions of some functions hold the return address in no known place.
    assert len(cut) <= (0.02 * len(stacks) if processor is POWERPC else 0), [hex(stack[0]) for stack in cut]
