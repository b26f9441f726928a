"""afar test passes in the board build, and its recording's code reads right at the desk."""

import re

MODULES = ["brd"]
JOB = """
step test afar test -v
step bare env PATH=/nowhere /usr/local/bin/afar test "object code reading"
step record afar record -o own.data -- afar test counts
"""


def test_the_board_passes(guest):
    done = guest.step("test")
    found = dict(re.findall(r"(?m)^ *(\d+): .*: ((?:Ok|Skip|FAILED!) .*)$", done.out))
    assert [found[number].split()[0] for number in "123468"] == ["Ok"] * 6, done.out


def test_without_an_objdump_code_reading_is_skipped(guest):
    assert re.search(r"programs *: Skip \(no objdump for", guest.step("bare").out)


def test_the_desk_reads_the_code_that_ran(guest):
    guest.step("record")
    done = guest.afar("test", "object code reading", "-i", "own.data", "--symfs", guest.sysroot)
    assert re.search(r"programs *: Ok \(\d+ address", done.out), done.out
