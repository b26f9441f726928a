"""The browser of report, annotate and top, through tmux."""

import os
import re
import signal
import subprocess

import perfdata
import pytest
from harness import ROOT
from naming import build, put
from tmux import Tmux

EXAMPLES = ROOT / "examples"
EXAMPLE = [
    *("-i", EXAMPLES / "mandelbrot-armhf.data"),
    *("--symfs", EXAMPLES / "sysroot"),
    *("--kallsyms", EXAMPLES / "kallsyms"),
]
SOURCE = ["--source-dir", EXAMPLES]
MADE = ["-i", "perf.data", "--kallsyms", "kallsyms"]
KERNEL = 0xFFFFFFFF81000000


@pytest.fixture
def tmux(afar):
    terminal = Tmux(afar)
    yield terminal
    terminal.close()


@pytest.fixture
def made(afar):
    """Two events. Of the first, "plain" has 6 samples and "日本語" 3 in the kernel; a hostile name has 1 in a file."""
    data = perfdata.PerfData(perfdata.Event(sample_type=perfdata.USUAL), perfdata.Event("faults", perfdata.USUAL))
    names = ["_text", "alpha", "beta", "_etext"]
    put(afar.folder / "kallsyms", "".join(f"{KERNEL + 0x100 * i:x} T {name}\n" for i, name in enumerate(names)))
    data.kernel_mmap(KERNEL, 0x300)
    for pid, name in enumerate(["plain", "日本語", "\033[2J\x02"], 1):
        data.comm(pid, name)
    data.mmap(3, 0x1000, 0x1000, "/nowhere/tool")
    for pid, function, count, event in [(1, 1, 4, 0), (1, 2, 2, 0), (2, 2, 3, 0), (1, 2, 5, 1)]:
        for _ in range(count):
            data.sample(pid, KERNEL + 0x100 * function, mode=perfdata.IN_KERNEL, event=event)
    data.sample(3, 0x1010)
    data.write(afar.folder / "perf.data")
    return data


def words_of(text):
    """Each line without its fold mark."""
    return [line.lstrip("+- ").split() for line in text.splitlines() if line.strip()]


@pytest.mark.parametrize("options", [[], ["--no-children", "-n", "-s", "dso,sym"], ["-H"]])
def test_rows_equal_those_of_the_text(afar, tmux, options):
    options = [*EXAMPLE, "-g", "none", *options]
    tmux.start("report", *options).shows("Samples: 525 of 'cpu-clock'", "escape_time|mandelbrot")
    tmux.press("E", "P").shows("Wrote perf.hist.0")
    tmux.press("P").shows("Wrote perf.hist.1")
    assert words_of((afar.folder / "perf.hist.0").read_text())[2:] == words_of(afar("report", "-q", *options).out)
    tmux.quit()


def test_call_graphs_equal_those_of_the_text(afar, tmux):
    options = [*EXAMPLE, "-S", "escape_time", "--no-children", "-g", "graph,0,caller,count"]
    tmux.start("report", *options).shows("^\\+ .*mandelbrot")
    tmux.press("e", "P").shows("Wrote")
    browsed = (afar.folder / "perf.hist.0").read_text().splitlines()[3:]
    printed = [line for line in afar("report", "-q", *options).out.splitlines()[1:] if re.search(r"\w", line)]
    assert len(browsed) > 8
    # The text leaves out the figure of the first call, which is the row's own.
    assert re.findall(r"\w+", " ".join(browsed)) == ["480", *re.findall(r"\w+", " ".join(printed))]


