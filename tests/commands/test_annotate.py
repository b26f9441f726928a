"""annotate on cross-compiled code, against that target's objdump and addr2line."""

import re
import shutil

import perfdata
import pytest
from annotation import PID, addr2line, functions_of, objdump, parse, recording
from harness import ROOT, run
from naming import build, build_id, need, put

SOURCE = ROOT / "tests/programs/annotated.c"
LINES = SOURCE.read_text().splitlines()
TARGETS = {
    "x86_64": ("x86_64-linux-gnu-", []),
    "i686": ("i686-linux-gnu-", []),
    "armv7l-thumb": ("arm-linux-gnueabihf-", ["-mthumb"]),
    "armv7l-arm": ("arm-linux-gnueabihf-", ["-marm"]),
    "aarch64": ("aarch64-linux-gnu-", []),
    "ppc64le": ("powerpc64le-linux-gnu-", []),
    "s390x": ("s390x-linux-gnu-", []),
    "riscv64": ("riscv64-linux-gnu-", []),
}
ANNOTATE = ["annotate", "-i", "perf.data"]
FUNCTIONS = ["hot", "leaf", "choose"]
KERNEL, MODULE = 0xFFFFFFFF81000000, 0xFFFFFFFFC0010000


def marked(words):
    return next(f"annotated.c:{number}" for number, line in enumerate(LINES, 1) if f"/* {words} */" in line)


class Library:
    """annotated.c as a stripped library with a debug file. Its source has since moved."""

    def __init__(self, folder, target):
        self.cross, flags = TARGETS[target]
        need(f"{self.cross}gcc")
        self.machine = {"arch": target.split("-")[0], "big_endian": target == "s390x"}
        self.whole, self.root, self.bare_root = folder / "whole.so", folder / "root", folder / "bare"
        flags = [*flags, "-O2", "-g", "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id,-Bsymbolic-functions"]
        run(f"{self.cross}gcc", *flags, f"-ffile-prefix-map={ROOT}=/build", SOURCE, "-o", self.whole)
        stripped = put(self.root / "lib/code.so", self.whole)
        run(f"{self.cross}strip", stripped)
        put(self.bare_root / "lib/code.so", stripped)
        identity = build_id(self.whole)
        debug = put(self.root / f"usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug", "")
        run(f"{self.cross}objcopy", "--only-keep-debug", self.whole, debug)
        self.listing = objdump(self.cross, self.whole)
        self.functions = functions_of(self.whole)

    def addresses(self, name):
        start, size = self.functions[name]
        return [address for address in self.listing if start <= address < start + size]

    def recording(self, addresses, *events):
        return recording(self.whole, addresses, *events, path="/lib/code.so", **self.machine)

    def record(self, afar):
        """hot has 3 samples in its first instruction and 1 in its fifth; leaf has 2, and choose 1."""
        hot, leaf, choose = (self.addresses(name) for name in FUNCTIONS)
        self.recording([hot[0], hot[4], hot[0], leaf[0], hot[0], choose[1], leaf[1]]).write(afar.folder / "perf.data")


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    made = {}

    def get(target):
        if target not in made:
            made[target] = Library(tmp_path_factory.mktemp(target), target)
        return made[target]

    return get


@pytest.fixture
def annotate(afar, libraries):
    """annotate on the x86-64 library."""
    library = libraries("x86_64")
    library.record(afar)
    return lambda *words, **options: afar(*ANNOTATE, "--symfs", library.root, *words, **options)


@pytest.mark.parametrize("by_objdump", [False, True])
@pytest.mark.parametrize("target", TARGETS)
def test_agrees_with_binutils(afar, libraries, target, by_objdump):
    library = libraries(target)
    library.record(afar)
    chosen = ["--objdump", f"{library.cross}objdump"] if by_objdump else []
    done = afar(*ANNOTATE, "--stdio", "--symfs", library.root, "--source-dir", SOURCE.parent, *chosen)
    hot, leaf, choose = functions = parse(done.out)
    assert done.err == ""
    assert [function.name for function in functions] == FUNCTIONS
    for function in functions:
        assert function.addresses == library.addresses(function.name)
        places = addr2line(library.cross, library.whole, function.addresses)
        assert [instruction.place for instruction in function.instructions] == places
        for place, text in function.source.items():
            assert text.split() == LINES[int(place.split(":")[1]) - 1].split()
        for instruction in function.instructions:
            if jump := re.fullmatch(
                rf"[bjc][^#@]*?\b(\w+ <{function.name}\+\w+>)", library.listing[instruction.address]
            ):
                assert instruction.text.endswith(jump[1])

    assert [instruction.figures[0] for instruction in hot.instructions[:6]] == [75, 0, 0, 0, 25, 0]
    assert [sum(one.figures[0] for one in function.instructions) for function in functions] == [100] * 3
    assert any(re.search(r"<leaf(\+0x8)?>$", text) for text in hot.texts)
    assert any(re.search(r"<\S*elsewhere\S*>$", text) for text in hot.texts)
    assert {one.origin for one in hot.instructions if one.place == marked("in square")} == {
        f"square in annotated.c, inlined into mix at {marked('in mix')}, inlined into hot at {marked('in hot')}"
    }


