"""Board builds with chosen features, for this machine."""

import os
import re
import subprocess

import pytest
from harness import ROOT, run

FEATURES = re.findall(r"^sources\.(\w+)", (ROOT / "mk/features.mk").read_text(), re.MULTILINE)
COMMANDS = [feature for feature in FEATURES if feature not in ("probe_points", "metrics", "flight", "runtimes")]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")

    def with_features(features):
        quick = ("TARGET_CFLAGS=-O0 -Werror", "TARGET_SIZE_LIMIT=9999999")
        run("make", "target", f"BUILD={folder}", f"FEATURES={features}", *quick, cwd=ROOT, timeout=600)
        return folder / "static/afar"

    return with_features


@pytest.mark.parametrize("feature", os.environ.get("BUILT_ALONE", "").split() or COMMANDS)
def test_each_command_can_be_built_alone(build, feature):
    assert run(build(feature), "--list-cmds").out.split() == [feature.replace("_", "-"), "help", "version"]


def test_a_recorder_alone_records_and_says_what_it_lacks(build, tmp_path):
    afar = build("record")
    run(afar, "record", "-e", "minor-faults:u", "-c", "1", "-o", "perf.data", "true", cwd=tmp_path)
    assert "'buildid-list' is not in the board build" in run(afar, "buildid-list", status=1).err
    assert "minor-faults" in run(build("script"), "script", "-i", "perf.data", cwd=tmp_path).out


def test_probes_can_be_applied_without_the_code_that_finds_their_places(build):
    afar = build("probe")
    assert "only applies, lists and removes" in run(afar, "probe", "-x", afar, "-D", "main", status=1).err
    assert "holds no definitions" in run(afar, "probe", "--apply", "/dev/null", status=1).err
    afar = build("probe probe_points")
    assert "p:probe_afar/main " in run(afar, "probe", "-x", f"{afar}.debug", "-D", "probe_afar:main=main").out


def test_the_flight_recorder_can_be_left_out(build, tmp_path):
    command = ("record", "-e", "minor-faults:u", "--last", "1s", "true")
    assert "add flight to its FEATURES" in run(build("record"), *command, cwd=tmp_path, status=1).err
    run(build("record flight"), *command, cwd=tmp_path)


def test_runtimes_can_be_added(build):
    symbols = run("nm", f"{build('record runtimes')}.debug").out.split()
    assert "runtimes_step" in symbols


def test_metrics_can_be_left_out(build):
    command = ("stat", "-M", "cs_per_second", "true")
    assert "without the feature `metrics`" in run(build("stat"), *command, status=1).err
    assert "cs/sec  cs_per_second" in run(build("stat metrics"), *command).err


def test_a_feature_that_needs_libraries_is_refused(tmp_path):
    command = ["make", "target", f"BUILD={tmp_path}", "FEATURES=record annotate"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode
    assert 'a board cannot have "annotate"' in done.stderr
