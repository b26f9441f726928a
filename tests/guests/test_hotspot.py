"""A board that opts in records Java's methods, and the desk reads them."""

import shutil
import subprocess
from pathlib import Path

import pytest
from board import SCRIPTS
from java_programs import SCRIPT, chains, check_stacks, compile_work, jdk_home, stacks_in

ONLY_ON = ["arm64"]
JRE = "usr/lib/jvm/java-17-openjdk-arm64"
JOB = f"""
record="afar-runtimes record -N -e cpu-clock:u -F 300 --call-graph unwind"
java="/{JRE}/bin/java -Xmx64m -XX:+UseG1GC -cp /java -Dlibrary=/java/libdown.so"
step compiled $record -o compiled.data $java known.Work 1200 deoptimise calls dispatch stubs allocate jni inlined
step interpreted $record -o interpreted.data $java -Xint known.Work 1000 calls dispatch jni inlined
step mixed $record -o mixed.data $java -XX:CompileCommand=exclude,known.Work::odd known.Work 1000 calls inlined
"""


def prepare(board):
    board.add_afar_with_runtimes()
    package = "openjdk-17-jre-headless"
    root = Path(subprocess.check_output([SCRIPTS / "guest-root", board.target, package], text=True).strip())
    for folder in (JRE, "etc/java-17-openjdk"):
        shutil.copytree(root / folder, board.overlay / folder, symlinks=True)
    compile_work(jdk_home(11), board.overlay / "java", board.cross)


@pytest.mark.parametrize("name", ["compiled", "interpreted", "mixed"])
def test_known_stacks(guest, name):
    assert "Java" not in guest.step(name).err
    stacks = stacks_in(guest.afar(*SCRIPT, "--comms", "worker", "-i", f"{name}.data", "--symfs", guest.sysroot).out)
    check_stacks(stacks)
    assert "spin middle inlined once work run" in chains(stacks)