def test_expanding_callees_and_callers(tmux):
    tmux.start("report", *EXAMPLE, "--no-inline").shows("escape_time")
    tmux.press("Down", "Down", "Down", "+").shows(r"^- .* draw_row", r"^ +17.33% smooth_edge|\+ +17.33% smooth_edge")
    tmux.press("+").shows(without=r"% smooth_edge")
    tmux.press("Down", "<").shows(", callers", r"91.81% escape_time\n +\+ +74.48% draw_row\n +\+ +17.33% smooth_edge")
    tmux.press("Down", "Down", "Down", "Enter").shows(r"- +17.33% smooth_edge\n +draw_row\n +draw_picture")
    tmux.press("c").shows(without="% smooth_edge")
    tmux.selects(r"^\+ .* escape_time")
    tmux.press("E").shows(r"^- ")
    tmux.press("C", "L", "50", "Enter").shows("escape_time", without="smooth_edge|^- ")
    tmux.press("L", "0", "Enter", "End").selects(r"^\+ +0.19%")
    tmux.press("L", "many", "Enter").shows("'many' is not a number")
    tmux.quit()


def test_zooming_searching_and_events(tmux, made):
    tmux.start("report", *MADE).shows(r"\[1/2\] Samples: 10 of 'cpu-clock'", "40.00% +plain .* alpha")
    tmux.press("t").shows("thread: plain", "20.00% +plain .* beta", without="日本語")
    tmux.press("F").shows("66.67% +plain .* alpha", "33.33% +plain .* beta")
    tmux.press("F", "t", "End", "d").shows("file: tool", without="alpha")
    tmux.press("Escape").shows("alpha", without="file:")
    tmux.selects("tool")
    tmux.press("k").shows("alpha", without="tool")
    tmux.press("k", "/", "etaé", "BSpace", "Enter").shows("with: eta,", "30.00% +日本語", without="alpha")
    tmux.press("/", "absent", "Enter").shows("No row passes")
    tmux.press("a", "+", "Down", "Enter", "Escape").shows("alpha")
    tmux.press("Tab").shows(r"\[2/2\] Samples: 5 of 'faults'", "100.00% +plain .* beta", without="alpha")
    tmux.press("a").shows("give --vmlinux")
    tmux.quit("x", "q")


def test_a_group_is_ordered_by_any_event(tmux, made):
    tmux.start("report", *MADE, "--group").shows("faults", r"40.00% +0.00% +plain .* alpha\n.*日本語")
    tmux.press("1").shows(r"Symbol\n +20.00% +100.00% +plain .* beta")
    tmux.press("2").shows("no event number 2")


@pytest.mark.parametrize(("locale", "name", "cells"), [("C.UTF-8", "日本語", 6), ("C", "???", 3)])
def test_wide_and_hostile_names_keep_the_columns(tmux, made, locale, name, cells):
    screen = tmux.start("report", *MADE, env={"LC_ALL": locale}).shows(r"\\x1b\[2J\\x02 +tool", "q quit")
    plain, wide = (next(line for line in screen.splitlines() if word in line) for word in ("plain", name))
    assert wide.index("[kernel") + cells - len(name) == plain.index("[kernel")
    tmux.press("Right").shows("^" + ("語" if cells == 6 else " ") + r" +\[kernel.*beta")


def test_annotating_and_following(afar, tmux):
    tmux.start("report", *EXAMPLE, *SOURCE, "--no-inline", size=(110, 50)).shows("escape_time")
    tmux.press("/", "draw_row", "Enter", "Enter").shows("Annotate draw_row")
    tmux.press("Enter").shows("^draw_row  /usr/bin/mandelbrot", " 0 samples")
    tmux.press("/", "<escape_time>", "Enter").selects("→ bl +<escape_time>")
    tmux.press("Enter").shows("^escape_time ", "480 samples", r"z\.x \* z\.x")
    tmux.press("s", "H").selects("66.88 .* 12: +vsub")
    tmux.press("Tab").selects("33.12 .* 32: +vmul")
    tmux.press("/", "ble", "Enter").shows("┌→ +12: ", "└─ +46: ↑ ble +12", without=r"z\.x")
    tmux.press("Enter").selects(" 12: ")
    tmux.press("BSpace").selects(" 46: ")
    tmux.press("t", "t", "o", "J").shows("Samples Jumps", r"321 +1 │.. +1014a: ")
    tmux.press("P").shows("Wrote perf.annotation.0")
    printed = afar("annotate", *EXAMPLE, "-n", "--no-source", "escape_time").out
    assert (afar.folder / "perf.annotation.0").read_text() == printed
    tmux.press("/", "bx", "Enter", "Enter").shows("^draw_row ")
    tmux.press("q").shows("with: draw_row")
    tmux.quit()


