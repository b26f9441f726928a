"""Boots each target once, with the jobs of all selected test files. See docs/development.md."""

import os

import pytest
from board import Board, Results, chosen_targets

TARGETS = [pytest.param(target, marks=pytest.mark.xdist_group(target)) for target in chosen_targets()]


@pytest.fixture(scope="session", params=TARGETS)
def booted_board(request):
    board = Board(request.param)
    if not os.environ.get("GUEST_RECHECK"):
        board.boot(list(dict.fromkeys(item.module for item in request.session.items)))
    return board


@pytest.fixture(scope="module")
def guest(request, booted_board):
    """The results of this file's JOB, once for each target."""
    return Results(booted_board, request.module)
