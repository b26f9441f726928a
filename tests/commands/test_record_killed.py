"""A recording whose recorder was killed has its names on another machine."""

import pytest
from recording import need_events, recorder, wait_until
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