@pytest.mark.parametrize("by_objdump", [False, True])
@pytest.mark.parametrize("target", ["armv7l-thumb", "armv7l-arm"])
def test_stripped_arm_code_keeps_its_mode_and_its_literal_pools(afar, libraries, target, by_objdump):
    library = libraries(target)
    library.record(afar)
    chosen = ["--objdump", f"{library.cross}objdump"] if by_objdump else []
    known, guessed = (
        parse(afar(*ANNOTATE, "--no-source", "--symfs", root, *chosen).out)
        for root in (library.root, library.bare_root)
    )

    def mnemonics(function):
        return {one.address: one.text.split()[0] for one in function.instructions if not one.text.startswith(".")}

    assert [mnemonics(function) for function in guessed] == [mnemonics(function) for function in known]
    assert any(text.startswith(".word") for text in guessed[2].texts)


def test_the_example(afar):
    examples = ROOT / "examples"
    source = ["-i", examples / "mandelbrot-armhf.data", "--symfs", examples / "sysroot"]
    (function,) = parse(afar("annotate", *source, "--source-dir", examples, "-n", "escape_time").out)
    row = afar("report", *source, "-q", "--no-children", "-g", "none", "-F", "sample,sym", "-S", "escape_time").out
    assert sum(instruction.figures[0] for instruction in function.instructions) == int(row.split()[0])
    hottest = max(function.instructions, key=lambda instruction: instruction.figures)
    assert hottest.origin.startswith("square_and_add in mandelbrot.c, inlined into escape_time")
    assert "z.x * z.x - z.y * z.y" in function.source[hottest.place]


@pytest.mark.parametrize(
    ("words", "first", "heading"),
    [
        (["-n"], 3, "Samples |"),
        (["--show-total-period"], 3000, "Period |"),
        (["--percent-type", "global-hits"], 42.86, "percent: global hits"),
        (["-P"], 75, "of /lib/code.so for cpu-clock (4 samples"),
    ],
)
def test_figures(annotate, words, first, heading):
    (function,) = parse(annotate(*words, "hot").out)
    assert function.instructions[0].figures == [first]
    assert heading in function.heading


@pytest.mark.parametrize(
    ("words", "names"),
    [(["-s", "leaf"], ["leaf"]), (["--percent-limit", "20"], ["hot", "leaf"]), (["-d", "code.so"], FUNCTIONS)],
)
def test_choosing_functions(annotate, words, names):
    assert [function.name for function in parse(annotate(*words).out)] == names


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["chose"], "has no samples in 'chose'; did you mean 'choose'?"),
        (["--percent-limit", "90"], "no function has 90% of the samples"),
        (["-d", "other.so"], "has no samples to show"),
        (["hot", "leaf"], "name one function"),
        (["--prefix-strip", "1"], "--prefix-strip needs --prefix"),
        (["--source-dir", "absent"], "absent"),
        (["--objdump", "absent"], "cannot run absent: No such file"),
        (["--objdump", "true"], "true printed no instructions"),
        (["--data-type"], "data-type"),
    ],
)
def test_refusals(annotate, words, message):
    done = annotate(*words, status=1)
    assert message in done.err
    assert done.out == ""


def test_lines_are_summed(annotate):
    done = annotate("-l", "--no-source", "leaf")
    places = re.findall(r"(?m)^ +50\.00 : .* // (annotated\.c:\d+)$", done.out)
    summary = re.findall(r"(?m)^ +([\d.]+) (annotated\.c:\d+)$", done.out)
    assert len(places) == 2
    assert {place: float(share) for share, place in summary} == {place: 50 * places.count(place) for place in places}
    assert not parse(done.out)[0].source and done.err == ""


def test_moved_and_missing_source(annotate):
    found = annotate("--prefix", ROOT, "--prefix-strip", "1", "leaf")
    assert "counter += x;" in found.out and found.err == ""
    missing = annotate("leaf")
    assert [one.place for one in parse(missing.out)[0].instructions] == [
        one.place for one in parse(found.out)[0].instructions
    ]
    assert "/build/tests/programs/annotated.c" in missing.err and "--source-dir" in missing.err


