"""Names in programs and libraries: which files are taken, and which names in them."""

import os
import platform
import re

import pytest
from harness import run
from naming import UNKNOWN, addresses, ask, assert_refused, build, build_id, library, need, offset_of, offsets, put
from perfdata import USER, PerfData

SOURCE = """static __attribute__((noinline)) int hidden(int x) { return x * 3; }
int shown(int x) { return hidden(x) + 1; }
"""
BOTH, EXPORTED = ["hidden", "shown"], [UNKNOWN, "shown"]


class Split:
    """A library, whole, stripped and as a debug file, and another build of it."""

    def __init__(self, folder, *flags):
        self.whole = library(folder / "whole.so", SOURCE, "-g", *flags)
        self.other = library(folder / "other.so", SOURCE, "-g", "-Dhidden=forged", "-Dshown=false_", "-O2", *flags)
        self.debug, self.stripped = folder / "lib.debug", folder / "lib.so"
        run("objcopy", "--only-keep-debug", self.whole, self.debug)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={self.debug}", self.whole, self.stripped)
        self.places = offsets(self.whole, *BOTH)


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    files = Split(tmp_path_factory.mktemp("split"))
    files.id = build_id(files.whole)
    files.by_id = f".build-id/{files.id[:2]}/{files.id[2:]}"
    return files


@pytest.mark.parametrize(
    "place",
    [
        "usr/lib/lib.debug",
        "usr/lib/.debug/lib.debug",
        "usr/lib/debug/usr/lib/lib.debug",
        "usr/lib/debug/lib/lib.debug",
        "usr/lib/debug/usr/lib/lib.so.debug",
        "usr/lib/debug/usr/lib/lib.so",
        "usr/lib/debug/{}.debug",
        ".debug/{}/debug",
        ".debug/{}/elf",
        ".debug/{}",
    ],
)
def test_places_of_a_debug_file(tmp_path, split, place):
    put(tmp_path / "usr/lib/lib.so", split.stripped)
    put(tmp_path / place.format(split.by_id), split.debug)
    answer = ask(split.places, file="/usr/lib/lib.so", symfs=tmp_path, lines=1)
    assert answer.rows == [["hidden", "0", "whole.so.src:1"], ["shown", "0", "whole.so.src:2"]]
    assert not answer.warnings


@pytest.mark.parametrize(("variable", "cache"), [("HOME", ".debug"), ("PERF_BUILDID_DIR", ".")])
def test_the_cache_stands_in_for_a_rebuilt_file(tmp_path, split, variable, cache):
    put(tmp_path / cache / "old" / split.id / "elf", split.whole)
    link = tmp_path / cache / split.by_id
    link.parent.mkdir(parents=True)
    link.symlink_to(f"../../old/{split.id}")
    answer = ask(split.places, env={variable: str(tmp_path)}, file=split.other, id=split.id)
    assert (answer.names, answer.warnings) == (BOTH, [])


def test_the_richest_file_wins(tmp_path, split):
    put(tmp_path / "lib.so", split.stripped)
    run("objcopy", "--strip-debug", split.whole, put(tmp_path / ".debug" / split.by_id / "elf", ""))
    put(tmp_path / "usr/lib/debug/lib.so.debug", split.debug)
    assert ask(split.places, file="/lib.so", symfs=tmp_path, lines=1).rows[0] == ["hidden", "0", "whole.so.src:1"]


