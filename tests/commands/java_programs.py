"""Running tests/programs/java, and holding its stacks against its source."""

import collections
import functools
import itertools
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, run

PROGRAMS = ROOT / "tests/programs/java"
SOURCE = (PROGRAMS / "known/Work.java").read_text().splitlines()
SCRIPT = ("script", "-F", "comm,ip,sym,dso,srcline", "--full-source-path")
# The JVM, or the code for a switch, calls these on behalf of whichever line needs them.
UNASKED = re.compile(r".*\.(<init>|<clinit>|loadClass|findNative|equals|hashCode)|java\.lang\.invoke\..*")


@dataclass(frozen=True)
class Frame:
    name: str
    is_java: bool
    is_inlined: bool
    file: str
    line: int

    @property
    def is_own(self):
        return self.name.startswith("known.")

    @property
    def method(self):
        return self.name.rpartition(".")[2]


def jdk_home(version):
    prefix = subprocess.check_output([ROOT / "scripts/conda-prefix", f"openjdk={version}"], text=True)
    return Path(prefix.strip()) / "lib/jvm"


def compile_work(jdk, folder, cross=""):
    """Gives the options with which any JDK finds the programs."""
    run(jdk / "bin/javac", "--release", "11", "-d", folder, *PROGRAMS.glob("known/*.java"))
    includes = (f"-I{jdk}/include", f"-I{jdk}/include/linux")
    run(f"{cross}gcc", "-O2", "-g", "-shared", "-fPIC", *includes, "-o", folder / "libdown.so", PROGRAMS / "down.c")
    return ["-cp", folder, f"-Dlibrary={folder}/libdown.so"]


def parse_frames(block):
    pattern = r"^\t *(\w+) (.*?)(?: \([^()]*\))?\n  (.*?)(?::(\d+))?( \(inlined\))?$"
    for address, name, file, line, inlined in re.findall(pattern, block, re.MULTILINE):
        yield Frame(name, int(address, 16) >> 60 == 4, bool(inlined), file, int(line or 0))


def stacks_in(printed):
    """From what SCRIPT prints. The leaf comes first."""
    return [list(parse_frames(block)) for block in printed.split("\n\n") if block.strip()]


@functools.cache
def lines_of(name):
    """Those of a method of the program, found by their indentation."""
    owner, _, method = name.rpartition(".")
    inner = owner.partition("$")[2]
    start = next(i for i, text in enumerate(SOURCE) if f"class {inner or 'Work'} " in text)
    indent = " " * (8 if inner else 4)
    first = next(i for i in range(start, len(SOURCE)) if re.match(rf"{indent}\w[^=(]* {method}\(", SOURCE[i]))
    return range(first + 1, SOURCE.index(indent + "}", first) + 2)


def is_in_place(frame):
    if not frame.is_own or UNASKED.fullmatch(frame.name):
        return True
    return frame.file == "known/Work.java" and (not frame.line or frame.line in lines_of(frame.name))


def may_call(caller, callee):
    if not caller.is_own or UNASKED.fullmatch(callee.name) or UNASKED.fullmatch(caller.name):
        return not callee.is_own or UNASKED.fullmatch(callee.name)
    if caller.method == "down":
        return callee.method == "up"
    if callee.method == "applyAsLong" and caller.method != "run" + callee.name.split("$")[1][:3]:
        return False
    return bool(caller.line) and f"{callee.method}(" in SOURCE[caller.line - 1]


def methods_in(stack):
    """Without the JVM's stubs, which have no class."""
    return [frame for frame in stack if frame.is_java and re.fullmatch(r"\S+\.\S+", frame.name)]


def chains(stacks):
    return {" ".join(frame.method for frame in methods_in(stack)) for stack in stacks}


def has_false_frame(stack):
    """Each call must be on its caller's line, and JNI's frames between the Java frames around them."""
    methods = methods_in(stack)
    order = [
        frame.name for frame in stack if frame.name in ("known.Work.up", "Java_known_Work_down", "known.Work.down")
    ]
    return not (
        all(map(is_in_place, methods))
        and all(may_call(caller, callee) for callee, caller in itertools.pairwise(methods))
        and order == sorted(order, key=["known.Work.up", "Java_known_Work_down", "known.Work.down"].index)
    )


def is_whole(stack):
    names = [frame.name for frame in stack]
    return "known.Work$Worker.run" in names and "start_thread" in names[names.index("known.Work$Worker.run") :]


def check_stacks(stacks, share=0.95):
    assert len(stacks) >= 100
    assert not [[f"{frame.name}:{frame.line}" for frame in stack] for stack in stacks if has_false_frame(stack)]
    broken = collections.Counter(stack[0].name if stack else "" for stack in stacks if not is_whole(stack))
    assert broken.total() <= (1 - share) * len(stacks), f"of {len(stacks)}: {broken}"
