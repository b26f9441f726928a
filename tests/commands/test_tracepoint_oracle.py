"""Print formats against libtraceevent, which perf prints them with."""

import pytest
from harness import BUILD, ROOT, run

FORMATS = ROOT / "tests/fuzz/seeds/fuzz_tracepoint"


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("name", ["numbers", "tables", "arrays", "pointers"])
def test_random_samples_print_as_in_libtraceevent(name, order):
    line = run(BUILD / "tests/compare_tracepoints", order, 8, FORMATS / name).out
    assert line.startswith("same\t"), line
