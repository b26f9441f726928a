"""Names in the kernel and its modules, and the tables that must not give any."""

import os
import re
from pathlib import Path

import pytest
from harness import run
from naming import UNKNOWN, addresses, ask, assert_refused, build, build_id, put
from perfdata import IN_KERNEL, PerfData

TEXT, MODULE, SLIDE = 0xFFFFFFFF81000000, 0xFFFFFFFFC0010000, 0x1A00000
CORE = [
    (0, "T _text"),
    (0, "t first"),
    (0, "T __irqentry_text_start"),
    (0x40, "T entry_SYSCALL_64"),
    (0x90, "T _etext"),
]
BOARD = {"arch": "x86_64", "host": "board", "release": "6.1.0-board", "reference": "_text", "kernel": TEXT}
LOADED = {"start": MODULE, "size": 0x4000}
ID = "12" * 20


def kallsyms(path, text=TEXT, module=MODULE, digits=16):
    lines = [(text + at, rest) for at, rest in CORE]
    lines += [(module + 0x20, "t later\t[my_disk]"), (module, "t $x\t[my_disk]"), (module, "t early\t[my_disk]")]
    lines += [(module + 0x24, "t .L3\t[my_disk]"), (module + 0x8000, "t neighbour\t[other]")]
    return put(path, "".join(f"{address:0{digits}x} {rest}\n" for address, rest in lines))


@pytest.mark.parametrize("slide", [0, SLIDE])
def test_kallsyms_of_any_boot(tmp_path, slide):
    places = [TEXT + slide + step for step in (-1, 0, 0x44, 0x90)]
    answer = ask(
        places, **{**BOARD, "kernel": TEXT + slide}, end=TEXT + slide + 0x90, kallsyms=kallsyms(tmp_path / "k")
    )
    assert answer.rows == [[UNKNOWN, "0"], ["first", "0"], ["entry_SYSCALL_64", "4"], [UNKNOWN, "0"]]
    assert not answer.warnings


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"arch": "aarch64"}, "for x86_64, but the recording is from arm64"),
        ({"kernel": TEXT + 0x1000}, "KASLR cannot move it"),
        ({"reference": "_stext"}, "lacks the symbol _stext"),
        ({"end": TEXT + 0x80}, "ends 0x80 bytes after _text"),
    ],
)
def test_kallsyms_of_another_kernel(tmp_path, change, words):
    assert_refused(ask([TEXT + 0x40], **{**BOARD, **change}, kallsyms=kallsyms(tmp_path / "k")), tmp_path / "k", words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0000000000000000 T _text\n0000000000000000 t early\t[my_disk]\n", "every address is zero"),
        ("c0008000 T _text\n", "32-bit addresses"),
        ("", "holds no symbols"),
        (f"{TEXT:x} T _text\nrubbish\n{TEXT + 9:x} T _etext\n", "offset 0x19: line 2"),
        ("# cat /proc/kallsyms\nPermission denied\n", 'line 1 is not "ADDRESS TYPE name", and no other line is'),
        ("\0".join(f"{TEXT:x} T _text\n"), "is UTF-16"),
        ("\x7fELF", "is an ELF file"),
    ],
)
def test_unusable_kallsyms(tmp_path, text, words):
    facts = {**BOARD, "kallsyms": put(tmp_path / "k", text), "symfs": tmp_path}
    assert_refused(ask([TEXT], **facts), words)
    assert_refused(ask([MODULE], **facts, module="[my_disk]", **LOADED), words)


