"""Running tests/programs/known_stacks.py, and holding its stacks against its source."""

import ast
import re
from contextlib import contextmanager
from dataclasses import dataclass

from harness import ROOT
from recording import CLOCK, one_request, record, started

PROGRAM = ROOT / "tests/programs/known_stacks.py"
SOURCE = PROGRAM.read_text().splitlines()
LINES = {
    node.name: range(min(each.lineno for each in [node, *node.decorator_list]), node.end_lineno + 1)
    for node in ast.walk(ast.parse(PROGRAM.read_text()))
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
}
UNWIND = (*CLOCK, "-F", "1000", "--call-graph", "unwind")
SCRIPT = ("script", "--no-inline", "-F", "ip,sym,dso,srcline", "--full-source-path")
# Each stage, and a function that it must be seen in.
STAGES = {
    "plain": "größe",
    "objects": "__init__",
    "generators": "relay",
    "tasks": "fetch",
    "callbacks": "compare",
    "recursion": "descend",
    "threads": "_bootstrap",
}


@dataclass(frozen=True)
class Frame:
    name: str
    dso: str
    file: str
    line: int

    @property
    def function(self):
        return self.name.rpartition(".")[2]

    @property
    def is_python(self):
        return self.dso == "[python]"

    @property
    def is_own(self):
        return self.is_python and self.file.endswith(PROGRAM.name)


def stacks_in(printed):
    """From what SCRIPT prints. The leaf comes first."""
    pattern = re.compile(r"^\t *\w+ (.*) \((.*)\)(?:\n  (.*?)(?::(\d+))?)?$", re.MULTILINE)
    return [
        [Frame(name, dso, file, int(line or 0)) for name, dso, file, line in pattern.findall(block)]
        for block in printed.split("\n\n")
        if block.strip()
    ]


def python_stacks(afar, *options, path="perf.data"):
    return stacks_in(afar(*SCRIPT, "-i", path, *options).out)


def functions(stack):
    return " ".join(frame.function for frame in stack if frame.is_python)


def is_in_place(frame):
    return frame.name == "<module>" or not frame.line or frame.line in LINES.get(frame.function, ())


def is_true_call(caller, between, callee):
    comment = SOURCE[caller.line - 1].partition("#")[2]
    via = re.search(r"via (\w+)", comment)
    # A coroutine's first instruction runs where it is made.
    if via and (between or callee.line != LINES[callee.function].start):
        return f"calls {callee.function} " in comment and any(via[1] in frame.name for frame in between)
    if "any stage" in comment:
        return not between and callee.name in (*STAGES, "deep", "nap")
    return not between and callee.function in re.findall(r"calls (\w+)", comment)


def is_gap(frame):
    return frame.name == "[native frames missing]"


def has_false_frame(stack):
    """A frame without a name is not false, and nothing is known of the calls to and from it."""
    for index, frame in enumerate(stack):
        if (frame.name, frame.dso) == ("[unknown]", "[python]"):
            return has_false_frame(stack[:index]) or has_false_frame(stack[index + 1 :])
    stack = [frame for frame in stack if not is_gap(frame)]
    own = [index for index, frame in enumerate(stack) if frame.is_own]
    return not (
        all(is_in_place(stack[index]) for index in own)
        and all(
            is_true_call(stack[outer], stack[inner + 1 : outer], stack[inner]) for inner, outer in zip(own, own[1:])
        )
    )


def is_whole(stack):
    """It has all its Python frames, each with a name, and goes on to the C library, which started the thread."""
    python = [frame for frame in stack if frame.is_python]
    return (
        bool(python)
        and all(frame.file and frame.name != "[unknown]" for frame in python)
        and python[-1].function in ("<module>", "_bootstrap")
        and any("libc.so" in frame.dso for frame in stack[stack.index(python[-1]) :])
    )


def check_stacks(stacks, least_whole=0.98):
    assert stacks
    assert not [stack for stack in stacks if has_false_frame(stack)][:3]
    cut = [stack for stack in stacks if not is_whole(stack)]
    assert len(cut) <= (1 - least_whole) * len(stacks), (len(cut), len(stacks), cut[:3])


@contextmanager
def serving(*command, **options):
    with started(*command, PROGRAM, **options) as process:
        assert process.stdout.readline() == "ready\n", process.stderr.read()
        yield process


def record_request(afar, process, request, *options, pid=None):
    return record(afar, *UNWIND, *options, "-p", pid or process.pid, "--", *one_request(process, request))


def check_all_stages(afar, python, seconds):
    with serving(python) as process:
        record_request(afar, process, f"{' '.join(STAGES)} {seconds}")
    stacks = python_stacks(afar)
    check_stacks(stacks)
    assert set(STAGES.values()) <= {frame.function for stack in stacks for frame in stack}
    return stacks


def check_forked_child(afar, python):
    with serving(python) as process:
        record_request(afar, process, "child 1")
    stacks = python_stacks(afar)
    assert not any(map(has_false_frame, stacks))
    assert sum(functions(stack).endswith("plain repeat child serve <module>") for stack in stacks) > len(stacks) / 4


def check_child_forked_from_c(afar, python):
    record(afar, *UNWIND, python, ROOT / "tests/programs/forks_from_c.py")
    stacks = python_stacks(afar)
    assert sum(functions(stack) == "child <module>" for stack in stacks) > len(stacks) / 2


def check_reused_addresses(afar, python):
    """Each function runs while its name is the thread's, which the kernel tells with each sample."""
    done = record(afar, *UNWIND, python, ROOT / "tests/programs/reuses_code.py")
    addresses = done.out.split()
    assert len(set(addresses)) < len(addresses)
    printed = afar("script", "--no-inline", "-F", "comm,ip,sym", "-i", "perf.data").out
    pairs = re.findall(r"^ *(made\d+) *\n\t *\w+ (made\d+)$", printed, re.MULTILINE)
    assert len(set(pairs)) >= 3
    assert all(thread == function for thread, function in pairs)


# Each detail of alike_code.py, and where a frame shows the number of its turn.
DETAILS = {
    "path": lambda frame: int(re.search(r"tenant(\d)", frame.file)[1]),
    "wide-path": lambda frame: int(re.search(r"客户/tenant(\d)", frame.file)[1]),
    "line": lambda frame: frame.line - 31,
    "class": lambda frame: int(re.search(r"Tenant(\d)", frame.name)[1]),
}


def check_alike_code(afar, python, detail):
    record(afar, *UNWIND, python, ROOT / "tests/programs/alike_code.py", detail)
    printed = afar(*SCRIPT[:3], "comm," + SCRIPT[3], *SCRIPT[4:], "-i", "perf.data").out
    pairs = {
        (int(turn), DETAILS[detail](frame))
        for turn, block in re.findall(r"^ *turn(\d) *\n((?:.+\n)+)", printed, re.MULTILINE)
        for frame in stacks_in(block)[0]
        if frame.file.endswith("handler.py") and frame.line > 20 * (detail == "line")
        # An object that is gone keeps only its short name.
        if detail != "class" or "." in frame.name
    }
    assert pairs == {(turn, turn) for turn in range(6)}
