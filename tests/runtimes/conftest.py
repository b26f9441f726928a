"""Tests under each version of a runtime that `make test-runtimes` names."""

import pytest
from harness import Afar


@pytest.fixture
def afar(tmp_path):
    return Afar(tmp_path)
