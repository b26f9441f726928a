"""Recordings for the tests of `afar report`, small enough to add up by hand."""

import perfdata as pd
from perfdata import Event, PerfData

KERNEL_START = 0xFFFFFFFF81000000
FUNCTIONS = ["start", "parse", "render", "copy", "hash", "walk"]
KALLSYMS = "".join(
    f"{KERNEL_START + 0x100 * number:x} T {name}\n" for number, name in enumerate(["_text", *FUNCTIONS, "_etext"])
)
USER_ADDRESS = 0x1234


def address_in(function, offset=0x10):
    return KERNEL_START + 0x100 * (1 + FUNCTIONS.index(function)) + offset


def flat(name="cpu-clock", more=0, **rest):
    return Event(name, pd.USUAL | more, **rest)


def recording(*events, **options):
    """Process 7 has the threads prog (7) and pool (8); process 9 is called other."""
    data = PerfData(*events, **options)
    data.kernel_mmap(KERNEL_START, 0x1000)
    data.comm(7, "prog")
    data.mmap(7, 0x1000, 0x1000, "/absent/prog", offset=0x5000)
    data.comm(7, "pool", tid=8)
    data.comm(9, "other")
    return data


def add_stack(data, stack, period, pid=7, **rest):
    """`stack` names the functions from the outermost on, with semicolons."""
    chain = [address_in(function) for function in reversed(stack.split(";"))]
    data.sample(pid, chain[0], period=period, mode=pd.IN_KERNEL, chain=[pd.KERNEL, *chain], **rest)


class Reporter:
    def __init__(self, afar):
        self.afar = afar
        (afar.folder / "kallsyms").write_text(KALLSYMS)

    def run(self, data, *arguments, path="perf.data", **options):
        if data:
            data.write(self.afar.folder / path)
        return self.afar("report", "--stdio", "-i", path, "--kallsyms", "kallsyms", *arguments, **options)

    def __call__(self, data, *arguments, **options):
        """The text from the first table's headings on, with no blanks at the ends of its lines or after it."""
        text = self.run(data, *arguments, **options).out
        if "-q" not in arguments:
            text = text.split("# Event count (approx.): ", 1)[1].split("\n#\n", 1)[1]
        return "\n" + "\n".join(line.rstrip() for line in text.rstrip().split("\n")) + "\n"

    def refusal(self, data, *arguments):
        done = self.run(data, *arguments, status=1)
        assert not done.out
        return done.err
