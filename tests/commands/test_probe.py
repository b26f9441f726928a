"""afar probe at the desk. What needs a kernel that takes probes is in tests/guests/test_probe.py."""

import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, run
from probing import PROBED, line_of, sdt_flags

PROGRAMS = ROOT / "tests/programs"
AMD64, ARM, S390X = "x86_64-linux-gnu-", "arm-linux-gnueabihf-", "s390x-linux-gnu-"
KERNEL_ID = "0123456789abcdef0123456789abcdef01234567"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Compiles once for each set of flags. The program is not to be changed."""
    built = {}

    def compile_once(*flags, compiler=f"{AMD64}gcc", source=PROBED):
        key = (compiler, source, flags)
        if key not in built:
            folder = tmp_path_factory.mktemp("probed")
            run(compiler, "-O2", "-g", "-Wl,--build-id", "-o", "prog", source, *flags, cwd=folder)
            built[key] = folder / "prog"
        return built[key]

    return compile_once


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """A folder with two objects, and a vmlinux and a module made of them."""
    folder = tmp_path_factory.mktemp("kernel")
    for salt in (1, 2):
        run(
            f"{AMD64}gcc",
            "-O2",
            "-g",
            "-fno-pic",
            f"-DSALT={salt}",
            "-c",
            "-o",
            folder / f"{salt}.o",
            PROGRAMS / "probed_kernel.c",
        )
    link_kernel(folder, folder / "vmlinux", KERNEL_ID)
    run(f"{AMD64}ld", "-r", "--build-id", "-o", "file-name.ko", "1.o", "2.o", cwd=folder)
    return folder


def link_kernel(folder, output, build_id):
    output.parent.mkdir(parents=True, exist_ok=True)
    (folder / "layout").write_text("SECTIONS { . = 0x1000000; .text : { _text = .; _stext = .; . += 64; *(.text*) } }")
    run(f"{AMD64}ld", "-T", "layout", f"--build-id=0x{build_id}", "-o", output, "1.o", "2.o", cwd=folder)


def definitions(done):
    return [line for line in done.out.splitlines() if not line.startswith("#")]


def arguments(done):
    return [" ".join(line.split()[2:]) for line in definitions(done)]


def offsets(done):
    return [int(line.split()[1].rpartition(":")[2], 16) for line in definitions(done)]


def addresses(program, name):
    return sorted(int(line.split()[0], 16) for line in run("nm", program).out.splitlines() if line.endswith(f" {name}"))


def text_offsets(vmlinux, name):
    return [address - addresses(vmlinux, "_text")[0] for address in addresses(vmlinux, name)]


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).out)[1]


def running_build_id():
    notes = Path("/sys/kernel/notes")
    found = re.search(rb"\x14\0\0\0\x03\0\0\0GNU\0(.{20})", notes.read_bytes(), re.S) if notes.exists() else None
    if not found:
        pytest.skip("this kernel does not tell its build id")
    return found[1].hex()


def test_a_definition_states_the_build_id_and_the_file_offset(afar, build):
    program = build("-no-pie")
    offset = addresses(program, "measure")[0] - 0x400000
    assert afar("probe", "-x", program, "-D", "measure", "-D", "g:out=measure%return $retval").out == (
        f"# build-id {build_id(program)} {program}\n"
        f"p:probe_prog/measure {program}:{offset:#x}\n"
        f"r:g/out {program}:{offset:#x} $retval\n"
    )


def test_members_indexes_casts_and_names(afar, build):
    expected = {
        "shape->corners[1].y": "y=+32(%di):s64",
        "shape->next->name:string": "name=+0(+64(+56(%di))):string",
        "shape->tag:string": "tag=+72(%di):string",
        "shape->tag[1]": "tag_1=+73(%di):s8",
        "shape[-1].sides": "sides=-96(%di):s32",
        "shape->high": "high=+80(%di):b5@3/32",
        "shape->large@user": "large=+u88(%di):s64",
        "scale:x": "scale_x=%si:x32",
        "mine=flag:u16": "mine=%dx:u16",
        "raw=+8(%sp):x8[2]": "raw=+8(%sp):x8[2]",
        "visits": f"visits=+{addresses(build(), 'visits')[0] - addresses(build(), 'measure')[0]}(%ip):s32",
    }
    done = afar("probe", "-x", build(), "-D", "measure " + " ".join(expected))
    assert arguments(done)[0].split() == list(expected.values())


def test_globals_where_the_program_counter_has_no_name(afar, build):
    program = build("-no-pie", compiler=f"{S390X}gcc")
    assert arguments(afar("probe", "-x", program, "-D", "measure visits")) == [
        f"visits=@{addresses(program, 'visits')[0]:#x}:s32"
    ]
    assert "-no-pie" in afar("probe", "-x", build(compiler=f"{S390X}gcc"), "-D", "measure visits", status=1).err


def test_a_variable_has_its_value_from_before_the_line(afar, build):
    # gcc does the addition early, so both lines start at one address, with the old and the new total alive.
    program = build("-marm", compiler=f"{ARM}gcc")
    done = afar("probe", "-x", program, "-D", "measure:6 total", "-D", "measure:7 total", "-D", "note value")
    old, new, first_noted, second_noted = (text.partition("=")[2] for text in arguments(done))
    assert offsets(done)[0] == offsets(done)[1]
    assert old != new and {first_noted, second_noted} == {old, new} and new == "%r0:s32"


def test_members_of_a_struct_in_registers(afar, build):
    program = build("--target=x86_64-linux-gnu", compiler="clang")
    assert arguments(afar("probe", "-x", program, "-D", "across point.y point.x")) == ["y=%si:s64 x=%di:s16"]
    assert "split over several places" in afar("probe", "-x", program, "-D", "across point", status=1).err


@pytest.mark.parametrize(
    ("compiler", "flags", "expected"),
    [
        (f"{AMD64}gcc", (), "f=%r9:s64 i=+24(%sp):s32 | high=+80(%di):b5@3/32"),
        (f"{AMD64}gcc", ("-gdwarf-2",), "f=%r9:s64 i=+24(%sp):s32 | high=+80(%di):b5@3/32"),
        (f"{AMD64}gcc", ("-gsplit-dwarf",), "f=%r9:s64 i=+24(%sp):s32 | high=+80(%di):b5@3/32"),
        (f"{AMD64}gcc", ("-gsplit-dwarf", "-gdwarf-4"), "f=%r9:s64 i=+24(%sp):s32 | high=+80(%di):b5@3/32"),
        (f"{AMD64}gcc", ("-flto", "-gz"), "f=%r9:s64 i=+24(%sp):s32 | high=+80(%di):b5@3/32"),
        ("clang", ("--target=x86_64-linux-gnu",), "f=%r9:s64 i=+24(%sp):s32 | high=+80(%di):b5@3/32"),
        (f"{ARM}gcc", ("-marm",), "f=+4(%sp):s32 i=+16(%sp):s32 | high=+44(%r0):b5@3/32"),
        (f"{S390X}gcc", (), "f=+160(%r15):s64 i=+188(%r15):s32 | high=+80(%r2):b5@24/32"),
        (f"{S390X}gcc", ("-gdwarf-3",), "f=+160(%r15):s64 i=+188(%r15):s32 | high=+80(%r2):b5@24/32"),
    ],
)
def test_calling_conventions_and_kinds_of_dwarf(afar, build, compiler, flags, expected):
    program = build(*flags, compiler=compiler)
    done = afar("probe", "-x", program, "-D", "many f i", "-D", "measure shape->high", "-D", "note value")
    assert " | ".join(arguments(done)[:2]) == expected
    assert [re.sub("=.*:", " ", text)[:7] for text in arguments(done)[2:]] == ["value s"] * 2
    assert done.err == ""


def test_each_kind_of_point_finds_the_line(afar, build):
    program, line = build("-O0"), line_of("second")
    points = [
        "measure:6",
        "measure@probed.c:6",
        f"programs/probed.c:{line}",
        "measure;total+=*",
        'probed.c;"total += *"',
    ]
    done = afar("probe", "-x", program, *[word for point in points for word in ("-D", point)])
    names = [text.split()[0].partition("/")[2] for text in definitions(done)]
    assert names == ["measure_L6", "measure_L6_1", "measure", "measure_1", "measure_2"]
    (offset,) = set(offsets(done))
    before, at = run("addr2line", "-e", program, hex(offset - 1), hex(offset)).out.splitlines()
    assert at.endswith(f"probed.c:{line}") and not before.endswith(f"probed.c:{line}")


def test_unoptimized_code(afar, build):
    program = build("-O0")
    done = afar("probe", "-x", program, "-D", "measure", "-D", "measure $vars")
    assert offsets(done)[0] == addresses(program, "measure")[0]
    # Making the frame and storing the three parameters takes 16 bytes.
    assert offsets(done)[1] == offsets(done)[0] + 16
    assert re.findall(r"(\w+)=-\d+\(%bp\)", arguments(done)[1]) == ["shape", "scale", "flag", "total"]
    # The conditional expression there is several statements.
    assert len(definitions(afar("probe", "-x", program, "-D", "main;*atoi*"))) == 1


def test_wildcards_and_inlined_calls(afar, build):
    def events(*options):
        return sorted(text.split()[0].partition("/")[2] for text in definitions(afar("probe", "-x", build(), *options)))

    assert events("-D", "[mn][eo]*") == ["measure", "note", "note"]
    assert events("-D", "[mn][eo]*", "--no-inlines") == ["measure"]
    assert events("-D", f"probed.c:{line_of('inlined')}") == ["note", "note"]


def test_two_functions_that_start_at_one_address(afar, build):
    source = afar.folder / "nested.c"
    source.write_text("static int f_in(int x)\n{ return x * 3; }\nint f_out(int x)\n{ return f_in(x); }\n")
    library = build("-shared", source=source)
    assert offsets(afar("probe", "-x", library, "-D", "f_*")) == addresses(library, "f_out") * 2
    assert offsets(afar("probe", "-x", library, "-D", "one=f_*")) == addresses(library, "f_out")


def test_an_indirect_function_gets_a_warning(afar, build):
    source = afar.folder / "indirect.c"
    source.write_text(
        'void slow(void) {}\nvoid *pick(void) { return slow; }\nvoid go(void) __attribute__((ifunc("pick")));\n'
    )
    assert "go: an indirect function" in afar("probe", "-x", build("-shared", "-fPIC", source=source), "-D", "go").err


def test_a_value_that_some_places_lack_is_marked(afar, build):
    done = afar("probe", "-x", build(), "-D", "both=m[ae][na]* scale shape->name:string")
    assert sorted(arguments(done)) == [
        "scale=%si:s32 name=+0(+64(%di)):string",
        "scale=\\0xdeade12d:s32 name=+0(\\0):string",
    ]
    assert "scale cannot be had at 1 of 2 places" in done.err


def test_lines(afar, build):
    source, heading = PROBED.read_text().splitlines(), line_of("first") - 2
    listing = afar("probe", "-x", build(), "-L", "measure").out.splitlines()
    assert listing[0] == f"<measure@{PROBED}:0>"
    assert [line[9:] for line in listing[1:]] == source[heading - 1 : line_of("last") + 1]
    assert [int(line[:7]) for line in listing[1:] if line[:7].strip()] == [0, 1, 2, 4, 6, 7, 8, 9]
    assert afar("probe", "-x", build(), "-L", "measure:4+2").out.splitlines()[1:] == listing[5:7]
    line = line_of("inlined")
    assert afar("probe", "-x", build(), "-L", f"probed.c:{line}-{line}").out == (
        f"<{PROBED}:{line}>\n{line:7}  {source[line - 1]}\n"
    )


def test_a_source_tree_that_has_moved(afar, build):
    program = build(f"-fdebug-prefix-map={ROOT}=/gone")
    assert "/gone/tests/programs/probed.c" in afar("probe", "-x", program, "-L", "note", status=1).err
    assert "      2  \tsink = value;" in afar("probe", "-x", program, "-L", "note", "-s", ROOT / "tests").out


def test_variables(afar, build):
    assert afar("probe", "-x", build(), "-V", "measure").out == (
        "Available variables at measure\n\t@<measure+0>\n"
        "\t\tint\tscale\n\t\tstruct shape*\tshape\n\t\tunsigned char\tflag\n"
    )
    listed = afar("probe", "-x", build(), "-V", "measure", "--externs", "--range", "--filter", "v* | t*").out
    assert re.search(r"\[INV\]\tlong int\ttotal\t@<measure\+\[[1-9]\d*-\d+\]>\n\t\t\[VAL\]\tint\tvisits\t", listed)


def test_functions(afar, build):
    assert afar("probe", "-x", build(), "-F", "(m* | vis*) & !main").out == "many\nmeasure\n"
    assert "_start" not in afar("probe", build(), "-F").out.split()


def test_cxx(afar, build):
    program = build("-O1", compiler=f"{AMD64}g++", source=PROGRAMS / "probed.cpp")
    done = afar("probe", "-x", program, "-D", "shop::Basket::total this->price this->grid[1][2] extra.price")
    assert definitions(done)[0].startswith("p:probe_prog/shop_Basket_total ")
    assert arguments(done) == ["price=+0(%di):s64 grid=+28(%di):s32 price_1=+0(%si):s64"]
    assert len(definitions(afar("probe", "-x", program, "-D", "weigh"))) == 2
    chosen = afar("probe", "-x", program, "-D", '"shop::weigh(char const*)"')
    assert offsets(chosen) == addresses(program, "_ZN4shop5weighEPKc")
    assert afar("probe", "-x", program, "-F", "shop*").out == "shop::Basket::total\nshop::weigh\n"
    assert afar("probe", "-x", program, "-F", "*weighEi", "--no-demangle").out == "_ZN4shop5weighEi\n"


@pytest.mark.parametrize(
    ("cross", "flags", "expected"),
    [
        (AMD64, (), "arg1=%di:s32 arg2=+8(%si):s64 arg3=\\7:s32"),
        (ARM, ("-marm",), "arg1=%r0:s32 arg2=+4(%r1):s32 arg3=\\7:s32"),
        (S390X, (), "arg1=%r2:s32 arg2=+8(%r3):s64 arg3=\\7:s32"),
    ],
)
def test_markers(afar, build, cross, flags, expected):
    program = build(*flags, *sdt_flags(), compiler=f"{cross}gcc", source=PROGRAMS / "marked.c")
    assert afar("probe", "-x", program, "-F", "%*").out == "%sdt_shop:audit\n%sdt_shop:sale\n"
    done = afar("probe", "-x", program, "-D", "sdt_shop:sale")
    assert arguments(done) == [expected]
    assert re.match(r"p:sdt_shop/sale \S+:0x\w+\(0x\w+\) ", definitions(done)[0])


def test_a_sysroot_with_a_split_debug_file(afar, build):
    whole, root = build("-marm", "-no-pie", compiler=f"{ARM}gcc"), afar.folder / "root"
    program, identity = root / "opt/real", build_id(whole)
    debug = root / f"usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug"
    for path in (program, debug):
        path.parent.mkdir(parents=True)
    run(f"{ARM}strip", "-o", program, whole)
    (root / "link").symlink_to("/opt/real")
    assert identity in afar("probe", "--symfs", root, "-x", "/link", "-D", "measure scale", status=1).err

    run(f"{ARM}objcopy", "--only-keep-debug", whole, debug)
    expected = f"p:probe_real/measure /opt/real:{addresses(whole, 'measure')[0] - 0x10000:#x} scale=%r1:s32"
    for path in ("/link", program):
        assert definitions(afar("probe", "--symfs", root, "-x", path, "-D", "measure scale")) == [expected]
    assert "a debug file, which holds no code" in afar("probe", "-x", debug, "-D", "measure", status=1).err


def test_a_program_without_dwarf(afar, build):
    program = build("-g0")
    assert offsets(afar("probe", "-x", program, "-D", "measure+0 %di")) == addresses(program, "measure")
    assert "has no debug information" in afar("probe", "-x", program, "-D", "measure:2", status=1).err


def test_thumb_code_is_refused(afar, build):
    program = build("-mthumb", compiler=f"{ARM}gcc")
    assert "Thumb code" in afar("probe", "-x", program, "-D", "measure", status=1).err
    assert "scale" in afar("probe", "-x", program, "-V", "measure").out


def test_the_kernel_that_k_names(afar, kernel):
    vmlinux = kernel / "vmlinux"
    done = afar("probe", "-k", vmlinux, "-D", "receive packet->text:ustring dropped", "-D", "twin value")
    assert done.out.splitlines() == [
        f"# build-id {KERNEL_ID} [kernel]",
        "p:probe/receive receive+0 text=+0(+8(%di)):ustring dropped=@dropped+0:s64",
        *[f"p:probe/twin _text+{offset} value=%di:s32" for offset in text_offsets(vmlinux, "twin")],
    ]
    assert afar("probe", "-k", vmlinux, "--bootconfig", "-D", "receive%return $retval").out == (
        "ftrace.event.kprobes.receive__return.probes = 'receive+0%return $retval'\n"
    )


def test_an_unusable_image_names_the_id_wanted(afar, kernel):
    run(f"{AMD64}strip", "-o", afar.folder / "bare", kernel / "vmlinux")
    error = afar("probe", "-k", "bare", "-D", "receive", status=1).err
    assert "bare has no symbols" in error and KERNEL_ID in error

    wanted = running_build_id()
    error = afar("probe", "-n", "-k", kernel / "vmlinux", "receive", status=1).err
    assert f"has build id {KERNEL_ID}, but the running kernel has {wanted}" in error
    assert f"uncompressed vmlinux with build id {wanted}" in afar("probe", "-n", "-k", PROBED, "receive", status=1).err


def test_the_running_kernel_is_sought_by_build_id(afar, kernel):
    wanted = running_build_id()
    vmlinux = afar.home / f".debug/.build-id/{wanted[:2]}/{wanted[2:]}/elf"
    link_kernel(kernel, vmlinux, wanted)
    assert definitions(afar("probe", "-D", "receive packet->length")) == [
        f"p:probe/receive _text+{text_offsets(vmlinux, 'receive')[0]} length=+0(%di):s32"
    ]


@pytest.mark.parametrize("place", ["usr/lib/debug/boot/vmlinux-%s", "usr/lib/debug/lib/modules/%s/vmlinux"])
def test_the_kernel_of_a_sysroot(afar, kernel, place):
    link_kernel(kernel, afar.folder / (place % "9.1.0-test"), KERNEL_ID)
    assert arguments(afar("probe", "--symfs", ".", "-D", "receive packet")) == ["packet=%di:x64"]
    (afar.folder / "lib/modules/9.2.0").mkdir(parents=True)
    assert "several kernels" in afar("probe", "--symfs", ".", "-D", "receive", status=1).err


def test_kallsyms_serves_for_functions(afar):
    (afar.folder / "proc").mkdir()
    (afar.folder / "proc/kallsyms").write_text(
        "c0100000 T _stext\nc0100100 t twin\nc0100200 T open\nc0100300 t twin\nc0100400 D data\n"
        "bf000000 t spin\t[fan]\n"
    )
    assert afar("probe", "--symfs", ".", "-D", "open+8", "-D", "twin").out == (
        "p:probe/open open+8\np:probe/twin _stext+256\np:probe/twin _stext+768\n"
    )
    assert afar("probe", "--symfs", ".", "-m", "fan", "-D", "spin").out == "p:probe/spin fan:spin+0\n"
    assert afar("probe", "--symfs", ".", "-F").out == "open\ntwin\n"
    assert "no vmlinux was found" in afar("probe", "--symfs", ".", "-D", "open file", status=1).err


def test_a_module(afar, kernel):
    module = kernel / "file-name.ko"
    expected = [
        f"# build-id {build_id(module)} [made_up]",
        "p:probe/receive made_up:receive+0 length=+0(%di):s32 dropped=@dropped+0:s64",
    ]
    assert afar("probe", "-m", module, "-D", "receive packet->length dropped").out.splitlines() == expected

    folder = afar.folder / "usr/lib/debug/lib/modules/9.1.0-test/kernel"
    folder.mkdir(parents=True)
    shutil.copy(module, folder / "made-up.ko.debug")
    done = afar("probe", "--symfs", ".", "-m", "made-up", "-D", "receive packet->length dropped")
    assert done.out.splitlines() == expected


@pytest.mark.parametrize(
    ("probe", "words"),
    [
        ("absent", "has no function absent"),
        ("measure@other.c", "no function measure from other.c"),
        ("robed.c:3", "no code from a file robed.c"),
        ("measure:5", "the nearest is"),
        ("measure+1", "inside an instruction"),
        ("measure+4096", "past the end"),
        ("measure;nothing", "no line with code matches"),
        ("note%return", "always inlined"),
        ("0x10", "no code at that address"),
        ("%shop:sale", "no such marker"),
        ("measure total", "total: it is optimized out here"),
        ("measure other", "no variable other"),
        ("measure shape.sides", "is a pointer: write ->sides"),
        ("measure shape->corners[0]->x", "struct point is not a pointer"),
        ("measure shape->colour", "struct shape has no member colour"),
        ("measure scale:string", "int is not a string"),
        ("measure scale[0]", "neither an array nor a pointer"),
        ("measure shape" + "->next" * 13, "at most 12 pointers"),
        ("measure scale:int", "'int' is not a type"),
        ("measure $retval", "only a %return probe"),
        ("measure%return scale", "gone when it returns"),
        ("measure:2+4", "only one of"),
        ("9lives=measure", "cannot name an event"),
        ("measure" + " %di" * 129, "allows 128 arguments"),
        ("m" * 5000, "longer than the limit"),
    ],
    ids=lambda text: text[:24],
)
def test_mistakes_in_a_probe(afar, build, probe, words):
    done = afar("probe", "-x", build(), "-D", "many", "-D", probe, status=1)
    assert words in done.err and done.out == ""


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-D", "note", "--max-probes", "1"], "more places than the limit of 1"),
        (["-D", "note", "-L", "note"], "give one of"),
        (["-D", "note", "--range"], "only with -V"),
        (["-D", "note", "-k", "vmlinux"], "cannot be combined"),
        (["-D", "note", "--cache"], "--cache"),
        (["-F", "a &"], "character 4"),
        (["-L", "note:4-2"], "no lines"),
    ],
)
def test_mistakes_in_the_options(afar, build, options, words):
    assert words in afar("probe", "-x", build(), *options, status=1).err


def test_apply_refuses_before_it_touches_the_kernel(afar, build):
    def refusal(text):
        return afar("probe", "-n", "--apply", "-", stdin=text.encode(), status=1).err

    text = afar("probe", "-x", build(), "-D", "measure").out
    other = text.replace(str(build()), str(build("-O0")))
    for spelling in (other, "\ufeff" + other.replace("\n", "\r\n\r\n").strip()):
        assert f"has build id {build_id(build('-O0'))}, but the definitions were made for" in refusal(spelling)
    assert "line 3: a definition starts with" in refusal(text + "-:probe/other\n")
    assert "holds no definitions" in refusal("# nothing\n")
    assert "larger than the limit" in refusal("#\n" * 2**20)
