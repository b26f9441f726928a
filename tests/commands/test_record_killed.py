"""A recording whose recorder was killed has its names on another machine."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import run
from recording import CLOCK, need_events, recorder, symbols, wait_until, written
from test_record_alone import IN_KERNEL_ONLY, as_if_from_elsewhere

FRAMES = ("script", "-i", "perf.data", "--no-inline", "-F", "ip,sym,symoff,dso")


def shown_elsewhere(afar, name):
    """What a copy of the file, as it is now, shows without this machine's kernel or vdso."""
    desk = type(afar)(afar.folder / "desk")
    data = (afar.folder / "perf.data").read_bytes()
    (desk.folder / "perf.data").write_bytes(data)
    as_if_from_elsewhere(desk, data, name)
    return desk(*FRAMES).out


@pytest.mark.parametrize("options", [(), ("-z",)])
def test_kernel_symbols(afar, load, options):
    need_events(*IN_KERNEL_ONLY)
    (afar.folder / "desk").mkdir()
    with recorder(afar, *IN_KERNEL_ONLY, "--kernel-callchains", *options, load) as running:
        running.ask("touch 5000")
        wait_until(lambda: "handle_mm_fault" in shown_elsewhere(afar, "[kernel.kallsyms]"))
        running.ask("nap 20")
        running.ask("time 50")
        wait_until(
            lambda: shown_elsewhere(afar, "[kernel.kallsyms]") == afar(*FRAMES, "--kallsyms", "/proc/kallsyms").out
        )
        running.kill()
    assert "did not finish" in afar(*FRAMES).err
    afar("inject", "-i", "perf.data", "-o", "whole.data")
    (afar.folder / "whole.data").rename(afar.folder / "perf.data")
    assert "handle_mm_fault" in shown_elsewhere(afar, "[kernel.kallsyms]")


def test_the_vdso(afar, load):
    (afar.folder / "desk").mkdir()
    with recorder(afar, *CLOCK, "--call-graph", "dwarf", load) as running:
        running.ask("time 50")
        wait_until(lambda: re.search(r"\(\[vdso\]\)\n(.+\n)*.* ask_time\+", shown_elsewhere(afar, "[vdso]")))
        running.kill()


@contextmanager
def generating(afar, load, *options):
    """Gives the recorder, the path of the process's map, and the map's one line without its name."""
    with recorder(afar, *CLOCK, *options, load) as running:
        path = Path(running.ask("generate 50"))
        try:
            yield running, path, " ".join(path.read_text().split()[:2])
        finally:
            path.unlink(missing_ok=True)


@pytest.mark.parametrize("options", [(), ("-z",), ("--max-size", "1M")])
def test_a_jit_map_up_to_its_last_whole_line(afar, load, options):
    with generating(afar, load, *options) as (running, path, place):
        wait_until(lambda: b"made at run time" in written(afar))
        with path.open("a") as text:
            text.write(f"{place} compiled again\n{place} half a na")
        wait_until(lambda: b"compiled again" in written(afar))
        running.kill()
    assert "compiled again" in symbols(afar) and b"half a na" not in written(afar)


def test_a_jit_map_that_is_written_anew(afar, load):
    with generating(afar, load) as (running, path, place):
        wait_until(lambda: b"made at run time" in written(afar))
        path.write_text("1000 10 a longer line that names some other code\n")
        wait_until(lambda: b"some other code" in written(afar))
        running.kill()
    assert "made at run time" not in symbols(afar)


def test_perf_reads_past_the_supplements(afar, load):
    if not shutil.which("perf"):
        pytest.skip("needs perf")
    with generating(afar, load) as (running, path, place):
        wait_until(lambda: b"made at run time" in written(afar))
        running.communicate("spin 50\n")
    done = run("perf", "script", "-i", "perf.data", "-F", "ip", cwd=afar.folder, env={"HOME": str(afar.home)})
    assert len(done.out.split()) == len(symbols(afar))


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_jitdump(afar, load):
    source = """
        function keptBusy() { for (const end = Date.now() + 50; Date.now() < end; ) for (let i = 0; i < 1e6; i++); }
        process.stdin.on("data", () => { keptBusy(); console.log("done"); });
    """
    (afar.folder / "busy.js").write_text(source)
    desk = type(afar)(afar.home)

    def is_named_without_the_dump(running):
        running.ask("again")
        (desk.folder / "perf.data").write_bytes(written(afar))
        return any("keptBusy" in name for name in symbols(desk))

    with recorder(afar, "-N", *CLOCK, shutil.which("node"), "--perf-prof", "busy.js") as running:
        running.ask("start")
        wait_until(lambda: b"keptBusy" in written(afar))
        [dump] = afar.folder.glob("jit-*.dump")
        dump.unlink()
        wait_until(lambda: is_named_without_the_dump(running))
        running.kill()
