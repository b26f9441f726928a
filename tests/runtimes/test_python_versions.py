"""Known stacks under each CPython of $PYTHONS."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, run
from python_programs import (
    DETAILS,
    check_alike_code,
    check_all_stages,
    check_child_forked_from_c,
    check_forked_child,
    check_reused_addresses,
    check_stacks,
    functions,
    is_whole,
    python_stacks,
    record_request,
    serving,
)

VERSIONS = os.environ.get("PYTHONS", "").split()


@pytest.fixture(scope="module", params=VERSIONS)
def python(request):
    prefix = subprocess.check_output([ROOT / "scripts/conda-prefix", f"python={request.param}"], text=True)
    return Path(prefix.strip()) / f"bin/python{request.param}"


def test_known_stacks(afar, python):
    stacks = check_all_stages(afar, python, 0.4)
    print(f"{python.name}: {sum(map(is_whole, stacks)) / len(stacks):.2%} of {len(stacks)} stacks are whole")


def test_a_stripped_copy(afar, python):
    run("strip", "-o", afar.folder / "python", python)
    environment = {"PYTHONHOME": str(python.parents[1]), "LD_LIBRARY_PATH": str(python.parents[1] / "lib")}
    with serving(afar.folder / "python", env=environment) as process:
        record_request(afar, process, "plain generators callbacks 0.2")
    check_stacks(python_stacks(afar))


def test_a_forked_child(afar, python):
    check_forked_child(afar, python)


def test_a_child_forked_from_c(afar, python):
    check_child_forked_from_c(afar, python)


def test_reused_addresses(afar, python):
    check_reused_addresses(afar, python)


@pytest.mark.parametrize("detail", DETAILS)
def test_code_that_differs_in_one_detail(afar, python, detail):
    if (python.name, detail) == ("python3.10", "class"):
        pytest.skip("its code objects have no qualified names")
    check_alike_code(afar, python, detail)


def test_the_layouts_are_those_of_the_headers(python):
    made = run(ROOT / "scripts/python-layouts", python.parents[1] / "include" / python.name).out
    entry = made[made.index("\t{\n") : made.index("\t{ 0 }")]
    assert entry in (ROOT / "src/runtimes/cpython/layouts.c").read_text()


def test_a_python_that_names_itself_is_left_alone(afar, python):
    """Versions before 3.13 ignore the option."""
    with serving(python, "-X", "perf_jit") as process:
        record_request(afar, process, "plain 0.2")
    written = [
        path for pattern in ("jit-{}.dump", "perf-{}.map") for path in Path("/tmp").glob(pattern.format(process.pid))
    ]
    stacks = python_stacks(afar)
    for path in written:
        path.unlink()
    share = sum(bool(functions(stack)) for stack in stacks) / len(stacks)
    assert share < 0.05 if written else share > 0.95