def test_annotate_walks_through_functions(tmux):
    tmux.start("annotate", *EXAMPLE).shows("^escape_time ", "mandelbrot.c:19", "w 1 warning")
    tmux.press("w").shows("Warnings", "mandelbrot.c was not found")
    tmux.press("x", "<").shows("no other function")
    tmux.press(">").shows("^write ")
    tmux.press("?").shows("Keys", "hottest instruction")
    assert "--source-dir" in tmux.quit("x", "q").replace("\n", "")


def test_it_survives_any_size(tmux):
    tmux.start("report", *EXAMPLE).shows("escape_time")
    for keys, words in [(["e", "?"], "quit +│"), (["x", "a"], "Percent"), (["q", "/"], "Show symbols with")]:
        tmux.press(*keys).shows("Keys|Percent|Show symbols")
        for columns, rows in [(1, 1), (7, 3), (30, 2), (130, 40)]:
            tmux("resize-window", "-x", columns, "-y", rows)
        tmux.shows(words, r"\A(.*\n){39}.*(Esc close|q back|with: _)")
    tmux.quit("Enter", "q")


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour(tmux, env, coloured):
    tmux.start("report", *EXAMPLE, env=env).shows("escape_time", "q quit")
    assert bool(re.search(r"\033\[(\d+;)*3[1-6]m", tmux("capture-pane", "-p", "-e"))) == coloured


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGABRT"])
def test_a_signal_leaves_the_terminal_as_it_was(tmux, name):
    tmux.start("report", *EXAMPLE, before="ulimit -c 0;").shows("q quit")
    assert tmux.fact("alternate_on") == "1"
    if name == "SIGINT":
        tmux.press("C-c")
    else:
        os.kill(tmux.pid, signal.Signals[name])
    tmux.shows("^before$", f"^status {128 + signal.Signals[name]}, modes kept$", without="escape_time")
    assert [tmux.fact(fact) for fact in ("alternate_on", "cursor_flag", "keypad_cursor_flag")] == ["0", "1", "0"]


def test_a_binary_that_is_overwritten_ends_the_browser_with_its_name(afar, tmux, product):
    root = product.install(afar.folder / "root", product.full)
    tmux.start("report", "-i", product.recording().write(afar.folder / "perf.data"), "--symfs", "root").shows("q quit")
    product.install(root, product.stripped)
    tmux.press("Down").shows("libwork.so: was cut or overwritten", "^status 1, modes kept$")


def test_a_piped_recording_leaves_the_keyboard_free(afar, tmux, made):
    (afar.folder / "pipe.data").write_bytes(made.as_pipe())
    tmux.start("report", "--kallsyms", "kallsyms", before="cat pipe.data |").shows("alpha", "q quit")
    tmux.quit()


@pytest.mark.parametrize(
    ("options", "env"), [(["--stdio"], {}), (["-t", ","], {}), ([], {"TERM": "dumb"}), ([], {"TERM": "unheard-of"})]
)
def test_text_on_a_terminal(tmux, made, options, env):
    tmux.start("--no-pager", "report", *MADE, *options, env=env, size=(110, 60))
    tmux.shows("^# Samples: 10 ", "^status 0, modes kept$")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["report", "--tui"], "--tui: standard output is not a terminal"),
        (["annotate", "--tui", "--stdio"], "use either --tui or --stdio"),
        (["report", "--tui", "-g", "folded"], "use either --tui or folded"),
        (["report", "-M", "intel"], "apply only in the browser"),
    ],
)
def test_refusals(afar, words, message):
    assert message in afar(*words, *EXAMPLE, status=1).err


PHASES = """#include <signal.h>
static volatile sig_atomic_t phase;
static void advance(int number) { phase++; }
__attribute__((noinline)) void early(void) { while (phase == 0) continue; }
__attribute__((noinline)) void late(void) { while (phase == 1) continue; }
int main(void) { signal(SIGUSR1, advance); early(); late(); return 0; }
"""


