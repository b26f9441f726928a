"""Boots each target once, with the jobs of all selected test files. See docs/development.md."""

import os

import pytest
from board import Board, Results, chosen_targets, runs_on, target_fact

TARGETS = [pytest.param(target, marks=pytest.mark.xdist_group(target)) for target in chosen_targets()]


def target_of(item):
    return item.callspec.params.get("booted_board") if hasattr(item, "callspec") else None


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not target_of(item) or runs_on(item.module, target_of(item))]


@pytest.fixture(scope="session", params=TARGETS)
def booted_board(request):
    board = Board(request.param)
    if not os.environ.get("GUEST_RECHECK"):
        modules = (item.module for item in request.session.items if target_of(item) == board.target)
        board.boot(list(dict.fromkeys(modules)))
    return board


@pytest.fixture(scope="module")
def guest(request, booted_board):
    """The results of this file's JOB, once for each target."""
    return Results(booted_board, request.module)


@pytest.fixture(scope="session")
def cpus(booted_board):
    return int(target_fact(f'target {booted_board.target}; echo "$cpus"'))


@pytest.fixture
def second_cpu(cpus):
    if cpus == 1:
        pytest.skip("this guest has one CPU")


@pytest.fixture
def named_calls(booted_board):
    if booted_board.target == "mips64el":
        pytest.skip("this kernel's syscalls:* events never fire for 64-bit programs")


@pytest.fixture
def kprobes(guest):
    if guest.target == "riscv64":
        pytest.skip("this kernel refuses a probe at a function's first byte")
