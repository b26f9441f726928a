"""scripts/check-layers, on small trees."""

import sys

import pytest
from harness import ROOT, run


def check(folder, includes, status):
    for name, header in includes.items():
        path = folder / "src" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#include <stdio.h>\n#include "{header}"\n')
    return run(sys.executable, ROOT / "scripts/check-layers", folder / "src", status=status).err


def test_earlier_layers_and_the_same_layer_are_allowed(tmp_path):
    assert check(tmp_path, {"cli/a.c": "base/vec.h", "elf/a.c": "arch/arch.h", "arch/a.c": "arch/arch.h"}, 0) == ""


def test_files_of_one_folder_may_share_a_header(tmp_path):
    assert check(tmp_path, {"elf/a.c": "elf/b.h", "elf/b.h": "elf/c.h", "elf/d.c": "elf/c.h"}, 0) == ""


@pytest.mark.parametrize(
    ("includes", "message"),
    [
        ({"elf/a.c": "dwarf/a.h"}, "src/elf/a.c:2: elf includes dwarf/a.h, of a later layer"),
        ({"elf/a.c": "sys/a.h", "sys/a.h": "arch/a.h", "arch/a.h": "elf/a.h"}, "src/sys/a.h:2: sys includes arch"),
        ({"views/a/a.c": "views/b/b.h", "views/b/b.c": "views/a/a.h"}, "views/a includes views/b, which is part"),
        ({"elf/a.c": "elf/b.h", "elf/b.h": "elf/a.h"}, "src/elf/a.c:2: elf/a includes elf/b, which is part of a cycle"),
        ({"elf/a.c": "elf/b.h", "elf/b.c": "elf/x/c.h", "elf/x/c.c": "elf/a.h"}, "src/elf/x/c.c:2: elf/x/c includes"),
        ({"elf/a.c": "elf/../cli/a.h"}, "as a path from src/"),
        ({"extras/a.c": "base/vec.h"}, "extras is in no layer"),
    ],
)
def test_faults_are_named(tmp_path, includes, message):
    assert message in check(tmp_path, includes, 1)


def test_two_types_of_one_name_are_refused(tmp_path):
    (tmp_path / "src/base").mkdir(parents=True)
    (tmp_path / "src/base/a.c").write_text("struct walk {\n};\n")
    (tmp_path / "src/base/b.h").write_text("enum walk {\n};\n")
    assert "src/base/b.h: src/base/a.c also has a type named walk" in check(tmp_path, {}, 1)


@pytest.mark.parametrize(
    "line",
    [
        "if (arch == &arch_arm)",
        "case EM_MIPS:",
        "cs_open(CS_ARCH_X86, mode, &handle);",
        "#if defined(__x86_64__)",
        'if (!strcmp(target->arch->name, "arm"))',
        'if (starts_with(host.machine, "ppc"))',
        "if (elf->machine == 40)",
    ],
)
def test_only_arch_tests_the_architecture(tmp_path, line):
    (tmp_path / "src/arch").mkdir(parents=True)
    (tmp_path / "src/arch/a.c").write_text(line)
    assert check(tmp_path, {}, 0) == ""
    (tmp_path / "src/arch").rename(tmp_path / "src/elf")
    assert "src/elf/a.c:1: " in check(tmp_path, {}, 1)