@pytest.mark.parametrize(
    ("before", "ending", "after"),
    [
        ("# cat /proc/kallsyms\n", "\n", "# "),
        ("\0login: root\r\ndebian@board:~$ cat /proc/kallsyms\r\r\n", "\r\r\n", "debian@board:~$ exit\r\nlogout\r\n"),
        (
            "\x1b[?2004h\x1b]0;root@board\a\x1b[1;32m#\x1b[m cat /proc/kallsyms\r\n\x1b[?2004l\r",
            "\r\n",
            "\x1b[?2004h# ",
        ),
        ("", "\x1b[K\r\n\x1b(B", "/ # \x1b[6n"),
        ("", "\r\n[   12.345678] random: crng init done\r\n", ""),
        ("", "[ 1234.567890] eth0: link up\r\n\r\n", ""),
    ],
    ids=["prompt", "login", "bash", "codes-on-every-line", "kernel-messages", "messages-after-symbols"],
)
def test_kallsyms_from_a_serial_console(tmp_path, before, ending, after):
    table = kallsyms(tmp_path / "k")
    put(table, before + table.read_text().replace("\n", ending) + after)
    core = ask([TEXT, TEXT + 0x44], **BOARD, kallsyms=table)
    assert (core.names, core.warnings) == (["first", "entry_SYSCALL_64"], [])
    assert ask([MODULE + 0x8000], **BOARD, kallsyms=table, unmapped=1).names == ["[other] neighbour"]


def test_a_kallsyms_cut_anywhere_gives_no_false_name(tmp_path):
    table = kallsyms(tmp_path / "k")
    whole = table.read_text()
    places = {TEXT + 4: "first", TEXT + 0x44: "entry_SYSCALL_64", TEXT + 0x94: UNKNOWN,
              MODULE + 4: "[my_disk] early", MODULE + 0x28: "[my_disk] later"}  # fmt: skip
    for size in range(len(whole)):
        put(table, whole[:size])
        # At the end of a module's line, only the modules that are missing show the cut.
        names = ask(places, **BOARD, kallsyms=table, unmapped=1, loaded="/lib/other.ko").names
        for name, true_name in zip(names, places.values()):
            assert name == true_name or name.endswith(UNKNOWN), whole[:size]


def test_the_recorded_modules_show_where_a_kallsyms_is_cut(afar, tmp_path):
    data = PerfData()
    data.kernel_mmap(TEXT, 0x90)
    data.kernel_mmap(MODULE, 0x4000, "[my_disk]")
    data.kernel_mmap(MODULE + 0x8000, 0x1000, "[other]")
    data.sample(7, MODULE + 0x28, mode=IN_KERNEL)
    table = kallsyms(tmp_path / "k")
    script = ["script", "-i", data.write(tmp_path / "perf.data"), "--kallsyms", table, "-G", "-F", "ip,sym"]
    assert afar(*script).out.split()[1:] == ["later"]
    put(table, "".join(line for line in table.read_text().splitlines(True) if not re.search("later|other", line)))
    assert afar(*script).out.split()[1:] == [UNKNOWN]


def test_a_cut_kallsyms_is_reported(tmp_path):
    table = kallsyms(tmp_path / "k")
    whole = table.read_text()
    put(table, whole[: whole.index("_64")])
    assert_refused(ask([TEXT + 0x44], **BOARD, kallsyms=table), table, "cut short before _etext")
    put(table, whole[: whole.index("early")])
    answer = ask([MODULE + 0x28], **BOARD, kallsyms=table, module="[my_disk]", **LOADED)
    assert_refused(answer, table, "cut short within the symbols of module my_disk")


@pytest.mark.parametrize("place", [f".build-id/12/{ID[2:]}/kallsyms", f"[kernel.kallsyms]/{ID}"])
def test_kallsyms_from_the_cache(tmp_path, place):
    kallsyms(tmp_path / ".debug" / place, text=TEXT + SLIDE)
    assert ask([TEXT], **BOARD, kernel_id=ID, symfs=tmp_path).names == ["first"]
    assert_refused(ask([TEXT + SLIDE], **{**BOARD, "kernel": 0}, kernel_id=ID, symfs=tmp_path), "another boot")


