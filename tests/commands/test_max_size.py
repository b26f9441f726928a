"""--max-size counts the files that a recording carries."""

import pytest
from naming import build
from recording import CLOCK, record, symbols

MIB = 1 << 20
SOURCE = """
#include <unistd.h>
const char ballast[SIZE] = {1};
volatile long sum;
__attribute__((noinline)) void spin(void) { for (;;) sum++; }
int main(int count, char **words) { usleep(300000); unlink(words[0]); spin(); }
"""


@pytest.mark.parametrize(("size", "is_carried"), [(2 * MIB, True), (6 * MIB, False)])
def test_a_deleted_program_is_carried_only_within_the_limit(afar, load, size, is_carried):
    program = build(afar.folder / "app", SOURCE, f"-DSIZE={size}")
    said = record(afar, *CLOCK, "-N", "-F", "500", "--call-graph", "dwarf", "--max-size", "4M", program).err
    assert 4 * MIB <= (afar.folder / "perf.data").stat().st_size < 4.5 * MIB
    assert ("spin" in symbols(afar)) == is_carried
    assert ("do not fit" in said) != is_carried
