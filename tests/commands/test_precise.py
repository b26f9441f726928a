"""Made-up samples of a precise event, whose stacks were copied some instructions after their address."""

import pytest
from perfdata import USER
from test_stack_ends import X86_REGISTERS, Program, function

FRAME = "push %rax; .cfi_adjust_cfa_offset 8"
SOURCE = (
    function("_start", ".cfi_undefined rip; call outer; .in_start: hlt")
    + function("outer", f"{FRAME}; call leaf; .after_leaf: call other; .after_other: call relay; .after_relay: ud2")
    + function("dispatcher", f"{FRAME}; call *%rax; .after_pointer: nop; nop; .after_no_call: ud2")
    + function("leaf", "nop; ret")
    + function("other", "nop; ret")
    + function("relay", "jmp leaf")
)
ROOT = [0, ".in_start"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("precise"), "x86_64-linux", "x86_64", SOURCE, X86_REGISTERS)


@pytest.mark.parametrize(
    ("ip", "words", "expected"),
    [
        ("leaf", [".after_leaf", *ROOT], "root reached: leaf outer _start"),
        ("leaf", [".after_relay", *ROOT], "root reached: leaf outer _start"),
        ("leaf", [".after_pointer", *ROOT], "root reached: leaf dispatcher _start"),
        ("leaf", [".after_leaf", 0], "copy exhausted: leaf outer"),
        ("_start", ROOT, "root reached: _start"),
        # The leaf has returned, and another function has been called.
        ("leaf", [".after_other", *ROOT], "skid: leaf"),
        ("other", [".after_relay", *ROOT], "skid: other"),
        ("leaf", [".after_no_call", *ROOT], "skid: leaf"),
        # The leaf has made a call.
        ("dispatcher", [".after_pointer", *ROOT], "skid: dispatcher"),
        # A zero alone is no root.
        ("leaf", ROOT, "skid: leaf"),
        ("leaf", [".after_pointer", 0, 0], "skid: leaf"),
        ("leaf", [".after_leaf", 0, 0], "root reached: leaf outer"),
    ],
)
def test_a_caller_counts_only_if_its_call_can_lead_to_the_sample(program, ip, words, expected):
    assert program.unwind(words, {"precise": 2, "ip": ip}, ip=ip) == expected


def test_the_address_at_which_the_stack_was_copied_is_used_where_there_is_one(program):
    words, expected = [".after_other", *ROOT], "root reached: other outer _start"
    assert program.unwind(words, {"precise": 2, "ip": "leaf"}, ip="other") == expected
    chain = [USER, program.at("other")]
    assert program.unwind(words, {"precise": 2, "ip": "leaf", "chain": chain}, ip="leaf") == expected