def test_this_machines_kallsyms_serves_only_its_own_recordings():
    lines = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    known = {line[2]: int(line[0], 16) for line in lines if line[2] in ("_stext", "schedule")}
    if not known.get("_stext"):
        pytest.skip("the kernel's addresses are hidden")
    here = {"arch": os.uname().machine, "host": os.uname().nodename, "release": os.uname().release}
    here |= {"reference": "_stext", "kernel": known["_stext"]}
    assert ask([known["schedule"]], **here).names == ["schedule"]
    for change in ({"host": "board"}, {"release": "0.1"}, {"arch": "s390x"}, {"kernel_id": ID}):
        assert_refused(ask([known["schedule"]], **{**here, **change}), "/proc/kallsyms")


@pytest.fixture(scope="module")
def vmlinux(tmp_path_factory):
    source = 'const char linux_banner[] = "Linux version 6.1.0-board (a@b)";\nvoid _text(void) {}\nvoid idle(void) {}\n'
    flags = ["-g", "-nostdlib", "-static", "-mcmodel=kernel", "-fno-pic", f"-Wl,--build-id,-e,idle,-Ttext={TEXT:#x}"]
    return build(tmp_path_factory.mktemp("kernel") / "vmlinux", source, *flags)


def test_vmlinux_with_kaslr(tmp_path, vmlinux):
    facts = {**BOARD, "kernel": TEXT + SLIDE, "lines": 1}
    place = [addresses(vmlinux)["idle"] + SLIDE]
    put(tmp_path / "usr/lib/debug/boot/vmlinux-6.1.0-board", vmlinux)
    for where in ({"vmlinux": vmlinux}, {"symfs": tmp_path}, {"symfs": tmp_path, "kernel_id": build_id(vmlinux)}):
        assert ask(place, **facts, **where).rows == [["idle", "0", "vmlinux.src:3"]]


def test_a_wrong_vmlinux(tmp_path, vmlinux):
    assert_refused(ask([TEXT], **BOARD, vmlinux=vmlinux, kernel_id=ID), vmlinux, ID)
    assert_refused(ask([TEXT], **{**BOARD, "release": "6.1.0"}, vmlinux=vmlinux), "is of kernel 6.1.0-board")
    run("objcopy", "--strip-all", vmlinux, tmp_path / "stripped")
    assert_refused(ask([TEXT], **BOARD, vmlinux=tmp_path / "stripped"), "no symbol table")


@pytest.mark.parametrize("path", ["[my_disk]", "/lib/my-disk.ko", "/lib/my-disk.ko.zst"])
def test_a_module_by_kallsyms(tmp_path, path):
    places = [MODULE + step for step in (0, 0x28, 0x3FFF, 0x4000, 0x8000)]
    answer = ask(places, **BOARD, kallsyms=kallsyms(tmp_path / "k"), module=path, **LOADED)
    assert answer.names == ["early", "later", "later", UNKNOWN, UNKNOWN]


def test_a_module_below_an_arm_kernel(tmp_path):
    table = put(tmp_path / "k", "c0300000 T _stext\nc0300100 T idle\nbf000000 t early\t[my_disk]\n")
    facts = {"arch": "armv7l", "reference": "_stext", "kernel": 0xC0300000, "end": 2**64 - 1, "kallsyms": table}
    assert ask([0xBF000004, 0xC0300104], **facts, unmapped=1).names == ["[my_disk] early", "idle"]
    assert_refused(ask([0xC0300104], **{**facts, "kernel": 0xC0100000}), "another kernel")


@pytest.mark.parametrize("distance", [-0x1000, 0x1000])
def test_a_module_of_another_boot(tmp_path, distance):
    table = kallsyms(tmp_path / "k", module=MODULE + distance)
    assert_refused(ask([MODULE + 0x1000], **BOARD, kallsyms=table, module="[my_disk]", **LOADED), "another boot")


def test_modules_without_a_mapping(tmp_path):
    table, places = kallsyms(tmp_path / "k"), [MODULE + 0x20, MODULE + 0x7000, MODULE + 0x8004]
    assert ask(places, **BOARD, kallsyms=table, unmapped=1).names == ["[my_disk] later", UNKNOWN, "[other] neighbour"]
    assert set(ask(places, **{**BOARD, "kernel": TEXT + SLIDE}, kallsyms=table, unmapped=1).names) == {UNKNOWN}


