"""The installed library: its examples, its names and its released interface."""

import pytest
from embedding import EXAMPLE, KALLSYMS, SYSROOT, build_setting, stacks_of_script
from harness import BUILD, ROOT, run
from recording import FAULTS, need_events

COMPILER = build_setting("CMAKE_C_COMPILER")
SANITIZERS = build_setting("AFAR_SANITIZE")
FLAGS = ["-Wall", "-Wextra", "-Werror", *([f"-fsanitize={SANITIZERS}"] if SANITIZERS else [])]
HEADER = ROOT / "include/afar/afar.h"

in_one_build = pytest.mark.skipif(bool(SANITIZERS), reason="the plain build checks this")


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    for component in ("library", "development"):
        run("cmake", "--install", BUILD, "--prefix", prefix, "--component", component)
    return next(prefix.rglob("libafar.a")).parent


def package_flags(libraries):
    return run("pkg-config", "--cflags", "--libs", "afar", env={"PKG_CONFIG_PATH": libraries / "pkgconfig"}).out.split()


def test_the_stack_example_prints_what_script_does(afar, libraries, tmp_path):
    program = tmp_path / "print-stacks"
    run(COMPILER, *FLAGS, ROOT / "examples/print-stacks.c", *package_flags(libraries), "-o", program)
    found = {"LD_LIBRARY_PATH": libraries}
    blocks = run(program, EXAMPLE, SYSROOT, KALLSYMS, env=found).out.split("mandelbrot 97 cpu-clock\n")[1:]
    assert [[line.split()[0] for line in block.splitlines()] for block in blocks] == stacks_of_script(afar)
    assert blocks[-1].startswith("\thas_escaped examples/mandelbrot.c:24\n")
    assert "absent.data" in run(program, "absent.data", env=found, status=1).err


@in_one_build
def test_the_counting_example_links_either_way_with_cmake(libraries, tmp_path):
    need_events(*FAULTS)
    (tmp_path / "clash.c").write_text("int xmalloc, error_new, profile_open, cplus_demangle_v3;\n")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(user C)
        find_package(afar 0.1 REQUIRED)
        foreach(kind afar static)
          add_executable(with_${{kind}} "{ROOT}/examples/count-faults.c" clash.c)
          target_link_libraries(with_${{kind}} afar::${{kind}})
        endforeach()
    """)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", f"-Dafar_DIR={libraries}/cmake/afar")
    run("cmake", "--build", tmp_path / "build")
    for kind in ("afar", "static"):
        count, event = run(tmp_path / f"build/with_{kind}", "page-faults").out.split()
        assert event == "page-faults" and 1000 <= int(count) < 1050
    assert "libafar" not in run("objdump", "-p", tmp_path / "build/with_static").out


@in_one_build
def test_the_static_library_has_only_the_public_names(libraries):
    def names(*arguments):
        lines = run("nm", "--defined-only", "--extern-only", *arguments).out.splitlines()
        return {words[2].partition("@")[0] for words in map(str.split, lines) if len(words) == 3 and words[1] != "A"}

    assert "afar_open" in names(libraries / "libafar.a")
    assert names(libraries / "libafar.a") == names("--dynamic", libraries / "libafar.so")


@in_one_build
@pytest.mark.parametrize("language", [("gcc", "-xc", "-std=c99"), ("g++", "-xc++", "-std=c++11")])
def test_the_header_is_plain(language):
    assert run(*language, "-pedantic", *FLAGS, "-fsyntax-only", HEADER).err == ""


@in_one_build
def test_the_released_interface_is_kept():
    assert run(ROOT / "scripts/check-abi", BUILD / "libafar.so").err == ""


@in_one_build
@pytest.mark.parametrize(
    ("before", "after", "fault"),
    [
        ("void afar_close(", "void afar_shut(", "function afar_close"),
        ("unsigned details", "uint64_t details", "function afar_start"),
        ("\tuint64_t period;", "\tuint32_t period;", "struct afar_sample member 2"),
        ("\tconst char *symfs;", "\tint first;\n\tconst char *symfs;", "struct afar_options member 1"),
        ("struct afar_count {", "struct __attribute__((packed)) afar_count {", "struct afar_count member 0"),
        ("AFAR_STACKS = 2", "AFAR_STACKS = 16", "enum afar_detail: AFAR_STACKS"),
    ],
)
def test_a_changed_declaration_is_caught(tmp_path, before, after, fault):
    (tmp_path / "afar.h").write_text(HEADER.read_text().replace(before, after))
    said = run(ROOT / "scripts/check-abi", BUILD / "libafar.so", tmp_path / "afar.h", status=1).err
    assert f"removed or changed: {fault}" in said


@in_one_build
def test_a_symbol_that_is_not_exported_is_caught(tmp_path):
    run("gcc", "-shared", "-xc", "-", "-o", tmp_path / "empty.so", stdin=b"int other;")
    said = run(ROOT / "scripts/check-abi", tmp_path / "empty.so", status=1).err
    assert "removed or changed: symbol afar_open@AFAR_0.1" in said
