"""Fixtures for the tests that run whole commands. AFAR_BUILD names the build folder."""

import pytest
from harness import Afar
from recording import CLOCK, compile_load, need_events
from shipping import Product


@pytest.fixture
def afar(tmp_path):
    """The program under test, with an empty HOME, working in tmp_path."""
    return Afar(tmp_path)


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """tests/programs/recorded.c, without frame pointers. Skips the test where nothing can be recorded."""
    need_events(*CLOCK)
    return compile_load(tmp_path_factory.mktemp("load") / "recorded")


@pytest.fixture(scope="session")
def product(tmp_path_factory):
    """Shared between tests, so none may change its files."""
    return Product(tmp_path_factory.mktemp("product"))


@pytest.fixture(scope="session")
def rebuilt(tmp_path_factory):
    """A later build of the product."""
    return Product(tmp_path_factory.mktemp("rebuilt"), factor=5)