MODULE_SOURCE = """#define IN(name, step) __attribute__((section(name), aligned(step)))
int hot(int x) { return x + 1; }
IN(".init.text", 8) int start(int x) { return x + 2; }
IN(".text.unlikely", 64) int cold(int x) { return x + 3; }
IN(".plt", 64) int after_stubs(int x) { return x + 4; }
IN(".modinfo", 1) const char info[] = "license=GPL\\0vermagic=6.1.0-board SMP";
"""


def module_file(path, compiler="gcc"):
    sections = "".join(f"{name} 0 : {{ *({name}) }}\n" for name in (".text", ".init.text", ".text.unlikely", ".plt"))
    script = put(path.with_suffix(".lds"), f"SECTIONS {{ {sections} }}")
    flags = ["-g", "-r", "-nostdlib", *(["-mno-relax"] if "riscv" in compiler else [])]
    return build(path, MODULE_SOURCE, *flags, f"-Wl,--build-id,-T,{script}", compiler=compiler)


@pytest.mark.parametrize("target", ["x86_64", "i686", "arm", "aarch64", "riscv64", "s390x"])
def test_a_module_by_its_file(tmp_path, target):
    path = module_file(tmp_path / "my-disk.ko", f"{target}-linux-gnu{'eabihf' * (target == 'arm')}-gcc")
    start = MODULE + (0x100 if target == "s390x" else 0)
    answer = ask([start, start + 64, start + 128], kernel=TEXT, module=path, start=start, size=0x1000, lines=1)
    assert answer.rows == [["hot", "0", "my-disk.ko.src:2"], ["cold", "0", "my-disk.ko.src:4"], [UNKNOWN, "0"]]


@pytest.mark.parametrize("packer", ["gzip", "xz", "zstd"])
def test_a_compressed_module_is_found_by_name(tmp_path, packer):
    path = module_file(tmp_path / "lib/modules/6.1.0-board/kernel/block/my-disk.ko")
    run(packer, path)
    path.unlink(missing_ok=True)
    for recorded in ("[my_disk]", f"/{path.relative_to(tmp_path)}"):
        assert ask([MODULE], **BOARD, symfs=tmp_path, module=recorded, **LOADED).names == ["hot"]


def test_a_module_file_against_a_cached_kallsyms(tmp_path):
    path = module_file(tmp_path / "my-disk.ko")
    kallsyms(tmp_path / f".debug/[kernel.kallsyms]/{ID}/kallsyms")
    facts = {**BOARD, "kernel_id": ID, "symfs": tmp_path, "module": "/my-disk.ko", **LOADED}
    assert ask([MODULE], **facts, id=build_id(path)).names == ["hot"]
    assert_refused(ask([MODULE], **facts, id=ID), path, "build id")
    assert_refused(ask([MODULE], **{**facts, "release": "6.2"}), "is of kernel 6.1.0-board")
    path.unlink()
    assert ask([MODULE], **facts).names == ["early"]


def test_a_vmlinux_that_is_found_can_be_ignored(afar, tmp_path, vmlinux):
    data = PerfData()
    data.kernel_mmap(TEXT, 0x1000, build_id=bytes.fromhex(build_id(vmlinux)))
    data.sample(7, addresses(vmlinux)["idle"], mode=IN_KERNEL)
    put(tmp_path / "vmlinux", vmlinux)
    script = ["script", "-i", data.write(tmp_path / "perf.data"), "-G", "-F", "ip,sym"]
    assert afar(*script).out.split()[1:] == ["idle"]
    assert afar(*script, "--ignore-vmlinux").out.split()[1:] == [UNKNOWN]
    assert "either" in afar(*script, "--ignore-vmlinux", "-k", vmlinux, status=1).err
