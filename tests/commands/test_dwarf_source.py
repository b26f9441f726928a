"""The line and inline reader on real compilers' output.

libdw is the oracle. A variant that it cannot read must give the same frames as a build of the same code that it can.
"""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run

PROGRAMS = ROOT / "tests/programs"
C_SOURCES = ["inlines.c", "inlines_other.c"]
ARM, S390X = "arm-linux-gnueabihf-gcc", "s390x-linux-gnu-gcc"


def line_of(function):
    for name in ["inlines.h", *C_SOURCES]:
        for number, text in enumerate((PROGRAMS / name).read_text().splitlines(), 1):
            if f"line of {function} " in text:
                return f"{PROGRAMS / name}:{number}"
    raise KeyError(function)


KNOWN_CHAIN = "\t".join(f"{function}@{line_of(function)}" for function in ["leaf", "middle", "outer"])


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def compile_each(folder, compiler, flags, sources):
    need(compiler)
    folder.mkdir(exist_ok=True)
    run(compiler, "-O2", "-g", "-fPIC", *flags, "-c", *(PROGRAMS / name for name in sources), cwd=folder)
    return [folder / f"{Path(name).stem}.o" for name in sources]


def build(folder, compiler="gcc", flags=(), sources=C_SOURCES, link=()):
    objects = compile_each(folder, compiler, flags, sources)
    run(compiler, "-O2", "-g", *flags, "-shared", "-nostdlib", *link, *objects, "-o", "program", cwd=folder)
    return folder / "program"


def section_extent(path, section=".text"):
    found = re.search(rf" {re.escape(section)} +\w+ +(\w+) \w+ (\w+)", run("readelf", "-SW", path).out)
    return int(found[1], 16), int(found[2], 16)


def ask(path, addresses, *options):
    return run(BUILD / "tests/print_source", *options, path, stdin="".join(f"{at}\n" for at in addresses).encode())


def all_frames(path, *options, note=""):
    """The answer for each byte of .text."""
    start, size = section_extent(path)
    done = ask(path, range(start, start + size), *options)
    assert note in done.err
    assert len(done.err.splitlines()) == bool(note), done.err
    return done.out.splitlines()


def agrees_with_libdw(path, *stride):
    done = run(BUILD / "tests/compare_with_libdw", path, *stride, status=None)
    assert (done.returncode, done.err) == (0, ""), done.out
    assert int(re.search(r"(\d+) inlined", done.out)[1]) > 10


@pytest.mark.parametrize(
    "command",
    [
        *(f"{compiler} -gdwarf-{version}" for compiler in ["gcc", "clang"] for version in [2, 3, 4, 5]),
        "gcc -gdwarf-4 -gdwarf64",
        "gcc -gdwarf-5 -gdwarf64",
        "clang -gdwarf-5 -gdwarf64",
        "gcc -m32",
        "gcc -gz=zlib",
        "gcc -gz=zlib-gnu",
        "gcc -flto",
        "clang -flto -fuse-ld=lld",
        "clang -ffunction-sections -fuse-ld=lld",
        "clang -gline-tables-only",
        f"{ARM} -mthumb",
        f"{S390X} -gdwarf-4",
        f"{S390X} -gdwarf-5",
    ],
)
def test_c_agrees_with_libdw(tmp_path, command):
    compiler, *flags = command.split()
    program = build(tmp_path, compiler, flags)
    agrees_with_libdw(program)
    assert KNOWN_CHAIN in all_frames(program)


def test_strict_dwarf_2_has_no_call_sites(tmp_path):
    program = build(tmp_path, flags=["-gdwarf-2", "-gstrict-dwarf", "-O0"])
    agrees_with_libdw(program)
    assert f"leaf@{line_of('leaf')}\tmiddle@??:0\touter@??:0" in all_frames(program)


