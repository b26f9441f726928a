"""Times of day while the clock is set, which only a guest may have done to it."""

from datetime import datetime

import pytest

JOB = """
step file afar record -N -e syscalls:sys_enter_getppid -o file.data -- clock_stepper
step pipe sh -c 'afar record -N -e syscalls:sys_enter_getppid -o - -- sh -c "clock_stepper >marks" >pipe.data'
"""
SLACK = 0.01


def prepare(board):
    board.compile("clock_stepper", "clock_stepper.c")


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_each_sample_has_the_time_that_the_clock_then_showed(guest, named_calls, form):
    done = guest.step(form)
    marks = [[float(word) for word in line.split()] for line in (done.out or guest.text("marks")).splitlines()]
    lines = guest.afar("script", "-i", f"{form}.data", "--utc", "-F", "comm,tod").out.splitlines()
    shown = [datetime.fromisoformat(line.split(None, 1)[1].strip()).timestamp() for line in lines if "clock_" in line]
    assert len(shown) == len(marks) == 4
    assert all(before - SLACK < time < after + SLACK for time, (before, after) in zip(shown, marks, strict=True))
