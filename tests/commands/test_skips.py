"""CI cannot pass by skipping."""

import shutil
import sys

import pytest
from harness import ROOT, run

SKIPS = {
    "in a test": "def test_it():\n    pytest.skip({!r})",
    "by a mark": "@pytest.mark.skip({!r})\ndef test_it():\n    pass",
    "of a file": "pytest.skip({!r}, allow_module_level=True)",
}


@pytest.mark.parametrize("skip", SKIPS)
def test_only_a_listed_skip_passes_in_ci(tmp_path, skip):
    def passes(reason, **env):
        (tmp_path / "test_one.py").write_text(f"import pytest\n{SKIPS[skip].format(reason)}\n")
        return run(sys.executable, "-B", "-m", "pytest", cwd=tmp_path, env=env, status=None).returncode == 0

    for name in ("conftest.py", "allowed-skips.txt"):
        shutil.copy(ROOT / "tests" / name, tmp_path)
    (tmp_path / "test_other.py").write_text("def test_it():\n    assert __name__\n")
    assert passes("gcc is not installed")
    assert not passes("gcc is not installed", AFAR_STRICT_SKIPS="1")
    assert passes("the plain build checks this", AFAR_STRICT_SKIPS="1")