@pytest.mark.parametrize("command", ["g++", "g++ -gdwarf-3", "g++ -fdebug-types-section", "g++ -flto", "clang++"])
def test_cxx_agrees_with_libdw(tmp_path, command):
    compiler, *flags = command.split()
    program = build(tmp_path, compiler, flags, ["inlines.cpp"])
    agrees_with_libdw(program)
    assert any(re.search(r"\t_ZNK6shapes4Grid5paintEi@.*inlines.cpp:\d+\t", line) for line in all_frames(program))


def test_rust_agrees_with_libdw(tmp_path):
    need("rustc")
    toolchain = {name: os.environ[name] for name in ["HOME", "RUSTUP_HOME"] if name in os.environ}
    flags = ["-O", "-g", "--crate-type=lib", "--emit=obj"]
    run(shutil.which("rustc"), *flags, PROGRAMS / "inlines.rs", cwd=tmp_path, env=toolchain)
    run("gcc", "-shared", "-nostdlib", "inlines.o", "-o", "program", cwd=tmp_path)
    agrees_with_libdw(tmp_path / "program")


def test_system_libc_agrees_with_libdw_on_any_number_of_threads():
    libc = run("gcc", "-print-file-name=libc.so.6").out.strip()
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", libc).out)[1]
    debug = Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    if not debug.exists():
        pytest.skip("libc6-dbg is not installed")
    agrees_with_libdw(debug, 5)
    start, size = section_extent(libc)
    addresses = range(start, start + size, 211)
    assert ask(debug, addresses, "-j4").out == ask(debug, addresses).out


def test_zstd_sections(tmp_path):
    program = build(tmp_path)
    run("objcopy", "--compress-debug-sections=zstd", program, tmp_path / "packed")
    assert "ZSTD" in run("readelf", "-tW", tmp_path / "packed").out
    assert all_frames(tmp_path / "packed") == all_frames(program)


@pytest.mark.parametrize("stripped", [1, 2], ids=["partial", "missing"])
def test_without_aranges(tmp_path, stripped):
    expected = all_frames(build(tmp_path))
    objects = [tmp_path / "inlines.o", tmp_path / "inlines_other.o"]
    for path in objects[:stripped]:
        run("objcopy", "-R", ".debug_aranges", "-R", ".rela.debug_aranges", path)
    run("gcc", "-shared", "-nostdlib", *objects, "-o", tmp_path / "fewer")
    assert all_frames(tmp_path / "fewer") == expected


@pytest.mark.parametrize("command", ["gcc bfd 4", "gcc bfd 5", "gcc gold 5", "gcc lld 4", "clang bfd 5", "clang lld 5"])
def test_dropped_code_covers_nothing(tmp_path, command):
    compiler, linker, version = command.split()
    flags = [f"-gdwarf-{version}", "-ffunction-sections", "-fvisibility=hidden", f"-fuse-ld={linker}"]
    link = ["-Wl,--gc-sections,-e,start"]
    expected = all_frames(build(tmp_path / "lean", compiler, flags, link=link))
    assert KNOWN_CHAIN in expected
    assert all_frames(build(tmp_path / "full", compiler, [*flags, "-DWITH_UNUSED"], link=link)) == expected


def test_lines_alone_need_no_function(tmp_path):
    program = build(tmp_path)
    expected = [re.sub(r"^[^@]+", "??", line.split("\t")[0]) for line in all_frames(program)]
    run("objcopy", "-R", ".debug_str", "-R", ".debug_rnglists", program)
    assert all_frames(program, "-l") == expected


def test_thumb_bit_of_an_assembler_function(tmp_path):
    need(ARM)
    functions = [f".thumb_func\n.type {name},%function\n{name}: bx lr\n.size {name},2\n" for name in ["one", "two"]]
    (tmp_path / "thumb.s").write_text(".thumb\n" + "".join(functions))
    run(ARM, "-g", "-shared", "-nostdlib", "thumb.s", "-o", "program", cwd=tmp_path)
    one, two = f"one@{tmp_path}/thumb.s:4", f"two@{tmp_path}/thumb.s:8"
    assert all_frames(tmp_path / "program") == [one, one, two, two]


