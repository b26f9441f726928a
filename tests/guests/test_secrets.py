"""On each target, stack copies give no secret away and still lead to the root."""

import shutil

import pytest
from harness import run
from recording import parse_stacks

JOB = """
for graph in dwarf unwind; do
    for mode in hold signal; do
        step $graph-$mode env TOKEN=$(printf %0200d 0)made-up-variable$(printf %0200d 0) \\
            afar record -N -e cpu-clock:u -F 199 --call-graph $graph -o $graph-$mode.data -- secretive $mode 100
    done
done
"""


def prepare(board):
    program = board.compile("secretive", "secretive.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    (board.folder / "unstripped").mkdir(exist_ok=True)
    shutil.copy(program, board.folder / "unstripped")
    run(f"{board.cross}strip", program)


@pytest.mark.parametrize("graph", ["dwarf", "unwind"])
@pytest.mark.parametrize("mode", ["hold", "signal"])
def test_a_copy_has_the_callers_and_no_secret(guest, graph, mode):
    name = f"{graph}-{mode}"
    guest.step(name)
    data = (guest.folder / f"{name}.data").read_bytes()
    assert b"made-up" not in data
    assert (b"HELD-BY-A" in data) == (name == "dwarf-hold")
    sources = ("--symfs", guest.sysroot, "--debug-dir", guest.board.folder / "unstripped")
    text = guest.afar("script", "-i", f"{name}.data", *sources, "--no-inline", "-F", "ip,sym").out
    spinning = [stack for stack in parse_stacks(text) if stack[0] == "spin"]
    assert spinning and all("main" in stack for stack in spinning)
