"""Which make targets install packages. The package tools and CMake are stand-ins that log their calls."""

import pytest
from harness import ROOT, run


@pytest.fixture
def make(tmp_path):
    (tmp_path / "log").touch()
    for name in ("dpkg-query", "apt-get", "sudo", "cmake"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >>{tmp_path}/log\n')
        (tmp_path / name).chmod(0o755)

    def on_a_bare_machine(*targets):
        environment = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        done = run("make", f"BUILD={tmp_path}/build", *targets, cwd=ROOT, env=environment, status=None)
        return done.err, (tmp_path / "log").read_text()

    return on_a_bare_machine


@pytest.mark.parametrize("targets", [(), ("install",)])
def test_building_names_missing_packages_and_installs_none(make, targets):
    said, calls = make(*targets)
    assert "Missing packages:" in said
    assert "libzstd-dev" in said
    assert "apt-get" not in calls
    assert "cmake --build" in calls


def test_the_demo_installs_them_before_it_builds(make):
    _, calls = make("demo")
    assert calls.index("libzstd-dev") < calls.index("cmake --build")