def test_many_missing_files_are_summed_up(afar, tmp_path):
    code = "".join(f'#line 1 "gone{n}.c"\nint f{n}(int x) {{ return x * {n + 3}; }}\n' for n in range(8))
    program = build(tmp_path / "lib.so", code, "-g", "-shared", "-nostdlib", "-Wl,--build-id")
    recording(program, [start for start, _ in functions_of(program).values()]).write(tmp_path / "perf.data")
    warnings = afar(*ANNOTATE).err.splitlines()
    assert len(warnings) == 6 and "(3); -v lists them all" in warnings[5]
    assert re.findall(r"gone(\d).c was not found", afar(*ANNOTATE, "-v").err) == list("01234567")


def test_changed_source_is_flagged_and_stays_text(afar, tmp_path):
    need("clang")
    source = put(tmp_path / "one.c", "int one(int x)\r\n{\r\n\treturn x + 1; /* \033[2J */\r\n}")
    run("clang", "-gdwarf-5", "-O1", "-shared", "-nostdlib", "-Wl,--build-id", source, "-o", tmp_path / "one.so")
    recording(tmp_path / "one.so", [functions_of(tmp_path / "one.so")["one"][0]]).write(tmp_path / "perf.data")
    before = afar(*ANNOTATE)
    assert parse(before.out)[0].source["one.c:3"] == r"return x + 1; /* \x1b[2J */"
    assert "changed" not in before.out + before.err
    source.write_text("\n" + source.read_text())
    after = afar(*ANNOTATE)
    assert "one in one.c (changed since it was compiled)" in after.out
    assert str(source) in after.err


def test_styles(annotate):
    def leaf(*words):
        return " ".join(parse(annotate("--no-source", *words, "leaf").out)[0].texts)

    assert "(%rip)" in leaf() and "<counter@got>" in leaf()
    for words in (["-M", "intel"], ["-M", "intel", "--objdump", "objdump"], ["-M", "intel,suffix"]):
        assert "[rip" in leaf(*words) and "<counter@got>" in leaf(*words)
    assert re.search(r"\bc3 retq?$", leaf("--asm-raw"))
    need("llvm-objdump")
    assert "<counter@got>" in leaf("--objdump", "llvm-objdump")
    (hot,) = parse(annotate("--stdio2", "hot").out)
    assert hot.addresses[0] == 0
    (loop,) = (text for text in hot.texts if text.startswith("↑"))
    assert int(loop.split()[-1], 16) in hot.addresses
    assert "→ callq <leaf>" in hot.texts or "→ call <leaf>" in hot.texts
    assert "\033[31m   75.00\033[m" in annotate("--stdio-color", "always").out


def test_events(afar, libraries):
    library = libraries("x86_64")
    leaf = library.addresses("leaf")
    data = library.recording([leaf[0]], perfdata.Event(), perfdata.Event("faults", config=2))
    data.sample(PID, data.shift + leaf[1], event=1)
    data.write(afar.folder / "perf.data")
    first, second = parse(afar(*ANNOTATE, "--symfs", library.root).out)
    assert "for cpu-clock (1 " in first.heading and "for faults (1 " in second.heading
    (both,) = parse(afar(*ANNOTATE, "--symfs", library.root, "--group").out)
    assert [instruction.figures for instruction in both.instructions[:3]] == [[100, 0], [0, 100], [0, 0]]


def test_instructions_that_capstone_lacks(afar, tmp_path):
    code = ".globl f\n.type f,@function\nf: vpternlogd $1,%zmm1,%zmm2,%zmm3\ncall f\nret\n.size f,.-f\n"
    flags = ["-nostdlib", "-Wl,--build-id,-e,f"]
    program = build(tmp_path / "f", code, *flags, compiler="x86_64-linux-gnu-gcc", language="assembler")
    start = functions_of(program)["f"][0]
    recording(program, [start + 7]).write(tmp_path / "perf.data")
    (whole,) = parse(afar(*ANNOTATE).out)
    assert [text.split()[0] for text in whole.texts] == ["vpternlogd", "call", "ret"]

    done = afar(*ANNOTATE, env={"PATH": str(tmp_path)})
    (partial,) = parse(done.out)
    assert [text.split()[0] for text in partial.texts] == [".byte"] * 7 + ["callq", "retq"]
    assert partial.instructions[7].figures == [100]
    assert "shown as data" in done.err and "install binutils-multiarch" in done.err


def test_riscv_needs_an_objdump(afar, libraries):
    library = libraries("riscv64")
    library.record(afar)
    done = afar(*ANNOTATE, "--symfs", library.root, env={"PATH": str(afar.folder)}, status=1)
    assert "no objdump for riscv64" in done.err and "binutils-multiarch" in done.err