def test_top_keeps_the_view_while_samples_come(afar, tmux):
    program = build(afar.folder / "phases", PHASES, "-g", "-O0")
    with subprocess.Popen(["nice", program], env={"PATH": os.defpath}) as process:
        try:
            tmux.start(
                "top", "-e", "cpu-clock:u", "-F", 499, "-d", 0.05, "-z", "-g", "-s", "pid,sym", "-p", process.pid
            )
            tmux.shows(r"^\+ +100.00% +100.00% .* early", "a second")
            tmux.press("f").shows("paused")
            process.send_signal(signal.SIGUSR1)
            tmux.press("z").shows("fade slowly", without=r"\] late")
            tmux.press("f", "/", "late", "Enter").shows(r"\] late", without="paused")
            tmux.press("t", "<").shows(rf"thread: {process.pid}:phases", r"^- .* late\n +[\d.]+% late\n +main")
            seen = re.search(r"Samples: \d+ ", tmux.shows("Samples"))[0]
            tmux.shows(r"^- .* late\n +[\d.]+% late\n +main", without=seen)
            seen = re.search(r" [1-9]\d* samples", tmux.press("a").shows(r" [1-9]\d* samples", "phase == 1"))[0]
            tmux.shows("phase == 1", without=seen)
            process.send_signal(signal.SIGUSR1)
            tmux.press("q").shows(", ended")
            tmux.quit()
        finally:
            process.kill()


def test_a_script_runs_on_the_samples_of_a_line(afar, tmux, made):
    put(afar.folder / "count.py", "seen = []\nprocess_event = seen.append\ndef trace_end(): print('saw', len(seen))\n")
    tmux.start("report", *MADE, "--pid", "1", env={"PAGER": "cat"}).shows("alpha")
    tmux.press("r").shows("The samples in alpha", "The samples of thread plain")
    tmux.press("Enter").shows("Show each sample")
    assert tmux.press("Enter").shows("Press Enter", without="beta").count("alpha+0x0") == 4
    tmux.press("Enter").shows("Samples: ")
    tmux.press("r").shows("All samples")
    tmux.press("End", "Enter").shows("Python script")
    tmux.press("End", "Enter").shows("FILE.py")
    tmux.press("count.py", "Enter").shows("saw 11", "Press Enter")
    tmux.press("Enter").shows("Samples: ")
    tmux.quit()


def test_switching_to_another_recording_and_zooming_into_a_socket(afar, tmux, made):
    made.features[7] = made.pack("II", 2, 2)
    made.features[13] = (made.pack("I", 1) + made.string("0-1")) * 2 + made.pack("4I", 0, 0, 0, 1)
    made.write(afar.folder / "perf.data")
    for _ in range(20):
        made.sample(1, KERNEL + 0x200, mode=perfdata.IN_KERNEL, cpu=1)
    made.write(afar.folder / "a.data")
    tmux.start("report", *MADE, "-s", "socket,sym").shows("Samples: 10 ")
    tmux.press("s").shows("a.data", "perf.data", without="kallsyms")
    tmux.press("Enter").shows("Samples: 30 ", "alpha")
    tmux.press("S").shows("socket: 1", "beta", without="alpha")
    tmux.press("S").shows("alpha", without="socket: 1")
    tmux.quit()


def test_a_name_reaches_the_script_whole(afar, tmux, made):
    made.comm(4, "plain,b")
    for _ in range(20):
        made.sample(4, KERNEL + 0x200, mode=perfdata.IN_KERNEL)
    made.write(afar.folder / "perf.data")
    tmux.start("report", *MADE, "-s", "comm", env={"PAGER": "cat"}).shows("plain,b")
    tmux.press("r").shows("The samples of thread plain,b")
    tmux.press("Enter").shows("Show each sample")
    tmux.press("Enter").shows("plain,b +4", "Press Enter", without="alpha")
