"""What sampling at 1 kHz costs a program. afar is switched on and off far faster than the machine's speed drifts."""

from __future__ import annotations

import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from timing import bare_environment

BLOCKS = 20
# In this order, a steady drift meets both states alike.
TURNS = ("enable", "disable", "disable", "enable") * 15


def kept_speeds(command: Sequence[str], pid: int, timed_work: Callable[[], float], folder: str | Path) -> list[float]:
    """For each block, the speed with the events on as a share of that with them off."""
    words = [*command, "-q", "-D", "-1", "--control", "fd:0,1", "-p", str(pid)]
    pipe, shares = subprocess.PIPE, []
    with subprocess.Popen(words, cwd=folder, env=bare_environment(folder), stdin=pipe, stdout=pipe, bufsize=0) as afar:
        assert afar.stdin and afar.stdout
        for _ in range(BLOCKS):
            seconds = dict.fromkeys(TURNS, 0.0)
            for turn in TURNS:
                afar.stdin.write(f"{turn}\n".encode())
                if not afar.stdout.read(len(b"ack\n\0")):
                    sys.exit(f"bench: failed: {' '.join(words)}")
                seconds[turn] += timed_work()
            shares.append(seconds["disable"] / seconds["enable"])
        afar.send_signal(signal.SIGINT)
    return shares
