"""Reading what `afar annotate` prints, and what binutils say of the same code."""

import re
from dataclasses import dataclass, field

from harness import run
from naming import build_id, offset_of
from perfdata import PerfData

BASE = 0x40000000
PID = 7


@dataclass
class Instruction:
    address: int
    figures: list
    text: str
    place: str  # "file.c:12", or "" without a line
    origin: str


@dataclass
class Function:
    heading: str
    name: str = ""
    instructions: list = field(default_factory=list)
    source: dict = field(default_factory=dict)  # by place

    @property
    def addresses(self):
        return [instruction.address for instruction in self.instructions]

    @property
    def texts(self):
        return [" ".join(instruction.text.split()) for instruction in self.instructions]


def parse(text):
    """The functions, in the order in which they were printed."""
    functions = []
    for line in text.splitlines():
        figures, _, rest = line.partition(" : ")
        if "|\tSource code" in line:
            functions.append(function := Function(line))
            place = origin = ""
        elif not rest or not functions:
            continue
        elif not function.name:
            function.name = re.fullmatch(r"[0-9a-f]+ <(.*)>:", rest)[1]
        elif figures.strip():
            address, _, words = rest.partition(":")
            numbers = [float(figure) for figure in figures.split()]
            function.instructions.append(Instruction(int(address, 16), numbers, words.strip(), place, origin))
        elif found := re.fullmatch(r"(\d+) +(.*)", rest):
            place = re.search(r" in ([^ ,]+)", origin)[1] + ":" + found[1]
            function.source[place] = found[2]
        elif re.fullmatch(r"\S+:\d+", rest):
            place = rest
        else:
            place, origin = "", rest
    return functions


def functions_of(path):
    """The start and size of each function in the symbol table, without the Thumb bit."""
    table = run("readelf", "-sW", path).out
    mask = ~1 if re.search(r"Machine: +ARM\n", run("readelf", "-h", path).out) else ~0
    found = re.findall(r"(?m)^ *\d+: (\w+) +(\w+) FUNC .* \d+ (\S+)$", table)
    return {name: (int(value, 16) & mask, int(size, 0)) for value, size, name in found if size != "0"}


def objdump(cross, path, *options):
    """The text at each address."""
    listing = run(f"{cross}objdump", "-dz", "--no-show-raw-insn", *options, path).out
    return {int(address, 16): text for address, text in re.findall(r"(?m)^ *([0-9a-f]+):\t(.*)$", listing)}


def addr2line(cross, path, addresses):
    """Each address's "file.c:12", or "" if it has none."""
    answer = run(f"{cross}addr2line", "-s", "-e", path, stdin="".join(f"{a:x}\n" for a in addresses).encode()).out
    return ["" if "?" in line else line.split()[0] for line in answer.splitlines()]


def recording(program, addresses, *events, path=None, **machine):
    """A sample at each ELF address of `program`, which the recorded machine had at `path`."""
    data = PerfData(*events, **machine)
    data.comm(PID, "program")
    data.mmap(PID, BASE, 1 << 28, str(path or program), build_id=bytes.fromhex(build_id(program)))
    shift = BASE + offset_of(program, addresses[0]) - addresses[0]
    for address in addresses:
        data.sample(PID, address + shift)
    data.shift = shift
    return data