@pytest.mark.parametrize("compiler", ["gcc", "clang", ARM, S390X])
def test_relocatable_file(tmp_path, compiler):
    objects = compile_each(tmp_path, compiler, ["-ffunction-sections"], C_SOURCES)
    run(compiler, "-r", "-nostdlib", *objects, "-o", tmp_path / "module.ko")
    for function in ["outer", "other_unit"]:
        section = f".text.{function}"
        _, size = section_extent(tmp_path / "module.ko", section)
        done = ask(tmp_path / "module.ko", range(size), "-s", section)
        assert {line.split("\t")[-1].split("@")[0] for line in done.out.splitlines() if line} == {function}
        assert (KNOWN_CHAIN in done.out.splitlines()) == (function == "outer")
        assert not done.err


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]], ids=["altlink", "sup"])
def test_dwz(tmp_path, flags):
    need("dwz")
    program, other = build(tmp_path), build(tmp_path / "other", "g++", sources=["inlines.cpp"])
    expected = all_frames(program)
    for path in [other, program]:
        shutil.copy(path, path.parent / "twin")
        run("dwz", *flags, "-m", "common", "-M", "common", "program", "twin", cwd=path.parent)
    assert b"middle\0" not in program.read_bytes()
    assert all_frames(program) == expected

    shutil.copy(other.parent / "common", tmp_path / "common")
    nameless = all_frames(program, note="its dwz file common is from another build")
    assert re.sub(r"\w+@", "??@", KNOWN_CHAIN) in nameless
    (tmp_path / "common").unlink()
    assert all_frames(program, note="its dwz file common is missing") == nameless


@pytest.mark.parametrize(
    "command, packer",
    [
        ("gcc -gdwarf-4", "dwp"),
        ("gcc -gdwarf-5", None),
        ("gcc -gdwarf-5 -gdwarf64", None),
        ("clang -gdwarf-4", "llvm-dwp"),
        ("clang -gdwarf-5", "llvm-dwp"),
        ("clang -gdwarf-5 -ffunction-sections", "llvm-dwp"),
        ("g++ -gdwarf-5 -fdebug-types-section", None),
        (f"{ARM} -gdwarf-4", "llvm-dwp"),
        (f"{S390X} -gdwarf-4", "s390x-linux-gnu-dwp"),
        (f"{S390X} -gdwarf-5", None),
    ],
)
def test_split_dwarf(tmp_path, command, packer):
    compiler, *flags = command.split()
    sources = ["inlines.cpp"] if compiler == "g++" else C_SOURCES
    expected = all_frames(build(tmp_path / "plain", compiler, flags, sources))
    program = build(tmp_path / "split", compiler, [*flags, "-gsplit-dwarf"], sources)
    assert all_frames(program, "-j3") == expected
    if packer:
        need(packer)
        parts = sorted(program.parent.glob("*.dwo"))
        run(packer, *parts, "-o", f"{program}.dwp")
        for part in parts:
            part.unlink()
        assert all_frames(program, "-j3") == expected


def test_split_dwarf_that_was_moved_or_rebuilt(tmp_path):
    built = build(tmp_path / "built", flags=["-gsplit-dwarf"])
    expected, lines = all_frames(built), all_frames(built, "-l")
    program = built.parent.rename(tmp_path / "moved") / "program"
    assert all_frames(program) == expected

    debug = shutil.copy(program, tmp_path / "elsewhere.debug")
    assert all_frames(debug, "-i", program) == expected
    assert all_frames(debug, note=".dwo files are missing") == lines

    build(tmp_path / "built", flags=["-gsplit-dwarf", "-O1", "-Dleaf=renamed"])
    assert all_frames(debug, note="from another build") == lines
    assert all_frames(program) == expected
