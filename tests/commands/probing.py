"""What the probe tests of commands and of guests share."""

import re
from pathlib import Path

from harness import ROOT

PROBED = ROOT / "tests/programs/probed.c"


def sdt_flags():
    """The header suits every target, but is installed for the host's alone."""
    header = next(Path("/usr/include").glob("**/sys/sdt.h"))
    return ["-idirafter", header.parents[1]]


def line_of(word):
    """The number of the line of probed.c that has the comment."""
    return next(number for number, line in enumerate(PROBED.read_text().splitlines(), 1) if f"/* {word} */" in line)


def hits(script_text, event):
    """The fields of each hit of an event, in order."""
    lines = [line for line in script_text.splitlines() if f" {event}: " in f" {line}"]
    return [dict(re.findall(r"(\w+)=(\S+)", line)) for line in lines]
