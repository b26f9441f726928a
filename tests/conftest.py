"""With AFAR_STRICT_SKIPS set, as in CI, a skipped test fails unless allowed-skips.txt has it."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

LINES = Path(__file__).with_name("allowed-skips.txt").read_text().splitlines()
ALLOWED = [line.split(maxsplit=1) for line in LINES if line and not line.startswith("#")]


def refuse_unlisted_skip(report):
    if not report.skipped or not os.environ.get("AFAR_STRICT_SKIPS"):
        return
    reason = str(report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr)
    if not any(fnmatchcase(report.nodeid, test) and reason == f"Skipped: {why}" for test, why in ALLOWED):
        report.outcome = "failed"
        report.longrepr = f"{reason}; tests/allowed-skips.txt does not allow that"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    refuse_unlisted_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    refuse_unlisted_skip((yield).get_result())
