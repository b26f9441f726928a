"""What `afar trace` prints, and checks of caller.c's calls, made here or in a guest."""

import re
from collections import Counter
from dataclasses import dataclass

from waiting import measured

LINE = re.compile(r" *([\d.?]+) \( *(?:([\d.]+) ms)? *\): (\S+)/(\d+) (.*?) *(?: = (.*)| \.\.\.)?")
ROW = re.compile(r"^   (\w+) +(\d+) +(\d+) +[\d.-]+ ", re.MULTILINE)
STRACE_ROW = re.compile(r"^ *[\d.]+ +[\d.]+ +\d+ +(\d+) +(\d*) +(?!total)([a-z_]\w*)$", re.MULTILINE)


@dataclass
class Line:
    milliseconds: float | None
    thread: str
    text: str
    result: str | None

    @property
    def name(self):
        return self.text.partition("(")[0]


def lines_of(text):
    found = filter(None, map(LINE.fullmatch, text.splitlines()))
    return [Line(line[2] and float(line[2]), line[3], line[5], line[6]) for line in found]


def matching(lines, pattern):
    return [line for line in lines if re.fullmatch(pattern, line.text)]


def only(lines, pattern):
    found = matching(lines, pattern)
    assert len(found) == 1, (pattern, [line.text for line in lines])
    return found[0]


def counts_of(summary):
    """The calls and the errors of all threads, by name."""
    calls, errors = Counter(), Counter()
    for name, count, failed in ROW.findall(summary):
        calls[name] += int(count)
        errors[name] += int(failed)
    return calls, +errors


def strace_counts(summary):
    calls, errors = Counter(), Counter()
    for count, failed, name in STRACE_ROW.findall(summary):
        calls[name] += int(count)
        errors[name] += int(failed or 0)
    return calls, +errors


def check_calls(text, printed):
    """What needs no paths. `printed` is the program's output."""
    lines, facts = lines_of(text), measured(printed)
    assert len(matching(lines, r"getppid\(\)")) == 100
    assert [line.result for line in matching(lines, r"write\(fd: 3.*, count: 4096\)")] == ["4096"] * 7
    only(lines, r"open.*, flags: WRONLY\|CREAT\|TRUNC(\|LARGEFILE)?\|NOFOLLOW(\|LARGEFILE)?, mode: IRUGO\|IWUSR\)")
    only(lines, rf"pread64\(fd: 3.*, count: 5, pos: {0x100000002}\)")
    only(lines, r"kill\(pid: \d+, sig: USR1\)")
    assert only(lines, r"(rt_)?sigreturn\(\)").milliseconds is not None
    assert [line.result for line in matching(lines, r"exit_group\(\)")] == ["?", "?"]
    assert 50 <= only(lines, r"(clock_)?nanosleep.*").milliseconds <= facts["nap"] / 1e6 + 0.001
    assert 0 <= only(lines, r"fsync\(fd: 3.*").milliseconds <= facts["sync"] / 1e6 + 0.001


def check_paths(text):
    lines = lines_of(text)
    assert only(lines, r'open.*filename: "draft.txt", .*').result == "3"
    assert only(lines, r'open.*filename: "/no/such/file", .*').result == "-1 ENOENT (No such file or directory)"
    assert len(matching(lines, r"write\(fd: 3<draft.txt>, .*")) == 7
    only(lines, r'rename.*oldname: "draft.txt", .*newname: "final.txt"\)')
    only(lines, r"pread64\(fd: 3<final.txt>, .*")
    only(lines, r'unlink.*pathname: "final.txt"\)')
    only(lines, r"read\(fd: 3, buf: \w+, count: 1\)")