@pytest.mark.parametrize("flags", [["-fuse-ld=bfd"], ["-fuse-ld=lld"], ["-Wl,-z,noseparate-code"]])
def test_a_debug_file_alone_gives_names(tmp_path, flags):
    files = Split(tmp_path, *flags)
    identity = build_id(files.whole)
    put(tmp_path / f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug", files.debug)
    assert ask(files.places, file="/gone.so", id=identity, symfs=tmp_path / "root").rows == [
        [name, "0"] for name in BOTH
    ]


def test_a_short_build_id_that_an_old_recorder_padded(tmp_path):
    path = library(tmp_path / "lib.so", SOURCE, "-Wl,--build-id=0x0123456789abcdef")
    put(tmp_path / ".debug/.build-id/01/23456789abcdef/elf", path)
    assert ask(offsets(path, *BOTH), file="/gone.so", id="0123456789abcdef" + "0" * 24, symfs=tmp_path).names == BOTH


def test_a_debug_link_without_a_build_id_is_checked(tmp_path):
    files = Split(tmp_path, "-Wl,--build-id=none")
    assert ask(files.places, file=files.stripped).names == BOTH
    with files.debug.open("ab") as debug:
        debug.write(b"changed")
    answer = ask(files.places, file=files.stripped)
    assert answer.names == EXPORTED
    assert len(answer.warnings) == 1
    assert f"{files.debug}: does not have the checksum" in answer.err


def test_wrong_files_give_no_name(tmp_path, split):
    assert_refused(ask(split.places, file=split.other, id=split.id), split.other, split.id)
    assert_refused(ask(split.places, file=split.whole, arch="aarch64"), split.whole, "x86_64", "arm64")
    assert_refused(ask(split.places, file=split.whole, arch="x86_64", big_endian=1), "byte order")
    bare = library(tmp_path / "bare.so", SOURCE, "-Wl,--build-id=none")
    assert_refused(ask(split.places, file=bare, id=split.id), "has no build id")


def test_a_wrong_debug_file_leaves_the_exported_names(tmp_path, split):
    put(tmp_path / "lib.so", split.stripped)
    put(tmp_path / "lib.debug", split.other)
    answer = ask(split.places, file=tmp_path / "lib.so")
    assert answer.names == EXPORTED
    assert len(answer.warnings) == 1
    assert "lib.debug: has build id" in answer.err


def test_another_machines_file_needs_a_build_id_or_a_symfs(split):
    elsewhere = {"file": split.whole, "host": "board", "release": "0.1"}
    assert_refused(ask(split.places, **elsewhere), split.whole, "--symfs /")
    assert ask(split.places, **elsewhere, symfs="/").names == BOTH
    assert ask(split.places, **elsewhere, id=split.id).names == BOTH
    assert ask(split.places, file=split.whole, host="container", release=os.uname().release).names == BOTH


def test_a_deleted_file(split):
    assert ask(split.places, file=f"{split.whole} (deleted)", id=split.id).names == BOTH
    assert_refused(ask(split.places, file=f"{split.whole} (deleted)"), "deleted")


def test_what_is_not_a_whole_elf_file(tmp_path, split):
    (tmp_path / "cut").write_bytes(split.whole.read_bytes()[:5000])
    os.mkfifo(tmp_path / "pipe")
    assert_refused(ask([0], file=tmp_path / "cut"), "offset", "past the end")
    assert_refused(ask([0], file=put(tmp_path / "text", "text")), "not an ELF file")
    assert_refused(ask([0], file=tmp_path / "pipe"), "not a regular file")
    missing = ask([0], file=tmp_path / "missing")
    assert (missing.names, missing.warnings) == ([UNKNOWN], [])


@pytest.mark.parametrize("target", ["{}/lib.so", "../../../../../../../../../..{}/lib.so", "folder/lib.so"])
def test_links_stay_inside_the_symfs(tmp_path, split, target):
    root = tmp_path / "root"
    put(tmp_path / "lib.so", split.other)
    inside = put(root / tmp_path.relative_to("/") / "lib.so", split.whole)
    (root / "folder").symlink_to(tmp_path)
    (root / "link").symlink_to(target.format(tmp_path))
    assert ask(split.places, file="/link", symfs=f"{root}/").names == BOTH
    inside.unlink()
    for path in ("/link", "/../lib.so"):
        assert ask(split.places, file=path, symfs=root).names == [UNKNOWN, UNKNOWN]


def test_a_loop_of_links(tmp_path):
    (tmp_path / "loop").symlink_to("/loop")
    assert ask([0], file="/loop", symfs=tmp_path).names == [UNKNOWN]


def test_mini_debug_info_joins_the_dynamic_symbols(tmp_path, split):
    run("objcopy", "--strip-all", "-K", "hidden", split.debug, tmp_path / "mini")
    run("xz", tmp_path / "mini")
    run("objcopy", "-S", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", split.whole, tmp_path / "lib.so")
    assert ask(split.places, file=tmp_path / "lib.so").names == BOTH


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_a_file_without_section_headers(tmp_path, style):
    need("eu-strip")
    path = library(tmp_path / "lib.so", SOURCE, f"-Wl,--hash-style={style}")
    places = offsets(path, *BOTH)
    run("eu-strip", "--strip-sections", path)
    assert ask(places, file=path).names == EXPORTED


@pytest.mark.parametrize("packing", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_debug_sections(tmp_path, split, packing):
    run("objcopy", f"--compress-debug-sections={packing}", split.whole, tmp_path / "lib.so")
    assert ask(split.places, file=tmp_path / "lib.so", lines=1).rows[1][2] == "whole.so.src:2"


def test_split_dwarf_is_sought_beside_the_program_too(afar, tmp_path):
    inlined = "static inline int tripled(int x) { return x * 3; }\nint shown(int x) { return tripled(x); }\n"
    run("gcc", "-O1", "-g", "-gsplit-dwarf", "-c", put(tmp_path / "built/lib.c", inlined), cwd=tmp_path / "built")
    root = put(tmp_path / "root/lib.dwo", tmp_path / "built/lib.dwo").parent
    whole = library(tmp_path / "whole.so", "", tmp_path / "built/lib.o")
    run("objcopy", "--strip-all", whole, root / "lib.so")
    put(root / "usr/lib/debug/lib.so", whole)
    data = PerfData(arch=platform.machine())
    data.mmap(7, 0, 0x100000, "/lib.so")
    data.sample(7, 0, chain=[USER, *offsets(whole, "shown")])
    done = afar("script", "-i", data.write(tmp_path / "perf.data"), "--symfs", root, "--inline", "-F", "ip,sym")
    assert re.findall("tripled|shown", done.out) == ["tripled", "shown"]


def test_aliases_labels_and_gaps(tmp_path):
    source = """.text
        .globl __inner_name, public; .weak a_weak_and_long_name
        .irp name, local_and_long, __inner_name, public, a_weak_and_long_name
        .type \\name, @function; .size \\name, 32; \\name:
        .endr
        .skip 8; .globl label; label: .skip 8
        .type nested, @function; .size nested, 8; nested: .skip 32
        bare: .skip 16
    """
    path = library(tmp_path / "lib.so", source, language="assembler")
    (start,) = offsets(path, "public")
    rows = ask([start + step for step in (0, 8, 16, 24, 32, 63, 64)], file=path).rows
    assert [" ".join(row) for row in rows] == [
        *("public 0", "public 8", "nested 0", "public 24"),
        *(f"{UNKNOWN} 0", "bare 15", f"{UNKNOWN} 0"),
    ]


def test_the_labels_of_a_switch_do_not_split_their_function(tmp_path):
    source = ".text; .type switches, @function; switches: .skip 8; .L531: .skip 8; .size switches, 16"
    path = library(tmp_path / "lib.so", source, "-Wa,--keep-locals", "-Wl,--discard-none", language="assembler")
    assert ask(offsets(path, ".L531"), file=path).rows == [["switches", "8"]]


def test_a_versioned_name(tmp_path):
    script = put(tmp_path / "versions", "V2 { global: act; local: *; };")
    source = 'void act_new(void) {} __asm__(".symver act_new, act@@V2");'
    path = library(tmp_path / "lib.so", source, f"-Wl,--version-script={script}")
    assert ask(offsets(path, "act_new"), file=path).names == ["act@@V2"]


def test_thumb_functions_and_mapping_symbols(tmp_path):
    source = (
        ".syntax unified; .thumb; .type first, %function; first: nop; bx lr; .word 0; .size first, 8; tail: .word 0"
    )
    path = library(tmp_path / "lib.so", source + "\n", compiler="arm-linux-gnueabihf-gcc", language="assembler")
    start = offsets(path, "first")[0] - 1
    assert ask([start, start + 4, start + 8], file=path).rows == [["first", "0"], ["first", "4"], ["tail", "0"]]


def test_ppc64_function_descriptors(tmp_path):
    path = library(tmp_path / "lib.so", SOURCE, "-mbig-endian", "-mabi=elfv1", compiler="powerpc64le-linux-gnu-gcc")
    code = [int.from_bytes(path.read_bytes()[at : at + 8], "big") for at in offsets(path, *BOTH)]
    assert ask([offset_of(path, address) for address in code], file=path).rows == [[name, "0"] for name in BOTH]


MANGLED = {
    "_ZN3geo4GridIiLi3EE4fillEi": "geo::Grid<int, 3>::fill",
    "_ZN3geo4turnEv.cold": "geo::turn",
    "_ZN4prog6engine4idle17h0123456789abcdefE": "prog::engine::idle",
    "_ZN4prog4main17h0123456789abcdefE.llvm.123": "prog::main",
    "_RINvCs1234_4prog5grindmEB2_": "prog::grind::<u32>",
    "_Z" + "1500" + "x" * 1500 + "v": "x" * 1500,
    "_D4shop4Cart5totalMxFNaiZd": "shop.Cart.total",
    "_D4shop__T5weighTiZQjFiZv": "shop.weigh!(int).weigh",
    "_D4shop5stocki": "shop.stock",
    "_Dmain": "D main",
    "camlShop__Cart__total_81": "Shop.Cart.total_81",
    "camlShop__$3e$3e$3d_12": "Shop.>>=_12",
    "camlShop.weigh_all_7": "Shop.weigh_all_7",
    **{name: name for name in ("f", "i", "Ss", "_Zero", "_Run", "_Data", "_D9short")},
    **{name: name for name in ("caml_alloc", "camlCase", "camlCase.cold", "camlShop__$1b_3")},
}


def test_demangling(tmp_path):
    path = library(tmp_path / "lib.so", "".join(f"{name}: nop\n" for name in MANGLED), language="assembler")
    places = offsets(path, *MANGLED)
    assert ask(places, file=path).names == list(MANGLED.values())
    assert ask(places, file=path, raw=1).names == list(MANGLED)
    assert ask(places[:1], file=path, parameters=1).names == ["geo::Grid<int, 3>::fill(int)"]


def test_a_name_that_would_grow_without_end_stays_mangled(tmp_path):
    name = "_Z1fI1AIiE" + "".join(f"S0_IS{digit}_S{digit}_E" for digit in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") + "Evv"
    path = library(tmp_path / "lib.so", f"{name}: nop\n", language="assembler")
    assert ask(offsets(path, name), file=path).names == [name]


def test_a_d_name_that_would_grow_without_end_stays_mangled(tmp_path):
    # Each parameter is a map from the one before to itself.
    name = "_D4shop5weighF" + "HiAAi" + "HQgQi" * 60 + "Zv"
    short = "_D4shop5weighF" + "HiAAi" + "HQgQi" + "Zv"
    path = library(tmp_path / "lib.so", f"{name}: nop\n{short}: nop\n", language="assembler")
    assert ask(offsets(path, name, short), file=path, parameters=1).names == [
        name,
        "shop.weigh(int[][][int], int[][][int][int[][][int]])",
    ]


@pytest.fixture(scope="module")
def vdso(tmp_path_factory):
    source = "#include <sys/auxv.h>\n#include <unistd.h>\nint main(void) {"
    source += (
        "Elf64_Ehdr *h = (void *)getauxval(AT_SYSINFO_EHDR); return write(1, h, h->e_shoff + h->e_shnum * 64) < 0; }"
    )
    folder = tmp_path_factory.mktemp("vdso")
    (folder / "vdso").write_bytes(run(build(folder / "copy", source)).stdout)
    return folder / "vdso"


def test_this_machines_vdso_serves_only_its_own_recordings(tmp_path, vdso):
    place = [offset_of(vdso, at) for name, at in addresses(vdso).items() if re.match(r"__\w+_gettimeofday", name)]
    here = {"arch": os.uname().machine, "host": os.uname().nodename, "release": os.uname().release}
    assert "gettimeofday" in ask(place, vdso="[vdso]", **here).names[0]
    assert "gettimeofday" in ask(place, vdso="[vdso]", id=build_id(vdso), host="board").names[0]
    for change in ({"host": "board"}, {"release": "0.1"}, {"arch": "s390x"}, {"id": "12" * 20}, {"vdso": "[vdso32]"}):
        assert_refused(ask(place, **{"vdso": "[vdso]", **here, **change}), "[vdso")


def test_a_vdso_from_the_cache(tmp_path, split):
    put(tmp_path / ".debug" / split.by_id / "vdso", split.stripped)
    answer = ask(split.places, vdso="[vdso]", id=split.id, symfs=tmp_path)
    assert (answer.names, answer.warnings) == (EXPORTED, [])


def test_a_perf_map(tmp_path):
    lines = ["1000 100 old", "", "0x1040 0x20 JS:*render app.js:12", "oops", "2000 0 f", "1000 10 new"]
    put(tmp_path / "tmp/perf-7.map", "\r\n".join(lines))
    answer = ask([0xFFF, 0x1000, 0x1010, 0x1040, 0x1060, 0x1100, 0x2000, 0x2001], jit=7, symfs=tmp_path)
    assert answer.names == [UNKNOWN, "new", "old", "JS:*render app.js:12", "old", UNKNOWN, "f", UNKNOWN]
    assert len(answer.warnings) == 1
    assert "perf-7.map: offset 0x32: line 4" in answer.err
    absent = ask([0x1000], jit=8, symfs=tmp_path)
    assert (absent.names, absent.warnings) == ([UNKNOWN], [])


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_perf_map_with_any_line_ending(tmp_path, ending):
    put(tmp_path / "tmp/perf-7.map", f"1000 10 first{ending}1010 10 second{ending}")
    assert ask([0x1000, 0x1010], jit=7, symfs=tmp_path).names == ["first", "second"]
