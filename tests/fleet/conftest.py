"""The fixtures of the command tests that the tests of stores use."""

import pytest
from harness import Afar
from shipping import Product


@pytest.fixture
def afar(tmp_path):
    return Afar(tmp_path)


@pytest.fixture(scope="session")
def product(tmp_path_factory):
    return Product(tmp_path_factory.mktemp("product"))
