"""The ARM recording in examples/, which `make demo` shows. The true stacks follow from mandelbrot.c."""

from collections import Counter

from harness import ROOT

EXAMPLES = ROOT / "examples"
INPUT = [
    *("-i", EXAMPLES / "mandelbrot-armhf.data"),
    *("--symfs", EXAMPLES / "sysroot"),
    *("--kallsyms", EXAMPLES / "kallsyms"),
]
CALLS = {
    "_start": {"main"},
    "main": {"draw_picture"},
    "draw_picture": {"draw_row", "write"},
    "draw_row": {"shade_at"},
    "shade_at": {"escape_time", "smooth_edge"},
    "smooth_edge": {"escape_time"},
    "escape_time": {"square_and_add", "has_escaped"},
}
ROW = "_start;main;draw_picture;draw_row"


def stacks(afar):
    """Each sample's functions in the program and in the kernel, outermost first."""
    done = afar("script", *INPUT, "--inline", "-F", "tid,ip,sym")
    assert done.err == ""
    for sample in done.out.strip().split("\n\n"):
        frames = [line.split()[:2] for line in reversed(sample.splitlines()[1:])]
        # ARM's kernel sometimes ends its part of a chain with a null address.
        frames = [(address, name) for address, name in frames if address != "0"]
        kernel = [name for address, name in frames if int(address, 16) >= 0xC0000000]
        yield [name for _, name in frames[: len(frames) - len(kernel)]], kernel


def test_every_stack_is_whole_and_made_of_real_calls(afar):
    seen = Counter()
    for program, kernel in stacks(afar):
        if "load_elf_binary" in kernel:
            continue  # the registers still belong to the recorder
        assert program[0] == "_start"
        assert "[unknown]" not in kernel
        for caller, callee in zip(program, program[1:]):
            assert callee in CALLS[caller]
        if "vfs_write" in kernel:
            assert program[-1] == "write"
        seen.update([";".join(program), *kernel])
    assert seen["vfs_write"] > 0
    for path in ("shade_at;escape_time", "shade_at;smooth_edge;escape_time"):
        assert seen[f"{ROW};{path};square_and_add"] > 10


def test_report_has_the_true_call_graph(afar):
    done = afar("report", "--stdio", *INPUT, "--no-children", "--no-inline", "-s", "sym", "-g", "folded,0,caller,count")
    lines = [line.split() for line in done.out.splitlines() if line and not line.startswith("#")]
    assert lines[0][1:3] == ["[.]", "escape_time"]
    assert {lines[1][1], lines[2][1]} == {f"{ROW};escape_time", f"{ROW};smooth_edge;escape_time"}
    assert done.err == ""
