"""Fixtures for the tests that run whole commands. AFAR_BUILD names the build folder."""

import pytest
from harness import Afar


@pytest.fixture
def afar(tmp_path):
    """The program under test, with an empty HOME, working in tmp_path."""
    return Afar(tmp_path)
