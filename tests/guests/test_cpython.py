"""A board that opts in records Python's functions, and the desk reads them."""

import shutil
import subprocess
from pathlib import Path

from board import SCRIPTS
from python_programs import PROGRAM, SCRIPT, check_stacks, functions, has_false_frame, stacks_in

ONLY_ON = ["arm64"]
CHAIN = "spin größe 函数 plain repeat serve <module>"
JOB = """
record="afar-runtimes record -e cpu-clock -F 100 --call-graph unwind"
mkfifo requests answers
python3.11 /known_stacks.py --builtin-modules-only <requests >answers &
exec 3>requests 4<answers
read -r ready <&4
step attached $record -o attached.data -p $! -- sh -c 'echo plain objects generators recursion 2 >&3; read a <&4'
step machine $record -o machine.data -a -- sh -c 'echo plain 2 >&3; read a <&4'
step waits $record -o waits.data --off-cpu -p $! -- sh -c 'echo nap 1 >&3; read a <&4'
exec 3>&- 4<&-
wait $!
rm requests answers
"""


def prepare(board):
    board.add_afar_with_runtimes()
    root = Path(subprocess.check_output([SCRIPTS / "guest-root", board.target, "python3-minimal"], text=True).strip())
    shutil.copy(root / "usr/bin/python3.11", board.overlay / "usr/local/bin")
    shutil.copytree(root / "usr/lib/python3.11", board.overlay / "usr/lib/python3.11", symlinks=True)
    for library in root.glob("lib/*-linux-*/libexpat.so.1"):
        folder = board.overlay / "usr/lib" / library.parent.name
        folder.mkdir(exist_ok=True)
        shutil.copy(library, folder)
    shutil.copy(PROGRAM, board.overlay)


def stacks_of(guest, name, *options):
    assert "Python" not in guest.step(name).err
    return stacks_in(guest.afar(*SCRIPT, "-i", f"{name}.data", "--symfs", guest.sysroot, *options).out)


def test_known_stacks(guest):
    stacks = stacks_of(guest, "attached")
    check_stacks(stacks)
    assert {"größe", "__init__", "relay", "descend"} <= {frame.function for stack in stacks for frame in stack}


def test_the_whole_machine(guest):
    stacks = stacks_of(guest, "machine", "--comms", "python3.11")
    check_stacks(stacks)
    assert CHAIN in map(functions, stacks)


def test_waits(guest):
    stacks = stacks_of(guest, "waits")
    assert not any(map(has_false_frame, stacks))
    assert any(functions(stack).startswith("nap ") and any("schedule" in f.name for f in stack) for stack in stacks)
