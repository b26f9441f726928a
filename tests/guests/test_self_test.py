"""afar test passes in the board build, and its recording's code reads right at the desk."""

import re

JOB = """
step test afar test -v
step record afar record -o own.data -- afar test counts
"""


def test_the_board_passes(guest):
    done = guest.step("test")
    found = dict(re.findall(r"(?m)^ *(\d+): .*: ((?:Ok|Skip|FAILED!) .*)$", done.out))
    assert [found[number].split()[0] for number in "1234"] == ["Ok"] * 4, done.out
    assert found["6"].startswith("Skip (no objdump for"), done.out


def test_the_desk_reads_the_code_that_ran(guest):
    guest.step("record")
    done = guest.afar("test", "object code reading", "-i", "own.data", "--symfs", guest.sysroot)
    assert re.search(r"programs *: Ok \(\d+ address", done.out), done.out
