"""Sleeps, locks and scheduler history of programs whose behaviour is known, on each target's kernel."""

from xml.etree import ElementTree

import pytest
import waiting
from board import PROGRAMS
from harness import run

COMPILERS_32 = {"arm64": "arm-linux-gnueabihf-gcc", "mips64el": "mipsel-linux-gnu-gcc"}

JOB = """
step off afar record -N --off-cpu -F 250 --call-graph unwind -o off.data -- sleeper
step pointers afar record -N --off-cpu -F 250 -g -o pointers.data -- sleeper
step tod env TZ=IST-5:30 afar record -N -e syscalls:sys_enter_getppid -o tod.data -- sleeper
step lock afar lock record -N -o lock.data -- contender
if [ -x /usr/local/bin/contender32 ]; then step lock32 afar lock record -N -o lock32.data -- contender32; fi
step sched afar sched record -N --call-graph dwarf,2048 -o sched.data -- sleeper
step chart afar timechart record -N -o chart.data -- sleeper
step svg afar timechart -i chart.data -o chart.svg
step latency afar sched latency -i chart.data
"""


def prepare(board):
    board.compile("sleeper", "sleeper.c", "-pthread", "-Wl,--as-needed,-Bstatic,-latomic,-Bdynamic")
    board.compile("contender", "contender.c", "-pthread")
    if board.target in COMPILERS_32:
        program = board.overlay / "usr/local/bin/contender32"
        run(COMPILERS_32[board.target], "-O2", "-g", "-static", "-pthread", "-o", program, PROGRAMS / "contender.c")


def recording(guest, name):
    def read(*arguments):
        return guest.afar(*arguments, "-i", f"{name}.data", "--symfs", guest.sysroot)

    return read, waiting.measured(guest.step(name).out)


def test_sleeps_are_attributed(guest):
    waiting.check_sleeps(*recording(guest, "off"))


def test_a_kernel_whose_walk_may_sleep_does_none_at_a_switch(guest):
    clock, switches = guest.afar("evlist", "-v", "-i", "pointers.data").out.splitlines()[:2]
    assert "exclude_callchain_user" not in clock
    assert ("exclude_callchain_user" in switches) == (guest.target == "riscv64")
    if guest.target == "riscv64":
        waiting.check_sleeps(*recording(guest, "pointers"))


def test_time_on_and_off_the_cpu_is_wall_time(guest):
    waiting.check_wall_time(*recording(guest, "off"))


def test_the_time_of_day_is_the_boards(guest, named_calls):
    waiting.check_time_of_day(*recording(guest, "tod"), "+05:30")


def test_the_hot_lock_is_first_with_its_holder(guest):
    waiting.check_locks(*recording(guest, "lock"))


def test_the_locks_of_a_32_bit_program_on_a_64_bit_kernel(guest):
    if guest.target not in COMPILERS_32:
        pytest.skip("this guest is not given such a program")
    waiting.check_locks(*recording(guest, "lock32"))


def test_the_switches_of_all_cpus_show_the_same_sleeps(guest):
    waiting.check_history(*recording(guest, "sched"))
    waiting.check_sleeps(*recording(guest, "sched"), "--off-cpu")


def test_the_board_draws_and_ranks_as_the_host_does(guest):
    guest.step("svg")
    texts = [text.text for text in ElementTree.parse(guest.folder / "chart.svg").findall(".//{*}g/{*}text")]
    assert {"CPU 0", f"sleeper[{waiting.measured(guest.step('chart').out)['pid']}]"} <= set(texts)
    assert guest.step("latency").out == guest.afar("sched", "latency", "-i", "chart.data").out
