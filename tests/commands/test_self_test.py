"""afar test: on this machine, and on recordings whose files are right or are made wrong."""

import re
import sys

import perfdata
import pytest
from annotation import functions_of, recording
from harness import ROOT, run
from naming import addresses, build, build_id, need, put

KERNEL, MODULE, SLIDE = 0xFFFFFFFF81000000, 0xFFFFFFFFC0010000, 0x200000
CODE = "int first(int x) { return x * 5; }\nint second(int x) { return first(x) + x / 3; }\n"


def verdicts(done):
    """The outcome and the reason of each check, by its number."""
    found = re.findall(r"(?m)^ *(\d+): .*: (Ok|Skip|FAILED!) \((.*)\)$", done.out)
    return {int(number): (outcome, reason) for number, outcome, reason in found}


def test_this_machine(afar):
    found = verdicts(afar("test", status=None, env={"TMPDIR": str(afar.home)}))
    assert list(found) == list(range(1, 9))
    if found[1][0] != "Ok":
        assert {found[number][0] for number in range(2, 9)} == {"Skip"}
        pytest.skip(found[1][1])
    assert [found[number][0] for number in (2, 3, 4, 6)] == ["Ok"] * 4, found
    assert "page-faults" in found[2][1]
    assert "FAILED!" not in {outcome for outcome, _ in found.values()}, found
    assert not list(afar.home.glob("afar-*"))


def test_choosing_checks(afar):
    assert afar("test", "list", "object CODE", "1").out.splitlines() == [
        "  1: Opening events",
        "  6: Object code reading: programs",
        "  7: Object code reading: kernel",
        "  8: Object code reading: modules",
    ]
    assert verdicts(afar("test", "counts", "3", "-s", "2,mmap")) == dict.fromkeys((2, 3), ("Skip", "by --skip"))
    assert "there is no check '9'" in afar("test", "9", status=1).err
    assert "takes no -i" in afar("test", "unwinding", "-i", "perf.data", status=1).err


def test_the_example(afar):
    examples = ROOT / "examples"
    words = ["test", "-i", examples / "mandelbrot-armhf.data", "--symfs", examples / "sysroot"]
    found = verdicts(afar(*words))
    assert [(number, outcome) for number, (outcome, _) in found.items()] == [
        (5, "Skip"),
        (6, "Ok"),
        (7, "Skip"),
        (8, "Skip"),
    ]
    sampled = afar("script", *words[1:], "-G", "-F", "ip", "--dsos", "mandelbrot").out.split()
    assert found[6][1] == f"{len(set(sampled))} addresses in 1 file"
    assert "--vmlinux" in found[7][1]
    outcome, reason = verdicts(afar(*words, "6", env={"PATH": str(afar.folder)}))[6]
    assert outcome == "Skip" and "no objdump for arm" in reason


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_bytes_that_differ_fail(afar, tmp_path, linker):
    """lld puts code at an address other than its offset in the file."""
    need(f"ld.{linker}")
    program = build(tmp_path / "lib.so", CODE, "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id", f"-fuse-ld={linker}")
    start, size = functions_of(program)["second"]
    recording(program, list(range(start + 1, start + size))).write(tmp_path / "perf.data")
    assert verdicts(afar("test", "6", "-i", "perf.data")) == {6: ("Ok", f"{size - 1} addresses in 1 file")}

    liar = put(tmp_path / "liar", f"#!{sys.executable} -IS\nprint(' {start:x} 00000000 00000000  ........')\n")
    liar.chmod(0o755)
    outcome, reason = verdicts(afar("test", "6", "-i", "perf.data", "--objdump", liar, status=1))[6]
    assert outcome == "FAILED!" and f"at {start + 1:#x} afar reads " in reason and "objdump has 00000000" in reason


def test_the_kernel_and_a_packed_module(afar, tmp_path):
    symbols = f"--defsym=_text={KERNEL:#x},--defsym=_stext=_text,--defsym=_etext=_text+0x1000"
    flags = ["-nostdlib", "-fno-inline", "-Wl,--build-id"]
    compiler = "x86_64-linux-gnu-gcc"
    vmlinux = tmp_path / "vmlinux"
    build(vmlinux, CODE, *flags, "-static", f"-Wl,-Ttext={KERNEL:#x},-e,first,{symbols}", compiler=compiler)
    module = build(tmp_path / "disk.ko", CODE, *flags, "-r", compiler=compiler)
    second = addresses(vmlinux)["second"] - KERNEL
    data = perfdata.PerfData()
    data.kernel_mmap(KERNEL + SLIDE, 0x1000, build_id=bytes.fromhex(build_id(vmlinux)))
    data.kernel_mmap(MODULE, 0x1000, f"{module}.xz", build_id=bytes.fromhex(build_id(module)))
    run("xz", module)
    for address in (KERNEL + SLIDE, KERNEL + SLIDE + second, MODULE, MODULE + second):
        data.sample(0, address, mode=perfdata.IN_KERNEL)
    data.write(tmp_path / "perf.data")

    def check(shift, status):
        rows = [(0, "_text"), (0, "_stext"), (0, "first"), (second + shift, "second"), (0x1000, "_etext")]
        lines = [f"{KERNEL + SLIDE + at:x} T {name}\n" for at, name in rows]
        lines += [f"{MODULE:x} t first\t[disk]\n", f"{MODULE + second - shift:x} t second\t[disk]\n"]
        put(tmp_path / "kallsyms", "".join(lines))
        return afar("test", "-v", "-i", "perf.data", "-k", vmlinux, "--kallsyms", "kallsyms", status=status)

    found = verdicts(check(0, 0))
    assert found[5] == ("Ok", f"4 functions of {vmlinux}")
    assert found[7] == found[8] == ("Ok", "2 addresses in 1 file")
    done = check(1, 1)
    assert verdicts(done)[5][0] == verdicts(done)[8][0] == "FAILED!"
    assert f"the vmlinux has no second at {KERNEL + second + 1:#x}" in done.out
