"""Fixtures for the tests that run whole commands. AFAR_BUILD names the build folder."""

import pytest
from harness import Afar
from recording import CLOCK, compile_load, need_events


@pytest.fixture
def afar(tmp_path):
    """The program under test, with an empty HOME, working in tmp_path."""
    return Afar(tmp_path)


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """tests/programs/recorded.c, without frame pointers. Skips the test where nothing can be recorded."""
    need_events(*CLOCK)
    return compile_load(tmp_path_factory.mktemp("load") / "recorded")