def test_a_debug_file_alone_has_no_code(afar, libraries, tmp_path):
    library = libraries("x86_64")
    library.record(afar)
    shutil.copytree(library.root / "usr", tmp_path / "root/usr")
    assert "only its debug file was found" in afar(*ANNOTATE, "--symfs", "root", status=1).err
    assert afar(*ANNOTATE, "--symfs", "root", "--skip-missing").out == ""


def test_vmlinux_that_kaslr_has_moved(afar, tmp_path):
    need("x86_64-linux-gnu-gcc")
    flags = f"-Wl,--build-id,-Ttext={KERNEL:#x},--defsym=_text={KERNEL:#x},--defsym=elsewhere=_text,-e,hot"
    vmlinux, slide = tmp_path / "vmlinux", 0x1A00000
    run("x86_64-linux-gnu-gcc", "-O2", "-g", "-nostdlib", "-static", flags, SOURCE, "-o", vmlinux)
    start, size = functions_of(vmlinux)["hot"]
    addresses = [at for at in objdump("x86_64-linux-gnu-", vmlinux) if start <= at < start + size]
    long = next(index for index, at in enumerate(addresses) if at + 1 not in addresses)
    data = perfdata.PerfData()
    data.kernel_mmap(KERNEL + slide, 1 << 20, build_id=bytes.fromhex(build_id(vmlinux)))
    data.sample(0, addresses[long] + slide + 1, mode=perfdata.IN_KERNEL)  # as if the kernel had patched it
    data.write(tmp_path / "perf.data")
    (hot,) = parse(afar(*ANNOTATE, "-k", vmlinux).out)
    assert hot.addresses == addresses
    assert hot.instructions[long].figures == [100] and marked("in hot") in hot.source
    assert any(text.endswith("<leaf>") for text in hot.texts)

    put(
        tmp_path / "kallsyms",
        f"{KERNEL + slide:x} T _text\n{start + slide:x} T hot\n{start + slide + 4096:x} T _etext\n",
    )
    assert "give --vmlinux" in afar(*ANNOTATE, "--kallsyms", "kallsyms", "--symfs", tmp_path / "home", status=1).err


@pytest.mark.parametrize("target", TARGETS)
def test_a_module_is_read_through_its_relocations(afar, tmp_path, target):
    """A section of stubs comes first, so only kallsyms can tell where the functions were put."""
    cross, flags = TARGETS[target]
    source = f'asm(".section .plt,\\"ax\\"\\n.long 0\\n.text");\n#include "{SOURCE}"\n'
    flags = [*flags, "-g", "-fno-pic", "-ffunction-sections", "-r", "-nostdlib", "-Wl,--build-id"]
    module = build(tmp_path / "disk.ko", source, *flags, compiler=f"{cross}gcc")
    digits = 8 if target[:3] in ("i68", "arm") else 16
    kernel, start = (address % 16**digits for address in (KERNEL, MODULE))
    rows = [(kernel, "T _text"), (start, "t leaf\t[disk]"), (start + 0x400, "t hot\t[disk]")]
    size = functions_of(module)["hot"][1]
    rows += [(start + 0x400 + size, "t choose\t[disk]")]
    put(tmp_path / "kallsyms", "".join(f"{address:0{digits}x} {rest}\n" for address, rest in rows))
    data = perfdata.PerfData(arch=target.split("-")[0], big_endian=target == "s390x")
    data.kernel_mmap(kernel, 0x1000)
    data.kernel_mmap(start, 0x1000, str(module), build_id=bytes.fromhex(build_id(module)))
    data.sample(0, start + 0x400, mode=perfdata.IN_KERNEL)
    data.write(tmp_path / "perf.data")
    (hot,) = parse(afar(*ANNOTATE, "--kallsyms", "kallsyms").out)
    listing = objdump(cross, module, "-j", ".text.hot")
    assert [at - hot.addresses[0] for at in hot.addresses] == [at for at in listing if at < size]
    assert {"leaf", "elsewhere"} <= set(re.findall(r"<(\w+)>", " ".join(hot.texts)))
    assert marked("in hot") in hot.source


def test_wall_time_is_annotated(afar, libraries):
    library = libraries("x86_64")
    context_switch = 26
    clock = perfdata.Event(flags=(perfdata.SAMPLE_ID_ALL, context_switch))
    library.recording(library.addresses("hot")[:3], clock).write(afar.folder / "perf.data")
    assert "code.so for wall-time (3 samples" in afar(*ANNOTATE, "--symfs", library.root, "--wall", "hot").out
